import { expect, test } from 'vitest';
import { rewriteCommand } from '../../src/gate/actions/command-rewrite.ts';
import { assessCommand } from '../../src/tiers/assess.ts';

const aliases = new Map([
  ['gl', 'git log'],
  ['sc', 'sudo systemctl'],
]);
const SETTING = { shell: 'bash', cwd: '/srv/app', physicalCwd: '/srv/app', home: '/home/ops', aliases };

test.each([
  ['git -C /srv log -3', 'git --no-pager -C /srv log -3'],
  ['git branch -a', 'git --no-pager branch -a'],
  ['gl -3', 'GIT_PAGER=cat gl -3'],
  ['sc status nginx', 'sc status nginx --no-pager'],
  ['sudo journalctl -u api --since "1 hour ago" 2>&1', 'sudo journalctl -u api --since "1 hour ago" --no-pager 2>&1'],
  ['systemctl status -- -.mount', 'systemctl --no-pager status -- -.mount'],
  ['for u in a b; do systemctl status $u; done', 'for u in a b; do systemctl status $u --no-pager; done'],
  [`su - postgres -c "psql -c 'select 1'"`, `su - postgres -c "psql -P pager=off -c 'select 1'"`],
  [`docker exec -it db psql -c 'select 1'`, `docker exec -it db psql -P pager=off -c 'select 1'`],
  ['man 5 sshd_config', 'MANPAGER=cat man 5 sshd_config'],
  ['sudo aws ec2 describe-instances', 'sudo env AWS_PAGER=cat aws ec2 describe-instances'],
  ['mysql shop', 'mysql shop --skip-pager'],
  ['cd cache\nrm -f *.tmp', 'cd cache &&\nrm -f *.tmp'],
  ['cd a; ls; rm x', 'cd a && { ls; rm x; }'],
  ['cd a; rm x || echo no', 'cd a && { rm x || echo no; }'],
  ['cd a && ls\nrm x', 'cd a && { ls\nrm x\n}'],
  ['cd a\nls\ncat > f <<END\ntext\nEND', 'cd a && {\nls\ncat > f <<END\ntext\nEND\n}'],
  ['(pushd a; rm x); rm y', '(pushd a && rm x); rm y'],
  ['for d in a b; do cd $d; ls; cd ..; done', 'for d in a b; do cd $d && { ls; cd ..; }; done'],
  ['cd /var/log; git log; ls', 'cd /var/log && { git --no-pager log; ls; }'],
  ["sh -c 'cd a; rm x'", "sh -c 'cd a && rm x'"],
  ["ssh web 'cd /a; ls; rm x'", "ssh web 'cd /a && { ls; rm x; }'"],
  ['sudo bash -c "cd $DIR; rm x"', 'sudo bash -c "cd $DIR && rm x"'],
  ["docker exec db sh -c 'cd /a\nrm x'", "docker exec db sh -c 'cd /a &&\nrm x'"],
  [`ssh web "cd /a; sh -c 'cd b; rm x'"`, `ssh web "cd /a && sh -c 'cd b && rm x'"`],
  ['man ls', 'MANPAGER=cat man ls', 'fish'],
  ['cd a; ls; cd b; ls; id', 'cd a && begin; ls; cd b && begin; ls; id; end; end', 'fish'],
  ['cd a\nls\nrm x', 'cd a && begin\nls\nrm x\nend', 'fish'],
])('%j becomes %j, with the same tier', (command, expected, shell = 'bash') => {
  const setting = { ...SETTING, shell };
  expect(rewriteCommand(command, setting)).toBe(expected);
  expect(rewriteCommand(expected, setting)).toBe(expected);
  expect(assessCommand(expected, setting)).toMatchObject({
    tier: assessCommand(command, setting).tier,
    incomplete: false,
  });
  expect(assessCommand(expected, setting).warnings.join()).not.toContain('pager');
});

test.each([
  'git status',
  'git log | head',
  'git --no-pager log',
  'systemctl restart nginx',
  'journalctl -fu api',
  'ssh web systemctl status nginx',
  'cd a || exit 1\nrm x',
  'cd a && rm x',
  'echo "cd a; rm x"',
  `sh -c 'echo "cd a; rm x"'`,
  `sh -c 'cd "a; b"'`,
  'cd a; echo "open',
])('%j is left as it is', (command) => {
  expect(rewriteCommand(command, SETTING)).toBe(command);
});

test.each(['high', 'deny'])('a rewrite never evades a %s pattern', (list) => {
  const profile = {
    low: [],
    high: [],
    deny: [],
    protectedPaths: [],
    disabledGroups: [],
    [list]: [{ pattern: 'git log -p' }],
  };
  expect(rewriteCommand('git log -p', { ...SETTING, profiles: [profile] })).toBe('git log -p');
});
