// Secrets among a command's arguments, wherever the command is shown: a prompt, history, ps, sudo's log, a unit file.
// Flags with a secret-indicating name, such as --password, are assignments and need no row here.

import { buildAlternation, createRegex, escapeRegExp, splitWordList } from '../pattern.ts';
import {
  createMatcher,
  createPatternRules,
  createProximityRule,
  createStandaloneMatcher,
  type RedactionRule,
  VALUE_SOURCE,
} from '../rule.ts';
import { isSecretName, NON_SECRET_NAME_SOURCE } from '../secret-names.ts';
import { decodeBase64Text, isPathOrUrl } from '../values.ts';
import { isMessageWord } from '../words.ts';

/** Between arguments: spaces, or the punctuation of a JSON list or an auditd record. */
const ARGUMENT_SEPARATOR_SOURCE = String.raw`(?:["'], ?|" a\d{1,3}=| {1,9})`;
const ARGUMENT_SOURCE = String.raw`(?:"[^"]{0,200}"|'[^']{0,200}'|[^\s"'-]\S{0,200})`;

/** -p VALUE, -p=VALUE */
const buildFlagSource = (flags: string) =>
  String.raw`[\s"']${buildAlternation(flags)}(?:${ARGUMENT_SEPARATOR_SOURCE}|=)(?!["']?-)${VALUE_SOURCE}`;
/** -pVALUE */
const buildAttachedFlagSource = (flags: string) =>
  String.raw`[\s"']${buildAlternation(flags)}(?![\s,]|["'][\s,\]])${VALUE_SOURCE}`;
const buildAnyFlagFormSource = (flags: string) => `${buildFlagSource(flags)}|${buildAttachedFlagSource(flags)}`;
/** -u user:VALUE */
const buildUserPasswordSource = (flags: string, between: string) =>
  String.raw`[\s"']${buildAlternation(flags)}(?:${ARGUMENT_SEPARATOR_SOURCE}|=)?(?:"[^"${between}]{0,99}${between}([^"]{1,999})"|'[^'${between}]{0,99}${between}([^']{1,999})'|[^\s"'${between}]{0,99}${between}${VALUE_SOURCE})`;
/** Before a flag that holds a secret only after `words` */
const buildLookbehindSource = (words: string) => `(?=.-)(?<=${words}.{0,300})`;
/** subcommand, some other arguments, VALUE */
const buildPositionalSource = (words: string, skipped = 0) =>
  String.raw`\s${words}(?: +-\S+){0,4}(?: +${ARGUMENT_SOURCE}){${skipped}} +(?!-)${VALUE_SOURCE}`;

/** name=VALUE, on its way into a store of secrets */
const SECRET_ENTRY_SOURCE = String.raw`(?!-|["']?(?:${NON_SECRET_NAME_SOURCE})=)(?:'[\w.-]+=([^']+)'|"[\w.-]+=([^"]+)"|[\w.-]+=${VALUE_SOURCE})`;

/** Programs, and where each takes a secret. */
const SECRET_ARGUMENTS_BY_PROGRAM: Record<string, string> = {
  'mysql mysqldump mysqladmin mysqlcheck mysqlimport mysqlbinlog mysqlshow mysqlpump mysqlsh mysqlslap mysql_upgrade mariadb mariadb-dump mariadb-admin mariabackup xtrabackup': `${buildAttachedFlagSource('-p')}|${buildPositionalSource('password')}`,
  'mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop': buildAnyFlagFormSource('-p'),
  'cqlsh mydumper myloader rabbitmqadmin couchbase-cli cypher-shell beeline': buildFlagSource('-p'),
  'redis-cli valkey-cli keydb-cli redis-benchmark': `${buildFlagSource('-a')}|${String.raw`\s(?:AUTH|auth) (?:\S+ )?${VALUE_SOURCE}\s*$`}`,
  'sqlcmd bcp osql tsql isql mosquitto_pub mosquitto_sub ipmitool': buildAnyFlagFormSource('-P'),
  'sqlplus rman expdp impdp sqlldr': String.raw`[\s"'=]\w{1,40}/("[^"]+"|[^\s"'/]+(?=@[^\s@]*(?:[\s"']|$))|[^\s"'/@]+(?=[\s"']|$))`,
  curl: buildUserPasswordSource('-[a-zA-Z]{0,5}[uU] --user --proxy-user -E --cert', ':'),
  etcdctl: `${buildUserPasswordSource('-u --user', ':')}|${buildUserPasswordSource('add', ':')}`,
  'http xh check_http': buildUserPasswordSource('-a --auth', ':'),
  ab: buildUserPasswordSource('-A -P', ':'),
  lftp: buildUserPasswordSource('-u', ','),
  'skopeo buildah podman crictl': buildUserPasswordSource('--creds --src-creds --dest-creds', ':'),
  'smbclient rpcclient smbcacls samba-tool winexe net': buildUserPasswordSource('-U --user', '%'),
  'ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldapcompare ldapmodrdn': buildAnyFlagFormSource('-w'),
  'ldappasswd slappasswd': buildFlagSource('-w -s -a'),
  sshpass: String.raw`^\S*(?: +-[ve])? *["', ]{0,4}-p(?:${ARGUMENT_SEPARATOR_SOURCE})?${VALUE_SOURCE}`,
  'docker podman nerdctl buildah skopeo helm oras crane az oc cf argocd fly': `${buildLookbehindSource('\\blogin\\b')}${buildFlagSource('-p')}`,
  'snmpwalk snmpget snmpset snmpbulkwalk snmpbulkget snmpgetnext snmptable snmptrap snmpstatus':
    buildAnyFlagFormSource('-c -A -X'),
  check_snmp: buildFlagSource('-C -A -X'),
  'racadm esxcli ipmi-sensors ipmipower ipmi-chassis ilorest wlst ncftp ncftpput ncftpget evil-winrm rdesktop useradd usermod check_mysql':
    buildFlagSource('-p'),
  'xfreerdp wfreerdp cmdkey': String.raw`\s/p(?:ass)?:${VALUE_SOURCE}`,
  openssl: String.raw`\spass:${VALUE_SOURCE}|["']pass:([^"']+)|${buildFlagSource('-k -K -hmac')}|\spasswd(?: +-salt \S+| +-(?!salt|in)\w+){0,4} +(?!-)${VALUE_SOURCE}\s*$`,
  'keytool jarsigner': buildFlagSource('-(?:src|dest)?(?:store|key)pass -new'),
  'ssh-keygen': buildFlagSource('-N -P'),
  'zip unzip': buildFlagSource('-[a-z]{0,3}P'),
  '7z 7za rar unrar': buildAttachedFlagSource('-h?p'),
  'htpasswd mosquitto_passwd': String.raw` (?<=\s-\w{0,5}b.{0,300})${VALUE_SOURCE}(?=\s*$|\s+>)`,
  rabbitmqctl: buildPositionalSource('(?:add_user|change_password|authenticate_user)', 1),
  'vault bao': `${buildPositionalSource('(?:unseal|login)')}(?<!=\\S{0,200})|\\s(?=["']?[\\w.-]{1,60}=)(?<= kv (?:put|patch) .{0,300})${SECRET_ENTRY_SOURCE}`,
  'mc mcli': `${buildPositionalSource('(?:alias set|host add|user add)', 3)}|${buildPositionalSource('user add', 2)}`,
  'ejabberdctl prosodyctl': buildPositionalSource('(?:register|change_password)', 2),
  'samba-tool': buildPositionalSource('user (?:create|add)', 1),
  doveadm: `${buildPositionalSource('auth (?:test|login)', 1)}|${buildLookbehindSource(' pw ')}${buildFlagSource('-p')}`,
  zmprov: buildPositionalSource('(?:sp|setPassword|ca|createAccount)', 1),
  qpdf: String.raw`\s--encrypt (?!-)${VALUE_SOURCE} ${VALUE_SOURCE}`,
  'crudini openstack-config': buildPositionalSource(String.raw`--set \S+ \S+ \w{0,40}(?:password|secret|token)`),
  schtasks: buildFlagSource('/rp /RP /p /P'),
  iwconfig: String.raw`\skey (?:s:|(?=[\da-fA-F-]{10}))${VALUE_SOURCE}`,
  'grafana-cli grafana': buildPositionalSource('reset-admin-password'),
  wpa_passphrase: String.raw`^\S+ +${ARGUMENT_SOURCE} +${VALUE_SOURCE}`,
  nmcli: buildPositionalSource(String.raw`(?:password|\S{0,40}\.(?:psk|password))`),
  aws: `${buildPositionalSource(String.raw`set \S{0,40}(?:secret_access_key|session_token)`)}|${buildLookbehindSource('SecureString')}${buildFlagSource('--value')}|${buildFlagSource('--value')}(?=.{0,300}SecureString)`,
  'gh az doctl': `${buildLookbehindSource('secret set')}${buildFlagSource('-b --body --value')}|${buildLookbehindSource('auth init')}${buildFlagSource('-t')}`,
  kubeadm: `${buildFlagSource('--certificate-key')}|${buildPositionalSource('token (?:create|delete)')}`,
  'kubectl oc': String.raw`--from-literal(?<=\bsecret\b.{0,999})[= ]${SECRET_ENTRY_SOURCE}`,
  'consul nomad serf': `${buildFlagSource('-encrypt')}|${buildPositionalSource('set-agent-token', 1)}`,
  'kadmin kadmin.local': buildFlagSource('-w -pw'),
  'gitlab-runner': buildFlagSource('-r -t'),
  influx: buildFlagSource('-t'),
  swaks: buildFlagSource('-ap'),
  'pk12util certutil': buildFlagSource('-W -K'),
  db2: buildPositionalSource(String.raw`user \S+ using`),
  radtest: String.raw`^\S+(?: -t \w+| -\w)* \S+ ${VALUE_SOURCE} \S+ \d+ ${VALUE_SOURCE}`,
  snyk: buildPositionalSource('auth'),
  pulumi: `(?= set .{0,300}--secret)${buildPositionalSource('set', 1)}`,
  cloudflared: buildPositionalSource('service install'),
  ngrok: buildPositionalSource('(?:add-)?authtoken'),
  'ansible-vault': buildPositionalSource('encrypt_string'),
  'ConvertTo-SecureString': String.raw`^\S+ (?:-String )?(?!-)${VALUE_SOURCE}`,
  net: String.raw`^\S+ user \S+ (?![/*])${VALUE_SOURCE}|\s/user:\S+ (?![/*])${VALUE_SOURCE}`,
  ipmitool: buildPositionalSource('user set password', 1),
  'npm yarn pnpm git composer': buildPositionalSource(
    String.raw`(?:set|config)(?: --?\w+)? \S{0,99}(?:[tT]oken|password|_auth)`,
  ),
};

/** One command of a pipeline or list. It cannot fail to match, so it never backtracks. */
const SIMPLE_COMMAND_PATTERN = /(?:"[^"]{0,999}"|'[^']{0,999}'|[^\s;]|;(?!\s)|\s(?![|;]|&&)){0,2000}/y;

/** Not a port, a file or a word of a message. */
const isSecretArgument = (value: string) =>
  !/^\d{1,5}(?::\d+)?$|^[\d.]+:\d+:\d+$|^[<>|\\]/.test(value) &&
  !isPathOrUrl(value) &&
  (!isMessageWord(value) || /^(?:public|private|secret|password)$/.test(value));

function createProgramRule([programs, source]: [string, string]): RedactionRule {
  const names = splitWordList(programs);
  let compiled: { program: RegExp; mark: ReturnType<typeof createMatcher> } | undefined;
  return {
    keywords: names.flatMap((name) =>
      name.length > 4 ? [name] : [`${name} `, `"${name}"`, `/${name}"`, `${name}.exe`],
    ),
    scanWindow(line) {
      compiled ??= {
        program: createRegex('g')`(?<![\w.-])(?:${names.map(escapeRegExp).join('|')})(?:\.exe)?(?=[ "'])`,
        mark: createMatcher('password', { pattern: new RegExp(source), accept: isSecretArgument }),
      };
      const { program, mark } = compiled;
      for (let match = program.exec(line.text); match; match = program.exec(line.text)) {
        SIMPLE_COMMAND_PATTERN.lastIndex = match.index;
        program.lastIndex = match.index + (SIMPLE_COMMAND_PATTERN.exec(line.text) as RegExpExecArray)[0].length;
        mark(line, match.index, program.lastIndex);
      }
    },
  };
}

const STDIN_SECRET_READERS_SOURCE = String.raw`(?:(?:password|token|key)-stdin|--with-token|sudo -\w*S|\bkinit\b|cryptsetup|passwd\b|secret create|secrets create|secret set|versions add|--passphrase-fd|vault login|wg pubkey)`;
const ECHO_COMMAND_SOURCE = String.raw`\b(?:echo|printf)(?: -\w+)?(?: ["']?(?:%s(?:\\n)?){1,2}["']?)? `;

const PIPED_SECRET_RULES = createPatternRules('password', [
  // A program that has no row, but is given a user and then something that is no port or word
  {
    keywords: '·-p·',
    pattern: createRegex()` (?:-[uU]|--user(?:name)?)[ =]\S{1,80} -[pP] (?!-)${VALUE_SOURCE}`,
    when: /^(?!.{0,999}\b(?:mysql|mariadb|sudo -u \S+ -p|journalctl|systemd-run|docker (?:run|create)|podman (?:run|create)))/,
    accept: (value) => isSecretArgument(value) && value.length >= 8 && !/^[\d.:,]+(?:\/\w+)?$/.test(value),
  },
  {
    keywords: 'chpasswd',
    pattern: createRegex()`(?:${ECHO_COMMAND_SOURCE}|<<< ?)(?:"[\w.-]+:([^"]{1,256})"|'[\w.-]+:([^']{1,256})'|[\w.-]+:([^\s|]{1,256}))`,
  },
  {
    keywords: 'echo printf',
    pattern: createRegex()`${ECHO_COMMAND_SOURCE}${VALUE_SOURCE}(?: ${VALUE_SOURCE})? ?\|(?![^|]{0,40}chpasswd)[^|]{0,200}?${STDIN_SECRET_READERS_SOURCE}`,
    accept: isSecretArgument,
  },
  {
    keywords: '<<<',
    pattern: createRegex()`<<< ?${VALUE_SOURCE}`,
    when: createRegex()`^(?!.*chpasswd).{0,300}?${STDIN_SECRET_READERS_SOURCE}`,
    accept: isSecretArgument,
  },
  // Decoding one that was copied from a Secret
  {
    keywords: 'base64',
    pattern: createRegex()`${ECHO_COMMAND_SOURCE}${VALUE_SOURCE} ?\| ?base64 +-+[dD]`,
    accept: (value) => /^\S{6,200}\n?$/.test(decodeBase64Text(value) ?? ''),
  },
  // Encoding a password by hand, for a Secret or a Basic header
  {
    keywords: 'base64',
    pattern: createRegex()`\b(?:echo(?: -n)?|printf) ${VALUE_SOURCE} ?\| ?base64(?! +-+[dD])`,
    accept: isSecretArgument,
  },
]);

/** The same programs, given a here-document */
const HERE_DOCUMENT_RULE = createProximityRule(
  '<<',
  createRegex()`${STDIN_SECRET_READERS_SOURCE}[^|<]{0,200}<<-? ?["']?[A-Z]+["']?$`,
  2,
  createStandaloneMatcher((value) => isSecretArgument(value) && !/^[A-Z]+$|:/.test(value)),
);

/** echo VALUE > /run/secrets/db_password */
const SECRET_FILE_WRITE_RULE: RedactionRule = {
  keywords: ['echo ', 'printf '],
  scanWindow(line) {
    const file = /(?:>|\btee) ?(?:[\w.~$-]{0,99}\/){0,9}([\w.-]{1,99}?)(?:\.txt)?\s*$/.exec(line.text.slice(-300))?.[1];
    if (file && file !== 'passwd' && isSecretName(file)) markEchoedValue(line);
  },
};
const markEchoedValue = createMatcher('password', {
  pattern: createRegex()`${ECHO_COMMAND_SOURCE}${VALUE_SOURCE} ?[>|]`,
  accept: isSecretArgument,
});

export const ARGUMENT_RULES: RedactionRule[] = [
  ...Object.entries(SECRET_ARGUMENTS_BY_PROGRAM).map(createProgramRule),
  ...PIPED_SECRET_RULES,
  HERE_DOCUMENT_RULE,
  SECRET_FILE_WRITE_RULE,
];
