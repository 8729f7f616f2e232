# Bash completion for wxtoken(1).
# shellcheck shell=bash

# Reads the names from the config, since a Tab must not wait for Redis.
_wxtoken_apps() {
  local config=${1:-${WXTOKEN_CONFIG:-}} file
  if [[ -z $config ]]; then
    config=${XDG_CONFIG_HOME:-$HOME/.config}/wxtoken/wxtoken.toml
    [[ -e $config ]] || config=/etc/wxtoken/wxtoken.toml
  fi
  sed -nE 's/^\[apps\."?([^]."]+)"?\].*/\1/p' "$config" 2>/dev/null
  for file in "$(dirname -- "$config")"/apps.d/*.toml; do
    file=${file##*/}
    [[ $file == '*.toml' ]] || echo "${file%.toml}"
  done
}

_wxtoken_options() {
  case $1 in
    refresh) echo --now --force --dry-run ;;
    get) echo --ticket --min-ttl --rejected --json --local ;;
    lock)
      echo --app --owner --local --ttl --wait --hold --once --timeout --record
      echo --desc --user --message --busy-exit --quiet
      ;;
    unlock) echo --app --owner --local --force ;;
    status) echo --json --history --locks --local --prometheus ;;
    api) echo --app --request --header --data --form --output --timeout ;;
    doctor) echo --notify ;;
    authorize) echo --link --undo ;;
  esac
  echo --config --verbose --trace --version --help
}

# Offers each line of stdin that starts with the given text. `compgen -W` would expand what the config holds.
_wxtoken_offer() {
  local word
  while IFS= read -r word; do
    if [[ $word == "$1"* ]]; then COMPREPLY+=("$(printf %q "$word")"); fi
  done
}

_wxtoken() {
  local current=$2 previous=$3 command='' config='' i
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    case ${COMP_WORDS[i]} in
      --)
        if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); fi
        return
        ;;
      -c | --config)
        if [[ ${COMP_WORDS[i + 1]} == = ]]; then i=$((i + 1)); fi
        config=${COMP_WORDS[++i]/#\~/$HOME}
        ;;
      --trace) i=$((i + 1)) ;;
      -*) ;;
      *) command=${command:-${COMP_WORDS[i]}} ;;
    esac
  done

  case $previous in
    -c | --config | -o | --output) compopt -o default ;;
    --app) _wxtoken_offer "$current" < <(_wxtoken_apps "$config") ;;
    --ticket) _wxtoken_offer "$current" < <(printf '%s\n' jsapi wx_card agent_config) ;;
    -X | --request) _wxtoken_offer "$current" < <(printf '%s\n' GET HEAD POST PUT PATCH DELETE) ;;
    --rejected) COMPREPLY=(-) ;;
    --trace | --min-ttl | --owner | --ttl | -w | --wait | --hold | --once | --desc | --user | --message | -E | \
      --busy-exit | -d | --data | -F | --form | -H | --header | --timeout | --link) ;;
    *)
      if [[ $current == -* ]]; then
        _wxtoken_offer "$current" < <(_wxtoken_options "$command" | tr ' ' '\n')
      elif [[ -z $command ]]; then
        _wxtoken_offer "$current" < <(printf '%s\n' refresh get lock unlock status api doctor authorize cgi)
      elif [[ " ${COMP_WORDS[*]} " == *" --locks "* ]]; then
        return
      elif [[ $command =~ ^(refresh|get|status|doctor|authorize)$ ]]; then
        _wxtoken_offer "$current" < <(_wxtoken_apps "$config")
      fi
      ;;
  esac
}

complete -F _wxtoken wxtoken
