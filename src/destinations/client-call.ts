import { createLiteralWord, createUnconstrainedWord, type ShellWord, sliceWord } from '../shell/word.ts';
import type { CommandInvocation } from '../tiers/command-invocation.ts';
import { truncateLabel } from '../tiers/effect.ts';
import { extractHost, isLocalAddress } from '../tiers/hosts.ts';
import type { CommandDestinations, ContactedHost, UnresolvedDestination } from './destinations.ts';
import type { CommandEnvironment } from './environment.ts';
import { listEquivalentNames } from './host-names.ts';

/** The resolution of one command line, as each client's rule sees it. */
export interface DestinationResolution {
  readonly destinations: CommandDestinations;
  /** The command line and the scripts that it runs, which may assign variables. */
  readonly sources: readonly string[];
  /** Loopback ports that it connects to. */
  readonly loopbackPorts: Set<number>;
  /** Resolves a further command that a client runs, such as a ProxyCommand. */
  resolveNested(command: string, environment: CommandEnvironment): CommandDestinations;
}

const HOST_NAME_PATTERN = /^[\p{L}\p{N}_.:-]+$/u;
const SCHEME_PORTS = new Map(Object.entries({ http: 80, https: 443 }));

/** One call of a program, with the ways in which a rule reports where it connects. */
export class ClientCall {
  constructor(
    readonly invocation: CommandInvocation,
    readonly environment: CommandEnvironment,
    /** It runs as another user or on another machine, whose variables and files are not those of `environment`. */
    readonly isOtherUserOrHost: boolean,
    readonly resolution: DestinationResolution,
  ) {}

  /** Returns the values of the space-separated option `names` among `args`, whether or not the analyser knows them. */
  getOptionValues(names: string, args = this.invocation.args): ShellWord[] {
    const values = this.invocation
      .findOptions(names)
      .flatMap(({ word, value }) => (value && args.includes(word) ? value : []));
    const optionNames = names.split(' ').filter(Boolean);
    for (const name of optionNames) {
      for (const [index, word] of args.entries()) {
        const next = args[index + 1];
        if (word.text === name && next && !next.text.startsWith('-')) values.push(next);
        else if (word.text.startsWith(`${name}=`)) values.push(sliceWord(word, name.length + 1));
        else if (name.length === 2 && word.text.startsWith(name) && !optionNames.includes(word.text))
          values.push(sliceWord(word, 2));
      }
    }
    return [...new Map(values.map((value) => [value.text, value])).values()];
  }

  /** Returns every value that variable `name` may have: from the environment, or assigned anywhere in the command. */
  getVariableValues(name: string): ShellWord[] {
    const assignment = new RegExp(
      `(?:\\b${name}=|\\bset(?: +-\\w+)+ +${name} +)((?:"[^"]*"|'[^']*'|[^\\s;&|)"'])*)`,
      'g',
    );
    const toWord = (text: string) =>
      (/[$`(]/.test(text) ? createUnconstrainedWord : createLiteralWord)(text, this.invocation.program);
    const assigned = this.resolution.sources.flatMap((source) =>
      [...source.matchAll(assignment)].map(([, value = '']) => value.replace(/["']/g, '')),
    );
    const inherited = this.invocation.context.via ? undefined : this.environment.variables.get(name);
    const isOverridden = this.invocation.context.simpleCommand?.assignments.some((each) => each.name === name);
    return [...assigned, isOverridden ? undefined : inherited].flatMap((text) => (text ? toWord(text) : []));
  }

  /** Returns the absolute path that `word` names on the shell's machine, if there is exactly one. */
  resolvePath(word: ShellWord): string | undefined {
    const [path, ...others] = word.certainty === 'literal' && !word.glob ? this.invocation.resolvePaths(word.text) : [];
    return path?.startsWith('/') && others.length === 0 && !this.invocation.context.via ? path : undefined;
  }

  /** Reads a file that the command names. If that fails, the destination is unresolved. */
  readNamedFile(word: ShellWord, kind: UnresolvedDestination['kind'] = 'host'): string | undefined {
    const path = this.resolvePath(word);
    // An empty or missing file may be one that the same command creates.
    const text = path && this.environment.files.readFile(path);
    if (!text)
      this.markUnresolved(
        kind,
        `${this.invocation.name} reads ${truncateLabel(word.text)}, which cannot be read from here`,
      );
    return text || undefined;
  }

  /** Reads a client's default configuration from the home directory. A foreign user is taken to have none. */
  readDefaultFile(relativePath: string): string {
    const { files, home } = this.environment;
    const text = this.isOtherUserOrHost ? '' : home && files.readFile(`${home}/${relativePath}`);
    if (text === undefined)
      this.markUnresolved('code', `${this.invocation.name} may take its host from ~/${relativePath}`);
    return text ?? '';
  }

  markUnresolved(kind: UnresolvedDestination['kind'], reason: string): void {
    this.resolution.destinations.unresolved.push({ kind, reason });
  }

  /** Adds the machine that has all of `names`. */
  addHost(names: readonly string[], role: Omit<ContactedHost, 'names'> = {}): void {
    const expandName = (name: string) =>
      this.invocation.context.via ? name : listEquivalentNames(name, this.environment.files);
    const all = [...new Set(names.flatMap((name) => expandName(name.toLowerCase().replace(/\.$/, ''))))];
    const remoteNames = all.filter((name) => !isLocalAddress(name));
    this.resolution.destinations.hosts.push({ names: remoteNames.length > 0 ? remoteNames : all, ...role });
  }

  /** Returns the host in a URL or in `[user@]host[:port]`. If that is not literal, the destination is unresolved. */
  parseHost(word: ShellWord, address = word.globPattern): string | undefined {
    const host = extractHost(address.replace(/^(\w+:)+(?=\w+:\/\/)|^tcp:(?!\/)/, '')).replace(
      /^\[(?=.*:)|(?<=:.*)\]$/g,
      '',
    );
    if (HOST_NAME_PATTERN.test(host)) return host;
    this.markUnresolved('host', `the host in ${truncateLabel(word.text)} is known only when it runs`);
    return undefined;
  }

  /** Adds each host of a URL, a `host[:port]` or a comma-separated list of them. */
  addAddress(word: ShellWord, defaultPorts: readonly number[] = [], role: Omit<ContactedHost, 'names'> = {}): void {
    const [, scheme = '', authority = ''] = /^(?:([\w+:]+):\/\/)?([^?#]*)/s.exec(word.globPattern) ?? [];
    if (/^(unix|file|npipe|fd)$/.test(scheme) || /^(unix:|\/|$)/.test(authority)) return;
    for (const address of (scheme ? authority.replace(/\/(?!.*:\/\/).*/s, '') : authority).split(/,(?![^{]*\})/)) {
      // A number is a port after a comma, or the value of an option that the analyser does not know.
      if (/^\d+$/.test(address)) continue;
      if (!isLocalAddress(address)) {
        const host = this.parseHost(word, address);
        if (host) this.addHost([host], role);
        continue;
      }
      const port = Number(/:(\d+)(\/|$)/.exec(address)?.[1]) || SCHEME_PORTS.get(scheme);
      this.addLoopbackPorts(port ? [port] : defaultPorts);
    }
  }

  addLoopbackPorts(ports: readonly number[]): void {
    if (!this.invocation.context.via) for (const port of ports) this.resolution.loopbackPorts.add(port);
  }
}
