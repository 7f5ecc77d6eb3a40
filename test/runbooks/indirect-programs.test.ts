import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LOCAL_FILES } from '../../src/config/file-reader.ts';
import { UNKNOWN_ENVIRONMENT } from '../../src/destinations/environment.ts';
import { substituteParameters, validateParameter } from '../../src/runbooks/parameters.ts';
import { createTempDirectory } from '../support/cli.ts';
import { findExecutable } from '../support/programs.ts';

const SCRIPTS = {
  ssh: 'shift; exec sh -c "$*"',
  'on-web': 'set -eu\nexec ssh web "$@"',
  'on-host': 'host=$1; shift; ssh "$host" "$@"',
  'via-variables': 'first="$1"; second=$first; ssh web rm "$second"',
  'via-wrapper': 'echo start; on-host web rm "$1"',
  'joins-arguments': 'ssh web "$*"',
  'loops-arguments': 'for path; do ssh web rm "$path"; done',
  unquoted: 'rm $1',
  retry: 'until "$@"; do sleep 1; done',
  recursive: 'echo again; recursive "$1"',
  'prints-arguments': `name="\${1:?}"; case $1 in -h) exit;; esac\nprintf '[%s]' "$name"`,
  'ignores-arguments': 'exit 0',
  psql: 'ssh db psql "$1" "$2"',
};
const createStep = (command) => ({ command, literal: false });

function createEnvironment() {
  const directory = createTempDirectory({
    ...Object.fromEntries(Object.entries(SCRIPTS).map(([name, body]) => [name, `#!/bin/sh\n${body}\n`])),
    'remote.py': '#!/usr/bin/python3\nimport os, sys\nos.system("rm " + sys.argv[1])\n',
    'local.py': '#!/usr/bin/python3\nimport os, sys\nos.remove(sys.argv[1])\n',
  });
  for (const name of Object.keys(SCRIPTS)) chmodSync(join(directory, name), 0o755);
  copyFileSync(findExecutable('true'), join(directory, 'compiled'));
  return {
    cwd: directory,
    home: directory,
    files: LOCAL_FILES,
    variables: new Map([['PATH', `${directory}:${process.env.PATH}`]]),
    aliases: new Map([['web', 'ssh web']]),
    functions: new Set(['profile_function']),
  };
}

test.each([
  'SSH="ssh web"\n$SSH printf [%s] <v>',
  'export SSH="ssh web"; timeout 9 ${SSH} printf [%s] <v>',
  'on() { ssh web "$@"; }\non printf [%s] <v>',
  'function on {\n  on-web "$@"\n}\non printf [%s] <v>',
  'show() { printf [%s] "$1"; }; show <v>',
  'web printf [%s] <v>',
  'on-web printf [%s] <v>',
  'env A=1 ./on-web printf [%s] <v>',
  'sh on-web printf [%s] <v>',
  '~/prints-arguments <v>',
])('%j delivers a value as one word', (command) => {
  const environment = createEnvironment();
  const value = `it's "a b"; $HOME`;
  expect(validateParameter(createStep(command), 'v', value, environment)).toBeUndefined();
  const step = substituteParameters(createStep(command), new Map([['v', value]]), 'bash', environment);
  const script = `shopt -s expand_aliases; alias web='ssh web'\n${step.command}`;
  const env = { HOME: environment.home, PATH: environment.variables.get('PATH') };
  expect(execFileSync('bash', ['-c', script], { encoding: 'utf8', cwd: environment.cwd, env })).toBe(`[${value}]`);
});

test.each([
  '$SSH rm <v>',
  'SSH=(ssh web); "${SSH[@]}" rm <v>',
  'RUN=env; true && RUN="ssh web"; $RUN rm <v>',
  'on() { local host=$1; shift; ssh "$host" "$@"; }; on web rm <v>',
  'function on; ssh web $argv; end; on rm <v>',
  'profile_function rm <v>',
  'sudo -u app on-host web rm <v>',
  'path=<v>; on-host web rm "$path"',
  'bash via-variables <v>',
  'via-wrapper <v>',
  'joins-arguments rm <v>',
  'loops-arguments <v>',
  'find . -exec unquoted <v> {} +',
  'retry on-web rm <v>',
  'recursive <v>',
  'psql -f <v>',
  './remote.py <v>',
  'cd /srv && ./ignores-arguments <v>',
  'ssh web ./cleanup <v>',
  'not-installed <v>',
])('%j refuses a value that could be split', (command) => {
  const environment = createEnvironment();
  expect(validateParameter(createStep(command), 'v', 'reports old', environment)).toMatch(/may split its arguments/);
  expect(validateParameter(createStep(command), 'v', 'logs/app-1.log', environment)).toBeUndefined();
});

test.each(['ignores-arguments <v>', 'compiled <v>', './local.py <v>', 'sudo ls <v>', 'cd <v>'])(
  '%j accepts any value',
  (command) => expect(validateParameter(createStep(command), 'v', "it's a; b", createEnvironment())).toBeUndefined(),
);

test('a program that cannot be read gets an apostrophe, and any secret', () => {
  const step = createStep('set-login <user> <password>');
  expect(validateParameter(step, 'user', "o'brien", UNKNOWN_ENVIRONMENT)).toBeUndefined();
  expect(validateParameter(step, 'user', 'a b', UNKNOWN_ENVIRONMENT)).toMatch(/cannot be read/);
  expect(validateParameter(step, 'password', "it's $a b", UNKNOWN_ENVIRONMENT)).toBeUndefined();
});
