import { splitSshDestination } from '../config/ssh-config.ts';
import {
  type CommandDestinations,
  mergeDestinations,
  type UnresolvedDestination,
} from '../destinations/destinations.ts';
import { UNKNOWN_ENVIRONMENT } from '../destinations/environment.ts';
import { resolveProcessDestinations } from '../destinations/processes.ts';
import { resolveDestinations } from '../destinations/resolve.ts';
import type { TerminalSession } from '../session/session.ts';
import type { CommandBlock } from '../session/shell-integration/command-block.ts';
import { readTextBeforeCursor } from '../session/shell-integration/prompt-detection.ts';
import type { SessionTarget } from '../session/target.ts';
import { listDescendants } from '../util/processes.ts';

/** A command that is still running, and in which the next prompt may have appeared. */
interface RouteHop {
  destinations: CommandDestinations;
  /** The `user@host` of the unidentified prompt at which it was typed. */
  promptId?: string;
  /** The process id of the shell on this machine that started it. */
  parentPid?: number;
  /** The name that the shell behind it reported. */
  reportedHost?: string;
  /** The user has previewed and shared text from behind it. */
  isShared?: boolean;
}

/** How a prompt was reached. */
export interface PromptRoute {
  /** The other names of its machine: as typed, as configured, and as reported by the shells that contain it. */
  names: string[];
  /** The names of the machines on the way. */
  intermediateNames: string[];
  contexts: string[];
  /** Why its machine may have a name that is not among `names`. */
  unresolved: UnresolvedDestination | undefined;
}

const MAX_HOP_COUNT = 64;

const getPromptId = (line: string) => /^[^$#%>]*?([\w.-]+@[\w.-]+)/.exec(line)?.[1];

/** Returns what was typed on a screen line that starts with a prompt. */
export const stripPrompt = (line: string): string => line.replace(/^.*?[$#%>❯➜»λ](\s+|$)/, '');

const listHopNames = ({ destinations, reportedHost }: RouteHop) => [
  ...destinations.hosts.flatMap(({ names }) => names),
  ...(reportedHost ? [reportedHost] : []),
];

const mayLeaveMachine = ({ destinations: { hosts, contexts, unresolved } }: RouteHop) =>
  hosts.length + contexts.length + unresolved.length > 0;

/** Sharing a host's output does not show which host a variable named, so its proposals stay restricted. */
function findUnresolvedHop({ destinations: { unresolved }, isShared }: RouteHop): UnresolvedDestination | undefined {
  const client = unresolved.find(({ kind }) => kind === 'host');
  if (client) return { ...client, isOutputShared: isShared };
  return isShared || !unresolved[0] ? undefined : { kind: 'code', reason: unresolved[0].reason };
}

/** Whether a prompt can appear inside `command`. It cannot if the output is redirected, or ssh is given no terminal. */
function mayOpenPrompt(command: string): boolean {
  const unquoted = command.replace(/'[^']*'|"[^"]*"/g, 'text');
  const [program = '', ...args] = unquoted.trim().split(/\s+/);
  if (/[;]|&&|\|\|/.test(unquoted)) return true;
  if (/(?<!2)>|&\s*$/.test(unquoted)) return false;
  const ssh = /(^|\/)ssh$/.test(program) ? splitSshDestination(args) : undefined;
  return (
    !ssh?.command[0] || /^[-|2<]|sh$/.test(ssh.command[0]) || ssh.options.some((option) => /^-\w*t|tty/i.test(option))
  );
}

/** Follows the commands through which a session reaches each prompt, so that the names typed keep their policy. */
export class RouteTracker {
  readonly #session: TerminalSession;
  readonly #launchHops: RouteHop[];
  readonly #hopsByShell = new Map<string, RouteHop[]>();
  #hops: RouteHop[];
  /** The identified shell that `#hops` last led to. */
  #shellId: string | undefined;
  /** Of the prompt that was last identified. */
  #identifiedPromptId: string | undefined;

  /** `launch` is where the session's own program connects, if that is not a local shell or a saved connection. */
  constructor(session: TerminalSession, launch: CommandDestinations | undefined) {
    this.#session = session;
    this.#launchHops = launch ? [{ destinations: launch }] : [];
    this.#hops = [...this.#launchHops];
  }

  reset(): void {
    this.#hopsByShell.clear();
    this.#hops = [...this.#launchHops];
    this.#shellId = undefined;
  }

  /** Whether `target` is the session's first prompt, with no command in between. */
  isDirect(target: SessionTarget): boolean {
    return this.#getHops(target).length === 0;
  }

  /** An identified shell is at its prompt, so every command that it started has ended. */
  handlePrompt(target: SessionTarget): void {
    this.#hops = [...this.#getHops(target)];
    this.#shellId = target.shell;
  }

  /** `destinations` are those of the command of `block`, which has just closed. */
  handleBlock(block: CommandBlock, destinations: CommandDestinations, isOwnShell: boolean): void {
    const isLeaving = this.#dropEndedShell();
    // The first seven digits of a shell's id are its process id.
    const parentPid = isOwnShell ? Number(block.target?.shell.slice(0, 7)) : undefined;
    if (block.command !== undefined && block.target?.host && !isLeaving) {
      const resumed = { kind: 'code' as const, reason: 'the job that was resumed is not known' };
      const isResumed = /^\s*(fg|%)/.test(block.command);
      this.#hops.push({
        destinations: isResumed ? { ...destinations, unresolved: [resumed] } : destinations,
        parentPid,
      });
    }
    // A prompt that is no shell looks the same after it has connected to another host.
    const clientHop = block.target && !block.target.host ? this.#getHops(block.target).at(-1) : undefined;
    if (clientHop) clientHop.destinations = mergeDestinations(clientHop.destinations, destinations);
    for (const line of block.enteredLines.slice(-MAX_HOP_COUNT)) {
      const promptId = getPromptId(line);
      this.#dropEndedHops(promptId);
      const command = stripPrompt(line);
      if (mayOpenPrompt(command))
        this.#hops.push({ destinations: resolveDestinations(command, UNKNOWN_ENVIRONMENT), promptId });
    }
    this.#hops.splice(1, this.#hops.length - MAX_HOP_COUNT);
  }

  #dropEndedShell(): boolean {
    if (this.#shellId === undefined || !this.#session.shellTracker.shells.getShell(this.#shellId)?.isExiting)
      return false;
    this.#hops = this.#hops.slice(0, Math.max(this.#hops.length - 1, this.#launchHops.length));
    this.#shellId = undefined;
    return true;
  }

  /** The prompt `promptId` is back, so what was typed at it has ended. */
  #dropEndedHops(promptId: string | undefined): void {
    const index = promptId === undefined ? -1 : this.#hops.findIndex((hop) => hop.promptId === promptId);
    if (index >= 0) this.#hops.length = index;
  }

  /** Call while the prompt that is about to be identified is still on the cursor's line. */
  handleIdentifyStart(): void {
    this.#identifiedPromptId = getPromptId(readTextBeforeCursor(this.#session.emulator));
  }

  /** The first call for a prompt, just after it is identified, fixes its hops. */
  #getHops(target: SessionTarget | undefined): RouteHop[] {
    if (!target) return this.#launchHops;
    const known = this.#hopsByShell.get(target.shell);
    if (known) return known;
    this.#dropEndedShell();
    this.#dropEndedHops(this.#identifiedPromptId);
    const hops = this.#hops.map(resolveFromProcesses);
    const last = hops.pop();
    if (last) hops.push(Object.assign(last, { reportedHost: target.host || undefined }));
    this.#hopsByShell.set(target.shell, hops);
    return hops;
  }

  getRoute(target: SessionTarget | undefined): PromptRoute {
    const hops = this.#getHops(target);
    const arrivalIndex = Math.max(hops.findLastIndex(mayLeaveMachine), 0);
    const [arrival, ...nested] = hops.slice(arrivalIndex);
    const jumpNames = arrival?.destinations.hosts.flatMap(({ names, isJumpHost }) => (isJumpHost ? names : [])) ?? [];
    const names = [...(arrival ? listHopNames(arrival) : []), ...nested.flatMap(listHopNames)];
    // A shell with the name of the one that started it has not left that machine, whatever the command was.
    const isSameHost = target?.host !== undefined && target.host === target.parentHosts?.[0] && nested.length === 0;
    return {
      names: [...new Set(names)].filter((name) => name !== target?.host && !jumpNames.includes(name)),
      intermediateNames: [...hops.slice(0, arrivalIndex).flatMap(listHopNames), ...jumpNames].reverse(),
      contexts: hops.flatMap(({ destinations }) => [...destinations.contexts, ...destinations.equivalentContexts]),
      unresolved: isSameHost || !arrival ? undefined : findUnresolvedHop(arrival),
    };
  }

  /** The user has previewed text from `target`, and accepts that its route is unresolved. */
  markShared(target: SessionTarget | undefined): void {
    for (const hop of this.#getHops(target)) hop.isShared = true;
  }
}

/** `ssh $HOST`, a function or a script has by now started a client, whose arguments name the host. */
function resolveFromProcesses(hop: RouteHop): RouteHop {
  if (!hop.parentPid || hop.destinations.unresolved.length === 0) return hop;
  const clients = listDescendants(hop.parentPid, 'foreground')
    .map(resolveProcessDestinations)
    .filter(({ hosts, contexts }) => contexts.length > 0 || hosts.some(({ isGuess }) => !isGuess));
  hop.parentPid = undefined;
  if (clients.length > 0) hop.destinations = mergeDestinations({ ...hop.destinations, unresolved: [] }, ...clients);
  return hop;
}
