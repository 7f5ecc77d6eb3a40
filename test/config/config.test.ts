import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { loadConfig } from '../../src/config/config.ts';
import { getAppDirectories } from '../../src/config/directories.ts';
import { getEndpointDenial } from '../../src/config/endpoint-allowlist.ts';
import { ConfigError } from '../../src/config/error.ts';
import { loadSelectedProfiles } from '../../src/config/profile-selection.ts';
import { createConfigDirectory, loadTestConfig } from './fixture.ts';

afterEach(() => vi.unstubAllEnvs());

test('directories follow OPSPILOT_HOME, then XDG, and ignore a relative XDG path', () => {
  const env = { OPSPILOT_HOME: '', HOME: '/h', XDG_CONFIG_HOME: '/c', XDG_STATE_HOME: 'relative' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  expect(getAppDirectories()).toEqual({ config: '/c/opspilot', state: '/h/.local/state/opspilot' });
  vi.stubEnv('OPSPILOT_HOME', '/one');
  expect(getAppDirectories()).toEqual({ config: '/one', state: '/one' });
});

test.each(['', '\n', '# later\n', '---\n', '\ufeff', 'audit:\nkeys:\nmodel:\n'])(
  'settings %j are the defaults',
  (text) => {
    const { settings } = loadTestConfig({ 'settings.yaml': text });
    expect(settings).toEqual(loadTestConfig().settings);
    expect(settings).toMatchObject({
      provider: 'ollama',
      leader: 'ctrl-g',
      scrollback: 10_000,
      audit: { forward: 'off' },
    });
  },
);

const CANONICAL_YAML =
  'connections:\n  db:\n    type: openssh\n    host: db\n    port: 22\n    ai: false\n    jump: [gate]\n    dataProfile: x\n';

test.each([
  ['CRLF and a BOM', 'connections.yaml', `\ufeff${CANONICAL_YAML.replaceAll('\n', '\r\n')}`],
  ['another file name', 'Connections.YML', CANONICAL_YAML],
  [
    'other spellings',
    'connections.yaml',
    CANONICAL_YAML.replace('type: openssh', 'Type: OpenSSH').replace('dataP', 'data_p'),
  ],
  ['no and a quoted number', 'connections.yaml', CANONICAL_YAML.replace('false', 'No').replace('22', '"22"')],
  ['a list over several lines', 'connections.yaml', CANONICAL_YAML.replace('[gate]', '[\n      gate,\n    ]')],
  ['a YAML 1.1 directive', 'connections.yaml', `%YAML 1.1\n---\n${CANONICAL_YAML.replace('false', 'n')}`],
  ['one item for a list', 'connections.yaml', CANONICAL_YAML.replace('[gate]', 'gate')],
])('a file with %s parses like the canonical one', (_, name, text) => {
  const { connections } = loadTestConfig({ [name]: text });
  expect(connections).toEqual(loadTestConfig({ 'connections.yaml': CANONICAL_YAML }).connections);
  expect(connections.db).toMatchObject({ type: 'openssh', port: 22, ai: false, jump: ['gate'], dataProfile: 'x' });
});

test.each([
  ['settings', 'mouse: true\nscrolback: 5', ':2: unknown key "scrolback". Did you mean "scrollback"?'],
  ['settings', '\r\nscrollback: 2000000', ':2: scrollback must be at most 1000000.'],
  ['settings', 'audit:\n  forward: syslgo', ':2: audit.forward is not valid. Did you mean "syslog"?'],
  ['settings', 'mouse: true\nMouse: false', ':2: "Mouse" is given twice.'],
  ['settings', 'mouse: true\nmouse: false', ':2: "mouse" is given twice.'],
  ['settings', 'future: 1\nversion: 2', ':2: version 2 is for a newer opspilot.'],
  ['settings', 'audit:\n\tforward: off', ':2: not valid YAML'],
  ['settings', 'just words', ':1: the file must be a set of "key: value" lines.'],
  ['settings', 'shared: gone', ':1: the shared directory'],
  ['settings', Buffer.from('\ufeffmouse: true', 'utf16le'), ': is not UTF-8.'],
  ['settings', Buffer.from('mouse: true', 'utf16le'), ': contains NUL bytes, as UTF-16 does.'],
  ['settings', 'mouse: true\n---\nleader: ctrl-a', ':2: not valid YAML: a second document starts here.'],
  ['groups', 'groups:\n  p:\n    description: “Live”\n    hosts: [“prod-*”]', ':4: YAML does not take curly quotes'],
  ['settings', `#${' '.repeat(3e6)}`, ': cannot be read (it has 3000001 bytes, which exceeds the limit of 2 MiB).'],
  ['settings', `keys: ${'['.repeat(5000)}`, ':1: not valid YAML'],
  ['groups', 'groups:\n  p:\n    hosts:\n      - *.prod', ':4: a value that starts with * needs quotes around it.'],
  ['groups', 'groups:\n  p:\n    hosts: a*, b*', ':3: groups.p.hosts must be one pattern for each list item'],
  ['settings', 'audit: &a\n  forward: [*a]', ':2: audit.forward is not valid.'],
  ['groups', 'groups:\n  p: {}\n  P: {}', ':3: "P" is given twice.'],
  ['connections', 'connections:\n  a:\n    user: x', ':2: connections.a.host is missing.'],
  ['connections', 'connections:\n  a:\n    host: -oX', ':3: connections.a.host must be a host name'],
  ['connections', 'connections:\n  a:\n    type: ftp', ':3: connections.a.type must be ssh, openssh'],
  ['connections', 'connections:\n  a:\n    hots: a', ':3: unknown key "hots". Did you mean "host"?'],
  ['connections', 'connections:\n  a b:\n    host: a', ':2: connections.a b must be a name'],
])('%s: case %# reports the file, line and cause', (name, text, message) => {
  const load = () => loadTestConfig({ [`${name}.yaml`]: text });
  expect(load).toThrow(ConfigError);
  expect(load).toThrow(`${name}.yaml${message}`);
});

test('a file is parsed again only once its text has changed, even within one tick and at the same size', () => {
  const directories = {
    directory: createConfigDirectory({ 'connections.yaml': CANONICAL_YAML }),
    systemDirectory: createConfigDirectory(),
  };
  expect(loadConfig(directories).connections).toBe(loadConfig(directories).connections);
  writeFileSync(join(directories.directory, 'connections.yaml'), CANONICAL_YAML.replace('22', '23'));
  expect(loadConfig(directories).connections.db.port).toBe(23);
});

test('finds a profile regardless of the letter case of its directories', async () => {
  const directory = createConfigDirectory({ 'Profiles/Safety/Default.yml': 'version: 1\nreadOnly: true' });
  const directories = { directory, systemDirectory: createConfigDirectory() };
  expect(await loadSelectedProfiles('safety', {}, directories)).toMatchObject([{ readOnly: true }]);
});

test('hundreds of connections may share one anchor', () => {
  const others = Array.from({ length: 300 }, (_, index) => `  web-${index}: {<<: *base, port: ${index + 1}}\n`);
  const { connections } = loadTestConfig({
    'connections.yaml': `connections:\n  a: &base {host: a}\n${others.join('')}`,
  });
  expect(connections['web-299']).toMatchObject({ host: 'a', port: 300 });
});

test('a literal password in a file is rejected and not echoed', () => {
  const load = () =>
    loadTestConfig({ 'connections.yaml': 'connections:\n  a:\n    host: a\n    password: opensesame' });
  expect(load).toThrow(/:4: .*never goes in a file/);
  expect(load).not.toThrow(/opensesame/);
});

test.each([
  ['http://127.0.0.1:11434/api/chat', true],
  ['http://[::1]:9/', true],
  ['https://eu.llm.example.com/v1/chat', true],
  ['https://EU.LLM.example.com:443/v1', true],
  ['http://eu.llm.example.com/v1', false],
  ['https://eu.llm.example.com/v10', false],
  ['https://eu.llm.example.com/v1/../other', false],
  ['https://other.test/.llm.example.com/v1', false],
  ['https://eu.llm.example.com@other.test/v1', false],
  ['http://127.0.0.1:8080', false],
  ['nonsense', false],
])('allowed endpoints: %s is %s', (url, allowed) => {
  const allowedEndpoints = ['127.0.0.1:11434', '[::1]', 'https://*.llm.example.com/v1'];
  const denial = getEndpointDenial(loadTestConfig({}, { 'policy.yaml': { allowedEndpoints } }), url);
  expect(denial).toEqual(allowed ? undefined : expect.stringContaining('policy.yaml:2'));
});

test('an absent allowlist allows every endpoint, and an empty one allows none', () => {
  expect(getEndpointDenial(loadTestConfig(), 'https://a.test')).toBeUndefined();
  expect(getEndpointDenial(loadTestConfig({}, { 'policy.yaml': 'allowedEndpoints:\n' }), 'https://a.test')).toContain(
    'none',
  );
});

test('uses the fast path for built-in profiles only if no other file affects the result', async () => {
  const selectProfiles = (options, files, system) =>
    loadSelectedProfiles('safety', options, {
      directory: createConfigDirectory(files),
      systemDirectory: createConfigDirectory(system),
    });
  const strictFiles = { 'profiles/safety/Default.yml': 'version: 1\nnoRoot: yes' };
  const sharedDirectory = createConfigDirectory(strictFiles);
  expect(await selectProfiles({ profile: 'Read-Only' })).toMatchObject([{ readOnly: true }]);
  expect(await selectProfiles({}, strictFiles)).toMatchObject([{ noRoot: true }]);
  expect(await selectProfiles({}, { 'settings.yaml': `Shared: ${sharedDirectory}` })).toMatchObject([{ noRoot: true }]);
  await expect(selectProfiles({}, { 'settings.yaml': 'shraed: /team' })).rejects.toThrow('Did you mean "shared"');
  expect(await selectProfiles({}, {}, { 'policy.yaml': 'safetyProfile: read-only' })).toMatchObject([
    {},
    { readOnly: true },
  ]);
  await expect(selectProfiles({ profile: 'prodution' })).rejects.toThrow('Did you mean "production"');
  await expect(selectProfiles({ connection: 'absent' })).rejects.toThrow('No connection is named "absent"');
});
