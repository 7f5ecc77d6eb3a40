// URLs and connection strings.
import { buildAlternation, createRegex } from '../pattern.ts';
import { createPatternRules, type RedactionRule } from '../rule.ts';
import { isLikelyPassword, isLikelyRandom, isQuantity } from '../values.ts';

const SIGNATURE_PARAMETER_SOURCE =
  buildAlternation(`sig signature x-amz-signature x-goog-signature oauth_signature hmac code ticket sid session
  session_id SAMLResponse assertion client_assertion code_verifier appid`);

export const URL_RULES: RedactionRule[] = [
  ...createPatternRules('bearer_token', [
    {
      keywords:
        'sig= signature= hmac= code= ticket= sid= session= session_id= samlresponse= assertion= verifier= appid=',
      pattern: createRegex(
        'i',
      )`(?:[?&]|&amp;|\\u0026|SharedAccessSignature[ =])${SIGNATURE_PARAMETER_SOURCE}=([\w.~+/%=-]{16}[\w.~+/%=-]*)`,
      accept: (value) => isLikelyRandom(value),
    },
    {
      keywords: 'webhook',
      pattern: /webhook[\w-]{0,30}["']?\s?[:=]\s{0,9}["']?https?:\/\/[^\s"'?]{1,200}\/([\w-]{20,999})\/?(?![^\s"'])/i,
      accept: isLikelyRandom,
    },
    // A token in place of the user name
    {
      keywords: '@',
      pattern: /:\/\/([\w.~%-]{20,999})(?::(?:x-oauth-basic)?)?@/,
      accept: (value) => isLikelyRandom(value),
    },
    {
      keywords: '/reset /verify /confirm /invit /magic',
      pattern: /\/(?:reset(?:[_-]password)?|verify|confirm|invite|invitations?|magic-link)\/([\w-]{24,})/,
      accept: (value) => isLikelyRandom(value),
    },
  ]),
  ...createPatternRules('password', [
    {
      // The password runs to the last @, since people paste them without encoding.
      keywords: '@',
      pattern:
        /:\/\/[^\s:/?#"'<>[]{0,99}:(?!\d{1,5}[/?#,"'])([^\s"'<>]{1,256}?)@(?=[\w[$*{%/(<-][^\s@/?"',]{0,255}(?:[\s/?"',]|$))/,
      accept: (value) => !/^(?:pass(?:word)?|PASS(?:WORD)?|x-oauth-basic)$|:\/\//.test(value),
    },
    // The later hosts of a list
    {
      keywords: '@',
      pattern: /,[\w.-]{1,60}:([^\s"'@,]{1,256})@(?<=:\/\/\S{1,999})[\w[]/,
      when: /:\/\/[^\s@]{1,300}@[\w.:-]{1,300},/,
    },
    // The end of the line cut it off before the @
    {
      keywords: 'postgres:// postgresql:// mysql:// mongodb redis:// rediss:// amqp:// amqps://',
      pattern: /:\/\/[\w.-]{0,99}:([\w.~!*%-]{12,256})>?$/,
      accept: (value) => isLikelyRandom(value, 12),
    },
    { keywords: '&p=', pattern: /[?&]u=[^\s&]{1,99}&p=([^\s&"']{6,})/ },
    { keywords: '%3a%2f%2f', pattern: /%3A%2F%2F[\w.-]{0,99}%3A([\w.~!*%-]{1,256}?)%40/i },
    { keywords: ':\\/\\/', pattern: /:\\\/\\\/[\w.-]{0,99}:([^\s"@\\]{1,256})@/ },
    {
      keywords: 'password%3d secret%3d token%3d key%3d password%22',
      pattern:
        /(?:password|secret|token|api_?key)(?:%3D|%22%3A(?:%20|\+)?%22)((?:[\w.~!*+-]|%(?!26|22)[\dA-F]{2}){4,999})/i,
    },
    {
      keywords: '&quot; &#34;',
      pattern: /(?:password|secret|token|api_?key)&(?:quot|#34);\s?[:=]\s?&(?:quot|#34);(.{1,256}?)&(?:quot|#34);/i,
    },
    // Go's MySQL driver, Oracle's thin driver, and user:password@host with no scheme
    { keywords: '@tcp( @unix( @(', pattern: /\w:([^\s"':]{1,256})@(?:tcp|unix)?\([\w./-]+(?::\d+)?\)/ },
    { keywords: '·-u·', pattern: / -u ["']?[a-z][\w.@-]{1,60}:([^\s"'/]{6,99})@[a-z\d]/i },
    { keywords: 'jdbc:oracle', pattern: /jdbc:oracle:\w+:\w+\/(\S{1,256})@/ },
    {
      keywords: '@',
      pattern: /(?<=^|[\s="'])[a-z][\w.-]{1,40}:([^\s"':/@]{6,99})@[a-z\d][\w.-]{1,99}(?::\d+|\/)/,
      when: /:[^\s"':/@]{6,99}@/,
      accept: (value) => isLikelyPassword(value) && !isQuantity(value) && !/^v?\d+\./.test(value),
    },
  ]),
];
