import { describe, expect, test } from 'vitest';
import { describeWithPrograms } from '../support/programs.ts';
import { deferredReply, finalReply, readOnlyReply } from '../support/replies.ts';
import { createFakeToken, launchOpspilot, waitUntil } from '../support/terminal.ts';

function wholeLoop(options) {
  test('explains a failure, runs the approved step in the live shell, and concludes', async () => {
    const [onScreen, inQuestion, inOutput] = [createFakeToken(), createFakeToken(), createFakeToken()];
    const t = await launchOpspilot({
      ...options,
      files: { ...options.files, 'app.conf': `port=8080\ntoken=${inOutput}\n` },
    });
    await t.runCommand(`echo ${onScreen}; ls missing`);
    t.server.reply(
      readOnlyReply('cat app.conf; false', 'read-only', 'The file is **missing**.'),
      finalReply('The port is 8080.'),
    );
    await t.askQuestion(`why? my token is ${inQuestion}`);

    const first = await t.waitForRequest(1);
    expect(first).toContain('No such file or directory');
    expect(first).toContain('[exit status 2]');
    expect(first).toMatch(/my token is \[REDACTED:\w+#\d+\]/);
    await t.waitForCard('cat app.conf; false');
    expect(t.pane).toContain('The file is missing.');
    expect(t.pane).toContain('READ-ONLY');
    expect(t.pane).toContain(`:${t.home}`);
    expect(t.shell).not.toContain('port=8080');

    await t.pressLeaderKey('y');
    await t.waitForText('port=8080', 'shell');
    expect(t.shell).toContain('cat app.conf; false');
    const second = await t.waitForRequest(2);
    expect(second).toContain('port=8080');
    expect(second).toContain('[exit status 1]');
    await t.waitForText('The port is 8080.', 'pane');
    for (const secret of [onScreen, inQuestion, inOutput])
      expect(t.server.received()).not.toContain(secret.slice(4, 20));
    await waitUntil(() => t.readAuditLog().some(({ event }) => event === 'finished'));
    const events = t.readAuditLog().filter(({ proposal }) => proposal);
    expect(events.map(({ event }) => event)).toEqual(['proposed', 'shown', 'approved', 'dispatched', 'finished']);
  });
}

describe('in bash', () => wholeLoop({}));
describe('in bash, in vi mode', () => wholeLoop({ files: { '.bashrc': "PS1='ready$ '; set -o vi" } }));
describe('in bash, with a framework that rewrites PS1', () =>
  wholeLoop({ files: { '.bashrc': `draw() { PS1='ready$ '; return 0; }; PROMPT_COMMAND=draw` } }));
describeWithPrograms(['tmux'], 'inside tmux', () => wholeLoop({ inTmux: true }));
describeWithPrograms(['zsh'], 'in zsh', () => wholeLoop({ shell: 'zsh' }));
describeWithPrograms(['zsh'], 'in zsh, in vi mode, with a framework that rewrites PS1', () =>
  wholeLoop({
    shell: 'zsh',
    files: { '.zshrc': "bindkey -v; draw() { PS1='ready$ ' }; precmd_functions=(draw); preexec_functions=()" },
  }),
);
describeWithPrograms(['fish'], 'in fish', () => wholeLoop({ shell: 'fish' }));
describeWithPrograms(['fish'], 'in fish, in vi mode', () =>
  wholeLoop({
    shell: 'fish',
    files: { '.config/fish/conf.d/vi.fish': 'fish_vi_key_bindings; function fish_mode_prompt; end' },
  }),
);

describe('the AI toggle', () => {
  test('starts off, says what turning it on shares, and sends nothing', async () => {
    const t = await launchOpspilot({ args: [] });
    await t.waitForText(
      /AI is off Turning it on shares this screen .* with scripted on this machine.* \^G t turn AI on/,
      'pane',
    );
    await t.runCommand('echo unshared-words');
    await t.askQuestion('touch typed-into-the-shell');
    await t.waitForText('Nothing was sent.', 'pane');
    expect(t.shell).not.toContain('typed-into');
    t.type('\x03');
    await t.pressLeaderKey('e');
    await t.waitForText('AI is off. ^G t turns it on.', 'bar');
    expect(t.server.chats.length + t.server.warmups.length).toBe(0);
    expect(t.server.received()).not.toContain('unshared');
  });

  test('the first time, shares the screen but not the scrollback, and is remembered', async () => {
    const t = await launchOpspilot({ args: [] });
    await t.runCommand('echo scrolled-$((1+1))-away; seq 60; echo in-$((2+2))-view');
    await t.pressLeaderKey('t');
    await t.waitForText('What is on screen now', 'pane');
    t.server.reply(finalReply());
    await t.pressLeaderKey('e');
    expect(await t.waitForRequest(1)).toContain('in-4-view');
    expect(t.server.received()).not.toContain('-away');
    await waitUntil(() => t.hasFile('op/ai.yaml'));
    await t.close();
    await (await launchOpspilot({ args: [], home: t.home })).waitForText('^G e explain', 'pane');
  });

  test('what is printed while it is off stays hidden, even under a command that spans the toggle', async () => {
    const span = 'echo hid-$((1+1)); read a; echo seen-$((1+2)); printf "\\033[H"';
    const t = await launchOpspilot({ files: { span } });
    await t.pressLeaderKey('t');
    await t.waitForText('AI is off', 'pane');
    await t.runCommand('echo hid-$((0+1))');
    t.type('sh span\r');
    await t.waitForText('hid-2', 'shell');
    await t.pressLeaderKey('t');
    await t.waitForText('stays hidden', 'pane');
    t.type('\r');
    await t.waitForText('seen-3', 'shell');
    t.type('printf "\\033[20Bmoved-$((2+2))\\n"\r');
    await t.waitForText('moved-4', 'shell');
    t.server.reply(finalReply());
    await t.pressLeaderKey('e');
    expect(await t.waitForRequest(1)).toContain('moved-4');
    expect(t.server.received()).not.toMatch(/hid-|sh span/);
  });
});

describe('answering a card', () => {
  test('dismissing runs nothing, and a word goes to the model', async () => {
    const t = await launchOpspilot();
    t.server.reply(readOnlyReply('touch one', 'low'), readOnlyReply('touch two', 'low'), finalReply());
    await t.askQuestion('fix it');
    await t.waitForCard('touch one');
    await t.pressLeaderKey('n');
    expect(await t.waitForRequest(2)).toContain('dismissed');
    await t.waitForCard('touch two');
    await t.pressLeaderKey('N');
    t.type('not on a Friday\r');
    expect(await t.waitForRequest(3)).toContain('not on a Friday');
    expect([t.hasFile('one'), t.hasFile('two')]).toEqual([false, false]);
  });

  test('a modified command is tiered again, and needs its own approval', async () => {
    const t = await launchOpspilot({ files: { 'data/keep': '' } });
    t.server.reply(readOnlyReply('ls data'), finalReply());
    await t.askQuestion('look');
    await t.waitForCard('READ-ONLY');
    await t.pressLeaderKey('m');
    t.type('\x15rm -rf data\r');
    await t.waitForCard('HIGH RISK');
    await t.pressLeaderKey('m');
    t.type('\x15touch edited\r');
    await t.waitForCard('LOW RISK');
    expect(t.hasFile('edited')).toBe(false);
    await t.pressLeaderKey('y');
    expect(await t.waitForRequest(2)).toMatch(/edited the command[\s\S]*\$ touch edited/);
    expect([t.hasFile('edited'), t.hasFile('data/keep')]).toEqual([true, true]);
  });

  test('stop ends a request that has not begun to answer, and interrupts a running command', async () => {
    const t = await launchOpspilot();
    let abandoned = false;
    t.server.reply(
      (_, response) => void response.on('close', () => (abandoned = true)),
      readOnlyReply('echo asleep; sleep 60'),
    );
    await t.askQuestion('slow');
    await t.waitForRequest(1);
    await t.pressLeaderKey('s');
    await waitUntil(() => abandoned);
    await t.askQuestion('again');
    await t.approveCard('sleep 60');
    await t.waitForText('Running echo asleep', 'pane');
    await t.waitForText(/^asleep/m, 'shell');
    await t.pressLeaderKey('s');
    await t.waitForText('exit 130', 'pane');
    expect(t.server.chats).toHaveLength(2);
  });

  test('the output so far of a command that does not end can be sent', async () => {
    const t = await launchOpspilot();
    t.server.reply(readOnlyReply('echo so-$((1+1))-far; sleep 60'), finalReply());
    await t.askQuestion('watch');
    await t.approveCard();
    await t.waitForText('so-2-far', 'shell');
    await t.pressLeaderKey('o');
    expect(await t.waitForRequest(2)).toMatch(/so-2-far\n\[still running/);
  });

  test('a command after which the marks stop ends with an unknown status, and identifying restores them', async () => {
    const t = await launchOpspilot();
    t.server.reply(readOnlyReply('exec bash', 'low'), readOnlyReply('touch ran', 'low'), finalReply());
    await t.askQuestion('restart the shell');
    await t.approveCard();
    expect(await t.waitForRequest(2)).toContain('[exit status unknown]');
    await t.waitForText('Identify this prompt to run it here.', 'pane');
    await t.pressLeaderKey('i');
    t.type('\r');
    await t.approveCard();
    expect(await t.waitForRequest(3)).toContain('[exit status 0]');
    expect(t.server.received()).not.toContain('__op');
  });

  test('output that pauses on something like a prompt is still waited for', async () => {
    const t = await launchOpspilot();
    t.server.reply(readOnlyReply('printf "a.tar -> "; sleep 0.6; echo b.tar; false'), finalReply());
    await t.askQuestion('go');
    await t.approveCard();
    expect(await t.waitForRequest(2)).toContain('a.tar -> b.tar\n[exit status 1]');
  });

  test('the viewer shows exactly what was sent', async () => {
    const t = await launchOpspilot({ cols: 200, rows: 60 });
    await t.runCommand(`echo password=${createFakeToken()}`);
    t.server.reply(finalReply());
    await t.pressLeaderKey('e');
    await t.waitForText('All done.', 'pane');
    await t.pressLeaderKey('v');
    await t.waitForText('What was sent');
    const shown = t.screen.replace(/\s/g, '');
    for (const { content } of t.server.chats[0].messages) expect(shown).toContain(content.replace(/\s/g, ''));
  });
});

describe('a standing grant', () => {
  test('runs read-only steps, pauses after twelve, and is gone when the loop continues', async () => {
    const t = await launchOpspilot();
    t.server.reply(...Array.from({ length: 13 }, (_, index) => readOnlyReply(`echo step ${index + 1}`)));
    await t.askQuestion('go');
    await t.approveCard('echo step 1', 'Y');
    await t.waitForText('Paused after 12 steps', 'pane');
    expect(t.server.chats).toHaveLength(12);
    expect(t.shell).toMatch(/^step 12$/m);
    await t.pressLeaderKey('r');
    await t.waitForCard('echo step 13');
    expect(t.shell).not.toContain('step 13');
  });

  test.each([
    ['a change', 'touch made'],
    ['a step that strips labels', 'cut -d= -f2 app.conf'],
  ])('does not cover %s', async (_, command) => {
    const t = await launchOpspilot({ files: { 'app.conf': 'a=b' } });
    t.server.reply(readOnlyReply('echo first'), readOnlyReply(command));
    await t.askQuestion('go');
    await t.approveCard('echo first', 'Y');
    await t.waitForCard(command);
    expect(t.bar).toContain('standing grant');
    expect(t.shell).not.toContain(command);
  });

  test('ends when the user runs a command', async () => {
    const t = await launchOpspilot();
    const second = deferredReply();
    t.server.reply(readOnlyReply('echo first'), second);
    await t.askQuestion('go');
    await t.approveCard('echo first', 'Y');
    await t.waitForRequest(2);
    await t.waitForText('standing grant', 'bar');
    await t.runCommand('true');
    await t.waitForTextGone('standing grant', 'bar');
    second.release(readOnlyReply('echo second'));
    await t.waitForText('STALE', 'pane');
    expect(t.shell).not.toContain('second');
  });
});
