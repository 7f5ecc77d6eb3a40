// Files with a syntax of their own, told by the shape of a line.
import { createRegex } from '../pattern.ts';
import {
  createMatcher,
  createPatternRules,
  createProximityRule,
  createStandaloneMatcher,
  isSecretCandidate,
  type RedactionRule,
  VALUE_SOURCE,
} from '../rule.ts';
import { decodeBase64Text, isLikelyRandom } from '../values.ts';

const createFieldMatcher = (name: string) =>
  createMatcher('password', {
    pattern: createRegex()`(?:^|[\s{,])["']?(?:${name})["']?\s{0,40}[:=] ?${VALUE_SOURCE}`,
    accept: (value) => !/^[({[]/.test(value),
  });

export const CREDENTIAL_FILE_RULES: RedactionRule[] = [
  ...createPatternRules('password', [
    // .pgpass, .netrc, Postfix's sasl_passwd, PgBouncer's userlist, PPP's chap-secrets, FreeRADIUS
    {
      keywords: ':543 :6432: :*:',
      pattern: /(?<![^\s:"'+])[\w.*/-]{1,253}:(?:543\d|6432|\*):(?!\d+:)[\w*-]{1,63}:[\w*.@-]{1,63}:([^\s"']+)/,
    },
    {
      keywords: 'machine· login·',
      pattern: createRegex()`\b(?:machine|login) \S{1,253} +password +${VALUE_SOURCE}`,
      accept: isSecretCandidate,
    },
    {
      keywords: ':587· :465· :587→ :465→ ]:25 [smtp [mail [relay [email',
      pattern:
        /(?:^|[\s:])(?:\[[a-z][\w-]*\.[\w.-]+\](?::(?:587|465|25))?|[a-z][\w.-]+:(?:587|465))\s+[\w.@+-]{1,99}:([^\s/]\S{5,})\s*$/,
    },
    { keywords: 'bundle_', pattern: /\bBUNDLE_\w{1,99}__[A-Z]{2,9}(?:=|: )["']?[\w.@%-]{1,99}:([^\s"'/]{6,})/ },
    { keywords: 'register·=', pattern: /\bregister =>? ?[\w.@+-]{1,99}:([^\s:@]{1,99})[:@]/ },
    { keywords: 'static:', pattern: /password_maps ?= ?static:[^\s:]{1,99}:(\S+)/ },
    {
      keywords: 'incominguser outgoinguser',
      pattern: createRegex('i')`\b(?:incoming|outgoing)user \S+ ${VALUE_SOURCE}`,
    },
    { keywords: 'cleartext-password', pattern: createRegex()`Cleartext-Password\s*:?==?\s*${VALUE_SOURCE}` },
    // HAProxy, debconf, Kickstart, Redis Sentinel, Erlang, Consul, Ansible
    { keywords: 'stats·auth', pattern: /\bstats auth [^\s:]+:(\S+)/ },
    {
      keywords: 'allow·',
      pattern: createRegex()`^\s*allow [a-z][\w.-]{1,40}:(?![\da-f:/]+$)${VALUE_SOURCE}(?: read-?only)?\s*$`,
      accept: isSecretCandidate,
    },
    { keywords: 'monitor·', pattern: createRegex()`^MONITOR \S+@\S+ \d+ \S+ ${VALUE_SOURCE}` },
    { keywords: 'insecure-password', pattern: createRegex()`\binsecure-password ${VALUE_SOURCE}` },
    { keywords: '·password·', pattern: /\w\/[\w-]*pass[\w-]* password ([^\s"']+)/ },
    {
      keywords: 'rootpw·--',
      pattern: createRegex()`\brootpw (?:--\w+ )+${VALUE_SOURCE}`,
      accept: (value) => !value.startsWith('--'),
    },
    { keywords: 'auth-pass·', pattern: createRegex()`\bsentinel auth-pass \S+ ${VALUE_SOURCE}` },
    { keywords: '<<"', pattern: /(?:pass|password|secret),\s*<<"([^"]+)">>/ },
    { keywords: 'encrypt', pattern: /\bencrypt"?\s*[:=]\s*"?([\w+/]{22,43}==?)/ },
    {
      keywords: 'auth encoded"',
      pattern: /(?:auth|encoded)\\{0,7}["']?\s?[:=]\s?\\{0,7}["']?([A-Za-z\d+/]{8,999}={0,2})/i,
      accept: (value) => /.:./.test(decodeBase64Text(value) ?? ''),
    },
    {
      keywords: '_auth .auth userpass _cred',
      pattern:
        /(?:[_.]auth(?:_users?)?|userpass|_cred(?:ential)?s)["']?\s?[:=]\s?["']?[\w.@-]{1,64}[/:]([^\s"'/]{6,})(?!\S*\/)/i,
      accept: isSecretCandidate,
    },
    { keywords: 'key·content', pattern: /Key Content\s*: (.+)/ },
    { keywords: 'securestring→', pattern: /\tSecureString\t([^\t]+)\t\d/ },
    // A default that a variable falls back to
    {
      keywords: '${',
      pattern: /\$\{[\w.]{0,60}(?:password|passwd|_pass|secret|token|api_?key):[-=]?(?![?+=-])([^}$]{4,256})\}/i,
      accept: isSecretCandidate,
    },
  ]),
  createProximityRule(
    '"kty"',
    /"kty"/,
    12,
    createMatcher('private_key', { pattern: /"(?:d|p|q|dp|dq|qi|k)"\s?:\s?"([\w-]{20,})"/ }),
  ),
  // The secret half of an AWS key, in a CSV file or a table
  createProximityRule(
    'akia asia',
    /\bA[KS]IA[A-Z\d]{16}\b/,
    2,
    createMatcher('cloud_key', {
      pattern: /(?<![\w+/])[A-Za-z\d+/]{40}(?![\w+/=])/,
      accept: (value) => isLikelyRandom(value) && /[G-Z]/.test(value),
    }),
  ),
  // Kafka's JAAS file lists its users as user_NAME="password".
  createProximityRule(
    'plainloginmodule digestloginmodule',
    /LoginModule required/,
    12,
    createMatcher('password', { pattern: /\buser_[\w.-]{1,60}=\\?"([^"\\]+)/ }),
  ),
  // Node's list of raw headers
  createProximityRule(
    "key', token', authorization',",
    /^\s*'[\w-]{0,60}(?:api-?key|token|authorization)',$/i,
    1,
    createMatcher('bearer_token', { pattern: /^\s*'(?:\w+ )?(\S+)',?$/, accept: isLikelyRandom }),
  ),
  createProximityRule('random_password', /"random_password"/, 30, createFieldMatcher('result')),
  createProximityRule('securestring', /"?Type"?: "?SecureString/, 2, createFieldMatcher('Value')),
  createProximityRule(
    'type:·secret type":·"secret',
    /^[\s-]*"?type"?: "?secret(?:_text)?"?,?$/i,
    1,
    createFieldMatcher('value'),
  ),
  createProximityRule('sensitive', /"sensitive": ?true/, 2, createFieldMatcher('value')),
  createProximityRule(
    '"keyname" "name":·"password',
    /"keyName": "key|"name": "password2?"/,
    3,
    createFieldMatcher('value'),
  ),
  createProximityRule(
    'expect·',
    /\bexpect .{0,40}(?:assword|assphrase)/,
    1,
    createMatcher('password', { pattern: /\bsend (?:-- )?"([^"]+?)\\[rn]"/ }),
  ),
  createProximityRule(
    'tokens',
    /\btokens"?\s?[:=]?\s?\{\s*$/,
    5,
    createMatcher('bearer_token', { pattern: /^\s*"?(?!\w*id\b)\w+"?\s*[:=]\s*"([^"]+)"/, accept: isLikelyRandom }),
  ),
  createProximityRule(
    'chpasswd:',
    /chpasswd:\s*$/,
    6,
    createMatcher('password', {
      pattern: /^\s+(?:- )?[a-z][\w-]*:(\S{4,})\s*$/,
      accept: (value) => value !== 'RANDOM',
    }),
  ),
  createProximityRule(
    'basic_auth_users passwords:',
    /(?:basic_auth_users|passwords):\s*$/,
    4,
    createMatcher('password', {
      pattern: createRegex()`^\s+[\w-]+: ${VALUE_SOURCE}\s*$`,
      accept: (value) => value.length >= 8 && isSecretCandidate(value),
    }),
  ),
  createProximityRule(
    '<auth-user-pass>',
    /<auth-user-pass>/,
    2,
    createStandaloneMatcher((value) => !value.startsWith('<')),
  ),
];
