import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CREDENTIALS_ONLY_POLICY } from '../../src/redact/policy.ts';
import { Redactor } from '../../src/redact/redactor.ts';
import { substituteParameters, validateParameter } from '../../src/runbooks/parameters.ts';
import { createTempDirectory } from '../support/cli.ts';
import { findExecutable } from '../support/programs.ts';

const createStep = (command) => ({ command, literal: false });
const fillCommand = (command, value, shell = 'bash') =>
  substituteParameters(createStep(command), new Map([['v', value]]), shell).command;

/** Each passes its arguments on as the real program does. For ssh, the host names the remote login shell. */
const PROGRAMS = {
  show: `for word; do printf '[%s]' "$word"; done; echo`,
  ssh: `while getopts tp:o: option; do :; done; shift $((OPTIND - 1)); shell=$1; shift
    case $shell in zsh) set -- "$*"; exec zsh -f -c "$1";; fish) exec fish -N -c "$*";; esac
    if [ $# = 0 ]; then exec "$shell"; else exec "$shell" -c "$*"; fi`,
  su: 'exec sh -c "$4"',
  sudo: 'shift 2; exec "$@"',
  docker: 'shift 3; exec "$@"',
  kubectl: 'shift 3; exec "$@"',
  watch: 'shift 2; exec sh -c "$*"',
};

const LOGIN_SHELLS = ['sh', 'bash', 'zsh', 'fish'].filter((shell) => findExecutable(shell));
const COMMANDS = [
  ...LOGIN_SHELLS.flatMap((shell) => [
    `ssh ${shell} show a<v>b`,
    `ssh -p 22 -t ${shell} "show 'a<v>b'"`,
    `ssh ${shell} 'show "a<v>b"'`,
  ]),
  `ssh sh "cd; show a<v>b"`,
  `sh -c 'show a<v>b'`,
  `bash -ec "show \\"a<v>b\\""`,
  `sh -c 'show "$1"' sh a<v>b`,
  `su - app -c "show a<v>b"`,
  `sudo -u app sh -c 'show a<v>b'`,
  `sudo -u app show a<v>b`,
  `docker exec -i web sh -c "show a<v>b"`,
  `kubectl exec ssh -- sh -c 'show a<v>b'`,
  `kubectl exec web -- show a<v>b`,
  `watch -n 1 show a<v>b`,
  `eval show a<v>b`,
  `env A=1 timeout 9 ssh sh show a<v>b`,
  `echo x | xargs sh -c 'show a<v>b'`,
  `ssh sh "ssh bash 'show a<v>b'"`,
  `ssh bash sudo -u app sh -c "'show a<v>b'"`,
  `ssh sh ssh sh ssh sh show a<v>b`,
  `printf '%s\\n' "$(ssh sh show a<v>b)"`,
];
const HEREDOC_COMMANDS = [
  'sh <<EOF\nshow a<v>b\nEOF',
  `ssh sh <<'EOF'\nshow "a<v>b"\nEOF`,
  `ssh sh sudo -u app bash -s <<-EOF\n\tssh sh "show 'a<v>b'"\n\tEOF`,
];

const unit = fc.constantFrom(..."''\"`$\\\\ ;&|*?()[]{}<>#!%=~é", 'x', '$HOME', '<v>');
const VALUES = ['two words', ...fc.sample(fc.string({ unit, minLength: 1 }), { seed: 11, numRuns: 150 })];

test.for(LOGIN_SHELLS)('from %s, a value reaches every inner shell as one word', (shell) => {
  const directory = createTempDirectory(
    Object.fromEntries(Object.entries(PROGRAMS).map(([name, body]) => [name, `#!/bin/sh\n${body}\n`])),
  );
  for (const name of Object.keys(PROGRAMS)) chmodSync(join(directory, name), 0o755);
  const commands = shell === 'fish' ? COMMANDS : [...COMMANDS, ...HEREDOC_COMMANDS];
  const pairs = fc.sample(fc.constantFrom(...VALUES), { seed: shell.length, numRuns: commands.length * 5 });
  const cases = pairs.map((value, index) => ({ value, command: commands[index % commands.length] }));
  expect(cases.filter(({ command, value }) => validateParameter(createStep(command), 'v', value))).toEqual([]);
  const script = cases.map(({ command, value }) => fillCommand(command, value, shell)).join('\n');
  const env = { HOME: directory, PATH: `${directory}:${process.env.PATH}` };
  const lines = execFileSync(findExecutable(shell), ['-c', script], { encoding: 'utf8', cwd: directory, env }).split(
    '\n',
  );
  expect(cases.map(({ command }, index) => [command, lines[index]])).toEqual(
    cases.map(({ command, value }) => [command, `[a${value}b]`]),
  );
});

test('a secret is masked in every spelling that substitution produces', () => {
  for (const [index, symbols] of VALUES.entries()) {
    const secret = `Zq${symbols}Wk`;
    const redactor = new Redactor();
    redactor.registerEnteredSecret(secret);
    const command = [...COMMANDS, ...HEREDOC_COMMANDS][index % (COMMANDS.length + HEREDOC_COMMANDS.length)];
    for (const shell of ['bash', 'fish']) {
      const text = fillCommand(command.replace('a<v>b', '<v>'), secret, shell);
      const octal = text.replace(/[^\w /.]/g, (character) =>
        Array.from(Buffer.from(character), (byte) => `\\${byte.toString(8).padStart(3, '0')}`).join(''),
      );
      expect(redactor.redactText(`${text}\n${octal}`, CREDENTIALS_ONLY_POLICY).text).not.toMatch(/Zq|Wk/);
    }
  }
});

test.each([
  ['scp web:/var/log/<v> .', /scp may pass a remote path/],
  ['sudo rsync -a out/ "web:<v>"', /rsync may pass a remote path/],
  ['echo "rm <v>" | ssh web', /piped/],
  ['echo <v> | xargs rm', /piped/],
  ['cat <<EOF | sudo sh\nrm <v>\nEOF', /cannot be quoted/],
  ['file=<v>; ssh web "rm $file"', /through a variable/],
  ['for file in <v>; do rm $file; done', /without quotes/],
  ['ssh web "rm $(basename <v>)"', /command substitution/],
  ['ssh web "cat > x <<EOF\nname: <v>\nEOF"', /cannot be quoted/],
  ['ssh -o ProxyCommand="nc <v> 22" web', /option/],
  ['ssh a ssh b ssh c ssh d rm <v>', /more than 3/],
  ['ansible all -m shell -a "rm <v>"', /ansible parses/],
  ['docker exec watch ls <v>', /docker may pass it to watch/],
  ['tsh ssh web rm <v>', /tsh may pass it to ssh/],
  ['gcloud compute ssh web --command "rm <v>"', /gcloud may pass/],
  ['./on-all-hosts "rm -f <v>"', /on-all-hosts may pass/],
])('%j accepts only a plain value', (command, message) => {
  expect(validateParameter(createStep(command), 'v', 'reports old')).toMatch(message);
  expect(validateParameter(createStep(command), 'v', 'logs/app-1.log')).toBeUndefined();
});

test('a value is refused for what it holds', () => {
  expect(validateParameter(createStep('sudo -iu app ls <v>'), 'v', 'a$b')).toMatch(/may not hold \$/);
  expect(validateParameter(createStep('scp <v> .'), 'v', 'web:a b')).toMatch(/remote path/);
});

test.each([
  'sudo journalctl -u ssh --since <v>',
  'systemctl status ssh <v>',
  'grep ssh /var/log/auth.log <v>',
  'scp <v> web:/tmp/',
  'ssh -i <v> web uptime',
  'sudo -iu app ls <v>',
  'echo <v> | ssh web sudo -S true',
  'find <v> -print0 | xargs -0 ls',
  'watch -x ls <v>',
  'timeout 5 grep ssh auth.log <v>',
  'find / -name ssh -o -name x -newer <v>',
  'bash deploy.sh <v>',
  'docker logs --since <v> watch',
  'file=<v>; ls "$file"',
  'ssh web <v>',
])('%j quotes a value once', (command) => {
  expect(validateParameter(createStep(command), 'v', 'a b')).toBeUndefined();
  expect(fillCommand(command, 'a b')).toBe(command.replace('<v>', "'a b'"));
});

test('the remote shell expands ~/', () => {
  expect(fillCommand('ssh web "ls <v>"', '~/a b')).toBe(`ssh web "ls ~/'a b'"`);
});
