// Runs ssh2 off the main thread: loading it, unlocking a key and exchanging keys would each stall typing.
import { constants } from 'node:os';
import { promisify } from 'node:util';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { Client, ClientChannel } from 'ssh2';
import { getErrorMessage } from '../../../config/error.ts';
import type { TerminalSize } from '../transport.ts';
import { connectToHop } from './connection.ts';
import type {
  LoginPrompter,
  SshHop,
  SshLoginRequest,
  SshWorkerInput,
  SshWorkerJob,
  SshWorkerOutput,
} from './messages.ts';
import { readRemoteFile } from './remote-file.ts';

/**
 * Reading pauses while this many bytes are unacknowledged, so that memory is bounded and Ctrl-C takes effect quickly.
 */
const MAX_UNACKNOWLEDGED_BYTES = 128 * 1024;

const port = parentPort as MessagePort;
const sendMessage = (message: SshWorkerOutput) => port.postMessage(message);
const reportFailure = (failure: string) => sendMessage({ type: 'exit', status: 255, failure });

let resolvePendingRequest: ((text: string | undefined) => void) | undefined;
port.on('message', (message: SshWorkerInput) => message.type === 'answer' && resolvePendingRequest?.(message.text));

const sendRequest = (message: SshLoginRequest) =>
  new Promise<string | undefined>((resolve) => {
    resolvePendingRequest = resolve;
    sendMessage(message);
  });

const loginPrompter: LoginPrompter = {
  showMessage: (text) => sendMessage({ type: 'say', text }),
  promptUser: async (prompt, echo) => (await sendRequest({ type: 'ask', prompt, echo })) ?? '',
  readStoredSecret: (hop, kind) => sendRequest({ type: 'stored', hop, kind }),
};

function relayShellChannel(client: Client, shell: ClientChannel, name: string): void {
  let unacknowledgedBytes = 0;
  let status: number | undefined;
  let pending: Buffer[] = [];
  const flush = () => {
    // A copy, because a Buffer is a view, and posting it would clone its whole ArrayBuffer.
    if (pending.length > 0) sendMessage({ type: 'data', bytes: new Uint8Array(Buffer.concat(pending)) });
    pending = [];
  };
  const show = (chunk: Buffer) => {
    // A flood arrives as many small packets in one read, and they travel as one message.
    if (pending.push(chunk) === 1) queueMicrotask(flush);
    unacknowledgedBytes += chunk.length;
    if (unacknowledgedBytes > MAX_UNACKNOWLEDGED_BYTES) shell.pause();
  };
  // ssh2 has no option for this. Its 2 MiB, on top of the channel's window, would all be shown after Ctrl-C.
  Object.assign(Reflect.get(shell, '_readableState'), { highWaterMark: MAX_UNACKNOWLEDGED_BYTES });
  shell.on('data', show).stderr.on('data', show);
  shell.on('exit', (code: number | null, signal?: NodeJS.Signals) => {
    status = code ?? 128 + (signal ? (constants.signals[signal] ?? 0) : 0);
  });
  // Network gear often closes without a status.
  shell.on('close', () => {
    flush();
    if (status === undefined) reportFailure(`${name}: the connection was closed.`);
    else sendMessage({ type: 'exit', status });
  });
  port.on('message', (message: SshWorkerInput) => {
    if (message.type === 'input') shell.write(message.bytes);
    else if (message.type === 'resize') shell.setWindow(message.rows, message.cols, 0, 0);
    else if (message.type === 'shown') {
      unacknowledgedBytes -= message.bytes;
      if (unacknowledgedBytes <= MAX_UNACKNOWLEDGED_BYTES) shell.resume();
    } else if (message.type === 'read') {
      readRemoteFile(client, message.path, message.maxBytes)
        .catch((error) => ({ failure: `${name}:${message.path}: ${getErrorMessage(error)}.` }))
        .then((result) => sendMessage({ type: 'file', id: message.id, result }));
    }
  });
  sendMessage({ type: 'ready' });
}

/** No variables are sent: ssh2 fails the shell when the server refuses one. */
function openShell(client: Client, name: string, size: TerminalSize): void {
  client.shell({ term: 'xterm-256color', ...size }, (error, shell) => {
    if (error) reportFailure(`${name}: logged in, but the server gave no shell (${error.message}).`);
    else relayShellChannel(client, shell, name);
  });
}

function openTunnel(through: Client, hop: SshHop): Promise<ClientChannel> {
  return promisify(through.forwardOut.bind(through))('127.0.0.1', 0, hop.host, hop.port).catch((error) => {
    throw new Error(
      `${hop.name}: the jump host cannot reach ${hop.host} port ${hop.port} (${getErrorMessage(error)}).`,
    );
  });
}

async function runSshJob({ hops, size }: SshWorkerJob): Promise<void> {
  let client: Client | undefined;
  for (const hop of hops)
    client = await connectToHop(hop, client && (await openTunnel(client, hop)), loginPrompter, reportFailure);
  if (client && size) openShell(client, hops.at(-1)?.name ?? '', size);
  else sendMessage({ type: 'exit', status: 0 });
}

runSshJob(workerData).catch((error) => reportFailure(getErrorMessage(error)));
