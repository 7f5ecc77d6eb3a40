import { createRegex, splitWordList } from './pattern.ts';
import { PLACEHOLDER_PATTERN } from './placeholder.ts';

export interface RedactionSpan {
  start: number;
  end: number;
  category: string;
  /** What the placeholder stands for, if that is more than the span: a key of many lines. */
  value?: string;
  /** Found from its surroundings alone, and as likely a user name as a secret, so not looked for elsewhere. */
  guessed?: boolean;
  /** Not a credential, so a proposal may use its placeholder. */
  restorable?: boolean;
}

/** ECMA-48 control sequences and strings, and a character that a backspace erases. */
const ESCAPE_SEQUENCE_PATTERN = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P^_][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])|\x08+/g;
/** Zero-width characters, and the replacement character for a byte that was not UTF-8. Rules do not see them. */
export const NON_LATIN1_IGNORED_CHARACTERS = String.raw`\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffd`;
/** A colour as JSON, syslog, a pager or `cat -v` spells it out. */
const ESCAPED_SGR_SOURCE = String.raw`(?:\\{1,2}(?:u001[bB]|033|x1[bB])|#033|\^\[|ESC)\[[\d;]{0,20}[mK]`;
const IGNORED_TEXT_PATTERN = createRegex(
  'g',
)`[\x01-\x07\x0e-\x1f\x7f\xad${NON_LATIN1_IGNORED_CHARACTERS}]|${ESCAPED_SGR_SOURCE}`;
const PRINTABLE_IGNORED_TEXT_PATTERN = createRegex()`\[(?:REDACTED:|[\d;]{0,20}[mK](?<=${ESCAPED_SGR_SOURCE}))`;
/** With NON_LATIN1_IGNORED_CHARACTERS, everything that makes rules see a line differently from its source. */
export const IGNORED_TEXT_KEYWORDS = [
  ...String.fromCharCode(...Array(32).keys()).replace(/[\t-\r]/g, ''),
  '\x7f',
  '\xad',
  ...splitWordList('[REDACTED: u001b[ 033[ x1b[ ^[[ esc['),
];
/** Printable ASCII, as most lines are, needs no cleaning. */
const isPlainAscii = (text: string) => /^[\t -~]*$/.test(text) && !PRINTABLE_IGNORED_TEXT_PATTERN.test(text);

/** What grep, cat -n, bat, git, a log, kubectl or docker compose puts before a line of a file. */
const GUTTER_PATTERN = createRegex()`^
  (?:(?:[A-Z][a-z]{2} [ \d]\d [\d:]{8}|\d{4}-\d\d-\d\dT[\d:.+Z-]{8,24}) (?:\S{1,80} \S{1,80}: )?)?
  (?:[\w.-]{1,60}[-_]\d{1,3} {1,30}\| |\[pod/[\w./-]{1,200}\] | {0,6}\d{1,7} {1,4}│ |\^?[\da-f]{7,40}(?::(?=[\w.-]{0,99}[./])| \([^()]{20,99} \d{1,7}\) ))?
  (?:[\w.~/@+-]{1,200}?(?:[:-]\d{1,7}[:-])(?<=[./].*)
    |(?=[\w.~@+-]{0,99}/)[\w.~/@+-]{1,200}:(?!//)
    |[\w./-]{0,99}\.(?:ya?ml|json|conf|cfg|cnf|ini|env|toml|pem|key|txt|xml|properties)[:-]
    |\d{1,7}[:-](?!\d)| {0,6}\d{1,7}\t)?`;

function stripEscapeSequences(raw: string): string {
  const kept: string[] = [];
  let from = 0;
  for (const { 0: sequence, index } of raw.matchAll(ESCAPE_SEQUENCE_PATTERN)) {
    if (index > from) kept.push(raw.slice(from, index));
    from = index + sequence.length;
    for (let backspaceCount = sequence[0] === '\b' ? sequence.length : 0; backspaceCount > 0 && kept.length > 0; ) {
      const last = kept.pop() as string;
      if (last.length > backspaceCount) kept.push(last.slice(0, -backspaceCount));
      backspaceCount -= last.length;
    }
  }
  return kept.join('') + raw.slice(from);
}

/** Not after a carriage return, where its removal could join two line endings into one. */
const SGR_PATTERN = /\x1b(?<!\r.)\[[\d;]*[mK]/g;

/** Drops colours from many lines at once, which lets them count as plain. Other escapes are removed line by line. */
export function stripSgrSequences(text: string): string {
  if (!text.includes('\x1b')) return text;
  const plain = text.replace(SGR_PATTERN, '');
  return plain.includes('\x1b') ? text : plain;
}

/** One line of input, and what has been found in it. */
export class ScannedLine {
  /** The line as it is written out, apart from what is removed. */
  readonly source: string;
  /** The line as rules see it: without noise, and with asterisks over the placeholders that it came with. */
  readonly text: string;
  readonly ending: string;
  readonly spans: RedactionSpan[] = [];
  /** A placeholder on an earlier line stands for this whole line too. */
  isDropped = false;
  #contentStart = -1;
  #indent = 0;

  constructor(raw: string, ending: string, plain: boolean) {
    this.ending = ending;
    this.source = plain ? raw : stripEscapeSequences(raw);
    this.text = plain
      ? raw
      : this.source.replace(PLACEHOLDER_PATTERN, (found) => '*'.repeat(found.length)).replace(IGNORED_TEXT_PATTERN, '');
  }

  markSpan(
    start: number,
    end: number,
    category: string,
    more?: Pick<RedactionSpan, 'value' | 'guessed' | 'restorable'>,
  ): void {
    if (start < end) this.spans.push({ start, end, category, ...more });
  }

  /** Where the line's own content starts, after any gutter, diff sign and indentation. */
  get contentStart(): number {
    if (this.#contentStart < 0) {
      const gutter = GUTTER_PATTERN.exec(this.text)?.[0].length ?? 0;
      this.#indent = /^(?:[+-](?![-\s])|[+<>](?=\s)|-(?=\s\s))?\s*/.exec(this.text.slice(gutter))?.[0].length ?? 0;
      this.#contentStart = gutter + this.#indent;
    }
    return this.#contentStart;
  }

  get content(): string {
    return this.text.slice(this.contentStart).trimEnd();
  }

  get indent(): number {
    return this.contentStart < 0 ? 0 : this.#indent;
  }

  /** Turns offsets in `text`, asked for in rising order, into offsets in `source`. */
  createOffsetMapper(): (offset: number) => number {
    if (this.text.length === this.source.length) return (offset) => offset;
    const ignoredMatches = [...this.source.matchAll(IGNORED_TEXT_PATTERN)];
    let [next, skipped] = [0, 0];
    return (offset) => {
      for (let match = ignoredMatches[next]; match && match.index < offset + skipped; match = ignoredMatches[++next])
        skipped += match[0].length;
      return offset + skipped;
    };
  }
}

/** A lone carriage return ends a line too, as does the NUL between variables in /proc/PID/environ. */
export function* splitLines(text: string): Generator<ScannedLine, void> {
  for (let from = 0; from < text.length; ) {
    const feed = text.indexOf('\n', from);
    const ending = feed < 0 ? '' : text[feed - 1] === '\r' ? '\r\n' : '\n';
    const raw = text.slice(from, feed < 0 ? text.length : feed + 1 - ending.length);
    from += raw.length + ending.length;
    if (isPlainAscii(raw)) yield new ScannedLine(raw, ending, true);
    else {
      for (const [whole, part = '', end = ''] of (raw + ending).matchAll(/([^\n\0\r]*)([\n\0]|\r+\n?|$)/g)) {
        if (whole) yield new ScannedLine(part, end, isPlainAscii(part));
      }
    }
  }
}
