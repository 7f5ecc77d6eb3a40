import { chmodSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { formatChatLine } from '../support/model-server.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { deferredReply, finalReply, readOnlyReply } from '../support/replies.ts';
import { createFakeToken, launchOpspilot, waitUntil } from '../support/terminal.ts';

function clipboard(t) {
  const base64 = [...t.raw.matchAll(/\x1b\]52;\w*;([^\x07\x1b]*)/g)].at(-1)?.[1];
  return Buffer.from(base64 ?? '', 'base64').toString();
}

const copies = (t, expected) =>
  waitUntil(
    () => clipboard(t) === expected,
    () => `${JSON.stringify(expected)} on the clipboard, not ${JSON.stringify(clipboard(t))}, with:\n${t.screen}`,
  );

function placeOf(t, text) {
  const y = t.getRows().findLastIndex((row) => row.includes(text));
  return [t.getRows()[y].indexOf(text) + 1, y + 1];
}

const drag = (t, [x1, y1], [x2, y2]) => t.type(`\x1b[<0;${x1};${y1}M\x1b[<32;${x2};${y2}M\x1b[<0;${x2};${y2}m`);

const LONG = `start-${'0123456789'.repeat(15)}-end`;

describe('scrollback', () => {
  test('keeps 10,000 lines, which the wheel scrolls and any key leaves', async () => {
    const t = await launchOpspilot();
    await t.runCommand('seq 30000');
    t.type('\x1b[<64;5;5M'.repeat(10));
    await t.waitForText('30/10000 back', 'bar');
    expect(t.shell).toMatch(/^29933\n/);
    t.type('echo typed');
    await t.waitForText(/ready\$ echo typed$/, 'shell');
    await t.pressLeaderKey('[');
    t.type('g');
    await t.waitForText(/^19963\n/, 'shell');
  });

  test('is searched across wrapped rows, jumped through by command, and copied as logical lines', async () => {
    const t = await launchOpspilot({ files: { long: `${LONG}\n` } });
    await t.runCommand('cat long; seq 100');
    await t.runCommand('seq 200 300');
    await t.pressLeaderKey('[');
    t.type('[');
    await t.waitForText('ready$ seq 200 300', 'shell');
    t.type(`?${LONG.slice(-60)}\r`);
    await t.waitForText('start-', 'shell');
    t.type('Vjjy');
    await copies(t, `${LONG}\n1`);
    await t.waitForText(/300\nready\$$/, 'shell');
  });

  test('does not scroll while output continues', async () => {
    const t = await launchOpspilot();
    t.type('seq 10500; echo waiting; until [ -e go ]; do sleep 0.02; done; seq 500; touch over\r');
    await t.waitForText(/^waiting/m, 'shell');
    await t.pressLeaderKey('[');
    t.type('\x1b[5~');
    await t.waitForTextGone('waiting', 'shell');
    const { shell } = t;
    writeFileSync(join(t.home, 'go'), '');
    await t.waitForText(/^ .* 53\d\/10000 back/, 'bar');
    expect(t.shell).toBe(shell);
  });
});

describe('copying', () => {
  test("one key copies the last command's output", async () => {
    const t = await launchOpspilot({ files: { long: `${LONG}\ntwo\n` } });
    await t.runCommand('cat long');
    await t.pressLeaderKey('w');
    await copies(t, `${LONG}\ntwo`);
  });

  for (const shell of ['bash', 'zsh', 'fish']) {
    describeWithPrograms([shell], shell, () => {
      test('output with no newline at its end is copied without the prompt that follows it', async () => {
        const t = await launchOpspilot({ shell, files: { unended: `one\n\n${LONG}` } });
        await t.runCommand('cat unended');
        await t.pressLeaderKey('w');
        await copies(t, `one\n\n${LONG}`);
      });
    });
  }

  test('a drag stays in its pane, and a double click takes a word', async () => {
    const t = await launchOpspilot({ files: { long: `${LONG}\nsee /var/log/app.log now\n` } });
    await t.runCommand('cat long');
    const [, row] = placeOf(t, 'start-');
    drag(t, [1, row], [150, row + 1]);
    await copies(t, LONG);
    const [x, y] = placeOf(t, 'app.log');
    t.type(`\x1b[<0;${x};${y}M\x1b[<0;${x};${y}m`.repeat(2));
    await copies(t, '/var/log/app.log');
  });

  test('a command dragged out of a card has no border or wrapping', async () => {
    const t = await launchOpspilot();
    const command = `grep -e first ${LONG} | head -n 3 lastword`;
    t.server.reply(readOnlyReply(command));
    await t.askQuestion('go');
    await t.waitForCard();
    const [x, y] = placeOf(t, 'lastword');
    drag(t, placeOf(t, 'grep -e'), [x + 10, y]);
    await copies(t, command);
  });

  test('a wrapped note is copied from the pane by keys, as one line', async () => {
    const t = await launchOpspilot();
    const note = `Start here, ${'and go on '.repeat(8)}to the finish.`;
    t.server.reply(finalReply(note));
    await t.askQuestion('go');
    await t.waitForText('finish. ^G e explain', 'pane');
    await t.pressLeaderKey(']');
    t.type('g/Start\rv/finish\r$y');
    await copies(t, note);
  });

  test('a printed file cannot set the clipboard, but a full-screen program can after a key', async () => {
    const t = await launchOpspilot({
      files: {
        hostile: '\x1b[?1049h\x1b]52;c;b3duZWQ=\x07',
        yank: 'printf "\\033[?1049hup"; read x; printf "\\033]52;c;eWFuaw==\\a"; read x',
      },
    });
    t.type("cat hostile; sleep 0.1; printf '\\033[?1049l'; sh yank\r");
    await t.waitForText(/^up/m, 'shell');
    expect(clipboard(t)).toBe('');
    t.type('\r');
    await copies(t, 'yank');
  });
});

describeWithPrograms(['tmux'], 'copying inside tmux', () => {
  test("reaches the terminal's clipboard with tmux's default settings", async () => {
    const t = await launchOpspilot({ inTmux: true });
    await t.runCommand('echo through tmux');
    await t.pressLeaderKey('w');
    await copies(t, 'through tmux');
  });
});

describe('saving and printing', () => {
  async function choose(t, query) {
    await t.pressLeaderKey('S');
    await t.waitForText('Terminal output', 'pane');
    t.type(`${query}\r`);
  }

  test('a file is private, redacted unless asked otherwise, and never replaces another', async () => {
    const token = createFakeToken();
    const t = await launchOpspilot({ args: [], files: { secret: `token=${token}\n` } });
    await t.runCommand('cat secret; seq 100');
    for (const [query, name] of [
      ['', 'clean.txt'],
      ['save raw', 'raw.txt'],
      ['', 'secret'],
    ]) {
      await choose(t, query);
      await t.waitForText('Save as', 'pane');
      t.type(`\x15${name}\r`);
      await t.waitForText(name === 'secret' ? 'exists' : name, 'pane');
      await waitUntil(() => t.hasFile(name) && t.readFile(name));
    }
    expect(t.readFile('clean.txt')).toMatch(/^ready\$ cat secret; seq 100\ntoken=\[REDACTED:\w+#1\]\n1\n2\n/);
    expect(t.readFile('raw.txt')).toContain(token);
    expect(t.readFile('secret')).toBe(`token=${token}\n`);
    expect(statSync(join(t.home, 'raw.txt')).mode & 0o777).toBe(0o600);
  });

  test('printing goes through lp, which is named if it is missing', async () => {
    const t = await launchOpspilot({ files: { 'spool/lp': '#!/bin/sh\ncat >"$HOME/printed"; echo request id is 1' } });
    await t.runCommand('echo on paper');
    await choose(t, 'print redacted');
    await t.waitForText('lp is not installed', 'pane');
    chmodSync(join(t.home, 'spool/lp'), 0o755);
    await t.runCommand('mv spool/lp bin/');
    await choose(t, 'print redacted');
    await t.waitForText('request id is 1', 'bar');
    expect(t.readFile('printed')).toContain('\non paper\n');
  });
});

describe('the pane', () => {
  test('is hidden, resized and zoomed, and the shell keeps 80 columns', async () => {
    const t = await launchOpspilot({ cols: 120, rows: 30 });
    const size = async (expected) => {
      await t.runCommand('clear; stty size');
      expect(t.shell).toContain(expected);
    };
    await size('29 80');
    await t.pressLeaderKey('\x1b[D');
    await size('29 75');
    await t.pressLeaderKey('h');
    await t.waitForText('show AI', 'bar');
    await size('29 120');
    await t.pressLeaderKey('z');
    await t.waitForText(/^─ scripted/m);
    expect(t.screen).not.toContain('ready$');
    t.type('x');
    await t.waitForText('ready$ x');
  });

  test('streams a note as Markdown, and the ask box takes a pasted log and remembers questions', async () => {
    const t = await launchOpspilot();
    const rest = deferredReply();
    t.server.reply(async (_, response) => {
      response.write(formatChatLine('{"note": "# Cause\\n- the **disk** is'));
      await rest();
      response.end(formatChatLine(' full", "command": ""}', { done: true }));
    });
    await t.pressLeaderKey('a');
    t.type('why?\x1b[200~\rline one\rline two\x1b[201~');
    await t.waitForText('why? line one line two', 'pane');
    t.type('\r');
    expect(await t.waitForRequest(1)).toContain('why?\nline one\nline two');
    await t.waitForText('Cause • the disk is Thinking', 'pane');
    rest.release();
    await t.waitForText('the disk is full', 'pane');
    await t.pressLeaderKey('a');
    t.type('\x1b[A');
    await t.waitForText(/Esc cancel › why\? line one/, 'pane');
  });

  test('lists every action with its key, and runs the one that is found', async () => {
    const settings = 'version: 1\nleader: Ctrl-A\nkeys:\n  viewSent: V\n';
    const t = await launchOpspilot({ files: { 'op/settings.yaml': settings } });
    t.type('\x01:');
    await t.waitForText('Ask a question ^A a', 'pane');
    t.type('what sent');
    await t.waitForText('› View what was sent ^A V', 'pane');
    t.type('\r');
    await t.waitForText('Nothing has been sent');
    t.type('q');
    await t.waitForText('ready$');
    t.type('\x01?G');
    await t.waitForText('Always enforced');
  });

  test('each tab has its own shell and conversation', async () => {
    const t = await launchOpspilot();
    await t.runCommand('echo first-tab');
    await t.pressLeaderKey('c');
    await t.waitForText('2 local', 'bar');
    await t.waitForText(/^ready\$$/, 'shell');
    t.server.reply(finalReply());
    await t.askQuestion('here?');
    await t.waitForText('All done.', 'pane');
    expect(t.server.received()).not.toContain('first-tab');
    await t.pressLeaderKey('1');
    await t.waitForText('first-tab', 'shell');
    await t.waitForTextGone('All done.', 'pane');
    t.type('exit\r');
    await t.waitForText('All done.', 'pane');
  });

  test('broken settings stop the AI side with file and line, and leave the shell working', async () => {
    const t = await launchOpspilot({ files: { 'op/settings.yaml': 'version: 1\nscrolback: 5\n' }, cols: 200 });
    await t.waitForText(/settings\.yaml:2.*scrolback/, 'pane');
    await t.runCommand('echo alive');
  });
});
