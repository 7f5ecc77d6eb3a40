import { createLiteralWord, type ShellWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { analyzeNetworkLines } from '../dialects/network.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

/** An Ansible module, as the command that does the same. */
function translateAnsibleModule(module: string, args: string): string | undefined {
  const getArgument = (names: string) =>
    new RegExp(`(?:^|[\\s{,"])(?:${names})"?[=:] ?["']?([^\\s"',}]+)`).exec(args)?.[1] ?? '';
  const state = getArgument('state');
  const name = getArgument('name|path|dest|pkg');
  if (/^(command|shell|raw)$/.test(module)) return args;
  if (/^(win_)?(reboot|shutdown)$/.test(module)) return 'reboot';
  if (/^(filesystem|parted)$/.test(module)) return `mkfs ${getArgument('dev|device')}`;
  if (/^(service|systemd\w*)$/.test(module) && state === 'stopped') return `systemctl stop ${name}`;
  if (/^(copy|template)$/.test(module)) return `tee ${getArgument('dest')}`;
  if (state !== 'absent') return undefined;
  if (/^(apt|yum|dnf|package)$/.test(module)) return `apt remove ${name}`;
  if (module === 'user') return `userdel ${name}`;
  if (module === 'lineinfile') return `sed -i d ${name}`;
  return module.endsWith('_db')
    ? `dropdb ${name}`
    : /^(file|lvol|lvg|zfs|authorized_key)$/.test(module)
      ? `rm -r ${name}`
      : undefined;
}

function analyzeAnsible(call: CommandInvocation): void {
  if (call.hasOption('--list-hosts')) return;
  const module = (call.getOptionValue('-m --module-name')?.text ?? 'command').replace(/.*\./, '');
  const args = call.getOptionValue('-a --args');
  if (call.hasOption('-b --become')) call.findings.elevation ??= { name: 'ansible --become', span: call.program };
  call.reportEffect(
    /^(ping|setup|command|shell|raw)$/.test(module)
      ? ['remoteAccess', 'run', 'host', { target: 'first', object: 'a module on hosts' }]
      : ['externalCode', 'run', 'host', { target: 'first', object: 'a module on hosts' }],
  );
  if (args && /^(ios|iosxr|nxos|eos|junos|vyos|routeros|cli)_(command|config)$/.test(module))
    call.findings.analyzeSpeculatively(() =>
      analyzeNetworkLines(call, { ...args, text: args.text.replace(/\b(commands?|lines|parents)=|["',[\]]/g, '\n') }),
    );
  const command = translateAnsibleModule(module, args?.text ?? '');
  if (command)
    call.analyzeNestedScript(
      { ...(args ?? call.createImpliedWord('')), text: command },
      call.getRemoteContext(`hosts ${call.operands[0]?.text}`),
    );
}

function analyzeSalt(call: CommandInvocation): void {
  const index = call.operands.findIndex(({ text }) =>
    /^(cmd|system|file|service|pkg|state|test|user|disk|grains)\.\w+$/.test(text),
  );
  const [name = '', argument]: [string?, ShellWord?] = [call.operands[index]?.text, call.operands[index + 1]];
  call.reportEffect(['externalCode', 'run', 'function', 'operands'], [call.operands[index]]);
  const command = {
    'system.reboot': 'reboot',
    'system.poweroff': 'poweroff',
    'system.halt': 'halt',
    'system.shutdown': 'halt',
    'file.remove': 'rm -r',
    'service.stop': 'systemctl stop',
    'user.delete': 'userdel',
  }[name];
  if (command)
    call.analyzeNestedScript(
      createLiteralWord(`${command} ${argument?.text ?? ''}`, call.program),
      call.getRemoteContext('minions'),
    );
  else if (name.startsWith('cmd.') && argument) call.analyzeNestedScript(argument, call.getRemoteContext('minions'));
}

const INVENTORY_OPTIONS = '-v -il= --inventory= --limit=';

/** An inventory may be a program, and is one unless it is named like a plain file. */
const checkInventoryIsStatic = (call: CommandInvocation) =>
  call.getOptionValues('-i --inventory').some(({ text }) => /\.(py|sh|rb)$|aws_ec2|gcp|azure/.test(text)) &&
  call.reportEffect(['externalCode', 'run', 'script', { target: '-i --inventory', object: 'inventory' }]);

const terraformRule: CommandRule = {
  style: 'words',
  supportsHelp: true,
  flags: '-chdir= -no-color -json -v -version -target= -var= -var-file= -lock-timeout=',
  effect: 'readOnly',
  subcommands: {
    providers: createReadOnlyRule('', {
      subcommands: {
        schema: 'readOnly',
        'lock|mirror': ['change', 'download', 'infrastructure', { object: 'providers' }],
      },
    }),
    'version|graph|validate|workspace (list|show)|state list': 'readOnly',
    'show|output|state (show|pull)|console': [
      'credentialAccess',
      'print',
      'credential',
      { object: 'state, which holds secrets' },
    ],
    fmt: createReadOnlyRule('-check -diff -recursive', {
      analyze: (call) =>
        call.hasOption('-check') ||
        call.reportEffect(['change', 'edit', 'file', { verb: 'reformats', object: 'files' }]),
    }),
    plan: { flags: '-out>', effect: ['change', 'lock', 'state', { verb: 'locks and refreshes' }] },
    apply: {
      effect: ['externalCode', 'modify', 'infrastructure', { object: 'infrastructure by its plan' }],
      effectByOption: {
        '-destroy': ['dataLoss', 'destroy', 'infrastructure', { object: 'managed infrastructure' }],
        '-auto-approve': ['dataLoss', 'apply', 'infrastructure', { object: 'an unreviewed plan' }],
        '-replace=': ['dataLoss', 'replace', 'resource', 'optionValue'],
      },
    },
    'destroy|destroy-all': ['dataLoss', 'destroy', 'infrastructure', { object: 'managed infrastructure' }],
    'run-all|run': {
      noOptions: true,
      analyze: (call) =>
        call.analyzeNestedCommand([call.program, ...call.operands.filter(({ text }) => !/^--(all)?$/.test(text))]),
    },
    'state (rm|push)|force-unlock|workspace delete': [
      'dataLoss',
      'drop',
      'state',
      { target: 'first', verb: 'drops or overwrites' },
    ],
    'init|get|import|refresh|taint|untaint|state mv|workspace (new|select)': [
      'change',
      'modify',
      'state',
      { object: 'state or the working directory' },
    ],
  },
};

export const table: RuleTable = {
  'terraform tofu': terraformRule,
  terragrunt: {
    ...terraformRule,
    analyzeCommon: (call) =>
      call.subcommands.length > 0 &&
      call.reportEffect(['externalCode', 'run', 'script', { object: 'hooks and fetches modules' }]),
  },
  pulumi: {
    supportsHelp: true,
    flags: '-s= --stack=',
    subcommands: {
      'version|whoami|stack ls': 'readOnly',
      'destroy|down|stack rm|state delete': ['dataLoss', 'destroy', 'infrastructure', { object: 'a stack' }],
      'up|update': {
        effect: ['externalCode', 'modify', 'infrastructure', { object: 'infrastructure by its plan' }],
        effectByOption: { '-y --yes': ['dataLoss', 'apply', 'infrastructure', { object: 'an unreviewed plan' }] },
      },
    },
  },
  'cdk cdktf sam serverless sls packer': {
    subcommands: {
      'destroy|delete|remove': ['dataLoss', 'destroy', 'infrastructure', { target: 'operands', object: 'stack' }],
      'deploy|build': ['externalCode', 'modify', 'infrastructure'],
    },
  },
  ansible: {
    flags: `${INVENTORY_OPTIONS} -bkKoCD -maufeTBP= --module-name= --args= --user= --forks= --extra-vars= --become --become-user= --private-key= --list-hosts`,
    analyze: analyzeAnsible,
    analyzeCommon: checkInventoryIsStatic,
  },
  'ansible-playbook ansible-pull': {
    flags: `${INVENTORY_OPTIONS} -etuf= --extra-vars= --tags= --skip-tags= --user=`,
    effect: ['externalCode', 'run', 'script', { target: 'operands', object: 'playbook' }],
    effectByOption: { '--syntax-check --list-tasks --list-hosts --list-tags': 'readOnly' },
    analyzeCommon: checkInventoryIsStatic,
  },
  'ansible-inventory': createReadOnlyRule(`${INVENTORY_OPTIONS} -y --graph --yaml`, {
    effectByOption: {
      '--list --host= --vars': ['credentialAccess', 'print', 'variable', { object: 'host variables' }],
    },
    analyzeCommon: checkInventoryIsStatic,
  }),
  'ansible-doc': createReadOnlyRule('-ls -t=', { pager: true }),
  'ansible-config': { subcommands: { 'dump|list|view': createReadOnlyRule('--only-changed') } },
  'ansible-vault': {
    subcommands: {
      view: ['credentialAccess', 'decrypt', 'file', 'operands'],
      'decrypt|encrypt|edit|rekey|create': ['change', 'edit', 'path', 'operands'],
    },
  },
  'ansible-galaxy': {
    subcommands: { '(\\w+ )?list': 'readOnly', '(\\w+ )?install': ['change', 'install', 'package', 'operands'] },
  },
  'salt salt-call salt-ssh': { flags: '-bt=', analyze: analyzeSalt },
  'salt-key': {
    effectByOption: { '-L -l=': 'readOnly', '-D -d=': ['lockout', 'delete', 'key', { object: 'minion keys' }] },
  },
  'puppet chef-client': ['externalCode', 'apply', 'configuration', { object: 'configuration' }],
  'cloud-init': {
    subcommands: {
      status: createReadOnlyRule('-lw --long --wait'),
      'analyze (show|blame)': 'readOnly',
      clean: ['change', 'clear', 'bootloader', { verb: 'forgets', object: 'first-boot state' }],
    },
  },
};

export const examples = `
read-only terraform -chdir=prod state list
read-only terraform fmt -check
read-only ansible-playbook site.yml --syntax-check
low terraform plan -destroy
low terraform output -raw password
low ansible all -a uptime
low ansible-playbook -i prod site.yml
high terraform apply --auto-approve
high terragrunt run-all destroy
high ansible web -m file -a 'path=/srv/app state=absent'
high salt '*' cmd.run 'rm -rf /srv'
low terraform providers lock
low terragrunt validate
high ansible routers -m ios_command -a 'commands=reload'`;
