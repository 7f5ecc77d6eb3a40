// Headers and cookies.
import { buildAlternation, createRegex } from '../pattern.ts';
import { createPatternRules, type RedactionRule } from '../rule.ts';
import { decodeBase64Text, isDummyValue, isLikelyRandom, isQuantity } from '../values.ts';
import { isMessageWord } from '../words.ts';

const AUTH_SCHEME_SOURCE = buildAlternation(
  'Bearer Basic Token Negotiate NTLM Api-?Key Key SSWS Splunk GenieKey OAuth Bot DPoP JWT SharedKey Klaviyo-API-Key',
);
const COOKIE_ATTRIBUTE_PATTERN =
  /^(?:path|domain|expires|max-age|samesite|priority|lang|locale|theme|tz|timezone|_ga\w*|_gid)$/i;

const COOKIE_RULE: RedactionRule = {
  keywords: ['cookie', ' -b '],
  scanWindow(line) {
    const headers =
      /(?:cookies?\b\\*["']?\]?\s?(?:[:=]|=>)?\s?\[?| -b (?<=curl.{0,200}))(\\*["'])?(?=[\w.%-]{1,80}=)/gi;
    const pair = /([\w.%-]{1,80})=("[^"\s;]*"|[^\s;"'\\]*)(?:[^;"'=]{0,40}; ?(?:\w+; ?)*)?/y;
    while (headers.test(line.text)) {
      pair.lastIndex = headers.lastIndex;
      for (let match = pair.exec(line.text); match; match = pair.exec(line.text)) {
        const [, name = '', value = ''] = match;
        const start = match.index + name.length + 1;
        const isNonSecret =
          COOKIE_ATTRIBUTE_PATTERN.test(name) || isDummyValue(value) || isMessageWord(value) || isQuantity(value);
        if (!isNonSecret && value.length >= 8) line.markSpan(start, start + value.length, 'bearer_token');
        headers.lastIndex = pair.lastIndex;
      }
    }
  },
};

export const HTTP_RULES: RedactionRule[] = [
  COOKIE_RULE,
  ...createPatternRules('bearer_token', [
    {
      keywords: 'authorization',
      pattern: createRegex(
        'i',
      )`authorization\\{0,7}["']?\]?\s{0,9}(?:[:=,]|=>)?\s{0,9}\[?\\{0,7}["']?${AUTH_SCHEME_SOURCE} +([\w.~+/:|!@%^*-]{4}[\w.~+/:|!@%^*-]*=*)(?![=\w.~+/:|-])`,
      accept: (value) => !isMessageWord(value),
    },
    {
      keywords: 'bearer· bearer%20 bearer+',
      pattern: /\bbearer(?: |%20|\+)([\w.~+/|-]{8}[\w.~+/|-]*=*)/i,
      accept: (value) => isLikelyRandom(value, 12),
    },
    {
      keywords: 'basic·',
      pattern: /\bBasic ([A-Za-z\d+/]{8,999}={0,2})/,
      accept: (value) => /.:./.test(decodeBase64Text(value) ?? ''),
    },
    {
      keywords: 'authorization',
      pattern: /\b(?:Signature|response)=\\?"?([\w+/%=-]{16,})|\bAWS \w{16,20}:(\S{20,40})/,
    },
    // A cookie jar, as curl and wget write it
    { keywords: 'true→ false→', pattern: /\t(?:TRUE|FALSE)\t\d+\t\S+\t(\S{8,})$/ },
  ]),
];
