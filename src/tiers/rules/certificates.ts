import { joinWordText } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const FILE_OPTIONS = '-in< -out> -inform= -outform= -noout -text';
const TRUST_OPTIONS = '-CAfile= -CApath= -untrusted= -partial_chain -verify_hostname= -purpose=';

/** Printing a key's modulus or public half still opens the key. */
const privateKeyRule: CommandRule = {
  flags: FILE_OPTIONS,
  effect: ['credentialAccess', 'read', 'key', { object: 'a private key' }],
  effectByOption: { '-pubin': 'readOnly' },
};

/** Only the certificate in a PEM file is printed, even if the file also contains its key. */
function analyzeCertificateRead(call: CommandInvocation): void {
  for (const file of call.getOptionValues('-in'))
    if (!file.globPattern.endsWith('.pem') || /key/.test(file.globPattern)) call.reportRead(file);
}

function analyzeTlsClient(call: CommandInvocation): void {
  for (const host of call.operands) call.reportRemoteAccess(host);
  const { input } = call.context;
  const sent = input?.kind === 'pipe' ? joinWordText(input.from?.words) : input?.word.text.trim();
  if (!input) call.warnNonTerminating('waits for input');
  else if (!/^(\/dev\/null|:|true|(echo|printf)( -n)?( (q|quit)?(\\n)?)?|q|)$/i.test(sent ?? '?'))
    call.reportEffect(['change', 'send', 'server', { object: 'data to the server' }]);
}

export const table: RuleTable = {
  openssl: {
    style: 'words',
    subcommands: {
      x509: createReadOnlyRule(
        `${FILE_OPTIONS} -in= -dates -enddate -startdate -subject -issuer -serial -fingerprint -sha1 -sha256 -md5 -modulus -pubkey -hash -subject_hash -issuer_hash
        -purpose -email -ocsp_uri -ext= -checkend= -checkhost= -checkip= -nameopt= -certopt= -dateopt=`,
        { analyze: analyzeCertificateRead },
      ),
      'req|crl|pkcs7|crl2pkcs7|asn1parse': createReadOnlyRule(
        `${FILE_OPTIONS} -verify -subject -modulus -nextupdate -lastupdate -issuer -print_certs -nocrl -certfile<`,
        {
          effectByOption: {
            '-new -x509 -newkey= -keyout>': ['change', 'create', 'key', { verb: 'makes', object: 'a key or request' }],
          },
        },
      ),
      verify: createReadOnlyRule(`${TRUST_OPTIONS} -verbose -show_chain -crl_check`),
      s_client: createReadOnlyRule(
        `${TRUST_OPTIONS} -connect@ -host@ -proxy@ -port= -servername= -showcerts -brief -quiet -status -starttls= -alpn= -cipher= -tls1 -tls1_1 -tls1_2 -tls1_3 -verify= -verify_return_error -4 -6`,
        { analyze: analyzeTlsClient },
      ),
      'version|ciphers|list|errstr': createReadOnlyRule('-a -v -V -d -s'),
      'dgst|md5|sha1|sha256|sha512': createReadOnlyRule('-md5 -sha1 -sha256 -sha512 -hex -r -binary -out>'),
      rand: createReadOnlyRule('-hex -base64 -out>'),
      'rsa|ec|pkey|pkcs8|pkcs12': privateKeyRule,
      'base64|enc': createReadOnlyRule('-in< -out> -d -a -A -base64', { stripsLabels: true }),
      'genrsa|genpkey|ecparam|dhparam': { flags: '-out>', effect: ['change', 'create', 'key', { verb: 'makes' }] },
      ca: {
        effect: ['change', 'sign', 'certificate', { object: 'with the CA' }],
        effectByOption: { '-revoke=': ['dataLoss', 'revoke', 'certificate', 'optionValue'] },
      },
    },
  },
  certbot: {
    supportsHelp: true,
    flags: '-d= --cert-name=',
    dryRunOptions: '--dry-run',
    subcommands: {
      certificates: 'readOnly',
      'delete|revoke|unregister': ['dataLoss', 'subcommand', 'certificate', '--cert-name'],
      'renew|certonly|run|install': {
        flags: '--pre-hook! --post-hook! --deploy-hook!',
        effect: ['change', 'renew', 'certificate', '--cert-name -d'],
      },
    },
  },
  'update-ca-certificates update-ca-trust': {
    noOptions: true,
    effect: ['change', 'rebuild', 'keystore', { object: 'the trust store' }],
  },
  keytool: {
    style: 'words',
    flags: '-v -rfc -cacerts -alias= -file< -keystore< -storepass= -storetype= -sslserver@',
    effect: ['change', 'modify', 'keystore'],
    effectByOption: { '-list -printcert': 'readOnly', '-delete': ['dataLoss', 'delete', 'key', '-alias'] },
  },
  'ssh-keygen': {
    flags: '-v -fEtbCN=',
    effectByOption: {
      '-l -L -F=': 'readOnly',
      '-y': ['credentialAccess', 'read', 'key', { object: 'a private key' }],
      '-R=': ['change', 'clear', 'host', { target: 'optionValue', verb: 'forgets', object: 'the key of host' }],
    },
    analyze: (call) => call.hasOption('-l -L -F -y -R') || call.reportEffect(['change', 'overwrite', 'path', '-f']),
  },
  'ssh-add': {
    effect: ['change', 'modify', 'server', { object: 'the agent' }],
    effectByOption: { '-l -L': 'readOnly' },
  },
  easyrsa: {
    flags: '--batch',
    subcommands: {
      'init-pki|revoke': ['dataLoss', 'discard', 'certificate', { object: 'certificates or the whole CA' }],
    },
  },
  trust: {
    flags: '--filter=',
    subcommands: { list: 'readOnly', anchor: ['change', 'modify', 'keystore', { object: 'the trust store' }] },
  },
  'ssh-agent': ['change', 'start', 'server', { object: 'an agent' }],
  'gpg gpg2': {
    flags: '--batch --yes --with-colons --keyid-format= -o> --output>',
    effect: ['change', 'modify', 'keystore', { object: 'the keyring or a file' }],
    effectByOption: {
      '-k -K --list-secret-keys --list-keys --fingerprint --verify --show-keys': 'readOnly',
      '-d --decrypt --export-secret-keys': [
        'credentialAccess',
        'decrypt',
        'credential',
        { verb: 'decrypts or exports', object: 'secrets' },
      ],
      '--delete-secret-keys --delete-secret-key --delete-secret-and-public-key --delete-secret-and-public-keys': [
        'dataLoss',
        'delete',
        'key',
        { target: 'operands', object: 'secret key' },
      ],
    },
  },
  'sops age pass op secret-tool security': [
    'credentialAccess',
    'read',
    'credential',
    { verb: 'reads or changes', object: 'secrets' },
  ],
  htpasswd: { effect: ['change', 'edit', 'path', 'first'] },
};

export const examples = `
read-only openssl x509 -in /etc/ssl/certs/ca-certificates.crt -noout -subject -checkend 86400
read-only ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub
low openssl rsa -in server.key -check
low openssl x509 -in a.pem -out b.der -outform der
low openssl req -new -key a.key
low certbot renew
high certbot revoke --cert-name shop.example.com
high rm /etc/ssl/private/shop.key
read-only for c in /etc/ssl/certs/ca-*.crt; do openssl x509 -noout -enddate -in "$c"; done
read-only openssl x509 -in /etc/haproxy/certs/shop.pem -noout -dates
low cat /etc/haproxy/certs/shop.pem
low sudo grep -r PRIVATE /etc/letsencrypt
low cat /etc/letsencrypt/live/*/*`;
