import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { encodeText, LEGACY_CHARSET, readTerminalText } from '../charset.ts';
import type { EchoMode, TerminalSize, Transport } from './transport.ts';

/**
 * node-pty's native half, which the build copies to dist/. Its JavaScript half writes through the thread pool and reads
 * through a stream, which together cost a third of the time of an echo, and spins while the PTY is full.
 */
interface NativePtyBinding {
  fork(
    file: string,
    args: string[],
    env: string[],
    cwd: string,
    cols: number,
    rows: number,
    uid: -1,
    gid: -1,
    utf8: boolean,
    helper: string,
    onExit: (code: number, signal: number) => void,
  ): { fd: number; pid: number };
  resize(fd: number, cols: number, rows: number, pixelWidth: 0, pixelHeight: 0): void;
}

const NATIVE_DIRECTORY = join(__dirname, 'native', `${process.platform}-${process.arch}`);
let cachedBinding: NativePtyBinding | undefined;

function loadNativeBinding(): NativePtyBinding {
  const module = { exports: {} };
  if (!cachedBinding) process.dlopen(module, join(NATIVE_DIRECTORY, 'pty.node'));
  cachedBinding ??= module.exports as NativePtyBinding;
  return cachedBinding;
}

/** The maximum retry interval while a program is not reading its input. */
const MAX_RETRY_DELAY_MS = 50;
/** A background job can hold the PTY open after the program has gone. Its last output has arrived by now. */
const DRAIN_TIMEOUT_MS = 100;
const STTY_TIMEOUT_MS = 1000;

/** These describe the outer terminal, and would mislead a program that talks to the emulator. */
const HOST_TERMINAL_VARIABLE_PATTERN = /^(COLUMNS|LINES|TERMCAP|TERM_PROGRAM(_VERSION)?|VTE_VERSION|KITTY_WINDOW_ID)$/;

class PtyTransport implements Transport {
  readonly #fd: number;
  readonly #pid: number;
  readonly #writeQueue: Buffer[] = [];
  #retryTimer: NodeJS.Timeout | undefined;
  #reader: ReturnType<typeof readTerminalText> | undefined;
  #exitStatus: number | undefined;
  #onExit: ((status: number) => void) | undefined;

  constructor(
    file: string,
    args: string[],
    { cols, rows, env = process.env }: TerminalSize & { env?: NodeJS.ProcessEnv },
  ) {
    const own = { TERM: 'xterm-256color', COLORTERM: 'truecolor', OPSPILOT: '1' };
    const variables = Object.entries({ ...env, ...own })
      .filter(([name, value]) => value !== undefined && !HOST_TERMINAL_VARIABLE_PATTERN.test(name))
      .map(([name, value]) => `${name}=${value}`);
    const helper = join(NATIVE_DIRECTORY, 'spawn-helper');
    const child = loadNativeBinding().fork(
      file,
      args,
      variables,
      '',
      cols,
      rows,
      -1,
      -1,
      !LEGACY_CHARSET,
      helper,
      (code, signal) => {
        this.#exitStatus = signal ? 128 + signal : code;
        if (this.#isOpen) setTimeout(() => this.#reader?.destroy(), DRAIN_TIMEOUT_MS).unref();
        this.#reportExit();
      },
    );
    this.#fd = child.fd;
    this.#pid = child.pid;
  }

  /** Once the descriptor is closed, its number may name another file. */
  get #isOpen(): boolean {
    return !this.#reader?.destroyed;
  }

  #reportExit(): void {
    if (this.#exitStatus === undefined || (this.#reader && this.#isOpen)) return;
    const listener = this.#onExit;
    this.#onExit = undefined;
    listener?.(this.#exitStatus);
  }

  onData(listener: (data: string) => void): void {
    // Reading fails with EIO once the far side has closed.
    this.#reader = readTerminalText(this.#fd, listener)
      .on('error', () => {})
      .on('close', () => this.#reportExit());
  }

  onExit(listener: (status: number) => void): void {
    this.#onExit = listener;
    this.#reportExit();
  }

  write(data: string | Buffer): void {
    this.#writeQueue.push(typeof data === 'string' ? encodeText(data) : data);
    if (!this.#retryTimer) this.#flushWriteQueue(1);
  }

  #flushWriteQueue(delay: number): void {
    const queue = this.#writeQueue;
    this.#retryTimer = undefined;
    let wait = delay;
    try {
      for (let next = queue[0]; next && this.#isOpen; next = queue[0]) {
        const written = writeSync(this.#fd, next);
        if (written === next.length) queue.shift();
        else queue[0] = next.subarray(written);
        wait = 1;
      }
    } catch (error) {
      const full = (error as NodeJS.ErrnoException).code === 'EAGAIN';
      if (full)
        this.#retryTimer = setTimeout(() => this.#flushWriteQueue(Math.min(wait * 2, MAX_RETRY_DELAY_MS)), wait);
    }
    if (!this.#retryTimer) queue.length = 0;
  }

  resize(cols: number, rows: number): void {
    if (this.#isOpen) loadNativeBinding().resize(this.#fd, cols, rows, 0, 0);
  }

  /** Node has no tcgetattr. The PTY is passed as descriptor 3, because libuv makes descriptors 0 to 2 blocking. */
  async readEchoMode(): Promise<EchoMode | undefined> {
    if (!this.#isOpen) return undefined;
    try {
      const child = spawn('/bin/sh', ['-c', 'exec stty -a <&3'], {
        stdio: ['ignore', 'pipe', 'ignore', this.#fd],
        timeout: STTY_TIMEOUT_MS,
      });
      await once(child, 'spawn');
      const flags = (await text(child.stdout as Readable)).split(/\s+/);
      if (!flags.includes('icanon')) return flags.includes('-icanon') ? 'raw' : undefined;
      return flags.includes('-echo') ? 'hidden' : 'echo';
    } catch {
      // No process can be started, as at the process limit.
      return undefined;
    }
  }

  /** Closing our side hangs the terminal up, which also reaches a program that we may not signal. */
  close(): void {
    this.#reader?.destroy();
    try {
      if (this.#exitStatus === undefined) process.kill(this.#pid, 'SIGHUP');
    } catch {
      // It has gone already, or has become another user.
    }
  }
}

export function spawnPty(file: string, args: string[], options: TerminalSize & { env?: NodeJS.ProcessEnv }): Transport {
  return new PtyTransport(file, args, options);
}
