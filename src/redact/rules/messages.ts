// Secrets in sentences: notes, logs and what an installer prints.
import { createRegex } from '../pattern.ts';
import {
  createPatternRules,
  createProximityRule,
  createStandaloneMatcher,
  isSecretCandidate,
  type RedactionRule,
  VALUE_SOURCE,
} from '../rule.ts';
import { isLikelyPassword, isLikelyRandom, isLikelyToken, isResourceName } from '../values.ts';

export const MESSAGE_RULES: RedactionRule[] = [
  ...createPatternRules('password', [
    // A long random word soon after a word for a secret, as in notes and messages
    {
      keywords: 'token secret password api·key apikey credential',
      pattern:
        /(?:token|secret|password|api ?key|credential)s?(?: [a-z]{1,12}(?<!id|accessor|request|trace|session|name|version)){1,4}:? ['"]?([\w+/~-]{20,999}={0,2})(?![\w.@:=-]\w)/i,
      when: /[\w+/~-]{20}/,
      accept: isLikelyToken,
    },
    {
      keywords: 'credentials: credentials·are credentials·is login: login·is login·with creds',
      pattern:
        /\b(?:credentials|login|creds)(?: are| is| with|:) +[a-z][\w.@-]{1,40}(?: \/ |[/:])([^\s/]{6,})(?=\s|$)/i,
      accept: (value) => isSecretCandidate(value) && !/\.[a-z]{2,4}$/.test(value),
    },
    // Passwords that an installer prints once
    {
      keywords: 'password',
      pattern: /\bpassword\b[^:]{0,20} (?:for|of) .{1,100}?: +(\S+)\s*$/i,
      when: /\b(?:temporary|generated|initial|new|default|random) /i,
      accept: isSecretCandidate,
    },
    { keywords: 'password·', pattern: /^\s*PASSWORD \w+ = (\S+)/ },
    {
      keywords: 'with·password using·password and·password',
      pattern: createRegex()`\b(?:with|using|and) password:? ${VALUE_SOURCE}`,
      accept: (value) => isSecretCandidate(value) && value.length >= 8 && !/[=:]/.test(value),
    },
    { keywords: 'login·attempt', pattern: /login attempt \[[^/\]]+\/([^\]]+)\]/ },
  ]),
  createProximityRule('certificate·key:', /Using certificate key:/, 1, createStandaloneMatcher(isLikelyRandom)),
  createProximityRule(
    'codes',
    /\b(?:recovery|backup|scratch) codes(?: are)?:\s*$/i,
    12,
    createStandaloneMatcher(
      (value) => /^(?=.*\d)[a-z\d]{4,16}(?:-[a-z\d]{4,16}){0,3}$/i.test(value) && value.length >= 8,
    ),
  ),
  // A sentence that announces a secret, which then stands alone
  createProximityRule(
    'password token secret api·key',
    /following password|: *$(?<=(?:password|token|secret|API key)\b.{0,120}(?: is| below|\)): *)/i,
    2,
    createStandaloneMatcher((value) => isSecretCandidate(value) && isLikelyPassword(value) && !isResourceName(value)),
  ),
];
