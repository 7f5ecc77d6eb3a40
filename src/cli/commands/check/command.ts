import { type Command, Option } from 'commander';
import { SHELL_NAMES } from '../../../shell/quote.ts';
import { DIALECTS } from '../../../tiers/dialect.ts';
import { TIERS } from '../../../tiers/tier.ts';

export function declareCheckCommand(program: Command): void {
  program
    .command('check')
    .description("explain a command's tier, effects and denial, without running it")
    .argument('[command...]', 'one quoted command line, or a program and its arguments; put -- before it')
    .addOption(
      new Option('--file <path>', 'check a script, or a Markdown runbook; - is standard input').conflicts('jsonl'),
    )
    .option('--jsonl', 'map {"command"} lines on standard input to verdicts, one a line')
    .option('--profile <name>', 'apply this Command Safety profile')
    .option('--connection <name>', "apply this connection's profile")
    .addOption(new Option('--max-tier <tier>', 'exit 1 if a command is above this tier').choices(TIERS))
    .addOption(
      new Option('--dialect <dialect>', 'the kind of prompt that it is typed at').choices(DIALECTS).default('shell'),
    )
    .addOption(new Option('--shell <shell>', 'the shell that reads it (default: any of them)').choices(SHELL_NAMES))
    .option('--cwd <directory>', 'where it would run (default: here; unknown with --connection)')
    .option('--user <name>', 'who would run it')
    .option('--json', 'print the verdict as JSON')
    .action(async (words: string[], options) => (await import('./action.ts')).runCheckCommand(words, options));
}
