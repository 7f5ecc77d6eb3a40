// OpenSSH's choice of a host. Where a condition cannot be evaluated, every outcome counts.
import { matchesPattern } from '../config/patterns.ts';
import { listLiteralNames, readSshConfig, type SshConfigSection, splitSshArguments } from '../config/ssh-config.ts';
import { createLiteralWord, type ShellWord } from '../shell/word.ts';
import { truncateLabel } from '../tiers/effect.ts';
import { isLocalAddress } from '../tiers/hosts.ts';
import type { ClientCall } from './client-call.ts';

/** A longer chain of ProxyJump hosts is a cycle, as under `Host *`. */
const MAX_JUMP_DEPTH = 4;

function matchesPatternList(patterns: readonly string[], name: string): boolean {
  const isExcluded = patterns.some((pattern) => pattern[0] === '!' && matchesPattern(pattern.slice(1), name));
  return !isExcluded && patterns.some((pattern) => matchesPattern(pattern, name));
}

function mayApply({ keyword, patterns }: SshConfigSection, names: readonly string[]): boolean {
  if (keyword === 'host') return matchesPatternList(patterns, names[0] ?? '');
  const index = patterns.findIndex((word) => /^(original)?host$/i.test(word));
  return index < 0 || names.some((name) => matchesPatternList(patterns[index + 1]?.split(',') ?? ['*'], name));
}

/** Returns the values that option `keyword` may take. The first Host section that sets it ends the search. */
function getOptionCandidates(
  sections: readonly SshConfigSection[],
  keyword: string,
  names: readonly string[],
): string[] {
  const values: string[] = [];
  for (const section of sections) {
    const value = section.options.get(keyword);
    if (value === undefined || !mayApply(section, names)) continue;
    values.push(value);
    if (section.keyword === 'host') break;
  }
  return values.filter((value) => value.toLowerCase() !== 'none');
}

/** Returns the other aliases of the machine at `hostnames`. Loopback addresses tell machines apart by port alone. */
function listOtherAliases(
  sections: readonly SshConfigSection[],
  alias: string,
  hostnames: readonly string[],
): string[] {
  return sections.flatMap((section) => {
    const hostname = section.options.get('hostname')?.toLowerCase() ?? '';
    if (!hostnames.includes(hostname)) return [];
    const names = listLiteralNames(section);
    return !isLocalAddress(hostname) || names.includes(alias) ? names : [];
  });
}

/** The command line's options as a first section, followed by the configuration files. */
function readSections(client: ClientCall, args: readonly ShellWord[]): SshConfigSection[] {
  const options = new Map<string, string>();
  const addOption = (keyword: string, value: string, word: ShellWord) => {
    if (word.certainty !== 'literal' && /^(hostname|proxy|$)/.test(keyword))
      client.markUnresolved('host', `the ssh option ${truncateLabel(word.text)} is known only when it runs`);
    else if (!options.has(keyword)) options.set(keyword, value);
  };
  for (const word of client.getOptionValues('-J', args)) addOption('proxyjump', word.text, word);
  for (const word of client.getOptionValues('-o', args)) {
    const [, keyword = '', value = ''] = /^(\w+)[\s=]+(.*)/s.exec(word.text) ?? [];
    addOption(keyword.toLowerCase(), value, word);
  }
  const commandLineSection: SshConfigSection = { keyword: 'host', patterns: ['*'], options };
  const configWord = client.getOptionValues('-F', args).at(-1);
  if (configWord?.text === 'none') return [commandLineSection];
  const { files, home } = client.environment;
  const explicitPath = configWord && client.resolvePath(configWord);
  const isReadable = home !== undefined && (configWord ? explicitPath !== undefined : !client.isOtherUserOrHost);
  const config = isReadable ? readSshConfig(files, home, explicitPath) : undefined;
  if (!config || config.unreadablePath) {
    const path = config?.unreadablePath ?? configWord?.text ?? "that user's ssh configuration";
    client.markUnresolved('code', `the host may be an alias in ${path}, which cannot be read from here`);
  }
  return [commandLineSection, ...(config?.sections ?? [])];
}

function addProxyCommand(client: ClientCall, template: string, hostname: string): void {
  const { resolution, environment } = client;
  if (!template) return client.markUnresolved('code', 'a ProxyCommand decides where ssh connects');
  const command = template.replace(/%[hn]/g, () => hostname).replace(/%p/g, '22');
  const { hosts, contexts, unresolved } = resolution.resolveNested(command, environment);
  // A proxy that is given the host's name connects to that host, whatever else it does.
  const isRelay = /%[hn]/.test(template);
  resolution.destinations.hosts.push(...hosts.map((host) => (isRelay ? { ...host, isJumpHost: true } : host)));
  resolution.destinations.contexts.push(...contexts);
  if (!isRelay) resolution.destinations.unresolved.push(...unresolved);
}

function addConfiguredHost(client: ClientCall, word: ShellWord, sections: SshConfigSection[], depth: number): void {
  const alias = client.parseHost(word);
  if (!alias) return;
  const hostnames = getOptionCandidates(sections, 'hostname', [alias]).map((value) =>
    (splitSshArguments(value)[0] ?? '').replaceAll('%h', () => alias).toLowerCase(),
  );
  const names = [alias, ...hostnames];
  const getValues = (keyword: string) => getOptionCandidates(sections, keyword, names);
  const canonicalNames = getValues('canonicaldomains')
    .flatMap(splitSshArguments)
    .flatMap((domain) => names.filter((name) => !name.includes('.')).map((name) => `${name}.${domain}`));
  const otherAliases = listOtherAliases(sections, alias, hostnames.length > 0 ? hostnames : [alias.toLowerCase()]);
  client.addHost([...names, ...canonicalNames, ...otherAliases], depth > 0 ? { isJumpHost: true } : {});
  if (isLocalAddress(names.at(-1) ?? '')) {
    const ports = [...client.getOptionValues('-p -P').map(({ text }) => text), ...getValues('port')];
    client.addLoopbackPorts(ports.map(Number).filter(Boolean));
  }
  for (const template of getValues('proxycommand')) addProxyCommand(client, template, names.at(-1) ?? alias);
  // A jump host is reached without the command line's options.
  for (const jump of depth < MAX_JUMP_DEPTH ? getValues('proxyjump').flatMap((list) => list.split(',')) : []) {
    addConfiguredHost(client, createLiteralWord(jump, word), depth === 0 ? sections.slice(1) : sections, depth + 1);
  }
}

/** Adds the host that ssh reaches for `[user@]host`, given the ssh options in `args`. */
export function addSshHost(client: ClientCall, word: ShellWord, args: readonly ShellWord[] = []): void {
  addConfiguredHost(client, word, readSections(client, args), 0);
}

/** `-L [bind:]port:host:port` and `-W host:port` reach a further host. */
function addForwardedHosts(client: ClientCall, args: readonly ShellWord[]): void {
  const { forwardedPorts } = client.resolution.destinations;
  for (const word of client.getOptionValues('-L -W -D', args)) {
    const parts = word.globPattern.match(/\[[^\]]*\]|[^:]+/g) ?? [];
    const [localPort, host] = [Number(parts.at(parts.length > 2 ? -3 : -1)), parts.at(-2)];
    if (localPort) forwardedPorts.push(localPort);
    if (host && !isLocalAddress(host) && !/^\d+$/.test(host)) client.addAddress({ ...word, globPattern: host });
  }
}

/** For ssh and the programs that share its arguments. */
export function resolveSsh(client: ClientCall): void {
  const { args, operands } = client.invocation;
  const [host, remoteCommand] = operands;
  if (!host || client.invocation.hasOption('-G -V -Q')) return;
  const ownArgs = remoteCommand ? args.slice(0, args.indexOf(remoteCommand)) : args;
  addSshHost(client, host, ownArgs);
  addForwardedHosts(client, ownArgs);
}

/** Returns the `[user@]host` of `[user@]host:path`, or undefined for a local path. */
export function parseRemotePath(word: ShellWord): ShellWord | undefined {
  const shape = /^(?:\w+:\/\/[^/]+|(?:[^/:@]*@)?(?:\[[^\]]*\]|[^/:]+)(?=:))/.exec(word.globPattern)?.[0];
  return shape === undefined ? undefined : { ...word, globPattern: shape };
}

/** For scp, rsync and sshfs, whose operands are local or remote paths. */
export function resolveRemoteCopy(client: ClientCall): void {
  const { invocation } = client;
  const remoteShell = client.getOptionValues('-e --rsh').at(-1);
  const shellArgs =
    remoteShell && splitSshArguments(remoteShell.text).map((text) => ({ ...remoteShell, text, globPattern: text }));
  for (const word of invocation.operands) {
    const host = parseRemotePath(word);
    if (host) {
      addSshHost(client, host, invocation.name === 'rsync' ? shellArgs : invocation.args);
      // A copy into a directory keeps its name.
      if (word !== invocation.operands.at(-1))
        client.resolution.destinations.writtenPaths.push(word.text.replace(/^[^/]*?:/, ''));
    } else if (word.certainty === 'unconstrained' && word.globPattern.startsWith('*'))
      client.markUnresolved('code', `${truncateLabel(word.text)} could name a remote path`);
  }
}
