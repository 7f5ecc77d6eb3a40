import type { Command } from 'commander';
import { getAppDirectories } from '../../../config/directories.ts';
import { formatSuggestion } from '../../../config/names.ts';
import type { TerminalOptions } from '../../../tui/terminal.ts';

/** The terminal program is a bundle of its own, which `opspilot` with no arguments loads without this one. */
export const openTerminal = (options: TerminalOptions) =>
  (loadBundle('terminal') as typeof import('../../../tui/terminal.ts')).openTerminal(options);

export const addAiOptions = (command: Command) =>
  command
    .option('--ai', 'turn AI on for this run')
    .option('--model <name>', 'the model to use')
    .option('--provider <name>', 'the provider to use');

const formatGettingStarted = () => `With no command, opspilot opens your $SHELL beside the AI pane. There, Ctrl-G t
turns AI on and Ctrl-G ? lists the keys. Nothing needs setting up first, and
\`opspilot doctor\` checks this machine. Settings are optional YAML files in
${getAppDirectories().config} (see \`man opspilot-settings\`).`;

function formatUnknownCommandHint(program: Command, unknownCommand: string): string {
  if (/^(init|setup|start|config(ure)?|settings)$/i.test(unknownCommand)) return `\n\n${formatGettingStarted()}`;
  const commands = program.createHelp().visibleCommands(program);
  return formatSuggestion(
    unknownCommand,
    commands.map((command) => command.name()),
  );
}

export function declareTerminalCommands(program: Command): void {
  addAiOptions(program)
    .addHelpText('after', () => `\n${formatGettingStarted()}`)
    .helpCommand(true)
    .allowExcessArguments()
    .action((options: TerminalOptions) => {
      const [unknownCommand] = program.args;
      if (unknownCommand !== undefined)
        program.error(
          `error: unknown command '${unknownCommand}'. ${formatUnknownCommandHint(program, unknownCommand)}`,
        );
      return openTerminal(options);
    });

  addAiOptions(program.command('run'))
    .description('Open any terminal program beside the AI pane')
    .argument('<program...>', 'the program and its arguments, after --')
    .action(async (words: [string, ...string[]], options: TerminalOptions) => {
      const { findProgram } = await import('../../../session/transports/programs.ts');
      if (!findProgram(words[0])) throw new Error(`${words[0]}: no such program.`);
      await openTerminal({ ...program.opts(), ...options, program: words });
    });

  addAiOptions(program.command('connect'))
    .description('Open a saved connection, or any host that ssh knows')
    .argument('[name]', 'a saved connection, an OpenSSH alias or [user@]host; without it, a picker')
    .option('-F <file>', 'the OpenSSH configuration to use')
    .option('-J <hosts>', 'jump hosts, as for ssh')
    .action((name: string | undefined, { F, J, ...options }: TerminalOptions & { F?: string; J?: string }) =>
      openTerminal({ ...program.opts(), ...options, connect: { name: name ?? '', sshConfigFile: F, jump: J } }),
    );
}
