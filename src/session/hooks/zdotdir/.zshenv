__op_nonce=$OPSPILOT_NONCE __op_hooks=$OPSPILOT_HOOKS __op_variables=$OPSPILOT_VARIABLES __op_frame='\033]7770;%s\007'
__op_inspect=$OPSPILOT_INSPECT
if [[ -n ${OPSPILOT_ZDOTDIR-} ]]; then ZDOTDIR=$OPSPILOT_ZDOTDIR; else unset ZDOTDIR; fi
unset OPSPILOT_NONCE OPSPILOT_HOOKS OPSPILOT_VARIABLES OPSPILOT_INSPECT OPSPILOT_PROGRAMS OPSPILOT_ZDOTDIR
[[ -r ${ZDOTDIR:-$HOME}/.zshenv ]] && source "${ZDOTDIR:-$HOME}/.zshenv"

# zsh reads the user's other files next. A due event runs just before the first prompt, whatever they do to the hook arrays.
__op_install() {
  () { emulate -L zsh -o noaliases; source "$__op_hooks/hook.zsh" }
  __op_prompt
} 2>/dev/null
zmodload zsh/sched && sched +0 __op_install
