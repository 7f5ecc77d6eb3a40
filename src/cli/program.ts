import { Command } from 'commander';
import { version } from '../../package.json';
import { declareAskCommand } from './commands/ask/command.ts';
import { declareAuditCommand } from './commands/audit/command.ts';
import { declareCheckCommand } from './commands/check/command.ts';
import { declareCompletionCommands } from './commands/completion/command.ts';
import { declareConnectionCommand } from './commands/connection/command.ts';
import { declareDoctorCommand } from './commands/doctor/command.ts';
import { declareMcpCommand } from './commands/mcp/command.ts';
import { declareProfileCommand } from './commands/profile/command.ts';
import { declareProviderCommand } from './commands/provider/command.ts';
import { declareRedactCommand } from './commands/redact/command.ts';
import { declareRunbookCommand } from './commands/runbook/command.ts';
import { declareTerminalCommands } from './commands/terminal/command.ts';
import { declareTmuxCommand } from './commands/tmux/command.ts';

/** Each module declares a subcommand, and imports what it needs only inside its action. */
const SUBCOMMANDS: ((program: Command) => void)[] = [
  declareTerminalCommands,
  declareRunbookCommand,
  declareAskCommand,
  declareTmuxCommand,
  declareCheckCommand,
  declareRedactCommand,
  declareConnectionCommand,
  declareProfileCommand,
  declareProviderCommand,
  declareAuditCommand,
  declareMcpCommand,
  declareDoctorCommand,
  declareCompletionCommands,
];

/** The single definition from which --help, the manual page and the completions are generated. */
export const program = new Command('opspilot')
  .description('Your own shell beside an AI that sees only redacted text and can only propose.')
  .version(version)
  .enablePositionalOptions()
  .exitOverride();
for (const declareSubcommand of SUBCOMMANDS) declareSubcommand(program);
