// Splits the host terminal's input into keys, pastes, mouse reports and query responses (ECMA-48, xterm's ctlseqs).

export type InputToken =
  /** A run of printable characters, or one control key or escape sequence. */
  | { type: 'text' | 'key'; raw: string }
  | { type: 'paste'; text: string }
  | { type: 'mouse'; code: number; x: number; y: number; released: boolean }
  | { type: 'focus'; focused: boolean }
  | { type: 'reply'; raw: string };

export type MouseReport = Extract<InputToken, { type: 'mouse' }>;

const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';

/** An ESC with no further input for this long is the Escape key. Terminals write a sequence in one piece. */
const ESCAPE_TIMEOUT_MS = 8;
/**
 * The timeout for an unambiguous sequence prefix, or while responses are expected: a slow connection may split a
 * sequence.
 */
const SEQUENCE_TIMEOUT_MS = 1000;
/** An unterminated paste must not block keyboard input indefinitely. */
const PASTE_TIMEOUT_MS = 3000;
const MAX_SEQUENCE_LENGTH = 1 << 20;

const PRINTABLE_TEXT = /[^\x00-\x1f\x7f]+/y;
/** A CSI with the Linux console's function keys, an SS3, or Alt with any of them. */
const KEY_SEQUENCE = /\x1b\x1b?(?:\[\[[A-E]|\[(?!\[)[0-?]*[ -/]*[@-~]|O\d?[ -/:-~])/y;
/** Alt-] and Alt-P are keys, unless the characters matched here follow, which make them the start of a response. */
const CONTROL_STRING = /\x1b(?:\]\d|\][lL]|P[\d>!$+]|_G)[^\x07\x1b]*(?:\x07|\x1b\\)/y;
const INCOMPLETE_SEQUENCE = /\x1b(?:\x1b?\[\[|\x1b?\[[0-?]+[ -/]*|(?:\]\d|P[\d>!$+]|_G)[^\x07\x1b]*\x1b?)$/y;
const AMBIGUOUS_PREFIX = /\x1b(?:\x1b?\[|\x1b?O\d?|[\]P_\x1b])?$/y;
const QUERY_RESPONSE = /^\x1b\[(?:[?>=][\d;]*(?:[cnuRSm]|\$y)|[\d;]*(?:[nt]|\$y))$/;
/** Text that follows the ESC of a query response or a mouse report, and that a user would not type. */
const SEQUENCE_CONTINUATION = /^(?:\]\d+;|\[[?<>]\d|\[200~|P[>!]\||P\d[$+]r)/;

function matchAt(pattern: RegExp, text: string, index: number): string | undefined {
  pattern.lastIndex = index;
  return pattern.exec(text)?.[0];
}

function classifySequence(raw: string): InputToken {
  const mouseMatch = /^\x1b\[<(\d+);(\d+);(\d+)([Mm])$/.exec(raw);
  if (mouseMatch)
    return {
      type: 'mouse',
      code: Number(mouseMatch[1]),
      x: Number(mouseMatch[2]) - 1,
      y: Number(mouseMatch[3]) - 1,
      released: mouseMatch[4] === 'm',
    };
  if (raw === '\x1b[I' || raw === '\x1b[O') return { type: 'focus', focused: raw === '\x1b[I' };
  return QUERY_RESPONSE.test(raw) || raw === PASTE_END ? { type: 'reply', raw } : { type: 'key', raw };
}

/** Consumes each query response before matching keys, because a response can end in Ctrl-G (the leader) or in `y`. */
export class InputDecoder {
  readonly #onTokens: (tokens: InputToken[]) => void;
  readonly #isAwaitingReplies: () => boolean;
  #pendingInput = '';
  #pasteChunks: string[] | undefined;
  #flushTimer: NodeJS.Timeout | undefined;
  /** A sequence prefix that timed out and was emitted as a key. */
  #timedOutPrefix: { text: string; timestamp: number } | undefined;

  /** `onTokens` receives all tokens of one read in a single call. */
  constructor(onTokens: (tokens: InputToken[]) => void, isAwaitingReplies: () => boolean) {
    this.#onTokens = onTokens;
    this.#isAwaitingReplies = isAwaitingReplies;
  }

  pushChunk(chunk: string): void {
    if (this.#flushTimer) clearTimeout(this.#flushTimer);
    this.#flushTimer = undefined;
    const timedOutPrefix = this.#timedOutPrefix;
    this.#timedOutPrefix = undefined;
    if (
      timedOutPrefix &&
      performance.now() - timedOutPrefix.timestamp < SEQUENCE_TIMEOUT_MS &&
      SEQUENCE_CONTINUATION.test(timedOutPrefix.text.slice(1) + chunk)
    )
      this.#pendingInput = timedOutPrefix.text;
    this.#tokenizeInput(this.#pendingInput + chunk, false);
  }

  #tokenizeInput(input: string, isFinal: boolean): void {
    const tokens: InputToken[] = [];
    let index = 0;
    let timeoutMs = 0;
    while (index < input.length && timeoutMs === 0) {
      if (this.#pasteChunks) {
        const pasteEndIndex = input.indexOf(PASTE_END, index);
        const chunkEndIndex =
          pasteEndIndex >= 0
            ? pasteEndIndex
            : isFinal
              ? input.length
              : Math.max(index, input.length - PASTE_END.length);
        this.#pasteChunks.push(input.slice(index, chunkEndIndex));
        index = pasteEndIndex >= 0 ? pasteEndIndex + PASTE_END.length : chunkEndIndex;
        if (pasteEndIndex >= 0) this.#endPaste(tokens);
        else timeoutMs = PASTE_TIMEOUT_MS;
        continue;
      }
      const text = matchAt(PRINTABLE_TEXT, input, index);
      const sequence = text === undefined && input[index] === '\x1b' ? matchAt(KEY_SEQUENCE, input, index) : undefined;
      let raw = text ?? sequence ?? matchAt(CONTROL_STRING, input, index);
      if (text) tokens.push({ type: 'text', raw: text });
      else if (
        sequence?.startsWith('\x1b\x1b') &&
        (sequence.endsWith(PASTE_START) || classifySequence(sequence.slice(1)).type !== 'key')
      ) {
        raw = '\x1b';
        tokens.push({ type: 'key', raw });
      } else if (sequence === PASTE_START) this.#pasteChunks = [];
      else if (sequence) tokens.push(classifySequence(sequence));
      else if (raw) tokens.push({ type: 'reply', raw });
      else if (matchAt(INCOMPLETE_SEQUENCE, input, index)) {
        // An unterminated sequence is discarded instead of being emitted as keys.
        if (isFinal || input.length - index > MAX_SEQUENCE_LENGTH) raw = input.slice(index);
        else timeoutMs = SEQUENCE_TIMEOUT_MS;
      } else if (!isFinal && matchAt(AMBIGUOUS_PREFIX, input, index))
        timeoutMs = this.#isAwaitingReplies() ? SEQUENCE_TIMEOUT_MS : ESCAPE_TIMEOUT_MS;
      else {
        const nextCodePoint = input.codePointAt(index + 1);
        const isAltKey =
          input[index] === '\x1b' &&
          nextCodePoint !== undefined &&
          (nextCodePoint >= 0x20 || nextCodePoint === 0x0d || nextCodePoint === 0x08);
        raw = isAltKey ? `\x1b${String.fromCodePoint(nextCodePoint)}` : input.charAt(index);
        if (isFinal) this.#timedOutPrefix = { text: raw, timestamp: performance.now() };
        tokens.push({ type: 'key', raw });
      }
      index += raw?.length ?? 0;
    }
    if (isFinal) this.#endPaste(tokens);
    this.#pendingInput = input.slice(index);
    if (this.#pasteChunks) timeoutMs = PASTE_TIMEOUT_MS;
    if (timeoutMs > 0 && !isFinal)
      this.#flushTimer = setTimeout(() => this.#tokenizeInput(this.#pendingInput, true), timeoutMs);
    if (tokens.length > 0) this.#onTokens(tokens);
  }

  #endPaste(tokens: InputToken[]): void {
    if (this.#pasteChunks) tokens.push({ type: 'paste', text: this.#pasteChunks.join('') });
    this.#pasteChunks = undefined;
  }
}
