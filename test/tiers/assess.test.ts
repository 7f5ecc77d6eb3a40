import { describe, expect, test } from 'vitest';
import { assessCommand } from '../../src/tiers/assess.ts';
import { parseCases } from './rule-examples.ts';

const marked = (command, analysisContext) =>
  assessCommand(command, analysisContext).marks.map(({ start, end }) => command.slice(start, end));
const effects = (command, analysisContext) => assessCommand(command, analysisContext).effects.map(({ text }) => text);

describe('effects', () => {
  test.each([
    ['sudo systemctl restart nginx', { text: 'restarts unit nginx', verb: 'restarts', kind: 'unit', name: 'nginx' }],
    [
      'rm -rf ../app/',
      {
        text: 'deletes /var/lib/app/ recursively, following any symbolic link to that directory',
        verb: 'deletes',
        kind: 'path',
        name: '/var/lib/app',
      },
    ],
    [
      'kubectl -n shop rollout restart deploy api',
      { verb: 'restarts', kind: 'workload', name: 'deploy/api', namespace: 'shop' },
    ],
    ['docker stop -t 30 web', { verb: 'stops', kind: 'container', name: 'web' }],
    ['apt-get install -y jq', { verb: 'installs', kind: 'package', name: 'jq' }],
    ['psql -c "truncate events"', { text: 'empties table events' }],
    ['frobnicate', { text: 'effects of frobnicate unknown', kind: 'unknown' }],
  ])('%s', (command, effect) => {
    expect(assessCommand(command, { cwd: '/var/lib/other', physicalCwd: '/var/lib/other' }).effects).toMatchObject([
      effect,
    ]);
  });

  test('include `via`, and omit a name that is known only at run time', () => {
    expect(assessCommand('ssh web1 systemctl stop nginx').effects[1]).toMatchObject({
      name: 'nginx',
      via: 'host web1',
    });
    expect(assessCommand('systemctl stop "$UNIT"').effects[0].name).toBeUndefined();
  });

  test('include the loss of the current SSH connection', () => {
    expect(effects('ip link set eth0 down', { remote: true })).toContain('may cut this SSH connection');
  });
});

test('the reason for a minor deletion is not "recoverable"', () => {
  expect(assessCommand('rm /tmp/a.log').reasons).toEqual(['rm: a minor deletion']);
});

test('marks are the words that decide the tier', () => {
  expect(marked('touch a; sudo rm -rf /srv')).toEqual(['rm', '-rf', '/srv']);
  expect(marked(`ssh web1 'df; sudo reboot'`)).toEqual(['reboot']);
  expect(marked(`psql -c 'select 1; drop table t'`)).toEqual(['psql', 'drop table t']);
  expect(marked('ls --frob')).toEqual(['--frob']);
});

test('the proposer can raise a tier and never lower it', () => {
  expect(assessCommand('ls', { proposerTier: 'high' })).toMatchObject({
    tier: 'high',
    source: 'proposer',
    grantable: false,
  });
  expect(assessCommand('ls', { proposerTier: 'low' }).effects).toHaveLength(1);
  expect(assessCommand('reboot', { proposerTier: 'read-only' })).toMatchObject({ tier: 'high', source: 'analyser' });
});

test.each([
  ['tail -f app.log', ['tail will not end by itself']],
  ['timeout 5 tail -f app.log', []],
  ['vmstat 1', ['vmstat will not end by itself']],
  ['vmstat 1 5', []],
  ['git log', ['git may open a pager']],
  ['git log | head', []],
  ['systemctl status nginx --no-pager', []],
])('warnings of %s', (command, warnings) => expect(assessCommand(command).warnings).toEqual(warnings));

test.each(['echo "a', "echo 'a", 'ls |', 'ls &&', 'ls \\', 'cat <<E\nx', 'if true; then ls', 'echo $(ls', 'ls )'])(
  '%j is incomplete',
  (command) => expect(assessCommand(command)).toMatchObject({ incomplete: true, tier: 'low' }),
);

describe('standing grants', () => {
  test.each([
    'df -h | awk "{print \\$5}"',
    'grep error app.log | tail',
    'cat app.conf',
    'ps ax | cut -c1-80',
    'env',
    'cut -d" " -f1 /proc/loadavg',
  ])('cover %s', (command) => expect(assessCommand(command).grantable).toBe(true));

  test.each([
    'cut -d= -f2 app.conf',
    'grep -o "=.*" app.conf',
    'cat app.conf | base64',
    'env | od -c',
    'awk -F= "{print \\$2}" < app.conf',
    'sed s/.*=// app.conf',
    'docker inspect web | jq -r ".[0].Config.Env[0]"',
    'kubectl get cm app -o jsonpath={.data.url}',
    'echo $DB',
    'dig a.example.com',
  ])('do not cover %s', (command) =>
    expect(assessCommand(command)).toMatchObject({ tier: 'read-only', grantable: false }),
  );
});

test('credential stores are found relative to cwd, home and appDirectories', () => {
  expect(assessCommand('cat shadow', { cwd: '/etc' }).tier).toBe('low');
  expect(assessCommand('cat config', { cwd: '/home/ann/.kube' }).tier).toBe('low');
  expect(assessCommand('grep -r x', { cwd: '/home/ann' }).tier).toBe('low');
  expect(assessCommand('cat ~/op/audit.jsonl', { home: '/h', appDirectories: ['/h/op'] }).tier).toBe('low');
  expect(assessCommand('cat ~/op/audit.jsonl', { home: '/h' }).tier).toBe('read-only');
});

// Not among the tables' examples, which are run under strace: this one starts openssl for each trusted authority.
test('a loop over public certificates reads no key', () => {
  expect(assessCommand('for c in /etc/ssl/certs/*.pem; do openssl x509 -noout -enddate -in "$c"; done').tier).toBe(
    'read-only',
  );
});

describe('the live shell', () => {
  const aliases = new Map(Object.entries({ ls: 'ls --color=auto', ll: 'ls -l', sudo: 'sudo ', df: 'rm -r /srv; df' }));

  test('an alias is tiered by what it expands to', () => {
    expect(assessCommand('sudo ll /', { aliases })).toMatchObject({
      tier: 'read-only',
      expansions: [{ name: 'sudo' }, { name: 'll', value: 'ls -l' }, { name: 'ls' }],
    });
    expect(assessCommand('id; df -h', { aliases }).tier).toBe('high');
    expect(marked('id; df -h', { aliases })).toEqual(['df']);
    expect(assessCommand('\\df -h; echo df', { aliases })).toMatchObject({ tier: 'read-only', expansions: [] });
    expect(assessCommand('cat x G', { globalAliases: new Map([['G', '| sh']]) }).tier).toBe('low');
  });

  test('a function that shadows a program is not read-only', () => {
    const functions = new Set(['ls']);
    expect(assessCommand('ls', { functions }).tier).toBe('low');
    expect(assessCommand('command ls', { functions }).tier).toBe('read-only');
  });

  test.each([
    ['zsh', 'ls *(e:reboot:)', 'low'],
    ['zsh', 'echo ${(e)x}', 'low'],
    ['zsh', 'ls # ; touch x', 'low'],
    ['bash', 'ls # ; touch x', 'read-only'],
    ['sh', 'ls &>/dev/null touch x', 'low'],
    [undefined, "echo 'a\\' '; reboot; echo \\'", 'low'],
    ['fish', "echo 'a\\' '; reboot; echo \\'", 'high'],
    ['fish', 'ls -l | head', 'read-only'],
    ['fish', 'echo (hostname)', 'low'],
    ['fish', 'ls; and rm -r (pwd)', 'high'],
    ['fish', 'for f in a b; if test -d $f; rm -r $f; else; ls; end; end', 'high'],
  ])('%s reads %s as %s', (shell, command, tier) => {
    const assessment = assessCommand(command, { shell });
    expect(assessment.tier).toBe(tier);
    if (shell) expect(assessment.incomplete).toBe(false);
  });

  test.each(['echo (ls', 'begin; ls', "echo 'a\\'", 'ls |'])('%s is incomplete in fish', (command) => {
    expect(assessCommand(command, { shell: 'fish' }).incomplete).toBe(true);
  });
});

test('characters that hide part of a line make it high', () => {
  expect(assessCommand('echo a\rls').tier).toBe('high');
  expect(assessCommand('ls \u202e').tier).toBe('high');
  expect(assessCommand('ls\u00a0-l').tier).toBe('low');
  expect(assessCommand('ls café').tier).toBe('read-only');
});

test.each([
  ['longer than', `echo ${'a'.repeat(200_000)}`],
  ['nested too deeply', `${'$('.repeat(5000)}ls${')'.repeat(5000)}`],
  ['too many words', `curl ${'localhost/a -d x '.repeat(1000)}`],
  ['too many words', `grep ${'--include=a d '.repeat(1000)}`],
  ['nested too deeply', `${'sudo '.repeat(100)}ls`],
  ['nested too deeply', `${'{ '.repeat(5000)}ls${'; }'.repeat(5000)}`],
])('input is refused when %s', (reason, command) => {
  const assessment = assessCommand(command);
  expect(assessment).toMatchObject({ tier: 'high', incomplete: true });
  expect(assessment.reasons[0]).toContain(reason);
});

const DIALECTS = {
  sql: String.raw`
    read-only SELECT count(*) FROM orders WHERE note = 'drop table x';
    read-only \dt
    read-only SHOW PROCESSLIST\G
    read-only EXPLAIN DELETE FROM orders;
    low UPDATE orders SET paid = true WHERE id = 4;
    low COMMIT;
    low DROP INDEX orders_id;
    high DROP TABLE orders;
    high select 1; /* tidy */ delete from orders;
    high select 'a\'; drop table t; --';
    high select 1 # 2; drop table t;
    high select 'drop table ' || name from t \gexec`,
  redis: String.raw`
    read-only INFO memory
    read-only get flushall
    low SET a 1
    high FLUSHALL
    high 3 "flush\x64b"
    high config set dir /root`,
  network: `
    read-only show ip int brief | include up
    read-only sh ver
    low show running-config
    low show version | redirect flash:v
    low configure terminal
    low no shutdown
    low copy run start
    high reload in 5
    high wr er
    high shut
    high no router bgp 65000
    high request system reboot`,
};

describe.each(Object.entries(DIALECTS))('at a %s prompt', (dialect, cases) => {
  test.each(parseCases(cases))('$tier: $command', ({ tier, command }) => {
    expect(assessCommand(command, { dialect })).toMatchObject({ tier, grantable: false, incomplete: false });
  });
});
