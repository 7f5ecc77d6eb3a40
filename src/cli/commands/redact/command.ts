import type { Command } from 'commander';
import type { RedactCommandOptions } from './options.ts';

export function declareRedactCommand(program: Command): void {
  program
    .command('redact')
    .description('Copy files or standard input to standard output, without their secrets')
    .argument('[file...]', 'files to read; - or none for standard input')
    .option('--profile <name>', 'use this Data Handling profile')
    .option('--connection <name>', "use this connection's profile")
    .option('--command <line>', 'the command that printed the input, as context')
    .option('--local', 'redact as for a model on this machine')
    .option('--stats', 'print counts by category to standard error')
    .option('--check', 'exit with status 1 if anything was removed')
    .option('--json', 'print the counts as JSON; implies --stats')
    .action(async (files: string[], options: RedactCommandOptions) => {
      const { redactFiles } = await import('./action.ts');
      await redactFiles(files.length > 0 ? files : ['-'], options);
    });
}
