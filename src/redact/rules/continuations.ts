// Secrets that a line break separates from their label or prefix.
import type { ScannedLine } from '../line.ts';
import type { RedactionRule, ScanContext } from '../rule.ts';
import { isLikelyRandom, isUuid } from '../values.ts';

/** No program wraps its output narrower than this. */
const MIN_WRAP_COLUMNS = 16;
const isHex = (text: string) => /^[\da-f]+$/i.test(text);

/** The rest of a token that a pager, `base64` or a mail program broke across lines. */
export function startWrappedTokenMatcher(line: ScannedLine, scan: ScanContext): void {
  const length = line.text.trimEnd().length;
  const span = line.spans.find(({ end, value }) => end === length && value === undefined);
  const head = span ? line.text.slice(span.start, span.end) : '';
  if (!span || head.endsWith('=') || !isLikelyRandom(head.slice(-40), 12)) return;
  const isWide = head.length >= 2 * MIN_WRAP_COLUMNS || line.text.length >= 2.5 * MIN_WRAP_COLUMNS;
  let width = line.text.length;
  scan.startMatcher('wrapped', {
    processLine(next) {
      const [, indent = '', fragment = ''] =
        /^(\s{0,40})([\w+/.~-]+={0,2})(?=$|["'&,;@]|\s(?!\s*[=:]))/.exec(next.text) ?? [];
      const alone = indent.length + fragment.length === next.text.length;
      // An ID that the command printed in answer, such as a container's, is not more of its argument.
      const isId =
        isUuid(fragment) ||
        (isHex(fragment) && fragment.length >= 12 && !(isHex(head.slice(-12)) && head.length % 32 > 0));
      const fits =
        isLikelyRandom(fragment, alone && isWide ? 6 : 12) &&
        fragment.length <= width &&
        (alone || !/^[\d.T:-]+$/.test(fragment));
      if (!fits || isId) return false;
      next.markSpan(indent.length, indent.length + fragment.length, span.category);
      width = next.text.length;
      return alone && fragment.length >= MIN_WRAP_COLUMNS && !fragment.endsWith('=');
    },
  });
}

/** Enough to hold a program's name and the flags before the line in question. */
const MAX_JOINED_LENGTH = 600;

/** A command continued with backslashes, or given as a YAML or JSON list: each later line is read after those before it. */
function startContinuedCommandMatcher(line: ScannedLine, scan: ScanContext): void {
  const continued = line.text.endsWith(' \\');
  if (
    scan.hasMatcher('command') ||
    !(continued || /^(?:- )?"?(?:command|args|cmd|entrypoint)"?:(?: \[)?$/i.test(line.content))
  )
    return;
  let joined = continued ? line.text.slice(-MAX_JOINED_LENGTH, -1) : '';
  scan.startMatcher('command', {
    processLine(next) {
      const lead = (continued ? /^(?:> )?/ : /^(?:- +(?!\w+: )|(?="[^"]*",?$))/).exec(next.content)?.[0];
      if (lead === undefined || next.text.length > MAX_JOINED_LENGTH) return false;
      const start = next.contentStart + lead.length;
      const own = next.text.slice(start).replace(/ ?\\$|,$/, '');
      const shift = start - joined.length;
      for (const span of scan.findSpans(joined + own)) {
        if (span.start >= joined.length) next.markSpan(span.start + shift, span.end + shift, span.category);
      }
      joined = `${joined}${own.replace(/^"([\w/.-]+)"$/, '$1')} `;
      if (joined.length > MAX_JOINED_LENGTH) joined = `${joined.slice(0, 100)} ${joined.slice(-200)}`;
      return !continued || next.text.endsWith('\\');
    },
  });
}

export const CONTINUED_COMMAND_RULE: RedactionRule = {
  keywords: [' \\', 'command', 'args', 'cmd"', 'entrypoint'],
  scanWindow: startContinuedCommandMatcher,
};
