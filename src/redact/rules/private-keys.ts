// Private keys in armour: whole, cut off at either end, behind a prefix on every line, or folded into one line.
import { BASE64_RUN_KEYWORD } from '../keyword-index.ts';
import type { ScannedLine } from '../line.ts';
import { createPatternRules, type MultilineMatcher, type RedactionRule, type ScanContext } from '../rule.ts';
import { isLikelyRandom } from '../values.ts';
import { isBinaryKey } from './encoded.ts';

const KEY_TYPE_SOURCE = String.raw`[A-Za-z\d ]{0,30}(?:PRIVATE[ _+]KEY|SECRET KEY|Static key V1|tls-crypt-v2 \w+ key)(?: BLOCK)? ?-{0,5}`;
const KEY_BEGIN_PATTERN = new RegExp(`-{3} ?BEGIN[ _+]${KEY_TYPE_SOURCE}|^Private-Lines: \\d+`, 'g');
const KEY_END_PATTERN = new RegExp(`-{3,5} ?END[ _+]${KEY_TYPE_SOURCE}|^Private-MAC:`);
const PEM_HEADER_PATTERN = /(?:Proc-Type|DEK-Info|Version|Comment): /;
/** A body with its line breaks escaped, encoded or turned into spaces. */
const FOLDED_BODY_PATTERN =
  /(?:[\w+/=%]|\\{1,8}[nr/]|[\s,:"'](?=[\s"',]{0,40}(?:[\w+/]{16}|[\w+/=]{1,15}\s{0,9}-{4}|-{4}|Proc-Type|DEK-Info))|Proc-Type: 4,ENCRYPTED|DEK-Info: [\w-]+,|&#\w+;|#012){0,20000}/y;
const KEY_FILE_PATTERN = /\.key\b|\bid_(?:rsa|dsa|ecdsa|ed25519)(?!\S*\.pub)|priv|key\.pem|_key(?!\S*\.pub)\b/;
const PUBLIC_FILE_PATTERN = /\.(?:crt|cer|csr|pub|asc|sig)\b|cert|chain|\bca\b/;

interface KeyFragment {
  line: ScannedLine;
  start: number;
  end: number;
}

/** The base64 on a line that may be part of a body: a long run anywhere, or any run that ends the line. */
function findKeyFragment(line: ScannedLine): KeyFragment | undefined {
  const text = line.text.slice(line.contentStart, line.contentStart + 400);
  const match =
    /(?<![\w+/])[A-Za-z\d+/]{40,}={0,2}(?![\w+/.-])/.exec(text) ??
    /(?<=^|[\s:"'])[A-Za-z\d+/=]+(?=(?:\\n)?["',\s+\\$]*$|(?:\\n)?-{5}|\\n")/.exec(text);
  return match
    ? { line, start: line.contentStart + match.index, end: line.contentStart + match.index + match[0].length }
    : undefined;
}

const getFragmentText = ({ line, start, end }: KeyFragment) => line.text.slice(start, end);
/** Shorter than this, a piece could be a word, unless the end of the key follows it. */
const SHORT_FRAGMENT_LENGTH = 16;

/** One placeholder stands for the whole body, on its first line. */
function markBody(fragments: KeyFragment[]): void {
  const value = fragments.map(getFragmentText).join('\n');
  for (const [index, { line, start, end }] of fragments.entries()) {
    line.markSpan(start, end, 'private_key', { value });
    line.isDropped = index > 0 && !line.text.includes('---') && line.ending !== '';
  }
}

/** Collects the lines of a body. `isPrivate` decides, if no END line does. */
function createKeyBodyMatcher(
  fragments: KeyFragment[],
  isPrivate: (fragments: KeyFragment[]) => boolean,
): MultilineMatcher {
  let ending: 'private' | 'public' | undefined;
  let [blanks, shorts] = [0, 0];
  return {
    processLine(line) {
      if (PEM_HEADER_PATTERN.test(line.text)) return true;
      const closing = /-{3} ?END |^Private-MAC:/.test(line.text);
      if (closing) ending = KEY_END_PATTERN.test(line.text) ? 'private' : 'public';
      const fragment = closing && !/[\w+/=]{4}(?:\\n)?-{5}END/.test(line.text) ? undefined : findKeyFragment(line);
      if (!fragment) return !closing && /^$|[:-]$/.test(line.content) && ++blanks <= fragments.length + 2;
      fragments.push(fragment);
      // The last line may be short, and in OpenPGP a checksum follows it.
      shorts = fragment.end - fragment.start < SHORT_FRAGMENT_LENGTH ? shorts + 1 : 0;
      return !closing && shorts <= 2;
    },
    finalize() {
      const confirmedFragments = fragments
        .splice(0)
        .filter((fragment) => ending || /^.{16}|=$/.test(getFragmentText(fragment)));
      if (ending ? ending === 'private' : isPrivate(confirmedFragments)) markBody(confirmedFragments);
    },
  };
}

function scanBeginLine(line: ScannedLine, scan: ScanContext): void {
  const { text } = line;
  for (let match = KEY_BEGIN_PATTERN.exec(text); match; match = KEY_BEGIN_PATTERN.exec(text)) {
    FOLDED_BODY_PATTERN.lastIndex = KEY_BEGIN_PATTERN.lastIndex;
    const folded = (FOLDED_BODY_PATTERN.exec(text) as RegExpExecArray)[0];
    const lead = /^(?:\s|\\+[nr])*/.exec(folded)?.[0].length ?? 0;
    if (/[\w+/]{16}/.test(folded))
      line.markSpan(KEY_BEGIN_PATTERN.lastIndex + lead, FOLDED_BODY_PATTERN.lastIndex, 'private_key');
    KEY_BEGIN_PATTERN.lastIndex = FOLDED_BODY_PATTERN.lastIndex;
    if (
      text.length - KEY_BEGIN_PATTERN.lastIndex < 200 &&
      !KEY_END_PATTERN.test(text.slice(KEY_BEGIN_PATTERN.lastIndex))
    )
      scan.startMatcher(
        'key',
        createKeyBodyMatcher([], () => true),
      );
  }
}

/** A certificate or public key, whose body looks no different. */
function skipPublicBlock(line: ScannedLine, scan: ScanContext): void {
  if (
    !/BEGIN (?![A-Z\d ]*(?:PRIVATE|SECRET))[A-Z\d ]{3,40}-{4}|^Public-Lines:/.test(line.text) ||
    line.text.includes('---END')
  )
    return;
  scan.startMatcher('public', {
    processLine: (next) =>
      !/---|^Private-Lines/.test(next.text) &&
      (PEM_HEADER_PATTERN.test(next.text) || !next.content || findKeyFragment(next) !== undefined),
  });
}

/** With no BEGIN or END line, a key is told by its first bytes, by the command, or by the widths that armour wraps at. */
function scanHeaderlessKey(line: ScannedLine, scan: ScanContext): void {
  if (scan.hasMatcher('key') || scan.hasMatcher('public') || line.spans.length > 0) return;
  const fragment = findKeyFragment(line);
  const text = fragment ? getFragmentText(fragment) : '';
  // A first character of + looks like a diff's sign.
  const isFullWidth = /^(?:.{64}|.{70})$/.test(text) || /^\+(?:.{63}|.{69})$/.test(line.text);
  const alone = fragment?.start === line.contentStart && line.content.length <= text.length + 4;
  if (
    !fragment ||
    !(alone || (isFullWidth && fragment.end === line.text.length)) ||
    !/[g-z]/.test(text) ||
    !isLikelyRandom(text)
  )
    return;
  const { command } = scan;
  const armoured = (fragments: KeyFragment[]) =>
    alone && fragments.length > 1 && isFullWidth && !/^MI[IG]|^AAAA/.test(text) && !PUBLIC_FILE_PATTERN.test(command);
  scan.startMatcher(
    'key',
    createKeyBodyMatcher(
      [fragment],
      (fragments) =>
        isBinaryKey(text) || (alone && KEY_FILE_PATTERN.test(command) && !/pub/.test(command)) || armoured(fragments),
    ),
  );
}

/** The numbers that `openssl pkey -text` prints. */
function scanPrivateNumbers(line: ScannedLine, scan: ScanContext): void {
  if (!/^(?:priv|privateExponent|prime[12]|exponent[12]|coefficient):$/.test(line.content)) return;
  const fragments: KeyFragment[] = [];
  const follower: MultilineMatcher = {
    processLine(next) {
      const isNumber = /^[\da-f]{2}(?::[\da-f]{2}){0,40}:?$/.test(next.content);
      if (isNumber)
        fragments.push({ line: next, start: next.contentStart, end: next.contentStart + next.content.length });
      return isNumber;
    },
    finalize: () => markBody(fragments.splice(0)),
  };
  scan.startMatcher('key', follower);
}

export const PRIVATE_KEY_RULES: RedactionRule[] = [
  { keywords: ['-begin', '- begin', 'private-lines'], scanWindow: scanBeginLine },
  { keywords: ['-begin', '- begin', 'public-lines'], scanWindow: skipPublicBlock },
  { keywords: ['priv:', 'exponent', 'prime', 'coefficient:'], scanWindow: scanPrivateNumbers },
  ...createPatternRules('private_key', [
    // The end of a folded key whose start was cut off
    {
      keywords: '-end·',
      pattern: /(?<![\w+/=]|\\)((?:[\w+/=]{1,80}(?:\\{1,4}n| )){1,200})-{5}END [A-Z ]{0,20}PRIVATE/,
      when: /^(?!.*BEGIN)/,
      accept: (value) => /[\w+/]{40}/.test(value),
    },
  ]),
];

/** Runs after every other rule, since it applies only to lines that they did not mark. */
export const HEADERLESS_KEY_RULE: RedactionRule = {
  keywords: [BASE64_RUN_KEYWORD],
  *scanWholeLine(line, scan) {
    yield scanHeaderlessKey(line, scan);
  },
};
