import { expect, onTestFinished, vi } from 'vitest';
import { openConnection } from '../../../src/session/transports/open-connection.ts';
import { loadTestConfig } from '../../config/fixture.ts';

// The sources look for the worker's bundle beside themselves, which is true only in dist/.
vi.mock('node:worker_threads', async (original) => {
  const threads = await original();
  const bundle = new URL('../../../dist/ssh.cjs', import.meta.url);
  class Worker extends threads.Worker {
    constructor(_, options) {
      super(bundle, options);
    }
  }
  return { ...threads, Worker };
});

/** Collects what a transport prints. `sees` waits for text that is newer than the last that it saw. */
export function watch(transport) {
  let [output, seen] = ['', 0];
  transport.onData((data) => {
    output += data;
  });
  onTestFinished(() => transport.close());
  const sees = async (text) => {
    await vi.waitFor(() => expect(output.slice(seen)).toContain(text), { timeout: 20_000, interval: 5 });
    seen = output.indexOf(text, seen) + text.length;
  };
  return {
    exit: new Promise((resolve) => transport.onExit(resolve)),
    output: () => output,
    waitForText: sees,
    async answer(prompt, line) {
      await sees(prompt);
      transport.write(`${line}\r`);
    },
  };
}

/** Opens the connection named `target`, or what `request` names. */
export async function open(connections, request = { name: 'target' }) {
  const opened = await openConnection(loadTestConfig({ 'connections.yaml': { connections } }), request, {
    cols: 80,
    rows: 24,
  });
  return { ...opened, ...watch(opened.transport) };
}
