import type { Argument, Command, Option } from 'commander';
import { type CompletionCandidate, listSavedNames } from './saved-names.ts';

/** Help placeholders that denote a path. */
const PATH_PLACEHOLDER_PATTERN = /^(files?|path|directory|targets|program)$/;
/** A shell inserts a candidate without quoting it, and some names come from a team's shared directory. */
const SAFE_CANDIDATE_PATTERN = /^[\p{L}\p{N}_./=-]+$/u;

interface CompletionState {
  command: Command;
  /** The option whose value comes next. */
  pendingOption?: Option;
  operandCount: number;
  optionsEnded: boolean;
}

const findValueOption = (command: Command, word: string) =>
  command.options.find(({ long, short, required }) => required && (word === long || word === short));

function parseCompletionState(program: Command, words: string[]): CompletionState {
  let state: CompletionState = { command: program, operandCount: 0, optionsEnded: false };
  for (const word of words) {
    const subcommand = state.operandCount === 0 && state.command.commands.find((child) => child.name() === word);
    // bash splits --name=value into three words.
    if (state.pendingOption) state.pendingOption = word === '=' ? state.pendingOption : undefined;
    else if (state.optionsEnded) state.operandCount++;
    else if (word === '--') state.optionsEnded = true;
    else if (/^-./.test(word)) state.pendingOption = findValueOption(state.command, word);
    else if (subcommand) state = { ...state, command: subcommand };
    else if (word !== 'help' || state.command.commands.length === 0) state.operandCount++;
  }
  return state;
}

type CompletionResult = { candidates: CompletionCandidate[]; includesFiles?: boolean };

/** `parameterName` is an option's long flag or an argument's name. */
async function completeValue(
  command: Command,
  parameterName: string,
  placeholder: string,
  choices?: string[],
): Promise<CompletionResult> {
  const fixedChoices = choices ?? (placeholder.includes('|') ? placeholder.split('|') : undefined);
  if (fixedChoices) return { candidates: fixedChoices.map((choice) => [choice]) };
  return {
    candidates: await listSavedNames(command, parameterName),
    includesFiles: PATH_PLACEHOLDER_PATTERN.test(placeholder),
  };
}

const completeOptionValue = (command: Command, { long = '', flags, argChoices }: Option) =>
  completeValue(command, long, /<(.*)>/.exec(flags)?.[1] ?? '', argChoices);

const completeArgument = (command: Command, argument: Argument) =>
  completeValue(command, argument.name(), argument.name(), argument.argChoices);

async function completeWord(
  { command, pendingOption, operandCount, optionsEnded }: CompletionState,
  currentWord: string,
): Promise<CompletionResult> {
  if (pendingOption) return completeOptionValue(command, pendingOption);
  const help = command.createHelp();
  if (currentWord.startsWith('-') && !optionsEnded) {
    const inlineOption = currentWord.includes('=') && findValueOption(command, currentWord.replace(/=.*/s, ''));
    if (!inlineOption) {
      return {
        candidates: help
          .visibleOptions(command)
          .map((option) => [option.long ?? option.short ?? '', option.description]),
      };
    }
    const { candidates, includesFiles } = await completeOptionValue(command, inlineOption);
    return {
      candidates: candidates.map(([word, description]) => [`${inlineOption.long}=${word}`, description]),
      includesFiles,
    };
  }
  const commandArguments = command.registeredArguments;
  const argument =
    commandArguments[operandCount] ?? (commandArguments.at(-1)?.variadic ? commandArguments.at(-1) : undefined);
  if (argument) return completeArgument(command, argument);
  const subcommands = operandCount === 0 ? help.visibleCommands(command) : [];
  return { candidates: subcommands.map((subcommand) => [subcommand.name(), subcommand.description()]) };
}

/** `words` follow the program's name, and the last is the one being typed. */
export async function printCandidates(program: Command, words: string[]): Promise<void> {
  const currentWord = words.at(-1) === '=' ? '' : (words.at(-1) ?? '');
  const { candidates, includesFiles } = await completeWord(
    parseCompletionState(program, words.slice(0, -1)),
    currentWord,
  );
  const lines = candidates
    .filter(([word]) => word.startsWith(currentWord) && SAFE_CANDIDATE_PATTERN.test(word))
    .map(([word, description = '']) => `${word}\t${description.replace(/\p{C}+/gu, ' ')}\n`);
  process.stdout.write(`${includesFiles ? 'files' : 'words'}\n${lines.join('')}`);
}
