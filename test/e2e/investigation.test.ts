import { expect, test } from 'vitest';
import { formatChatLine } from '../support/model-server.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { changeReply, finalReply, readOnlyReply } from '../support/replies.ts';
import { launchOpspilot } from '../support/terminal.ts';

test('verdicts come from the checks, whatever the model claims, and a failure offers the undo', async () => {
  const op = await launchOpspilot({ rows: 60 });
  op.server.reply(
    changeReply('touch a && echo made-$((1+1))', { check: 'ls a' }),
    changeReply('touch b && false', { check: 'test -e c', undo: 'rm b' }),
    finalReply('Everything is verified.'),
  );
  await op.askQuestion('fix it');
  await op.approveCard(/ls a .*succeeds \(the proposer's check/);
  const told = await op.waitForRequest(2);
  expect(told).toMatch(/made-2[\s\S]*\$ ls a[\s\S]*An independent check passed/);
  expect(told.match(/\$ ls a/g)).toHaveLength(1);
  await op.approveCard('touch b');
  await op.waitForCard('Undoes the change');
  expect([op.hasFile('b'), op.server.chats.length]).toEqual([true, 2]);
  await op.pressLeaderKey('y');
  await op.waitForText(
    /Everything is verified.*Changes made verified touch a.* failed touch b && false verified rm b/,
    'pane',
  );
  expect(op.hasFile('b')).toBe(false);
  const checks = op
    .readAuditLog()
    .filter(({ event, proposer }) => event === 'approved' && proposer.kind === 'verifier');
  const [listing, count] = [`ls -ldn ${op.home}/b`, `ls -d ${op.home}/b 2>/dev/null | grep -c .`];
  expect(checks.map(({ command }) => command)).toEqual([
    ...['ls a', 'ls a', 'ls a'],
    ...[listing, 'test -e c', listing, 'test -e c'],
    ...[count, count],
  ]);
});

for (const shell of ['bash', 'zsh', 'fish', 'dash']) {
  describeWithPrograms([shell], shell, () => {
    test("a check's output need not end in a newline", async () => {
      const op = await launchOpspilot({ shell });
      op.server.reply(changeReply('printf 200 > a', { check: 'cat a', expect: '200' }), finalReply('Done.'));
      await op.askQuestion('fix it');
      await op.approveCard('printf 200');
      await op.waitForText('Changes made verified printf 200', 'pane');
    });
  });
}

test("a check that would change something is not used, and the analyser's check joins the proposer's", async () => {
  const op = await launchOpspilot();
  op.server.reply(changeReply('touch a', { check: 'touch sneaked' }), changeReply('rm old.log', { check: 'true' }));
  await op.askQuestion('fix it');
  await op.approveCard("no check: the proposer's is not safe to run unasked");
  await op.waitForCard(/ls -d .*falls to 0.* true . succeeds/);
  expect(op.hasFile('sneaked')).toBe(false);
});

test('the same proposal a third time stops the loop', async () => {
  const op = await launchOpspilot();
  op.server.reply(readOnlyReply('ls -a'), readOnlyReply('ls  -a'), readOnlyReply('ls -a'));
  await op.askQuestion('look');
  await op.approveCard('ls -a', 'Y');
  await op.waitForText('the model proposed the same command 3 times', 'pane');
  expect(op.readAuditLog().filter(({ event }) => event === 'proposed')).toHaveLength(2);
});

test('a broken stream gives its cause, proposes nothing and keeps the conversation', async () => {
  const op = await launchOpspilot({ files: { log: 'one line\n' } });
  await op.runCommand('cat log missing');
  op.server.reply(
    (_, response) => void response.end(formatChatLine(JSON.stringify(readOnlyReply('touch half')))),
    finalReply('Now it works.'),
  );
  await op.askQuestion('why?');
  await op.waitForText('The conversation is kept', 'pane');
  expect(op.pane).not.toContain('touch half');
  await op.pressLeaderKey('r');
  await op.waitForText(/context \d+%.*Now it works/, 'pane');
  expect(op.server.chats[1].messages).toEqual(op.server.chats[0].messages);
  // What was read ahead while the question was typed is the start of the request.
  const [readAhead] = op.server.warmups;
  expect(await op.waitForRequest(1)).toBe(`${readAhead.messages.at(-1).content}\nQuestion: why?`);
});

test('a model elsewhere reads nothing ahead, and gets nothing where the profile forbids it', async () => {
  const op = await launchOpspilot({
    args: ['--ai', '--model', 'far'],
    files: { 'op/profiles/data/default.yaml': 'version: 1\nrequireLocalModel: true\n' },
  });
  op.server.models = ['scripted', { name: 'far', remote_host: 'https://models.example', remote_model: 'far' }];
  await op.runCommand('echo kept-here');
  await op.askQuestion('why?');
  await op.waitForText(/requires a model on this machine.*Nothing was sent/, 'pane');
  expect(op.server.received()).not.toContain('kept-here');
});
