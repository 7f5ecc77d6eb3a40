import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { type AnyAuthMethod, Client, type ClientErrorExtensions } from 'ssh2';
import { getErrorMessage } from '../../../config/error.ts';
import { selectAlgorithms } from './algorithms.ts';
import { SshAuthenticator } from './authenticator.ts';
import { HostKeyVerifier } from './known-hosts.ts';
import type { LoginPrompter, SshHop } from './messages.ts';

/** The timeout for an unresponsive server. The time that the user takes to answer is not counted. */
const CONNECT_TIMEOUT_MS = 30_000;
/** A push to a phone is answered at the server, so a login may be silent for longer. OpenSSH's servers allow this much. */
const LOGIN_TIMEOUT_MS = 120_000;

function describeSshError(
  error: Error & ClientErrorExtensions & { code?: string },
  hop: SshHop,
  login: SshAuthenticator,
): string {
  const address = `${hop.host} port ${hop.port}`;
  if (error.code === 'ECONNREFUSED') return `${address} refused the connection. Is sshd running there?`;
  if (error.code === 'ENOTFOUND' || error.code === 'EAI_AGAIN') return `cannot find the address of ${hop.host}.`;
  if (error.level === 'client-timeout') return 'the link dropped (no answer to keep-alives).';
  if (error.level === 'client-authentication') {
    return `permission denied for ${hop.user}. The server accepts: ${login.acceptedMethods.join(', ')}.`;
  }
  if (/no matching/.test(error.message) && !hop.legacyAlgorithms) {
    return `${error.message}. For old equipment, set legacyAlgorithms: true.`;
  }
  return `${error.message || error.code} (${address}).`;
}

/**
 * ssh2 writes each packet in three pieces. Sent singly, they triple at every jump: a key would cost 27 segments behind two.
 */
function coalesceWrites(stream: Duplex): Duplex {
  const write = stream.write.bind(stream);
  stream._writev ??= (fragments, done) =>
    stream._write(Buffer.concat(fragments.map(({ chunk }) => chunk)), 'binary', done);
  stream.write = (fragment: Buffer) => {
    if (!stream.writableCorked) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return write(fragment);
  };
  return stream;
}

/**
 * Logs in to one server, directly or over `tunnel`. `fail` is called with any error, during or after login, and ends
 * the worker.
 */
export function connectToHop(
  hop: SshHop,
  tunnel: Duplex | undefined,
  prompter: LoginPrompter,
  fail: (cause: string) => void,
) {
  const refuse = (error: unknown) => fail(`${hop.name}: ${getErrorMessage(error)}`);
  let timer: NodeJS.Timeout | undefined;
  let remainingTimeoutMs = CONNECT_TIMEOUT_MS;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(
      refuse,
      remainingTimeoutMs,
      `no answer from ${hop.host} port ${hop.port} in ${remainingTimeoutMs / 1000} seconds.`,
    );
  };
  const untimed = <T>(answer: Promise<T>) => {
    clearTimeout(timer);
    return answer.finally(wait);
  };
  const user: LoginPrompter = {
    showMessage: prompter.showMessage,
    promptUser: (...question) => untimed(prompter.promptUser(...question)),
    readStoredSecret: (...secret) => untimed(prompter.readStoredSecret(...secret)),
  };
  const known = new HostKeyVerifier(hop);
  const login = new SshAuthenticator(hop, user, refuse);
  const client = new Client()
    .on('banner', user.showMessage)
    .on('change password', () => refuse('the password has expired. Change it with ssh, then connect again.'))
    // An agent that is gone or refuses is one failed attempt, and the next follows.
    .on('error', (error) => error.level !== 'agent' && refuse(describeSshError(error, hop, login)))
    // A tunnel stays half open when the server behind it goes, and ssh2 stops its keep-alives then.
    .on('end', () => tunnel?.destroy())
    .on('close', () => refuse('the connection was closed.'));
  wait();
  client.connect({
    username: hop.user,
    sock: coalesceWrites(tunnel ?? connect({ host: hop.host, port: hop.port, noDelay: true })),
    readyTimeout: 0,
    keepaliveInterval: hop.keepAlive * 1000,
    algorithms: selectAlgorithms(known.knownKeyTypes, hop.legacyAlgorithms),
    // Neither callback may return its promise: ssh2 would take it for "yes".
    hostVerifier: (key: Buffer, accept: (valid: boolean) => void) => {
      // The key is shown again whenever the session's keys are renewed. ssh2 garbles what it sends while a verdict is pending.
      if (known.isTrusted(key)) accept(true);
      else known.verifyUntrustedKey(key, user).then(() => accept(true), refuse);
    },
    authHandler: (methods, _, next) => {
      remainingTimeoutMs = LOGIN_TIMEOUT_MS;
      wait();
      login.getNextAuthMethod(methods).then((attempt) => next(attempt as AnyAuthMethod), refuse);
    },
  });
  return new Promise<Client>((resolve) =>
    client.on('ready', () => {
      clearTimeout(timer);
      resolve(client);
    }),
  );
}
