// Commands whose output is a secret with no label to know it by.
import { CREDENTIAL_CATEGORIES, type CredentialCategory } from '../categories.ts';
import { buildAlternation, createRegex } from '../pattern.ts';
import { createMatcher } from '../rule.ts';
import { getSecretLabel, isSecretName, NON_SECRET_NAME_SOURCE } from '../secret-names.ts';
import {
  decodeBase64Text,
  isDummyValue,
  isLikelyPassword,
  isLikelyRandom,
  isLikelyToken,
  isPathOrUrl,
  isQuantity,
} from '../values.ts';
import { isMessage, isMessageWord } from '../words.ts';
import { READER_FACTORIES, type SecretOutputReader } from './printed-secrets.ts';

const CREDENTIAL_PLACEHOLDER_PATTERN = createRegex()`\[REDACTED:(?:${CREDENTIAL_CATEGORIES.join('|')})#`;

/** The line is the secret, unless it is an error, a setting or a structure, which other rules understand. */
const createWholeLineReader =
  (category: CredentialCategory, accept: (value: string) => boolean = () => true): SecretOutputReader =>
  (line, end) => {
    // Another rule has understood this line before.
    if (line.text !== line.source && CREDENTIAL_PLACEHOLDER_PATTERN.test(line.source)) return;
    const [, lead = '', value = ''] =
      /^(\s*["']?)(.*?)(?:["'%⏎]|@[\w.-]{1,100}:[~/]\S{0,200}[$#](?: .*)?)?$/.exec(line.text.slice(0, end).trimEnd()) ??
      [];
    const structured =
      /^[[{<#]|^---|^[\w."' /-]{1,80}(?::(?:\s|$)| = )|^[A-Za-z_]{2,40}=[^=]|\s\s|\t/.test(value) &&
      !(/^\S{20,}$/.test(value) && !/^[[{-]|^(?:[A-Z_]+|[a-z_]{4,})=[^=]/.test(value));
    const isNonSecret =
      value.length < 4 ||
      isDummyValue(value) ||
      isPathOrUrl(value) ||
      isQuantity(value) ||
      isMessage(value) ||
      isMessageWord(value);
    const sentence = value.includes(' ') && !/^[A-Za-z]+(?: [A-Za-z\d]+){1,9}[!?]?$/.test(value);
    if (!structured && !sentence && !isNonSecret && accept(value))
      line.markSpan(lead.length, lead.length + value.length, category, { guessed: !isLikelyPassword(value) });
  };

function createPatternReader(pattern: RegExp, accept?: (value: string) => boolean): SecretOutputReader {
  const mark = createMatcher('password', { pattern, accept });
  return (line, end) => mark(line, 0, end);
}

/** Each entry of a store of secrets is one, whatever it is called, unless its name or value is that of a plain setting. */
const markSecretStoreEntries = createPatternReader(
  createRegex(
    'i',
  )`^\s*"?(?!(?:${NON_SECRET_NAME_SOURCE}|\S{0,60}(?:_id|accessor|path|time|serial\w*|metadata|version|duration|interval)|key|error|warning)\b)
    [\w.-]{1,99}(?:"?: | {2,})("[^"]{6,999}"|\S{6,999}|\w+(?: \w+){2,4}),?\s*$`,
  (value) =>
    !isPathOrUrl(value) &&
    !isQuantity(value) &&
    !isMessageWord(value) &&
    !isMessage(value) &&
    !/^[\w.-]+\.[a-z]{2,8}$|^[\d.:]+$|^[[{]|^-/.test(value),
);
const isSecretDecodeCommand = (command: string) =>
  /\bsecrets?\b.*(?:base64 +(?:-d|-D|--decode)|base64decode|@base64d)|view-secret/.test(command) &&
  !PUBLIC_FIELD_PATTERN.test(command);

const PRINT_FILE_COMMAND_SOURCE = String.raw`\b${buildAlternation('cat head tail less more bat tac grep sed awk cut strings type Get-Content')}\b[^|;&>]{0,300}?`;
const buildPrintFilePattern = (files: string) =>
  createRegex()`${PRINT_FILE_COMMAND_SOURCE}${buildAlternation(files)}["']?(?=$|[\s|;)])`;
const PUBLIC_FIELD_PATTERN =
  /[.=\s]\\?(?:user(?:name)?|host|port|namespace|database|name|type|crt|metadata\S*|keys)\b["'}\]\s]*(?:$|\|)/;

/** The name of the file or variable that a command shows, or else nothing. */
function getPrintedName(command: string): string {
  const shown = createRegex(
    'g',
  )`\b(?:cat|head|tail|less|more|bat|printenv|echo|printf|output|get|read|show|jq|yq)\s([^|;&>]{1,300})(?=$|[|;&])`;
  const last = Array.from(command.matchAll(shown)).at(-1);
  if (!last || /\|\s*(?:wc|sha\d*sum|md5sum|openssl|docker|grep -c)\b|\bsecrets?\s/.test(command.slice(last.index)))
    return '';
  const argument =
    (last[1] as string)
      .trim()
      .split(/\s+/)
      .findLast((word) => !word.startsWith('-')) ?? '';
  if (/^(?:echo|printf)/.test(last[0]) && !argument.includes('$')) return '';
  const name = /([\w-]+)(?:\.txt)?["'}\]]*$/.exec(argument)?.[1] ?? '';
  return /etc\/passwd|pgpass|(?:ht|sasl_)passwd|jmxremote/.test(argument) ? '' : name;
}

const mayNameSecretVariable = (name: string) => /^[A-Z\d_]+$/.test(name) && getSecretLabel(name) !== undefined;

export const OUTPUT_READER_RULES: readonly [RegExp | ((command: string) => boolean), SecretOutputReader][] = [
  [buildPrintFilePattern(String.raw`pgpass(?:\.conf)?`), createPatternReader(/^[^#\s]*?(?:[^:\s]{1,253}:){4}(.+)/)],
  [
    buildPrintFilePattern(String.raw`sasl_passwd passwd-s3fs \.?htpasswd \.htdigest rsyncd\.secrets passwd\.client`),
    createPatternReader(/^[^#].*:([^\s:]+)\s*$/),
  ],
  [buildPrintFilePattern('(?:chap|pap)-secrets'), createPatternReader(/^[^#\s]\S*\s+\S+\s+("[^"]+"|\S+)/)],
  [
    buildPrintFilePattern(String.raw`\w/secrets authkeys`),
    createPatternReader(/^[^#\s]\S*\s+[\w.@-]+\s+("[^"]+"|\S{6,})\s*$/, (value) => !isMessageWord(value)),
  ],
  [buildPrintFilePattern(String.raw`userlist\.txt`), createPatternReader(/^"[^"]*"\s+("[^"]+")/)],
  [buildPrintFilePattern(String.raw`\.google_authenticator`), createPatternReader(/^([A-Z2-7]{16,}|\d{8})$/)],
  [
    buildPrintFilePattern(String.raw`openvpn/\S*(?:auth|login|cred|pass)\S*`),
    createWholeLineReader('password', (value) => value.length >= 8),
  ],
  [buildPrintFilePattern(String.raw`jmxremote\.password`), createPatternReader(/^\w+\s+(\S+)\s*$/)],
  [buildPrintFilePattern(String.raw`tokens?\.csv`), createPatternReader(/^([^\s,]{12,}),/)],
  [
    buildPrintFilePattern(String.raw`/secrets/[\w./-]*(?<!namespace|\.(?!txt)\w{2,4}) \.erlang\.cookie`),
    createWholeLineReader('password'),
  ],
  [
    buildPrintFilePattern(String.raw`\.key key [kK]eyfile \.pem id_[a-z\d]+ \.psk`),
    createWholeLineReader('private_key', (value) => isLikelyRandom(value) && value.length < 60),
  ],
  [buildPrintFilePattern(String.raw`master\.key secret\.key /key\.txt`), createWholeLineReader('private_key')],
  [/\b(?:echo|printf) (?:'[^']*'|[^$|'])+\| ?base64\s*$/, createWholeLineReader('password')],
  [(command) => isSecretName(getPrintedName(command)), createWholeLineReader('password')],
  [(command) => mayNameSecretVariable(getPrintedName(command)), createWholeLineReader('password', isLikelyRandom)],
  [isSecretDecodeCommand, createWholeLineReader('password')],
  [(command) => isSecretDecodeCommand(command) && !command.includes('openssl'), markSecretStoreEntries],
  [/\b(?:vault|bao) (?:kv get|read (?:secret|kv)\b)/, markSecretStoreEntries],
  [
    (command) => /\bget secrets?\b.*(?:\.data|template)/.test(command) && !PUBLIC_FIELD_PATTERN.test(command),
    createPatternReader(
      /(?:^|[\s:"'])([A-Za-z\d+/]{6,}={0,2})(?=$|[\s"'\]%])(?!":)/,
      (value) =>
        (value.endsWith('=') && !value.startsWith('LS0t')) ||
        /^(?!-----BEGIN CERT)./s.test(decodeBase64Text(value) ?? ''),
    ),
  ],
  [
    createRegex()`\b(?:gh auth token|glab auth token|print-(?:access|identity|refresh)-token|get-login-password|get-access-token|get-authorization-token
      |generate-db-auth-token|(?:oc whoami|openstack token issue) .{0,20}(?:-t|--show-token|-f value)|create token|token create|print token|auth[: ]token
      |join-token.* -q|ceph auth (?:get|print)[-_]key|api/token)\b`,
    createWholeLineReader('bearer_token', (value) => !value.includes(' ')),
  ],
  [
    createRegex()`\b(?:(?:vault|bao) (?:kv get|read)\b.*-field(?![= ]${NON_SECRET_NAME_SOURCE}\s)|secrets versions access|op read|op item get.*--(?:fields?|reveal)|bw get password|(?:go)?pass show|doppler secrets get
      |secret-tool lookup|find-(?:generic|internet)-password|get-secret-value|get-parameters?\b.*--with-decryption|keyvault secret show|keys list.*--query
      |kms decrypt|systemd-creds (?:decrypt|cat)|initial-password|get-random-password|sops .*--extract)|^pass \S+/`,
    createWholeLineReader('password', (value) => !value.includes(' ') || /^[A-Za-z\d ]+$/.test(value)),
  ],
  [
    /\b(?:keyvault secret (?:show|set)|get-parameters?\b.*--with-decryption|credential show|keys list)/,
    createPatternReader(/"[vV]alue": ("(?:[^"\\]|\\.){1,9999}")/),
  ],
  [
    /\b(?:vault|bao) (?:kv get|read)\b/,
    createPatternReader(
      /^(?!\S*(?:id|accessor|path|time|name|serial\w*)\s)\S+\s{2,}(\S+)\s*$/,
      (value) => isLikelyRandom(value) && !isPathOrUrl(value),
    ),
  ],
  // Whatever else a command that deals in secrets prints, a long random word with no label of its own is one.
  [
    /(?<![a-z])(?:secrets?|tokens?|passwords?|credentials?|creds|keys list|(?:api|access)[-_]?keys?)(?![a-z])/i,
    createPatternReader(
      /(?:^|\t|\S {2,}|\bvalue"?: "?)([\w+/~.-]{20,999}={0,2})(?=$|\t| {2}|",?$)(?<!(?:id|accessor|name|serial|fingerprint|public\w*):? {1,40}\S{1,999})/i,
      isLikelyToken,
    ),
  ],
  [/\b(?:consul|serf|nomad)\b.* keyring\b/, createPatternReader(/^\s*([\w+/]{22,43}==?)(?: |$)/)],
  [/\bwg (?:genkey|genpsk)\b(?!.*pubkey)/, createWholeLineReader('private_key')],
  [
    /\bwg show \S+ dump/,
    createPatternReader(/^(?:\w{1,15}\t)?([\w+/]{43}=)\t[\w+/]{43}=\t\d+\t|=\t([\w+/]{43}=)\t(?!\d+\t)/),
  ],
  [
    /\bconfig get (?:requirepass|masterauth)/i,
    createWholeLineReader('password', (value) => !/requirepass|masterauth/.test(value) && !value.includes(' ')),
  ],
];

export function selectOutputReaders(command: string): SecretOutputReader[] {
  const inspectedText = command.slice(0, 1000);
  const matches = OUTPUT_READER_RULES.filter(([test]) =>
    test instanceof RegExp ? test.test(inspectedText) : test(inspectedText),
  );
  return [...matches.map(([, read]) => read), ...READER_FACTORIES.flatMap((create) => create(inspectedText) ?? [])];
}
