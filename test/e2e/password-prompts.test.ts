import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeWithPrograms } from '../support/programs.ts';
import { finalReply, readOnlyReply } from '../support/replies.ts';
import { launchOpspilot } from '../support/terminal.ts';

const createPassword = () => `plum-${randomBytes(4).toString('hex').replace(/\d/g, 'k')}`;
const WAIT = 'echo begun; until [ -e go ]; do sleep 0.02; done';
const files = {
  elevate: `${WAIT}; read -rs -p '[sudo] contraseña para ops: ' answer; echo; echo "$answer" >got; echo "rejected $answer"`,
};
/** script(1) and tmux keep the local PTY in raw mode, as ssh does. */
const COMMANDS = {
  locally: 'bash elevate',
  'behind a relay': 'script -qc "bash elevate" /dev/null',
  'in tmux': 'tmux -S socket -f /dev/null new "bash elevate"',
};

async function startCommand(command) {
  const t = await launchOpspilot({ files });
  t.type(`${command}\r`);
  await t.waitForText('begun', 'shell');
  return t;
}

async function showPrompt(t) {
  writeFileSync(join(t.home, 'go'), '');
  await t.waitForText('contraseña para ops:', 'shell');
}

describeWithPrograms(['script', 'tmux'], 'a translated password prompt', () => {
  test.each(Object.entries(COMMANDS))(
    '%s keeps the password out of an open ask box and its draft',
    async (_, command) => {
      const t = await startCommand(command);
      const password = createPassword();
      await t.pressLeaderKey('a');
      t.type('why so slow ');
      await t.waitForText('why so slow', 'pane');
      await showPrompt(t);
      t.type(`${password}\r`);
      await t.waitForTextGone('why so slow', 'pane');
      await t.waitForTextGone('Press Esc', 'pane');
      t.type('accepted\r');
      await t.waitForText(/ready\$$/, 'shell');
      expect(t.readFile('got')).toBe('accepted\n');
      t.server.reply(finalReply());
      await t.askQuestion('today');
      expect(await t.waitForRequest(1)).toContain('why so slow today');
      expect(t.raw + t.server.received()).not.toContain(password);
    },
  );

  test.each([
    ['the attach box', 'f'],
    ['the action picker', ':'],
    ['the scrollback', '['],
  ])('suspends %s that is opened at it', async (_, key) => {
    const t = await startCommand(COMMANDS['behind a relay']);
    const password = createPassword();
    await showPrompt(t);
    await t.pressLeaderKey(key);
    await t.waitForText('go to the shell', 'bar');
    t.type(`/${password}\r`);
    await t.waitForTextGone('go to the shell', 'bar');
    expect(t.raw).not.toContain(password);
    expect(t.hasFile('got')).toBe(false);
  });

  test('suspends the modify box', async () => {
    const t = await startCommand('bash elevate');
    const password = createPassword();
    t.server.reply(readOnlyReply('uptime'));
    await t.askQuestion('go');
    await t.waitForText('uptime', 'pane');
    await t.pressLeaderKey('m');
    await t.waitForText('Enter check it', 'pane');
    await showPrompt(t);
    t.type(`${password}\r`);
    await t.waitForTextGone('Enter check it', 'pane');
    expect(t.raw + JSON.stringify(t.readAuditLog())).not.toContain(password);
  });

  test.each([
    ['before', 'locally'],
    ['before', 'behind a relay'],
    ['at', 'behind a relay'],
  ])('masks a password typed %s it, %s', async (time, location) => {
    const t = await startCommand(COMMANDS[location]);
    const password = createPassword();
    if (time === 'at') await showPrompt(t);
    t.type(`${password}\r`);
    if (time === 'before') await t.waitForText(password, 'shell');
    await showPrompt(t);
    await t.waitForText(/rejected.*ready\$$/s, 'shell');
    t.server.reply(finalReply());
    await t.pressLeaderKey('e');
    expect(await t.waitForRequest(1)).toContain('rejected [hidden]');
    expect(t.server.received()).not.toContain(password);
  });
});

describeWithPrograms(['script'], 'an ordinary command that pauses after a colon', () => {
  const command = `printf 'Check%s: ' ing; sleep 60`;

  test('does not interrupt a question locally', async () => {
    const t = await launchOpspilot();
    t.type(`${command}\r`);
    await t.waitForText('Checking:', 'shell');
    t.server.reply(finalReply());
    await t.askQuestion('is it stuck');
    expect(await t.waitForRequest(1)).toContain('is it stuck');
  });

  test('interrupts a question behind a relay until Tab', async () => {
    const t = await launchOpspilot();
    t.type(`script -qc "${command}" /dev/null\r`);
    await t.waitForText('Checking:', 'shell');
    await t.pressLeaderKey('a');
    await t.waitForText('Tab continue here', 'pane');
    t.server.reply(finalReply());
    t.type('\tis it stuck\r');
    expect(await t.waitForRequest(1)).toContain('is it stuck');
  });
});
