import type { Command } from 'commander';
import type { AskOptions } from './options.ts';

export function declareAskCommand(program: Command): void {
  program
    .command('ask')
    .description('Ask about standard input; print the answer and the proposal, and run nothing')
    .argument('[question...]', 'without one, the input is explained')
    .option('--model <name>', 'the model to use')
    .option('--provider <name>', 'the provider to use')
    .option('--profile <name>', 'use this Data Handling profile')
    .option('--connection <name>', "use this connection's profiles; its AI must be on")
    .option('--prompt', 'type the question at the terminal, once it has said where the text will go')
    .option(
      '--terminal-pid <pid>',
      'the input is the screen of this shell; apply the policy of the hosts that it is connected to',
      Number,
    )
    .option('--json', 'print the answer as JSON')
    .action(async (words: string[], options: AskOptions) => {
      const { runAsk: ask } = await import('./action.ts');
      await ask(words.join(' ').trim(), { ...program.opts(), ...options });
    });
}
