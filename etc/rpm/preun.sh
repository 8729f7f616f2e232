# shellcheck shell=sh
# The config, the secrets, the state and the user stay: rpm has no purge.
if [ "$1" = 0 ]; then
  units="@units@"
  for unit in $units; do
    systemctl stop "$unit" 2>/dev/null || true
    systemctl --quiet disable "$unit" 2>/dev/null || true
  done
fi
