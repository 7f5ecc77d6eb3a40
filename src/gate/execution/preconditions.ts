import type { TerminalSession } from '../../session/session.ts';
import type { ShellRefusalCode } from '../../session/shell-integration/shell-events.ts';
import { isSameTarget } from '../../session/target.ts';
import type { SessionSnapshot } from '../proposal-request.ts';

export const REFUSAL_MESSAGES: Record<ShellRefusalCode, string> = {
  elsewhere: 'It reached another shell, prompt or directory, which did not run it.',
  typed: 'The line is half typed. Clear it, or press Ctrl-C.',
  syntax: 'The shell found a syntax error in it.',
  moved: 'The working directory has been moved or replaced. Press Enter for a fresh prompt.',
  protected: 'On the host, a symbolic link or a wildcard leads it into a protected path.',
  unchecked: 'The shell could not check the paths that it changes.',
};

/** Why the session no longer matches the snapshot. */
export function getStaleReason(
  { shellTracker }: TerminalSession,
  { target, revision, isDirectoryIndependent }: SessionSnapshot & { isDirectoryIndependent?: boolean },
): string | undefined {
  if (shellTracker.state === 'closed') return 'The session has ended.';
  if (!target) return 'It was proposed at an unidentified prompt.';
  if (!shellTracker.target) return 'The prompt is not identified.';
  const { directory, physicalDirectory } = isDirectoryIndependent ? shellTracker.target : target;
  if (!isSameTarget(shellTracker.target, { ...target, directory, physicalDirectory })) return 'The target has changed.';
  return shellTracker.revision === revision ? undefined : 'You have run a command since it was proposed.';
}

/** Why nothing may be written now (rule 3). */
export function getBlockingReason({ shellTracker }: TerminalSession): string | undefined {
  if (shellTracker.state === 'typing') return REFUSAL_MESSAGES.typed;
  return shellTracker.state === 'prompt' ? undefined : 'The shell is busy. Wait for its prompt.';
}
