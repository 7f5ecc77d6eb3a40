import { createCloudReadRule } from '../cloud-operations.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { analyzeContainerCommand } from '../nested-code.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const guestExecRule: CommandRule = {
  effect: ['change', 'run', 'guest', { target: 'first', object: 'a command in guest' }],
  analyze: (call) => analyzeContainerCommand(call, `guest ${call.operands[0]?.text}`, call.operands.slice(1)),
};

function analyzeConnectionUri(call: CommandInvocation): void {
  for (const uri of call.getOptionValues('-c --connect'))
    if (!/^\w+:\/\/\/\w*$/.test(uri.text)) call.reportEffect(['remoteAccess', 'connect', 'host'], [uri]);
}

const RESOURCE_NOUN_SOURCE =
  '(?:(?!(?:create|delete|set|unset|add|remove|start|stop|reboot|rebuild|resize|migrate|pause|suspend|lock|unlock|shelve|unshelve|resume|rescue|evacuate|save|restore|purge|ssh) )[a-z][a-z\\d]* ){1,4}';

export const table: RuleTable = {
  virsh: {
    supportsHelp: true,
    flags: '-qr -c= --connect= --readonly --domain= --pool=',
    analyzeCommon: analyzeConnectionUri,
    subcommands: {
      [`list|dom(info|state|stats|id|uuid|name|blk(list|info|stat|error)|if(list|addr|stat)|memstat|jobinfo)|vcpu(info|count)|node(info|cpustats|memstats)|
        (net|pool|vol|snapshot|iface|nodedev|nwfilter)-(list|info|dumpxml)|net-dhcp-leases|dumpxml|capabilities|version|uri|hostname|freecell|vncdisplay`]:
        createReadOnlyRule(
          '--all --inactive --details --name --uuid --title --tree --reason --autostart --state-running --source= --human --state --balloon --block --interface --vcpu --cpu-total --current --parent',
          { analyze: (call) => call.operandText.includes(';') && call.reportUnknown('more commands follow') },
        ),
      'destroy|reset|shutdown|net-destroy|pool-destroy': [
        'outage',
        'stop',
        'resource',
        { target: 'first', object: 'guest or resource' },
      ],
      'undefine|(vol|pool|snapshot)-(delete|wipe)|(net|pool)-undefine|snapshot-revert': [
        'dataLoss',
        'delete',
        'resource',
        { target: 'first', verb: 'deletes or reverts' },
      ],
      blockresize: ['dataLoss', 'shrink', 'guest', { target: 'first', verb: 'may shrink', object: 'a disk of guest' }],
      'start|reboot|suspend|resume|define|migrate|edit|save|restore': ['change', 'subcommand', 'guest', 'first'],
    },
  },
  'qemu-img': {
    flags: '-Uq -fOFbo= --force-share --output= --backing-chain',
    subcommands: {
      'info|map|measure|compare': 'readOnly',
      check: createReadOnlyRule('', { effectByOption: { '-r=': ['change', 'repair', 'image', 'operands'] } }),
      snapshot: {
        effectByOption: {
          '-l': 'readOnly',
          '-c=': ['change', 'snapshot', 'image', 'operands'],
          '-a= -d=': [
            'dataLoss',
            'rollBack',
            'image',
            { target: 'operands', verb: 'reverts or drops', object: 'a snapshot of image' },
          ],
        },
      },
      resize: {
        effect: ['change', 'resize', 'image', { target: 'first', verb: 'grows' }],
        effectByOption: { '--shrink': ['dataLoss', 'shrink', 'image', 'first'] },
      },
      create: ['change', 'overwrite', 'path', 'first'],
      convert: ['change', 'overwrite', 'path', 'last'],
    },
  },
  openstack: {
    supportsHelp: true,
    flags:
      '-fc= --os-cloud= --os-region-name= --os-project-name= --os-compute-api-version= --os-auth-url@ --format= --column= --insecure',
    subcommands: {
      'token issue|secret get|(ec2 )?credentials? (list|show)|console url show|configuration show': [
        'credentialAccess',
        'print',
        'credential',
      ],
      [`(${RESOURCE_NOUN_SOURCE})(?:delete|purge|cleanup)`]: {
        analyze: (call) =>
          call.reportEffect([
            'dataLoss',
            'delete',
            'resource',
            { target: 'operands', object: call.captureGroups[1]?.trim() },
          ]),
      },
      'server (rebuild|stop|shelve|evacuate)': ['outage', 'takeDown', 'server', 'last'],
      [`${RESOURCE_NOUN_SOURCE}(list|show)`]: createCloudReadRule(
        '--long --all-projects --all --fit-width --max-width= --noindent --quote= --deleted --public --private --external --usage --effective --diagnostics',
      ),
      [`${RESOURCE_NOUN_SOURCE}(create|set|unset|add|remove|start|reboot|resize|migrate|save)`]: [
        'change',
        'modify',
        'resource',
        'last',
      ],
    },
  },
  'nova cinder neutron glance': { flags: '--all-tenants', subcommands: { '([a-z]+-)*(list|show)': 'readOnly' } },
  'qm pct': {
    subcommands: {
      'list|status|config|listsnapshot|pending': createReadOnlyRule('--verbose --full'),
      'destroy|rollback|delsnapshot': ['dataLoss', 'delete', 'guest', { target: 'first', verb: 'deletes or reverts' }],
      'stop|reset|shutdown': ['outage', 'stop', 'guest', 'first'],
      exec: guestExecRule,
      'start|reboot|migrate|snapshot|set|unlock|clone': ['change', 'subcommand', 'guest', 'first'],
    },
  },
  'virt-sysprep virt-format': {
    flags: '-ad=',
    dryRunOptions: '-n --dry-run',
    effect: ['dataLoss', 'reset', 'guest', '-d -a'],
  },
  pvesh: { flags: '--output-format= --type=', subcommands: { 'get|ls': 'readOnly' } },
  'pvecm pvesm': {
    subcommands: {
      'status|nodes|list': 'readOnly',
      'delnode|free|remove': ['dataLoss', 'remove', 'resource', 'first'],
    },
  },
  'lxc incus': {
    flags: '-cf= --format= --project=',
    subcommands: {
      'list|ls|info|version|(image|network|storage|profile|config) (list|show)': createReadOnlyRule('', {
        analyze: (call) =>
          call.operandText.includes(':') &&
          call.reportEffect(['remoteAccess', 'query', 'remote', { target: 'first', verb: 'asks' }]),
      }),
      'delete|rm|restore': ['dataLoss', 'delete', 'guest', { target: 'operands', verb: 'deletes or reverts' }],
      exec: guestExecRule,
      'start|stop|restart|launch|snapshot': ['change', 'subcommand', 'guest', 'first'],
    },
  },
  'VBoxManage vboxmanage': {
    subcommands: { 'list|showvminfo': 'readOnly', unregistervm: ['dataLoss', 'remove', 'guest', 'first'] },
  },
  vagrant: {
    subcommands: {
      'status|up|halt|reload|provision|ssh': ['externalCode', 'run', 'script', { object: 'the Vagrantfile' }],
    },
  },
  govc: {
    style: 'words',
    flags: '-l -json',
    subcommands: {
      'ls|about|find|\\w+\\.(info|ls)': 'readOnly',
      '\\w+\\.(destroy|rm|remove|revert)': ['dataLoss', 'delete', 'resource', 'operands'],
    },
  },
};

export const examples = `
read-only virsh -c qemu:///system list --all
read-only qemu-img info disk.qcow2
read-only openstack server list --all-projects --status ERROR
low virsh -c qemu+ssh://kvm1/system list
low openstack token issue
low openstack server reboot list
high virsh undefine web --remove-all-storage
high qm destroy 101
high lxc exec web -- rm -rf /srv
read-only openstack port list --server web --device-owner compute:nova --long
low openstack server list --os-endpoint https://other.example.com
low openstack server list --os-auth-type token
low openstack server list --log-file /tmp/log
high virt-sysprep -d web03
high virsh blockresize web03 vda 1G`;
