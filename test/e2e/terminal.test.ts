import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { runOpspilot } from '../support/cli.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { launchOpspilot, waitUntil } from '../support/terminal.ts';

/** Starts a program that writes what it is sent to a file, after asking the terminal for `modes`. */
async function recorder(t, modes) {
  t.type(`printf '${modes}'; stty raw -echo; cat >got\r`);
  await waitUntil(() => t.hasFile('got'));
  return (expected) =>
    waitUntil(
      () => t.readFile('got') === expected,
      () => `${JSON.stringify(expected)}, not ${JSON.stringify(t.readFile('got'))}`,
    );
}

const cellAt = (t, text) => {
  const y = t.getRows().findIndex((row) => row.startsWith(text));
  return t.emulator.buffer.active.getLine(y).getCell(0);
};

describe('keys and replies', () => {
  test('application keys, modified keys, focus, Esc and a doubled leader reach the program', async () => {
    const t = await launchOpspilot();
    const got = await recorder(t, '\\033[?1h\\033[?1004h\\033[>4;2m');
    await waitUntil(() => t.emulator.modes.applicationCursorKeysMode && t.emulator.modes.sendFocusMode);
    expect(t.raw).toContain('\x1b[>4;2m');
    t.type('\x1bOA\x1b[1;5C\x1b[27;5;13~\x1bx\x1b[O\x07\x07\x1b');
    await got('\x1bOA\x1b[1;5C\x1b[27;5;13~\x1bx\x1b[O\x07\x1b');
  });

  test('the mouse reaches a program that asks for it, in its own coordinates', async () => {
    const t = await launchOpspilot();
    const got = await recorder(t, '\\033[?1000h\\033[?1006h.');
    await t.waitForText(/^\./m, 'shell');
    t.type('\x1b[<0;5;7M\x1b[<0;5;7m\x1b[<64;5;7M\x1b[<0;150;7M\x1b[<0;150;7m');
    await got('\x1b[<0;5;6M\x1b[<0;5;6m\x1b[<64;5;6M');
  });

  test('queries are answered by the emulator, but never with the clipboard or the title', async () => {
    const t = await launchOpspilot({
      files: { asks: 'stty raw -echo; printf "\\033]2;x\\007\\033[21t\\033]52;c;?\\007\\033[5;9H\\033[6n"; cat >got' },
    });
    t.type('sh asks\r');
    await waitUntil(() => t.hasFile('got') && t.readFile('got'));
    expect(t.readFile('got')).toBe('\x1b[5;9R');
    expect(t.raw).not.toContain(']52;');
  });

  test('a paste of 1 MB arrives whole', async () => {
    const t = await launchOpspilot();
    const text = randomBytes(750_000).toString('base64');
    t.type(`stty raw -echo; printf '\\033[?2004hgo\\r\\n'; head -c ${text.length + 12} | sha256sum\r`);
    await t.waitForText(/^go/m, 'shell');
    t.type(`\x1b[200~${text}\x1b[201~`);
    await t.waitForText(createHash('sha256').update(`\x1b[200~${text}\x1b[201~`).digest('hex'), 'shell');
  });

  test('Ctrl-Z, Ctrl-C and Ctrl-D work as in a bare shell', async () => {
    const t = await launchOpspilot();
    t.type('sh -c "echo asleep; exec sleep 60"\r');
    await t.waitForText(/^asleep/m, 'shell');
    t.type('\x1a');
    await t.waitForText('Stopped', 'shell');
    await t.runCommand('kill -9 %1; wait');
    t.type('yes\r');
    await t.waitForText(/^y\ny$/m, 'shell');
    t.type('\x03');
    await t.waitForText(/ready\$$/, 'shell');
    t.type('\x04');
    expect(await t.waitForExit()).toBe(130);
  });
});

describe('output', () => {
  const painted = "printf '\\033[38;2;255;135;0mpaint\\033[m\\n'";

  test.each([
    [{ COLORTERM: 'truecolor' }, 0xff8700],
    [{}, 208],
    [{ TERM: 'xterm' }, 3],
  ])('true colour is fitted to a terminal with %j', async (env, colour) => {
    const t = await launchOpspilot({ env });
    await t.runCommand(painted);
    expect(cellAt(t, 'paint').getFgColor()).toBe(colour);
  });

  test('NO_COLOR takes the colour from our panes alone', async () => {
    const t = await launchOpspilot({ env: { NO_COLOR: '1' } });
    t.server.reply({ note: '`code`', command: 'rm -rf x', risk: 'high' });
    await t.askQuestion('go');
    await t.waitForCard('HIGH RISK');
    expect(t.raw).not.toMatch(/\x1b\[([\d;]*;)?(3[0-8]|9[0-7])(;[\d;]*)?m/);
    await t.runCommand(painted);
    expect(cellAt(t, 'paint').getFgColor()).toBe(208);
  });

  test('title, bell, cursor shape, curly underline and hyperlinks pass through', async () => {
    const t = await launchOpspilot();
    const seen = [];
    t.emulator.onBell(() => seen.push('bell'));
    t.emulator.onTitleChange((title) => seen.push(title));
    await t.runCommand(
      "printf '\\a\\033]2;web-01\\a\\033[6 q\\033[4:3mcurly\\033[m \\033]8;;http://a.example/é\\alink\\033]8;;\\a\\n'",
    );
    expect(seen.sort()).toEqual(['bell', 'web-01']);
    for (const sequence of ['\x1b[6 q', '4:3mcurly', '\x1b]8;;http://a.example/%C3%A9\x1b\\link'])
      expect(t.raw).toContain(sequence);
  });

  test('random bytes and invalid UTF-8 damage nothing outside the pane', async () => {
    const noise = createHash('shake256', { outputLength: 500_000 }).update('seed').digest();
    const t = await launchOpspilot({ args: [], files: { noise } });
    await t.waitForText('on this machine', 'pane');
    const { pane, bar, dividerColumn } = t;
    t.type("cat noise; printf '\\033c%s\\n' survived\r");
    await t.waitForText(/^survived/m);
    expect({ pane: t.pane, bar: t.bar, divider: t.dividerColumn }).toEqual({ pane, bar, divider: dividerColumn });
  });

  test('a resize reaches the shell and reflows its text; a storm and a 1x1 terminal are survived', async () => {
    const t = await launchOpspilot({ cols: 200, rows: 50 });
    await t.runCommand('printf "%0100d\\n" 7');
    for (let step = 0; step < 60; step++) t.resize(60 + ((step * 37) % 140), 8 + ((step * 11) % 40));
    t.pty.resize(1, 1);
    await sleep(100);
    t.resize(80, 24);
    await t.waitForText(/^─ scripted.*─$/m);
    t.type('stty size\r');
    await t.waitForText('19 80');
    expect(t.screen).toContain(`${'0'.repeat(80)}\n${'0'.repeat(19)}7`);
  });

  test('in the C locale everything that we draw is ASCII', async () => {
    const t = await launchOpspilot({ env: { LANG: 'C' } });
    t.server.reply({ note: '- a list', command: 'ls\tx', risk: 'low' });
    t.type('\x07e');
    await t.waitForText('y run');
    expect(t.raw).not.toMatch(/[^\0-\x7f]/);
  });

  test('in a Latin-1 locale the shell and the terminal both speak Latin-1', async () => {
    const t = await launchOpspilot({
      env: { LANG: 'de_DE.ISO-8859-1' },
      args: ['run', '--', 'sh', '-c', 'head -c 2 | od -An -tx1; cat'],
      ready: '',
    });
    await t.waitForText('AI is off');
    t.type(Buffer.from([0xe4, 0x0d]));
    await t.waitForText('e4 0a');
  });
});

describe('leaving', () => {
  function expectRestored({ emulator }) {
    expect(emulator.buffer.active.type).toBe('normal');
    expect(emulator.modes).toMatchObject({
      bracketedPasteMode: false,
      mouseTrackingMode: 'none',
      wraparoundMode: true,
      applicationCursorKeysMode: false,
    });
  }
  const around = [
    'sh',
    '-c',
    'before=$(stty -g); "$@"; s=$?; [ "$before" = "$(stty -g)" ] && echo "restored $s"; cat',
    'sh',
  ];

  test.each([
    ["the shell's status", 'exit 7', 7],
    ['SIGTERM', 'kill -TERM $PPID', 143],
    ['SIGHUP', 'kill -HUP $PPID', 129],
    ['a shell that is killed', 'kill -KILL $$', 137],
  ])('with %s, the terminal is restored', async (_, command, status) => {
    const t = await launchOpspilot({ around });
    t.type(`printf '\\033[?1h'; ${command}\r`);
    await t.waitForText(`restored ${status}`);
    expectRestored(t);
  });

  test('after a crash, the terminal is restored and the error is shown', async () => {
    const fault = "process.on('SIGUSR2', () => { throw new Error('staged fault') })";
    const t = await launchOpspilot({
      around,
      files: { 'fault.cjs': fault },
      env: { NODE_OPTIONS: '-r ./fault.cjs' },
      rows: 60,
    });
    t.type('kill -USR2 $PPID\r');
    await t.waitForText('restored 70');
    expect(t.screen).toContain('staged fault');
    expectRestored(t);
  });

  test('suspending gives the terminal back, and fg takes it again', async () => {
    const t = await launchOpspilot({ around: ['sh', '-mc', '"$@"; echo suspended; read x; fg', 'sh'] });
    await t.runCommand('echo kept');
    await t.pressLeaderKey('\x1a');
    await t.waitForText('suspended');
    expectRestored(t);
    t.type('\r');
    await t.waitForText(/^kept/m);
    await t.runCommand('echo back');
    t.type('exit\r');
    await t.waitForExit();
  });

  test('without a terminal it says so', () => {
    expect(runOpspilot([])).toMatchObject({ status: 2, stderr: expect.stringContaining('needs a terminal') });
  });

  test('what a program that fails at once has said stays on the screen', async () => {
    const t = await launchOpspilot({ args: ['run', '--', 'sh', '-c', 'echo no such host; exit 3'], ready: '' });
    expect(await t.waitForExit()).toBe(3);
    await t.waitForText('no such host');
  });
});

describeWithPrograms(['tmux'], 'inside tmux', () => {
  test("tmux sees the shell's directory and title", async () => {
    const t = await launchOpspilot({ inTmux: true, files: { 'deep/file': '' } });
    await t.runCommand("cd deep; printf '\\033]2;my title\\a'");
    await waitUntil(
      () => t.runTmux('display', '-p', '#{pane_current_path} #{pane_title}').trim() === `${t.home}/deep my title`,
    );
  });
});

for (const [outer, options] of [
  ['tmux', { inTmux: true }],
  ['screen', { around: ['screen', '-U', '-c', '/dev/null'], env: { SCREENDIR: 'screens' } }],
  ['bash', { args: ['run', '--', process.execPath, new URL('../../bin/opspilot', import.meta.url).pathname] }],
]) {
  describeWithPrograms([outer, 'vim'], outer === 'bash' ? 'inside another opspilot' : `inside ${outer}`, () => {
    test('vim edits a file, with arrows, Esc and wide text', async () => {
      const t = await launchOpspilot({ ...options, cols: 200 });
      t.type('vim -u NONE -N file\r');
      await t.waitForText('"file" [New]');
      t.type('i日本 b\x1b[D');
      await t.waitForText('日本 b');
      t.type('a\x1b');
      await t.waitForTextGone('-- INSERT --');
      t.type(':wq\r');
      await waitUntil(() => t.hasFile('file') && t.readFile('file'));
      expect(t.readFile('file')).toBe('日本 ab\n');
      await t.waitForText(/ready\$ vim.*\nready\$/);
      t.type('exit\r');
      await t.waitForExit();
    });
  });
}
