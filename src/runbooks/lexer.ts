// A tolerant lexer for runbook commands. It accepts fish and incomplete syntax, which a shell parser rejects, and
// reports only what substitution needs: the words of each simple command, and the quotes around each parameter.

/** `opaque` is backticks, `$'…'`, `${…}` or a position after a backslash, where no quoting is right in every shell. */
export type QuotingContext = 'bare' | 'single' | 'double' | 'heredoc' | 'quoted-heredoc' | 'opaque';

export interface MarkerOccurrence {
  index: number;
  quoting: QuotingContext;
}

export interface LexedWord {
  /** Without quotes. Parameters keep their markers, and variables their `$`. */
  text: string;
  /** The parameters inside its command substitutions, which reach the word only as output. */
  substituted: number[];
  /** The variables that this shell expands in it. */
  variables: { name: string; isQuoted: boolean }[];
}

export interface LexedCommand {
  words: LexedWord[];
  /** Its here-documents and here-strings. */
  inputs: LexedWord[];
  /** The previous stage of its pipeline. */
  upstream: LexedCommand | undefined;
}

/** Parameters are replaced by markers before lexing. A marker has no character that a shell interprets. */
export const createMarker = (index: number) => `\ue000${index}\ue001`;
export const ALL_MARKERS_PATTERN = /\ue000(\d+)\ue001/g;
export const listMarkers = (text: string) =>
  Array.from(text.matchAll(ALL_MARKERS_PATTERN), ([, index]) => Number(index));

const MARKER_PATTERN = /\ue000(\d+)\ue001/y;
const VARIABLE_PATTERN = /\$\{?([A-Za-z_]\w*)/y;
const OPAQUE_EXPANSION_PATTERN = /`(?:[^`\\]|\\.)*`?|\$\{[^}]*\}?/sy;
const ANSI_C_STRING_PATTERN = /\$'(?:[^'\\]|\\.)*'?/sy;
const REDIRECTION_PATTERN = /(?:\d*|&)[<>]+[&|]?(?![<>(])/y;
const HERE_OPERATOR_PATTERN = /\d*(<<<|<<-?)/y;
/** Bounds the recursion. A deeper substitution is lexed as part of the one around it. */
const MAX_SUBSTITUTION_DEPTH = 50;

const createWord = (): LexedWord => ({ text: '', substituted: [], variables: [] });

class RunbookCommandLexer {
  readonly commands: LexedCommand[] = [];
  readonly occurrences: MarkerOccurrence[] = [];
  readonly #source: string;
  readonly #heredocs: { command: LexedCommand; delimiter: string; isQuoted: boolean }[] = [];
  #offset = 0;
  #depth = 0;

  constructor(source: string) {
    this.#source = source;
  }

  #peekPattern(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#offset;
    return pattern.exec(this.#source);
  }

  #consumePattern(pattern: RegExp): RegExpExecArray | null {
    const match = this.#peekPattern(pattern);
    if (match) this.#offset += match[0].length;
    return match;
  }

  #appendLiteral(word: LexedWord, text: string, quoting: QuotingContext): void {
    word.text += text;
    for (const index of listMarkers(text)) this.occurrences.push({ index, quoting });
  }

  #readSubstitution(word: LexedWord): void {
    const first = this.occurrences.length;
    if (this.#depth++ < MAX_SUBSTITUTION_DEPTH) this.readCommands();
    this.#depth--;
    word.text += '$_';
    word.substituted.push(...this.occurrences.slice(first).map(({ index }) => index));
  }

  /** Reads one character, escape, expansion or marker where expansions are active. */
  #readUnit(word: LexedWord, quoting: 'bare' | 'double' | 'heredoc'): void {
    const name = this.#peekPattern(VARIABLE_PATTERN)?.[1];
    if (name) word.variables.push({ name, isQuoted: quoting !== 'bare' });
    const opaque =
      this.#consumePattern(OPAQUE_EXPANSION_PATTERN) ??
      (quoting === 'bare' ? this.#consumePattern(ANSI_C_STRING_PATTERN) : null);
    if (opaque) return this.#appendLiteral(word, opaque[0], 'opaque');
    if (this.#consumePattern(quoting === 'bare' ? /[$<>]?\(/y : /\$\(/y)) return this.#readSubstitution(word);
    const escaped = this.#consumePattern(
      { bare: /\\(.)/sy, double: /\\([$`"\\\n])/y, heredoc: /\\([$`\\\n])/y }[quoting],
    )?.[1];
    if (escaped !== undefined) word.text += escaped === '\n' ? '' : escaped;
    else {
      // A value would extend the variable name or escape that precedes it.
      const prefix = this.#consumePattern(/(?:\$\w*|\\)(?=\ue000)/y)?.[0] ?? '';
      const unit = this.#consumePattern(MARKER_PATTERN)?.[0] ?? (this.#source[this.#offset++] as string);
      this.#appendLiteral(word, prefix + unit, prefix ? 'opaque' : quoting);
    }
  }

  #readWord(): LexedWord {
    const word = createWord();
    while (this.#peekPattern(/[^\s;&|<>)]|[<>]\(/y)) {
      const single = this.#consumePattern(/'([^']*)'?/y)?.[1];
      if (single !== undefined) this.#appendLiteral(word, single, 'single');
      else if (!this.#consumePattern(/"/y)) this.#readUnit(word, 'bare');
      else while (!this.#consumePattern(/"|$/y)) this.#readUnit(word, 'double');
    }
    return word;
  }

  #readHeredocBodies(): void {
    for (const { command, delimiter, isQuoted } of this.#heredocs.splice(0)) {
      const body = createWord();
      const start = this.#offset;
      let end = start;
      while (this.#offset < this.#source.length && this.#consumePattern(/\t*([^\n]*)\n?/y)?.[1] !== delimiter)
        end = this.#offset;
      const next = this.#offset;
      if (isQuoted) this.#appendLiteral(body, this.#source.slice(start, end), 'quoted-heredoc');
      else for (this.#offset = start; this.#offset < end; ) this.#readUnit(body, 'heredoc');
      this.#offset = Math.max(next, this.#offset);
      command.inputs.push(body);
    }
  }

  #readRedirection(command: LexedCommand, operator: string): void {
    this.#consumePattern(/[ \t]*/y);
    const isQuoted = this.#peekPattern(/\w*['"\\]/y) !== null;
    const operand = this.#readWord();
    if (operator === '<<<') command.inputs.push(operand);
    else if (operator.startsWith('<<')) this.#heredocs.push({ command, delimiter: operand.text, isQuoted });
  }

  #startCommand(upstream?: LexedCommand): LexedCommand {
    const command = { words: [], inputs: [], upstream };
    this.commands.push(command);
    return command;
  }

  /** Reads to the end of the source, or past the parenthesis that closes a substitution. */
  readCommands(): void {
    let command = this.#startCommand();
    while (this.#offset < this.#source.length) {
      if (this.#consumePattern(/[^\S\n]+|\\\n|#[^\n]*/y)) continue;
      const redirection =
        this.#consumePattern(HERE_OPERATOR_PATTERN)?.[1] ?? this.#consumePattern(REDIRECTION_PATTERN)?.[0];
      const separator = redirection ? undefined : this.#consumePattern(/\|[|&]?|[;&\n)]/y)?.[0];
      if (separator === ')' && this.#depth > 0) return;
      if (separator === '\n') this.#readHeredocBodies();
      if (redirection) this.#readRedirection(command, redirection);
      else if (!separator) command.words.push(this.#readWord());
      else if (separator === '|' || separator === '|&') command = this.#startCommand(command);
      else if (command.words.length > 0) command = this.#startCommand();
    }
  }
}

/** Markers in comments, and those after an unquoted backslash, are not reported. */
export function lexScript(source: string): { commands: LexedCommand[]; occurrences: MarkerOccurrence[] } {
  const lexer = new RunbookCommandLexer(source);
  lexer.readCommands();
  return lexer;
}
