import type { EffectSpec } from '../effect-spec.ts';
import { createReadOnlyRule, type RuleTable } from '../rule.ts';

const CONFIG_TEST_EFFECT: EffectSpec = [
  'unknown',
  'test',
  'configuration',
  { object: 'a configuration that can load modules' },
];
const START_SERVER_EFFECT: EffectSpec = ['externalCode', 'start', 'server', { object: 'a server' }];

export const table: RuleTable = {
  'logger wall write systemd-cat': ['change', 'send', 'message'],
  supervisorctl: {
    flags: '-c=',
    subcommands: {
      'status|pid|avail|version': 'readOnly',
      'tail|maintail': createReadOnlyRule('-f -#', { nonTerminating: '-f', printsFileContents: true }),
      'shutdown|stop all': ['outage', 'stop', 'process', { object: 'every program' }],
      'start|restart|reread|update|reload': ['change', 'subcommand', 'program', 'operands'],
    },
    effectWithOperands: ['change', 'modify', 'program', 'last'],
  },
  pm2: {
    subcommands: {
      'list|ls|status|jlist|describe|show': 'readOnly',
      logs: createReadOnlyRule('--lines= --nostream --err', {
        nonTerminating: true,
        terminatingOptions: '--nostream',
        printsFileContents: true,
      }),
      'kill|(delete|stop) all': ['outage', 'stop', 'process', { object: 'every process' }],
    },
    effectWithOperands: ['change', 'modify', 'process', 'last'],
  },
  launchctl: {
    subcommands: {
      'list|print': 'readOnly',
      reboot: ['outage', 'reboot', 'host'],
      'load|unload|start|stop|kickstart|bootout': ['change', 'modify', 'unit', 'last'],
    },
  },
  'nginx openresty': {
    flags: '-q -c<',
    effect: ['change', 'start', 'unit', { object: 'unit nginx' }],
    effectByOption: {
      '-v -V': 'readOnly',
      '-t -T': [
        'change',
        'test',
        'configuration',
        { object: 'its configuration, creating any missing log or pid file' },
      ],
      '-s=': ['change', 'send', 'webServer', { target: 'optionValue', object: 'nginx signal' }],
    },
    printsFileContents: true,
    analyze: (call) =>
      call.getOptionValues('-c').some(({ text }) => !text.startsWith('/etc/')) &&
      (call.hasOption('-t -T')
        ? call.reportEffect(CONFIG_TEST_EFFECT)
        : call.reportUnknown('a configuration can load modules')),
  },
  'apachectl apache2ctl httpd apache2': {
    flags: '-D= -f<',
    effect: ['change', 'start', 'webServer'],
    subcommands: { 'configtest|status|fullstatus': 'readOnly' },
    effectWithOperands: ['change', 'control', 'webServer'],
    effectByOption: { '-t -S -M -v -V -l': 'readOnly', '-k=': ['change', 'control', 'webServer'] },
    analyze: (call) =>
      call.hasOption('-f') &&
      call.reportEffect(
        call.hasOption('-t')
          ? CONFIG_TEST_EFFECT
          : ['externalCode', 'load', 'configuration', { object: 'a configuration' }],
      ),
  },
  'a2ensite a2dissite a2enmod a2dismod a2enconf a2disconf': [
    'change',
    'switch',
    'webServer',
    { target: 'operands', verb: 'switches', object: 'web server part' },
  ],
  haproxy: {
    flags: '-Vq -f<',
    effect: ['change', 'start', 'webServer', { object: 'haproxy' }],
    effectByOption: { '-c -v': 'readOnly' },
  },
  sshd: {
    flags: '-C= -f<',
    effect: ['change', 'start', 'server', { object: 'sshd' }],
    effectByOption: { '-t -T -G -V': 'readOnly' },
  },
  'named-checkconf named-checkzone unbound-checkconf': createReadOnlyRule('-zq'),
  rndc: {
    subcommands: {
      'status|zonestatus': 'readOnly',
      'stop|halt': ['outage', 'stop', 'nameServer'],
      'reload|flush|reconfig': ['change', 'subcommand', 'nameServer'],
    },
  },
  'promtool amtool': {
    flags: '-o= --output= --alertmanager.url@',
    subcommands: {
      'check (config|rules)|check-config': { effect: 'readOnly', operands: 'files' },
      '(alert|silence) query|config routes show|cluster show': createReadOnlyRule(
        '-aqsi --active --silenced --inhibited --expired',
      ),
    },
  },
  varnishadm: {
    subcommands: {
      'status|ping|(backend|vcl|ban|storage)\\.list|param\\.show|panic\\.show': 'readOnly',
      stop: ['outage', 'stop', 'cache'],
    },
  },
  smbstatus: createReadOnlyRule('-bpSLv'),
  testparm: createReadOnlyRule('-sv', { operands: 'files', printsFileContents: true }),
  'php-fpm': {
    effect: ['change', 'start', 'webServer', { object: 'PHP-FPM' }],
    effectByOption: { '-v -m': 'readOnly', '-t --test': CONFIG_TEST_EFFECT },
  },
  kdumpctl: { subcommands: { 'status|showmem': 'readOnly' } },
  varnishstat: createReadOnlyRule('-1jl -fn=', { nonTerminating: true, terminatingOptions: '-1 -j -l' }),
  'gitlab-ctl': {
    subcommands: {
      'status|service-list': 'readOnly',
      tail: createReadOnlyRule('', { nonTerminating: true, printsFileContents: true }),
      'cleanse|uninstall': ['dataLoss', 'remove', 'server', { object: 'GitLab' }],
      'start|restart|hup|reconfigure': ['change', 'subcommand', 'service', 'operands'],
      'stop|kill': {
        effect: ['outage', 'stop', 'service', { object: 'every service' }],
        effectWithOperands: ['change', 'stop', 'service', 'operands'],
      },
    },
  },
  'unbound-control': {
    subcommands: { 'status|stats_noreset|list_\\w+': 'readOnly', stop: ['outage', 'stop', 'nameServer'] },
  },
  'birdc lldpcli': {
    subcommands: { show: 'readOnly', 'down|disable': ['connectivityLoss', 'stop', 'route', { object: 'routing' }] },
  },
  lldpctl: createReadOnlyRule('-f='),
  oomctl: createReadOnlyRule('--no-pager'),
  'run-parts': {
    effect: ['externalCode', 'run', 'directory', { target: 'operands', object: 'every script in directory' }],
    effectByOption: { '--list --test': 'readOnly' },
  },
  caddy: {
    subcommands: {
      validate: CONFIG_TEST_EFFECT,
      'version|list-modules': 'readOnly',
      stop: ['outage', 'stop', 'webServer'],
    },
  },
  'monit sv': {
    subcommands: {
      'status|summary': 'readOnly',
      'start|stop|restart|reload': ['change', 'subcommand', 'service', 'operands'],
    },
  },
  keepalived: { effect: START_SERVER_EFFECT, effectByOption: { '-t --config-test': CONFIG_TEST_EFFECT } },
  dockerd: { effect: START_SERVER_EFFECT, effectByOption: { '--validate': CONFIG_TEST_EFFECT } },
  rsyslogd: { effect: START_SERVER_EFFECT, effectByOption: { '-N=': CONFIG_TEST_EFFECT } },
  'containerd kubelet prometheus node_exporter envoy redis-server mysqld mongod postgres': START_SERVER_EFFECT,
  lpstat: createReadOnlyRule('-adoprstv'),
  wbinfo: createReadOnlyRule('-gptu'),
};

export const examples = `
read-only apachectl -S
read-only supervisorctl status
low nginx -t
read-only gitlab-ctl status
high gitlab-ctl stop
low unbound-control stats
high rndc delzone example.com
low unbound-control flush example.com`;
