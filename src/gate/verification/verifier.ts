// Runs a change's checks until they pass or time out. It takes no input from the proposer, and can propose nothing.
import type { CheckObservation, CheckResult, VerificationCheck } from './checks/check.ts';
import { findMaskedFailure } from './masked-failures.ts';
import { decideVerdict, type VerificationResult } from './verdict.ts';
import type { VerificationPlan } from './verification-plan.ts';

/** No retry starts later than this many seconds after the first run. Waiting for a rollout does not count. */
export const VERIFICATION_DEADLINE_SECONDS = 30;
/** The card says that each check may run this many times after the change. Each run has an approval of its own. */
export const MAX_CHECK_RUNS = 8;
/** Delays after a round that did not pass. With the stability period, they fit the deadline and MAX_CHECK_RUNS. */
const RETRY_DELAYS_SECONDS = [2, 3, 5, 7, 9];
const NOT_FOUND_STATUS = 127;

export interface CheckRunner {
  /** Runs `check` once. Resolves to the reason if it did not run to an exit status. */
  runCheck(check: VerificationCheck): Promise<CheckResult | string>;
  /** Resolves to false if the user stopped the verification meanwhile. */
  waitSeconds(seconds: number): Promise<boolean>;
  getTimeSeconds(): number;
}

/** `previous` is the check's observation at the start of the stability period, if this run ends one. */
function evaluateCheckResult(
  check: VerificationCheck,
  result: CheckResult,
  baseline?: CheckResult,
  previous?: CheckObservation,
): CheckObservation {
  // An undo check that timed out compares nothing, which withholds the undo and leaves the verdict unaffected.
  if (check.role === 'undo' && (result.timedOut || baseline?.timedOut))
    return check.evaluate({ ...result, output: undefined }, undefined);
  if (result.timedOut) return { state: 'unknown', reason: `\`${check.command}\` timed out` };
  if (result.status === NOT_FOUND_STATUS && check.role !== 'undo') {
    return { state: 'unknown', reason: `\`${check.command}\` names a program that is not installed (exit 127)` };
  }
  const observation = check.evaluate(result, baseline?.timedOut && check.source === 'analyser' ? undefined : baseline);
  if (observation.state === 'unknown' && !observation.reason) {
    const cause =
      result.output === undefined ? 'output that could not be read' : `no clear result (exit ${result.status})`;
    return { ...observation, reason: `\`${check.command}\` gave ${cause}` };
  }
  const hasRestarted = observation.state === 'passed' && previous && previous.instanceId !== observation.instanceId;
  return hasRestarted ? { ...observation, state: 'failed', reason: 'the service keeps restarting' } : observation;
}

/** Whether a check that does not pass yet could still pass because of the change. */
function mayHaveDelayedResult(
  { writeEffects }: VerificationPlan,
  commandStatus: number | string,
  observations: ReadonlyMap<VerificationCheck, CheckObservation>,
): boolean {
  const entries = [...observations];
  // A command that failed may have stopped at any point, so only a service that is seen to have changed counts.
  if (typeof commandStatus === 'number' && commandStatus !== 0)
    return entries.some(([{ stabilitySeconds }, { altered }]) => stabilitySeconds && altered);
  const ineffective = entries.flatMap(([{ coveredEffects = [] }, { state, altered }]) =>
    state === 'no-op' && !altered ? coveredEffects : [],
  );
  return writeEffects.some((effect) => !ineffective.includes(effect)) || ineffective.length === 0;
}

/** `baselines` holds the result of each check's run before the change. `output` is the change's, if readable. */
export async function verifyChange(
  plan: VerificationPlan,
  { status: commandStatus, output }: { status: number | string; output: string | undefined },
  baselines: ReadonlyMap<VerificationCheck, CheckResult>,
  runner: CheckRunner,
): Promise<VerificationResult> {
  const observations = new Map<VerificationCheck, CheckObservation>();
  const selectChecks = (...states: CheckObservation['state'][]) =>
    plan.checks.filter((check) => states.some((state) => observations.get(check)?.state === state));
  const createWarning = (verdictReason: string | undefined, decidingCheck?: VerificationCheck): VerificationResult => ({
    verdict: 'warning',
    verdictReason,
    decidingCheck,
  });
  const retries = [...RETRY_DELAYS_SECONDS];
  let deadline = runner.getTimeSeconds() + VERIFICATION_DEADLINE_SECONDS;
  let due = plan.checks;
  let isStabilityRound = false;
  let isUnstable = false;
  for (let round = 1; ; round++) {
    for (const check of due) {
      const result = await runner.runCheck(check);
      if (typeof result === 'string') return createWarning(result);
      const previous = isStabilityRound ? observations.get(check) : undefined;
      const observation = evaluateCheckResult(check, result, baselines.get(check), previous);
      observations.set(check, observation);
      if (check.role !== 'wait') continue;
      // The operation may still be in progress, so a failure of another check would mean nothing.
      if (observation.state === 'unknown') return createWarning(observation.reason, check);
      if (round === 1) deadline = runner.getTimeSeconds() + VERIFICATION_DEADLINE_SECONDS;
    }
    const failing = selectChecks('failed', 'pending');
    const stabilityChecks = selectChecks('passed').filter(({ stabilitySeconds }) => stabilitySeconds);
    const isDecided =
      failing.some((check) => observations.get(check)?.isFinal === true) ||
      (failing.length > 0 && !mayHaveDelayedResult(plan, commandStatus, observations));
    if (isDecided || (failing.length === 0 && (isStabilityRound || stabilityChecks.length === 0))) break;
    isUnstable ||= isStabilityRound;
    isStabilityRound = failing.length === 0;
    due = isStabilityRound ? stabilityChecks : failing;
    const delay = isStabilityRound ? Math.max(...due.map((check) => check.stabilitySeconds ?? 0)) : retries.shift();
    const isLate = delay === undefined || (!isStabilityRound && runner.getTimeSeconds() + delay > deadline);
    if (isLate || round === MAX_CHECK_RUNS) break;
    if (!(await runner.waitSeconds(delay))) return createWarning('the check was stopped');
  }
  const result = decideVerdict(plan, commandStatus, observations, isUnstable);
  const maskedFailure = result.verdict === 'verified' && findMaskedFailure(plan.maskedSteps, output);
  return maskedFailure ? createWarning(maskedFailure, result.decidingCheck) : result;
}
