import { planVerification } from '../../src/gate/verification/verification-plan.ts';
import { verifyChange } from '../../src/gate/verification/verifier.ts';
import { pinUndoDirectory } from '../../src/gate/verification/working-directory.ts';
import { assessCommand } from '../../src/tiers/assess.ts';

/** The verification plan of `command`. `check`, `expect` and `undo` are the proposer's. */
export function createPlan(command, { check, expect, undo, cwd = '/srv/app', shell = 'bash' } = {}) {
  const setting = { shell, cwd, home: '/home/me' };
  return planVerification({
    request: { command, check: check && { command: check, expect }, undo },
    command,
    assessment: assessCommand(command, setting),
    shell,
    analysisContext: setting,
    undo: undo && pinUndoDirectory(undo, command, setting),
    restorePlaceholders: (text) => text,
    prepareCheckCommand: (text) => (assessCommand(text, setting).grantable ? text : undefined),
  });
}

/**
 * Runs the baselines, `runChange` and the verifier on a simulated clock. `runCheck(command, runIndex)` returns a
 * partial check result; `runIndex` is 0 for the baseline. `startTimes` lists when each later run started.
 */
export async function runVerification(plan, runCheck, runChange = () => 0, isStopped = false) {
  let now = 0;
  const startTimes = [];
  const runCounts = new Map();
  const getResult = ({ command }, runIndex) => {
    const result = runCheck(command, runIndex);
    return typeof result === 'string' ? result : { output: '', durationSeconds: 0, timedOut: false, ...result };
  };
  const baselines = new Map(
    plan.checks.filter(({ role }) => role !== 'wait').map((check) => [check, getResult(check, 0)]),
  );
  const change = runChange();
  const changeResult = typeof change === 'object' ? change : { status: change, output: '' };
  const result = await verifyChange(plan, changeResult, baselines, {
    async runCheck(check) {
      startTimes.push(now);
      runCounts.set(check, (runCounts.get(check) ?? 0) + 1);
      const checkResult = getResult(check, runCounts.get(check));
      now += checkResult.durationSeconds ?? 0;
      return checkResult;
    },
    async waitSeconds(seconds) {
      now += seconds;
      return !isStopped;
    },
    getTimeSeconds: () => now,
  });
  return { ...result, startTimes };
}
