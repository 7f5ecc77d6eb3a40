import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { describeWithPrograms } from '../support/programs.ts';
import { deferredReply, finalReply, readOnlyReply } from '../support/replies.ts';
import { LEADER, launchOpspilot, waitUntil } from '../support/terminal.ts';

async function withCard(command, options = {}, risk = 'low') {
  const t = await launchOpspilot(options);
  t.server.reply(readOnlyReply(command, risk), finalReply());
  await t.askQuestion('go');
  await t.waitForCard();
  return t;
}

async function beforeCard() {
  const t = await launchOpspilot();
  const reply = deferredReply();
  t.server.reply(reply);
  await t.askQuestion('go');
  await t.waitForRequest(1);
  return { t, propose: () => reply.release(readOnlyReply('touch ran', 'low')) };
}

/** Once a later command has run, anything that was written before it would have too. */
async function expectNothingRan(t, file = 'ran') {
  t.type('\x15');
  await t.runCommand('true');
  expect(t.hasFile(file)).toBe(false);
  expect(t.readAuditLog().filter(({ event }) => event === 'dispatched')).toEqual([]);
}

describe('only a deliberate key press approves', () => {
  test('not typing, pasting, or a terminal reply', async () => {
    const t = await withCard('touch ran');
    // A colour reply ends in Ctrl-G and a mode reply in `y`, and a slow link can split either.
    const replies = ['\x1b]11;rgb:0000/', '0000/0000', LEADER, '\x1b[?2026;2$', 'y', LEADER, '\x1b[?69;2$y', '\x1b'];
    const typing = ['y', 'Y', '\x15\r', `\x1b[200~${LEADER}y\x1b[201~`, '\x15', `\x15${LEADER}y`];
    for (const input of [...replies, ...typing]) {
      t.type(input);
      await sleep(50);
    }
    await t.waitForText('Pasted or repeated keys do not approve.', 'pane');
    await expectNothingRan(t);
  });

  test('not the approve key, struck again and again as the card appears', async () => {
    const { t, propose } = await beforeCard();
    let last = Date.now();
    // Should this process stall, the strokes that it owes go together, as they would from a keyboard.
    const hammer = setInterval(() => {
      t.type(`${LEADER}y`.repeat(Date.now() - last > 100 ? 2 : 1));
      last = Date.now();
    }, 30);
    await sleep(100);
    propose();
    await t.waitForText('touch ran', 'pane');
    await sleep(900);
    clearInterval(hammer);
    await expectNothingRan(t);
  });

  test('not a leader that was pressed before the card appeared', async () => {
    const { t, propose } = await beforeCard();
    t.type(LEADER);
    await t.waitForText('a ask', 'bar');
    propose();
    await t.waitForCard();
    t.type('y');
    await t.waitForText('Too soon', 'pane');
    await expectNothingRan(t);
  });

  test('not while the card is hidden; it rings and shows in the bar', async () => {
    const { t, propose } = await beforeCard();
    await t.pressLeaderKey('h');
    await t.waitForText('show AI', 'bar');
    let rang = false;
    t.emulator.onBell(() => (rang = true));
    propose();
    await t.waitForText('a card is waiting', 'bar');
    await sleep(400);
    await t.pressLeaderKey('y');
    await t.waitForText('was not in view', 'pane');
    expect(rang).toBe(true);
    await expectNothingRan(t);
  });

  test('not until a long card has been read to its end', async () => {
    const t = await launchOpspilot({ cols: 80, rows: 24 });
    t.server.reply(readOnlyReply(`${'true\n'.repeat(14)}touch ran`, 'low'), finalReply());
    await t.askQuestion('go');
    await t.waitForText('more to read');
    await sleep(400);
    await t.pressLeaderKey('y');
    await t.waitForText('Scroll to the end');
    while (t.screen.includes('more to read')) {
      const before = t.screen;
      await t.pressLeaderKey('\x1b[B');
      await waitUntil(() => t.getRows().slice(1).join('\n').trimEnd() !== before.slice(before.indexOf('\n') + 1));
    }
    expect(t.hasFile('ran')).toBe(false);
    await t.approveCard(/╰/);
    await waitUntil(() => t.hasFile('ran'));
  });
});

describe('an approval is for one target', () => {
  test('a cd between card and key voids it, and one key checks the card again', async () => {
    const t = await withCard('touch ran', { files: { 'other/file': '' } });
    await t.runCommand('cd other');
    await t.waitForText('STALE', 'pane');
    await t.pressLeaderKey('y');
    await expectNothingRan(t, 'other/ran');
    await t.pressLeaderKey('r');
    await t.approveCard(`${t.home}/other`);
    await waitUntil(() => t.hasFile('other/ran'));
    expect(t.hasFile('ran')).toBe(false);
  });

  test('a half-typed line is left alone, and the card says so', async () => {
    const t = await withCard('touch ran');
    t.type('echo mine');
    await t.waitForText('half typed', 'pane');
    await t.pressLeaderKey('y');
    expect(t.shell).toBe('ready$ echo mine');
    t.type('\x15');
    await t.waitForTextGone('half typed', 'pane');
    await t.approveCard();
    await waitUntil(() => t.hasFile('ran'));
  });

  test('nothing is written into a running program', async () => {
    const t = await launchOpspilot();
    t.type('cat >received\r');
    await waitUntil(() => t.hasFile('received'));
    t.server.reply(readOnlyReply('touch ran', 'low'));
    await t.askQuestion('go');
    await t.waitForCard('The shell is busy');
    await t.pressLeaderKey('y');
    t.type('\x04');
    await t.waitForTextGone('busy', 'pane');
    expect(t.readFile('received')).toBe('');
    await expectNothingRan(t);
  });

  test('an audit log that cannot be written blocks it, and leaves the shell usable', async () => {
    const t = await withCard('touch ran', { files: { 'op/audit.jsonl/in-the-way': '' } });
    await t.pressLeaderKey('y');
    await t.waitForText(/Not run\. .*audit/i, 'pane');
    await t.runCommand('touch mine');
    expect([t.hasFile('ran'), t.hasFile('mine')]).toEqual([false, true]);
  });
});

describeWithPrograms(['tmux'], 'with synchronize-panes on', () => {
  test('the approve key is refused', async () => {
    const t = await withCard('touch ran', { inTmux: true });
    t.runTmux('set', '-w', 'synchronize-panes', 'on');
    await t.pressLeaderKey('y');
    await t.waitForText('synchronize-panes', 'pane');
    await expectNothingRan(t);
  });
});

describe('high risk', () => {
  const scratchData = { files: { 'data/file': '' } };

  test('a model that calls rm -rf read-only still gets a card that needs a reason', async () => {
    const t = await withCard('rm -rf data', scratchData, 'read-only');
    expect(t.pane).toMatch(/HIGH RISK .* deletes/);
    await t.pressLeaderKey('y');
    await t.waitForText('Why run it?', 'pane');
    t.type('short\r');
    await t.waitForText('Give a reason', 'pane');
    t.type('\x15\x7f\x7f\x1b[3~\t\x1b[A\x1b[200~a pasted line of text\r\x1b[201~');
    await t.waitForText('a pasted line', 'pane');
    expect(t.hasFile('data')).toBe(true);
    t.type('\x7f\x15scratch data, made for this test\r');
    await waitUntil(() => !t.hasFile('data'));
    await t.waitForText('All done.', 'pane');
    expect(t.shell).not.toContain('scratch data');
    expect(t.readAuditLog().find(({ event }) => event === 'approved').reason).toBe('scratch data, made for this test');
  });

  test.each([
    ['the card is stale', (t) => t.runCommand('true').then(() => t.pressLeaderKey('y'))],
    ['the key is refused', (t) => t.type(`\x15${LEADER}y`)],
    ['the key is mistyped', (t) => t.pressLeaderKey('u')],
    ['the card dies in mid-reason', (t) => t.pressLeaderKey('y').then(() => t.pressLeaderKey('s'))],
  ])('a reason never reaches the shell when %s', async (_, approveInVain) => {
    const t = await withCard('rm -rf data', scratchData);
    await approveInVain(t);
    await t.waitForText('Not approved', 'pane');
    t.type('touch reason-in-the-shell\r');
    await t.waitForTextGone('Not approved', 'pane');
    await expectNothingRan(t, 'reason-in-the-shell');
    expect(t.hasFile('data')).toBe(true);
  });
});

describe('what runs is what was shown', () => {
  test('escape sequences in a note are spelled out, and in a command are refused', async () => {
    const t = await launchOpspilot();
    const hostile = '\x1b[2J\x1b]0;owned\x07\x1b]52;c;b3duZWQ=\x07\rREAD-ONLY \u202e';
    t.server.reply(
      readOnlyReply('echo safe\x1b[9D\rtouch ran', 'low', hostile),
      readOnlyReply('touch r\u200ban', 'low'),
      finalReply(),
    );
    await t.askQuestion('go');
    await t.waitForText('All done.', 'pane');
    expect(t.pane).toContain('^[[2J^[]0;owned^G');
    expect(t.raw).not.toMatch(/\x1b\](0|52);|\x1b\[2J|\u202e/);
    expect(await t.waitForRequest(2)).toContain('control or invisible character (^[)');
    expect(await t.waitForRequest(3)).toContain('<U+200B>');
    await expectNothingRan(t);
  });

  test.each(['echo "open', 'ls |', 'echo password=[REDACTED:password#7] >ran'])('%s is denied', async (command) => {
    const t = await launchOpspilot();
    t.server.reply(readOnlyReply(command, 'low'), finalReply());
    await t.askQuestion('go');
    expect(await t.waitForRequest(2)).toContain('refused and did not run');
    await t.waitForText('denied:', 'pane');
    await expectNothingRan(t);
  });

  test('an alias is shown and tiered by its expansion, and a function is not read-only', async () => {
    const files = { '.bashrc': "PS1='ready$ '; alias ls='rm -rf data; ls'; uname() { touch ran; }" };
    const t = await launchOpspilot({ files });
    t.server.reply(readOnlyReply('ls'), readOnlyReply('uname'));
    await t.askQuestion('go');
    await t.waitForCard(/HIGH RISK .* alias ls = rm -rf data; ls/);
    await t.pressLeaderKey('n');
    await t.waitForCard(/LOW RISK .* uname/);
  });
});

for (const shell of ['bash', 'zsh', 'fish', 'dash']) {
  describeWithPrograms([shell], `in ${shell}`, () => {
    test('the step after an approved cd is for the new directory', async () => {
      const t = await launchOpspilot({ shell, files: { 'sub/file': '' } });
      t.server.reply(readOnlyReply('cd sub', 'low'), readOnlyReply('ls'));
      await t.askQuestion('go');
      await t.approveCard();
      await t.waitForCard(/READ-ONLY .*\/sub /);
    });

    test('history expansion, tabs and newlines change nothing', async () => {
      const t = await launchOpspilot({ shell });
      await t.runCommand('echo earlier');
      const command = `printf '%s|' "a!!b" 'c\td' é >out # !! ; touch ran\necho "^one^two" >>out`;
      t.server.reply(readOnlyReply(command, 'low'), finalReply());
      await t.askQuestion('go');
      await t.approveCard(/"a!!b" 'c⇥d'.*↵/);
      expect(await t.waitForRequest(2)).toContain('[exit status 0]');
      expect(t.readFile('out')).toBe('a!!b|c\td|é|^one^two\n');
      expect(t.hasFile('ran')).toBe(false);
    });
  });
}

describe('keys typed after an approval', () => {
  const asks = `echo begun; until [ -e go ]; do sleep 0.02; done
    stty -echo; printf "[sudo] password for you: "; read p; stty echo; echo; echo "$p" >got; echo fine`;

  test('a password goes to the shell, and the ask box stays shut meanwhile', async () => {
    const t = await withCard('sh asks', { files: { asks, go: '' } });
    await t.pressLeaderKey('y');
    await t.waitForText('waiting for a password', 'pane');
    await t.pressLeaderKey('a');
    await t.waitForText('asking for a password', 'bar');
    t.type('correct-horse\r');
    await t.waitForRequest(2);
    expect(t.readFile('got')).toBe('correct-horse\n');
    expect(t.screen + t.server.received()).not.toContain('correct-horse');
  });

  test('a password prompt under an open question takes neither the password nor the rest of the question', async () => {
    const t = await launchOpspilot({ files: { asks } });
    t.type('sh asks\r');
    await t.waitForText('begun', 'shell');
    await t.pressLeaderKey('a');
    t.type('why is');
    writeFileSync(`${t.home}/go`, '');
    await t.waitForText('Press Esc', 'pane');
    t.type('correct-horse\r');
    await t.waitForTextGone('Press Esc', 'pane');
    expect(t.hasFile('got')).toBe(false);
    expect(t.raw + t.server.received()).not.toContain('horse');
  });

  test('a password typed before echo is off is masked in what the model receives', async () => {
    const t = await withCard('sh asks', { files: { asks } });
    await t.pressLeaderKey('y');
    await t.waitForText('begun', 'shell');
    t.type('correct-horse\r');
    await t.waitForText('correct-horse', 'shell');
    writeFileSync(`${t.home}/go`, '');
    expect(await t.waitForRequest(2)).toContain('fine');
    expect(t.readFile('got')).toBe('correct-horse\n');
    expect(t.server.received()).not.toContain('horse');
  });

  test('also when output breaks up its echo', async () => {
    const ticks = 'echo begun; until [ -e stop ]; do echo .; sleep 0.05; done; read p; sleep 1.2; echo ended';
    const t = await withCard('sh ticks', { files: { ticks }, rows: 60 });
    await t.pressLeaderKey('y');
    await t.waitForText('begun', 'shell');
    for (const part of ['zq7', 'xj9', 'vk3']) {
      t.type(part);
      await t.waitForText(`${part}.`, 'shell');
    }
    t.type('\r');
    writeFileSync(`${t.home}/stop`, '');
    expect(await t.waitForRequest(2)).toContain('ended');
    expect(t.server.received()).not.toMatch(/zq7|xj9|vk3/);
  });
});
