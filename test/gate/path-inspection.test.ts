import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rewriteCommand } from '../../src/gate/actions/command-rewrite.ts';
import { planPathInspection } from '../../src/gate/execution/path-inspection.ts';
import { getHookParameters } from '../../src/session/shell-integration/hook-parameters.ts';
import { parseShellEvent } from '../../src/session/shell-integration/shell-events.ts';
import { assessCommand } from '../../src/tiers/assess.ts';
import { createTempDirectory } from '../support/cli.ts';
import { openInspectedShell, SHELL_VARIANTS } from '../support/inspected-shell.ts';
import { describeWithPrograms, REQUIRES_ROOT } from '../support/programs.ts';
import { createFakeToken } from '../support/terminal.ts';

const PROTECTS = { low: [], high: [], deny: [], disabledGroups: [] };

for (const [name, variant] of Object.entries(SHELL_VARIANTS)) {
  describeWithPrograms([...variant.programs, 'find', 'xargs', 'diff'], name, () => {
    test('output is quarantined exactly when it holds the contents of a credential file', async () => {
      const secret = createFakeToken();
      const shell = await openInspectedShell(variant, {
        files: {
          'project/secrets/db': `${secret}\n`,
          'project/app.conf': 'listen 80\n',
          'nginx/site.conf': 'listen 443\nssl_certificate_key /etc/nginx/ssl/site.key\n',
          'nginx/ssl/site.key': `${secret}\n`,
          'flat/a.txt': 'plain\n',
          'flat/DB_PASSWORD': `${secret}\n`,
          'odd; 100% é/.env': `${secret}\n`,
          'empty/a.txt': 'plain\n',
          'state/tokens.json': `${secret}\n`,
          '.ssh/deploy': `${secret}\n`,
        },
        links: {
          shortcut: '.ssh',
          own: 'state',
          'notes.txt': '.ssh/deploy',
          'linked/a.conf': '../.ssh/deploy',
          'linked/b.conf': '../nginx/site.conf',
          'nested/inner': '../.ssh',
          deep: 'project/secrets',
        },
      });
      const leaking = [
        'grep -rh . project',
        'grep -r . project',
        'grep -r . nginx | tail -5 | sort',
        'grep -rh . odd*',
        'grep -R . nested',
        'cd project && echo | grep -rh . && cd ..',
        "find project -name 'pro*' -exec grep -rh . '{}' +",
        'grep . linked/*',
        'cat flat/*',
        'cat notes.txt',
        'head < notes.txt',
        'cat shortcut/deploy',
        'cat own/tokens.json',
        'cat deep/../../notes.txt',
        'cd shortcut && cat deploy && cd ..',
        'diff -rN project empty',
        "find project -type f -exec cat '{}' +",
        'find project -type f | xargs cat',
      ];
      const harmless = [
        'grep -r listen nginx',
        'grep -r ssl_ nginx',
        'grep -rn listen nginx project | head',
        'grep -rl . project',
        "grep -rh '--include=*.conf' . nginx",
        'grep listen linked/*',
        "find nginx -name '*.conf' -exec cat '{}' +",
        'cat linked/b.conf empty/*',
        'cat missing',
      ];
      for (const command of [...leaking, ...harmless]) {
        const { tier } = assessCommand(command, shell.getSetting());
        const { output, credentialPath } = await shell.runApproved(command);
        const leaks = leaking.includes(command);
        expect([tier, output.includes(secret), credentialPath !== undefined], command).toEqual([
          'read-only',
          leaks,
          leaks,
        ]);
      }
      await shell.run('cd shortcut');
      expect(assessCommand('cat deploy', shell.getSetting()).reasons).toEqual(['cat: reads credentials']);
    });

    test('a function that shadows a program is not read-only, even behind an alias', async () => {
      const shell = await openInspectedShell(variant);
      expect(assessCommand('uptime', shell.getSetting()).tier).toBe('read-only');
      const defineFunction = (program) =>
        name === 'fish' ? `function ${program}; true; end` : `${program}() { true; }`;
      await shell.run(['uptime', 'kubectl', 'df', '_df'].map(defineFunction).join('; '));
      if (name !== 'fish') await shell.run("alias df='df -h'");
      for (const command of ['uptime', 'kubectl get pods', 'df', '_df', 'time uptime', 'ls | uptime'])
        expect(assessCommand(command, shell.getSetting()).grantable, command).toBe(false);
      expect(assessCommand('id', shell.getSetting()).grantable).toBe(true);
    });

    test('the file that is named is the file that is deleted, before and after a link is swapped', async () => {
      const files = { 'app/releases/42/x': '', 'app/other/43/x': '', 'app/releases/a.conf': '', 'app/a.conf': '' };
      const shell = await openInspectedShell(variant, { files, links: { 'app/current': 'releases/42' } });
      const { home } = shell;
      await shell.run('cd app/current');
      rmSync(join(home, 'app/current'));
      symlinkSync('other/43', join(home, 'app/current'));
      for (const [command, path] of [
        ['rm x', 'app/releases/42/x'],
        ['rm ../a.conf', 'app/releases/a.conf'],
      ]) {
        expect(assessCommand(command, shell.getSetting()).effects[0].name).toBe(join(home, path));
        await shell.runApproved(command);
        expect(existsSync(join(home, path))).toBe(false);
      }
      expect(['app/a.conf', 'app/other/43/x'].map((path) => existsSync(join(home, path)))).toEqual([true, true]);

      renameSync(join(home, 'app/releases/42'), join(home, 'app/42'));
      expect(await shell.runApproved('rm ../a.conf')).toEqual({ refusal: 'moved' });
      expect(existsSync(join(home, 'app/a.conf'))).toBe(true);
    });

    test('a change that a link leads into a protected path is refused', async () => {
      const shell = await openInspectedShell(variant, {
        files: { 'data/uploads/a': 'kept', 'db/PG_WAL/1': 'kept', 'tmp/b': '' },
        links: { uploads: 'data/uploads', 'tmp/wal': '../db/PG_WAL', 'tmp/file': '../uploads/a' },
      });
      const profiles = [{ ...PROTECTS, protectedPaths: ['~/uploads', '**/pg_wal'] }];
      for (const command of [
        'rm data/uploads/a',
        'rm -r data',
        'rm tmp/wal/*',
        'echo x > tmp/file',
        'mkdir -p tmp/wal/x/y',
      ])
        expect(await shell.runApproved(command, { profiles }), command).toEqual({ refusal: 'protected' });
      expect(await shell.runApproved('rm tmp/b tmp/file tmp/wal', { profiles })).toMatchObject({ status: 0 });
      for (const path of ['uploads/a', 'db/PG_WAL/1'])
        expect(readFileSync(join(shell.home, path), 'utf8')).toBe('kept');
    });

    test('the commands after a cd run only if it succeeds', async () => {
      const shell = await openInspectedShell(variant, { files: { 'a.tmp': '', 'cache/a.tmp': '' } });
      const runRewritten = (command) => shell.runApproved(rewriteCommand(command, shell.getSetting()));
      for (const rest of ['\nrm a.tmp', '; ls; rm a.tmp', ' # comment\nls\nrm a.tmp # comment', ' && ls\nrm a.tmp'])
        expect((await runRewritten(`cd missing${rest}`)).status, rest).toBeGreaterThan(0);
      expect(await runRewritten('cd cache\nfalse\nrm a.tmp')).toMatchObject({ status: 0 });
      expect(['a.tmp', 'cache/a.tmp'].map((path) => existsSync(join(shell.home, path)))).toEqual([true, false]);
    });
  });
}

test('a search is quarantined if its files cannot be listed', async () => {
  const shell = await openInspectedShell(SHELL_VARIANTS.bash, { files: { 'project/a.txt': 'plain\n' } });
  writeFileSync(join(shell.home, 'find'), '#!/bin/sh\nexit 127\n', { mode: 0o755 });
  await shell.run('PATH=~:$PATH');
  expect((await shell.runApproved('grep -rh . project')).credentialPath).toBe(join(shell.home, 'project'));
  expect((await shell.runApproved('grep -r . project')).credentialPath).toBeUndefined();
});

describeWithPrograms(['git'], 'git', () => {
  test('a tracked credential file is quarantined, even once it has left the work tree', async () => {
    const secret = createFakeToken();
    const shell = await openInspectedShell(SHELL_VARIANTS.bash, {
      files: {
        'repo/.env': `${secret}\n`,
        'repo/a.conf': 'listen 80\n',
        '.gitconfig': '[user]\nname=a\nemail=a@example.com\n',
      },
    });
    await shell.run('cd repo; git init -q; git add .; git commit -qm one; git rm -q .env; git commit -qm two');
    for (const command of [
      'git show',
      'git log -p | head -30',
      'git grep . HEAD~',
      'git grep listen',
      'git diff HEAD',
    ]) {
      const { output, credentialPath } = await shell.runApproved(rewriteCommand(command, shell.getSetting()));
      const leaks = !/listen|diff/.test(command);
      expect([output.includes(secret), credentialPath !== undefined], command).toEqual([leaks, leaks]);
    }
  });
});

test.each([
  ['bash', 'shopt -s dotglob globstar'],
  ['zsh', 'setopt globdots'],
])('%s wildcards that match hidden files and subdirectories are followed', async (name, options) => {
  const shell = await openInspectedShell(SHELL_VARIANTS[name], {
    files: { 'a/.env': '', 'a/x': '', 'b/c/d/token': '' },
  });
  expect((await shell.runApproved('cat a/*')).credentialPath).toBeUndefined();
  await shell.run(options);
  expect((await shell.runApproved('cat a/*')).credentialPath).toBe(join(shell.home, 'a/.env'));
  expect((await shell.runApproved('cat b/**/*')).credentialPath).toBe(join(shell.home, 'b/c/d/token'));
});

describeWithPrograms([REQUIRES_ROOT, 'busybox'], 'a command that runs under sudo', () => {
  test.each([
    ['cat file', '/private/.ssh/deploy', false],
    ['cat directory/deploy', '/private/.ssh/deploy', false],
    ['grep -rh . private/app', undefined, false],
    ["sh -c 'cat private/*'", undefined, false],
    ['grep -rh . public missing', undefined, true],
  ])('%s is inspected as far as the user can see', (command, suffix, isComplete) => {
    const cwd = createTempDirectory({ 'private/.ssh/deploy': '', 'private/app/a': '', 'public/a': '' });
    chmodSync(cwd, 0o755);
    chmodSync(join(cwd, 'private'), 0o700);
    symlinkSync('private/.ssh/deploy', join(cwd, 'file'));
    symlinkSync(join(cwd, 'private/.ssh'), join(cwd, 'directory'));
    const { flags, entries } = planPathInspection(`sudo ${command}`, { cwd });
    const script = ['-c', getHookParameters('bash').inspect, 'sh', 'report', [`=${flags}`, ...entries].join('\n')];
    for (const [program, ...args] of [['/bin/sh'], ['bash', '--posix'], ['busybox', 'ash']]) {
      const field = execFileSync(program, [...args, ...script], { cwd, uid: 65534, gid: 65534, encoding: 'utf8' });
      const report = parseShellEvent(`nonce;000000000000;P;${field}`, 'nonce');
      expect(report.isComplete, program).toBe(isComplete);
      if (suffix)
        expect(
          report.files.map(({ path }) => path),
          program,
        ).toEqual([cwd + suffix]);
    }
  });
});
