import { expect, test } from 'vitest';
import { createTempDirectory, runOpspilot } from '../support/cli.ts';

test.each(['--help', 'help', 'init', 'config'])('%s prints how to start and the settings directory', (word) => {
  const home = createTempDirectory();
  const { stdout, stderr } = runOpspilot([word], { home });
  expect(stdout + stderr).toMatch(new RegExp(`opens your \\$SHELL.*${home}`, 's'));
});

test('help accepts a command name', () => {
  expect(runOpspilot(['help', 'audit'])).toMatchObject({ status: 0, stdout: runOpspilot(['audit', '--help']).stdout });
});

test('suggests the nearest command for a mistyped one', () => {
  expect(runOpspilot(['conection', 'list'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"connection"?'),
  });
});
