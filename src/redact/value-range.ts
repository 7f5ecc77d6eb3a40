// Where a value ends, in whichever syntax it is written.
import { MAX_INSPECTED_LENGTH } from './values.ts';
import { isMessage } from './words.ts';

export interface ValueRange {
  start: number;
  end: number;
  quoted: boolean;
}

/** What stands before the name: nothing of note, `?` or `&`, `;`, an opening quote, or other text. */
export type SyntaxContext = 'line' | 'query' | 'list' | 'string' | 'text';

const OPENING_QUOTE_PATTERN =
  /(?:[bruNE$@]|Some\()?(\\{0,7}["']|\x60(?=\S+\x60|(?<= = .)[^\x60]{1,200}\x60))(?:\1\1(?=[^"']))?/y;
const QUOTE_END_SOURCE = String.raw`\\*["'](?!\w)|\\[nr]|<\/`;
const VALUE_END_PATTERNS: Record<SyntaxContext, RegExp> = {
  line: /\s|;(?=[A-Z][A-Za-z ]{1,30}=)|["'],?$/,
  query: new RegExp(String.raw`[\s&]|\\u0026|${QUOTE_END_SOURCE}`),
  list: new RegExp(String.raw`;|\?(?=[a-z_]{2,30}=)|\s(?![a-z\d ]{1,60};)|${QUOTE_END_SOURCE}`),
  string: new RegExp(String.raw`\s(?![a-z\d ]{1,60}\\*["'])|[;&](?=[A-Za-z][\w ]{2,30}=)|${QUOTE_END_SOURCE}`),
  text: new RegExp(String.raw`\s|[;,&](?=[A-Za-z][\w.-]{1,30}[=:])|${QUOTE_END_SOURCE}`),
};
const PASSPHRASE_PATTERN = /^[A-Za-z]+(?: [A-Za-z\d]+){1,9}[!?]?(?=\s*$|\s+#)/;
const OPENING_BRACKETS: Record<string, string> = { ')': '(', ']': '[', '}': '{' };

function findQuotedRange(text: string, start: number, quote: string): ValueRange | undefined {
  // This quote closes a string, as in: read -p "Password: " answer
  if (/^(?:\s|[,;)\]}]+(?:[\s"']|$)|$)/.test(text.slice(start, start + 8))) return undefined;
  let end = text.indexOf(quote, start);
  while (end > start) {
    const escaped = text[end - 1] === '\\' && (quote.length > 1 || text[end - 2] !== '\\');
    const doubled = quote === "'" && text[end + 1] === quote;
    if (!escaped && !doubled) break;
    end = text.indexOf(quote, end + (doubled ? 2 : 1));
  }
  return { start, end: end < 0 ? text.length : end, quoted: true };
}

function findElementTextRange(text: string, start: number): ValueRange | undefined {
  const length = text.slice(start, start + 1000).search(/<\/|\]\]>/);
  return length > 0 ? { start, end: start + length, quoted: true } : undefined;
}

/** Leaves out the punctuation of the surrounding text. */
function trimTrailingPunctuation(value: string): string {
  const [last = '', rest] = [value.at(-1), value.slice(0, -1)];
  const opening = OPENING_BRACKETS[last];
  const closes = opening !== undefined && !rest.includes(opening);
  return closes || last === ',' || last === ';' ? trimTrailingPunctuation(rest) : value;
}

/** The value that starts at `start`. An unquoted one is truncated to MAX_INSPECTED_LENGTH. */
export function findValueRange(text: string, start: number, syntaxContext: SyntaxContext): ValueRange | undefined {
  if (/[^=]>$|CDATA\[$/.test(text.slice(Math.max(0, start - 6), start))) return findElementTextRange(text, start);
  // One value in brackets, as Go prints a header and JSON a list of one
  if (/^\[(?:\\*"|[\w+/=.-]{16,200}\])/.test(text.slice(start, start + MAX_INSPECTED_LENGTH)))
    return findValueRange(text, start + 1, 'text');
  if (/^\{\\*["']/.test(text.slice(start, start + 9))) return undefined;
  // Quotes are doubled inside a quoted connection string.
  const doubled = /^''([^\s',)][^']*)''/.exec(text.slice(start, start + MAX_INSPECTED_LENGTH))?.[1];
  if (doubled) return { start: start + 2, end: start + 2 + doubled.length, quoted: true };
  OPENING_QUOTE_PATTERN.lastIndex = start;
  const quote = OPENING_QUOTE_PATTERN.exec(text)?.[1];
  if (quote) return findQuotedRange(text, OPENING_QUOTE_PATTERN.lastIndex, quote);
  const lookahead = text.slice(start, start + MAX_INSPECTED_LENGTH);
  // ODBC quotes with braces, but a template writes its variables with them.
  const braced =
    syntaxContext === 'list'
      ? /^\{(?![\w.]*(?:pass|pwd|secret|(?:_|api)key|token))([^{}]{4,})\}(?=;|$)/i.exec(lookahead)?.[1]
      : undefined;
  if (braced) return { start: start + 1, end: start + 1 + braced.length, quoted: true };
  const phrase = syntaxContext === 'line' ? PASSPHRASE_PATTERN.exec(lookahead)?.[0] : undefined;
  const whole = phrase && (text[start - 1] === '=' || !isMessage(phrase)) ? phrase : undefined;
  const end = lookahead.search(VALUE_END_PATTERNS[syntaxContext]);
  const value =
    whole ??
    (end < 0 && lookahead.length === MAX_INSPECTED_LENGTH
      ? lookahead
      : trimTrailingPunctuation(end < 0 ? lookahead : lookahead.slice(0, end)));
  return value ? { start, end: start + value.length, quoted: false } : undefined;
}

export function findValueEnd(text: string, { start, end, quoted }: ValueRange): number {
  if (quoted || end - start < MAX_INSPECTED_LENGTH) return end;
  const more = text.slice(end).search(/[\s"'&<\\]/);
  return more < 0 ? text.length : end + more;
}
