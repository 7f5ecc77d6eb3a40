import { expect, test } from 'vitest';
import { VERIFICATION_DEADLINE_SECONDS } from '../../src/gate/verification/verifier.ts';
import { createPlan, runVerification } from '../support/verification.ts';

/** `results` starts with the baseline, and its last entry repeats. A number stands for an exit status. */
function verifyWith(commandStatus, results, { isStopped, ...fields } = {}) {
  const runCheck = (_, runIndex) => {
    const result = results[Math.min(runIndex, results.length - 1)];
    return typeof result === 'number' ? { status: result } : result;
  };
  return runVerification(
    createPlan('./fix', { check: 'test -e a', ...fields }),
    runCheck,
    () => commandStatus,
    isStopped,
  );
}

const TIMEOUT = { status: 130, timedOut: true };
const UNREADABLE = { status: 0, output: undefined };

test.each([
  ['passes and holds', 0, [1, 0], 'verified'],
  ['passes after a slow start', 0, [1, 1, 1, 1, 1, 1, 0], 'verified'],
  ['was not installed before the change', 0, [127, 0], 'verified'],
  ['hung before the change', 0, [TIMEOUT, 0], 'verified'],
  ['needs no output, which is unreadable', 0, [{ ...UNREADABLE, status: 1 }, UNREADABLE], 'verified'],
  ['is slow both before and after', 0, [TIMEOUT, { status: 0, durationSeconds: 12 }], 'warning', 'proves nothing'],
  ['passed before too', 0, [0], 'warning', 'proves nothing'],
  ['passed before, and no longer does', 0, [0, 1], 'failed'],
  ['never passes', 0, [1], 'failed'],
  ['passes briefly, as a crash loop does', 0, [1, 0, 1], 'failed'],
  ['comes and goes to the end', 0, [1, 1, 0, 1, 0, 1, 0, 1, 0], 'warning', 'failed and passed again'],
  ['holds only at the second try', 0, [1, 0, 1, 0], 'warning', 'failed and passed again'],
  ['passes though the command failed', 1, [1, 0], 'warning', 'not known to have succeeded'],
  ['fails as the command did', 1, [1], 'failed'],
  ['passes late after a command of unknown status', 'unknown', [1, 1, 0], 'warning', 'not known to have succeeded'],
  ['is not installed', 0, [127], 'warning', 'exit 127'],
  ['hangs after the change', 0, [1, TIMEOUT], 'warning', 'timed out'],
  ['is `kubectl wait`', 0, [{ status: 1, output: 'timed out waiting for the condition' }], 'warning', 'still waiting'],
  ['cannot be run', 0, [1, 'the shell is busy'], 'warning', 'the shell is busy'],
])('a check that %s', async (_, status, results, verdict, reason = '') => {
  expect(await verifyWith(status, results)).toMatchObject({ verdict, verdictReason: expect.stringContaining(reason) });
});

test.each([
  [{ status: 0, output: 'active\n' }, 'verified'],
  [{ status: 0, output: 'inactive' }, 'failed'],
  [{ status: 1, output: 'active' }, 'failed'],
  [UNREADABLE, 'warning'],
])('expected text must be readable, and stand as whole words: %j is %s', async (result, verdict) => {
  expect((await verifyWith(0, [1, result], { expect: 'active' })).verdict).toBe(verdict);
});

test('the stability period is waited out, and a stop gives a warning', async () => {
  expect((await verifyWith(0, [1, 0])).startTimes).toEqual([0, 3]);
  expect((await verifyWith(0, [1, 0], { isStopped: true })).verdict).toBe('warning');
});

test('the time that the check itself takes counts towards the deadline', async () => {
  const { verdict, startTimes } = await verifyWith(0, [{ status: 1, durationSeconds: 5 }]);
  expect(verdict).toBe('failed');
  expect(startTimes.at(-1)).toBeLessThanOrEqual(VERIFICATION_DEADLINE_SECONDS);
});

test.each([
  ['sed -i s/a/b/ app.conf && systemctl restart app', 0, 'warning'],
  ['sed -i s/a/b/ app.conf && ./reload', 0, 'warning'],
  ['systemctl restart app && curl -fsS localhost', 7, 'warning'],
  ['sed -i s/a/b/ app.conf', 0, 'failed'],
])(
  'a check that passes late after %s, which exits with %i and edits nothing, gives %s',
  async (command, status, verdict) => {
    const runCheck = (check, runIndex) => {
      if (check.startsWith('cksum')) return { status: 0, output: '1 2 /srv/app/app.conf' };
      if (check.startsWith('systemctl')) return { status: 0, output: `InvocationID=${runIndex ? 'b' : 'a'}` };
      return { status: runIndex < 3 ? 7 : 0 };
    };
    const plan = createPlan(command, { check: 'curl -fsS localhost' });
    expect((await runVerification(plan, runCheck, () => status)).verdict).toBe(verdict);
  },
);
