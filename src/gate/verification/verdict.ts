import type { Verdict } from '../proposal.ts';
import { findUndoRefusal } from '../rollback/undo-evidence.ts';
import type { CheckObservation, VerificationCheck } from './checks/check.ts';
import type { VerificationPlan } from './verification-plan.ts';

export interface VerificationResult {
  readonly verdict: Verdict;
  /** What the checks showed, or why they showed nothing. It can quote commands and paths, and is not redacted. */
  readonly verdictReason?: string;
  /** The check whose last output explains the verdict. */
  readonly decidingCheck?: VerificationCheck;
  /** For a failure: there is evidence that the change altered something, so that its undo applies. */
  readonly isUndoable?: boolean;
}

type ObservationsByCheck = ReadonlyMap<VerificationCheck, CheckObservation>;

/** `observations` holds the last of each check. `isUnstable` means that a check failed after it had passed. */
export function decideVerdict(
  plan: VerificationPlan,
  commandStatus: number | string,
  observations: ObservationsByCheck,
  isUnstable: boolean,
): VerificationResult {
  const { checkRefused, uncheckedEffects, hasUndo } = plan;
  const effectObservations = [...observations]
    .filter(([{ source, role }]) => source === 'analyser' && !role)
    .map(([, observation]) => observation);
  const isPartial = effectObservations.some(({ state }) => state !== 'no-op');
  const entries = [...observations].map(([check, observation]) => ({
    check,
    ...observation,
    reason: (isPartial && observation.state === 'no-op' && observation.partialReason) || observation.reason,
  }));
  const findEntry = (state: CheckObservation['state']) => entries.findLast((entry) => entry.state === state);
  const [failure, noOp] = [findEntry('failed'), findEntry('no-op')];
  const hasCommandFailed = typeof commandStatus === 'number' && commandStatus !== 0;
  const hasRemovedPaths = noOp?.partialReason && effectObservations.some(({ altered }) => altered);
  const cause = failure ?? (hasCommandFailed && !hasRemovedPaths ? noOp : undefined);
  if (cause) {
    const reasons = [failure && (failure.reason ?? `\`${failure.check.command}\` did not pass`), noOp?.reason];
    const undoRefusal = findUndoRefusal(plan, observations, commandStatus);
    const undoNotice = hasUndo && undoRefusal ? `. The undo is not offered, because ${undoRefusal}` : '';
    return {
      verdict: 'failed',
      verdictReason: reasons.filter(Boolean).join(', and ') + undoNotice,
      decidingCheck: cause.check,
      isUndoable: undoRefusal === undefined,
    };
  }

  const inconclusiveEntry = noOp ?? findEntry('pending') ?? findEntry('unknown');
  const evidence =
    entries.findLast((entry) => entry.evidence === 'outcome') ??
    (uncheckedEffects.length === 0 ? entries.findLast((entry) => entry.evidence) : undefined);
  const decidingCheck = (inconclusiveEntry ?? evidence ?? entries.at(-1))?.check;
  const warn = (verdictReason?: string) => ({ verdict: 'warning', verdictReason, decidingCheck }) as const;
  if (inconclusiveEntry) return warn(inconclusiveEntry.reason);
  if (commandStatus !== 0) return warn('the check passed, but the command is not known to have succeeded');
  if (isUnstable) return warn('the check passed, failed and passed again');
  if (checkRefused) return warn("the proposer's check was not run, because it is not safe to run unasked");
  if (evidence) {
    const { command, label } = evidence.check;
    return {
      verdict: 'verified',
      verdictReason: `\`${command}\` (${label}) passes, and did not before the change`,
      decidingCheck,
    };
  }
  return warn(
    entries.some((entry) => entry.evidence)
      ? `no check shows that this part worked: ${uncheckedEffects[0]}`
      : 'the check did not fail before the change, so its pass proves nothing',
  );
}
