// A user name and a password in one value, under a name that speaks only of the user: user=dana:x in a .curlrc.
import { buildAlternation, createRegex } from '../pattern.ts';
import { isSecretCandidate, parseKeywords, type RedactionRule } from '../rule.ts';
import { isDummyValue, isLikelyPassword, isQuantity, isUuid } from '../values.ts';
import { isCommonWord } from '../words.ts';

const LOGIN_PATTERN = createRegex(
  'gi',
)`(?:user(?:name|[._-]?info)?|login|account|-auth(?= )|^\s{0,9}-u)\\?["']?( {0,9}= {0,9}|: {1,9}| )\\?(["']?)
  ([a-z\d][\w.@\\-]{0,63})[:%]`;
const PASSWORD_PATTERNS: Record<string, RegExp> = {
  '': /(?:[^\s"',;&]|[,;&](?![\w-]{1,30}=)(?=\S)){4,256}/y,
  '"': /[^"]{3,255}[^"\\](?=\\?")/y,
  "'": /[^']{4,256}(?=')/y,
};
/** What stands before the colon in the name of an identity: system:anonymous, oidc:dana. */
const REALM_PATTERN = createRegex(
  'i',
)`^${buildAlternation(`system arn urn oidc ldap saml sso github gitlab google okta azure aad auth0 iam eks kube kubernetes serviceaccount
  user group role uid id cn dn u mailto spiffe sha256 https?`)}$`;
const GROUP_NAME_PATTERN = /(?:group|grp|users?|staff|wheel|admins?|nobody|docker|daemon|-data)$/i;

function isPassword(user: string, value: string, isSetting: boolean): boolean {
  if (
    REALM_PATTERN.test(user) ||
    GROUP_NAME_PATTERN.test(value) ||
    value === user ||
    isUuid(value) ||
    /^\/\/|^\d+$/.test(value) ||
    /^[\d.T-]+$/.test(user)
  )
    return false;
  if (isDummyValue(value) || isQuantity(value) || !isSecretCandidate(value)) return false;
  return isSetting ? value.length >= 6 && !isCommonWord(value) : isLikelyPassword(value.replace(/[=:([]/g, '!'));
}

export const LOGIN_RULE: RedactionRule = {
  keywords: ['user', 'username', 'login', 'account', 'info']
    .flatMap((name) => parseKeywords(`${name}= ${name}·= ${name}:· ${name}": ${name}·"`))
    .concat('-u ', '-user ', '-auth '),
  scanWindow(line) {
    const { text } = line;
    for (let match = LOGIN_PATTERN.exec(text); match; match = LOGIN_PATTERN.exec(text)) {
      const [, separator = '', quote = '', user = ''] = match;
      const pattern = PASSWORD_PATTERNS[quote] as RegExp;
      pattern.lastIndex = LOGIN_PATTERN.lastIndex;
      const value = pattern.exec(text)?.[0];
      const lead = match.index < 200 ? text.slice(line.contentStart, match.index) : ' ';
      const isFlag = /^\s*-/.test(match[0]) || (match.index < 20 && /^\s*--[\w-]*$/.test(text.slice(0, match.index)));
      // In a log or a Compose file, a plain word after the colon is more likely a group.
      const isSetting = isFlag || (separator.includes('=') && /^(?:export )?[\w.-]*$|-o \S*$|^cache_peer /.test(lead));
      if (value && (isFlag || quote || separator !== ' ') && isPassword(user, value, isSetting))
        line.markSpan(LOGIN_PATTERN.lastIndex, pattern.lastIndex, 'password');
    }
  },
};
