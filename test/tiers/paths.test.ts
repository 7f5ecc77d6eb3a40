import { realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assessCommand } from '../../src/tiers/assess.ts';
import { isSecretPath, listCredentialPathPatterns } from '../../src/tiers/secret-paths.ts';
import { createTempDirectory, runOpspilot } from '../support/cli.ts';

const SETTING = { shell: 'bash', cwd: '/app/current', physicalCwd: '/app/releases/42', home: '/home/ops' };
const protect = (...protectedPaths) => [{ low: [], high: [], deny: [], disabledGroups: [], protectedPaths }];

test.each([
  ['rm x', '/app/releases/42/x'],
  ['rm ../x', '/app/releases/x'],
  ['rm link/../x', '/app/releases/42/link/../x'],
  ['rm /opt/link/../x', '/opt/link/../x'],
  ['rm ~deploy/x', '~deploy/x'],
  ['cd .. && rm x', '/app/x'],
  ['cd -P .. && rm x', '/app/releases/x'],
  ['cd /opt/link && rm ../x', '/opt/link/../x'],
  ['cd ../41 && rm x', '/app/41/x or /app/releases/41/x'],
  ['cd /a; rm x', '/a/x or /app/releases/42/x'],
  ["sh -c 'cd /a; rm x'", '/a/x or /app/releases/42/x'],
  ["cd /a && sh -c 'rm x'", '/a/x'],
  ['cd /a && { cd /b; rm x; }', '/b/x or /a/x'],
  ['cd /a && pushd /b && rm x', '/b/x'],
  ['cd /a || exit 1\nrm x', '/a/x'],
  ['(cd /a && ls); rm x', '/app/releases/42/x'],
  ['git -C /a -C b clean -f', 'untracked files under /a/b recursively'],
  ['cd - && rm x', 'x in an unknown directory'],
  ['cd a && rm x', '/app/current/a/x or /srv/a/x', { cdPath: ':/srv' }],
  ['cd ./a && rm x', '/app/current/a/x', { cdPath: '/srv' }],
  ['rm ../x', '/app/current/../x', { physicalCwd: undefined }],
])('%j deletes %s', (command, expected, analysisContext = {}) => {
  const effect = assessCommand(command, { ...SETTING, ...analysisContext }).effects.find(
    ({ verb }) => verb === 'deletes',
  );
  expect(effect.text).toBe(`deletes ${expected}`);
  expect(effect.name === undefined).toBe(/ or |unknown/.test(expected));
});

test.each([
  ['rm x', '/app/current', true],
  ['rm x', '/app/releases', true],
  ['rm /app/current/x', '/app/releases', true],
  ['rm ../x', '/app/releases/x', true],
  ['rm ../x', '/app/x', false],
  ['rm /tmp/link/../x', '/data', true],
  ['rm -r /srv/db/PG_WAL', '**/pg_wal', true],
  ['rm /VAR/lib/MySQL/a', '/var/lib/mysql', true],
])('%s with %s protected is denied: %s', (command, glob, expected) => {
  expect(assessCommand(command, { ...SETTING, profiles: protect(glob) }).denial !== undefined).toBe(expected);
});

test.each([
  'cat ~/.SSH/ID_ED25519',
  'cat ~/.AWS/Credentials',
  'cat .ENV',
  'cat /ETC/Shadow',
  'cat Server.PEM',
  'cat /users/ann/.Config/tool/Auth.json',
  'grep -r x /HOME/ann',
  'cat ~/.ſsh/deploy',
])('%s reads credentials', (command) => {
  expect(assessCommand(command, SETTING).reasons[0]).toMatch(/reads credentials$/);
});

test.each([
  ['docker exec app grep -rh . /srv', false],
  ["kubectl exec app -- sh -c 'cat /srv/*'", false],
  ['git log -p | grep -v x', false],
  ['git grep -h .', false],
  ['git cat-file -p 5d41402', false],
  ['docker exec app grep -r listen /etc/nginx', true],
  ['docker exec app grep -rh error /var/log', true],
  ["kubectl exec app -- sh -c 'cat /etc/nginx/conf.d/*.conf'", true],
  ['git log -p | head -50', true],
  ['git log --oneline | grep fix', true],
  ['git show HEAD:nginx.conf | grep listen', true],
])('a grant covers the read-only %s: %s', (command, grantable) => {
  expect(assessCommand(command, SETTING)).toMatchObject({ tier: 'read-only', grantable });
});

test('the patterns that a host filters file names by match every credential store', () => {
  const candidates = new RegExp(listCredentialPathPatterns().join('|'), 'i');
  const name = fc.constantFrom(
    ...`etc home Users ann var lib mysql proc 1 environ kcore .config .tool .toolrc hosts.yml dovecot passwd shadow- a.PEM
      API_KEY db_password .env.prod id_rsa wireguard rancher k3s k3s.yaml sa.json a.tfstate app admin.conf kubernetes`.split(
      /\s+/,
    ),
  );
  let secretCount = 0;
  fc.assert(
    fc.property(fc.array(name, { minLength: 1, maxLength: 4 }), (names) => {
      const path = `/${names.join('/')}`;
      if (isSecretPath(path)) secretCount++;
      return !isSecretPath(path) || candidates.test(path);
    }),
    { seed: 1, numRuns: 5000 },
  );
  expect(secretCount).toBeGreaterThan(1000);
});

test('opspilot check resolves .. from the physical directory', () => {
  const home = realpathSync(createTempDirectory({ 'releases/42/x': '' }));
  symlinkSync('releases/42', join(home, 'current'));
  const { stdout } = runOpspilot(['check', '--json', '--cwd', join(home, 'current'), 'rm ../a; cd .. && rm b'], {
    home,
  });
  expect(JSON.parse(stdout).effects).toEqual([`deletes ${home}/releases/a`, `deletes ${home}/b`]);
});
