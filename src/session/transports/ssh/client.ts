import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { createDecoder, encodeText } from '../../charset.ts';
import { CONNECTION_FAILED_EXIT_CODE, InteractiveLoginIo } from '../interactive-login-io.ts';
import type { TerminalSize, Transport } from '../transport.ts';
import type { SshHop, SshWorkerInput, SshWorkerJob, SshWorkerOutput } from './messages.ts';

/** Without `maxBytes`, it only resolves the links in `path`, and `bytes` is empty. */
export type RemoteFileReader = (path: string, maxBytes?: number) => Promise<{ realPath: string; bytes: Buffer }>;

/** Acknowledging each echoed key would double the messages between the threads. */
const ACKNOWLEDGE_THRESHOLD_BYTES = 32 * 1024;

const toBuffer = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** A session over ssh2. Without a size it only logs in, and exits 0 if that worked. */
export function openSsh(
  hops: SshHop[],
  size?: TerminalSize,
  { unattended = false } = {},
): { transport: Transport; secrets(): string[]; readFile: RemoteFileReader } {
  const name = hops.at(-1)?.name;
  const loginIo = new InteractiveLoginIo();
  const worker = new Worker(join(__dirname, 'ssh.cjs'), { workerData: { hops, size } satisfies SshWorkerJob });
  const send = (message: SshWorkerInput) => worker.postMessage(message);
  const answer = (text: string | undefined) => send({ type: 'answer', text });
  const decode = createDecoder();
  const reads = new Map<number, (result: Extract<SshWorkerOutput, { type: 'file' }>['result']) => void>();
  let [ready, latestSize, shown, lastRead] = [false, size, 0, 0];

  worker.on('error', (error) => loginIo.end(CONNECTION_FAILED_EXIT_CODE, `${name}: ${error.message}`));
  worker.on('message', (message: SshWorkerOutput) => {
    switch (message.type) {
      case 'data':
        loginIo.writeOutput(decode(toBuffer(message.bytes)));
        shown += message.bytes.length;
        if (shown < ACKNOWLEDGE_THRESHOLD_BYTES) return;
        // Deferred to the next event loop iteration, so that input and rendering are not starved by heavy output.
        setImmediate(send, { type: 'shown', bytes: shown });
        shown = 0;
        return;
      case 'say':
        return loginIo.showMessage(message.text);
      case 'ask':
        if (unattended) return loginIo.end(CONNECTION_FAILED_EXIT_CODE, `No terminal to ask on: ${message.prompt}`);
        return void loginIo.promptUser(message.prompt, message.echo).then(answer);
      case 'stored':
        return void loginIo.readStoredSecret(message.hop.name, message.kind, message.hop[message.kind]).then(answer);
      case 'ready':
        ready = true;
        return void (latestSize && latestSize !== size && send({ type: 'resize', ...latestSize }));
      case 'file':
        return reads.get(message.id)?.(message.result);
      case 'exit':
        return loginIo.end(message.status, message.failure);
    }
  });
  const notConnected = { failure: `${name}: not connected.` };
  loginIo.onEnd(() => {
    ready = false;
    void worker.terminate();
    for (const settle of reads.values()) settle(notConnected);
  });

  return {
    secrets: loginIo.listSecrets,
    transport: {
      ...loginIo.listeners,
      write(data) {
        if (ready) send({ type: 'input', bytes: new Uint8Array(typeof data === 'string' ? encodeText(data) : data) });
        else loginIo.handleKeys(data);
      },
      resize(cols, rows) {
        latestSize = { cols, rows };
        if (ready) send({ type: 'resize', cols, rows });
      },
      close: () => loginIo.end(CONNECTION_FAILED_EXIT_CODE),
    },
    readFile: (path, maxBytes) =>
      new Promise((resolve, reject) => {
        const id = ++lastRead;
        reads.set(id, (result) => {
          reads.delete(id);
          if ('failure' in result) reject(new Error(result.failure));
          else resolve({ realPath: result.realPath, bytes: toBuffer(result.bytes) });
        });
        if (ready) send({ type: 'read', id, path, maxBytes });
        else reads.get(id)?.(notConnected);
      }),
  };
}
