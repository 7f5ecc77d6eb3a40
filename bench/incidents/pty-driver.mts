import { setTimeout as sleep } from 'node:timers/promises';
import xterm from '@xterm/headless';
import { spawn } from 'node-pty';
import { MIN_CARD_DISPLAY_MS } from '../../src/gate/approval/card-visibility.ts';

const TERMINAL_SIZE = { cols: 200, rows: 60 };

export async function waitUntil<T>(condition: () => T, timeoutSeconds: number): Promise<T | undefined> {
  for (const deadline = performance.now() + timeoutSeconds * 1000; performance.now() < deadline; await sleep(20)) {
    const value = condition();
    if (value) return value;
  }
  return undefined;
}

/** Drives the program as a user would, through only the screen and the keyboard. */
export class PtyDriver {
  readonly #emulator = new xterm.Terminal({ ...TERMINAL_SIZE, allowProposedApi: true, logLevel: 'off' });
  readonly #pty;
  readonly #exited;

  constructor(args: string[], options: object) {
    this.#pty = spawn(process.execPath, args, { ...TERMINAL_SIZE, ...options });
    this.#pty.onData((data) => this.#emulator.write(data));
    this.#emulator.onData((reply) => this.type(reply));
    this.#exited = new Promise((resolve) => this.#pty.onExit(resolve));
  }

  get screen(): string {
    const { active } = this.#emulator.buffer;
    return Array.from({ length: TERMINAL_SIZE.rows }, (_, y) =>
      active.getLine(active.baseY + y)?.translateToString(true),
    ).join('\n');
  }

  type(keys: string): void {
    this.#pty.write(keys);
  }

  /** Presses the leader and then `key`, at human typing speed. */
  async pressLeaderKey(key: string): Promise<void> {
    for (const keys of ['\x07', key]) await sleep(40).then(() => this.type(keys));
    await sleep(40);
  }

  async waitForText(expected: RegExp): Promise<void> {
    if (!(await waitUntil(() => expected.test(this.screen), 30)))
      throw new Error(`Timed out waiting for ${expected}. Screen:\n${this.screen}`);
  }

  /** Runs a command that prints something, and waits for the next prompt. */
  async runCommand(command: string): Promise<void> {
    this.type(`${command}\r`);
    await this.waitForText(/[^\s│].*\n(?<!help\s*\n)ready\$ +│/);
  }

  /** Waits until a pending card has been displayed long enough to be approved. */
  async waitForCard(): Promise<void> {
    await this.waitForText(/\^G y run/);
    await sleep(MIN_CARD_DISPLAY_MS + 100);
  }

  async close(): Promise<void> {
    this.#pty.kill('SIGHUP');
    await this.#exited;
  }
}
