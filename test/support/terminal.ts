import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import xterm from '@xterm/headless';
import { spawn } from 'node-pty';
import { onTestFinished } from 'vitest';
import { MIN_CARD_DISPLAY_MS } from '../../src/gate/approval/card-visibility.ts';
import { unicodeWidthProvider } from '../../src/session/emulator/unicode-widths.ts';
import { createTempDirectory, OPSPILOT_PATH } from './cli.ts';
import { startModelServer } from './model-server.ts';
import { findExecutable } from './programs.ts';

export const LEADER = '\x07';
const DEFAULT_TIMEOUT_MS = 15_000;

/** Test shells get these and nothing else, so that no real cluster or cloud client can be reached. */
const ALLOWED_PROGRAMS =
  `sh bash dash zsh fish tmux screen vim less htop nano fzf sudo su ssh ssh-keygen busybox ls cat cp mv rm mkdir touch
  chmod head tail seq sleep stty tty dd tr sed grep cut sort uniq wc env id uname date true false test printf base64 od tput
  clear yes timeout sha256sum hostname dirname basename setsid mktemp df script strace sqlite3 unshare cksum find du`.split(
    /\s+/,
  );

export function createToolDirectory(home) {
  const directory = join(home, 'bin');
  mkdirSync(directory, { recursive: true });
  for (const [name, path] of [
    ['node', process.execPath],
    ...ALLOWED_PROGRAMS.map((tool) => [tool, findExecutable(tool)]),
  ]) {
    if (path && !existsSync(join(directory, name))) symlinkSync(path, join(directory, name));
  }
  return directory;
}

export const createFakeToken = () => `ghp_${randomBytes(40).toString('base64url').replace(/[-_]/g, '').slice(0, 36)}`;

export async function waitUntil(condition, describe = () => String(condition), timeoutMs = DEFAULT_TIMEOUT_MS) {
  for (const start = Date.now(); ; await sleep(10)) {
    const value = await condition();
    if (value) return value;
    if (Date.now() - start > timeoutMs) throw new Error(`Timed out waiting for ${describe()}`);
  }
}

const matchesText = (text, expected) => (typeof expected === 'string' ? text.includes(expected) : expected.test(text));

/** A program in a real PTY, seen through an emulator that stands for the user's terminal. */
export class TestTerminal {
  raw = '';
  status;

  constructor(file, args, { cols, rows, env, cwd, ...ids }) {
    this.emulator = new xterm.Terminal({ cols, rows, allowProposedApi: true, logLevel: 'off' });
    this.emulator.unicode.register(unicodeWidthProvider);
    this.emulator.unicode.activeVersion = unicodeWidthProvider.version;
    this.pty = spawn(file, args, { cols, rows, env, cwd, name: env.TERM, ...ids });
    this.pty.onData((data) => {
      this.raw += data;
      this.emulator.write(data);
    });
    this.emulator.onData((reply) => this.type(reply));
    this.pty.onExit(({ exitCode, signal }) => {
      this.status = signal ? 128 + signal : exitCode;
    });
    onTestFinished(() => this.close());
  }

  async close() {
    if (this.status === undefined) this.pty.kill('SIGHUP');
    await this.waitForExit();
  }

  async waitForExit() {
    await waitUntil(
      () => this.status !== undefined,
      () => `the exit, on:\n${this.screen}`,
    );
    return this.status;
  }

  getRows(from = 0, to = this.emulator.cols) {
    const { active } = this.emulator.buffer;
    return Array.from({ length: this.emulator.rows }, (_, y) =>
      active
        .getLine(active.baseY + y)
        .translateToString(true, from, to)
        .trimEnd(),
    );
  }

  get screen() {
    return this.getRows().join('\n').trimEnd();
  }

  /** The column of the line between the panes. */
  get dividerColumn() {
    const line = this.emulator.buffer.active.getLine(this.emulator.buffer.active.baseY + this.emulator.rows - 1);
    for (let x = 20; x < line.length; x++) if (line.getCell(x).getChars() === '│' && line.getCell(x).isDim()) return x;
    return undefined;
  }

  get shell() {
    return this.getRows(0, this.dividerColumn).slice(1).join('\n').trimEnd();
  }

  /** The pane's text as one line, without the card's sides, so that wrapping does not matter. */
  get pane() {
    const rows = this.getRows((this.dividerColumn ?? -1) + 1).slice(1);
    return rows
      .map((row) => row.replace(/^\s*│|│$/g, '').trim())
      .join(' ')
      .replace(/\s+/g, ' ');
  }

  get bar() {
    return this.getRows()[0];
  }

  type(keys) {
    if (this.status === undefined) this.pty.write(keys);
  }

  /** The leader and a key, at a human pace. */
  async pressLeaderKey(key) {
    await sleep(30);
    this.type(LEADER);
    await sleep(20);
    this.type(key);
    await sleep(20);
  }

  waitForText(expected, part = 'screen') {
    return waitUntil(
      () => matchesText(this[part], expected),
      () => `${expected} in the ${part} of:\n${this.screen}`,
    );
  }

  waitForTextGone(unwanted, part = 'screen') {
    return waitUntil(
      () => !matchesText(this[part], unwanted),
      () => `${unwanted} to leave the ${part} of:\n${this.screen}`,
    );
  }

  resize(cols, rows) {
    this.emulator.resize(cols, rows);
    this.pty.resize(cols, rows);
  }
}

export const RC_FILES = {
  '.bashrc': "PS1='ready$ '\n",
  '.zshrc': "PS1='ready$ '\n",
  '.zshenv': 'unsetopt globalrcs\n',
  '.config/fish/config.fish':
    "set fish_greeting\nset fish_autosuggestion_enabled 0\nfunction fish_prompt; echo -n 'ready$ '; end\n",
  '.local/share/fish/generated_completions/none': '',
  '.shrc': "PS1='ready$ '\n",
};

/** The built program, with a scripted model and a home of its own. */
export class OpspilotTerminal extends TestTerminal {
  /** Runs a command as the user would, and waits for the next prompt. */
  async runCommand(command) {
    const before = this.shell;
    const tail = command.replace(/\s/g, '').slice(-12);
    this.type(command);
    await waitUntil(
      () => this.shell !== before && this.shell.replace(/\s/g, '').endsWith(tail),
      () => `the echo of ${command}, on:\n${this.screen}`,
    );
    const typed = this.shell;
    this.type('\r');
    await waitUntil(
      () => this.shell !== typed && /[$#]$/.test(this.shell),
      () => `a prompt after ${command}, on:\n${this.screen}`,
    );
  }

  async askQuestion(question) {
    await this.pressLeaderKey('a');
    await this.waitForText('Enter send', 'pane');
    this.type(`${question}\r`);
  }

  /** Waits until a live card has stood long enough to be approved. */
  async waitForCard(expected = /╭/) {
    await this.waitForText(expected, 'pane');
    await this.waitForText(/\^G y run/, 'pane');
    await sleep(MIN_CARD_DISPLAY_MS + 100);
  }

  async approveCard(expected, key = 'y') {
    await this.waitForCard(expected);
    await this.pressLeaderKey(key);
  }

  hasFile(file) {
    return existsSync(join(this.home, file));
  }

  readFile(file) {
    return readFileSync(join(this.home, file), 'utf8');
  }

  readAuditLog() {
    const lines = this.hasFile('op/audit.jsonl') ? this.readFile('op/audit.jsonl').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  }

  /** The newest message of the nth request, once that has arrived. */
  async waitForRequest(number) {
    await waitUntil(
      () => this.server.chats.length >= number,
      () => `request ${number}, on:\n${this.screen}`,
    );
    return this.server.chats[number - 1].messages.at(-1).content;
  }

  runTmux(...args) {
    return execFileSync('tmux', ['-S', join(this.home, 'tmux'), ...args], { encoding: 'utf8' });
  }
}

export async function launchOpspilot(options = {}) {
  const {
    shell = 'bash',
    args = ['--ai'],
    files = {},
    cols = 160,
    rows = 40,
    inTmux = false,
    ready = 'ready$',
  } = options;
  const server = options.server ?? (await startModelServer());
  const home = options.home ?? createTempDirectory({ ...RC_FILES, ...files });
  const env = {
    HOME: home,
    OPSPILOT_HOME: join(home, 'op'),
    PATH: createToolDirectory(home),
    SHELL: findExecutable(shell) ?? shell,
    ENV: join(home, '.shrc'),
    TERM: 'xterm-256color',
    LANG: 'C.UTF-8',
    OLLAMA_HOST: server.url,
    ...options.env,
  };
  const program =
    options.program ??
    (process.env.OPSPILOT_TEST_PROGRAM ? [process.env.OPSPILOT_TEST_PROGRAM] : [process.execPath, OPSPILOT_PATH]);
  const tmux = [
    findExecutable('tmux'),
    '-u',
    '-S',
    join(home, 'tmux'),
    '-f',
    '/dev/null',
    'set',
    '-g',
    'status',
    'off',
    ';',
    'set',
    '-s',
    'escape-time',
    '0',
    ';',
    'new',
  ];
  const [file, ...words] = [...(inTmux ? tmux : (options.around ?? [])), ...program, ...args];
  const terminal = Object.assign(new OpspilotTerminal(file, words, { cols, rows, env, cwd: home }), { home, server });
  if (inTmux) {
    onTestFinished(async () => {
      if (terminal.status !== undefined) return;
      const panes = terminal.runTmux('list-panes', '-a', '-F', '#{pane_pid}').trim().split('\n');
      terminal.runTmux('kill-server');
      await waitUntil(() => panes.every((pid) => !isProcessRunning(pid)));
    });
  }
  if (ready) {
    await terminal.waitForText(ready);
    await terminal.waitForText(/help$/, 'bar');
  }
  return terminal;
}

export function isProcessRunning(pid) {
  try {
    return !/^Z/.test(execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }));
  } catch {
    return false;
  }
}
