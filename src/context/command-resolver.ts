import { hostname } from 'node:os';
import { type CommandDestinations, mergeDestinations } from '../destinations/destinations.ts';
import { createShellEnvironment, UNKNOWN_ENVIRONMENT } from '../destinations/environment.ts';
import { resolveLocalTunnel } from '../destinations/processes.ts';
import { resolveDestinations } from '../destinations/resolve.ts';
import type { CommandBlock } from '../session/shell-integration/command-block.ts';
import type { SessionTarget, ShellEnvironment } from '../session/target.ts';
import { copiedData } from './copied-data-tracker.ts';
import { stripPrompt } from './route-tracker.ts';

/** bash's `jobs` prints a number and a translated state before each command. */
const JOB_PREFIX_PATTERN = /^\[\d+\][+-]? +\S.*? {2,}/gm;
/** Commands that leave a process which the shell's job list does not show. */
const DETACHED_PROCESS_PATTERN = /\b(disown|setsid)\b|&[!|]|& *\)|\bssh\b[^|;&]* -[a-zA-Z]*f/;
const BACKGROUND_JOB_PATTERN = /(?<![&>|])&(?![&>])/;
const OUTPUT_REDIRECTION_PATTERN = /(?<![2>])>(?!&)|^nohup /;

/** At an SQL, redis or switch prompt, only these lines contact another host. Any of their words may name it. */
function resolveReconnection(line: string): CommandDestinations {
  const reconnects = /^\s*(\\(c|connect|r)|connect|ssh|telnet)\s/i.test(line);
  const words = reconnects ? (line.match(/\w[\w.-]*/g)?.slice(1) ?? []) : [];
  return { ...mergeDestinations(), hosts: words.map((word) => ({ names: [word], isGuess: true })) };
}

/** Resolves the destinations of one session's commands, each in the environment of its shell. */
export class CommandResolver {
  readonly #isOwnShell: (target: SessionTarget) => boolean;
  readonly #hasStricterScope: () => boolean;
  /** With the command that was resolved, since bash reports the lines of one command one at a time. */
  readonly #destinationsByBlock = new WeakMap<CommandBlock, { command: string; destinations: CommandDestinations }>();
  readonly #jobsByBlock = new WeakMap<CommandBlock, CommandDestinations>();
  /** By host and port. On this machine the process table is read instead. */
  readonly #tunnels = new Map<string, CommandDestinations>();
  /** Nothing tells when a process outside the job list ends, so it counts for as long as the terminal lives. */
  #detachedJobs = mergeDestinations();
  /** Jobs that were started at unidentified prompts, by the id of the identified shell that led to those. */
  readonly #unidentifiedJobs = new Map<string | undefined, CommandDestinations>();

  /** `isOwnShell` says whether a shell is the one that opspilot itself started. */
  constructor(isOwnShell: (target: SessionTarget) => boolean, hasStricterScope: () => boolean) {
    this.#hasStricterScope = hasStricterScope;
    this.#isOwnShell = isOwnShell;
  }

  resolveCommand(
    command: string,
    target: SessionTarget | undefined,
    environment: ShellEnvironment,
  ): CommandDestinations {
    if (target && !target.host) return resolveReconnection(command);
    if (!target) return resolveDestinations(command, UNKNOWN_ENVIRONMENT);
    return resolveDestinations(command, {
      ...createShellEnvironment(target, environment, this.#isOwnShell(target)),
      findTunnel: (port) => this.#findTunnel(target, port),
    });
  }

  #findTunnel(target: SessionTarget, port: number): CommandDestinations | undefined {
    if (target.host !== hostname()) return this.#tunnels.get(`${target.host}:${port}`);
    // The kernel's socket table takes 9 ms to read, and far longer on a busy server.
    return this.#hasStricterScope() ? resolveLocalTunnel(port) : undefined;
  }

  /** The first call, when the command starts, decides the result. */
  resolveBlock(block: CommandBlock): CommandDestinations {
    const known = this.#destinationsByBlock.get(block);
    return known && known.command === block.command ? known.destinations : this.refreshBlockDestinations(block);
  }

  /** Adds what the command resolves to now, since it or another window may have changed a configuration file. */
  refreshBlockDestinations(
    block: CommandBlock,
    { facts, target } = block as Pick<CommandBlock, 'facts' | 'target'>,
  ): CommandDestinations {
    const { command } = block;
    if (command === undefined) return mergeDestinations();
    const current = this.resolveCommand(command, target, facts);
    const earlier = this.#destinationsByBlock.get(block)?.destinations ?? copiedData.findOrigins(command, target);
    const destinations = mergeDestinations(earlier, current);
    this.#destinationsByBlock.set(block, { command, destinations });
    copiedData.recordBlock(block, destinations);
    if (target) this.#recordLingeringProcesses(command, target, destinations);
    return destinations;
  }

  #recordLingeringProcesses(command: string, target: SessionTarget, destinations: CommandDestinations): void {
    for (const port of destinations.forwardedPorts) {
      this.#tunnels.set(`${target.host}:${port}`, { ...destinations, forwardedPorts: [], writtenPaths: [] });
    }
    const isDetached =
      DETACHED_PROCESS_PATTERN.test(command) || (target.kind === 'sh' && BACKGROUND_JOB_PATTERN.test(command));
    if (!isDetached || destinations.forwardedPorts.length > 0 || OUTPUT_REDIRECTION_PATTERN.test(command)) return;
    this.#detachedJobs = mergeDestinations(this.#detachedJobs, destinations);
  }

  /** No hook lists the jobs of an unidentified shell, so they are taken from the lines that were entered in `block`. */
  recordUnidentifiedJobs({ enteredLines, target }: CommandBlock): void {
    const jobs = enteredLines
      .map(stripPrompt)
      .filter(
        (line) =>
          (BACKGROUND_JOB_PATTERN.test(line) || DETACHED_PROCESS_PATTERN.test(line)) &&
          !OUTPUT_REDIRECTION_PATTERN.test(line),
      )
      .map((line) => resolveDestinations(line, UNKNOWN_ENVIRONMENT));
    if (jobs.length === 0) return;
    this.#unidentifiedJobs.set(
      target?.shell,
      mergeDestinations(this.#unidentifiedJobs.get(target?.shell) ?? mergeDestinations(), ...jobs),
    );
  }

  /** The shell of `target` is back at its prompt, so the unidentified shells behind it have ended. */
  handlePrompt(target: SessionTarget): void {
    this.#unidentifiedJobs.delete(target.shell);
  }

  /** Returns the destinations of the background jobs that may have printed among the rows of `block`. */
  resolveJobs(block: CommandBlock): CommandDestinations {
    const known = this.#jobsByBlock.get(block);
    if (known) return known;
    const resolveJob = (line: string) => {
      const destinations = this.resolveCommand(line.replace(/&? *(\(wd: .*\))?$/, ''), block.target, block.facts);
      return OUTPUT_REDIRECTION_PATTERN.test(line) ? { ...destinations, unresolved: [] } : destinations;
    };
    const lines = block.jobs.replace(JOB_PREFIX_PATTERN, '').split('\n').filter(Boolean);
    const jobs = mergeDestinations(...lines.map(resolveJob), this.#detachedJobs, ...this.#unidentifiedJobs.values());
    this.#jobsByBlock.set(block, jobs);
    if (/\bdisown\b/.test(block.command ?? '')) this.#detachedJobs = jobs;
    return jobs;
  }

  /** A transport has ended, and with it every process that could print to it. */
  clearProcesses(): void {
    this.#tunnels.clear();
    this.#unidentifiedJobs.clear();
    this.#detachedJobs = mergeDestinations();
  }
}
