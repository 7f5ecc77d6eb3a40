import { expect, test } from 'vitest';
import { describeWithPrograms } from '../support/programs.ts';
import { finalReply, readOnlyReply } from '../support/replies.ts';
import { launchOpspilot } from '../support/terminal.ts';

describeWithPrograms(['less'], 'paged output', () => {
  test('reaches the model as far as it was displayed, with a notice', async () => {
    const t = await launchOpspilot({ files: { log: 'upstream refused\n' } });
    t.type('less log\r');
    await t.waitForText('(END)', 'shell');
    t.type('q');
    await t.waitForText(/ready\$$/, 'shell');
    t.server.reply(finalReply());
    await t.pressLeaderKey('e');
    expect(await t.waitForRequest(1)).toMatch(/upstream refused\n\[The output went through a pager/);
  });

  test('is not sent if it was displayed while AI was off', async () => {
    const t = await launchOpspilot({ args: [], files: { log: 'upstream refused\n' } });
    t.type('less log\r');
    await t.waitForText('(END)', 'shell');
    t.type('q');
    await t.waitForText(/ready\$$/, 'shell');
    await t.pressLeaderKey('t');
    await t.waitForText('^G e explain', 'pane');
    t.server.reply(finalReply());
    await t.askQuestion('what happened');
    expect(await t.waitForRequest(1)).not.toContain('upstream refused');
  });
});

test('the model is told that an approved command overwrote its output', async () => {
  const t = await launchOpspilot();
  t.server.reply(readOnlyReply(String.raw`printf 'failed\rpassed\n'`), finalReply());
  await t.askQuestion('go');
  await t.approveCard();
  expect(await t.waitForRequest(2)).toMatch(/passed\n\[Text on the screen was cleared or overwritten/);
});
