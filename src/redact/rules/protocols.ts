// Logins in line protocols, as they are typed and traced.
import { createRegex } from '../pattern.ts';
import {
  createMatcher,
  createPatternRules,
  createProximityRule,
  isSecretCandidate,
  type RedactionRule,
  VALUE_SOURCE,
} from '../rule.ts';
import { isLikelyRandom } from '../values.ts';

export const PROTOCOL_RULES: RedactionRule[] = [
  ...createPatternRules('password', [
    // SMTP and IMAP logins
    {
      keywords: 'auth·plain',
      pattern: /\bAUTH PLAIN ([A-Za-z\d+/]{12,}={0,2})/i,
      accept: (value) => isLikelyRandom(value, 12),
    },
    {
      keywords: '·login·',
      pattern: createRegex()`^(?:[>C]:? )?[a-zA-Z]?\d{0,4} (?:LOGIN|login) \S+ ${VALUE_SOURCE}\s*$`,
      accept: isSecretCandidate,
    },
    { keywords: '>·pass· ftp:·pass·', pattern: /(?:(?:^|-)>|FTP:) PASS (\S+)\s*$/ },
    // Redis, at its prompt, on the wire and in MONITOR
    { keywords: '"auth· "pass·', pattern: /"(?:AUTH|PASS) (?!LOGIN|PLAIN|TLS|SSL)(?:[^\s\\]+ )?([^\s\\]+)\\r\\n/ },
    { keywords: 'auth\\r', pattern: /\\nAUTH\\r\\n(?:\$\d+\\r\\n[^\\]+\\r\\n)?\$\d+\\r\\n([^\\]+)\\r/i },
    { keywords: '>·auth', pattern: /(?:\d|\]|redis)> auth (?:\S+ )?(\S+)\s*$/i },
    { keywords: '"auth"', pattern: /\] "auth" (?:"[^"]*" )?("[^"]+")\s*$/i, accept: (value) => value !== '(redacted)' },
    { keywords: 'hello·2 hello·3', pattern: /\bhello [23] auth \S+ (\S+)/i },
    { keywords: 'config·set', pattern: /\bconfig set (?:requirepass|masterauth) ("[^"]+"|'[^']+'|\S+)/i },
    {
      keywords: 'setuser ·> ·#',
      pattern: /\s(?:>([^\s"']{4,})|#([\da-f]{64})\b)/,
      when: /\bacl setuser |\buser \S+ (?:on|off) /i,
    },
  ]),
  createProximityRule(
    '>·get· >·hget·',
    /> h?get .{0,200}(?:password|secret|token|api_?key)\s*$/i,
    1,
    createMatcher('password', { pattern: /^"(.{4,})"$/ }),
  ),
  createProximityRule(
    '334·ugfzc3dvcmq6',
    /334 UGFzc3dvcmQ6/,
    1,
    createMatcher('password', { pattern: /(?:^|[\s:>])(?!UGFzc3dvcmQ6)([A-Za-z\d+/]{8,}={0,2})\s*$/ }),
  ),
];
