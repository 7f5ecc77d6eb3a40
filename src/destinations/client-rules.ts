// Where each known program connects, beyond the hosts that the analyser reports and the URLs among its arguments.
import { createHash } from 'node:crypto';
import { dirname } from 'node:path';
import { createLiteralWord, joinWordText, type ShellWord, sliceWord } from '../shell/word.ts';
import type { ToolGroup } from '../tiers/tool-groups.ts';
import type { ClientCall } from './client-call.ts';
import { addContextsOfServer, resolveKubernetes } from './kubernetes.ts';
import { addSshHost, parseRemotePath, resolveRemoteCopy, resolveSsh } from './ssh.ts';

type ClientRule = (client: ClientCall) => void;

interface ClientHostSettings {
  /** Space-separated options whose values are addresses. */
  options: string;
  /** Variables that apply if none of those is given. */
  variables?: string[];
  defaultPort?: number;
  portOptions?: string;
}

/** Adds the addresses that a client's options or variables give, and returns whether there were any. */
function addHostSettings(
  client: ClientCall,
  { options, variables = [], defaultPort, portOptions = '' }: ClientHostSettings,
): boolean {
  const givenPorts = client.getOptionValues(portOptions).map(({ text }) => Number(text));
  const ports = (givenPorts.length > 0 ? givenPorts : [defaultPort ?? 0]).filter(Boolean);
  const given = client.getOptionValues(options);
  const words = given.length > 0 ? given : variables.flatMap((name) => client.getVariableValues(name));
  for (const word of words) client.addAddress(word, ports);
  if (words.length === 0) client.addLoopbackPorts(givenPorts.filter(Boolean));
  return words.length > 0;
}

const createHostSettingsRule =
  (settings: ClientHostSettings): ClientRule =>
  (client) =>
    void addHostSettings(client, settings);

/** For a client whose hosts are in its own configuration. With `subcommands`, only those contact any. */
const createUnresolvedConfigRule =
  (kind: 'host' | 'code', subcommands = /^/): ClientRule =>
  (client) => {
    const { name, argumentText } = client.invocation;
    if (subcommands.test(argumentText) && !/^(--version|--help|-h|version)$/.test(argumentText))
      client.markUnresolved(kind, `${name} takes its hosts from its own configuration`);
  };

function addIniHosts(client: ClientCall, text: string, isSectionUsed: (name: string) => boolean): void {
  let isUsed = false;
  for (const [, section, host] of text.matchAll(/^\s*(?:\[(.*)\]|host(?:addr)?\s*=\s*["']?([^\s"'#]+))/gm)) {
    if (section !== undefined) isUsed = isSectionUsed(section);
    else if (isUsed && host) client.addAddress(createLiteralWord(host, client.invocation.program));
  }
}

function resolvePostgres(client: ClientCall): void {
  const { invocation } = client;
  const connectionStrings = [...invocation.operands, ...client.getOptionValues('-d --dbname')];
  const getParameters = (pattern: RegExp) =>
    connectionStrings.flatMap((word) =>
      [...word.globPattern.matchAll(pattern)].map(([, shape = '']) => ({ ...word, globPattern: shape })),
    );
  const hosts = getParameters(/\bhost(?:addr)? *= *'?([^\s'&]+)/g);
  for (const host of hosts) client.addAddress(host, [5432]);
  const hasHost = hosts.length > 0 || connectionStrings.some(({ text }) => /^postgres(ql)?:\/\/[^/]/.test(text));
  const variables = hasHost ? [] : ['PGHOST', 'PGHOSTADDR'];
  addHostSettings(client, { options: '-h --host', variables, defaultPort: 5432, portOptions: '-p --port' });
  const services = [...getParameters(/\bservice *= *'?([^\s'&]+)/g), ...client.getVariableValues('PGSERVICE')];
  const [serviceFile] = client.getVariableValues('PGSERVICEFILE');
  for (const { globPattern } of services) {
    const text = serviceFile ? client.readNamedFile(serviceFile) : client.readDefaultFile('.pg_service.conf');
    if (text?.includes(`[${globPattern}]`)) addIniHosts(client, text, (section) => section === globPattern);
    else client.markUnresolved('host', `the host of PostgreSQL service ${globPattern} is not known`);
  }
  if (/\\c(onnect)?\s+\S+\s+\S/.test(invocation.argumentText))
    client.markUnresolved('host', 'psql connects again with \\connect');
  markDynamicAddresses(client, connectionStrings);
}

function resolveMysql(client: ClientCall): void {
  const settings = { options: '-h --host', defaultPort: 3306, portOptions: '-P --port' };
  if (addHostSettings(client, settings)) return;
  addHostSettings(client, { ...settings, variables: ['MYSQL_HOST'] });
  if (/--login-path\b/.test(client.invocation.argumentText))
    client.markUnresolved('host', 'the host of a MySQL login path is encrypted');
  const files = client
    .getOptionValues('--defaults-file --defaults-extra-file')
    .map((word) => client.readNamedFile(word));
  const suffix = client.getOptionValues('--defaults-group-suffix').at(-1)?.text ?? '';
  const isSectionUsed = (name: string) =>
    /^(client|mysql|mariadb)(dump|admin|-client)?$/.test(name.replace(suffix, ''));
  for (const text of [...files, client.readDefaultFile('.my.cnf')]) addIniHosts(client, text ?? '', isSectionUsed);
}

/** A word that begins with an unknown part, such as "$DATABASE_URL", could be an address. */
function markDynamicAddresses(client: ClientCall, words: readonly ShellWord[]): void {
  for (const word of words)
    if (word.certainty === 'unconstrained' && word.globPattern[0] === '*') client.parseHost(word);
}

function resolveContainerEngine(client: ClientCall): void {
  const { invocation } = client;
  const [subcommand] = [...invocation.subcommands, ...invocation.operands];
  const args = subcommand ? invocation.args.slice(0, invocation.args.indexOf(subcommand)) : invocation.args;
  const getChoice = (options: string, ...variables: string[]) => [
    ...client.getOptionValues(options, args),
    ...variables.flatMap((name) => client.getVariableValues(name)),
  ];
  const addEndpoint = (word: ShellWord) =>
    word.text.startsWith('ssh://') ? addSshHost(client, word) : client.addAddress(word);
  const endpoints = getChoice('-H --host --url', 'DOCKER_HOST', 'CONTAINER_HOST');
  for (const endpoint of endpoints) addEndpoint(endpoint);
  if (invocation.name.startsWith('podman')) {
    const isRemote =
      getChoice('-c --connection', 'CONTAINER_CONNECTION').length > 0 ||
      args.some(({ text }) => /^(-r|--remote)$/.test(text));
    if (isRemote) client.markUnresolved('host', 'podman takes that host from its own configuration');
    return;
  }
  const [directory] = getChoice('--config', 'DOCKER_CONFIG');
  const readConfig = (name: string) =>
    directory
      ? client.readNamedFile({ ...directory, text: `${directory.text}/${name}` }, 'code')
      : client.readDefaultFile(`.docker/${name}`);
  const contexts = getChoice('-c --context', 'DOCKER_CONTEXT').map(({ text }) => text);
  if (contexts.length + endpoints.length === 0)
    contexts.push(/"currentContext": *"([^"]+)"/.exec(readConfig('config.json') ?? '')?.[1] ?? 'default');
  contexts.push(
    ...client.resolution.sources.flatMap((source) => /\bdocker context use +([^\s;&|]+)/.exec(source)?.[1] ?? []),
  );
  for (const name of contexts.filter((each) => each !== 'default')) {
    const metadata = readConfig(`contexts/meta/${createHash('sha256').update(name).digest('hex')}/meta.json`);
    const endpoint = /"Host": *"([^"]+)"/.exec(metadata ?? '')?.[1];
    if (endpoint) addEndpoint(createLiteralWord(endpoint, invocation.program));
    else client.markUnresolved('host', `the host of Docker context ${name} is not known`);
  }
}

function resolveHttpClient(client: ClientCall): void {
  const { invocation } = client;
  const isHttpie = !/^(curl|wget)$/.test(invocation.name);
  const operands = isHttpie
    ? invocation.operands.filter(({ text }) => !/^[A-Z]+$/.test(text)).slice(0, 1)
    : invocation.operands;
  const usesSocket = /--(abstract-)?unix-socket\b/.test(invocation.argumentText);
  for (const word of usesSocket ? [] : [...operands, ...client.getOptionValues('--url --proxy')])
    client.addAddress(word, [80]);
  for (const { text } of operands) if (text.startsWith('https://')) addContextsOfServer(client, text);
  for (const word of client.getOptionValues('--resolve --connect-to')) {
    for (const shape of word.globPattern.split(':').filter((part) => /[^\d]/.test(part)))
      client.addAddress({ ...word, globPattern: shape });
  }
  for (const word of client.getOptionValues('-H --header')) {
    const prefix = /^host: */i.exec(word.text)?.[0];
    if (prefix) client.addAddress(sliceWord(word, prefix.length));
  }
  if (invocation.hasOption(invocation.name === 'curl' ? '-K --config' : '-i --input-file') && !isHttpie)
    client.markUnresolved('host', `${invocation.name} reads its URLs from a file`);
}

/** For probes such as `nc HOST PORT`, in which any operand but a number may be a host. */
function resolveHostOperands(client: ClientCall): void {
  const { operands } = client.invocation;
  const ports = operands.map(({ text }) => Number(text)).filter(Boolean);
  // These print only whether an address answers, so one without a name need not be quarantined.
  const role = /ping|trace|mtr/.test(client.invocation.name) ? { isGuess: true } : {};
  for (const word of operands) if (!/^[\d-]+$/.test(word.text)) client.addAddress(word, ports, role);
}

function resolveSocat(client: ClientCall): void {
  for (const word of client.invocation.operands) {
    const [, type = '', shape = ''] = /^([\w-]+):([^,]*)/.exec(word.globPattern) ?? [];
    if (/listen|-l$/i.test(type)) client.resolution.destinations.forwardedPorts.push(Number(shape));
    else if (/^(tcp|udp|sctp|openssl|ssl)/i.test(type)) client.addAddress({ ...word, globPattern: shape });
    else if (/^(exec|system|shell|socks|proxy)/i.test(type)) client.markUnresolved('code', `socat uses ${type}`);
  }
}

function resolveGit(client: ClientCall): void {
  const { invocation, environment } = client;
  const words = [...invocation.subcommands, ...invocation.operands];
  if (
    !/^(clone|fetch|pull|push|ls-remote|remote (show|update|prune)|submodule update|lfs|archive)\b/.test(
      joinWordText(words),
    )
  )
    return;
  const addRemote = (word: ShellWord) => {
    const host = parseRemotePath(word);
    if (host && /^(https?|git|ftp):\/\//.test(word.text)) client.addAddress(word);
    else if (host) addSshHost(client, host);
    return host !== undefined;
  };
  markDynamicAddresses(client, invocation.operands.slice(0, 1));
  if (invocation.operands.slice(0, 1).some(addRemote) || words[0]?.text === 'clone') return;
  let directory = client.resolvePath(invocation.createImpliedWord('.'));
  let config = directory && environment.files.readFile(`${directory}/.git/config`);
  while (config === '' && directory && directory !== '/') {
    directory = dirname(directory);
    config = environment.files.readFile(`${directory}/.git/config`);
  }
  if (!config) client.markUnresolved('code', 'the remotes of that git repository cannot be read from here');
  for (const [, url = ''] of config?.matchAll(/^\s*(?:push)?url *= *(\S+)/gm) ?? [])
    addRemote(createLiteralWord(url, invocation.program));
}

/** pssh and its like. Only a list that the command spells out is resolved. */
function resolveParallelShell(client: ClientCall): void {
  const { invocation } = client;
  const ownArgs = invocation.operands[0]
    ? invocation.args.slice(0, invocation.args.indexOf(invocation.operands[0]))
    : invocation.args;
  const lists = client.getOptionValues('-w -H --host -m', ownArgs);
  for (const word of lists)
    for (const shape of word.globPattern.split(/[, ]+/)) addSshHost(client, { ...word, globPattern: shape });
  if (lists.length === 0 || client.getOptionValues('-h -g --hosts', ownArgs).length > 0 || invocation.hasOption('-a'))
    client.markUnresolved('host', `${invocation.name} takes its hosts from a file`);
}

/** A virtual machine usually has the name of the host that runs in it. */
function addVirtualMachineNames(client: ClientCall): void {
  const { subcommands, operands } = client.invocation;
  if (!/\b(console|exec|shell|login|enter|terminal|ssh)\b/.test(joinWordText([...subcommands, ...operands]))) return;
  for (const { text } of operands) client.addHost([text.replace(/^.*[@:]/, '')], { isGuess: true });
}

function resolveSystemdClient(client: ClientCall): void {
  if (client.invocation.name === 'machinectl') addVirtualMachineNames(client);
  for (const word of client.getOptionValues('-H --host')) addSshHost(client, word);
}

function resolveCloudClient(client: ClientCall): void {
  const { invocation } = client;
  if (
    !/\b(ssh|scp|start-session|send-command|execute-command|run-command|get-console-output|get-serial-port-output|get-command-invocation)\b/.test(
      invocation.argumentText,
    )
  )
    return;
  client.markUnresolved('code', `${invocation.name} reaches an instance by its cloud name`);
}

const DATABASE_OPTIONS = '-h --host --hostname --server -S --uri --url --contact-points -host';

/** Keys are space-separated program names. */
const CLIENT_RULES: Record<string, ClientRule> = {
  'ssh autossh mosh rsh slogin rlogin': resolveSsh,
  'scp rsync sshfs': resolveRemoteCopy,
  'sftp ssh-copy-id': (client) => {
    const word = client.invocation.operands.at(-1);
    if (word) addSshHost(client, parseRemotePath(word) ?? word, client.invocation.args);
  },
  'pssh parallel-ssh pdsh clush dsh': resolveParallelShell,
  'ansible ansible-playbook salt salt-ssh': createUnresolvedConfigRule('host'),
  'terraform tofu terragrunt pulumi packer cdktf': createUnresolvedConfigRule(
    'code',
    /\b(apply|destroy|up|build|plan|refresh|deploy)\b/,
  ),
  'rclone restic borg mc mcli vagrant govc pgbackrest barman repmgr nsupdate': createUnresolvedConfigRule('code'),
  'lxc incus': (client) => {
    createUnresolvedConfigRule('code', /(^| )[\w.-]+:/)(client);
    addVirtualMachineNames(client);
  },
  'tmux screen': createUnresolvedConfigRule(
    'code',
    /\b(capture-?p(ane)?|show-?b(uffer)?|save-?b(uffer)?|hardcopy|a|at|attach(-session)?)\b|(^| )-[a-zA-Z]*[rRxA]\b/,
  ),
  'aws gcloud az doctl hcloud fly flyctl heroku scw': resolveCloudClient,
  'docker docker-compose podman podman-compose': resolveContainerEngine,
  'kubectl oc kubecolor helm helmfile stern k9s flux istioctl velero calicoctl cilium cmctl linkerd hubble':
    resolveKubernetes,
  'argocd talosctl': createUnresolvedConfigRule('code'),
  'psql pgcli pg_dump pg_dumpall pg_restore pg_basebackup pg_isready pgbench createdb createuser dropdb dropuser vacuumdb reindexdb clusterdb':
    resolvePostgres,
  'mysql mariadb mycli mysqladmin mariadb-admin mysqldump mariadb-dump mysqlshow mysqlcheck mysqlbinlog': resolveMysql,
  'redis-cli valkey-cli keydb-cli': createHostSettingsRule({
    options: '-h -u --cluster-host',
    defaultPort: 6379,
    portOptions: '-p',
  }),
  'mongosh mongo': (client) => {
    addHostSettings(client, { options: '--host', defaultPort: 27017, portOptions: '--port' });
    const [address] = client.invocation.operands;
    if (address && /[:/]|\.(?!js$)|^\*/.test(address.globPattern)) client.addAddress(address);
  },
  'cqlsh memcached-tool nc ncat netcat telnet ftp lftp ping ping6 traceroute traceroute6 tracepath mtr nmap fping arping hping3 ssh-keyscan showmount rpcinfo ntpq':
    resolveHostOperands,
  'snmpwalk snmpget grpcurl': (client) => {
    const [address] = client.invocation.operands;
    if (address) client.addAddress(address);
  },
  'curl wget http https xh': resolveHttpClient,
  socat: resolveSocat,
  git: resolveGit,
  'systemctl hostnamectl timedatectl localectl loginctl machinectl busctl systemd-analyze systemd-run':
    resolveSystemdClient,
  openssl: createHostSettingsRule({ options: '-connect -host -servername' }),
  'ipmitool ldapsearch': createHostSettingsRule({ options: '-H' }),
  'iperf iperf3': createHostSettingsRule({ options: '-c --client' }),
  'kcat kafkacat': createHostSettingsRule({ options: '-b' }),
  'rabbitmqctl rabbitmq-diagnostics rabbitmq-queues rabbitmqadmin': createHostSettingsRule({
    options: '-n --node -H --host',
  }),
  'vault bao': createHostSettingsRule({ options: '-address', variables: ['VAULT_ADDR'] }),
  consul: createHostSettingsRule({ options: '-http-addr', variables: ['CONSUL_HTTP_ADDR'] }),
  nomad: createHostSettingsRule({ options: '-address', variables: ['NOMAD_ADDR'] }),
  etcdctl: createHostSettingsRule({ options: '--endpoints', variables: ['ETCDCTL_ENDPOINTS'] }),
  virsh: (client) => {
    addHostSettings(client, { options: '-c --connect', variables: ['LIBVIRT_DEFAULT_URI'] });
    addVirtualMachineNames(client);
  },
  'cargo yarn pnpm composer conda': createUnresolvedConfigRule('code', /^(run|exec|test|dlx|bench)\b/),
  supervisorctl: createHostSettingsRule({ options: '-s --serverurl' }),
};

const GROUP_RULES: Partial<Record<ToolGroup, ClientRule>> = {
  virtualization: addVirtualMachineNames,
  databases: createHostSettingsRule({ options: DATABASE_OPTIONS }),
  datastores: createHostSettingsRule({
    options: `${DATABASE_OPTIONS} -server --bootstrap-server --broker-list --brokers --zookeeper`,
  }),
};

const RULES_BY_NAME = new Map(
  Object.entries(CLIENT_RULES).flatMap(([names, rule]) => names.split(' ').map((name) => [name, rule])),
);

/** To these groups, a URL is text. */
const TEXT_GROUPS: readonly (ToolGroup | undefined)[] = [undefined, 'files', 'text', 'processes'];

export const hasClientRule = (name: string): boolean => RULES_BY_NAME.has(name);

/** Adds where a call of a known program connects. */
export function applyClientRule(client: ClientCall, group: ToolGroup | undefined): void {
  const { invocation } = client;
  const rule = RULES_BY_NAME.get(invocation.name) ?? (group && GROUP_RULES[group]);
  rule?.(client);
  // What follows a container's or a host's name is a call of its own.
  if (TEXT_GROUPS.includes(group) || (rule && group !== 'databases' && group !== 'datastores' && group !== 'cloud'))
    return;
  for (const word of invocation.args) {
    const prefix = /^(--?[\w-]+=)?(?=[a-z][\w+:]*:\/\/)/.exec(word.globPattern)?.[0];
    if (prefix !== undefined && !/^(s3|gs|az|oci):/.test(word.globPattern.slice(prefix.length)))
      client.addAddress(sliceWord(word, prefix.length));
  }
}
