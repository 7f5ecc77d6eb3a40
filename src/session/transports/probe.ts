import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { access, constants } from 'node:fs/promises';
import { connect } from 'node:net';
import type { Config } from '../../config/config.ts';
import { getErrorMessage } from '../../config/error.ts';
import { DEFAULT_PORTS } from './destination.ts';
import { resolveClientCommand } from './external-clients.ts';
import type { RemoteConnection } from './open-connection.ts';
import { buildSshArguments, type OpenSshConnection } from './openssh.ts';
import { requireProgram } from './programs.ts';
import { requireRdpClient } from './rdp.ts';
import { openSsh } from './ssh/client.ts';
import { resolveSshRoute } from './ssh/route.ts';
import type { Transport } from './transport.ts';

const CONNECT_TIMEOUT_SECONDS = 10;

/** Attaches the user's terminal to a login until it ends. With no terminal, a prompt fails the test. */
export type AttachTerminalCallback = (transport: Transport) => void;

async function logInWithSsh2(
  config: Config,
  name: string,
  remote: Extract<RemoteConnection, { type: 'ssh' }>,
  attach?: AttachTerminalCallback,
) {
  const { transport } = openSsh(resolveSshRoute(config, name, remote), undefined, { unattended: !attach });
  let outputText = '';
  if (attach) attach(transport);
  else transport.onData((text) => (outputText += text));
  const status = await new Promise((resolve) => transport.onExit(resolve));
  if (status !== 0) throw new Error(outputText.replaceAll('\r', '').trim() || 'could not log in.');
}

/** Logs in and runs nothing there: the far end may not be a shell. ssh runs LocalCommand here once it is in. */
async function logInWithOpenSsh(config: Config, remote: OpenSshConnection, attended: boolean): Promise<void> {
  const options = [
    'PermitLocalCommand=yes',
    'LocalCommand=echo in',
    'ControlPath=none',
    'ClearAllForwardings=yes',
    `ConnectTimeout=${CONNECT_TIMEOUT_SECONDS}`,
    ...(attended ? [] : ['BatchMode=yes']),
  ].map((option) => `-o${option}`);
  const child = spawn(requireProgram('ssh'), ['-N', ...options, ...buildSshArguments(config, remote)], {
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let [outputText, loggedIn] = ['', false];
  child.stderr.on('data', (text) => (outputText += text));
  child.stdout.once('data', () => {
    loggedIn = true;
    child.kill();
  });
  await once(child, 'close');
  if (!loggedIn) throw new Error(outputText.replaceAll('\r', '').trim() || 'ssh could not log in.');
}

async function probeTcpPort(host: string, port: number): Promise<string> {
  const socket = connect({ host, port });
  socket.setTimeout(CONNECT_TIMEOUT_SECONDS * 1000, () =>
    socket.destroy(new Error(`no answer in ${CONNECT_TIMEOUT_SECONDS} seconds`)),
  );
  await once(socket, 'connect').catch((error) => {
    throw new Error(`cannot reach ${host} port ${port} (${getErrorMessage(error) || error.code}).`);
  });
  socket.destroy();
  return `${host} port ${port} answers. No login was tried.`;
}

/**
 * Tests the connection without sending input to the remote shell, and returns the stage that it reached. Throws the
 * cause of a failure.
 */
export async function probeConnection(
  config: Config,
  name: string,
  remote: RemoteConnection,
  attach?: AttachTerminalCallback,
): Promise<string> {
  if (remote.type === 'ssh') return logInWithSsh2(config, name, remote, attach).then(() => 'logged in.');
  if (remote.type === 'rdp') {
    requireRdpClient();
    return probeTcpPort(remote.host, remote.port ?? DEFAULT_PORTS.rdp);
  }
  const { file, args } = resolveClientCommand(config, remote);
  switch (remote.type) {
    case 'openssh':
      return logInWithOpenSsh(config, remote, !!attach).then(() => 'logged in.');
    case 'mosh':
      await logInWithOpenSsh(config, { ...remote, type: 'openssh', jump: [] }, !!attach);
      return 'logged in over ssh. mosh-server and its UDP port were not tried.';
    case 'serial':
      await access(args.at(-1) ?? '', constants.R_OK | constants.W_OK);
      return `${remote.device} can be read and written.`;
    case 'command':
      return `${file} is installed. It was not run.`;
    default:
      return probeTcpPort(remote.host, remote.port ?? DEFAULT_PORTS[remote.type]);
  }
}
