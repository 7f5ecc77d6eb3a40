// The same bytes go straight into tmux, and through opspilot. Both must draw the same cells.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatCellRows } from '../support/cells.ts';
import { createTempDirectory } from '../support/cli.ts';
import {
  asciiTextArbitrary,
  createCursorPositionArbitrary,
  createEditArbitrary,
  sgrArbitrary,
  wideTextArbitrary,
} from '../support/escape-arbitraries.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { createToolDirectory, launchOpspilot, TestTerminal, waitUntil } from '../support/terminal.ts';

/** The shell's part of a 130x25 screen. */
const PANE = { cols: 84, rows: 24 };
const PLAYER = 'stty raw -echo; while :; do until [ -e "$1" ]; do sleep 0.01; done; cat "$1"; rm "$1"; done';
const RESET = '\x1b[?1049l\x1b[m\x1b[r\x1b[4l\x1b[?7h\x1b[H\x1b[2J';

async function bothWays() {
  const player = (name) => ['sh', '-c', PLAYER, 'sh', name];
  const args = ['run', '--', ...player('wrapped')];
  const t = await launchOpspilot({ cols: 130, rows: 25, args, ready: 'AI is off', env: { COLORTERM: 'truecolor' } });
  const settings = ['set', 'status', 'off', ';', 'set', 'destroy-unattached', 'on'];
  const tmux = [
    '-u',
    '-T',
    'RGB,strikethrough',
    '-S',
    'tmux',
    '-f',
    '/dev/null',
    'new',
    ...player('plain'),
    ';',
    ...settings,
  ];
  const env = { PATH: createToolDirectory(t.home), TERM: 'xterm-256color', LANG: 'C.UTF-8' };
  const direct = new TestTerminal('tmux', tmux, { ...PANE, env, cwd: t.home });
  await waitUntil(() => direct.raw && !direct.screen);
  let round = 0;
  return async (bytes) => {
    // Once both show this, both have drawn all of this round.
    const last = `<${++round}>`;
    for (const name of ['plain', 'wrapped']) {
      writeFileSync(join(t.home, 'next'), `${RESET}${bytes}\x1b\\\x1b(B\x1b[m\x1b[24;79H${last}`);
      renameSync(join(t.home, 'next'), join(t.home, name));
    }
    await waitUntil(
      () => !t.hasFile('plain') && !t.hasFile('wrapped') && t.shell.includes(last) && direct.screen.includes(last),
    );
    let [ours, theirs] = [[], []];
    const agree = () => {
      [ours, theirs] = [formatCellRows(t.emulator, { ...PANE, y: 1 }), formatCellRows(direct.emulator)];
      return ours.join('\n') === theirs.join('\n');
    };
    const deadline = Date.now() + 3000;
    await waitUntil(() => agree() || Date.now() > deadline);
    expect(ours, JSON.stringify(bytes.slice(-1500))).toEqual(theirs);
    expect(t.pane).toContain('AI is off');
    return theirs.join('\n');
  };
}

/** What a real program writes to an xterm, up to the moment that each step's text is on its screen. */
async function record(command, steps) {
  const text = Array.from(
    { length: 200 },
    (_, line) => `# line ${line}\t日本語 é ${'word '.repeat(line % 25)}\nx="${line}"`,
  );
  const home = createTempDirectory({ 'file.sh': text.join('\n') });
  const env = {
    HOME: home,
    PATH: createToolDirectory(home),
    TERM: 'xterm-256color',
    LANG: 'C.UTF-8',
    SHELL: '/bin/sh',
    TMUX_TMPDIR: home,
  };
  const program = new TestTerminal('sh', ['-c', command], { ...PANE, env, cwd: home });
  const recordings = [];
  for (const [keys, shown] of steps) {
    program.type(keys);
    await program.waitForText(shown);
    recordings.push({ bytes: program.raw, shown });
  }
  await program.close();
  return recordings;
}

const SESSIONS = {
  vim: [
    'exec vim -u NONE -c "syntax on|set nocp nu ls=2" file.sh',
    [
      ['', 'line 5'],
      ['\x06\x06', 'line 20'],
      [':vsplit\r90Gdd', 'line 46'],
      ['\x19\x19oadded', 'added'],
    ],
  ],
  less: [
    'exec less -N file.sh',
    [
      ['', 'line 5'],
      ['/line 70\r', 'line 72'],
      ['kkkk', 'line 69'],
      ['G', '(END)'],
    ],
  ],
  htop: [
    'exec htop -p $$',
    [
      ['', 'Quit'],
      ['\x1bOQ', 'Meters'],
    ],
  ],
  nano: [
    'exec nano file.sh',
    [
      ['', 'line 5'],
      ['\x16\x16', 'line 25'],
      ['typed', 'typed'],
    ],
  ],
  fzf: [
    'seq 500 | fzf --border',
    [
      ['', '500/500'],
      ['42', '/500'],
      ['0', '1/500'],
    ],
  ],
  tmux: [
    'exec tmux -f /dev/null new "seq 99; cat" \\; set destroy-unattached on',
    [
      ['', '99'],
      ['\x02%', '│'],
      ['seq 1000 1050\r', '1050'],
    ],
  ],
};

for (const [name, [command, steps]] of Object.entries(SESSIONS)) {
  describeWithPrograms(['tmux', name], `a recorded session of ${name}`, () => {
    test('looks the same through opspilot as in tmux', async () => {
      const recordings = await record(command, steps);
      const play = await bothWays();
      for (const { bytes } of recordings) expect(await play(bytes)).toMatch(/[a-z]|500/i);
    });
  });
}

describeWithPrograms(['tmux'], 'random escape sequences', () => {
  test('look the same through opspilot as in tmux', async () => {
    const at = createCursorPositionArbitrary(PANE.cols - 32, PANE.rows);
    const piece = fc.oneof(
      fc.tuple(at, asciiTextArbitrary).map((parts) => parts.join('')),
      fc
        .tuple(at, asciiTextArbitrary, asciiTextArbitrary, asciiTextArbitrary, asciiTextArbitrary, fc.constant('\r'))
        .map((parts) => parts.join('')),
      sgrArbitrary,
      createEditArbitrary(PANE.rows),
    );
    // When a wrap scrolls the screen, xterm gives the new line the background and tmux does not.
    const foreground = sgrArbitrary.filter((sequence) => !/\[(4\d|10\d)/.test(sequence));
    const wideLines = fc.array(fc.oneof(wideTextArbitrary, asciiTextArbitrary, foreground, fc.constant('\r\n')), {
      minLength: 100,
      maxLength: 200,
    });
    const cases = [
      ...fc.sample(fc.array(piece, { minLength: 60, maxLength: 120 }), { seed: 7, numRuns: 40 }),
      ...fc.sample(wideLines, { seed: 8, numRuns: 10 }),
    ];
    const play = await bothWays();
    for (const parts of cases) await play(parts.join(''));
  });
});
