import { expect, test } from 'vitest';
import { startModelServer } from '../support/model-server.ts';
import { launchOpspilot } from '../support/terminal.ts';

const block = (command, info = '') => `\`\`\`sh ${info}\n${command}\n\`\`\`\n`;
const run = (text, options = {}) =>
  launchOpspilot({ args: ['runbook', 'ours.md'], files: { 'ours.md': text }, ...options });

test('steps come one at a time with AI off: run, skip, fill a parameter, jump', async () => {
  const steps = ['mkdir sub && cd sub', 'touch skipped', 'touch <name>', 'touch passed-over', 'touch <name>.last'];
  const op = await run(steps.map((step, at) => `## Part ${at + 1}\n\nNote ${at + 1}.\n\n${block(step)}`).join('\n'));
  await op.waitForText(/No model is involved.*Note 1\./, 'pane');
  expect(op.pane).not.toContain('Note 2');
  await op.approveCard('Step 1 of 5');
  await op.waitForCard('Step 2 of 5');
  await op.pressLeaderKey('n');
  await op.waitForText('Step 3 of 5 needs <name>', 'pane');
  // The question waits for its key: typing still goes to the shell.
  await op.runCommand('echo mine');
  await op.pressLeaderKey('r');
  await op.waitForText('Value for <name>', 'pane');
  op.type('a b; touch $(id)\r');
  await op.approveCard("touch 'a b; touch $(id)'");
  await op.waitForCard('Step 4 of 5');
  await op.pressLeaderKey('b');
  await op.waitForText('Jump to', 'pane');
  op.type('5.\r');
  await op.approveCard('Step 5 of 5');
  await op.waitForText(/End of the runbook.*Changes made/, 'pane');
  const made = ['a b; touch $(id)', 'a b; touch $(id).last', 'skipped', 'passed-over'];
  expect(made.map((file) => op.hasFile(`sub/${file}`))).toEqual([true, true, false, false]);
  expect(op.readAuditLog().filter(({ event }) => event === 'approved')).toMatchObject(
    Array(3).fill({ proposer: { kind: 'runbook', name: 'ours' } }),
  );
  expect([op.server.chats, op.server.warmups]).toEqual([[], []]);
});

test('a failed check offers the undo, and the rest waits for the user', async () => {
  const op = await run(
    block('touch half && false') + block('test -e whole', 'check') + block('rm half', 'undo') + block('touch next'),
  );
  await op.approveCard("the proposer's check");
  await op.approveCard('Undoes the change');
  await op.waitForText('Step 1 of 2 failed its check.', 'pane');
  expect(op.hasFile('half')).toBe(false);
  await op.pressLeaderKey('r');
  await op.waitForCard('touch next');
  await op.pressLeaderKey('s');
  await op.waitForText(/The runbook stopped.*Changes made failed touch half/, 'pane');
});

test('a secret typed for a parameter stays out of the audit log', async () => {
  const op = await run(block('echo <db password> > out'));
  await op.waitForText('Value for <db password>', 'pane');
  op.type('plum-otter-94\r');
  await op.approveCard('plum-otter-94');
  await op.waitForText('End of the runbook', 'pane');
  expect(op.readFile('out')).toBe('plum-otter-94\n');
  expect(op.readFile('op/audit.jsonl')).not.toContain('plum-otter');
});

test('a question pauses the runbook, which continues afterwards', async () => {
  const op = await run(block('touch one'), { args: ['runbook', '--ai', 'ours.md'] });
  op.server.reply('It makes a file.');
  await op.waitForCard('touch one');
  await op.askQuestion('what does it do?');
  await op.waitForText(/It makes a file.*The runbook is paused/, 'pane');
  await op.pressLeaderKey('r');
  await op.waitForCard('Step 1 of 1');
});

test.each([
  ['AI is off and no server answers', [], (server) => server.close()],
  ['AI is on and no model is installed', ['--ai'], (server) => server.models.pop()],
  ['the chosen model cannot be reached', ['--ai', '--model', 'scripted'], (server) => server.close()],
])('explain picks the matching runbook when %s', async (_, args, prepare) => {
  const server = await startModelServer();
  await prepare(server);
  const op = await launchOpspilot({ server, args, files: { 'deploy.sh': 'true\n' }, rows: 50 });
  await op.runCommand('./deploy.sh');
  await op.pressLeaderKey('e');
  await op.waitForText(/No model is involved, and nothing is sent.*Permission denied/, 'pane');
  await op.waitForText('runbook: no model', 'pane');
  await op.approveCard('Step 1 of');
  await op.waitForText('uid=', 'shell');
  await op.waitForText('needs <path>', 'pane');
  await op.pressLeaderKey('r');
  await op.waitForText(/Value for <path>.*\.\/deploy\.sh/, 'pane');
  expect(server.chats).toEqual([]);
});

test('explain offers the list when nothing matches', async () => {
  const server = await startModelServer();
  server.models = [];
  const op = await launchOpspilot({
    server,
    args: [],
    files: { 'op/runbooks/mine.md': `# Rotate keys\n${block('date')}` },
  });
  await op.runCommand('echo fine');
  await op.pressLeaderKey('e');
  await op.waitForText('No model is involved. Choose a runbook', 'pane');
  op.type('rotate\r');
  await op.waitForCard('from runbook mine');
});

test("a parameter is suggested from an earlier step's output, and wrapped prose flows", async () => {
  const prose = 'One\nline.\n\n';
  const op = await run(
    `---\nfill: ["pid=<pid>"]\n---\n${prose}${block('echo pid=$((40+2)),fd=3')}${block('touch <pid>')}`,
  );
  await op.waitForText('One line.');
  await op.approveCard('Step 1 of 2');
  await op.waitForText('needs <pid>', 'pane');
  await op.pressLeaderKey('y');
  await op.waitForText('› 42', 'pane');
  op.type('\r');
  await op.waitForCard('touch 42');
});

test.each(['n', 's'])('the box for a value goes with its step, on the leader and %s', async (key) => {
  const op = await run(block('touch <name>'));
  await op.waitForText('Value for <name>', 'pane');
  await op.pressLeaderKey(key);
  await op.waitForTextGone('Value for', 'pane');
  await op.runCommand('touch mine');
  expect(op.hasFile('mine')).toBe(true);
});
