__op_nonce=$OPSPILOT_NONCE __op_hooks=$OPSPILOT_HOOKS __op_variables=$OPSPILOT_VARIABLES __op_frame='\033]7770;%s\007'
__op_inspect=$OPSPILOT_INSPECT __op_programs=$OPSPILOT_PROGRAMS
if [ -n "${OPSPILOT_ENV-}" ]; then ENV=$OPSPILOT_ENV; else unset ENV; fi
unset OPSPILOT_NONCE OPSPILOT_HOOKS OPSPILOT_VARIABLES OPSPILOT_INSPECT OPSPILOT_PROGRAMS OPSPILOT_ENV
[ -r "${ENV-}" ] && . "$ENV"
. "$__op_hooks/hook.sh" 2>/dev/null
