// What a value looks like, apart from what it is called.
import { buildAlternation, createRegex } from './pattern.ts';

/** The length of the prefix that is inspected, so that classification takes constant time. */
export const MAX_INSPECTED_LENGTH = 256;

/** The minimum length at which a random string can be distinguished from words. */
const SAMPLE_LENGTH = 64;

const MASK_WORDS_SOURCE = buildAlternation(
  'redacted masked hidden filtered removed omitted censored scrubbed sensitive snip(?:ped)?',
);
const MASKED_VALUE_PATTERN = createRegex('i')`^(?:
  [\W_]*|x{3,}|[\w.@-]{1,40}[/:]\*{3,}|[\w.-]{0,12}(?:\*{3,}|x{6,}|•{3,}|…)[*x•]*[\w-]{0,4}\W?|[\w-]{0,12}\.\.\.
  |\W*(?:data\+|secret-)?${MASK_WORDS_SOURCE}\W*|[[(<][a-z][a-z _'-]*[\])>]?\W?|<[\w .:/|-]+>\S{0,40}
  |(?:your|insert|replace)[_-][a-z_-]+|[a-z_-]+[_-]here|not_logging_\w+|value_specified_in_no_log_parameter
  |null|nil|none|true|false|yes|no|on|off|undefined
)$`;

const REFERENCE_ROOTS_SOURCE =
  buildAlternation(`var local data module each self this args opts options config cfg conf settings params props req
  request env os process secrets vars inputs values ctx item creds credentials random_\\w+ aws_\\w+ azurerm_\\w+ google_\\w+`);
const REFERENCE_PATTERN = createRegex()`^(?:
  \\?\$(?:[A-Z_][A-Z\d_]*|[a-z_]+(?:[A-Z][a-z]+)*|\d|env:\w+)(?:$|["'\\]|[/:.@[-][\w$>'"[\]./:@-]*$)
  |[\w-]{0,20}\\?\$(?:\{[{\w#!]|__\w+\{)|\\?\$\((?:[\w./<-]+(?:\s|\)\W*$|$))|\{\{|\{%|<%|#\{|%\{|\x60[a-z]+(?:\s|$)
  |%(?:\(\w+\))?[svq]$|%\w+%$|%env\(|\{[\w.]*\}$|@[A-Z_]+@$|__[A-Z_]+__$|\(\([\w./-]+\)\)$
  |!(?:vault|secret|Ref|Sub|GetAtt|ImportValue|env|include)\b|[*&][a-z_-]+$|\$ANSIBLE_VAULT|ENC\[
  |(?:arn:aws|op://|ref\+\w+:|(?:vault|file|env|fd|keyring|secretsmanager|ssm|sm):[\w/]|projects/[\w-]+/secrets/|@Microsoft\.KeyVault)
  |${REFERENCE_ROOTS_SOURCE}\.[A-Za-z_][A-Za-z_.\d-]*(?:$|[[(])|ENV\[|[a-z]{3,12}\([A-Z][A-Z_]{3,60}\)$|[A-Za-z]+(?:\.[a-z_]+){2,5}(?<=secret|password|token|key|key_base)$
  |[a-z_$]{2}[a-zA-Z_.:>-]*(?:64[a-z]*)?[[(](?:["']|:[a-z_]+\]|[\])][,;.]?$|[a-z_.]*(?:[\])][,;]?|,|\(.*)?$)
)`;

const FILE_EXTENSIONS_SOURCE = buildAlternation(
  'pem key crt cer pub p12 pfx jks keytab json ya?ml txt conf cfg cnf ini env gpg asc sh py go js log db so',
);
const PATH_PATTERN = createRegex()`^(?:@?(?:~|\.{1,2}|\$\w+|%\w)?/[\w.@/*~ -]*|[A-Za-z]:\\.*|[\w./-]+\.${FILE_EXTENSIONS_SOURCE})$`;

/** A value that was masked already, or that only says where the secret is kept. */
export function isDummyValue(value: string): boolean {
  const inspectedText = value.slice(0, MAX_INSPECTED_LENGTH);
  return (
    (MASKED_VALUE_PATTERN.test(inspectedText) && !/[^\0-~•…]/.test(inspectedText)) ||
    REFERENCE_PATTERN.test(inspectedText)
  );
}

/** A file or a URL. Base64 can begin with a slash too, and a URL's own secrets have their own rules. */
export function isPathOrUrl(value: string): boolean {
  if (/^(?:[a-z][a-z\d+]*:\/\/|unix:)/.test(value)) return true;
  return (
    PATH_PATTERN.test(value) && !(/^\/[A-Za-z\d/]{19,}$/.test(value) && /[A-Z]/.test(value) && isLikelyRandom(value))
  );
}

/** A count, size, duration, version or date. */
export const isQuantity = (value: string) =>
  /^(?:[+-]?\d{1,5}(?:\.\d+)*(?:%|[a-zA-Z]{1,3})?|(?:\d+[dhms])+|v\d+(?:\.\d+)*|(?:[v~^]|[<>]=?|\d:)?\d{1,4}(?:\.\d{1,4}){1,3}[-+~][a-z\d.+~-]{1,30}|(?:[~^]|[<>]=?|\d:)\d+(?:\.\d+)+|\d+\/\d+|\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]*)?)$/.test(
    value,
  );

export const isUuid = (value: string) => /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value);

/** Lower-case words joined by punctuation, as the names of resources are. */
export const isResourceName = (value: string) => /^[a-z][a-z\d]{0,15}(?:[-./_:][a-z\d]{1,15})+$/.test(value);

/** Each is rare in words and names, and common in random letters and digits. */
const UNPRONOUNCEABLE_PATTERN =
  /[b-df-hj-np-tv-xz]{4}|[jqvz][b-df-hj-np-tv-z]|[b-df-hj-np-tv-z][jqxz]|[a-z]\d+(?=[a-z])/g;

/** Randomly generated: long, unbroken, and not made of words. */
export function isLikelyRandom(value: string, minimum = 16): boolean {
  const inspectedText = value.slice(0, SAMPLE_LENGTH);
  if (inspectedText.length < minimum || /\s/.test(value.slice(0, MAX_INSPECTED_LENGTH))) return false;
  if (/^(?=.*\d)(?=.*[a-f])[\da-f]+$/i.test(inspectedText) || isUuid(inspectedText)) return true;
  if (isResourceName(inspectedText)) return false;
  if (/[!#^*]/.test(inspectedText) && (inspectedText.match(/[!@#$%^&*(](?=[a-z\d])|[a-z]\d/g)?.length ?? 0) >= 6)
    return true;
  // Words change from letters to digits, or to upper case and back, far less often than chance does.
  if (
    /^[A-Za-z\d]+$/.test(inspectedText) &&
    (inspectedText.match(/\d(?=[a-z])|[a-z](?=\d)|[A-Z]{2}(?=[a-z])|[A-Z][a-z](?=[A-Z])/g)?.length ?? 0) >= 4
  )
    return true;
  if (/^[A-Za-z\d]+$/.test(inspectedText) && (inspectedText.match(UNPRONOUNCEABLE_PATTERN)?.length ?? 0) >= 3)
    return true;
  const nonWordText = inspectedText.replace(
    /[A-Z]?[a-z]{3,}|(?<![^\W_])(?:[A-Z]{2,14}|\d+|[a-z]\d?)(?![^\W_])|[\W_]/g,
    '',
  );
  return (
    nonWordText.length * 10 >= inspectedText.length * 3 || (inspectedText.match(/[a-z]\d+[a-z]/gi)?.length ?? 0) >= 3
  );
}

/** Random in both cases and digits, which digests and most identifiers are not. */
export const isLikelyToken = (value: string) =>
  /[a-z]/.test(value) &&
  /[A-Z]/.test(value) &&
  isLikelyRandom(value, 20) &&
  !isPathOrUrl(value) &&
  !/^(?:AAAA|MI[IG]|LS0t)|[a-z]{4}[/.-][a-z]{3}|\d-\d\d-/.test(value);

/** Unlike any word of a sentence: letters mixed with digits or symbols. */
export function isLikelyPassword(value: string): boolean {
  if (value.length < 6 || value.includes(' ') || isPathOrUrl(value) || isQuantity(value)) return false;
  if (
    /[=:([]|^[\w.-]+@[\w-]+(?:\.[a-z][\w-]*)+$|^(?:sha|md|aes|pbkdf|argon|scram|base|oauth|ed25|x50|utf|pkcs)[\w-]{1,9}$/i.test(
      value,
    )
  ) {
    return isLikelyRandom(value) && !/[=:]\W*\w/.test(value);
  }
  return (/[a-z]/i.test(value) && /\d|[!@#%^*+]./.test(value)) || isLikelyRandom(value, 12);
}

/** The text that `value` is the base64 of, if it is the base64 of text. */
export function decodeBase64Text(value: string): string | undefined {
  if (value.length % 4 === 1 || !/^[\w+/-]{4}[\w+/-]*={0,2}$/.test(value)) return undefined;
  const text = Buffer.from(value, 'base64').toString();
  return /[\0-\x08\x0e-\x1f\x7f\ufffd]/.test(text) ? undefined : text;
}
