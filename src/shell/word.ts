import type * as Bash from 'unbash';
import { expandBraces } from './braces.ts';

export interface SourceSpan {
  start: number;
  end: number;
}

/** One argument, as far as it can be known without running anything. */
export interface ShellWord extends SourceSpan {
  /** Without quotes. Parts that are not known keep their source, such as `$(date)`. */
  text: string;
  /** The same as a glob, with `*` for each part that is not known. */
  globPattern: string;
  /** A `constrained` part is a number or an identifier: no leading dash, no slash. An `unconstrained` one can be any text. */
  certainty: 'literal' | 'constrained' | 'unconstrained';
  glob: boolean;
  /** It may expand to an option, or to words that include one. */
  maybeOption: boolean;
  /** It could split into any number of arbitrary words. */
  splits: boolean;
  /** It represents files anywhere under this directory, as `{}` does for find. */
  searchRoot?: string;
  /** The words of the pipeline whose output it contains or, for `<(…)`, names. */
  source?: readonly ShellWord[];
}

/** The value of an expansion, or undefined if nothing is known of it. */
export type ExpansionLookup = (part: Bash.WordPart) => ShellWord | undefined;

export function createLiteralWord(text: string, { start, end }: SourceSpan): ShellWord {
  return { text, globPattern: text, start, end, certainty: 'literal', glob: false, maybeOption: false, splits: false };
}

export function createConstrainedWord(text: string, span: SourceSpan): ShellWord {
  return { ...createLiteralWord(text, span), globPattern: '*', certainty: 'constrained' };
}

export function createUnconstrainedWord(text: string, span: SourceSpan): ShellWord {
  return { ...createConstrainedWord(text, span), certainty: 'unconstrained', maybeOption: true };
}

/** What follows the first `length` characters, such as the value in `--name=value`. */
export function sliceWord(word: ShellWord, length: number): ShellWord {
  return { ...word, text: word.text.slice(length), globPattern: word.globPattern.slice(length) };
}

/** The words with spaces between them, for matching. */
export function joinWordText(words: readonly ShellWord[] = []): string {
  return words.map((word) => word.text).join(' ');
}

/** Maps a range of `word.text` to the line. The result is exact only if the word is unquoted or in one pair of quotes. */
export function getSpanInWord(word: ShellWord, start: number, end: number): SourceSpan {
  const quoteLength = (word.end - word.start - word.text.length) / 2;
  if (quoteLength !== 0 && quoteLength !== 1) return { start: word.start, end: word.end };
  return { start: word.start + quoteLength + start, end: word.start + quoteLength + end };
}

/** Joins `words` into one word, with `separator` between them. */
export function joinWords(words: readonly ShellWord[], separator = ' '): ShellWord {
  const [first = createLiteralWord('', { start: 0, end: 0 })] = words;
  if (words.length < 2) return first;
  const firstWord = words.find((word) => word.text !== '') ?? first;
  const hasAny = (certainty: ShellWord['certainty']) => words.some((word) => word.certainty === certainty);
  return {
    text: words.map((word) => word.text).join(separator),
    globPattern: words.map((word) => word.globPattern).join(separator),
    start: first.start,
    end: words.at(-1)?.end ?? first.end,
    certainty: hasAny('unconstrained') ? 'unconstrained' : hasAny('constrained') ? 'constrained' : 'literal',
    glob: words.some((word) => word.glob),
    maybeOption: firstWord.maybeOption || words.some((word) => word.splits),
    splits: words.some((word) => word.splits),
    searchRoot: words.find((word) => word.searchRoot)?.searchRoot,
    source: words.find((word) => word.source)?.source,
  };
}

/** A word with `item` in place of each `marker`, as xargs and find make it. */
export function substituteMarker(word: ShellWord, marker: string, item: ShellWord): ShellWord {
  if (!word.text.includes(marker)) return word;
  const fragments = word.text
    .split(marker)
    .flatMap((text) => [
      { ...item, text: marker },
      word.certainty === 'literal' ? { ...word, text, globPattern: text } : createUnconstrainedWord(text, word),
    ]);
  const joinedWord = joinWords(
    fragments.slice(1).filter((fragment) => fragment.text),
    '',
  );
  return { ...joinedWord, text: word.text === marker ? item.text : word.text, start: word.start, end: word.end };
}

/** Unquoted text, in which wildcards are expanded. */
function createUnquotedWord(text: string, span: SourceSpan): ShellWord {
  return { ...createLiteralWord(text, span), glob: /[*?[]/.test(text), maybeOption: /^[*?[]/.test(text) };
}

function applyUnquotedExpansion(value: ShellWord, span: SourceSpan): ShellWord {
  if (value.certainty === 'literal' && !/\s/.test(value.text))
    return { ...value, ...createUnquotedWord(value.text, span) };
  return value.certainty === 'constrained'
    ? value
    : { ...value, certainty: 'unconstrained', maybeOption: true, splits: true };
}

/** The words that a part can become: more than one for braces. */
function expandWordPart(part: Bash.WordPart, span: SourceSpan, lookup: ExpansionLookup, quoted: boolean): ShellWord[] {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return [createLiteralWord(part.value, span)];
    case 'Glob':
      if (quoted) return [createLiteralWord(part.value, span)];
      return [
        /[$`]/.test(part.text)
          ? applyUnquotedExpansion(createUnconstrainedWord(part.text, span), span)
          : createUnquotedWord(part.value, span),
      ];
    case 'DoubleQuoted':
    case 'LocaleString':
      return [expandQuotedParts(part.parts, span, lookup)];
    case 'BraceExpansion':
      if (/^\{\d+\.\.\d+(\.\.\d+)?\}$/.test(part.text)) return [createConstrainedWord(part.text, span)];
      return (
        expandBraces(part.text)?.map((text) => createUnquotedWord(text, span)) ?? [
          applyUnquotedExpansion(createUnconstrainedWord(part.text, span), span),
        ]
      );
    default: {
      const value = { ...(lookup(part) ?? createUnconstrainedWord(part.text, span)), ...span };
      if (value.certainty === 'unconstrained' && /^\$\{?@|\[@\]/.test(part.text)) value.splits = true;
      return [quoted ? value : applyUnquotedExpansion(value, span)];
    }
  }
}

/** Parts read as they are between double quotes, in a here-document or on the right of an assignment. */
export function expandQuotedParts(
  parts: readonly Bash.WordPart[],
  span: SourceSpan,
  lookup: ExpansionLookup,
): ShellWord {
  const fragments = parts.flatMap((part) => expandWordPart(part, span, lookup, true));
  if (parts.some((part) => part.type === 'BraceExpansion'))
    return createUnconstrainedWord(parts.map((segment) => segment.text).join(''), span);
  return fragments.length === 0 ? createLiteralWord('', span) : joinWords(fragments, '');
}

/** Maximum number of alternatives from brace expansion. A word with more is unconstrained. */
const MAX_BRACE_ALTERNATIVES = 256;

/** The arguments that one word of source becomes. */
export function expandWord(word: Bash.Word, span: SourceSpan, lookup: ExpansionLookup): ShellWord[] {
  const { parts } = word;
  if (!parts) return [createLiteralWord(word.value, span)];
  const [solePart] = parts;
  if (solePart && parts.length === 1 && /^(Simple|Parameter)Expansion$/.test(solePart.type)) {
    const value = lookup(solePart);
    if (value?.certainty === 'literal' && !value.glob)
      return (value.text.match(/\S+/g) ?? []).map((partText) => createUnquotedWord(partText, span));
  }
  let alternatives: ShellWord[][] = [[]];
  for (const part of parts) {
    const expansions = expandWordPart(part, span, lookup, false);
    if (expansions.length * alternatives.length > MAX_BRACE_ALTERNATIVES)
      return [applyUnquotedExpansion(createUnconstrainedWord(word.value, span), span)];
    if (expansions.length === 1) for (const fragments of alternatives) fragments.push(...expansions);
    else alternatives = alternatives.flatMap((fragments) => expansions.map((expansion) => [...fragments, expansion]));
  }
  return alternatives.map((fragments) => joinWords(fragments, ''));
}
