// What the name of a variable, key, flag or column says about its value.
import type { CredentialCategory } from './categories.ts';
import { buildAlternation, createRegex, splitWordList } from './pattern.ts';

export interface SecretLabel {
  category: CredentialCategory;
  /** What the value must be to count: anything, anything but a plain word of a message, unlike a word, or random. */
  needs: 'anything' | 'value' | 'mixed' | 'random';
}

/** Every name that can get a label holds one of these words, or has one of these endings. */
export const SECRET_NAME_KEYWORDS =
  splitWordList(`pass pwd pw psk psw secret token key auth cred community cookie sessionid sessid salt pepper
  pin otp bearer jwt hmac seed mnemonic _pat -pat webhook signing license nthash op_session
  kennwort wachtwoord contrasena senha haslo parola salasana losenord`);
export const SECRET_NAME_SUFFIXES = splitWordList('api access sk ak code session session-id sid team');

const createWordSet = (words: string) => new Set(splitWordList(words));

/** Endings that leave the meaning alone: DB_PASSWORD_OLD is a password. */
const QUALIFIER_SUFFIXES =
  createWordSet(`value val string str text data b64 base64 base hex hash hashed enc encoded encrypted plain
  plaintext raw old new current previous prod production staging dev test confirm confirmation again primary secondary
  bytes content contents v sha sha256 md crypted ro rw in out`);

/** Endings that make it a fact about a secret: PASSWORD_MIN_LENGTH is not a password. */
const METADATA_SUFFIXES =
  createWordSet(`file files filename path dir directory location name names ref id ids uid uuid guid arn url uri
  endpoint host server port ttl lifetime timeout expiry expires expiration age length len size count total type kind
  method mode policy format algorithm alg scheme encoder encoding encryption issuer audience scope scopes header field
  prefix suffix pattern regex version provider backend store source class command cmd helper env var enabled required
  user username email label namespace fingerprint thumbprint checksum digest accessor sha256 at date time changed usage
  state status hint prompt alias selector index domain realm manager engine plugin role bucket service revision etag`);

const PASSWORD_NAME_PATTERN = createRegex()`(?:
  pass(?:word|wd|w|phrase|code|wort|wrd)|pwd|pword|pswd?|psk|authtok|^(?:masterauth|mnemonic|pw|passe)
  |kennwort|wachtwoord|contrasena|senha|haslo|parola|salasana|losenord
  |(?<!by|com|sur|tres|over|under|ask|low|high|band|multi|encom|last|one|mem)pass
  |^${buildAlternation('root bind admin db user olcroot ldap smtp ssh auth proxy new old sasl')}pw
)$`;
const SECRET_KEY_PREFIX_SOURCE =
  buildAlternation(`api access secret private priv master encryption encrypt decryption crypt crypto cipher signing
  sign license licence auth authentication app application account shared preshared session admin hmac jwt unseal
  recovery root subscription service write ingest integration storage aes gossip cookie token webhook client consumer
  deploy activation registration enrollment security secure privacy passphrase pass wpa wep psk totp otp`);
const PUBLIC_KEY_PREFIX_SOURCE =
  buildAlternation(`public pub publishable site host foreign partition sort cache idempotency gpg pgp object s3
  topology label kms lock row hash range unique dedup group shard index message meta tag project issue correlation
  recv receive gnupg socket rsa dsa ecdsa eddsa ed state sandbox authorized authorised trace request job task entity record item`);
const PUBLIC_TOKEN_PREFIX_SOURCE =
  buildAlternation(`next page pagination continuation continue starting sync idempotency request cancellation
  initial_cluster lock fencing resume change max min eos bos pad unk sep start end initial per`);

/** The source of an expression for names that are kept beside secrets, but are not secret. */
export const NON_SECRET_NAME_SOURCE = String.raw`[\w.-]{0,60}${buildAlternation('user login host port database name url uri type region bucket project ttl env endpoint address email')}`;

const createLabel = (category: CredentialCategory, needs: SecretLabel['needs']): SecretLabel => ({ category, needs });

/** Tried in order on the name's words, in lower case and joined by `_`. */
const LABEL_RULES: readonly [RegExp, SecretLabel | undefined][] = [
  [
    /^(?:no|ask|existing|use|has|is|with|without|prompt|skip|update|show|hide|forgot)_|(?:^|_)nopasswd$|ask_(?:\w+_)?pass$/,
    undefined,
  ],
  [/(?:pull|existing|tls|cert|ca|external|sealed)_secret$|secret_ref_key$|(?:password|username|user)_key$/, undefined],
  [
    createRegex()`(?:^|_)(?:${PUBLIC_KEY_PREFIX_SOURCE}_?keys?|${PUBLIC_TOKEN_PREFIX_SOURCE}_?token|public_key_token)$`,
    undefined,
  ],
  [/(?:^|_)(?:pin|otp|(?:r[ow])?community)$/, createLabel('password', 'value')],
  [/(?:redis(?:cli)?_auth|bind_credentials?|security_credentials)$/, createLabel('password', 'value')],
  [/secret_?access_?key$|account_key$/, createLabel('cloud_key', 'value')],
  [/(?:private|priv|preshared|client)_?key$/, createLabel('private_key', 'value')],
  [/secret$|secret_?key$/, createLabel('password', 'value')],
  [createRegex()`(?:^|_)${SECRET_KEY_PREFIX_SOURCE}_?key$|apikey$`, createLabel('cloud_key', 'value')],
  [/token$|(?:^|_)(?:jsessionid|phpsessid|bearer)$|erlang_cookie$|^setcookie$/, createLabel('bearer_token', 'value')],
  [
    /(?:^|_)(?:creds?|credentials?|(?:password)?salt|pepper|basic_auth|auth_string|authentication_string)$/,
    createLabel('password', 'mixed'),
  ],
  [/(?:^|_)(?:access|recovery|backup|activation|security|unlock)_code$/, createLabel('password', 'value')],
  [/^x_\w+_(?:api|access|session|sid)$|api_session_id$|honeycomb_team$/, createLabel('bearer_token', 'random')],
  [
    /(?:^|_)(?:auth|authorization|cookie|sessionid|jwt|pat|hmac|webhook)$|tokens$/,
    createLabel('bearer_token', 'random'),
  ],
  [/keys?$|(?:^|_)(?:seed|secrets|signing|license)$/, createLabel('password', 'random')],
];

/** The expressions that a name is tried on, for compiling them ahead of time. */
export const NAME_PATTERNS = [...LABEL_RULES.map(([pattern]) => pattern), PASSWORD_NAME_PATTERN];

const splitNameWords = (name: string): string[] =>
  name
    .normalize('NFD')
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3_$2$4')
    .toLowerCase()
    .match(/base64|b64|sha256|s3|[a-z]+/g) ?? [];

/** Words for values that are random, but public. */
const PUBLIC_IDENTIFIER_WORDS =
  createWordSet(`id ids uid uuid guid hash sha sha256 md sum checksum digest integrity fingerprint thumbprint etag match
  public pub pubkey publishable site cert certificate ca commit rev revision version build release tag trace traceparent span
  request correlation idempotency signature nonce cursor next page cid address addr wallet cluster folder sheet verification`);

/** Whether a name gives a reason for its value to be random, other than being a secret. */
export function isPublicValueName(name: string): boolean {
  const words = splitNameWords(name);
  const last = words.at(-1) ?? '';
  const isJudged = LABEL_RULES.some(([pattern]) => pattern.test(words.join('_')));
  return (
    isJudged ||
    METADATA_SUFFIXES.has(last) ||
    last.endsWith('id') ||
    words.some((word) => PUBLIC_IDENTIFIER_WORDS.has(word))
  );
}

function classifyName(name: string): SecretLabel | undefined {
  if (name === 'OLDPWD') return undefined;
  if (/^Client(?:Request)?Token$|^auth0$/.test(name)) return undefined;
  // A pod's generated name can end in any letters.
  if (/-(?=[a-z]{0,4}\d)[b-df-hj-np-tv-z\d]{5}$/.test(name)) return undefined;
  // In lower case these end the names of programs and services.
  if (/^[A-Z][A-Z\d_]*_(?:API|ACCESS|SK|AK)$/.test(name)) return createLabel('cloud_key', 'random');
  if (name.startsWith('OP_SESSION_')) return createLabel('bearer_token', 'random');
  if (/^[A-Z_]{3,}PW$/.test(name)) return createLabel('password', 'anything');
  const words = splitNameWords(name);
  if (/secret_id$|access_key_id$/.test(words.join('_'))) return createLabel('cloud_key', 'random');
  if (words.join('_') === 'secret_string') return createLabel('password', 'anything');
  const hashed = /^(?:hash|sha256)$/.test(words.at(-1) ?? '');
  if (/(?:^|_)nt_?hash$/.test(words.join('_'))) return createLabel('password', 'random');
  while (words.length > 1 && QUALIFIER_SUFFIXES.has(words.at(-1) as string)) words.pop();
  const [joined, last = ''] = [words.join('_'), words.at(-1)];
  const labelRule = LABEL_RULES.find(([pattern]) => pattern.test(joined));
  if (labelRule) return hashed ? undefined : labelRule[1];
  if (PASSWORD_NAME_PATTERN.test(last) || joined.endsWith('pass_phrase')) return createLabel('password', 'anything');
  if (METADATA_SUFFIXES.has(last)) return undefined;
  if (/(?:^|_)(?:passwords?|passwd|pass|pwd)(?:_|$)/.test(joined)) return createLabel('password', 'mixed');
  return /(?:^|_)(?:secret|token|api_?key)_/.test(joined) ? createLabel('bearer_token', 'random') : undefined;
}

/** A log repeats the same few names. */
const labelCache = new Map<string, SecretLabel | undefined>();
const MAX_CACHED_LABELS = 2000;
export const MAX_NAME_LENGTH = 100;

export function getSecretLabel(name: string): SecretLabel | undefined {
  if (labelCache.has(name)) return labelCache.get(name);
  if (labelCache.size >= MAX_CACHED_LABELS) labelCache.clear();
  const found = classifyName(name.slice(-MAX_NAME_LENGTH));
  if (name.length <= MAX_NAME_LENGTH) labelCache.set(structuredClone(name), found);
  return found;
}

/** Whether a name says outright that its value is secret. */
export function isSecretName(name: string): boolean {
  const needs = getSecretLabel(name)?.needs;
  return needs === 'anything' || needs === 'value';
}

/** Whether the name of a parameter that a person fills in, such as `<password for the replica>`, asks for a secret. */
export function isSecretParameterName(name: string): boolean {
  const words = splitNameWords(name);
  const subject = words.slice(
    0,
    words.concat('for').findIndex((word) => /^(?:for|of|from|to)$/.test(word)),
  );
  if (METADATA_SUFFIXES.has(subject.at(-1) ?? '')) return false;
  const needs = getSecretLabel(subject.join('_'))?.needs;
  return (
    (needs !== undefined && needs !== 'random') ||
    /(?:^|_)(?:pat|jwt|cookie|totp|(?:mfa|fa|otp)_code)$/.test(subject.join('_')) ||
    words.some((word) => /(?:pass(?:word|wd|phrase)|token|apikey)$|^(?:my|your)secret$/.test(word))
  );
}
