import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { assessCommand } from '../../src/tiers/assess.ts';
import { testSafetyProfile } from '../../src/tiers/examples.ts';
import { safetyProfileSchema } from '../../src/tiers/profile.ts';

const profile = (keys) => safetyProfileSchema.parse({ version: 1, ...keys });
const assessWithProfile = (keys, command, analysisContext) =>
  assessCommand(command, { cwd: '/home/ann', home: '/home/ann', profiles: [profile(keys)], ...analysisContext });

test.each(['default', 'production', 'read-only', 'lab'])('the shipped %s profile passes its own examples', (name) => {
  const results = testSafetyProfile(profile(parse(readFileSync(`profiles/safety/${name}.yaml`, 'utf8'))));
  expect(results.length).toBeGreaterThan(0);
  expect(results.filter(({ passed }) => !passed)).toEqual([]);
});

test('a failing profile example is reported with its reason', () => {
  const [result] = testSafetyProfile(profile({ examples: [{ command: 'ls', tier: 'high', denied: true }] }));
  expect(result).toMatchObject({ passed: false, detail: expect.stringMatching(/expected high.*expected a denial/) });
});

test('patterns raise a tier and never lower it', () => {
  const keys = { high: [{ pattern: 'restart postgres', reason: 'ask the DBA' }], low: [{ pattern: 'reboot|^ls' }] };
  const raised = assessWithProfile(keys, 'systemctl restart postgresql');
  expect(raised).toMatchObject({ tier: 'high', source: 'profile', marks: [{ start: 10, end: 26 }] });
  expect(raised.reasons[0]).toBe('ask the DBA');
  expect(assessWithProfile(keys, 'ls')).toMatchObject({ tier: 'low', grantable: false });
  expect(assessWithProfile(keys, 'reboot')).toMatchObject({ tier: 'high', source: 'analyser' });
});

test('a pattern that is not valid RE2 is refused', () => {
  expect(() => profile({ deny: [{ pattern: '(a' }] })).toThrow(/missing closing/);
});

const RESTRICTIONS = [
  {
    keys: { deny: [{ pattern: '^kubectl delete' }] },
    denied: [
      'kubectl delete pod a',
      `sudo /usr/bin/kubectl -n x 'del'ete pod a`,
      'ssh h "kubectl delete pod a"',
      'kubectl $VERB pod',
      'sh x.sh',
      'eval "$X"',
    ],
    allowed: ['kubectl get pods', 'frobnicate'],
  },
  { keys: { readOnly: true }, denied: ['touch a', 'cat /etc/shadow', 'ls |'], allowed: ['sudo ls'] },
  {
    keys: { noRoot: true },
    denied: ['sudo ls', 'ls | xargs doas rm', `sh -c 'su -c id'`, './x'],
    allowed: ['touch a', 'echo sudo'],
  },
  {
    keys: { disabledGroups: ['containers', 'packages'] },
    denied: ['docker ps', 'watch podman ps', 'sudo apt install jq', 'make'],
    allowed: ['systemctl restart docker', 'man docker'],
  },
  {
    keys: { protectedPaths: ['/srv/data', '~/keep/*.db', '**/pg_wal'] },
    denied: [
      'touch /srv/data/a',
      'rm -r /srv',
      'mv /srv /old',
      'cp a /srv//x/../data/',
      'echo a >> ../../srv/data/a',
      'cd /srv && rm data/a',
      'sed -i s/a/b/ /srv/d*/a',
      'rm keep/a.db',
      'rm /x/pg_wal/1',
      'find /srv -name "*.tmp" -delete',
      'find /srv -name "*.log" -exec gzip {} +',
      'tar xf a.tar -C /srv',
      'git -C /srv/data checkout main',
      'docker run -v /srv/data:/d alpine rm /d/a',
      'rm "$F"',
      'umount /srv/data',
      'cp -r backup/srv /',
      'cd "$D"; touch a',
      'ssh h touch a',
      'python3 x.py',
    ],
    allowed: [
      'cat /srv/data/a',
      'cp /srv/data/a /tmp/',
      'touch /srv/database',
      'rm keep/a.txt',
      'rm /tmp/*',
      'ls > /dev/null',
      'systemctl restart app',
    ],
  },
];

for (const { keys, denied, allowed } of RESTRICTIONS) {
  const [name] = Object.keys(keys);
  test.each(denied)(`${name} denies %s`, (command) =>
    expect(assessWithProfile(keys, command).denial).toBeTypeOf('string'),
  );
  test.each(allowed)(`${name} allows %s`, (command) => expect(assessWithProfile(keys, command).denial).toBeUndefined());
}

test('noRoot denies everything in a root shell', () => {
  expect(assessWithProfile({ noRoot: true }, 'ls', { user: 'root' })).toMatchObject({
    denial: expect.stringContaining('root'),
    grantable: false,
  });
});

test('a stricter profile applies alongside a more permissive one', () => {
  expect(assessCommand('touch a', { profiles: [profile({}), profile({ readOnly: true })] }).denial).toContain(
    'read-only',
  );
});
