__op_nonce=$OPSPILOT_NONCE __op_hooks=$OPSPILOT_HOOKS __op_variables=$OPSPILOT_VARIABLES __op_frame='\033]7770;%s\007'
__op_inspect=$OPSPILOT_INSPECT
unset OPSPILOT_NONCE OPSPILOT_HOOKS OPSPILOT_VARIABLES OPSPILOT_INSPECT OPSPILOT_PROGRAMS
[ -r ~/.bashrc ] && . ~/.bashrc
# Hardened hosts make PROMPT_COMMAND read-only. The plain hook needs only PS1.
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) && [[ ${PROMPT_COMMAND+${PROMPT_COMMAND@a}} != *r* ]]; then
  . "$__op_hooks/hook.bash"
else
  . "$__op_hooks/hook.sh"
fi 2>/dev/null
