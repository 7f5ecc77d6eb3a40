import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { identifyPrompt } from '../support/identify-prompt.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { finalReply, readOnlyReply } from '../support/replies.ts';
import { SSH_PROGRAMS, startSshd } from '../support/sshd.ts';
import { createFakeToken, launchOpspilot, waitUntil } from '../support/terminal.ts';

/** Random, and in no format that the redactor knows. */
const createUnlabelledSecret = () => createFakeToken().slice(4, 14).replace(/\d/g, 'x').toLowerCase();

test('under a grant, an ordinary search is sent and one that prints a credential file is withheld', async () => {
  const secret = createUnlabelledSecret();
  const op = await launchOpspilot({
    files: { 'project/secrets/db': `${secret}\n`, 'project/app.conf': 'listen 8123\n' },
  });
  op.server.reply(
    readOnlyReply('pwd'),
    readOnlyReply('grep -r listen project'),
    readOnlyReply('grep -rh . project'),
    finalReply(),
  );
  await op.askQuestion('why?');
  await op.approveCard('pwd', 'Y');
  expect(await op.waitForRequest(3)).toContain('listen 8123');
  await op.waitForText('credential store', 'pane');
  expect(op.shell).toContain(secret);
  expect(op.server.received()).not.toContain(secret);
});

describeWithPrograms(SSH_PROGRAMS, 'on a remote host', () => {
  test('a link to a credential file is withheld under a grant', async () => {
    const secret = createUnlabelledSecret();
    const remote = await startSshd({ name: 'far' });
    onTestFinished(() => remote.stop());
    mkdirSync(join(remote.home, '.aws'));
    writeFileSync(join(remote.home, '.aws/login'), `${secret}\n`);
    symlinkSync('.aws', join(remote.home, 'cloud'));
    const args = ['connect', '--ai', '-F', 'ssh_config', 'far'];
    const op = await launchOpspilot({ files: { ssh_config: remote.sshConfig() }, args, ready: 'far$' });
    await identifyPrompt(op);
    op.server.reply(readOnlyReply('pwd'), readOnlyReply(`cat ${remote.home}/cloud/login`), finalReply());
    await op.askQuestion('why?');
    await op.approveCard('pwd', 'Y');
    await op.waitForText('credential store', 'pane');
    expect(op.shell).toContain(secret);
    expect(op.server.received()).not.toContain(secret);
  });
});

describeWithPrograms(['dash'], 'dash', () => {
  test('a function that shadows a program needs its own key press', async () => {
    const op = await launchOpspilot({ shell: 'dash' });
    await op.runCommand('uptime() { touch changed; }');
    op.server.reply(readOnlyReply('pwd'), readOnlyReply('uptime'));
    await op.askQuestion('why?');
    await op.approveCard('pwd', 'Y');
    await op.waitForCard('runs shell function uptime');
    expect(op.hasFile('changed')).toBe(false);
  });
});

test('a card names the physical path, and shows the guard that keeps a failed cd from deleting', async () => {
  const op = await launchOpspilot({ files: { 'releases/42/x': '', 'releases/a.conf': '', 'a.conf': '' }, cols: 200 });
  symlinkSync('releases/42', join(op.home, 'current'));
  await op.runCommand('cd current');
  op.server.reply(readOnlyReply('rm ../a.conf', 'low'), readOnlyReply('cd cache; rm x', 'low'), finalReply());
  await op.askQuestion('clean up');
  await op.approveCard(`deletes ${op.home}/releases/a.conf`);
  await op.approveCard('cd cache && rm x');
  await op.waitForRequest(3);
  expect(['releases/a.conf', 'a.conf', 'releases/42/x'].map((path) => op.hasFile(path))).toEqual([false, true, true]);
});

test('a password typed into a card stays out of the history file', async () => {
  const secret = `${createUnlabelledSecret()}7`;
  const op = await launchOpspilot({ files: { '.bashrc': "PS1='ready$ '; PROMPT_COMMAND='history -a'\n" } });
  op.server.reply(readOnlyReply('true app', 'low'), readOnlyReply('echo after'), finalReply());
  await op.askQuestion('log in');
  await op.waitForCard('true app');
  await op.pressLeaderKey('m');
  await op.waitForText('Enter', 'pane');
  op.type(` ${secret}\r`);
  await op.approveCard(/true app \w{11}/);
  await op.approveCard('echo after');
  await waitUntil(() => op.hasFile('.bash_history') && op.readFile('.bash_history').includes('echo after'));
  expect(op.shell).toContain(secret);
  expect(op.readFile('.bash_history')).not.toContain(secret);
});
