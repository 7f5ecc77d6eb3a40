import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { generator } from '../redact/cases.ts';
import { findExecutable } from '../support/programs.ts';
import { finalReply, readOnlyReply } from '../support/replies.ts';
import { SSH_PROGRAMS, startSshd } from '../support/sshd.ts';
import { launchOpspilot } from '../support/terminal.ts';

const draw = generator(31);
const ERASE_WORD = '\x17';

const startRunbook = (command, options = {}) =>
  launchOpspilot({
    args: ['--ai', 'runbook', 'ours.md'],
    files: { 'ours.md': `\`\`\`sh\n${command}\n\`\`\`\n` },
    ...options,
  });

async function readReport(op) {
  await op.pressLeaderKey('R');
  await op.waitForText('Chain head');
  return op.pane;
}

test.for(['bash', 'fish'])(
  "a runbook's password is not echoed, logged, sent or reported in %s",
  async (shell, { skip }) => {
    if (!findExecutable(shell)) skip();
    const password = `Zq' \\$"Wk`;
    const op = await startRunbook(`sh -xc 'printf %s <password> > out'`, { shell, rows: 60 });
    await op.waitForText('Value for <password>', 'pane');
    op.type(password);
    await op.waitForText('•'.repeat(password.length), 'pane');
    op.type('\r');
    await op.approveCard('printf');
    await op.waitForText('End of the runbook', 'pane');
    expect(op.readFile('out')).toBe(password);
    op.server.reply(finalReply());
    await op.askQuestion('did it work?');
    expect(await op.waitForRequest(1)).toContain('printf');
    const report = await readReport(op);
    expect(report).toContain('[REDACTED:password#');
    for (const text of [op.readFile('op/audit.jsonl'), op.server.received(), report])
      expect(text).not.toMatch(/Zq\W|\WWk/);
  },
);

test('a secret typed in the modify box is not stored, whether the card is dismissed or approved', async () => {
  const op = await launchOpspilot({ rows: 60 });
  op.server.reply(readOnlyReply('touch dismissed now', 'low'), finalReply('Stopped.'));
  await op.askQuestion('go');
  await op.waitForCard('touch dismissed');
  await op.pressLeaderKey('m');
  await op.waitForText('check it', 'pane');
  op.type(`${ERASE_WORD}hunter2\r`);
  await op.waitForCard('touch dismissed hunter2');
  await op.pressLeaderKey('n');
  await op.waitForText('Stopped.', 'pane');

  op.server.reply(readOnlyReply('touch ran YOUR_PASSWORD', 'low'), finalReply());
  await op.askQuestion('again');
  await op.waitForCard('touch ran');
  await op.pressLeaderKey('m');
  await op.waitForText('check it', 'pane');
  op.type(`${ERASE_WORD}marmot\r`);
  await op.approveCard('touch ran marmot');
  await op.waitForText('All done.', 'pane');
  expect(op.hasFile('marmot')).toBe(true);
  expect(op.readAuditLog().map(({ command }) => command)).toContain('touch ran [REDACTED:password#1]');
  const report = await readReport(op);
  for (const text of [op.readFile('op/audit.jsonl'), op.server.received(), report])
    expect(text).not.toMatch(/hunter2|marmot/);
});

test.for(['bash', 'zsh', 'fish', 'dash'])(
  'unlabelled secrets in %s are not sent, and typos are',
  async (shell, { skip }) => {
    if (!findExecutable(shell)) skip();
    const argument = draw('alnum20');
    const op = await launchOpspilot({ shell });
    for (const command of ['gti status', 'Kettle&marmot7', 'hunter2', `true prod admin:${argument}`])
      await op.runCommand(command);
    op.server.reply(finalReply());
    await op.askQuestion('what is wrong?');
    expect(await op.waitForRequest(1)).toContain('gti status');
    expect(op.server.received()).not.toMatch(new RegExp(`Kettle|marmot|hunter2|${argument}`));
  },
);

test.for(['bash', 'zsh', 'fish', 'dash'])('a random password that %s splits is not sent', async (shell, { skip }) => {
  if (!findExecutable(shell)) skip();
  const op = await launchOpspilot({ shell });
  for (const command of ['KC9IyVp;qB4rXPg', 'x7Q Zk2wRv9Tb', '9fXq2LmZw$K4j']) await op.runCommand(command);
  op.server.reply(finalReply());
  await op.askQuestion('what is wrong?');
  expect(await op.waitForRequest(1)).toContain('exit status 127');
  expect(op.server.received()).not.toMatch(/KC9IyVp|qB4rXPg|x7Q|Zk2wRv9Tb|9fXq2LmZw|K4j/);
});

test('a password that is retyped at an unidentified prompt after su is not sent', async () => {
  const op = await launchOpspilot({ files: { rc: 'PS1="ops@far:~$ "; su() { echo "su: Authentication failure"; }' } });
  op.type('bash --rcfile rc\r');
  await op.waitForText('ops@far', 'shell');
  for (const [command, output] of [
    ['su root', 'Authentication failure'],
    ['sunflower', 'sunflower: command not found'],
  ]) {
    op.type(`${command}\r`);
    await op.waitForText(output, 'shell');
  }
  op.server.reply(finalReply());
  await op.askQuestion('what is wrong?');
  expect(await op.waitForRequest(1)).toContain('command not found');
  expect(op.server.received()).not.toContain('sunflower');
});

test.skipIf(!SSH_PROGRAMS.every(findExecutable))(
  'a runbook value with a space names one file on an SSH host',
  async () => {
    const sshd = await startSshd();
    onTestFinished(() => sshd.stop());
    const options = `-F /dev/null -p ${sshd.port} -i ${sshd.identityFile} -o UserKnownHostsFile=${sshd.knownHosts}`;
    const op = await startRunbook(`ssh ${options} 127.0.0.1 "cd; touch <file>"`);
    await op.waitForText('Value for <file>', 'pane');
    op.type('reports old\r');
    await op.approveCard('touch');
    await op.waitForText('End of the runbook', 'pane');
    expect(['reports old', 'reports'].map((name) => existsSync(join(sshd.home, name)))).toEqual([true, false]);
  },
);
