import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory, runOpspilot } from '../support/cli.ts';

const runProfile = (home, ...args) => runOpspilot(['profile', ...args], { home });

test('a new profile is listed, and is never overwritten', () => {
  const home = createTempDirectory();
  const createProfile = () => runProfile(home, 'new', 'db', '--kind', 'safety', '--from', 'read-only');
  const file = createProfile().stdout.trim();
  expect(JSON.parse(runProfile(home, 'list', '--json').stdout)).toContainEqual(
    expect.objectContaining({ kind: 'safety', name: 'db', source: file }),
  );
  expect(createProfile()).toMatchObject({ status: 2, stderr: expect.stringContaining('already exists') });
  expect(runProfile(home, 'new', '../x', '--kind', 'data').status).toBe(2);
});

test('show --connection prints the source of each value', () => {
  const home = createTempDirectory({
    'connections.yaml': 'connections:\n  db:\n    host: db\n    group: prod\n',
    'groups.yaml': 'groups:\n  prod:\n    safetyProfile: mine\n',
    'profiles/safety/mine.yaml': 'version: 1\nnoRoot: true\n',
  });
  const { stdout } = runProfile(home, 'show', '--connection', 'db');
  expect(stdout).toMatch(/profile mine, chosen by group prod \(.*groups.yaml:3\)/);
  expect(stdout).toMatch(/noRoot +\S+mine.yaml:2 +true/);
  expect(stdout).toMatch(/categories.jwt +default +always/);
});

test("validate reports every error in a team's directory, and exits 1", () => {
  const teamDirectory = createTempDirectory({
    'groups.yaml': 'groups:\n  prod:\n    dataProfile: absent\n    environment: prodution\n',
    'profiles/safety/unused.yaml': 'version: 1\nreadOnyl: true\n',
  });
  const { status, stdout } = runProfile(createTempDirectory(), 'validate', teamDirectory, '--json');
  expect(status).toBe(1);
  expect(JSON.parse(stdout).problems).toEqual([
    expect.stringContaining('unused.yaml:2: unknown key "readOnyl". Did you mean "readOnly"?'),
    expect.stringContaining('groups.yaml:4: no environment is named "prodution"'),
    expect.stringContaining('groups.yaml:3: no Data Handling profile is named "absent"'),
  ]);
  expect(runProfile(teamDirectory, 'validate').status).toBe(1);
  expect(runProfile(createTempDirectory(), 'validate').status).toBe(0);
  expect(runProfile(createTempDirectory(), 'validate', createTempDirectory()).status).toBe(2);
});

test('test runs the examples in a file of either kind', () => {
  const home = createTempDirectory({ 'd.yaml': 'version: 1\nexamples:\n  - { text: plain words, removes: words }\n' });
  expect(runProfile(home, 'test', 'd.yaml')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('"words" was not removed'),
  });
  writeFileSync(join(home, 's.yaml'), 'version: 1\nexamples:\n  - { command: ls, denied: no }\n');
  expect(runProfile(home, 'test', 's.yaml')).toMatchObject({ status: 0, stdout: '1 example, 0 failed.\n' });
});

test.each(['data', 'safety', 'settings', 'connections', 'groups', 'policy'])('schema %s is JSON Schema', (file) => {
  expect(JSON.parse(runProfile(createTempDirectory(), 'schema', file).stdout)).toMatchObject({
    properties: { version: { const: 1 } },
  });
});
