// What the user changed in a proposed command. Any of it may be a secret that no rule recognizes.
import { isOperator, splitCommandWords, unquoteWord } from './command-words.ts';
import { createRegex } from './pattern.ts';
import { isSecretParameterName } from './secret-names.ts';

export interface CommandEdit {
  /** The proposer's command, if the user has modified it. */
  readonly originalCommand: string | undefined;
  readonly command: string;
}

const EDIT_MASK = '[edited]';
/** A shorter token of an edit is masked in other text only where the whole token recurs. */
const MIN_FRAGMENT_LENGTH = 4;
/** Alignment takes time and memory proportional to the product of the two word counts. */
const MAX_ALIGNED_PAIRS = 250_000;

/** Text that a proposer writes where the user is to supply a value. */
const PARAMETER_PATTERN = createRegex('g')`\[REDACTED[^\]]{0,60}\]|<[A-Za-z][\w -]{0,60}>|\[[A-Za-z][\w -]{0,60}\]
  |\$?\{\{? ?[\w.-]{1,60} ?\}\}?|\$[A-Za-z_]\w*|\*{3,}|\.{3}|…|\b[xX]{3,}\b
  |(?:(?<![A-Za-z])|(?<=(?<!\S)-[a-z]))(?:[A-Z][A-Z\d]*(?:[_-][A-Z\d]+)*(?![\w=-])
  |(?:[yY]our|[mM]y|new|example|change|replace|insert)[\w-]*(?![\w=-])|(?<![\w-])(?:password|secret|token)\d*(?![\w=:-]))`;

function isSecretParameter(parameter: string): boolean {
  if (/^\[REDACTED:(?:ipv[46]|hostname|email|uuid)#/.test(parameter)) return false;
  return (
    /REDACTED|^[*.…]+$|^x+$|^(?:change|replace)[_-]?(?:me|this|it)$/i.test(parameter) ||
    isSecretParameterName(parameter)
  );
}

const splitAtWhitespace = (text: string) => text.match(/(?:<[A-Za-z][\w -]{0,60}>|\S)+/g) ?? [];
const listTokens = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** The runs of words that differ between two commands, by their longest common subsequence. */
function findChangedRuns(before: string[], after: string[]): [removed: string[], added: string[]][] {
  if (before.length * after.length > MAX_ALIGNED_PAIRS) {
    const [kept, known] = [new Set(after), new Set(before)];
    return [[before.filter((word) => !kept.has(word)), after.filter((word) => !known.has(word))]];
  }
  const width = after.length + 1;
  const lengths = new Uint16Array((before.length + 1) * width);
  const getLength = (row: number, column: number) => lengths[row * width + column] ?? 0;
  for (let row = before.length - 1; row >= 0; row--) {
    for (let column = after.length - 1; column >= 0; column--) {
      lengths[row * width + column] =
        before[row] === after[column]
          ? getLength(row + 1, column + 1) + 1
          : Math.max(getLength(row + 1, column), getLength(row, column + 1));
    }
  }
  let run: [string[], string[]] = [[], []];
  const runs = [run];
  for (let row = 0, column = 0; row < before.length || column < after.length; ) {
    if (before[row] === after[column]) {
      [row, column, run] = [row + 1, column + 1, [[], []]];
      runs.push(run);
    } else if (
      column === after.length ||
      (row < before.length && getLength(row + 1, column) >= getLength(row, column + 1))
    )
      run[0].push(before[row++] as string);
    else run[1].push(after[column++] as string);
  }
  return runs;
}

/** The text in place of each secret parameter of `template`. Undefined if the text around the parameters differs too. */
function matchTemplate(template: string, text: string): string[] | undefined {
  const parameters = template.match(PARAMETER_PATTERN) ?? [];
  const [prefix = '', ...separators] = template.split(PARAMETER_PATTERN);
  const suffix = separators.pop() ?? '';
  if (!text.startsWith(prefix) || !text.endsWith(suffix)) return undefined;
  let rest = text.slice(prefix.length, text.length - suffix.length);
  const values: string[] = [];
  for (const [index, parameter] of parameters.entries()) {
    const separator = separators[index];
    const isSecret = isSecretParameter(parameter);
    // A password may contain the punctuation that follows it, as the `@` of a URL.
    const end =
      separator === undefined
        ? rest.length
        : isSecret && separator !== ' '
          ? rest.lastIndexOf(separator)
          : rest.indexOf(separator);
    if (end < 0) return undefined;
    if (isSecret) values.push(rest.slice(0, end));
    rest = rest.slice(end + (separator?.length ?? 0));
  }
  return values;
}

/** The operands of `text` up to the first option or operator after them. A reference to a variable is not a secret. */
function listOperands(text: string): string[] {
  const words = splitCommandWords(text).map((word) => word.text);
  const isOption = (word: string) => words.length > 1 && /^--?[a-z][a-z-]*$/.test(word);
  const start = Math.max(
    0,
    words.findIndex((word) => !isOption(word)),
  );
  // An operator with no space before it is as likely a character of an unquoted password.
  const end = words.findIndex(
    (word, index) => index > start && (isOption(word) || (isOperator(word) && text.includes(` ${word}`))),
  );
  if (/^"?(?:\$[({A-Z_]|`)/.test(words[start] ?? '')) return [];
  const operands = words.slice(start, end < 0 ? undefined : end).filter((word) => !isOperator(word));
  return (/\s/.test(text) ? operands : [text]).map(unquoteWord);
}

/** The values that the user typed in place of a parameter such as YOUR_PASSWORD, <token> or [REDACTED:password#1]. */
export function findSubstitutedSecrets(originalCommand: string, command: string): string[] {
  const hasSecretParameter = (text: string) => text.match(PARAMETER_PATTERN)?.some(isSecretParameter);
  return findChangedRuns(splitAtWhitespace(originalCommand), splitAtWhitespace(command)).flatMap(([removed, added]) => {
    const [template, text] = [removed.join(' '), added.join(' ')];
    if (!hasSecretParameter(template)) return [];
    const words = splitCommandWords(text).map((word) => word.text);
    const matchWord = (word: string, index: number) =>
      hasSecretParameter(removed[index] as string) ? (matchTemplate(removed[index] as string, word) ?? [word]) : [];
    const values =
      matchTemplate(template, text) ?? (removed.length === words.length ? words.flatMap(matchWord) : words);
    return values.filter((value) => !isOperator(value)).flatMap(listOperands);
  });
}

/** The command with each run of words that the user added replaced by `[edited]`. */
export function maskEditedCommand({ originalCommand, command }: CommandEdit): string {
  if (originalCommand === undefined) return command;
  const originalWords = new Set(originalCommand.match(/\S+/g));
  return command
    .replace(/\S+/g, (word) => (originalWords.has(word) ? word : EDIT_MASK))
    .replace(/(\[edited\])(?: +\[edited\])+/g, '$1');
}

/** Masks what the user added to the command in a `message` that may quote any part of it, such as a denial. */
export function maskEditInMessage(message: string, { originalCommand, command }: CommandEdit): string {
  if (originalCommand === undefined) return message;
  const originalTokens = new Set(listTokens(originalCommand));
  const addedTokens = listTokens(command).filter((token) => !originalTokens.has(token));
  const isAdded = (token: string) =>
    !originalTokens.has(token) &&
    addedTokens.some((added) => (token.length < MIN_FRAGMENT_LENGTH ? added === token : added.includes(token)));
  return message.replace(/\S+/g, (word) => (listTokens(word).some(isAdded) ? EDIT_MASK : word));
}
