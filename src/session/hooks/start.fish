set -gu __op_nonce $OPSPILOT_NONCE
set -gu __op_frame '\033]7770;%s\007'
set -gu __op_variables $OPSPILOT_VARIABLES
set -gu __op_inspect $OPSPILOT_INSPECT
set -l hooks $OPSPILOT_HOOKS
set -e OPSPILOT_NONCE OPSPILOT_HOOKS OPSPILOT_VARIABLES OPSPILOT_INSPECT OPSPILOT_PROGRAMS
source $hooks/hook.fish
