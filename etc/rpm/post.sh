# shellcheck shell=sh
# @setup@

# The timer does nothing until there is a config. An upgrade leaves it as the administrator set it.
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
fi
if [ "$1" = 1 ]; then
  systemctl --quiet enable wxtoken-refresh.timer 2>/dev/null || true
  systemctl start wxtoken-refresh.timer 2>/dev/null || true
fi
