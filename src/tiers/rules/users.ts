import type { CommandInvocation } from '../command-invocation.ts';
import { createAlwaysSafeRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const ADMIN_GROUP_PATTERN = /\b(sudo|wheel|admin|root)\b/;

function analyzeUsermod(call: CommandInvocation): void {
  const groups = call.getOptionValue('-G --groups');
  if (groups && !call.hasOption('-a --append'))
    call.reportEffect(
      ['lockout', 'replace', 'user', { target: 'operands', object: 'the groups of user' }],
      undefined,
      '-G --groups',
    );
  if (/nologin|false/.test(call.getOptionValue('-s --shell')?.text ?? ''))
    call.reportEffect([
      'lockout',
      'lock',
      'user',
      { target: 'operands', verb: 'takes', object: 'the shell from user' },
    ]);
  if (call.getOptionValue('-u --uid')?.text === '0')
    call.reportEffect(['exposure', 'grant', 'user', { target: 'operands', verb: 'makes', object: 'root of user' }]);
}

export const table: RuleTable = {
  id: createAlwaysSafeRule('-GZagnruz --context --group --groups --name --real --user --zero'),
  'whoami groups logname users': createAlwaysSafeRule(''),
  'who w pinky': createAlwaysSafeRule('-abdHhilmpqrsTtuf --all --boot --heading --short'),
  'last lastb':
    createAlwaysSafeRule(`-# -FRVadhiwx -fnpst= --hostlast --dns --file= --fulltimes --ip --limit= --nohostname --since= --until=
    --present= --fullnames --system --time-format=`),
  lastlog: createReadOnlyRule('-ubt= --user= --before= --time=', {
    effectByOption: { '-C -S --clear --set': ['change', 'rewrite', 'log', { object: 'login records' }] },
  }),
  lslogins: createAlwaysSafeRule('-uaLfGs -olg='),
  getent: createReadOnlyRule('-s=', {
    analyze(call) {
      if (/^g?shadow/.test(call.operandText))
        call.reportEffect(['credentialAccess', 'read', 'password', { object: 'password hashes' }]);
      if (/^a?hosts/.test(call.operandText)) call.findings.ungrantable = true;
      if (call.operands.some((word) => word.certainty === 'unconstrained'))
        call.reportUnknown('its query is not known yet');
    },
  }),
  'useradd adduser': {
    flags: '-cdeGgksu= --uid= --shell= --groups= --gecos= --home=',
    effect: ['change', 'add', 'user', 'first'],
    analyze: (call) =>
      call.getOptionValue('-u --uid')?.text === '0' &&
      call.reportEffect(['exposure', 'add', 'host', { object: 'another root' }]),
  },
  'groupadd addgroup groupmod': { flags: '-gn=', effect: ['change', 'modify', 'group', 'operands'] },
  'userdel deluser': {
    effect: ['lockout', 'delete', 'user', 'first'],
    effectByOption: {
      '-r --remove --remove-home --remove-all-files': [
        'dataLoss',
        'delete',
        'user',
        { target: 'first', object: 'the files and account of user' },
      ],
    },
  },
  'groupdel delgroup': {
    analyze: (call) =>
      call.reportEffect(
        ADMIN_GROUP_PATTERN.test(call.operandText)
          ? ['lockout', 'delete', 'group', 'operands']
          : ['change', 'delete', 'group', 'operands'],
      ),
  },
  'usermod chsh': {
    flags: '-a -cdGglsu= --append --groups= --shell= --uid=',
    effect: ['change', 'modify', 'user', 'operands'],
    effectByOption: {
      '-L --lock -e= --expiredate= -p= --password= -r --remove': [
        'lockout',
        'lock',
        'user',
        { target: 'operands', verb: 'locks or restricts' },
      ],
    },
    analyze: analyzeUsermod,
  },
  passwd: {
    flags: '-a --all',
    effect: ['lockout', 'set', 'user', { target: 'operands', object: 'the password of user' }],
    effectByOption: {
      '-S --status': 'readOnly',
      '-l --lock': ['lockout', 'lock', 'user', 'operands'],
      '-d --delete': ['exposure', 'remove', 'user', { target: 'operands', object: 'the password of user' }],
      '-u --unlock -e --expire': ['change', 'modify', 'user', 'operands'],
    },
  },
  'chpasswd newusers': ['lockout', 'set', 'password', { object: 'passwords' }],
  gpasswd: {
    flags: '-a= -dM= --add= --delete= --members=',
    analyze: (call) =>
      call.reportEffect(
        call.hasOption('-d -M --delete --members') && ADMIN_GROUP_PATTERN.test(call.operandText)
          ? ['lockout', 'remove', 'group', { target: 'operands', object: 'a member of group' }]
          : ['change', 'modify', 'group', 'operands'],
      ),
  },
  chage: {
    flags: '-EmMdIW= --expiredate=',
    effectByOption: { '-l --list': 'readOnly' },
    analyze(call) {
      if (/^[01]$/.test(call.getOptionValue('-E --expiredate')?.text ?? ''))
        call.reportEffect(['lockout', 'expire', 'user', 'operands']);
      else if (!call.hasOption('-l --list') || call.options.length > 1)
        call.reportEffect(['change', 'set', 'user', { target: 'operands', object: 'the password age of user' }]);
    },
  },
  'faillock pam_tally2 faillog': createReadOnlyRule('-a -u= --user=', {
    effectByOption: { '-r --reset': ['change', 'reset', 'permission', { object: 'failed logins' }] },
  }),
  visudo: {
    flags: '-qs -f=',
    effect: ['change', 'edit', 'permission', { object: 'sudoers' }],
    effectByOption: { '-c --check': 'readOnly' },
  },
  'vipw vigr pam-auth-update authconfig': ['lockout', 'modify', 'permission', { object: 'how users log in' }],
  'authselect realm sssctl': {
    subcommands: {
      'current|check|list|domain-(list|status)': 'readOnly',
      'select|apply-changes|(en|dis)able-feature|leave|deny': [
        'lockout',
        'modify',
        'permission',
        { object: 'how users log in' },
      ],
    },
  },
  'pwck grpck': {
    effect: ['change', 'repair', 'permission', { object: 'account files' }],
    effectByOption: { '-r --read-only': 'readOnly' },
  },
  'getenforce sestatus getsebool aa-status apparmor_status': createAlwaysSafeRule('-abv --json'),
  setenforce: ['change', 'set', 'setting', { target: 'operands', object: 'SELinux mode' }],
  'setsebool semodule aa-complain aa-enforce aa-disable apparmor_parser': [
    'change',
    'modify',
    'configuration',
    { object: 'security policy' },
  ],
  semanage: {
    flags: '-nC',
    effect: ['change', 'modify', 'configuration', { object: 'security policy' }],
    effectWithOperands: ['change', 'modify', 'configuration', { object: 'security policy' }],
    effectByOption: { '-l --list': 'readOnly' },
  },
  ausearch: createReadOnlyRule(
    '-i -m= -ts= -te= -k= -f= -c= -p= -x= -ua= -ui= -sv= -sc= --start= --end= --interpret --raw --message= --success=',
    { style: 'words', printsFileContents: true },
  ),
  aureport: createReadOnlyRule('-au -l -i -x -f -u -a -k -ts= -te= --summary --failed --start= --auth --login', {
    style: 'words',
  }),
  auditctl: {
    effect: ['change', 'modify', 'configuration', { object: 'audit rules' }],
    effectByOption: {
      '-l -s': 'readOnly',
      '-D': ['dataLoss', 'delete', 'configuration', { object: 'every audit rule' }],
    },
  },
  klist: createReadOnlyRule('-efls'),
  'kinit kdestroy': ['change', 'modify', 'credential', { object: 'Kerberos tickets' }],
  'audit2why matchpathcon sesearch seinfo': createReadOnlyRule('-aAnVw -stcp= -i<'),
  sealert: { effectByOption: { '-l=': 'readOnly' } },
  ipa: {
    flags: '--all',
    subcommands: {
      '(user|group|host|hbacrule|sudorule)-(show|find|status)': 'readOnly',
      'user-disable': ['lockout', 'lock', 'user', 'operands'],
    },
  },
};

export const examples = `
read-only id -un; who; last -5 reboot
read-only getent passwd root
read-only passwd -S deploy
read-only chage -l deploy
read-only visudo -c
low getent shadow root
low usermod -aG docker ann
low useradd -m ann
high usermod -G docker ann
high usermod -s /usr/sbin/nologin root
high echo root:x | chpasswd
high rm ~/.ssh/authorized_keys
high echo 'ann ALL=(ALL) NOPASSWD: ALL' >> /etc/sudoers
read-only authselect current
high realm leave
high echo 'ALL: ALL' >> /etc/hosts.deny
high ipa user-del ann`;
