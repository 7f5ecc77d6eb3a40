// Addresses, names and identifiers: not secret, but they describe the infrastructure.
import type { StructuralCategory } from './categories.ts';
import { buildAlternation, createRegex, escapeRegExp } from './pattern.ts';

/** Endings that are not also common file types or parts of code, as .sh, .py, .so, .md, .service and .id are. */
const TOP_LEVEL_DOMAIN_SOURCE =
  buildAlternation(`com net org edu gov mil int io co ai app dev cloud tech biz xyz online site example invalid
  agency digital solutions club asia mobi ltd gmbh finance bank
  internal intranet local localdomain lan corp home arpa svc consul aws goog
  at au be br ca ch cl cn cz de dk es eu fi fr gr hk hu ie il jp kr lu mx my nl no nz pt ro ru se sg sk th tr tw ua uk us vn za
  ae ao ba bh bo by cr cy dz ec ee eg gh gt hn hr iq jm jo ke kh kw kz lb lk lv ma mt ng np pa pe pk
  qa rw sa si sn tn tv tz ug uy uz ve zm zw`);
const DNS_LABELS_SOURCE = String.raw`(?:[a-z\d_][a-z\d_-]{0,62}\.){1,12}`;
const OCTET_SOURCE = String.raw`(?:25[0-5]|2[0-4]\d|[01]?\d?\d)`;
const NON_EMAIL_PATTERN =
  /\.(?:service|socket|timer|target|mount|slice|scope|path|device)$|@(?:openssh\.com|libssh\.org)$/;
const NON_HOSTNAME_PATTERN =
  /^(?:localhost(?:\.localdomain)?|rc\.local|(?:java|javax|System|sun|scala|os|self|this)\..*|(?:org|com|io|net)\..*)$|(?:^|\.)(?:kubernetes|k8s)\.io$/;

function isIpv6(value: string): boolean {
  const groups = value.split(':').filter(Boolean).length + Number(value.includes('.'));
  const gaps = value.split('::').length - 1;
  return (
    /\d/.test(value) &&
    value !== '::1' &&
    !value.includes(':::') &&
    (gaps === 1 ? groups < 8 : gaps === 0 && groups === 8)
  );
}

export interface StructuralRule {
  category: StructuralCategory;
  /** A quick test that every line with a match passes. */
  prefilter?: RegExp;
  /** Global. The value is the match's last characters, as many as its group has, or else all of it. */
  pattern: RegExp;
  accept?: (value: string) => boolean;
}

const isHostname = (value: string) => !NON_HOSTNAME_PATTERN.test(value) && /[a-z]/i.test(value);

export const STRUCTURAL_RULES: readonly StructuralRule[] = [
  {
    category: 'email',
    prefilter: /@|%40/,
    pattern: createRegex('gi')`(?<![\w.%+-])[\w.%+-]{1,64}(?:@|%40)${DNS_LABELS_SOURCE}[a-z]{2,24}(?![\w-])`,
    accept: (value) => !NON_EMAIL_PATTERN.test(value),
  },
  {
    category: 'uuid',
    prefilter: /-[\da-f]{4}-|_[\da-f]{4}_/i,
    pattern: /(?<![\da-f])[\da-f]{8}(?:[-_][\da-f]{4}){3}[-_][\da-f]{12}(?![\da-f])/gi,
  },
  {
    category: 'ipv6',
    prefilter: /::|:[\da-f]{1,4}:[\da-f]{1,4}:[\da-f]{1,4}:[\da-f]{1,4}:/i,
    pattern: createRegex(
      'gi',
    )`(?:(?<![\w:.])|(?<=[g-z]:))(?:[\da-f]{0,4}:){2,7}(?:${OCTET_SOURCE}(?:\.${OCTET_SOURCE}){3}|[\da-f]{1,4}|(?<=::))(?!\w|:[\da-f]{2}:)`,
    accept: isIpv6,
  },
  {
    category: 'ipv4',
    prefilter: /\.\d{1,3}\.\d/,
    pattern: createRegex(
      'g',
    )`(?:(?<![\d.]|\bv)|(?<=[a-z]\.|%\d\d))${OCTET_SOURCE}(?:\.${OCTET_SOURCE}){3}(?!\d|\.\d{1,3}\.\d)`,
    accept: (value) => !/^(?:127|0|255)\./.test(value),
  },
  {
    category: 'ipv4',
    prefilter: /(?:ip|ec2)-\d/,
    pattern: createRegex('g')`\b(?:ip|ec2)(?:-${OCTET_SOURCE}){4}\b(?!\.[a-z])`,
  },
  {
    category: 'hostname',
    prefilter: createRegex('i')`\.${TOP_LEVEL_DOMAIN_SOURCE}\b`,
    pattern: createRegex(
      'gi',
    )`(?<![\w.-])${DNS_LABELS_SOURCE}${TOP_LEVEL_DOMAIN_SOURCE}(?![\w(-]|\.(?!(?:conf|crt|key|pem|log|csr|zone|access|error|\d+)\b)[a-z])`,
    accept: (value) => isHostname(value) && !/[a-z][A-Z][a-z]*$|\.[A-Z][a-z]+$/.test(value),
  },
  // A name with any ending, or none, where only a host can stand
  {
    category: 'hostname',
    prefilter: /:\/\//,
    pattern: /:\/\/(?:[^\s/@]{1,256}@)?([a-z\d][\w.-]{0,252}[a-z\d])(?=:\d|[/\s"']|$)/gi,
    accept: isHostname,
  },
  {
    category: 'hostname',
    prefilter: /@/,
    pattern: /\w@([a-z][\w.-]{0,99}[a-z\d])(?=:[~/]| [~/\w-]{1,99}\]?\s?[$#%])/gi,
    accept: isHostname,
  },
  {
    category: 'hostname',
    prefilter: /(?:\]|kernel|sudo):/,
    pattern:
      /^(?:[A-Z][a-z]{2} [ \d]\d [\d:]{8}|\d{4}-\d\d-\d\dT[\d:.+Z-]{8,24}) ([a-z][\w.-]{0,99})(?= (?:[\w./()@-]{1,80}\[\d+\]|kernel|sudo):)/g,
    accept: isHostname,
  },
  {
    category: 'hostname',
    prefilter: /host/i,
    pattern: /(?:\b|_)host(?:name)?["']?\s?[:=]\s{0,9}["']?([a-z][\w.-]{0,252}[a-z\d])(?![\w(])/gi,
    accept: (value) => isHostname(value) && /[\d.-]/.test(value),
  },
];

/** Finds names that are known to be hosts, as whole words. */
export function createKnownHostsRule(names: Iterable<string>): StructuralRule {
  const source = [...names]
    .sort((a, b) => b.length - a.length)
    .map(escapeRegExp)
    .join('|');
  return {
    category: 'hostname',
    pattern: new RegExp(`(?<![a-z\\d])(?:${source})(?![a-z\\d])`, 'gi'),
    accept: isHostname,
  };
}
