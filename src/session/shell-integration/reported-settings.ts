// The client settings that a shell's hook reports, because they decide which host a command contacts.

/** A value is reported without any `user:password@` in it. */
export const REPORTED_VARIABLES = [
  'PATH',
  'CDPATH',
  'AWS_PROFILE',
  'CLOUDSDK_ACTIVE_CONFIG_NAME',
  'KUBECONFIG',
  'HELM_KUBECONTEXT',
  'HELM_KUBEAPISERVER',
  'DOCKER_HOST',
  'DOCKER_CONTEXT',
  'DOCKER_CONFIG',
  'CONTAINER_HOST',
  'CONTAINER_CONNECTION',
  'PGHOST',
  'PGHOSTADDR',
  'PGSERVICE',
  'PGSERVICEFILE',
  'MYSQL_HOST',
  'VAULT_ADDR',
  'CONSUL_HTTP_ADDR',
  'NOMAD_ADDR',
  'ETCDCTL_ENDPOINTS',
  'LIBVIRT_DEFAULT_URI',
] as const;

/** Shell globs. /etc/hosts is last, since it can be the longest. */
export const REPORTED_FILES = [
  '~/.ssh/config',
  '~/.ssh/conf*.d/*',
  '/etc/ssh/ssh_config',
  '/etc/ssh/ssh_config.d/*',
  '~/.docker/config.json',
  '~/.pg_service.conf',
  '~/.my.cnf',
  '/etc/resolv.conf',
  '/etc/hosts',
] as const;

/** A report with this many lines was truncated. */
export const MAX_REPORTED_LINES = 4000;

/** The parts of those files that name hosts. The arguments of a ProxyCommand can hold a password, and are left out. */
const REPORTED_TEXT_PATTERN = [
  '^[[:space:]]*(host|hostname|hostaddr|port|include|proxyjump|canonical[a-z]*|search|domain)[[:space:]=].*',
  '^[[:space:]]*(match([[:space:]]+(original)?host[[:space:]]+[^[:space:]]+)?|proxycommand)',
  '"currentContext": *"[^"]*"',
  '^[[].*',
  '^[0-9a-f]*[.:][0-9a-f.:]*[[:space:]].*',
].join('|');

/** An sh script that prints `files`, then `file PATH:TEXT` for each of those parts. */
export const FILE_REPORT_SCRIPT = `echo files; grep -sHoiE '${REPORTED_TEXT_PATTERN}' ${REPORTED_FILES.join(' ')} | sed 's/^/file /; ${MAX_REPORTED_LINES}q'`;

/** Returns the text of each file in the output of FILE_REPORT_SCRIPT, or undefined if that is absent or truncated. */
export function parseFileReport(facts: string): Map<string, string> | undefined {
  const lines = [...facts.matchAll(/^file ([^:\n]*):(.*)$/gm)];
  if (!/^files$/m.test(facts) || lines.length >= MAX_REPORTED_LINES) return undefined;
  const files = new Map<string, string>();
  for (const [, path = '', text] of lines) files.set(path, `${files.get(path) ?? ''}${text}\n`);
  return files;
}
