// Cases are blocks of text in cases/*.txt. «kind|filter» is a secret and ‹kind› a harmless value, both drawn at run time.
import { readdirSync, readFileSync } from 'node:fs';

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const [UPPER, DIGITS] = [LOWER.toUpperCase(), '0123456789'];
const ALNUM = LOWER + UPPER + DIGITS;
const ALPHABETS = {
  alnum: ALNUM,
  letters: LOWER + UPPER,
  lower: LOWER + DIGITS,
  upper: UPPER + DIGITS,
  digits: DIGITS,
  otp: `${UPPER}234567`,
  hex: `${DIGITS}abcdef`,
  upperhex: `${DIGITS}ABCDEF`,
  urlsafe: `${ALNUM}-_`,
  mime: `${ALNUM}+/`,
  crypt: `${ALNUM}./`,
  django: `${LOWER}${DIGITS}!@#$%^&*(-_=+)`,
};
const WORDS = 'anchor bramble copper drizzle ember fennel goblin harbor juniper kettle marmot nutmeg parsnip'.split(
  ' ',
);

/** In a shape, <hex8> is drawn like any other kind. */
const SHAPES = {
  uuid: '<hex8>-<hex4>-4<hex3>-9<hex3>-<hex12>',
  sha512crypt: '$6$<crypt16>$<crypt86>',
  yescrypt: '$y$j9T$<crypt22>$<crypt43>',
  bcrypt: '$2b$12$<crypt53>',
  apr1: '$apr1$<crypt8>$<crypt22>',
  ssha: '{SSHA}<bytes24>',
  scram: 'SCRAM-SHA-256$4096:<bytes16>$<bytes32>:<bytes32>',
  cisco7: '09<upperhex20>',
  junos9: '$9$<alnum30>',
  aws_key_id: 'AKIA<upper16>',
  aws_secret: '<mime40>',
  azure_client: '<alnum3>8Q~<urlsafe34>',
  ceph: 'AQ<mime35>A==',
  kubeadm: '<lower6>.<lower16>',
  k3s: 'K10<hex64>::server:<hex32>',
  github: 'ghp_<alnum36>',
  github_oauth: 'gho_<alnum36>',
  github_app: 'ghs_<alnum36>',
  aws_session: 'IQoJb3JpZ2luX2Vj<bytes200>',
  pod_suffix: '7d9f<lower5>-<lower5>',
  colon_fingerprint: Array(20).fill('<upperhex2>').join(':'),
  anthropic: 'sk-ant-api03-<urlsafe95>',
  openai: 'sk-proj-<urlsafe120>',
  stripe: 'sk_live_<alnum60>',
  huggingface: 'hf_<letters34>',
  npm: 'npm_<alnum36>',
  pypi: 'pypi-AgE<urlsafe120>',
  sendgrid: 'SG.<urlsafe22>.<urlsafe43>',
  tailscale: 'tskey-auth-<alnum16>-<alnum32>',
  terraform: '<alnum14>.atlasv1.<alnum64>',
  vault: 'hvs.<urlsafe90>',
  vault_root: 'hvs.<alnum24>',
  doppler: 'dp.st.dev.<alnum43>',
  grafana: 'glsa_<alnum32>_<hex8>',
  dockerhub: 'dckr_pat_<urlsafe27>',
  google_oauth: 'ya29.<urlsafe140>',
  google_refresh: '1//0<urlsafe90>',
  google_client: 'GOCSPX-<urlsafe28>',
  slack_webhook: 'https://hooks.slack.com/services/T<upper9>/B<upper9>/<alnum24>',
  jwt: 'eyJhbGciOiJIUzI1NiJ9.eyJ<urlsafe60>.<urlsafe43>',
  jwt_rsa: 'eyJhbGciOiJSUzI1NiJ9.eyJ<urlsafe90>.<urlsafe342>',
};
/** The label, the first characters and the size of each armoured kind. */
const ARMOURED = {
  pem_rsa: ['RSA PRIVATE KEY', 'MIIEowIBAAKCAQEA', 1178],
  pem_pkcs8: ['PRIVATE KEY', 'MIIEvQIBADANBgkq', 1205],
  pem_ec: ['EC PRIVATE KEY', 'MHcCAQEE', 115],
  pem_openssh: ['OPENSSH PRIVATE KEY', 'b3BlbnNzaC1rZXktdjEA', 280],
  pem_encrypted: ['ENCRYPTED PRIVATE KEY', 'MIIF', 1300],
  certificate: ['CERTIFICATE', 'MIIBszCCAVmgAwIB', 430],
};

export function generator(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = (items) => items[below(items.length)];
  const from = (alphabet, length) => Array.from({ length }, () => pick(alphabet)).join('');
  const password = (marks) =>
    pick([
      `${pick(WORDS)}${pick(WORDS)}`,
      `${pick(WORDS)}${pick(marks)}${from(DIGITS, 3)}`,
      `Q${from(ALNUM + marks, 15)}z`,
    ]);
  const chosen = {
    password: () => password('!@%^*_-+.'),
    password_shell: () => password('@%_-+.'),
    password_url: () => password('!*_-.~'),
    password_quoted: () => password('!@#$%^&*()=;,:?/'),
    passphrase: () => `${pick(WORDS)} ${pick(WORDS)} ${pick(WORDS)}`,
  };
  return function draw(kind) {
    if (kind in chosen) return chosen[kind]();
    if (kind in SHAPES) return SHAPES[kind].replace(/<(\w+)>/g, (_, part) => draw(part));
    if (kind in ARMOURED) {
      const [label, lead, size] = ARMOURED[kind];
      return `-----BEGIN ${label}-----\n${wrap(lead + draw(`bytes${size}`), 64)}\n-----END ${label}-----`;
    }
    const [, name, size] = /^([a-z]+)(\d+)$/.exec(kind);
    if (name !== 'bytes') return from(ALPHABETS[name], Number(size));
    return Buffer.from(Array.from({ length: Number(size) }, () => below(256))).toString('base64');
  };
}

const wrap = (text, width) => text.match(new RegExp(`.{1,${width}}`, 'g')).join('\n');
const FILTERS = {
  b64: (text, lead) => Buffer.from(lead + text).toString('base64'),
  url: encodeURIComponent,
  json: (text) => text.replaceAll('\n', '\\n'),
  oneline: (text) => text.replaceAll('\n', ' '),
  head: (text, count) => text.split('\n').slice(0, count).join('\n'),
  tail: (text, count) => text.split('\n').slice(-count).join('\n'),
  indent: (text, width) => text.replaceAll('\n', `\n${' '.repeat(width)}`),
  prefix: (text, prefix) =>
    text
      .split('\n')
      .map((line, index) => prefix.replace('%n', index + 1) + line)
      .join('\n'),
  wrap,
};

/** `secrets` are the pieces that must go, and `kept` the words that must stay. */
export function fill(template, seed) {
  const draw = generator(seed);
  const [labelled, secrets] = [{}, []];
  const withHarmless = template.replace(/([«‹])(.*?)[»›]/g, (_, role, slot) => {
    const [name, ...filters] = slot.split('|');
    if (!name.includes('#') || !labelled[name]) labelled[name] = draw(name.split('#')[0]);
    let value = labelled[name];
    let secret = value;
    for (const filter of filters) {
      const [, step, argument] = /^(\w+):?(.*)/.exec(filter);
      value = FILTERS[step](value, argument);
      if (step === 'b64' || step === 'url')
        secret = value.slice(step === 'b64' ? Math.ceil((argument.length * 4) / 3) : 0);
    }
    if (role === '‹') return value;
    secrets.push(...(secret.replace(/-----.*|^https:.*services/g, '').match(/.{8}/g) ?? []));
    return `«${value}»`;
  });
  const harmless = withHarmless.replace(/«[^»]*»/g, '\n');
  return {
    text: `${withHarmless.replace(/[«»]/g, '')}\n`,
    secrets: secrets.filter((piece) => !harmless.includes(piece)),
    kept: withHarmless.replace(/\S*«[^»]*»\S*/g, ' ').match(/\S+/g) ?? [],
  };
}

const directory = new URL('cases/', import.meta.url);
export const TEMPLATES = readdirSync(directory).flatMap((file) =>
  readFileSync(new URL(file, directory), 'utf8').replace(/\n$/, '').split('\n\n'),
);
