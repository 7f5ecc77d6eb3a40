// Password hashes, which can be cracked offline, and encodings that can simply be reversed.
import { buildAlternation, createRegex } from '../pattern.ts';
import { createPatternRules } from '../rule.ts';

const CRYPT_SCHEME_SOURCE = buildAlternation(
  '1 2[abxy]? 5 6 7 8 9 14 y gy apr1 sha1 md5 argon2(?:i|d|id) scrypt pbkdf2(?:-sha\\d+)? bcrypt-sha256 krb5\\w+',
);

export const PASSWORD_HASH_RULES = createPatternRules('password', [
  {
    // A compose file doubles each dollar sign, and a shell escapes it.
    keywords:
      '$1$ $2 $5$ $6$ $7$ $8$ $9$ $14$ $y$ $gy$ $apr1 $sha1$ $md5$ $argon2 $scrypt $pbkdf2 $bcrypt $krb5 $6\\$ $y\\$',
    pattern: createRegex()`\$?\$${CRYPT_SCHEME_SOURCE}\\?\$(?:[\w./+=$\\-]|,(?=[tpr]=)){14,999}(?<!\\)`,
    accept: (value) => !/^(?:\$\d)+$/.test(value),
  },
  { keywords: '$p$ $h$ $s$', pattern: /\$[PHS]\$[\w./]{31,52}/ },
  { keywords: '$a$0', pattern: /\$A\$0\d\d\$.{20,80}?[\w./]{43}(?![\w./])/ },
  { keywords: '0x244124', pattern: /\b0x244124[\dA-F]{40,}/i },
  {
    keywords: 'sha} md5} crypt} sha256} sha512} {pbkdf2 {argon2 {aes {3des} {xor} {pkcs5 {noop} {plain}',
    pattern:
      /\{(?:S?SHA\d*|S?MD5|(?:\w+-)?B?CRYPT|PBKDF2[\w-]*|ARGON2\w*|AES\d*|3DES|xor|PKCS5S2|noop|PLAIN)\}[\w./+=$,-]{6,}/i,
  },
  { keywords: 'scram-sha-', pattern: /SCRAM-SHA-\d+\$\d+:[\w+/=$:]{20,}/ },
  { keywords: 'md5', pattern: /(?<![\w/.-])md5[\da-f]{32}\b/ },
  { keywords: '*0 *1 *2 *3 *4 *5 *6 *7 *8 *9 *a *b *c *d *e *f', pattern: /(?<![\w*])\*[\dA-F]{40}\b/ },
  {
    keywords: 'pbkdf2 scrypt: argon2$',
    pattern: /\b(?:pbkdf2_sha\d+\$|pbkdf2:sha\d+:|scrypt:\d+:|argon2\$|grub\.pbkdf2\.sha512\.)[\w./+=$:,]{20,}/,
  },
  { keywords: '{aqaa', pattern: /\{AQAA[\w+/=]{20,}\}/ },
  { keywords: 'obf:', pattern: /\bOBF:[a-z\d]{12,}/ },
  // A line of /etc/shadow with an old DES hash, of smbpasswd, and of a Windows account dump
  { keywords: ':99999:', pattern: /\w:!?([\w./]{13}):\d+:\d*:99999:/ },
  { keywords: '::: :[u', pattern: /:\d+:([\dA-FX]{32}:[\dA-F]{32}):(?:::?|\[U)/i },
]);
