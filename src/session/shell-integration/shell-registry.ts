import type { SessionTarget, ShellEnvironment } from '../target.ts';
import type { ShellIntegrationEvent } from './shell-events.ts';

export interface RegisteredShell {
  target: SessionTarget;
  facts: ShellEnvironment;
  /** Of its latest prompt. */
  promptNumber: number;
  multiplexed: boolean;
  /** What the shells that led here left running in the background. */
  outerJobs: string;
  /** It was told to exit, or has gone. The next shell to be identified is then not behind it. */
  isExiting?: boolean;
}

export const EMPTY_SHELL_ENVIRONMENT: ShellEnvironment = {
  home: '',
  os: '',
  aliases: new Map(),
  globalAliases: new Map(),
  functions: new Set(),
  variables: new Map(),
  files: undefined,
  jobs: '',
};

const MAX_SHELLS = 64;

export const getBackgroundJobs = ({ facts, outerJobs }: RegisteredShell) => `${facts.jobs}\n${outerJobs}`.trim();

/** A new prompt, which was reached from the shell `last` or was left when that ended. */
export function createShellRecord(
  last: RegisteredShell | undefined,
  target: SessionTarget,
  facts = EMPTY_SHELL_ENVIRONMENT,
  multiplexed = false,
): RegisteredShell {
  const outer = last?.isExiting ? undefined : last;
  const behind = [...new Set([outer?.target.host ?? '', ...(last?.target.parentHosts ?? [])])].filter(Boolean);
  const outerJobs = outer ? getBackgroundJobs(outer) : (last?.outerJobs ?? '');
  return { target: { ...target, parentHosts: behind }, facts, promptNumber: 0, multiplexed, outerJobs };
}

/** The nested shells of one session that have completed the handshake, and whose marks are therefore trusted. */
export class ShellRegistry {
  /** From the latest identify probe. Shells know only the short name, which a group's `*.domain` would miss. */
  fullHostname = '';
  readonly #shellsById = new Map<string, RegisteredShell>();
  readonly #sessionId: number;

  constructor(session: number) {
    this.#sessionId = session;
  }

  get outermostTarget(): SessionTarget | undefined {
    return this.#shellsById.values().next().value?.target;
  }

  getShell(id: string): RegisteredShell | undefined {
    return this.#shellsById.get(id);
  }

  registerShell(
    hello: ShellIntegrationEvent & { type: 'hello' },
    last: RegisteredShell | undefined,
    multiplexed: boolean,
  ): void {
    const { shell, kind, user, host, home, os } = hello;
    // A shell on the first shell's host keeps that one's name for it.
    const named =
      host !== this.outermostTarget?.host && this.fullHostname.startsWith(`${host}.`) ? this.fullHostname : host;
    const target = { session: this.#sessionId, shell, kind, user, host: named, directory: '' };
    this.#shellsById.set(shell, createShellRecord(last, target, { ...EMPTY_SHELL_ENVIRONMENT, home, os }, multiplexed));
    // The outermost shell is the one to keep.
    if (this.#shellsById.size > MAX_SHELLS) this.#shellsById.delete([...this.#shellsById.keys()][1] as string);
  }

  clear(): void {
    this.#shellsById.clear();
  }
}
