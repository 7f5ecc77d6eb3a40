import { expect, test } from 'vitest';
import { identifyPrompt } from '../support/identify-prompt.ts';
import { launchOpspilot } from '../support/terminal.ts';

test.each([
  ['recalled with Up', '\x1b[A'],
  ['pasted', '\x1b[200~touch ran\x1b[201~'],
])('identifying refuses a line that was %s, and works after Ctrl-C', async (_, keys) => {
  const t = await launchOpspilot({ files: { '.bash_history': 'touch ran\n' } });
  await t.runCommand('bash');
  await t.waitForText('prompt unidentified', 'bar');
  t.type(keys);
  await t.waitForText('touch ran', 'shell');
  await t.pressLeaderKey('i');
  await t.waitForText('half-typed', 'bar');
  t.type('\x03');
  await t.waitForText(/ready\$$/, 'shell');
  await identifyPrompt(t);
  expect(t.hasFile('ran')).toBe(false);
});
