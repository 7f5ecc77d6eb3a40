import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { CallScheduler } from '../../src/mcp/call-scheduler.ts';

test('starts the next call when the previous call releases its slot', async () => {
  const scheduler = new CallScheduler(() => Number.NEGATIVE_INFINITY);
  const releaseCallbacks = [];
  for (const _ of [1, 2])
    scheduler.scheduleCall((releaseSlot) => new Promise(() => releaseCallbacks.push(releaseSlot)));
  await setImmediate();
  expect(releaseCallbacks).toHaveLength(1);
  releaseCallbacks[0]();
  await setImmediate();
  expect(releaseCallbacks).toHaveLength(2);
});

test('continuous typing delays a call but does not starve it', async () => {
  let started = false;
  const completion = new Promise((resolve) =>
    new CallScheduler(() => performance.now()).scheduleCall(async () => resolve()),
  );
  completion.then(() => {
    started = true;
  });
  await setImmediate();
  expect(started).toBe(false);
  await completion;
});
