import { EventEmitter } from 'node:events';
import { getSecretAccount, type SecretKind } from '../../config/connection.ts';
import { getErrorMessage } from '../../config/error.ts';
import { readSecret, type SecretSource } from '../../config/secrets.ts';
import { escapeNonPrintable } from '../../shell/non-printable.ts';
import type { Transport } from './transport.ts';
import { TtyPrompter } from './tty-prompter.ts';

/** The exit status of ssh for a connection error, as opposed to a failure of the remote command. */
export const CONNECTION_FAILED_EXIT_CODE = 255;

const escapeForTerminal = (text: string) => escapeNonPrintable(text.replaceAll('\r\n', '\n')).replaceAll('\n', '\r\n');

/** The terminal I/O of a transport that opspilot implements: its output, its prompts and the secrets that it used. */
export class InteractiveLoginIo {
  readonly #events = new EventEmitter<{ data: [string]; exit: [number]; end: [] }>();
  readonly #secrets = new Set<string>();
  readonly #prompter = new TtyPrompter(
    (text) => this.writeOutput(text),
    () => this.end(CONNECTION_FAILED_EXIT_CODE),
  );
  /** Buffers events until the session has attached its listeners. */
  #bufferedOutput: string | undefined = '';
  #exitStatus: number | undefined;
  #isMidLine = false;

  readonly listeners: Pick<Transport, 'onData' | 'onExit'> = {
    onData: (listener) => {
      this.#events.on('data', listener);
      const early = this.#bufferedOutput;
      this.#bufferedOutput = undefined;
      if (early) listener(early);
    },
    onExit: (listener) => {
      if (this.#exitStatus === undefined) this.#events.on('exit', listener);
      else queueMicrotask(() => listener(this.#exitStatus ?? CONNECTION_FAILED_EXIT_CODE));
    },
  };

  get hasEnded(): boolean {
    return this.#exitStatus !== undefined;
  }

  /** Every credential read or typed so far, for the redactor. */
  readonly listSecrets = (): string[] => [...this.#secrets];

  writeOutput(data: string): void {
    if (this.hasEnded) return;
    if (data) this.#isMidLine = !data.endsWith('\n');
    if (this.#bufferedOutput === undefined) this.#events.emit('data', data);
    else this.#bufferedOutput += data;
  }

  /** Prints a line that may contain remote text, with control characters escaped. */
  showMessage(text: string): void {
    this.writeOutput(`${this.#isMidLine ? '\r\n' : ''}${escapeForTerminal(text.trimEnd())}\r\n`);
  }

  handleKeys(keys: string | Buffer): void {
    this.#prompter.handleKeys(keys.toString());
  }

  async promptUser(prompt: string, echo: boolean): Promise<string> {
    const answer = await this.#prompter.promptUser(escapeForTerminal(prompt), { echo });
    if (!echo && answer) this.#secrets.add(answer);
    return answer;
  }

  /** Prints the cause if the source fails or is empty, so that the user knows why they are prompted. */
  async readStoredSecret(
    connection: string,
    kind: SecretKind,
    source: SecretSource | undefined,
  ): Promise<string | undefined> {
    if (source === undefined || source === 'ask') return undefined;
    try {
      const secret = await readSecret(source, getSecretAccount(connection, kind));
      if (secret) this.#secrets.add(secret);
      else
        this.showMessage(
          `${connection}: no ${kind} in ${source === 'keyring' ? 'the keyring' : Object.values(source)[0]}.`,
        );
      return secret;
    } catch (error) {
      this.showMessage(`${connection}: ${getErrorMessage(error)}`);
      return undefined;
    }
  }

  /** Runs once, when the transport ends for any reason. */
  onEnd(release: () => void): void {
    this.#events.once('end', release);
  }

  end(status: number, failure?: string): void {
    if (this.hasEnded) return;
    if (failure) this.showMessage(failure);
    this.#exitStatus = status;
    this.#events.emit('end');
    this.#events.emit('exit', status);
  }
}
