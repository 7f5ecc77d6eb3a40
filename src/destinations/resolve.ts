// The one resolver of the hosts and clusters that a command may contact. It reads files, and runs nothing.
import { LOCAL_FILES } from '../config/file-reader.ts';
import { quoteWord } from '../shell/quote.ts';
import { analyzeCommand } from '../tiers/analyze.ts';
import { truncateLabel } from '../tiers/effect.ts';
import type { AnalysisFindings, InvocationRecord } from '../tiers/findings.ts';
import { findRule } from '../tiers/registry.ts';
import { ClientCall, type DestinationResolution } from './client-call.ts';
import { applyClientRule, hasClientRule } from './client-rules.ts';
import { type CommandDestinations, mergeDestinations } from './destinations.ts';
import type { CommandEnvironment } from './environment.ts';
import { listMentionedDestinations } from './mentions.ts';
import { findOnPath, readShellScript, substituteArguments } from './scripts.ts';

/** Scripts and proxy commands read for one command, however they nest. */
const MAX_NESTED_SOURCES = 16;
/** A longer line is a paste, and analysing it would delay the keys that follow. */
const MAX_COMMAND_LENGTH = 32 << 10;

const USER_SWITCH_PROGRAM_PATTERN = /^(sudo|doas|pkexec|run0|su|runuser|gosu|su-exec|setuidgid|chroot|nsenter)$/;
/** What the analyser cannot see of these is data for a host that they name, and not code. */
const DATA_TRANSFER_PROGRAM_PATTERN = /^(nc|ncat|netcat|socat|sftp|telnet|ftp)$/;
const WRITE_VERB_PATTERN = /^(overwrites|appends|writes|copies|moves|creates|saves|downloads)$/;
/** An unknown subcommand of these groups is a plugin, an alias or a project's script. */
const EXTENSIBLE_GROUP_PATTERN = /^(packages|remote|git|kubernetes|provisioning)$/;
const SHELL_INTERPRETER_PATTERN = /^((ba|da|k|z|a)?sh|source|\.)$/;
/** A known program in one of these is taken to be what its name says, and not a wrapper. */
const SYSTEM_PATH_PATTERN = /^\/(usr\/|opt\/homebrew\/|snap\/)?s?bin\//;

class CommandResolution implements DestinationResolution {
  readonly destinations = mergeDestinations();
  readonly loopbackPorts = new Set<number>();
  readonly sources: string[];
  /** Shared by all nested resolutions. */
  readonly #visited: Set<string>;
  readonly #environment: CommandEnvironment;
  /** As the command spells them. */
  readonly #readScripts = new Set<string>();

  constructor(environment: CommandEnvironment, outer?: CommandResolution) {
    this.#environment = environment;
    this.sources = [...(outer?.sources ?? [])];
    this.#visited = outer ? outer.#visited : new Set();
  }

  resolveNested(command: string, environment: CommandEnvironment): CommandDestinations {
    if (this.#visited.has(command)) return mergeDestinations();
    this.#visited.add(command);
    const nested = new CommandResolution(
      { ...environment, shell: undefined, aliases: undefined, globalAliases: undefined },
      this,
    );
    if (this.#visited.size > MAX_NESTED_SOURCES) throw new Error('it runs too many scripts');
    return nested.resolveCommand(command);
  }

  resolveCommand(command: string): CommandDestinations {
    const { findings, expansions } = analyzeCommand(command, this.#environment);
    this.sources.push(command, ...expansions.map(({ value }) => value));
    const clients = this.#createClients(findings.invocations);
    const definedFunctions = findings.items.flatMap(({ effect }) => (effect?.verb === 'defines' && effect.name) || []);
    // A sourced script may set the variables of a client, so scripts are read first.
    for (const { client } of clients)
      if (!definedFunctions.includes(client.invocation.name)) this.#resolveProgram(client);
    for (const { client, group } of clients) applyClientRule(client, group);
    this.#addFindings(
      findings,
      clients.map(({ client }) => client),
    );
    if (findings.incomplete) this.destinations.unresolved.push({ kind: 'code', reason: 'it could not be parsed' });
    const writes = findings.items.flatMap(({ effect }) =>
      effect?.kind === 'path' && !effect.via && WRITE_VERB_PATTERN.test(effect.verb) ? (effect.name ?? []) : [],
    );
    this.destinations.writtenPaths.push(...writes);
    for (const port of this.loopbackPorts) this.#addDestinations(this.#environment.findTunnel?.(port));
    return this.destinations;
  }

  #addDestinations(other: CommandDestinations | undefined): void {
    if (other) Object.assign(this.destinations, mergeDestinations(this.destinations, other));
  }

  #createClients(invocations: readonly InvocationRecord[]) {
    const ancestorNames: string[] = [];
    return invocations.map(({ call, name, group }) => {
      ancestorNames.length = call.context.depth;
      const isForeign =
        call.context.via !== undefined || ancestorNames.some((ancestor) => USER_SWITCH_PROGRAM_PATTERN.test(ancestor));
      ancestorNames.push(name);
      return { client: new ClientCall(call, this.#environment, isForeign, this), group };
    });
  }

  /** Follows a script or a wrapper, and marks any other code that the tables do not describe. */
  #resolveProgram(client: ClientCall): void {
    const { invocation, environment } = client;
    const { name, program, context } = invocation;
    const isKnown = findRule(name) !== undefined || hasClientRule(name);
    if (!context.via && environment.functions?.has(program.text)) {
      return client.markUnresolved(isKnown ? 'code' : 'host', `${name} is a shell function`);
    }
    const isInterpreter = SHELL_INTERPRETER_PATTERN.test(name) && !invocation.hasOption('-c');
    const scriptWord = isInterpreter ? invocation.operands[0] : program;
    const canRead = environment.files === LOCAL_FILES && !context.via;
    const isSearched = !isInterpreter && !program.text.includes('/');
    const searchPath = environment.variables.get('PATH') ?? '';
    const path =
      !canRead || !scriptWord
        ? undefined
        : isSearched
          ? findOnPath(name, searchPath, environment.cwd)
          : client.resolvePath(scriptWord);
    const script = path && !(isKnown && SYSTEM_PATH_PATTERN.test(path)) ? readShellScript(path) : undefined;
    if (script !== undefined && scriptWord) {
      this.#readScripts.add(scriptWord.text);
      const args = isInterpreter ? invocation.args.slice(invocation.args.indexOf(scriptWord) + 1) : invocation.args;
      const text = substituteArguments(script, args);
      const scriptEnvironment = {
        ...environment,
        cwd: client.resolvePath(invocation.createImpliedWord('.')),
        ...(client.isOtherUserOrHost && { home: undefined }),
      };
      const nested = this.resolveNested(text, scriptEnvironment);
      // A version manager's shim for a known program runs code of its own, and then that program.
      const isShim = isKnown && !isInterpreter && isSearched;
      const unresolved = nested.unresolved.flatMap((each) =>
        each.kind !== 'code' && each.kind !== 'missing' ? each : isShim ? [] : { ...each, kind: 'code' as const },
      );
      this.#addDestinations({ ...nested, unresolved });
      if (name === 'source' || name === '.') this.sources.push(text);
    } else if (!isKnown) {
      client.markUnresolved(
        canRead && isSearched && !path ? 'missing' : 'code',
        `it is not known what ${truncateLabel(program.text)} connects to`,
      );
    }
  }

  /** Adds the hosts that the analyser found, and the code that it could not see. */
  #addFindings({ items }: AnalysisFindings, clients: readonly ClientCall[]): void {
    for (const { category, effect, reason, marks } of items) {
      const client = clients.findLast(({ invocation }) => invocation.program === marks[0]) ?? clients[0];
      const [programName = ''] = reason.split(':');
      const isExtension =
        reason.includes(': unknown subcommand') && EXTENSIBLE_GROUP_PATTERN.test(findRule(programName)?.group ?? '');
      const isCode =
        isExtension ||
        category === 'obfuscatedCode' ||
        (category === 'externalCode' && !DATA_TRANSFER_PROGRAM_PATTERN.test(programName));
      if (isCode && !this.#readScripts.has(effect?.name ?? '') && effect?.kind !== 'function') {
        this.destinations.unresolved.push({
          kind: 'code',
          reason: effect && !isExtension ? `it ${effect.text}` : reason,
        });
      } else if (category === 'remoteAccess' && effect?.kind === 'host' && client && !hasClientRule(programName)) {
        if (effect.name) client.addAddress(client.invocation.createImpliedWord(effect.name));
        else client.markUnresolved('host', `it ${effect.text}`);
      }
    }
  }
}

export const joinArguments = (args: readonly string[]): string => args.map((text) => quoteWord(text, 'sh')).join(' ');

/** Never throws: what cannot be resolved is listed under `unresolved`. */
export function resolveDestinations(command: string, environment: CommandEnvironment): CommandDestinations {
  const resolution = new CommandResolution(environment);
  try {
    if (command.length > MAX_COMMAND_LENGTH) throw new Error(`it is longer than ${MAX_COMMAND_LENGTH} characters`);
    resolution.resolveCommand(command);
  } catch (error) {
    resolution.destinations.unresolved.push({ kind: 'code', reason: (error as Error).message });
  }
  const { destinations, sources } = resolution;
  return mergeDestinations(destinations, listMentionedDestinations(`${sources.join('\n') || command}\n`, destinations));
}
