# opspilot's hook for zsh 5.3 and later. docs/hooks.md describes the marks and the delivery.
# Expects __op_nonce; __op_frame, the printf format that wraps a mark; __op_variables, the colon-separated names to
# report; __op_inspect, the text of inspect.sh; and optionally __op_files, an sh script whose output is reported too.
typeset -g +x __op_nonce __op_id= __op_n=0 __op_facts=- __op_dir= __op_plan= __op_text= __op_undo= __op_options=
builtin printf -v __op_id %07d%05d $$ $RANDOM

function __op_mark {
  emulate -L zsh -o noxtrace
  builtin printf "$__op_frame" "$__op_nonce;$__op_id;$1" >/dev/tty
}

function __op_escape {
  emulate -L zsh -o noxtrace
  __op_text=${${${${${1//\%/%25}//;/%3B}//$'\n'/%0A}//$'\t'/%09}//[[:cntrl:]]/?}
}

function __op_restore {
  builtin eval "$__op_undo"
  __op_undo=
}

function __op_has_flag {
  emulate -L zsh -o noxtrace
  [[ ${__op_plan%%$'\n'*} == *$1* ]]
}

function __op_inspect_paths { command /bin/sh -c "$__op_inspect" sh "$1" "$__op_plan" "${2-}"; }

function __op_started {
  __op_restore
  __op_escape "${1:-$3}"
  __op_mark "C;$__op_text"
  if __op_has_flag r; then __op_mark "P;$(__op_inspect_paths report "$([[ -o globdots ]] && builtin echo dotglob)")"; fi
}

function __op_report {
  emulate -L zsh -o noxtrace
  local name value physical facts= nl=$'\n'
  for name value in "${(@kv)aliases}"; do facts+="alias $name=${value//$nl/ ; }$nl"; done
  for name value in "${(@kv)galiases}"; do facts+="global $name=${value//$nl/ ; }$nl"; done
  for name in ${(k)functions:#_*}; do facts+="function $name$nl"; done
  for name in ${(s.:.)__op_variables}; do
    value=${(P)name}
    [[ -z $value ]] || facts+="variable $name=${value/:\/\/*@/://}$nl"
  done
  [[ -z $__op_files ]] || facts+=$(command sh -c $__op_files)$nl
  for name in ${(s.:.)${KUBECONFIG:-~/.kube/config}}; do
    [[ -r $name ]] && facts+=${(M)${(f)"$(<$name)"}:#current-context:*}$nl
  done
  facts+=jobs$nl
  for name in ${(k)jobstates[(R)running*]}; do facts+=${jobtexts[$name]}$nl; done
  if [[ $facts != "$__op_facts" ]]; then
    __op_facts=$facts
    __op_escape "$facts"
    __op_mark "F;$__op_text"
  fi
  __op_n=$((__op_n + 1)) __op_dir=$PWD
  physical=${PWD:A}
  [[ $physical -ef . ]] || physical=$(command /bin/sh -c 'pwd -P' 2>/dev/null) || :
  __op_escape "$physical"
  physical=$__op_text
  __op_escape "$PWD"
  __op_mark "A;$__op_n;$__op_text;$physical"
  (( ${preexec_functions[(I)__op_started]} )) || preexec_functions+=(__op_started)
  for name in emacs viins vicmd main; do bindkey -M $name $'\e[24;8~' __op_take; done
  add-zle-hook-widget line-init __op_ready
}

function __op_prompt {
  __op_mark "D;$?"
  __op_restore
  builtin eval "$__op_options"
  __op_plan= __op_options=
  __op_report
}

function __op_ready { [[ $CONTEXT != start ]] || __op_mark B; }

function __op_read {
  emulate -L zsh -o noxtrace
  local size text address result=ok
  builtin printf -v address %s%08d $__op_id $__op_n
  builtin read -t 5 -k 5 size && [[ $size == <-> ]] && builtin read -t 5 -k $((10#$size)) text
  if [[ $text != $address*$address || $text == *[^0-9]* || $PWD != "$__op_dir" ]]; then
    __op_mark 'R;elsewhere'
  elif [[ -n $PREBUFFER$BUFFER || $CONTEXT != start ]]; then
    __op_mark 'R;typed'
  else
    builtin printf -v text "${${text[21,-21]}//9/\\}"
    __op_plan=${(M)text%%$'\37'*}
    if __op_has_flag c; then result=$(__op_inspect_paths check); fi
    if [[ $result == ok ]]; then
      BUFFER=${text%%$'\37'*}
      if __op_has_flag h; then BUFFER=" $BUFFER"; fi
      CURSOR=$#BUFFER
      return 0
    fi
    __op_plan=
    __op_mark "R;${result:-unchecked}"
  fi
  return 1
}

# The line goes to a temporary history, which zsh discards. An ignored line would linger until the next command.
function __op_discard_history { builtin fc -p; }

function __op_suspend_history {
  emulate -L zsh -o noxtrace
  typeset -ga __op_history_hooks=($zshaddhistory_functions)
  __op_undo+='; zshaddhistory_functions=("${__op_history_hooks[@]}")'
  typeset -ga zshaddhistory_functions=(__op_discard_history)
}

# For this one line, `!` and `^` are plain characters, `#` starts a comment, and no spelling is corrected.
function __op_take {
  __op_read || return 0
  __op_undo="histchars=${(q)histchars}"
  [[ -o interactivecomments ]] || __op_undo+='; unsetopt interactivecomments'
  [[ ! -o correct ]] || __op_undo+='; setopt correct'
  if __op_has_flag h; then
    __op_suspend_history
    [[ -o histignorespace ]] || __op_undo+='; unsetopt histignorespace'
    setopt histignorespace
  fi
  # A failing check must not end the shell, so these stay off until the next prompt.
  if __op_has_flag e; then
    [[ ! -o errexit ]] || __op_options+='setopt errexit;'
    [[ ! -o pipefail ]] || __op_options+='setopt pipefail;'
    unsetopt errexit pipefail
  fi
  histchars=$'\1\2#'
  setopt interactivecomments nocorrect
  __op_mark X
  zle .accept-line
}

() {
  emulate -L zsh -o noxtrace
  zmodload zsh/zle zsh/parameter
  autoload -Uz add-zle-hook-widget
  zle -N __op_take
  precmd_functions=(__op_prompt ${precmd_functions:#__op_prompt})
  local os=$OSTYPE
  [[ -r /etc/os-release ]] && os=${${${(M)${(f)"$(</etc/os-release)"}:#PRETTY_NAME=*}#*=}//\"/}
  __op_escape "$USERNAME"$'\n'"$HOST"$'\n'"$HOME"$'\n'"$os"
  __op_mark "H;zsh;$__op_text"
}
