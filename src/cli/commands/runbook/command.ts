import type { Command } from 'commander';
import type { TerminalOptions } from '../../../tui/terminal.ts';
import { addAiOptions, openTerminal } from '../terminal/command.ts';

export function declareRunbookCommand(program: Command): void {
  addAiOptions(program.command('runbook'))
    .description('Step through a Markdown runbook, with no model; or list the runbooks')
    .argument('[file]', 'a Markdown file, or a name from the list')
    .option('--connection <name>', 'run it on this connection')
    .option('--json', 'list as JSON')
    .action(async (file: string | undefined, options: TerminalOptions & { connection?: string; json?: boolean }) => {
      const { findRunbook, listRunbooks } = await import('./actions.ts');
      if (file === undefined) return listRunbooks(options);
      const connect = options.connection === undefined ? undefined : { name: options.connection };
      return openTerminal({ ...program.opts(), ...options, connect, runbook: await findRunbook(file) });
    });
}
