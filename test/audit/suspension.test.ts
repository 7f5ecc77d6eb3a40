// Pauses one writer before each of its file operations in turn, while another appends. The files are real.
import { AsyncLocalStorage } from 'node:async_hooks';
import { expect, test, vi } from 'vitest';
import { ChainWriter } from '../../src/audit/chain-writer.ts';
import { createTempDirectory } from '../support/cli.ts';
import { createApprovalEvent, stampEvent } from './events.ts';
import { buildChainLines, joinLines, readStoredEntries, verifyDirectory } from './support.ts';

const pauseHook = new AsyncLocalStorage();

vi.mock('node:fs/promises', async (original) => {
  const fs = await original();
  const withPauseHook =
    (operation, self) =>
    async (...args) => {
      await pauseHook.getStore()?.();
      return operation.apply(self, args);
    };
  const open = async (...args) => {
    const file = await fs.open(...args);
    const { write } = file;
    // Short writes, so that a writer is also paused in the middle of a line.
    file.write = (text, offset) => write.call(file, text.slice(0, Math.max(1, Math.min(250, text.length - 1))), offset);
    for (const name of ['read', 'write', 'stat', 'datasync']) file[name] = withPauseHook(file[name], file);
    return file;
  };
  const operations = Object.entries({ ...fs, open }).filter(([, value]) => typeof value === 'function');
  return Object.fromEntries(operations.map(([name, operation]) => [name, withPauseHook(operation)]));
});
vi.mock('../../src/audit/disk-reserve.ts', async (original) => ({
  ...(await original()),
  refillReserve: async () => {},
}));

vi.mock('node:timers/promises', () => ({ setTimeout: async () => {} }));

const FIRST_LINE = joinLines(buildChainLines([createApprovalEvent('first')]));

test.each([
  ['a new log', {}, 1e9],
  ['a log with a torn line', { 'audit.jsonl': `${FIRST_LINE}{"vers` }, 1e9],
  ['a log that is due for rotation', { 'audit.jsonl': FIRST_LINE }, 1],
])(
  'in %s, a writer suspended at any step neither blocks another writer nor forks the chain',
  async (_, files, rotateBytes) => {
    let step = 0;
    for (let wasPaused = true; wasPaused; step++) {
      for (const otherIds of [['a'], ['a', 'b', 'c']]) {
        const directory = createTempDirectory({
          ...files,
          'audit.work/spare-1': 'x'.repeat(2000),
          'audit.work/spare-2': '',
        });
        const [pausedWriter, runningWriter] = [
          new ChainWriter(directory, rotateBytes),
          new ChainWriter(directory, rotateBytes),
        ];
        let [operationCount, resume, notifyPaused] = [0];
        const paused = new Promise((resolve) => {
          notifyPaused = resolve;
        });
        const pauseAtStep = () =>
          operationCount++ === step &&
          new Promise((resolve) => {
            resume = resolve;
            notifyPaused(true);
          });
        const appended = pauseHook.run(pauseAtStep, () =>
          pausedWriter
            .appendEntry(stampEvent(createApprovalEvent('stopped')))
            .then(() => pausedWriter.pendingMaintenance),
        );
        wasPaused = await Promise.race([paused, appended.then(() => false)]);

        expect((await verifyDirectory(directory)).fault).toBeUndefined();
        for (const id of otherIds) await runningWriter.appendEntry(stampEvent(createApprovalEvent(id)));
        resume?.();
        await Promise.all([appended, runningWriter.pendingMaintenance]);

        const expectedIds = [...otherIds, ...(files['audit.jsonl'] ? ['first'] : []), 'stopped'];
        expect(
          readStoredEntries(directory)
            .map((entry) => entry.proposal)
            .sort(),
          `step ${step}`,
        ).toEqual(expectedIds);
        expect(await verifyDirectory(directory)).toMatchObject({ entries: expectedIds.length, fault: undefined });
      }
    }
    expect(step).toBeGreaterThan(20);
  },
);
