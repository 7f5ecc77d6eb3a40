import { expect, test } from 'vitest';
import { launchOpspilot } from '../support/terminal.ts';

const MAKEFILE = 'all:\n\techo tab\n        echo spaces';

test.each([0, 1, 6])('a file attached %i commands before the question keeps its position', async (commandCount) => {
  const op = await launchOpspilot({ files: { Makefile: `${MAKEFILE}\n`, 'app.conf': 'mode OLD\n' } });
  await op.runCommand('cat Makefile');
  await op.pressLeaderKey('f');
  await op.waitForText('Enter attach', 'pane');
  op.type('app.conf\r');
  await op.waitForText('Attached app.conf', 'pane');
  for (let index = 1; index <= commandCount; index++) await op.runCommand(`echo mode NEW${index} >app.conf`);
  op.server.reply({ note: 'Seen.' });
  await op.askQuestion('is it right now?');
  const request = await op.waitForRequest(1);
  const [before, after] = request.split('mode OLD');
  expect(before.includes(MAKEFILE)).toBe(commandCount < 6);
  expect(before).not.toContain('NEW');
  expect(after.includes(`NEW${commandCount}`)).toBe(commandCount > 0);
  expect(after.includes('may have changed since')).toBe(commandCount > 0);
});
