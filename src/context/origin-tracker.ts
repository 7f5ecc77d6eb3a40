import { hostname } from 'node:os';
import { LOCAL_CONNECTION } from '../config/local-connection-name.ts';
import type { PolicyScope } from '../config/policy-scope.ts';
import type { CommandDestinations } from '../destinations/destinations.ts';
import { createProcessEnvironment } from '../destinations/environment.ts';
import { joinArguments, resolveDestinations } from '../destinations/resolve.ts';
import type { TerminalSession } from '../session/session.ts';
import type { CommandBlock } from '../session/shell-integration/command-block.ts';
import type { SessionTarget } from '../session/target.ts';
import { CommandResolver } from './command-resolver.ts';
import { copiedData } from './copied-data-tracker.ts';
import { type DestinationPolicy, getDestinationPolicy, type PolicyResolver } from './destination-policy.ts';
import { PolicyScopeTracker } from './policy-scope-tracker.ts';
import { RouteTracker } from './route-tracker.ts';

/** What a session was opened with. */
export interface SessionLaunch {
  connection: string;
  /** The program and arguments that were started, unless that is the user's shell or the built-in SSH client. */
  argv?: readonly string[];
}

/** A connection's client may reach a host under further names, as through an OpenSSH alias. */
export function resolveConnectionScope({ connection, argv }: SessionLaunch): PolicyScope {
  const hosts =
    argv && connection !== LOCAL_CONNECTION
      ? resolveDestinations(joinArguments(argv), createProcessEnvironment())
      : undefined;
  const connectionNames = hosts?.hosts.flatMap(({ names, isJumpHost, isGuess }) =>
    isJumpHost || isGuess ? [] : names,
  );
  return { connection, connectionNames, otherContexts: hosts?.contexts };
}

/** Tracks which hosts and clusters a session's text may come from, and which a proposal may reach. */
export class OriginTracker {
  readonly scopes: PolicyScopeTracker;
  readonly routes: RouteTracker;
  readonly #session: TerminalSession;
  readonly #policies: PolicyResolver;
  readonly #commandResolver: CommandResolver;
  readonly isOwnShell: (target: SessionTarget) => boolean;

  constructor(session: TerminalSession, launch: SessionLaunch, policies: PolicyResolver) {
    const { connection, argv } = launch;
    const isProgram = argv !== undefined && connection === LOCAL_CONNECTION;
    this.#session = session;
    this.#policies = policies;
    this.routes = new RouteTracker(
      session,
      isProgram ? resolveDestinations(joinArguments(argv), createProcessEnvironment()) : undefined,
    );
    this.scopes = new PolicyScopeTracker(resolveConnectionScope(launch), policies, this.routes);
    this.isOwnShell = (target) =>
      connection === LOCAL_CONNECTION && target.host === hostname() && this.routes.isDirect(target);
    this.#commandResolver = new CommandResolver(this.isOwnShell, () => this.scopes.hasStricterScope(undefined));
    session.on('state', () => {
      if (session.commandHistory.openBlock) this.#commandResolver.resolveBlock(session.commandHistory.openBlock);
    });
    session.on('block', (block) => {
      const isOwnShell = block.target !== undefined && this.isOwnShell(block.target);
      this.#commandResolver.recordUnidentifiedJobs(block);
      this.routes.handleBlock(block, this.#commandResolver.refreshBlockDestinations(block), isOwnShell);
    });
    session.on('mark', ({ type }) => {
      const { target } = session.shellTracker;
      if (target && (type === 'prompt' || type === 'started')) this.routes.handlePrompt(target);
      if (target && type === 'prompt') this.#commandResolver.handlePrompt(target);
    });
    session.on('attach', () => {
      this.routes.reset();
      this.#commandResolver.clearProcesses();
    });
  }

  #getPolicy(destinations: CommandDestinations, target: SessionTarget | undefined): DestinationPolicy {
    return getDestinationPolicy(destinations, this.scopes.getPolicyLabel(target), this.#policies);
  }

  /** The command's destinations, and the route to the prompt if that is unresolved. */
  #getPolicyOnRoute(destinations: CommandDestinations, target: SessionTarget | undefined): DestinationPolicy {
    const cause = this.scopes.findUnresolvedRoute(target);
    const route =
      cause === undefined
        ? []
        : [{ ...cause, reason: `this prompt was reached by a command for which ${cause.reason}` }];
    return this.#getPolicy({ ...destinations, unresolved: [...route, ...destinations.unresolved] }, target);
  }

  /** For a command that would run at the current prompt. */
  resolveCommand(command: string): DestinationPolicy & { destinations: CommandDestinations } {
    const { target, environment } = this.#session.shellTracker;
    const destinations = this.#commandResolver.resolveCommand(command, target, environment);
    return { ...this.#getPolicyOnRoute(destinations, target), destinations };
  }

  resolveBlock(block: CommandBlock): DestinationPolicy {
    return this.#getPolicyOnRoute(this.#commandResolver.resolveBlock(block), block.target);
  }

  /** Resolves `block` again with what its shell has reported since, which may have been in force when it ran. */
  resolveBlockWithNewEnvironment(block: CommandBlock): DestinationPolicy {
    const { target, environment } = this.#session.shellTracker;
    if (block.target && target?.shell === block.target.shell) {
      const changed = { ...block.facts, files: environment.files };
      this.#commandResolver.refreshBlockDestinations(block, {
        facts: changed,
        target: { ...block.target, context: target.context },
      });
    }
    return this.resolveBlock(block);
  }

  /** For a file that is read directly, as `command` would read it at the current prompt. */
  resolveFileRead(command: string): DestinationPolicy {
    const { target } = this.#session.shellTracker;
    return this.#getPolicyOnRoute(copiedData.findOrigins(command, target), target);
  }

  resolveJobs(block: CommandBlock): DestinationPolicy {
    return this.#getPolicy(this.#commandResolver.resolveJobs(block), block.target);
  }
}
