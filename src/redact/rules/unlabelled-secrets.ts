// A random value, in a syntax that is used for credentials, under a name that does not say whether it is one.
import { BASE64_RUN_KEYWORD } from '../keyword-index.ts';
import { parseKeywords, type RedactionRule } from '../rule.ts';
import { isPublicValueName } from '../secret-names.ts';
import { decodeBase64Text, isLikelyRandom, isLikelyToken, isUuid } from '../values.ts';

/** The groups of `pattern` are the name and the value, which ends the match. */
function createUnlabelledRule(hints: string[], pattern: RegExp, accept: (value: string) => boolean): RedactionRule {
  return {
    keywords: hints,
    scanWindow(line) {
      for (let match = pattern.exec(line.text); match; match = pattern.exec(line.text)) {
        const [, name = '', value = ''] = match;
        if (!isPublicValueName(name) && accept(value))
          line.markSpan(pattern.lastIndex - value.length, pattern.lastIndex, 'bearer_token');
      }
    },
  };
}

export const UNLABELLED_SECRET_RULES: RedactionRule[] = [
  // A vendor's own header, in a request that curl sends or traces
  createUnlabelledRule(
    parseKeywords('>·x- -h· --header'),
    /(?:^> (?=[Xx]-)|(?:-H|--header)[ =]["'])([\w-]{3,60}): ?([\w+/.~=-]{20,999})(?=["']|\s*$)/g,
    (value) => isLikelyRandom(value, 20) && !isUuid(value),
  ),
  // An environment variable. Base64 of text is judged by what it decodes to.
  createUnlabelledRule(
    [BASE64_RUN_KEYWORD],
    /(?<![\w.-])([A-Z][A-Z\d]{0,30}(?:_[A-Z\d]{1,30}){1,8}|[A-Z]{4,30}(?==))(?:=|: {1,40})["']?([\w+/-]{32,256}={0,2})(?=["'\s]|$)/g,
    (value) => isLikelyToken(value) && !decodeBase64Text(value),
  ),
];
