import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadRunbooks } from '../../src/runbooks/loader.ts';
import { rankRunbooks } from '../../src/runbooks/match.ts';
import { createTempDirectory, runOpspilot } from '../support/cli.ts';

const { runbooks, problems } = await loadRunbooks({ directory: '/nonexistent' }, process.cwd());
const BLOCK = '```sh\nid\n```\n';

test('eleven are shipped', () => expect([runbooks.length, problems]).toEqual([11, []]));

test.each(runbooks.map(({ runbook, file }) => [runbook.name, runbook, file]))(
  '%s only looks until its fixes, unless it must reach another host',
  (_, runbook, file) => {
    const { status, stdout } = runOpspilot(['check', '--json', '--cwd', '/srv', '--file', file]);
    expect(status).toBe(0);
    const looks = JSON.parse(stdout).steps.filter(({ step }) => !runbook.steps[step - 1].heading.startsWith('Fix:'));
    expect(looks.length).toBeGreaterThan(2);
    expect(looks.filter(({ tier, command }) => tier !== 'read-only' && !/<(host|server)>/.test(command))).toEqual([]);
  },
);

test.each([
  ["cp: error writing 'a': No space left on device", 'disk-full', {}],
  ['$ df -h\n/dev/sda1  20G  20G  0 100% /var', 'disk-full', { mount: '/var' }],
  ['Job for nginx.service failed because the control process exited', 'failed-service', { unit: 'nginx.service' }],
  ['Active: failed\nbind() to 0.0.0.0:80 failed (98: Address already in use)', 'port-in-use', { port: '80' }],
  ['Error: listen EADDRINUSE: address already in use :::3000', 'port-in-use', { port: '3000' }],
  ['Out of memory: Killed process 811 (java)', 'out-of-memory', {}],
  ['$ uptime\n 10:00 up 3 days, load average: 41.0, 30.2, 12.9', 'high-load', {}],
  ['bash: ./deploy.sh: Permission denied', 'permission-denied', { path: './deploy.sh' }],
  ["touch: cannot touch '/etc/x.conf': Permission denied", 'permission-denied', { path: '/etc/x.conf' }],
  ['curl: (6) Could not resolve host: api.example', 'dns', { host: 'api.example' }],
  ['$ curl https://a.example/\ncurl: (60) SSL certificate problem', 'tls-certificate', { host: 'a.example' }],
  ['dial tcp 127.0.0.1:5432: connect: connection refused', 'connection-refused', { port: '5432' }],
  [
    '$ kubectl get po -n web\napi-7d   0/1   CrashLoopBackOff',
    'crash-looping-pod',
    { namespace: 'web', pod: 'api-7d' },
  ],
  ['1f2e  nginx  Exited (1) 2 minutes ago  web', 'exited-container', {}],
])('%s picks its runbook', (output, name, guesses) => {
  const { sure } = rankRunbooks(runbooks, output);
  expect([sure?.runbook.name, Object.fromEntries(sure?.suggestedValues ?? [])]).toEqual([name, guesses]);
});

test.each(['$ ls\na b', 'git@host: Permission denied (publickey).', 'Connection refused\nNo space left on device'])(
  '%s picks none',
  (output) => expect(rankRunbooks(runbooks, output).sure).toBeUndefined(),
);

test("the user's own hide the team's, which hide the shipped; a broken one is named and hides nothing", () => {
  const home = createTempDirectory({
    'settings.yaml': 'version: 1\nshared: team\n',
    'runbooks/dns.md': `\ufeff# Mine\n${BLOCK}`,
    'runbooks/broken.md': 'nothing',
    'team/runbooks/README.md': 'About these',
    'team/runbooks/DNS.MD': BLOCK,
    'team/runbooks/high-load.md': BLOCK,
    'team/runbooks/db/failover.md': BLOCK,
  });
  const { stdout, stderr, status } = runOpspilot(['runbook', '--json'], { home });
  const listed = JSON.parse(stdout);
  expect(listed.slice(0, 3)).toMatchObject([
    { name: 'dns', source: 'own', title: 'Mine' },
    { name: 'db/failover', source: 'team' },
    { name: 'high-load', source: 'team' },
  ]);
  expect(listed).toHaveLength(12);
  expect([status, stderr]).toEqual([2, expect.stringContaining(`${join(home, 'runbooks/broken.md')}: has no steps`)]);
  expect(runOpspilot(['runbook', 'disk-ful'], { home }).stderr).toMatch(/no file or runbook .*disk-full/);
  expect(runOpspilot(['runbook', 'Disk-Full'], { home }).stderr).toContain('needs a terminal');
  expect(runOpspilot(['runbook', 'Broken'], { home }).stderr).toContain('broken.md: has no steps');
});

test('check --file tiers every step, and fails on a check that is no check', () => {
  const text = `${BLOCK}\n\`\`\`sh\nkubectl delete namespace <namespace>\n\`\`\`\n`;
  const home = createTempDirectory({ 'a.md': text, 'b.md': `${text}\`\`\`sh check\ntouch x\n\`\`\`\n` });
  const check = (...args) => runOpspilot(['check', '--file', ...args], { home });
  expect(check('a.md')).toMatchObject({ status: 0, stdout: expect.stringMatching(/2 +5 +high +kubectl delete/) });
  expect(check('a.md', '--max-tier', 'low').status).toBe(1);
  expect(check('b.md')).toMatchObject({ status: 1, stdout: expect.stringContaining('a check must only read') });
});
