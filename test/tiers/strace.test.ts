import { spawnSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { analyzeCommand } from '../../src/tiers/analyze.ts';
import { createTempDirectory } from '../support/cli.ts';
import { describeWithPrograms, findExecutable } from '../support/programs.ts';
import { EXAMPLES } from './rule-examples.ts';

/** Clients of clusters, clouds and servers are never run, and nothing is run that connects or becomes another user. */
const LOCAL_GROUPS = [
  undefined,
  'files',
  'text',
  'disks',
  'services',
  'processes',
  'network',
  'packages',
  'users',
  'git',
  'certificates',
  'interpreters',
];
const CONNECTS = /^(curl|wget|nc|socat|ping|dig)$/;
const BUILTINS = /^(cd|read|command|type)$/;

const CHANGES =
  'creat,mkdir,mkdirat,rmdir,unlink,unlinkat,rename,renameat,renameat2,link,linkat,symlink,symlinkat,mknod,mknodat,chmod,fchmod,fchmodat,chown,fchown,lchown,fchownat,truncate,ftruncate,utimensat,setxattr,mount,umount2';
const TRACED = `open,openat,${CHANGES}`.replace(/\w+/g, '?$&');
const TERMINAL = /"\/dev\/(null|tty|stdout|stderr|pts\/\d+)"/;

/** The one known exception: top makes itself an empty settings directory. */
const TOP_DIRECTORY = /mkdir\("[^"]*\/\.config(\/procps)?"/;

function programsOf(command) {
  const { findings } = analyzeCommand(command, {});
  const local = findings.invocations.every(({ name, group }) => LOCAL_GROUPS.includes(group) && !CONNECTS.test(name));
  const programs = findings.invocations.map(({ name }) => name).filter((name) => !BUILTINS.test(name));
  return local && !findings.elevation && programs.every(findExecutable) ? [...new Set(programs)] : undefined;
}

/** Every attempt to change a file, successful or not, except temporary files of its own that are gone when it ends. */
function writesOf(command, programs) {
  const directory = createTempDirectory({ 'bin/.keep': '' });
  for (const program of programs) symlinkSync(findExecutable(program), join(directory, 'bin', program));
  chmodSync(directory, 0o777);
  const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  const env = { PATH: join(directory, 'bin'), HOME: directory };
  const { error } = spawnSync(
    findExecutable('strace'),
    [
      '-ffqq',
      '--seccomp-bpf',
      '-o',
      'trace',
      '-e',
      `trace=${TRACED}`,
      '-e',
      'signal=none',
      findExecutable('bash'),
      '--norc',
      '-c',
      command,
    ],
    { cwd: directory, env, stdio: 'ignore', timeout: 20_000, ...nobody },
  );
  expect(error).toBeUndefined();
  // One trace a process, because in a shared one the calls of a pipeline are interleaved.
  const calls = readdirSync(directory)
    .filter((name) => name.startsWith('trace.'))
    .flatMap((name) => readFileSync(join(directory, name), 'utf8').split('\n'))
    .filter((line) => /^\w+\(/.test(line));
  expect(calls.length).toBeGreaterThan(0);
  const removed = calls.flatMap((call) => /unlink\(("\/tmp\/[^/]+")\) += 0/.exec(call)?.[1] ?? []);
  const temporary = (call) =>
    call.includes('O_TMPFILE') || (/O_EXCL|unlink/.test(call) && removed.some((path) => call.includes(path)));
  return calls
    .filter((call) => !temporary(call) && !TOP_DIRECTORY.test(call))
    .filter((call) => !TERMINAL.test(call) && (!/^open/.test(call) || /O_(WRONLY|RDWR|CREAT|TRUNC)/.test(call)));
}

describeWithPrograms(['strace', 'bash'], 'under strace, as an unprivileged user', () => {
  const runnable = EXAMPLES.filter(({ tier }) => tier === 'read-only')
    .map(({ command }) => ({ command, programs: programsOf(command) }))
    .filter(({ programs }) => programs);

  test('detects a write', () => {
    expect(runnable.length).toBeGreaterThan(30);
    expect(writesOf('sort -o out /etc/hostname', ['sort'])).not.toEqual([]);
  });

  test.each(runnable)('$command writes nothing', ({ command, programs }) =>
    expect(writesOf(command, programs)).toEqual([]),
  );
});
