import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listParameters, substituteParameters, validateParameter } from '../../src/runbooks/parameters.ts';
import { createTempDirectory } from '../support/cli.ts';
import { findExecutable } from '../support/programs.ts';

const step = (command, rest = {}) => ({ command, literal: false, ...rest });

test.each([
  ['kubectl logs <pod name> -n <NAME_SPACE> # not <this>, isn\'t it\necho "<x>"', ['pod name', 'NAME_SPACE', 'x']],
  ['sort <in >out; cat <in.txt>out; cat <<EOF>out', []],
  ["docker images | grep '<none>'; echo '<b>bold</b>'; grep '\\<word\\>' f", []],
])('the blanks of %s', (command, names) => expect(listParameters(step(command))).toEqual(names));

test('a check and an undo share the values, and a literal block has none', () => {
  const both = step('a <x>', { check: { command: 'b <y>', expect: 'is <x>' }, undo: 'c <x>' });
  const values = new Map(Object.entries({ x: 'o k', y: '~/my file' }));
  expect(listParameters(both)).toEqual(['x', 'y']);
  expect(substituteParameters(both, values, 'bash')).toMatchObject({
    command: "a 'o k'",
    check: { command: "b ~/'my file'", expect: 'is o k' },
    undo: "c 'o k'",
  });
  expect(listParameters(step('grep "<br>" f', { literal: true }))).toEqual([]);
});

test('where nothing can be quoted, only a plain value is taken', () => {
  for (const command of ['cat <<E\nname: <x>\nE', 'echo `echo <x>`', "echo $'<x>'"]) {
    expect(validateParameter(step(command), 'x', 'web-1')).toBeUndefined();
    expect(validateParameter(step(command), 'x', '$(id)')).toMatch(/cannot be quoted/);
  }
  expect(validateParameter(step("cat <<E\nit's\nE\necho <x>"), 'x', 'a b')).toBeUndefined();
  expect(validateParameter(step('echo <x>'), 'x', 'a\u200bb')).toMatch(/U\+200B/);
});

test.for(['bash', 'zsh', 'fish', 'sh'])('%s takes any value as text, in any quotes', (shell, { skip }) => {
  if (!findExecutable(shell)) skip();
  const unit = fc.constantFrom(...'\'"`$\\ ;&|*?()[]{}<>#!%=é', 'x', '$HOME', '<v>');
  const values = fc.sample(fc.string({ unit, minLength: 1 }), { seed: 7, numRuns: 60 });
  const forms = ['a<v>b', "'a<v>b'", '"a<v>b"', `"$(printf '%s' a<v>b)"`, `"$(printf '%s' 'a<v>b')"`];
  const command = `printf '%s\\n' ${forms.join(' ')}`;
  const script = values
    .map((value) => substituteParameters(step(command), new Map([['v', value]]), shell).command)
    .join('\n');
  const home = createTempDirectory();
  const printed = execFileSync(findExecutable(shell), ['-c', script], {
    encoding: 'utf8',
    cwd: home,
    env: { HOME: home },
  });
  expect(printed.split('\n').slice(0, -1)).toEqual(values.flatMap((value) => forms.map(() => `a${value}b`)));
});
