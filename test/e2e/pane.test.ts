import { expect, test } from 'vitest';
import { changeReply, finalReply, readOnlyReply } from '../support/replies.ts';
import { launchOpspilot, waitUntil } from '../support/terminal.ts';

const SMALL = { cols: 80, rows: 24 };
const shellRows = (op) => op.getRows().findIndex((row) => row.startsWith('─ ')) - 1;

test('a stacked pane gives its rows back once the user has moved on, and takes them again when asked', async () => {
  const op = await launchOpspilot(SMALL);
  op.server.reply(finalReply('It is fine.'), finalReply('Still fine.'));
  await op.askQuestion('how is it?');
  await op.waitForText('It is fine.');
  const talking = shellRows(op);
  for (const number of [1, 2, 3]) {
    expect(shellRows(op)).toBe(talking);
    op.type(`echo $((${number}*111))\r`);
    await op.waitForText(new RegExp(`^${number * 111}\\nready\\$`, 'm'));
  }
  await waitUntil(() => shellRows(op) === 19);
  await op.askQuestion('and now?');
  await op.waitForText('Still fine.');
  expect(shellRows(op)).toBe(talking);
});

test('a note that the card pushes out of view says so, and the key that it names shows it', async () => {
  const op = await launchOpspilot(SMALL);
  op.server.reply(readOnlyReply('id', 'read-only', `First line.\n${'More.\n'.repeat(9)}`));
  await op.askQuestion('why?');
  await op.waitForCard();
  await op.waitForText(/\^G z ↑ \d more/);
  expect(op.screen).not.toContain('First line.');
  await op.pressLeaderKey('z');
  await op.waitForText('First line.');
  expect(op.screen).not.toContain('↑');
});

test('a card gives each reason once', async () => {
  const op = await launchOpspilot();
  op.server.reply(readOnlyReply('touch a; mkdir b'));
  await op.askQuestion('go');
  await op.waitForCard('no check: it will be unverified');
  expect(op.pane.match(/recoverable change/g)).toHaveLength(1);
});

test('a report holds the step that is still running, and a warning gives its cause everywhere', async () => {
  const op = await launchOpspilot();
  op.server.reply(changeReply('touch a; read -r _; false', { check: 'test -e a' }), finalReply());
  await op.askQuestion('go');
  await op.approveCard();
  await op.waitForText('Running touch a', 'pane');
  await op.pressLeaderKey('R');
  await op.waitForText(/approved, still running[\s`\w]*touch a; read/);
  op.type('q');
  await op.waitForTextGone('Incident report');
  op.type('\r');
  const doubt = 'the check passed, but the command is not known to have succeeded';
  await op.waitForText(`warning: ${doubt}`, 'pane');
  await waitUntil(() => op.readAuditLog().some(({ event, detail }) => event === 'verified' && detail === doubt));
});

test('a card from an unidentified prompt waits, and comes alive when the prompt is identified', async () => {
  const op = await launchOpspilot();
  await op.runCommand('env -i PATH=$PATH PS1="far$ " dash');
  await op.waitForText('prompt unidentified', 'bar');
  op.server.reply(readOnlyReply('touch made'), finalReply());
  await op.pressLeaderKey('e');
  await op.waitForText(/explain the screen.*ON HOLD.*Identify this prompt to run it here/, 'pane');
  await op.pressLeaderKey('y');
  await op.waitForText('This card cannot be run', 'bar');
  await op.pressLeaderKey('i');
  await op.waitForText('› a shell', 'pane');
  op.type('\r');
  await op.waitForCard();
  expect(op.hasFile('made')).toBe(false);
  await op.pressLeaderKey('y');
  await waitUntil(() => op.hasFile('made'));
});

test.each([
  ['orders=# ', 'an SQL client'],
  ['MariaDB [(none)]> ', 'an SQL client'],
  ['127.0.0.1:6379[2]> ', 'redis-cli'],
  ['core-sw1(config-if)#', 'a switch or router'],
  ['root@web-01:~# ', 'a shell'],
])('at the prompt "%s", the first choice is %s', async (prompt, first) => {
  const op = await launchOpspilot();
  op.type(`printf %s '${prompt}'; read -r _\r`);
  await op.waitForText('prompt unidentified', 'bar');
  await op.pressLeaderKey('i');
  await op.waitForText(`› ${first}`, 'pane');
});
