import type { Argument, Command, Option } from 'commander';
import { program } from '../../src/cli/program.ts';
import { SECURITY_INVARIANTS } from '../../src/gate/security-invariants.ts';
import { ACTIONS } from '../../src/tui/input/keymap.ts';
import {
  formatBold,
  formatExample,
  formatItalic,
  formatItem,
  formatItems,
  formatParagraphs,
  formatProse,
  type ManPage,
  toSentence,
} from './roff.mts';

const help = program.createHelp();
const getFullName = (command: Command): string =>
  (command.parent ? `${getFullName(command.parent)} ` : '') + command.name();
const listDescendants = (command: Command): Command[] =>
  help
    .visibleCommands(command)
    .filter((subcommand) => subcommand.name() !== 'help')
    .flatMap((subcommand) => [subcommand, ...listDescendants(subcommand)]);

function formatOptionItem(option: Option): string {
  const [flags = '', value] = option.flags.split(/ <(.*)>/);
  return formatItem(
    formatBold(flags) + (value ? ` ${formatItalic(value)}` : ''),
    toSentence(help.optionDescription(option)),
  );
}

function formatArgumentItems(argument: Argument): string[] {
  const text = help.argumentDescription(argument);
  return text ? [formatItem(formatItalic(argument.name()), toSentence(text))] : [];
}

function formatCommandSection(command: Command): string[] {
  const usage = command.usage().replace(command.options.length > 0 ? '' : '[options]', '');
  return [
    `.SS ${formatBold(`${getFullName(command)} ${usage.trim()}`.trim())}`,
    formatProse(toSentence(command.description())),
    ...command.registeredArguments.flatMap(formatArgumentItems),
    ...command.options.filter(({ hidden }) => !hidden).map(formatOptionItem),
  ];
}

export const buildCommandPage = (formatPages: ManPage[]): ManPage => ({
  name: 'opspilot',
  section: 1,
  summary: program
    .description()
    .replace(/^./, (first) => first.toLowerCase())
    .replace(/\.$/, ''),
  sections: {
    SYNOPSIS: [
      `${formatBold('opspilot')} [${formatItalic('options')}]`,
      '.br',
      `${formatBold('opspilot')} ${formatItalic('command')} [${formatItalic('arguments')}]`,
    ],
    DESCRIPTION: [
      formatParagraphs(
        'With no command, opspilot opens $SHELL beside an AI pane. The AI reads redacted text and proposes commands, each on a card that gives its tier and effects. A proposal runs in your live shell when you approve it with a key.',
        'A read-only or low-risk command needs the approve key. A high-risk one also needs a typed reason.',
        'These rules are always enforced:',
      ),
      ...SECURITY_INVARIANTS.map((rule, index) => `.IP ${index + 1}. 4\n${formatProse(rule)}`),
    ],
    OPTIONS: help.visibleOptions(program).map(formatOptionItem),
    KEYS: [
      formatProse(
        'Every key goes to the shell except the leader, Ctrl-G. Press it twice to send it on. These follow it; in brackets is the name by which settings.yaml rebinds each.',
      ),
      ...Object.entries(ACTIONS).map(([name, [key, title]]) =>
        formatItem(formatBold(key || `: ${name}`), `${title} [${name}].`),
      ),
    ],
    COMMANDS: listDescendants(program).flatMap(formatCommandSection),
    ENVIRONMENT: formatItems({
      SHELL: 'The shell to open. Proposals run in bash, zsh, fish, dash and busybox ash.',
      OLLAMA_HOST: "Ollama's address.",
      OPSPILOT_HOME: 'One directory for both the configuration and the audit log.',
      'XDG_CONFIG_HOME, XDG_STATE_HOME, XDG_CACHE_HOME': 'Replace ~/.config, ~/.local/state and ~/.cache below.',
      NO_COLOR: "Draws opspilot's own panes without colour.",
      OPSPILOT: 'Set to 1 in the programs that opspilot starts, for rc files to test.',
    }),
    FILES: formatItems({
      '~/.config/opspilot/':
        'Settings, connections, groups, profiles and runbooks. None of them is needed, and none holds a credential.',
      '~/.local/state/opspilot/audit.jsonl':
        'The audit log: one JSON entry a line, each with the hash of the one before.',
      '~/.cache/opspilot/': 'What the single executable unpacks, and the code cache of a read-only installation.',
      '/etc/opspilot/policy.yaml': 'The system-wide policy, which no user can loosen.',
    }),
    'EXIT STATUS': [
      formatProse('The terminal program exits with the status of its shell. For the other commands:'),
      ...formatItems({ 0: 'Success.', 1: 'A check failed.', 2: 'Bad usage or configuration.' }),
    ],
    EXAMPLES: formatExample(`opspilot --ai
opspilot connect deploy@web-01 -J bastion
opspilot check -- 'kubectl delete ns shop'
journalctl -u nginx | opspilot ask 'why did it stop?'`),
    'SEE ALSO': [
      formatPages.map(({ name }) => `${formatBold(name)}(5)`).join(',\n'),
      '.PP',
      formatProse('The full manual is in docs/, in the package and the repository.'),
    ],
  },
});
