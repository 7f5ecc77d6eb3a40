// What can join a name to its value, and how each differs from the punctuation of a sentence or of code.

import { createRegex } from '../pattern.ts';
import { isSecretName, type SecretLabel } from '../secret-names.ts';
import type { SyntaxContext } from '../value-range.ts';
import { isLikelyPassword, isLikelyRandom, isLikelyToken, isResourceName } from '../values.ts';
import { isMessageWord } from '../words.ts';

/** A name, the value that a separator leads to, and what lies around them. */
export interface AssignmentCandidate {
  name: string;
  label: SecretLabel;
  before: string;
  separator: string;
  syntaxContext: SyntaxContext;
  value: string;
  quoted: boolean;
  after: string;
}

const isPlainWord = (value: string) => /^[A-Za-z][a-z]*[.:]?$|^[A-Z]+$/.test(value);
const isLast = (after: string) => /^["']?\s*(?:;|\s#.*|\|)?\s*$/.test(after);
const hasSecretShape = ({ label, value }: AssignmentCandidate) =>
  label.needs === 'anything' ? isLikelyPassword(value) : isLikelyRandom(value);

/** In `connect(password=db_password)` and `token = load_token(path)`, the value is code. */
export function isCodeReference({ name, value, quoted, separator, after }: AssignmentCandidate): boolean {
  if (!quoted && separator.includes(' = ') && /^(?:[A-Za-z][\w.]{3,}\((?:[\w&"'{)]|$)|await$|new$)/.test(value))
    return true;
  if (quoted || !/^[a-z_]+(?:[A-Z][a-z]+)*(?:\.[a-zA-Z_]+)*$/.test(value) || !isSecretName(value)) return false;
  return (
    /^[,);]/.test(after) ||
    value.includes('.') ||
    name.endsWith(`.${value}`) ||
    value === name ||
    (/\s=/.test(separator) && /[_A-Z]/.test(value))
  );
}

function isSecretAfterColon(found: AssignmentCandidate): boolean {
  const { name, label, before, separator, syntaxContext, value, quoted, after } = found;
  if (quoted) return true;
  if (/(?:\$\{|checksum\/)$/.test(before)) return false;
  // Files, programs, images and ARNs: /etc/passwd:root:x:0, ghcr.io/acme/token:edge, arn:…:secret:name
  // A key in Redis: token:revoked:41
  if (syntaxContext === 'string' && separator === ':' && /^[a-z_]+:/.test(value)) return false;
  if (/^passwd-?$/.test(name) && (/[/(]$/.test(before) || /^\w+:/.test(value) || /^ \d/.test(separator))) return false;
  if (/[/:]$/.test(before) && syntaxContext !== 'line')
    return isLikelyPassword(value) && !isResourceName(value) && !before.includes('arn:');
  if (name === 'PASS' && /^[\s-]*$/.test(before) && separator === ': ') return false;
  if (/^(?:PASS|Pass)$/.test(name)) return isLikelyPassword(value);
  if (name === 'key' && syntaxContext === 'text' && /[a-z] $/.test(before) && /[\da-f]{32}$/.test(value)) return false;
  // The next link in a chain of errors, or a remark
  if (value.startsWith(':') || (/^[a-z\d]{1,12}:$|^\(\w+$/.test(value) && /^ \w/.test(after))) return false;
  if (value.startsWith('[-') && label.needs === 'anything') return true;
  if (/^PASSWD$/.test(name) || /^[{[]/.test(value)) return /^\{[A-Z\d-]+\}./.test(value);
  if (!isPlainWord(value))
    return syntaxContext === 'line' || label.needs === 'anything' || !/\s/.test(separator) || !isResourceName(value);
  if (/^ [a-z"'(/][^\s=:]*(?:[\s:]|$)/.test(after)) return false;
  return syntaxContext === 'line' || label.needs === 'anything' || !/\s/.test(separator);
}

/** A setting behind a prefix. Unlike "password", a name such as requirepass or DB_PASS is no word of a sentence. */
function isSecretDirective({ name, label, before, value }: AssignmentCandidate): boolean {
  if (label.needs === 'random' || label.needs === 'mixed') return false;
  if (/^pass[a-z]*$/i.test(name)) return /^[a-z][\w.-]*\d[\w.-]*: +$/.test(before) && /^\S{9,}$/.test(value);
  if (/(?:_header|header (?:set|add)) +$/i.test(before)) return true;
  if (/(?:env|\barg|_param|\bdefine) +$/i.test(before)) return /^[A-Z\d_]+$/.test(name);
  return label.needs === 'anything' && (/[:|\])] +$|\\n$|"$/.test(before) || /^(?:re)?set-(?!windows)/.test(name));
}

function isSecretAfterSpace(found: AssignmentCandidate): boolean {
  const { name, label, before, syntaxContext, value, quoted, after } = found;
  // The second opens a line of a TLS key log, whose first value is public.
  if ((/^-P/.test(name) && name.length < 4) || /_TRAFFIC_SECRET(?:_0)?$/.test(name)) return false;
  if (/^--?[a-z]/i.test(name)) {
    if (/^[a-z]+\.$/.test(value)) return false;
    const takesNone = /\b(?:psql|pg_\w+|createdb|createuser|mysql\w*)\s/.test(before) && name === '--password';
    return (
      (!/^[-<>|]/.test(value) || (/^-[\w-]{24,}$/.test(value) && /[A-Z]/.test(value) && isLikelyRandom(value))) &&
      !(takesNone && isPlainWord(value)) &&
      !(name === '--secret' && /docker|podman|pulumi/.test(before))
    );
  }
  if (/^(?:passwd|pass|pwd|key|auth)$|^(?:proxy|fastcgi|uwsgi|scgi|grpc|memcached)_?pass$/i.test(name)) {
    return (
      /^(?:pass|passwd)$/.test(name) &&
      ((quoted && /\bwith $/.test(before)) || (syntaxContext === 'line' && isLast(after) && isLikelyPassword(value)))
    );
  }
  const isDirective = isSecretDirective(found);
  if (
    (syntaxContext === 'line' || isDirective) &&
    (isLast(after) ||
      (isDirective && /^(?:"|\\n)/.test(after)) ||
      (name === 'community' && /^ (?:\{|authorization)/.test(after)))
  ) {
    if (
      !quoted &&
      found.separator === ' ' &&
      (value.includes(' ')
        ? !/^password$|phrase/.test(name) || value.split(' ').some(isMessageWord)
        : /^[A-Z][a-z]+$/.test(name) && /(?:ing|s|ion|ment)$|\.$/.test(value) && isPlainWord(value))
    )
      return false;
    if (!quoted && isSecretName(value) && !/\d/.test(value)) return false;
    return label.needs === 'anything' || !isPlainWord(value) || /^[a-z_-]*secret$|[_-][kK]ey$|^community$/.test(name);
  }
  return quoted && label.needs === 'anything' ? true : hasSecretShape(found) && !isResourceName(value);
}

/** In a table of two columns, or in a wider one whose header is not in the text. */
function isNextCell({ name, before, value, after }: AssignmentCandidate): boolean {
  if (/^[\s|│]*$/.test(before) && /^\s*[|│]?\s*$/.test(after)) return true;
  const isCell = /(?:^|[|│])\s*$/.test(before) && /^\s*(?:[|│]|$)/.test(after);
  // A header spells all its names alike.
  const isUnlikeAName = /^[A-Z\d_]+$/.test(name) ? /^[^(]*[a-z][^(]*$/.test(value) : isLikelyPassword(value);
  return isCell && /[_.]/.test(name) && value.length >= 10 && isUnlikeAName && !isSecretName(value);
}

const OPTIONAL_QUOTE_SOURCE = String.raw`(?:\\{0,7}["'])?`;

/** The separators between a name and its value, tried in order, each with its own exclusions. */
export const SEPARATOR_RULES: readonly [RegExp, (found: AssignmentCandidate) => boolean][] = [
  // name="db.password" value="x", {"name": "DB_PASSWORD", "value": "x"}, ParameterKey=Password,ParameterValue=x
  [
    createRegex(
      'iy',
    )`${OPTIONAL_QUOTE_SOURCE}[,\s]{1,9}${OPTIONAL_QUOTE_SOURCE}(?:--|parameter|secret-)?value${OPTIONAL_QUOTE_SOURCE}(?:\s?[:=]\s?|(?<=--value) )`,
    () => true,
  ],
  [createRegex('y')`</(?:name|key)>\s{0,40}<(?:value|string)>`, () => true],
  [
    createRegex(
      'y',
    )`(?:(?<=<[\w:.-]{1,100})(?: [^<>]{0,200})?|(?<=(?:name|key)="[\w.-]{1,100})")>(?:<!\[CDATA\[)?(?=[^<]{1,999}(?:<\/|\]\]>))`,
    () => true,
  ],
  [
    createRegex('y')`${OPTIONAL_QUOTE_SOURCE}\]?\s{0,9}(?:[=!]==?|:\s?(?:str|string|String)\s?=)\s{0,9}`,
    ({ quoted }) => quoted,
  ],
  [
    createRegex('y')`${OPTIONAL_QUOTE_SOURCE}\]?\s{0,60}(?:=>|:=|\?=|=|::\s)\s{0,60}`,
    ({ separator, quoted, after }) => quoted || !/^=\s/.test(separator) || isLast(after),
  ],
  [
    createRegex(
      'y',
    )`${OPTIONAL_QUOTE_SOURCE}(?: \d{1,2}| \([^()]{1,40}\)| \[[^[\]]{0,40}\]|\.{2,40})?\s{0,60}:\s{0,60}`,
    isSecretAfterColon,
  ],
  // define('DB_PASSWORD', 'x'), ["--password", "x"]
  [
    createRegex('y')`\\{0,7}["'],\s{0,9}`,
    ({ name, before, quoted, value }) =>
      quoted &&
      !value.startsWith('-') &&
      (name.startsWith('-') ||
        (isSecretName(name) && isLikelyToken(value) && /\d.*\d/.test(value)) ||
        (/\((?:\d+,)? ?\\*["']$/.test(before) && !isPlainWordPair(name, value))),
  ],
  [createRegex('y')`\s{1,60}[|│]\s{1,60}`, isNextCell],
  // A row from sqlite3 or psql -A
  [
    /\|/y,
    (found) =>
      /[_.]/.test(found.name) &&
      found.before === '' &&
      !found.value.includes('|') &&
      isLast(found.after) &&
      !isSecretName(found.value),
  ],
  [/(?: --[a-z-]{1,30}(?: [^\s-]\S{0,80})?){1,3} --value /y, ({ before }) => /--name \S*$/.test(before)],
  // The Windows registry, and PHP's serialize()
  [/\s{1,40}REG_(?:EXPAND_)?SZ\s{1,40}|\\?";s:\d{1,4}:/y, () => true],
  // -n node.session.auth.password -v x
  [/(?<=-n [\w.]{1,100}) -v /y, () => true],
  // The password for root@localhost is: x
  [
    createRegex('y')`(?: (?:for|of) (?:the )?(?:user |account )?\S{1,80}?)?(?: (?:is|was|has been|will be))?(?: now)?
      (?:(?: (?:set|reset|changed))? to|(?<= is| was| now)|(?=:)):? {1,9}`,
    (found) =>
      (found.name !== 'pass' && hasSecretShape(found)) ||
      (found.label.needs === 'anything' &&
        found.name !== 'pass' &&
        (found.quoted ||
          (isLast(found.after) &&
            /(?::|is|set to) +$/.test(found.separator) &&
            !/(?:[^r]ing|[ai]ble|ive|ent|ory|ous|ful|al)\.?$/.test(found.value)))),
  ],
  [
    /["']?[ \t]{1,60}/y,
    (found) =>
      /^["']/.test(found.separator)
        ? found.quoted && /[\s(]["'](?:\w+[:/])*$/.test(found.before)
        : isSecretAfterSpace(found),
  ],
];

/** As in ("password", "email"): a list of fields. */
const isPlainWordPair = (name: string, value: string) =>
  /^[a-z_]+$/.test(name) && (isMessageWord(value) || /^(?:email|\w+_\w+)$/.test(value));
