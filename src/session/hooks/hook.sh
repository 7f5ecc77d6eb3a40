# opspilot's hook for dash, busybox ash and a bash that is older than 4.4 or locked down. docs/hooks.md describes the marks and the delivery.
# Expects __op_nonce; __op_frame, the printf format that wraps a mark; __op_variables, the colon-separated names to
# report; __op_inspect, the text of inspect.sh; __op_programs, the names to test for being functions;
# and optionally __op_files, an sh script whose output is reported too.
__op_id=$(printf %07d%05d $$ "${RANDOM:-$(($(date +%s) % 100000))}")
__op_n=0

__op_mark() { printf "$__op_frame" "$__op_nonce;$__op_id;$1" >/dev/tty; }

__op_escape() { sed 's/%/%25/g; s/;/%3B/g; s/[[:cntrl:]]/?/g; $!s/$/%0A/' | tr -d '\n'; }

# dash and ash cannot list their functions, so each known program is looked up. An alias would hide a function.
__op_list_functions() {
  (
    unalias -a
    unset IFS
    PATH=/dev/null
    command type ${__op_programs-} || :
  ) | sed -n 's/^\([^ ]*\) is a.* function$/function \1/p'
}

__op_inspect_paths() { command /bin/sh -c "$__op_inspect" sh "$1" "$__op_plan" "${2-}"; }

# Runs in a subshell, while the prompt is expanded.
__op_prompt() {
  __op_mark "D;$1"
  __op_mark "F;$({
    alias | sed 's/^alias //; s/^/quoted /'
    if [ -n "${BASH_VERSION-}" ]; then compgen -A function -P 'function ' || :; else __op_list_functions; fi
    IFS=:
    for __op_name in $__op_variables; do
      eval "__op_text=\${$__op_name-}"
      case $__op_text in *://*@*) __op_text=${__op_text%%://*}://${__op_text##*@} ;; esac
      [ -z "$__op_text" ] || printf 'variable %s=%s\n' "$__op_name" "$__op_text"
    done
    [ -z "${__op_files-}" ] || command sh -c "$__op_files"
    grep -hs '^current-context:' ${KUBECONFIG:-~/.kube/config}
  } | __op_escape)"
  __op_mark "A;$2;$(printf '%s\n' "$PWD" | __op_escape);$(command /bin/sh -c 'pwd -P' | __op_escape)"
} 2>/dev/null

# Arguments: the address, the payload, the address again, and how many lines of input continue the payload.
__op_run() {
  __op_text=$2 __op_count=${4:-0} __op_result=ok __op_option=-r
  # A call that was recalled from the history is followed by no lines.
  [ "$1" = "$(printf %s%08d "$__op_id" "$__op_n")" ] && [ "${3-}" = "$1" ] || __op_result=elsewhere __op_option=$__op_timed_read
  while [ "$__op_count" -gt 0 ]; do
    __op_count=$((__op_count - 1))
    IFS= read $__op_option __op_line || :
    case $__op_line in ' #'*'#') __op_line=${__op_line#??} ;; *) __op_result=elsewhere ;; esac
    __op_text=$__op_text${__op_line%?}
  done
  case $__op_text in *'\037'*) __op_plan=${__op_text#*'\037'} ;; *) __op_plan= ;; esac
  __op_flags=${__op_plan%%'\012'*} __op_plan=$(printf "$__op_plan") __op_text=$(printf "${__op_text%%'\037'*}")
  __op_flags=$(printf "$__op_flags")
  case $__op_result$__op_flags in ok*c*) __op_result=$(__op_inspect_paths check) || : ;; esac
  if [ "$__op_result" != ok ]; then
    __op_mark "R;${__op_result:-unchecked}"
    return
  fi
  set --
  # In bash, the command replaces this call in the history.
  case ${BASH_VERSION:+bash}:$__op_flags in *:*h*) ;; bash:*) [[ ! -o history ]] || history -s -- "$__op_text" ;; esac
  printf '+ %s\n' "$__op_text"
  __op_mark X
  __op_mark 'C;'
  case $__op_flags in *r*) __op_mark "P;$(__op_inspect_paths report "$(shopt -q dotglob 2>/dev/null && echo dotglob)")" ;; esac
  command eval "$__op_text"
}

# A child shell that inherits PS1 has no __op_call, and so prints nothing.
__op_call=__op_prompt
# bash and ash, which both have `help`, must be told that a mark takes no room. Only their `read` has a timeout.
__op_timed_read=-rt1
if [ -n "${BASH_VERSION-}" ]; then
  __op_text='\001%s\002'
elif [ "$(command -v help)" = help ]; then
  __op_text='\\[%s\\]'
else
  __op_text=%s __op_timed_read=-r
fi
__op_end=$(printf "$__op_text" "$(printf "$__op_frame" "$__op_nonce;$__op_id;B")")
__op_ps2_start=$(printf "$__op_text" "$(printf "$__op_frame" "$__op_nonce;$__op_id;S")")
__op_ps2_end=$(printf "$__op_text" "$(printf "$__op_frame" "$__op_nonce;$__op_id;E")")
# A final `$` would join the expansion that follows it.
case ${PS2-} in '$' | *[!\\]'$') PS2=${PS2%?}'\$' ;; esac
case ${PS2-} in *__op_ps2_end*) ;; *) PS2='${__op_ps2_start-}'${PS2-}'${__op_ps2_end-}' ;; esac
# The first expansion prints nothing: it counts the prompt, which a subshell could not.
case ${PS1-} in
*__op_call*) ;;
*) PS1='${__op_none##*${__op_none#$((__op_n += 1))}}$(${__op_call:-:} $? $__op_n)'${PS1-}'${__op_end-}' ;;
esac
__op_none=x
__op_mark "H;sh;$({
  id -un
  uname -n
  printf '%s\n' "${HOME-}"
  sed -n 's/^PRETTY_NAME=//p' /etc/os-release 2>/dev/null | tr -d '"' | grep . || uname
} | __op_escape)"
