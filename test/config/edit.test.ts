import { spawnSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { rewriteFileAtomically } from '../../src/config/atomic-write.ts';
import { loadConfig } from '../../src/config/config.ts';
import { saveAiToggle, saveShellFlag, updateSettings } from '../../src/config/edit.ts';
import { resolvePolicy } from '../../src/config/policy-resolution.ts';
import { createConfigDirectory } from './fixture.ts';

afterEach(() => vi.unstubAllEnvs());

function createHome(files) {
  const home = createConfigDirectory(files);
  vi.stubEnv('OPSPILOT_HOME', home);
  return { home, readHomeFile: (name) => readFileSync(join(home, name), 'utf8') };
}
const isAiEnabled = (connection) =>
  resolvePolicy(loadConfig({ systemDirectory: createConfigDirectory() }), { connection }).ai;

test('an edit preserves comments, key spelling and line endings', async () => {
  const originalText =
    '# mine\r\nversion: 1\r\nModel: old # fast\r\n\r\n# about the mouse\r\nmouse: no\r\npaneWidth: 50\r\n';
  const { readHomeFile } = createHome({ 'settings.yaml': originalText });
  await updateSettings({ model: 'new', paneWidth: undefined, audit: { forward: 'syslog' } });
  expect(readHomeFile('settings.yaml')).toBe(
    originalText.replace('old', 'new').replace('paneWidth: 50', 'audit:\r\n  forward: syslog'),
  );
});

test.each(['# only a note\n', '# only a note\n---\n', 'audit: # only a note\n'])(
  'the comment in %j is kept',
  async (text) => {
    const { readHomeFile } = createHome({ 'settings.yaml': text });
    await updateSettings({ audit: { forward: 'syslog' } });
    expect(readHomeFile('settings.yaml')).toContain('# only a note');
    expect(loadConfig().settings.audit.forward).toBe('syslog');
  },
);

test('does not write a file that is invalid before or after the edit', async () => {
  const { readHomeFile, home } = createHome({ 'settings.yaml': 'mouse: true\n', 'ai.yaml': 'ai: [' });
  await expect(updateSettings({ scrollback: -1 })).rejects.toThrow('Not saved: scrollback must be at least 0.');
  await expect(saveAiToggle('local', true)).rejects.toThrow('ai.yaml:1');
  expect([readHomeFile('settings.yaml'), readHomeFile('ai.yaml'), readdirSync(home).length]).toEqual([
    'mouse: true\n',
    'ai: [',
    2,
  ]);
});

test('new directories and files are private, and a symbolic link is preserved', async () => {
  const { home, readHomeFile } = createHome({ 'dotfiles.yaml': 'mouse: false\n' });
  const directory = join(home, 'new');
  vi.stubEnv('OPSPILOT_HOME', directory);
  await saveAiToggle('local', true);
  expect([directory, join(directory, 'ai.yaml')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  symlinkSync(join(home, 'dotfiles.yaml'), join(directory, 'settings.yaml'));
  await updateSettings({ model: 'm' });
  expect(lstatSync(join(directory, 'settings.yaml')).isSymbolicLink()).toBe(true);
  expect(readHomeFile('dotfiles.yaml')).toContain('model: m');
});

test('the last AI toggle wins, for the local shell, a saved connection and an unsaved host', async () => {
  createHome({ 'connections.yaml': 'connections:\n  web-1: { host: a }\n  web_1: { host: b }\n' });
  for (const key of ['local', 'web_1', 'alias/db.test', '10.10', '123', 'null']) {
    await Promise.all([true, false, true].map((isEnabled) => saveAiToggle(key, isEnabled)));
    expect(isAiEnabled(key)).toBe(true);
  }
  await saveAiToggle('local', false);
  await saveShellFlag('web-1');
  expect([isAiEnabled('local'), isAiEnabled('web-1'), loadConfig().connections['web-1'].shell]).toEqual([
    false,
    false,
    true,
  ]);
});

test.each(['a', 'b', 'c'])(
  'enabling AI for %s does not affect connections that share its YAML anchor',
  async (name) => {
    createHome({
      'connections.yaml': 'connections:\n  a: &base\n    host: a\n  b: *base\n  c:\n    <<: *base\n    host: c\n',
    });
    await saveAiToggle(name, true);
    expect(['a', 'b', 'c'].filter(isAiEnabled)).toEqual([name]);
  },
);

test('concurrent writers lose no update, and temporary files of exited or stalled writers do not block', async () => {
  const { home, readHomeFile } = createHome({ count: '0' });
  const getTempPath = (pid) => join(home, `.count.draft+${hostname()}+${pid}+x`);
  writeFileSync(getTempPath(spawnSync('true').pid), '');
  writeFileSync(getTempPath(process.pid), '');
  utimesSync(getTempPath(process.pid), 0, 0);
  await Promise.all(
    Array.from({ length: 20 }, () =>
      rewriteFileAtomically(join(home, 'count'), () => String(Number(readHomeFile('count')) + 1)),
    ),
  );
  expect([readHomeFile('count'), readdirSync(home)]).toEqual(['20', ['count']]);
});
