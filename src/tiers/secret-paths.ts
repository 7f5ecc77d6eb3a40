import { compareGlobs, matchSegment } from '../shell/glob.ts';
import { foldCase } from '../shell/path.ts';

const buildAnyDirectoryGlobs = (names: string) => names.split(/\s+/).map((name) => `**/${name}`);

/** Credential stores, and everything under them. Paths are compared in lower case. */
const CREDENTIAL_STORE_GLOBS = [
  ...`/etc/shadow /etc/gshadow /etc/master.passwd /etc/security/opasswd /var/backups/*shadow* /etc/ssh/ssh_host_*_key
    /etc/ssl/private /etc/pki/tls/private /etc/wireguard /etc/ipsec.secrets /etc/ppp/*-secrets /etc/mysql/debian.cnf
    /etc/kubernetes/*.conf /etc/rancher/*/*s.yaml /etc/rancher/rke2/rke2.yaml /var/lib/rancher/*/server/*token
    /etc/NetworkManager/system-connections /etc/wpa_supplicant /etc/postfix/sasl_passwd* /etc/apt/auth.conf /etc/apt/auth.conf.d
    /etc/letsencrypt/*/*/privkey* /etc/letsencrypt/accounts /etc/kubernetes/pki/*.key /etc/ceph/*.keyring
    /etc/haproxy/*.pem /etc/haproxy/*/*.pem /var/lib/kubelet/pki/*.pem
    /etc/sssd /etc/credstore /etc/pve/priv /etc/opspilot /run/secrets /var/run/secrets /run/credentials
    /var/lib/kubelet/pods/*/volumes/*secret* /proc/*/environ /proc/*/task/*/environ /proc/*/mem /dev/mem
    /dev/kmem /tmp/krb5cc_* /var/lib/cloud/instance/user-data* /var/lib/cloud/instances/*/user-data*
    /etc/kubernetes/azure.json /etc/kubernetes/cloud-config /etc/gitlab-runner/config.toml /etc/iscsi/iscsid.conf /etc/ipsec.d/private
    /etc/swanctl/private /etc/salt/pki /etc/dovecot/users /etc/davfs2/secrets /etc/msmtprc /etc/ssmtp/ssmtp.conf /etc/nslcd.conf
    /etc/rancher/*/config.yaml /etc/credstore.encrypted /etc/chrony*.keys /etc/chrony/*.keys /etc/ntp/keys /etc/exim4/passwd.client
    /var/lib/tailscale/*.state /var/lib/etcd/member /var/lib/mysql/mysql /var/lib/mysql/mysql.ibd /var/lib/mysql/master.info
    /var/lib/samba/private /var/lib/sss/db /var/lib/krb5kdc /var/kerberos/krb5kdc /var/lib/docker/swarm /var/lib/kubelet/config.json
    /var/lib/rancher/*/server/cred /var/lib/rancher/*/server/db /var/lib/grafana/grafana.db`.split(/\s+/),
  ...buildAnyDirectoryGlobs(`.ssh .gnupg .password-store .aws .azure .oci .kube .docker/config.json .dockercfg .config/gcloud
    .config/gh/hosts.yml .config/hub .config/doctl .config/hcloud .config/sops .config/containers/auth.json .config/opspilot
    .config/argocd .config/helm/registry .config/helm/repositories.yaml .config/openstack .config/op .mc/config.json .terraform.d/credentials*
    .local/state/opspilot .local/share/keyrings Library/Keychains .m2/settings.xml .gradle/gradle.properties .chef
    .env .env.* *.env .envrc .pgpass .pg_service.conf .my.cnf .mylogin.cnf .netrc .npmrc .pypirc .s3cfg .boto .terraformrc
    .git-credentials .vault-token .vault_pass* vault_pass* vault-pass* .erlang.cookie .htpasswd htpasswd .smbcredentials .passwd-s3fs
    .*_history fish_history .dbshell .mongorc.js .mongoshrc.js .rclone.conf .google_authenticator id_rsa* id_dsa* id_ecdsa* id_ed25519* *.key *.key.* *key.pem privkey* *.p12 *.pfx *.ppk *.jks
    *.keystore *.keytab *.kdbx *.keyring keyring *.ovpn *.tfstate *.tfstate.backup *.tfvars kubeconfig* *.kubeconfig
    credentials credentials.* *-credentials* *_credentials* secrets secret secrets.* secret.* *.secret *.secrets *.scrt *.password pgpass pgpass.conf *-secrets *_secrets *-secret.* *-secrets.*
    token *.token *_token *-token password password.txt passwords* *_password *-password *AdminPassword *service-account*.json *-key.json
    wp-config.php database.yml clouds.yaml *openrc *openrc.sh rclone.conf userlist.txt acme.json .tsh .pki .mozilla .minikube .talos talosconfig .acme.sh
    auth.json auth.txt authkey *keyfile* *creds creds.* *-creds.* *.passwd *.pass *.pw *.pwd *.psk *.p8 *.jwt private_keys private-keys*
    *_key *-key *_key.* *.private keys sa.json *-sa.json *service_account*.json *-ks.cfg token.* *_token.* *-token.* *_secret *_secret.* *_secrets.* *-secret password.* *_password.* *-password.*
    vault-init* vault-keys* *unseal* encryption-config* *.tfvars.json *.tfplan users.acl smbpasswd cwallet.sso`),
].map(foldCase);

/** Most stores are one name, anywhere, which is much quicker to compare with a wildcard than a whole path is. */
const isBasenameGlob = (glob: string) => /^\*\*\/[^/]+$/.test(glob);
const STORE_NAME_GLOBS = CREDENTIAL_STORE_GLOBS.filter(isBasenameGlob).map((glob) => glob.slice(3));
const STORE_PATH_GLOBS = CREDENTIAL_STORE_GLOBS.filter((glob) => !isBasenameGlob(glob));

/** What lies in or looks like a store, and is public. */
const PUBLIC_FILE_PATTERN =
  /(\.pub|\.crt|\.service|\.cer|\.csr|\.md|\.log|\/\.ssh\/(known_hosts|config|authorized_keys2?)|\/\.aws\/config|\.(example|sample|template|dist)|\/serviceaccount\/namespace|pub(lic)?[._-]?key\.pem)$/;

/** A PEM file may hold a key, unless its name or directory says that it is a certificate. */
const POSSIBLE_KEY_PEM_PATTERN =
  /^(?!\/etc\/(ssl|pki)\/|\/usr\/).*(^|\/)(?![^/]*(cert|chain|crt|crl|csr|bundle|dhparam|\bca\b))[^/]*\.pem$/;

/** Any tool may keep a login in its settings under the home directory, so only those of the plain ones are open. */
const HOME_CONFIG_PATTERN =
  /^(~|\/root|\/(home|users)\/[^/]+)\/\.(?!(bash|z|ksh|t?csh|n?vim|nano|input|screen|tmux|git|psql|sqlite|editor|top|dir)|config\/(systemd|fish|git|nvim|htop|tmux)\/)([^/]*(rc|cfg|conf|config|cnf|json|ya?ml|toml|ini)|([^/]+\/){1,3}([^/]*config|auth|settings|profiles?|hosts|connections|cli)(\.\w+)?)$/;

/** Password and key files, by their usual names. The system's list of accounts holds none. */
const CREDENTIAL_FILE_NAME_PATTERN =
  /api[_-]?key|(^|\/)g?shadow([-.~]\w*)?$|^\/etc\/[^/]+\/(.*\/)?passwd$(?<!pam\.d\/passwd)|^\/proc\/k[c*?]/;

const convertGlobToRegexSource = (glob: string) =>
  glob
    .replace(/^\*\*/, '')
    .replaceAll('.', '\\.')
    .replaceAll('*', '[^/]{0,255}')
    .replace(/^\/\[\^\/\]\{0,255\}/, '');

/** One expression for all the stores would block for several milliseconds while it compiles. */
const STORES_PER_PATTERN = 30;

export const STORE_PATTERNS = Array.from(
  { length: Math.ceil(CREDENTIAL_STORE_GLOBS.length / STORES_PER_PATTERN) },
  (_, index) => {
    const globs = CREDENTIAL_STORE_GLOBS.slice(index * STORES_PER_PATTERN, (index + 1) * STORES_PER_PATTERN);
    return new RegExp(
      `(${globs.map((glob) => (glob[0] === '/' ? '^' : '') + convertGlobToRegexSource(glob)).join('|')})(/|$)`,
    );
  },
);

/** What an administrator, an editor, a package manager or a compressor appends to the name of a copy. */
const BACKUP_SUFFIX_PATTERN =
  /(?<=[^/])(?:~|[._ -](?:bak|bkp?|backup|old|orig(?:inal)?|saved?|copy|prev(?:ious)?|new|te?mp|disabled|sw[op]|rpm(?:save|new|orig)|(?:dpkg|ucf)-[a-z]+|pac(?:save|new)|gz|bz2|xz|zst|tar|tgz|zip)\d{0,14}|[._-]\d[\dt:@]{0,20}|\.~\d+~|\.\*| \(\d+\))(?=\/|$)/gi;
/** As in `.pgpass.bak.2024-01-31.gz`, where each part of the date counts. */
const MAX_BACKUP_SUFFIXES = 8;

/** Whether a resolved path, which may hold wildcards, could be in a credential store or in a backup of one. */
export function isSecretPath(writtenPath: string, ownDirectories: readonly string[] = []): boolean {
  // Emacs saves NAME as #NAME#, and Vim as .NAME.swp.
  let path = writtenPath.replace(/(?<=^|\/)#([^/]+)#$/, '$1');
  const swappedPath = path.replace(/(?<=^|\/)\.([^/]+)\.sw[op]$/, '$1');
  if (swappedPath !== path && isStorePath(swappedPath, ownDirectories)) return true;
  for (let suffixCount = 0; suffixCount <= MAX_BACKUP_SUFFIXES; suffixCount++) {
    if (isStorePath(path, ownDirectories)) return true;
    const originalPath = path.replace(BACKUP_SUFFIX_PATTERN, '');
    if (originalPath === path) break;
    path = originalPath;
  }
  return false;
}

function isStorePath(writtenPath: string, ownDirectories: readonly string[]): boolean {
  const path = foldCase(writtenPath);
  if (ownDirectories.some((directory) => compareGlobs(path, foldCase(directory)) === 'within')) return true;
  if (PUBLIC_FILE_PATTERN.test(path)) return false;
  if (CREDENTIAL_FILE_NAME_PATTERN.test(path) || HOME_CONFIG_PATTERN.test(path)) return true;
  if (
    path.endsWith('.pem') &&
    POSSIBLE_KEY_PEM_PATTERN.test(path) &&
    !/[^A-Z/]CA[^/]*$|(^|\/)CA[^A-Z/][^/]*$/.test(writtenPath)
  )
    return true;
  // From a directory that is not known, ../ may lead to the root.
  const rooted = path.replace(/^(\.\.\/)+|^(?![/~])/, '/');
  if (STORE_PATTERNS.some((pattern) => pattern.test(rooted))) return true;
  if (
    !/[*?[]/.test(path) ||
    /^\/(var\/log|sys|proc\/(pressure|net|sys|irq|fs)|etc\/(ssl|pki\/tls)\/certs)\//.test(path)
  )
    return false;
  const wildcards = rooted.split('/').filter((name) => /[*?[]/.test(name));
  if (wildcards.some((name) => STORE_NAME_GLOBS.some((pattern) => matchSegment(name, pattern, true)))) return true;
  return STORE_PATH_GLOBS.some(
    (glob) => (glob[0] !== '/' || /^(\.\.)?\//.test(path)) && compareGlobs(rooted, glob) === 'within',
  );
}

/** Case-insensitive extended regular expressions. Every real path that `isSecretPath` accepts matches one of them. */
export function listCredentialPathPatterns(): string[] {
  const getLongestLiteral = (glob: string) => glob.split('*').reduce((a, b) => (b.length > a.length ? b : a));
  const literals = ['key', 'shadow', 'passwd', '.pem', '/dev/', '/proc/', '/#', '.swp', '.swo'];
  for (const literal of CREDENTIAL_STORE_GLOBS.map(getLongestLiteral).sort((a, b) => a.length - b.length)) {
    if (!literals.some((shorter) => literal.includes(shorter))) literals.push(literal);
  }
  return ['^(/root|/(home|users)/[^/]+)/[.]', ...literals.map((literal) => literal.replaceAll('.', '[.]'))];
}

const HOME_STORE_GLOBS = [
  '~/.ssh',
  '/root/.ssh',
  '/home/*/.ssh',
  '/Users/*/.ssh',
  '/home/*/.config/gcloud',
  '/root/.config/gcloud',
  '~/.config/gcloud',
  '~/.docker/config.json',
];

/** Whether reading everything under a directory would take in a store. The system's own are open only to root. */
export function containsCredentialStore(path: string, root: boolean, ownDirectories: readonly string[] = []): boolean {
  const system = root ? CREDENTIAL_STORE_GLOBS.filter((glob) => /^\/(etc|run|var\/run)\//.test(glob)) : [];
  return [...HOME_STORE_GLOBS, '/proc/*/environ', ...ownDirectories, ...system].some(
    (glob) => compareGlobs(foldCase(path), foldCase(glob)) === 'holds',
  );
}

/** Whether a variable or key is named as if it held a credential. */
export function isCredentialName(name: string): boolean {
  return /passw|passphrase|secret|token|credential|(api|access|private|master|auth)[_.-]?key|_key\b|(?<!proxy|cgi|wsgi|grpc)_pass\b|_pwd\b|database_url|_dsn\b/i.test(
    name,
  );
}
