import { joinWords } from '../../shell/word.ts';
import { buildAbbreviationPattern } from '../abbreviation.ts';
import { analyzeNetworkLines } from '../dialects/network.ts';
import type { Operation } from '../operations.ts';
import { type CommandRule, createAlwaysSafeRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const SHOW_VERBS_SOURCE = `${buildAbbreviationPattern('show', 2)}|${buildAbbreviationPattern('list')}|ls|lst|${buildAbbreviationPattern('get')}`;
const DELETE_VERBS_SOURCE = `${buildAbbreviationPattern('delete')}|${buildAbbreviationPattern('flush')}`;

const linkRule: CommandRule = {
  analyze(call) {
    const name = call.operands.find(({ text }) => text !== 'dev');
    call.reportEffect(
      /\b(dow?n?|netns|(no)?master|name|address)\b/.test(call.operandText)
        ? ['connectivityLoss', 'takeDown', 'interface', 'operands']
        : ['change', 'modify', 'interface', 'operands'],
      [name],
    );
  },
};

const createRouteRule = (operation: Operation): CommandRule => ({
  analyze(call) {
    const isDefaultRoute =
      /\b(default|0\.0\.0\.0(\/0)?|0\/0|all|main)\b/.test(call.operandText) ||
      (operation === 'flush' && call.operandText !== 'cache');
    call.reportEffect([
      isDefaultRoute && operation !== 'add' ? 'connectivityLoss' : 'change',
      operation,
      'route',
      'first',
    ]);
  },
});

const ovsdbQueryRule = createReadOnlyRule('', {
  analyze: (call) => call.endOfOptionsIndex !== undefined && call.reportUnknown('more commands follow'),
});

export const table: RuleTable = {
  ip: {
    style: 'words',
    flags:
      '-4 -6 -0 -s -stats -statistics -d -details -o -oneline -br -brief -c -color -j -json -p -pretty -h -human -r -resolve -t -ts -a -all -f= -family= -n= -netns=',
    effectByOption: {
      '-b= -batch=': ['externalCode', 'run', 'file', { target: 'optionValue', object: 'the commands in file' }],
    },
    subcommands: {
      [buildAbbreviationPattern('address')]: createReadOnlyRule('', {
        subcommands: {
          [`s|${SHOW_VERBS_SOURCE}`]: 'readOnly',
          [DELETE_VERBS_SOURCE]: ['connectivityLoss', 'remove', 'address', 'operands'],
          '\\w+': ['change', 'add', 'address', 'first'],
        },
      }),
      [buildAbbreviationPattern('route')]: createReadOnlyRule('', {
        subcommands: {
          [`s|${SHOW_VERBS_SOURCE}`]: 'readOnly',
          [buildAbbreviationPattern('delete')]: createRouteRule('delete'),
          [buildAbbreviationPattern('flush')]: createRouteRule('flush'),
          [buildAbbreviationPattern('add')]: createRouteRule('add'),
          '\\w+': createRouteRule('replace'),
        },
      }),
      [buildAbbreviationPattern('link')]: createReadOnlyRule('', {
        subcommands: {
          [SHOW_VERBS_SOURCE]: 'readOnly',
          [buildAbbreviationPattern('set')]: linkRule,
          [buildAbbreviationPattern('delete')]: ['connectivityLoss', 'delete', 'interface', 'last'],
          add: ['change', 'add', 'interface'],
        },
      }),
      [buildAbbreviationPattern('rule', 2)]: createReadOnlyRule('', {
        subcommands: {
          [`s|${SHOW_VERBS_SOURCE}`]: 'readOnly',
          [buildAbbreviationPattern('flush')]: ['connectivityLoss', 'flush', 'route', { object: 'routing rules' }],
          '\\w+': ['change', 'modify', 'route', { object: 'routing rules' }],
        },
      }),
      [`${buildAbbreviationPattern('neighbour')}|neighbor|maddr(ess)?|mroute|tunnel|tuntap|vrf|tcp_metrics`]:
        createReadOnlyRule('', {
          subcommands: {
            [`s|${SHOW_VERBS_SOURCE}`]: 'readOnly',
            '\\w+': ['change', 'modify', 'network', { object: 'network tables' }],
          },
        }),
      netns: createReadOnlyRule('', {
        subcommands: {
          'list|ls|show|identify|pids|list-id': 'readOnly',
          'exec|e': {
            optionsEnd: 0,
            analyze: (call) => call.analyzeNestedCommand(call.operands.slice(call.hasOption('-a -all') ? 0 : 1)),
          },
          'del(ete)?': ['outage', 'delete', 'namespace', 'operands'],
          add: ['change', 'add', 'namespace', 'operands'],
        },
      }),
      'mon(itor)?': createReadOnlyRule('', { nonTerminating: true }),
      'xfrm state (flush|deleteall)': ['connectivityLoss', 'flush', 'network', { object: 'IPsec state' }],
      'xfrm state count': 'readOnly',
      'xfrm policy': createReadOnlyRule('', {
        subcommands: {
          'list|count': 'readOnly',
          'flush|deleteall': ['connectivityLoss', 'flush', 'network', { object: 'IPsec policies' }],
        },
      }),
    },
  },
  ifconfig: createReadOnlyRule('-asv', {
    analyze: (call) =>
      call.operands.length > 1 &&
      call.reportEffect(
        /^\S+ (up|mtu \d+|-?promisc|txqueuelen \d+)$/.test(call.operandText)
          ? ['change', 'modify', 'interface', 'first']
          : ['connectivityLoss', 'configure', 'interface', { target: 'first', verb: 'reconfigures' }],
      ),
  }),
  ifdown: ['connectivityLoss', 'takeDown', 'interface', 'operands'],
  ifup: ['change', 'bringUp', 'interface', 'operands'],
  route: createReadOnlyRule('-n -e -ee -v -4 -6 -ne -A= -net -host', {
    style: 'words',
    subcommands: {
      'del(ete)?': createRouteRule('delete'),
      flush: createRouteRule('flush'),
      add: createRouteRule('add'),
      get: 'readOnly',
    },
  }),
  arp: createReadOnlyRule('-anev -i=', {
    effectByOption: { '-d -s -f': ['change', 'modify', 'host', { target: 'first', object: 'the ARP entry of host' }] },
  }),
  ss: createReadOnlyRule(
    `-D> --diag> -046EHMOSTVZabdehilmnoprstuwxz -ANf= --numeric --resolve --all --listening --options --extended
    --memory --processes --threads --info --tipcinfo --summary --tos --cgroup --bpf --events --context --contexts
    --net= --ipv4 --ipv6 --packet --tcp --mptcp --sctp --udp --dccp --raw --unix --tipc --vsock --xdp --family=
    --no-header --oneline --inet-sockopt --query= --socket=`,
    {
      effectByOption: {
        '-K --kill': ['change', 'terminate', 'connection', { verb: 'closes', object: 'matching sockets' }],
      },
      analyze: (call) =>
        call.hasOption('-K --kill') &&
        (!/\b(dst|[sd]port)\b/.test(call.operandText) || /\b(22|ssh|not)\b|!|\/0/.test(call.operandText)) &&
        call.reportEffect([
          'connectivityLoss',
          'terminate',
          'connection',
          { verb: 'closes', object: 'matching sockets' },
        ]),
      nonTerminating: '-E --events',
    },
  ),
  netstat: createAlwaysSafeRule(
    '-aceglnoprstuvwxiW46 -f= --all --listening --numeric --programs --program --tcp --udp --route --statistics --interfaces --wide',
    { nonTerminating: '-c' },
  ),
  nstat: {
    flags: '-azjp',
    effect: ['change', 'update', 'history', { object: 'its history file' }],
    effectByOption: { '-s --noupdate': 'readOnly' },
  },
  ethtool: createReadOnlyRule(
    '-iSkgcalmPTxnu --driver --statistics --show-features --show-ring --show-coalesce --show-channels --show-pause --show-offload --show-permaddr --show-eee --show-fec --show-priv-flags --module-info --json',
    {
      effectByOption: {
        '-K -G -C -A -L --offload': ['change', 'tune', 'interface', 'first'],
        '-s -r --change --reset': ['connectivityLoss', 'reset', 'interface', { target: 'first', verb: 'renegotiates' }],
        '-E -f --flash': ['dataLoss', 'rewrite', 'interface', { target: 'first', object: 'the firmware of interface' }],
      },
    },
  ),
  tc: {
    style: 'words',
    flags: '-s -d -j -p -g',
    subcommands: {
      'qdisc|class|filter': createReadOnlyRule('', {
        subcommands: {
          'show|list|ls': 'readOnly',
          '\\w+': {
            analyze: (call) =>
              call.reportEffect(
                /loss 100/.test(call.operandText)
                  ? ['connectivityLoss', 'drop', 'traffic', { object: 'all traffic' }]
                  : ['change', 'tune', 'traffic', { verb: 'shapes' }],
              ),
          },
        },
      }),
    },
  },
  bridge: {
    style: 'words',
    flags: '-s -d -j -p -c',
    subcommands: { 'link|fdb|vlan|mdb': createReadOnlyRule('', { subcommands: { 'show|list': 'readOnly' } }) },
  },
  brctl: {
    subcommands: {
      'show|showmacs|showstp': 'readOnly',
      'delbr|delif': [
        'connectivityLoss',
        'destroy',
        'interface',
        { target: 'first', verb: 'takes apart', object: 'bridge' },
      ],
    },
  },
  'ovs-vsctl': {
    subcommands: {
      'show|list(-br|-ports|-ifaces)?|get|find': ovsdbQueryRule,
      'del-(br|port)|emer-reset': [
        'connectivityLoss',
        'destroy',
        'interface',
        { target: 'first', verb: 'takes apart', object: 'bridge' },
      ],
    },
  },
  nmcli: createReadOnlyRule('-tpa -fgmc= --terse --pretty --fields= --get-values= --active', {
    subcommands: {
      [buildAbbreviationPattern('connection')]: createReadOnlyRule('', {
        subcommands: {
          [buildAbbreviationPattern('show')]: 'readOnly',
          'down|del(ete)?': ['connectivityLoss', 'takeDown', 'connection', 'last'],
          'up|mod(ify)?|add|reload': ['change', 'modify', 'connection', 'first'],
        },
      }),
      [buildAbbreviationPattern('device')]: createReadOnlyRule('', {
        subcommands: {
          's|status|sh(ow)?': 'readOnly',
          wifi: createReadOnlyRule('', { subcommands: { list: 'readOnly' } }),
          'dis(connect)?|down|delete': ['connectivityLoss', 'takeDown', 'interface', 'operands'],
        },
      }),
      [`${buildAbbreviationPattern('general')}|${buildAbbreviationPattern('networking')}|radio`]: createReadOnlyRule(
        '',
        {
          subcommands: {
            'status|permissions': 'readOnly',
            '(\\w+ )?off': ['connectivityLoss', 'disable', 'network', { verb: 'turns off', object: 'networking' }],
            on: ['change', 'enable', 'network', { verb: 'turns on', object: 'networking' }],
          },
        },
      ),
    },
    effectByOption: { '-s --show-secrets': ['credentialAccess', 'print', 'credential', { object: 'network secrets' }] },
  }),
  networkctl: createReadOnlyRule('-als -n= --stats --full --json= --no-pager --no-legend --all', {
    subcommands: {
      'list|status|lldp': 'readOnly',
      'down|delete': ['connectivityLoss', 'takeDown', 'interface', 'operands'],
      'up|reload|renew|reconfigure': ['change', 'modify', 'interface', 'operands'],
    },
  }),
  netplan: {
    flags: '-a --all',
    subcommands: {
      'get|status|info': 'readOnly',
      apply: ['connectivityLoss', 'configure', 'interface', { verb: 'reconfigures', object: 'every interface' }],
      'try|generate|set': ['change', 'modify', 'network', { object: 'network settings' }],
    },
  },
  dhclient: {
    effect: ['change', 'renew', 'interface', { target: 'operands', object: 'the lease of interface' }],
    effectByOption: {
      '-r -x': [
        'connectivityLoss',
        'remove',
        'interface',
        { target: 'operands', verb: 'releases', object: 'the address of interface' },
      ],
    },
  },
  wg: createReadOnlyRule('', {
    subcommands: {
      show: createReadOnlyRule('', {
        analyze: (call) =>
          /private-key|preshared|dump/.test(call.operandText) &&
          call.reportEffect(['credentialAccess', 'print', 'key', { object: 'private keys' }]),
      }),
      showconf: ['credentialAccess', 'print', 'key', { object: 'private keys' }],
    },
  }),
  'wg-quick tailscale': {
    subcommands: {
      'down|logout': ['connectivityLoss', 'takeDown', 'tunnel', 'operands'],
      up: ['change', 'bringUp', 'tunnel', 'operands'],
      'status|ip|version': createReadOnlyRule('-46 --json'),
    },
  },
  hostname: createReadOnlyRule('-aAdfiIsy --fqdn --short --long --domain --ip-address --all-ip-addresses --all-fqdns', {
    effectWithOperands: ['change', 'set', 'host', { target: 'operands', object: 'hostname' }],
  }),
  ipvsadm: createReadOnlyRule(
    '-Llnc --list --numeric --stats --rate --timeout --connection --exact --sort --thresholds --persistent-conn',
    {
      effectByOption: {
        '-C --clear -D --delete-service': ['outage', 'delete', 'service', { object: 'virtual services' }],
      },
    },
  ),
  vtysh: {
    flags: '-c=',
    analyze: (call) =>
      call.hasOption('-c')
        ? analyzeNetworkLines(call, joinWords(call.getOptionValues('-c'), '\n'))
        : call.reportUnknown('opens a prompt'),
  },
  'ovs-ofctl': {
    flags: '-O= --names --no-stats',
    subcommands: {
      'show|dump-[a-z-]+': createReadOnlyRule('', {
        analyze: (call) =>
          /(tcp|ssl):/.test(call.operandText) &&
          call.reportEffect(['remoteAccess', 'query', 'host', { target: 'first', verb: 'asks', object: 'switch' }]),
      }),
      '(del|replace)-flows': [
        'connectivityLoss',
        'drop',
        'interface',
        { target: 'first', object: 'the flows of bridge' },
      ],
    },
  },
  'ovn-nbctl ovn-sbctl': {
    subcommands: {
      'show|list|find|[a-z-]+-list': ovsdbQueryRule,
      '(ls|lr)-del': ['connectivityLoss', 'delete', 'network', 'first'],
    },
  },
  'ipsec strongswan': {
    subcommands: {
      'status(all)?|trafficstatus|version': 'readOnly',
      'stop|down': ['connectivityLoss', 'takeDown', 'tunnel', 'operands'],
      'up|start|restart|reload': ['change', 'subcommand', 'tunnel', 'operands'],
    },
  },
  swanctl: {
    effectByOption: {
      '-l -L -S --list-sas --list-conns --list-certs --stats': 'readOnly',
      '-t --terminate': ['connectivityLoss', 'takeDown', 'tunnel'],
    },
  },
  teamdctl: { subcommands: { '\\S+ state': createReadOnlyRule('-v', { subcommands: { 'view|dump': 'readOnly' } }) } },
  iw: { subcommands: { 'list|(dev )?\\S+ (link|info|station dump)': 'readOnly' } },
  'devlink rdma': { flags: '-jps', subcommands: { '\\w+ (show|info)': 'readOnly' } },
  bpftool: { flags: '-jp', subcommands: { '(prog|map|link|net) (show|list)': 'readOnly' } },
  vnstat: createReadOnlyRule('-dhm5 -i= --json --oneline'),
};

export const examples = `
high ip -all netns exec reboot
read-only ip -s -br link show
read-only ip r get 192.0.2.1
read-only ip a s eth0
read-only ss -ltnp 'sport = :80'
read-only netstat -rn
read-only ip netns exec blue ss -s
read-only hostname -s
read-only nmcli -t con show --active
low ip link set eth0 mtu 9000
low ip route add 10.0.0.0/8 via 192.0.2.1
low hostname web2
high ip addr flush dev eth0
high ip ro d default
high ifconfig eth0 down
high nmcli networking off
low ss -K dst 203.0.113.9
high ss -K sport = :22
high ip xfrm policy flush
read-only sudo ovs-ofctl dump-flows br-int
low ovn-nbctl show -- ls-add a
high ovs-ofctl del-flows br-int
high ipsec stop`;
