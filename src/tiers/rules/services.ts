import { getInputText } from '../../shell/standard-input.ts';
import { createLiteralWord, type ShellWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { analyzeCodeSource } from '../nested-code.ts';
import type { Operation } from '../operations.ts';
import { type CommandRule, createAlwaysSafeRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const REMOTE_ACCESS_UNITS =
  /^(sshd?|dropbear|network(ing)?|NetworkManager|systemd-networkd|tailscaled|wg-quick@.*|openvpn.*|(snap\.)?amazon-ssm-agent.*)(\.service|\.socket)?$/;
const CORE_SYSTEM_UNITS =
  /^(dbus(-broker)?|systemd-(logind|journald|udevd)|(multi-user|basic|sysinit|network|default)\.target|(systemd-?)?\*.*)(\.service|\.socket)?$/;
const POWER_STATE_UNITS =
  /^(systemd-)?(reboot|poweroff|halt|shutdown|kexec|rescue|emergency|suspend|hibernate)\.(target|service)$/;

const STOPPING_OPERATIONS: ReadonlySet<Operation> = new Set(['stop', 'disable', 'mask', 'kill', 'freeze']);

function reportUnitChanges(call: CommandInvocation, operation: Operation, units: readonly ShellWord[]): void {
  if (units.length === 0) call.reportEffect(['change', operation, 'unit']);
  const stops = STOPPING_OPERATIONS.has(operation);
  for (const unit of units) {
    const restartsNetwork = operation === 'restart' && /^(network(ing)?|dbus)(\.service)?$/.test(unit.text);
    const disconnects = (stops && REMOTE_ACCESS_UNITS.test(unit.text)) || restartsNetwork;
    const isOutage = stops ? CORE_SYSTEM_UNITS.test(unit.text) : POWER_STATE_UNITS.test(unit.text);
    call.reportEffect([disconnects ? 'connectivityLoss' : isOutage ? 'outage' : 'change', operation, 'unit'], [unit]);
  }
}

/** `immediateOperation` is what it also does with --now. */
const createUnitRule = (operation: Operation, immediateOperation?: Operation): CommandRule => ({
  analyze(call) {
    reportUnitChanges(call, operation, call.operands);
    if (immediateOperation && call.hasOption('--now')) reportUnitChanges(call, immediateOperation, call.operands);
  },
});

function analyzeInitScript(call: CommandInvocation, unit: ShellWord | undefined, action = ''): void {
  if (!unit || action === 'status') {
    if (unit?.text.includes('/') || call.operands.length > 2) call.reportUnknown('not a plain service');
  } else if (action === 'start' || action === 'stop' || action === 'restart' || action === 'reload')
    reportUnitChanges(call, action, [unit]);
  else call.reportEffect(['change', 'control', 'unit'], [unit]);
}

const COMMON_SYSTEMD_OPTIONS = '-H@ --host@ -M= --machine= --no-pager --no-legend --no-ask-password --json=';
const createSystemdToolRule = (flags: string, readOnlySubcommands: string, mutatingSubcommands: RuleTable) =>
  createReadOnlyRule(`${COMMON_SYSTEMD_OPTIONS} ${flags}`, {
    supportsHelp: true,
    subcommands: { [readOnlySubcommands]: 'readOnly', ...mutatingSubcommands },
  });

function analyzeCrontab(call: CommandInvocation): void {
  if (call.hasOption('-r'))
    call.reportEffect(['dataLoss', 'delete', 'crontab', { object: 'the whole crontab' }], [], '-r');
  else if (call.hasOption('-e')) call.reportEffect(['change', 'edit', 'crontab']);
  else if (!call.hasOption('-l')) {
    const jobs = getInputText(call.context.input);
    call.reportEffect(
      jobs || call.operands[0]?.text === '/dev/null'
        ? ['dataLoss', 'replace', 'crontab', { object: 'the whole crontab' }]
        : ['externalCode', 'replace', 'crontab', { object: 'the whole crontab' }],
    );
  }
}

export const table: RuleTable = {
  systemctl: createReadOnlyRule(
    `${COMMON_SYSTEMD_OPTIONS} -alqrif -tpPnos= --type= --state= --property= --all --failed --full --quiet --recursive --reverse --after --before --value --plain
    --user --system --global --lines= --output= --timestamp= --legend= --show-types --with-dependencies --now --force --no-block --runtime --signal= --kill-whom=`,
    {
      supportsHelp: true,
      dryRunOptions: '--dry-run',
      subcommands: {
        'status|list-[a-z-]+|help': { effect: 'readOnly', pager: true, printsFileContents: true },
        'show|cat|show-environment': {
          effect: 'readOnly',
          pager: true,
          printsFileContents: true,
          analyze(call) {
            if (call.hasOption('--value -P') && /Environment/.test(call.argumentText)) call.findings.ungrantable = true;
          },
        },
        'is-(active|enabled|failed|system-running)|get-default': 'readOnly',
        start: createUnitRule('start'),
        stop: createUnitRule('stop'),
        'restart|try-restart|condrestart|(try-)?reload-or-restart': createUnitRule('restart'),
        'reload|force-reload': createUnitRule('reload'),
        disable: createUnitRule('disable', 'stop'),
        'enable|reenable': createUnitRule('enable', 'start'),
        mask: createUnitRule('mask', 'stop'),
        kill: {
          analyze: (call) =>
            reportUnitChanges(
              call,
              /HUP|USR[12]/.test(call.getOptionValue('-s --signal')?.text ?? '') ? 'signal' : 'kill',
              call.operands,
            ),
        },
        freeze: createUnitRule('freeze'),
        'unmask|edit|revert|thaw|link|preset': ['change', 'subcommand', 'unit', 'operands'],
        'reset-failed|set-property': ['change', 'modify', 'unit', 'first'],
        'daemon-(reload|reexec)': ['change', 'reload', 'service', { object: 'systemd' }],
        clean: ['dataLoss', 'delete', 'unit', { target: 'operands', object: 'the data of unit' }],
        'set-default': {
          analyze: (call) =>
            call.reportEffect(
              POWER_STATE_UNITS.test(call.operandText)
                ? ['outage', 'boot', 'target', { target: 'operands', object: 'into target' }]
                : ['change', 'boot', 'target', { target: 'operands', object: 'into target' }],
            ),
        },
        '(soft-)?reboot|kexec': ['outage', 'reboot', 'host'],
        'poweroff|halt|suspend(-then-hibernate)?|hibernate|hybrid-sleep|rescue|emergency|isolate|exit|switch-root': [
          'outage',
          'takeDown',
          'host',
        ],
      },
    },
  ),
  'service rc-service invoke-rc.d': {
    flags: '--status-all',
    analyze: (call) => analyzeInitScript(call, call.operands[0], call.operands[1]?.text),
  },
  '/etc/init.d/': {
    analyze: (call) => analyzeInitScript(call, createLiteralWord(call.name, call.program), call.operands[0]?.text),
  },
  'rc-status runlevel systemd-detect-virt systemd-cgls systemd-delta systemd-escape systemd-path':
    createAlwaysSafeRule('-alcvqu --no-pager --all'),
  'systemd-cgtop': createAlwaysSafeRule('-bmcipt1 -nd= --batch --iterations= --depth= --order=', {
    nonTerminating: true,
    terminatingOptions: '-n -1 --iterations',
  }),
  'chkconfig update-rc.d rc-update': {
    effect: ['change', 'modify', 'bootloader', { object: 'what starts at boot' }],
    effectByOption: { '--list': 'readOnly' },
  },
  journalctl: createReadOnlyRule(
    `-b -n? --boot? --lines? -# -Naefhkmqrx -DFMSUcgoptu= --system --user --machine= --merge --directory= --file=
    --root= --namespace= --since= --until= --cursor= --after-cursor= --unit= --user-unit= --identifier= --priority=
    --facility= --grep= --case-sensitive? --dmesg --output= --output-fields= --reverse --show-cursor --utc --catalog
    --no-hostname --no-full --all --follow --no-tail --quiet --no-pager --pager-end --fields --field= --list-boots
    --disk-usage --verify --header --list-catalog --dump-catalog --list-namespaces --list-invocations -I --invocation= -T= --exclude-identifier= --truncate-newline`,
    {
      effectByOption: {
        '--vacuum-size= --vacuum-time= --vacuum-files=': [
          'change',
          'delete',
          'journal',
          { object: 'old entries from the journal' },
        ],
        '--rotate --flush --sync': ['change', 'rotate', 'journal'],
        '--cursor-file>': 'readOnly',
      },
      nonTerminating: '-f --follow',
      pager: true,
      printsFileContents: true,
    },
  ),
  dmesg: createReadOnlyRule(
    `-F< --file< -HJPSTVWdehkprtuwx -fls= -L? --facility= --human --json --kernel --color? --level= --nopager
    --force-prefix --raw --noescape --syslog --buffer-size= --userspace --follow --follow-new --decode --show-delta
    --reltime --ctime --notime --time-format= --since= --until=`,
    {
      effectByOption: {
        '-c -C --clear --read-clear': ['change', 'clear', 'log', { object: 'the kernel log' }],
        '-D -E -n= --console-level=': ['change', 'set', 'configuration', { object: 'the console log level' }],
      },
      nonTerminating: '-w -W --follow --follow-new',
    },
  ),
  'systemd-analyze': createSystemdToolRule(
    '--user --system --fuzz=',
    'time|blame|critical-chain|security|verify|calendar|timespan|timestamp|dump|dot|plot|unit-(paths|files)|syscall-filter|capability|cat-config|exit-status',
    {},
  ),
  timedatectl: createSystemdToolRule(
    '-a -p= --all --property= --value',
    'status|show|list-timezones|timesync-status|show-timesync',
    {
      'set-[a-z-]+': ['change', 'set', 'clock'],
    },
  ),
  'hostnamectl localectl': createSystemdToolRule('--static --transient --pretty', 'status|list-[a-z\\d-]+', {
    hostname: createReadOnlyRule('', {
      effectWithOperands: ['change', 'set', 'host', { target: 'operands', object: 'hostname' }],
    }),
    'set-[a-z-]+': ['change', 'subcommand', 'host'],
  }),
  loginctl: createSystemdToolRule('-al -po= --property= --value --output=', 'list-\\w+|show-\\w+|\\w+-status', {
    '(terminate|kill)-\\w+': [
      'lockout',
      'terminate',
      'user',
      { target: 'operands', verb: 'ends', object: 'the sessions of user' },
    ],
    '(en|dis)able-linger': ['change', 'modify', 'user', 'operands'],
  }),
  coredumpctl: createSystemdToolRule('-1rq -nSU= --reverse --since= --until=', 'list|info', {}),
  machinectl: createSystemdToolRule('-al', 'list(-images)?|status|show', {
    'remove|clean': ['dataLoss', 'delete', 'guest', { target: 'operands', object: 'machine' }],
    'poweroff|terminate|kill': ['outage', 'stop', 'guest', { target: 'operands', object: 'machine' }],
  }),
  busctl: createSystemdToolRule('--user --system', 'list|status|tree|introspect|get-property', {}),
  udevadm: {
    subcommands: {
      info: createReadOnlyRule('-aex -qnp= --query= --name= --path= --attribute-walk --export-db'),
      'trigger|settle|control': ['change', 'reload', 'configuration', { object: 'device rules' }],
    },
  },
  reboot: ['outage', 'reboot', 'host'],
  'poweroff halt': ['outage', 'shutDown', 'host'],
  shutdown: {
    effect: ['outage', 'shutDown', 'host'],
    effectByOption: {
      '-r --reboot': ['outage', 'reboot', 'host'],
      '-c': ['change', 'cancel', 'host', { object: 'a shutdown' }],
      '-k': ['change', 'send', 'host', { verb: 'warns of', object: 'a shutdown' }],
      '--show': 'readOnly',
    },
  },
  'init telinit': {
    subcommands: { '[qQuU]': ['change', 'reload', 'service', { object: 'init' }] },
    effectWithOperands: ['outage', 'switch', 'target', { target: 'operands', object: 'runlevel' }],
  },
  kexec: {
    effect: ['outage', 'boot', 'kernel', { object: 'another kernel' }],
    effectByOption: { '-l -u -p': ['change', 'load', 'kernel'] },
  },
  crontab: { flags: '-leri -u=', analyze: analyzeCrontab, printsFileContents: true },
  'at batch': {
    flags: '-fqt=',
    effectByOption: { '-l -c': 'readOnly' },
    analyze(call) {
      if (call.hasOption('-l -c')) return;
      call.reportEffect(['change', 'schedule', 'job']);
      analyzeCodeSource(call, call.getOptionValue('-f'), (code) =>
        call.analyzeNestedScript(code, { input: undefined }),
      );
    },
  },
  atq: createAlwaysSafeRule('-q='),
  atrm: ['change', 'cancel', 'job', 'operands'],
  'systemd-tmpfiles': {
    effect: ['change', 'create', 'file', { verb: 'creates or cleans', object: 'temporary files' }],
    effectByOption: { '--cat-config': 'readOnly' },
  },
};

export const examples = `
read-only systemctl --no-pager -l status nginx
read-only journalctl -u nginx -b -1 -n 50 -p err --since '1 hour ago'
read-only service nginx status
read-only /etc/init.d/nginx status
read-only systemctl list-units --type service --state=failed
low systemctl -H db1 status nginx
low systemctl restart sshd
low systemctl stop apache2
low shutdown -c
low dmesg -c
high systemctl mask ssh
high service networking restart
high /etc/init.d/ssh stop
high systemctl start reboot.target
high systemctl --job-mode replace isolate rescue.target
high crontab -u deploy -r
high echo reboot | at midnight
read-only sudo systemctl --failed --no-legend | awk '{print $2}' | xargs -r systemctl status
low systemctl kill -s HUP sshd
high systemctl kill sshd`;
