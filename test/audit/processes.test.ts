import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { createTempDirectory } from '../support/cli.ts';
import { readStoredEntries, useWriter, verifyDirectory } from './support.ts';

const writer = useWriter();

test('eight writers, three killed and one suspended, produce one chain with every acknowledged entry', async () => {
  const directory = createTempDirectory();
  const signalIndexes = fc.sample(fc.noBias(fc.integer({ min: 20, max: 600 })), { seed: 8, numRuns: 4 });
  const signals = ['SIGSTOP', 'SIGKILL', 'SIGKILL', 'SIGKILL'];
  const acknowledged = [];
  const children = Array.from({ length: 8 }, (_, index) => {
    const args = [writer.path, directory, `p${index}`, '1000', '--rotate', '200000'];
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => child.kill('SIGKILL'));
    createInterface(child.stdout).on('line', (id) => {
      acknowledged.push(id);
      // The delay moves the signal off the start of an append.
      if (id === `p${index}-${signalIndexes[index]}`) setTimeout(() => child.kill(signals[index]), index);
    });
    return { child, closed: once(child, 'close') };
  });

  const [suspended, ...others] = children;
  const exits = await Promise.all(others.map(({ closed }) => closed));
  expect(exits.map(([status, signal]) => signal ?? status)).toEqual([...signals.slice(1), 0, 0, 0, 0]);
  expect(suspended.child.exitCode).toBeNull();
  suspended.child.kill('SIGCONT');
  expect(await suspended.closed).toEqual([0, null]);

  const ids = readStoredEntries(directory).map((entry) => entry.proposal);
  const storedIds = new Set(ids);
  expect(storedIds.size).toBe(ids.length);
  expect(acknowledged.length).toBeGreaterThan(5000);
  expect(acknowledged.filter((id) => !storedIds.has(id))).toEqual([]);
  expect(await verifyDirectory(directory)).toMatchObject({ entries: ids.length, torn: [], fault: undefined });
}, 180_000);
