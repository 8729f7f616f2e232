# shellcheck shell=sh
# The same as the files for sysusers.d and tmpfiles.d say, on a host that may lack systemd.
# The home is not the state directory, where any member of the group could leave a config for the timer to read.
getent group wxtoken >/dev/null || groupadd --system wxtoken
getent passwd wxtoken >/dev/null ||
  useradd --system --gid wxtoken --home-dir /nonexistent --no-create-home --shell /usr/sbin/nologin \
    --comment "Renews access tokens" wxtoken
[ -d /var/lib/wxtoken ] || install -d -m 2770 -o wxtoken -g wxtoken /var/lib/wxtoken
[ -d /run/wxtoken ] || install -d -m 2750 -o wxtoken -g wxtoken /run/wxtoken
for directory in /etc/wxtoken /etc/wxtoken/apps.d; do
  [ -d "$directory" ] || install -d -m 755 "$directory"
done
