import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeToSession } from '../../src/session/session-writer.ts';
import { getIdentifyBlockingReason, identifyShell } from '../../src/session/shell-integration/identify-shell.ts';
import {
  CONTINUATION_PROMPT_PATTERN,
  isSamePrompt,
  readTextBeforeCursor,
} from '../../src/session/shell-integration/prompt-detection.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { startRelay } from '../support/relay.ts';
import { openShell } from '../support/session.ts';

const UP = '\x1b[A';
const paste = (text) => `\x1b[200~${text}\x1b[201~`;
const hasRun = (shell) => existsSync(join(shell.home, 'ran'));
const waitForPrompt = (shell) =>
  shell.waitFor(
    () => !shell.session.shellTracker.input.awaitsEcho && shell.session.shellTracker.inputPromptKind === 'prompt',
  );

async function openUnidentified(command) {
  const shell = await openShell('bash');
  shell.type(`exec ${command}\r`);
  await shell.becomes('unknown');
  return shell;
}

const PENDING_KEYS = {
  Up: UP,
  'Ctrl-P': '\x10',
  'Ctrl-R': '\x12',
  'Ctrl-Y': '\x19',
  'Alt-.': '\x1b.',
  Tab: '\t',
  Escape: '\x1b',
  'Ctrl-V': '\x16',
  'Ctrl-X': '\x18',
  'Ctrl-O': '\x0f',
  'Ctrl-V Enter': '\x16\r',
  'Ctrl-V Ctrl-C': '\x16\x03',
  'Ctrl-V Ctrl-U': '\x16\x15',
  'Alt-Enter': '\x1b\r',
  paste: paste('touch ran'),
  'paste that ends in a newline': paste('touch ran\n'),
  'multi-line paste, Ctrl-U': `${paste('touch ran\ntrue')}\x15`,
};

describeWithPrograms(['script'], 'on a stalled link', () => {
  test.each(Object.entries(PENDING_KEYS))('identify is refused after %s, with no echo to go by', async (_, keys) => {
    const shell = await openShell('bash');
    shell.type(`exec sh -c 'stty raw -echo; printf "far$ "; exec sleep 60'\r`);
    await shell.waitFor(() => shell.text().endsWith('\nfar$'));
    shell.session.shellTracker.handleIdle();
    expect(getIdentifyBlockingReason(shell.session)).toBeUndefined();
    shell.type(keys);
    expect(getIdentifyBlockingReason(shell.session)).toContain('half-typed');
  });

  test('identify is refused until Enter has been echoed, and entered lines are recorded whole', async () => {
    const shell = await openShell('bash');
    const link = await startRelay(shell, 'bash');
    shell.type('echo fir');
    await shell.waitFor(() => shell.text().endsWith('echo fir'));
    link.stall();
    for (const keys of ['st\r', 'echo second\r', UP, ' again\r', `${paste('echo third\necho fourth')}\r`])
      shell.type(keys);
    expect(getIdentifyBlockingReason(shell.session)).toContain('half-typed');
    link.resume();
    await shell.waitFor(() => /^fourth/m.test(shell.text()));
    expect(shell.last().enteredLines).toEqual(
      expect.arrayContaining([
        'ready$ echo first',
        'ready$ echo second',
        'ready$ echo second again',
        'ready$ echo third',
        'echo fourth',
      ]),
    );
  });
});

for (const command of ['bash', 'zsh', 'fish', 'dash', 'busybox ash']) {
  describeWithPrograms([command.split(' ')[0]], `at an unidentified ${command} prompt`, () => {
    test('a line that no forwarded key accounts for is not run, and the next attempt succeeds', async () => {
      const shell = await openUnidentified(command);
      // As after attaching to a tmux session in which the line was typed earlier.
      writeToSession(shell.session, 'touch ran ');
      await shell.waitFor(() => shell.text().endsWith('touch ran'));
      expect(getIdentifyBlockingReason(shell.session)).toContain('half-typed');
      expect(await identifyShell(shell.session)).toBe(false);
      await shell.waitFor(() => readTextBeforeCursor(shell.session.emulator) === 'ready$ ');
      expect(await identifyShell(shell.session)).toBe(true);
      expect(hasRun(shell)).toBe(false);
    });

    test('a continuation prompt is refused until Ctrl-C', async () => {
      const shell = await openUnidentified(command);
      for (const line of ['touch ran \\', 'touch ran &&', "touch ran 'open"]) {
        const row = shell.session.emulator.activeBuffer.y;
        shell.type(`${line}\r`);
        await shell.waitFor(
          () => shell.session.emulator.activeBuffer.y > row && (command === 'fish' || shell.text().endsWith('>')),
        );
        expect(getIdentifyBlockingReason(shell.session), line).toBeDefined();
        shell.type('\x03');
        await waitForPrompt(shell);
        expect(getIdentifyBlockingReason(shell.session), line).toBeUndefined();
      }
      expect(await identifyShell(shell.session)).toBe(true);
      expect(hasRun(shell)).toBe(false);
    });
  });
}

test.each(['touch ran &&', 'touch ran &&\r', 'touch "ran', 'if true; then', 'cat <<END'])(
  'a custom PS2 is refused after %j',
  async (line) => {
    const shell = await openUnidentified(`env PS2='more$ ' dash`);
    shell.type(`${line}\r`);
    await shell.waitFor(() => shell.text().endsWith('more$'));
    expect(getIdentifyBlockingReason(shell.session)).toContain('half-typed');
  },
);

test.each([
  ['Backspace', 'ls\x7f\x7f'],
  ['Ctrl-U', 'ls\x15'],
  ['Left, Ctrl-E and Ctrl-U', 'ls\x1b[D\x05\x15'],
  ['Ctrl-L', '\x0c'],
])('a line emptied with %s can be identified', async (_, keys) => {
  const shell = await openUnidentified('bash');
  shell.type(keys);
  await shell.waitFor(() => getIdentifyBlockingReason(shell.session) === undefined);
  expect(await identifyShell(shell.session)).toBe(true);
});

test('a line entered after a pager was quit is recorded, and an unechoed answer is not', async () => {
  const shell = await openUnidentified('bash');
  shell.type('seq 99 | less; read -rs -p "Clave: " _\r');
  await shell.waitFor(() => shell.session.shellTracker.inputPromptKind === 'pager');
  shell.type('q');
  await shell.waitFor(() => shell.text().endsWith('Clave:'));
  shell.type('plum-kettle\r');
  await waitForPrompt(shell);
  shell.type('echo after\r');
  await shell.waitFor(() => /^after/m.test(shell.text()));
  expect(shell.last().enteredLines.at(-1)).toContain('ready$ echo after');
  expect(shell.last().enteredLines.join()).not.toContain('plum');
});

test('a command that is echoed in front of pending text does not count as echoed exactly', async () => {
  const shell = await openUnidentified('bash');
  const { shellTracker, emulator } = shell.session;
  shellTracker.identifyNonShellPrompt('sql');
  writeToSession(shell.session, 'DROP TABLE t;\x01SELECT 1;');
  await shell.waitFor(
    () => shell.text().endsWith('SELECT 1;DROP TABLE t;') && readTextBeforeCursor(emulator).endsWith('1;'),
  );
  expect(shellTracker.promptLine.isCommandEchoed('SELECT 1;')).toBe(false);
  writeToSession(shell.session, '\x0b');
  await shell.waitFor(() => shellTracker.promptLine.isCommandEchoed('SELECT 1;'));
});

test('continuation prompts are told from primary prompts', () => {
  const continuations = [
    '> ',
    'dquote> ',
    'for cmdand> ',
    'db-# ',
    "db'> ",
    'db$> ',
    'db-*> ',
    '    -> ',
    '   ...> ',
    '  2  ',
  ];
  const primaries = ['db=# ', 'db=*> ', 'mysql> ', 'sqlite> ', 'bash-5.2# ', 'sw1(config)#', '127.0.0.1:6379> '];
  expect([...continuations, ...primaries].filter((line) => CONTINUATION_PROMPT_PATTERN.test(line))).toEqual(
    continuations,
  );
  const lines = ['db=*> ', 'db$> ', 'db=> DELETE FROM t WHERE a>'];
  expect(lines.filter((line) => isSamePrompt('db=> ', line))).toEqual(['db=*> ']);
});
