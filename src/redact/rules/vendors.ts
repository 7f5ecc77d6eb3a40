// Keys and tokens that can be told by their shape alone.
import { createRegex } from '../pattern.ts';
import { createPatternRules, type PatternRuleSpec, parseKeywords, type RedactionRule } from '../rule.ts';
import { isLikelyRandom } from '../values.ts';

/** Lengths are well under the real ones, so that a token cut short by a column or a margin is still caught. */
function createPrefixedTokenSpec(prefixes: string, body = String.raw`[\w-]{14}[\w-]*`): PatternRuleSpec {
  const source = parseKeywords(prefixes).join('|').replaceAll('.', '\\.');
  return {
    keywords: prefixes,
    pattern: createRegex()`(?:(?<![A-Za-z\d])|(?<=\\[nt]|%[\dA-F]{2}))(?:${source})${body}`,
    accept: (value) =>
      /[A-Z]{2}[a-z]{1,9}[A-Z].*[a-z][A-Z]/.test(value.slice(-40)) ||
      isLikelyRandom(value.slice(-20), 12) ||
      isLikelyRandom(value.replace(/^[a-z._-]+/, '').replace(/[_-]/g, ''), 12),
  };
}

const ALPHANUMERIC_BODY_SOURCE = '[A-Za-z\\d]{14}[A-Za-z\\d]*';
const DOTTED_BODY_SOURCE = String.raw`[\w.-]{20}[\w.-]*(?<!\.)`;
const BASE64_BODY_SOURCE = String.raw`[\w+/-]{20}[\w+/=-]*`;

export const VENDOR_TOKEN_RULES: RedactionRule[] = [
  ...createPatternRules('cloud_key', [
    // Clouds
    {
      keywords: 'akia asia abia acca',
      pattern: /(?:(?<![A-Za-z\d+])|(?<=%3D|\\n))(?:AKIA|ASIA|ABIA|ACCA)[A-Z\d]{16}(?![A-Za-z\d+])/,
    },
    createPrefixedTokenSpec(
      'IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz AgoJb3JpZ2lu ABSKQmVk bedrock-api-key-',
      String.raw`[\w+/%=]{20}[\w+/%=]*`,
    ),
    createPrefixedTokenSpec('AIza GOCSPX- 1//0 dop_v1_ doo_v1_ dor_v1_ LTAI AKID y0_ AQVN'),
    createPrefixedTokenSpec('ya29.', DOTTED_BODY_SOURCE),
    { keywords: 'q~', pattern: /(?<![\w~.-])[\w~.-]{3}\dQ~[\w~.-]{30,40}/ },
    {
      keywords: '+ast azca +acr acdb jqqj9',
      pattern: /(?<![\w+/])[A-Za-z\d+/]{33,76}(?:\+ASt|AzCa|\+ACR|ACDb|JQQJ9)[A-Za-z\d+/]{5,40}={0,2}(?![\w+/])/,
      when: /(?:^|[\s"'=])(?:[\w+/]{86}==|[\w+/]{52}|[\w+/]{84}|[\w+/]{43}=)(?![\w+/])/,
    },
    createPrefixedTokenSpec('fo1_ fm1r_ fm2_', BASE64_BODY_SOURCE),
    createPrefixedTokenSpec(
      'HRKU- nfp_ rnd_ sbp_ sb_secret_ pscale_tkn_ pscale_pw_ pscale_oauth_ AVNS_ npg_ dapi vcp_ cfut_ cfat_',
    ),
    // Source hosts, CI and registries
    createPrefixedTokenSpec('ghp_ gho_ ghu_ ghs_ ghr_ github_pat_'),
    createPrefixedTokenSpec(
      'glpat- glrt- glrtr- gldt- glptt- glcbt- gloas- glsoat- glagent- glft- glimt- glffct- GR1348941',
      String.raw`[\w-]{14}[\w-]*(?:\.\w{2}\.\w{9})?`,
    ),
    createPrefixedTokenSpec('ATATT3 ATCTT3 ATBB BBDC- cmVmdGtu AKCp', BASE64_BODY_SOURCE),
    createPrefixedTokenSpec('npm_ rubygems_ hf_ oy2 gsk_ r8_', `[A-Za-z\\d]{24}[A-Za-z\\d]*`),
    createPrefixedTokenSpec(
      'pypi-AgE dckr_pat_ dckr_oat_ CCIPAT_ CCIPRJ_ bkua_ bkaa_ squ_ sqp_ sqa_ sgp_ pul- CLOJARS_',
    ),
    // Secret stores, clusters and networks
    { keywords: 'opspilot_mcp_', pattern: /opspilot_mcp_[\w-]{14}[\w-]*/ },
    createPrefixedTokenSpec('hvs. hvb. hvr. AGE-SECRET-KEY-1 tskey- SWMTKN-1- ops_eyJ sha256~'),
    {
      keywords: 's.',
      pattern: /(?<![\w./-])s\.[A-Za-z\d]{24}(?![\w(.-])/,
      accept: (value) => isLikelyRandom(value.slice(2)),
    },
    createPrefixedTokenSpec('dp.st. dp.pt. dp.sa. dp.ct. dp.scim. dp.audit.', DOTTED_BODY_SOURCE),
    createPrefixedTokenSpec('SWMKEY-1-', BASE64_BODY_SOURCE),
    { keywords: '.atlasv1.', pattern: /\b[A-Za-z\d]{14}\.atlasv1\.[\w=-]{8,}/ },
    { keywords: '::server: ::node:', pattern: /\bK10[\da-f]{64}::\w+:[^\s"']+/ },
    { keywords: 'token- kubeconfig-', pattern: /\b(?:token|kubeconfig(?:-u(?:ser)?)?)-[a-z\d]{5,16}:([a-z\d]{50,})/ },
    {
      keywords: 'bootstrap token join',
      pattern: /(?<![\w./-])[a-z\d]{6}\.[a-z\d]{16}(?![\w./-])/,
      when: /\d[a-z]|[a-z]\d|bootstrappers/,
    },
    { keywords: '==', pattern: /(?<![\w+/])AQ[A-Za-z\d+/]{35}[AQgw]==/ },
    // Models
    createPrefixedTokenSpec('sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- xai- pplx- nvapi- lsv2_ pcsk_'),
    createPrefixedTokenSpec('sk-', `[A-Za-z\\d]{30}[A-Za-z\\d]*`),
    // Monitoring, messaging and payments
    createPrefixedTokenSpec(
      'glsa_ NRAK- NRII- NRAA- sntryu_ PMAK- lin_api_ ntn_ figd_ xkeysib- shpat_ shpss_ shpca_ shppa_ sq0atp- sq0csp-',
    ),
    createPrefixedTokenSpec('glc_ eyJrIjoi sntrys_ whsec_', BASE64_BODY_SOURCE),
    createPrefixedTokenSpec('dt0c01. dt0s16.', DOTTED_BODY_SOURCE),
    { keywords: 'xox xapp-', pattern: /(?<![A-Za-z\d])(?:xox[abcdeoprs](?:\.xox[bp])?|xapp)-\d[\w-]{10,}/ },
    createPrefixedTokenSpec('sk_live_ sk_test_ rk_live_ rk_test_', ALPHANUMERIC_BODY_SOURCE),
    { keywords: 'sg.', pattern: /\bSG\.[\w-]{20,24}\.[\w-]{8,}/ },
    { keywords: 'key-', pattern: /(?<![\w-])key-[\da-f]{32}\b/ },
    { keywords: '-us', pattern: /\b[\da-f]{32}-us\d{1,2}\b/ },
    { keywords: '/bot', pattern: /\/bot\d{8,10}:([\w-]{30,})/ },
    { keywords: ':aa', pattern: /(?<!\d)\d{8,10}:AA[\w-]{30,}/ },
    createPrefixedTokenSpec('sk.eyJ', DOTTED_BODY_SOURCE),
    // Addresses that are their own password
    { keywords: 'hooks.slack.com', pattern: /hooks\.slack\.com\/(?:services|workflows|triggers)\/(\w+\/[\w/]{16,})/ },
    { keywords: '/api/webhooks/', pattern: /\/api\/webhooks\/\d+\/([\w-]{20,})/ },
    { keywords: 'incomingwebhook/', pattern: /\/IncomingWebhook\/([\w/-]{20,})/ },
    {
      keywords: '/hooks/ /services/t hc-ping.com /integration/ /api/push/ /receiver/v1/ infura.io/ alchemy.com/',
      pattern:
        /(?:\/hooks|\/services\/T\w{8,12}\/B\w{8,12}|hc-ping\.com|pagerduty\.com\/integration|\/api\/push|\/receiver\/v1\/\w+|(?:infura\.io|alchemy\.com)\/v\d)\/([\w-]{20,})/,
      accept: isLikelyRandom,
    },
  ]),
  ...createPatternRules('jwt', [
    // The second form is a token that the end of the line cuts short.
    {
      keywords: 'eyj eya ewo',
      pattern:
        /(?:(?<![\w-])|(?<=\\[nt]|%[\dA-F]{2}|_))(?:e(?:yJ|yA|wo)[\w-]{10,2000}={0,2}\.[\w=-]*(?:\.[\w=-]*){1,3}(?<![\w-]{10}\.)|eyJ(?:hbGci|0eXAi|raWQi)[\w.-]{12}[\w.-]*)/,
    },
  ]),
];
