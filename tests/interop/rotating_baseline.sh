#!/usr/bin/env bash
# The usual recipe, for comparison: keep the refresh token in Redis, and use it under a SET NX lock. It is done with
# care: all is read again under the lock, only its owner frees the lock, a reply is awaited for a minute and goes to the
# disk first, a replica confirms the write, and each host has a copy to put back if Redis loses the key.
#
# usage: rotating_baseline.sh SENTINEL_PORT TOKEN_URL COPY_FILE RENEW_EVERY_MS
set -euo pipefail
readonly lease_ms=3000 url=$2 copy=$3 renew_every_ms=$4

primary=$(redis-cli -p "$1" SENTINEL get-master-addr-by-name mymaster | tail -n 1)
redis() { redis-cli -e -p "$primary" "$@"; }
keep() { echo "$1" >"$copy.$$" && sync "$copy.$$" && mv "$copy.$$" "$copy"; }
is_due() { [[ $(redis EXISTS fresh) == 0 ]]; }

renew() {
  local reply
  reply=$(curl --silent --fail --noproxy '*' --max-time 60 --user books:secret --data grant_type=refresh_token \
    --data-urlencode "refresh_token=$(redis GET refresh_token)" "$url") || return
  [[ $reply =~ \"refresh_token\":\"([^\"]+) ]] || return
  keep "${BASH_REMATCH[1]}"
  # The primary may be another by now.
  until printf 'SET refresh_token %s\nSET fresh 1 PX %s\nWAIT 1 1000\n' "${BASH_REMATCH[1]}" "$renew_every_ms" |
    redis | grep -qx '[1-9]'; do
    sleep 0.1
    primary=$(redis-cli -p "$1" SENTINEL get-master-addr-by-name mymaster | tail -n 1)
  done
}

stored=$(redis GET refresh_token)
if [[ -n $stored ]]; then
  keep "$stored"
elif [[ -s $copy ]]; then
  redis SET refresh_token "$(<"$copy")" NX
else
  exit 69
fi

if is_due && [[ $(redis SET lock $$ NX PX $lease_ms) == OK ]]; then
  if is_due; then renew "$1" || true; fi
  redis EVAL 'if redis.call("GET", KEYS[1]) == ARGV[1] then redis.call("DEL", KEYS[1]) end' 1 lock $$
fi
