# opspilot's hook for bash 4.4 and later. docs/hooks.md describes the marks and the delivery.
# Expects __op_nonce; __op_frame, the printf format that wraps a mark; __op_variables, the colon-separated names to
# report; __op_inspect, the text of inspect.sh; and optionally __op_files, an sh script whose output is reported too.
# Its functions discard standard error, so that `set -x` does not trace them.
printf -v __op_id %07d%05d $$ $RANDOM
__op_n=0 __op_open=0 __op_facts=- __op_dir= __op_arrays= __op_plan= __op_undo=
((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)) || __op_arrays=1

function __op_mark { builtin printf "$__op_frame" "$__op_nonce;$__op_id;$1" >/dev/tty; }

function __op_escape {
  __op_text=${1//\%/%25}
  __op_text=${__op_text//;/%3B}
  __op_text=${__op_text//$'\n'/%0A}
  __op_text=${__op_text//$'\t'/%09}
  __op_text=${__op_text//[[:cntrl:]]/?}
}

function __op_list_facts {
  local name value IFS=:
  for name in "${!BASH_ALIASES[@]}"; do
    builtin printf 'alias %s=%s\n' "$name" "${BASH_ALIASES[$name]//$'\n'/ ; }"
  done
  builtin compgen -A function -P 'function ' -X '__op_*'
  for name in $__op_variables; do
    value=${!name-}
    [[ -z $value ]] || builtin printf 'variable %s=%s\n' $name "${value/:\/\/*@/://}"
  done
  [[ -z ${__op_files-} ]] || command sh -c "$__op_files"
  for name in ${KUBECONFIG:-~/.kube/config}; do
    if [[ -r $name ]]; then command grep -m1 '^current-context:' "$name" || :; fi
  done
  builtin echo jobs
  builtin jobs -r
}

function __op_inspect_paths { command /bin/sh -c "$__op_inspect" sh "$1" "$__op_plan" "${2-}"; }

function __op_started {
  __op_escape "$(HISTTIMEFORMAT= builtin history 1)"
  __op_mark "C;$__op_text"
  if [[ ${__op_plan%%$'\n'*} == *r* ]]; then
    __op_mark "P;$(__op_inspect_paths report "$(builtin shopt -q dotglob && builtin echo dotglob)")"
  fi
} 2>/dev/null

function __op_keep { __op_status=$?; return $__op_status; }

function __op_prompt {
  local status=${__op_status-$?} facts physical
  [[ $BASHPID == $((10#${__op_id::7})) ]] || return 0
  __op_mark "D;$status"
  builtin eval "$__op_undo"
  __op_undo= __op_plan= __op_open=1 __op_n=$((__op_n + 1)) __op_dir=$PWD
  # Outside POSIX mode, `pwd -P` resolves $PWD, which leads elsewhere once a link in it has been replaced.
  facts=$(POSIXLY_CORRECT=1 builtin pwd -P; builtin echo //; __op_list_facts 2>/dev/null)
  physical=${facts%%//*}
  facts=${facts:${#physical}+3}
  if [[ $facts != "$__op_facts" ]]; then
    __op_facts=$facts
    __op_escape "$facts"
    __op_mark "F;$__op_text"
  fi
  __op_escape "${physical%$'\n'}"
  physical=$__op_text
  __op_escape "$PWD"
  __op_mark "A;$__op_n;$__op_text;$physical"
  # Expanding PS0 or PS2 closes the prompt: the line is no longer the first of a command.
  local close='${__op_none[__op_open=0]-}' end='${__op_end-}'
  if builtin shopt -q promptvars; then
    [[ ${PS0-} == *__op_started* ]] || PS0=${PS0-}$close'$(__op_started)'
    if [[ ${PS2-} != "$close"*'${__op_ps2_end-}' ]]; then
      PS2=${PS2-} PS2=${PS2//'${__op_ps2_start-}'/} PS2=${PS2//'\[\]${__op_ps2_end-}'/}
      PS2=$close'${__op_ps2_start-}'${PS2//"$close"/}'\[\]${__op_ps2_end-}'
    fi
    [[ ${PS1-} != *'$' ]] || end='\[\]'$end
    [[ ${PS1-} == *'${__op_end-}' ]] || PS1=${PS1//'${__op_end-}'/}$end
    export -n PS0 PS2
  fi
  __op_arm
  # bash-preexec takes the first command after this call for the user's.
  if builtin declare -F __bp_interactive_mode >/dev/null; then __bp_interactive_mode; fi
} 2>/dev/null

# Keeps __op_prompt last. An array cannot be exported, so no child shell inherits it.
function __op_arm {
  local each kept=()
  if [[ $__op_arrays ]]; then
    for each in "${PROMPT_COMMAND[@]-}"; do [[ $each == __op_prompt ]] || kept+=("$each"); done
    PROMPT_COMMAND=("${kept[@]:-}" __op_prompt)
  else
    each=${PROMPT_COMMAND-}
    each=${each//__op_keep/:}
    [[ ${PROMPT_COMMAND-} == __op_keep*__op_prompt ]] || PROMPT_COMMAND=($'__op_keep\n'"${each//__op_prompt/:}"$'\n__op_prompt')
  fi
}

# Decodes $1 into the caller's `text` and __op_plan, and fails if the plan's check refuses the command.
function __op_decode {
  local result=ok
  builtin printf -v text "${1//9/\\}"
  __op_plan=${text#"${text%%$'\37'*}"} text=${text%%$'\37'*}
  if [[ ${__op_plan%%$'\n'*} == *c* ]]; then result=$(__op_inspect_paths check) || :; fi
  [[ $result != ok ]] || return 0
  __op_plan=
  __op_mark "R;${result:-unchecked}"
  return 1
}

# Keeps the next line out of the history. Where HISTIGNORE is read-only, the line only refers to the command.
function __op_suspend_history {
  if (HISTIGNORE=); then
    builtin printf -v __op_undo '[[ ${HISTIGNORE-} != "*" ]] || HISTIGNORE=%q;' "${HISTIGNORE-}"
    HISTIGNORE='*'
  else
    builtin printf '+ %s\n' "$READLINE_LINE" >/dev/tty
    __op_secret=$READLINE_LINE __op_undo='unset __op_secret;' READLINE_LINE='builtin eval -- "${__op_secret-}"'
  fi
  READLINE_LINE=" $READLINE_LINE"
}

# Turns off, until the next prompt, the options with which a failing check would end the shell or change its status.
function __op_suspend_errexit {
  local name
  for name in errexit pipefail; do
    if [[ -o $name ]]; then set +o $name; __op_undo+="set -o $name;"; fi
  done
}

function __op_take {
  local size= text= address action=redraw-current-line
  printf -v address %s%08d "$__op_id" "$__op_n"
  builtin read -rs -t 5 -N 5 size && [[ $size != *[!0-9]* ]] && builtin read -rs -t 5 -N $((10#$size)) text
  if [[ $text != "$address"*"$address" || $text == *[!0-9]* || $PWD != "$__op_dir" ]]; then
    __op_mark 'R;elsewhere'
  elif [[ $READLINE_LINE || $__op_open != 1 ]]; then
    __op_mark 'R;typed'
  elif __op_decode "${text:20:-20}"; then
    READLINE_LINE=$text
    # Before 5.1, each line of a command would end in a prompt of its own.
    [[ $__op_arrays || $READLINE_LINE != *$'\n'* ]] || READLINE_LINE="{ $READLINE_LINE"$'\n}'
    [[ ${__op_plan%%$'\n'*} != *h* ]] || __op_suspend_history
    [[ ${__op_plan%%$'\n'*} != *e* ]] || __op_suspend_errexit
    READLINE_POINT=$((${#READLINE_LINE} * 4)) __op_open=0 action=accept-line
    if [[ $- == *H* ]]; then set +H; __op_undo+='set -H'; fi
    __op_mark X
  fi
  for text in emacs vi-insert vi-command; do builtin bind -m $text "\"\\e[7772~\": $action"; done
} 2>/dev/null

for __op_text in emacs vi-insert vi-command; do
  bind -m $__op_text -x '"\e[7771~": __op_take'
  bind -m $__op_text '"\e[24;8~": "\e[7771~\e[7772~"'
done 2>/dev/null
printf -v __op_end "\001$__op_frame\002" "$__op_nonce;$__op_id;B"
printf -v __op_ps2_start "\001$__op_frame\002" "$__op_nonce;$__op_id;S"
printf -v __op_ps2_end "\001$__op_frame\002" "$__op_nonce;$__op_id;E"
export -n __op_nonce __op_end __op_ps2_start __op_ps2_end
__op_arm

__op_os=$OSTYPE
[[ ! -r /etc/os-release ]] || while IFS='=' read -r __op_dir __op_text; do
  [[ $__op_dir != PRETTY_NAME ]] || __op_os=${__op_text//\"/}
done </etc/os-release
__op_text='\u'
__op_escape "${__op_text@P}"$'\n'"$HOSTNAME"$'\n'"${HOME-}"$'\n'"$__op_os"
__op_mark "H;bash;$__op_text"
