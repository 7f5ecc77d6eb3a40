import { expect, test } from 'vitest';
import { createTempDirectory, runOpspilot } from '../support/cli.ts';

test('explains a command, and marks the words that determine its tier', () => {
  expect(runOpspilot(['check', '--', 'sudo rm -r /srv/app'])).toMatchObject({
    status: 0,
    stdout: `tier     high, set by the analyser
         sudo rm -r /srv/app
              ^^ ^^ ^^^^^^^^
because  rm: cannot be undone
affects  deletes /srv/app recursively
`,
  });
});

test.each([
  [0, '--max-tier', 'low', '--', 'touch a'],
  [1, '--max-tier', 'read-only', '--', 'touch a'],
  [0, '--max-tier', 'read-only', '--', 'grep', 'a; reboot', '/var/log/syslog'],
  [1, '--max-tier', 'low', '--dialect', 'sql', '--', 'DROP', 'TABLE', 't'],
  [1, '--profile', 'read-only', '--', 'touch a'],
  [1, '--profile', 'production', '--cwd', '/var/lib/mysql', '--', 'rm a'],
  [2, '--profile', 'missing', '--', 'ls'],
  [2, '--file', 'missing.sh'],
  [2, '--jsonl', '--', 'ls'],
  [2, '--max-tier', 'medium', '--', 'ls'],
  [2],
])('exits %i for %s %s %s %s', (status, ...args) => expect(runOpspilot(['check', ...args]).status).toBe(status));

test('a script saved on Windows gets the same verdict, with line numbers', () => {
  const script = '#!/bin/sh\nD=/srv/app\nls "$D"\nrm -r "$D"\n';
  const home = createTempDirectory({ 'a.sh': script, 'b.sh': `\ufeff${script.replaceAll('\n', '\r\n')}` });
  const [unixOutput, windowsOutput] = ['a.sh', 'b.sh'].map(
    (file) => runOpspilot(['check', '--file', file], { home }).stdout,
  );
  expect(unixOutput).toMatch(/ 4 {2}rm -r "\$D"\n.*deletes \/srv\/app recursively/s);
  expect(windowsOutput).toBe(unixOutput);
});

test('--jsonl prints a result for every line in order, and denies an invalid line', () => {
  const input = '\ufeff{"command":"ls"}\r\n\nnonsense\n{"command":"touch /a"}';
  const { stdout, stderr, status } = runOpspilot(['check', '--jsonl', '--profile', 'read-only'], { input });
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { tier: 'read-only', denied: false, effects: [] },
    { tier: 'high', denied: true },
    { tier: 'low', denied: true, effects: ['touches /a'] },
  ]);
  expect(stderr).toContain('line 3');
  expect(status).toBe(2);
});

test('escapes control characters in a command', () => {
  expect(runOpspilot(['check', '--', "rm -r '\x1b[2J'"]).stdout).not.toContain('\x1b');
});
