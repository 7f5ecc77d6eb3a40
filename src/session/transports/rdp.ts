import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Connection } from '../../config/connection.ts';
import { saveCertificate } from '../../config/edit.ts';
import { getErrorMessage } from '../../config/error.ts';
import { DEFAULT_PORTS, formatDestination } from './destination.ts';
import { CONNECTION_FAILED_EXIT_CODE, InteractiveLoginIo } from './interactive-login-io.ts';
import { findProgram, requireProgram } from './programs.ts';
import type { Transport } from './transport.ts';

type RdpConnection = Extract<Connection, { type: 'rdp' }>;

/** How much of the end of FreeRDP's output is kept to explain a failure. */
const MAX_OUTPUT_CHARACTERS = 8192;

export const requireRdpClient = (): string => findProgram('xfreerdp3') ?? requireProgram('xfreerdp');

const isFreeRdpVersion2 = (client: string) =>
  new Promise<boolean>((resolve) => execFile(client, ['/version'], (_, output) => resolve(/version 2\./.test(output))));

/** Runs FreeRDP until it exits. The password is passed on standard input, so it is never in the process list. */
async function runFreeRdp(client: string, args: string[], password: string, loginIo: InteractiveLoginIo) {
  const old = await isFreeRdpVersion2(client);
  if (loginIo.hasEnded) return { status: CONNECTION_FAILED_EXIT_CODE, output: '' };
  // Detached, or it would ask on the terminal that opspilot is drawing.
  const child = spawn(client, old ? [...args, '/from-stdin:force'] : ['/args-from:stdin'], { detached: true });
  loginIo.onEnd(() => child.kill());
  // A client that exits before reading its input prints its own error.
  child.stdin.on('error', () => {}).end(`${old ? password : [...args, `/p:${password}`].join('\n')}\n`);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output = (output + text).slice(-MAX_OUTPUT_CHARACTERS);
    });
  }
  const [status] = await once(child, 'close');
  return {
    status: (status as number | null) ?? CONNECTION_FAILED_EXIT_CODE,
    output: output.replace(/^Password: ?/m, ''),
  };
}

async function runRdpSession(
  client: string,
  name: string,
  connection: RdpConnection,
  loginIo: InteractiveLoginIo,
): Promise<void> {
  const user = connection.user ?? (await loginIo.promptUser(`User at ${connection.host}: `, true));
  const password =
    (await loginIo.readStoredSecret(name, 'password', connection.password)) ??
    (await loginIo.promptUser(`${user}@${connection.host}'s password: `, false));
  if (/[\r\n]/.test(password)) throw new Error('FreeRDP cannot take a password that holds a line break.');
  const address = formatDestination({ host: connection.host, port: connection.port ?? DEFAULT_PORTS.rdp });
  // Without a domain, version 2 would ask for one and take the password as the answer.
  const domain = connection.domain ?? (user.includes('\\') ? undefined : '');
  const args = [`/v:${address}`, `/u:${user}`, ...(domain === undefined ? [] : [`/d:${domain}`]), '/log-level:ERROR'];
  const trusting = (pin?: string) =>
    runFreeRdp(client, pin ? [...args, `/cert:fingerprint:sha256:${pin}`] : args, password, loginIo);
  loginIo.showMessage(`${name} opens in its own window. Ctrl-C here closes it.`);
  let result = await trusting(connection.certificate);
  // With its input taken, FreeRDP cannot ask about a certificate: it prints the thumbprint and stops.
  const offered = /Thumbprint: +([\da-f:]{95})/i.exec(result.output)?.[1];
  if (offered && result.status !== 0) {
    if (connection.certificate) {
      throw new Error(
        `certificate changed, to ${offered}. Not connecting.\n` +
          `If that is expected, run: opspilot connection edit ${name} --unset certificate`,
      );
    }
    loginIo.showMessage(`The certificate of ${address} cannot be verified.\nIts SHA-256 thumbprint is ${offered}.`);
    const answer = await loginIo.promptUser('Trust this certificate (yes/no)? ', true);
    if (!/^yes$/i.test(answer.trim())) throw new Error('certificate not accepted. Not connecting.');
    await saveCertificate(name, offered);
    result = await trusting(offered);
  }
  loginIo.end(result.status, result.status === 0 ? undefined : result.output.trim());
}

/** FreeRDP in its own window. The tab asks the questions, and lasts as long as the window. */
export function openRdp(name: string, connection: RdpConnection): { transport: Transport; secrets(): string[] } {
  const client = requireRdpClient();
  if (!process.env.DISPLAY)
    throw new Error(`${name}: RDP opens a window, and there is no display (DISPLAY is not set).`);
  const loginIo = new InteractiveLoginIo();
  runRdpSession(client, name, connection, loginIo).catch((error) =>
    loginIo.end(CONNECTION_FAILED_EXIT_CODE, `${name}: ${getErrorMessage(error)}`),
  );
  return {
    secrets: loginIo.listSecrets,
    transport: {
      ...loginIo.listeners,
      write: (keys) => loginIo.handleKeys(keys),
      resize() {},
      close: () => loginIo.end(CONNECTION_FAILED_EXIT_CODE),
    },
  };
}
