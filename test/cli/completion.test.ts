import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory, OPSPILOT_PATH, runOpspilot } from '../support/cli.ts';
import { describeWithPrograms, findExecutable } from '../support/programs.ts';
import { createToolDirectory, RC_FILES, TestTerminal } from '../support/terminal.ts';

const FILES = {
  'connections.yaml':
    'connections:\n  web-01: {host: a.example, description: "front: one"}\n  db-01: {host: b.example}',
  'groups.yaml': 'groups: {payments: {}}',
  'profiles/safety/night-shift.yaml': 'version: 1',
  'profiles/data/nimbus.yaml': 'version: 1',
  'profiles/data/ni$(touch ran).yaml': 'version: 1',
  'incident.log': '',
};

function getCompletions(line, files = FILES) {
  const { stdout } = runOpspilot(['complete', '--', ...line.split(' ')], { home: createTempDirectory(files) });
  return stdout
    .trimEnd()
    .split('\n')
    .map((outputLine) => outputLine.split('\t')[0])
    .join(' ');
}

test.each([
  ['co', 'words connect connection completion'],
  ['help au', 'words audit'],
  ['--model connect conne', 'words connect connection'],
  ['connect -F file ', 'words web-01 db-01'],
  ['connect web-01 ', 'words'],
  ['connection add ', 'words'],
  ['connection edit web-01 --ai ', 'words on off'],
  ['connection list --group ', 'words payments'],
  ['redact --profile ni', 'words nimbus'],
  ['profile show ni', 'words nimbus night-shift'],
  ['provider use ', 'words ollama'],
  ['runbook disk', 'files disk-full'],
  ['check -- --', 'words'],
])('"%s" offers "%s"', (line, expected) => expect(getCompletions(line)).toBe(expected));

test('an invalid configuration completes options but no saved names', () => {
  const invalidFiles = { 'connections.yaml': 'connections: [' };
  expect(getCompletions('connect ', invalidFiles)).toBe('words');
  expect(getCompletions('connect --mod', invalidFiles)).toBe('words --model');
});

const SETUPS = [
  ['bash', '.bashrc', 'eval "$(opspilot completion bash)"'],
  ['zsh', '.zshrc', 'autoload compinit; compinit -uD; eval "$(opspilot completion zsh)"'],
  ['zsh', '.zshrc', 'mkdir f; opspilot completion zsh >f/_opspilot; fpath+=(~/f); autoload compinit; compinit -uD'],
  ['fish', '.config/fish/config.fish', 'opspilot completion fish | source'],
];

for (const [shell, rcFile, setup] of SETUPS) {
  describeWithPrograms([shell], `in ${shell}, after ${setup}`, () => {
    test('Tab completes subcommands, options, saved names and files', async () => {
      const home = createTempDirectory({ ...RC_FILES, ...FILES, [rcFile]: `${RC_FILES[rcFile]}${setup}\n` });
      const PATH = createToolDirectory(home);
      writeFileSync(join(PATH, 'opspilot'), `#!/bin/sh\nexec node '${OPSPILOT_PATH}' "$@"`, { mode: 0o755 });
      const env = { HOME: home, OPSPILOT_HOME: home, PATH, TERM: 'xterm-256color', LANG: 'C.UTF-8' };
      const terminal = new TestTerminal(findExecutable(shell), [], { cols: 160, rows: 30, env, cwd: home });
      await terminal.waitForText('ready$');
      terminal.type('opspilot che\t--conn\tw\t--profile ni\t--max-tier=rea\t--file inc\t');
      await terminal.waitForText(
        'opspilot check --connection web-01 --profile night-shift --max-tier=read-only --file incident.log',
      );
    });
  });
}
