import { expect, test } from 'vitest';
import { launchOpspilot } from '../support/terminal.ts';

test('a value is quoted for the shell behind a wrapper script, and refused for a function of the profile', async () => {
  const op = await launchOpspilot({
    args: ['runbook', 'mark.md'],
    files: {
      'mark.md': '```sh\n. ./wrapper touch <file>\n```\n\n```sh\non_host touch <file>\n```\n',
      wrapper: 'eval "$@"\n',
      '.bashrc': `PS1='ready$ '; on_host() { eval "$@"; }\n`,
    },
  });
  await op.waitForText('<file>', 'pane');
  if (!op.pane.includes('Value for')) await op.pressLeaderKey('r');
  await op.waitForText('Value for <file>', 'pane');
  op.type('reports old\r');
  await op.approveCard('Step 1 of 2');
  await op.waitForText(/Step 2 of 2 needs <file>|Value for <file>/, 'pane');
  expect(['reports old', 'reports'].map((name) => op.hasFile(name))).toEqual([true, false]);
});
