import type { CommandInvocation } from '../command-invocation.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const SSH_PORT_PATTERN = /\b(22|ssh|OpenSSH)\b/i;

function analyzeIptables(call: CommandInvocation): void {
  const target = call.getOptionValue('-j --jump')?.text ?? '';
  const chain = call.getOptionValue('-A -I -R -D --append --insert --replace --delete')?.text ?? '';
  const port = call.getOptionValue('--dport --dports --destination-port')?.text;
  const peer =
    call.getOptionValues('-s -d --source --destination --match-set').some(({ text }) => !text.endsWith('/0')) &&
    !call.operandText.includes('!');
  const takesSsh = port
    ? SSH_PORT_PATTERN.test(port)
    : !/icmp|udp/.test(call.getOptionValue('-p --protocol')?.text ?? '');
  const deletes = call.hasOption('-D --delete');
  const blocks =
    !deletes &&
    /^(DROP|REJECT)$/.test(target) &&
    takesSsh &&
    !peer &&
    !/INVALID/.test(call.getOptionValue('--state --ctstate')?.text ?? '');
  const closes = deletes && target === 'ACCEPT' && SSH_PORT_PATTERN.test(port ?? '');
  if ((blocks || closes) && /^(IN|OUT)PUT$/.test(chain))
    call.reportEffect(
      ['connectivityLoss', 'block', 'chain', { object: 'traffic in chain' }],
      [call.createImpliedWord(chain)],
    );
  if (call.hasOption('-P --policy'))
    call.reportEffect(
      /DROP|REJECT/.test(call.operandText)
        ? ['connectivityLoss', 'drop', 'chain', { target: '-P --policy', object: 'by default in chain' }]
        : ['change', 'set', 'chain', { target: '-P --policy', object: 'the policy of chain' }],
    );
}

const createUfwRule = (blocks: boolean): CommandRule => ({
  analyze(call) {
    const all = SSH_PORT_PATTERN.test(call.operandText) && !/from \d/.test(call.operandText);
    const disconnects = blocks
      ? all || /^(in |out )?(on \S+|from any|to any)$/.test(call.operandText)
      : all && /^(allow|limit)/.test(call.operandText);
    call.reportEffect(
      disconnects
        ? ['connectivityLoss', 'block', 'firewall', { object: 'SSH in the firewall' }]
        : ['change', 'modify', 'firewall'],
    );
  },
});

function analyzeNft(call: CommandInvocation): void {
  for (const command of call.operandText.split(/[;\n]/).map((text) => text.trim())) {
    if (/^(list|describe|get|monitor)\b|^}?$/.test(command)) continue;
    const drops = /\b(drop|reject)\b/.test(command) && !/[sd]addr|dport (?!22\b|ssh)/.test(command);
    call.reportEffect(
      /^(flush (ruleset|table|chain)|(delete|destroy) (table|chain))/.test(command) || drops
        ? ['connectivityLoss', 'drop', 'firewall', { verb: 'drops or blocks', object: 'with firewall rules' }]
        : ['change', 'modify', 'firewall'],
    );
  }
}

function analyzeFirewalld(call: CommandInvocation): void {
  for (const { name, value, word } of call.options) {
    const text = value?.text ?? call.operandText;
    if (/^--((list|get|query|info)-[a-z-]+|state|zone|permanent|direct|policy|check-config|quiet)$/.test(name))
      continue;
    const disconnects =
      /^--(panic-on|complete-reload|reset-to-defaults)$/.test(name) ||
      (/^--remove-/.test(name) && SSH_PORT_PATTERN.test(text)) ||
      (/^--set-(default-zone|target)$/.test(name) && /drop|block|reject/i.test(text));
    call.reportEffect(
      disconnects
        ? ['connectivityLoss', 'block', 'setting', { object: 'traffic with option' }]
        : ['change', 'modify', 'setting', { object: 'the firewall with option' }],
      [word],
    );
  }
}

export const table: RuleTable = {
  'iptables ip6tables iptables-legacy iptables-nft ebtables arptables': {
    flags:
      '-nvxw46 -tjpsdiom= --numeric --verbose --exact --line-numbers --line --wait --table= --jump= --protocol= --source= --destination= --dport= --dports= --destination-port= --state= --ctstate= --match-set=',
    effectByOption: {
      '-L -S -C -V --list --list-rules --check': 'readOnly',
      '-F --flush': ['connectivityLoss', 'flush', 'firewall'],
      '-X --delete-chain': ['change', 'delete', 'chain', 'operands'],
      '-Z --zero': ['change', 'reset', 'firewall', { verb: 'zeroes', object: 'firewall counters' }],
      '-A= -I= -R= -D= -N= -P= -E= --append= --insert= --replace= --delete= --new-chain= --policy=': [
        'change',
        'modify',
        'chain',
        'optionValue',
      ],
    },
    analyze: (call) => (call.options.length > 0 ? analyzeIptables(call) : call.reportUnknown('no command given')),
  },
  'iptables-save ip6tables-save': createReadOnlyRule('-c -t= -f> --counters --table= --file>'),
  'iptables-restore ip6tables-restore': {
    dryRunOptions: '-t --test',
    effect: ['connectivityLoss', 'replace', 'firewall'],
  },
  nft: {
    flags: '-anjstyNS --handle --numeric --json --stateless --terse',
    dryRunOptions: '-c --check',
    effectByOption: {
      '-f= --file=': ['connectivityLoss', 'load', 'file', { target: 'optionValue', object: 'the firewall from file' }],
      '-i': ['externalCode', 'open', 'shell', { object: 'a prompt' }],
    },
    analyze: analyzeNft,
  },
  ufw: {
    flags: '-f --force',
    dryRunOptions: '--dry-run',
    subcommands: {
      'status|show|version|app (list|info)': 'readOnly',
      'enable|default (deny|reject)': ['connectivityLoss', 'start', 'firewall', { object: 'blocking in the firewall' }],
      'reset|disable': ['exposure', 'disable', 'firewall', { verb: 'turns off' }],
      '(insert \\d+ |prepend )?(deny|reject)': createUfwRule(true),
      delete: createUfwRule(false),
      'allow|limit|reload|logging|route|default allow|(insert \\d+|prepend) allow': ['change', 'modify', 'firewall'],
    },
  },
  'firewall-cmd firewall-offline-cmd': {
    flags: '* --state --permanent --direct --list-all --reload --panic-on',
    analyze: analyzeFirewalld,
  },
  ipset: {
    flags: '-ntLq -o=',
    effect: ['unknown', 'modify', 'firewall', { object: 'address sets' }],
    effectByOption: { '-L': 'readOnly' },
    subcommands: {
      'list|test|save': 'readOnly',
      'flush|destroy': ['connectivityLoss', 'empty', 'addressSet', { target: 'operands', object: 'set' }],
      'add|del|create': ['change', 'modify', 'addressSet', { target: 'first', object: 'set' }],
    },
  },
  conntrack: {
    flags:
      '-n -psdo= --dport= --sport= --state= --src= --dst= --orig-src= --orig-dst= --orig-port-dst= --orig-port-src= --reply-src= --proto= --src-nat --dst-nat',
    effectByOption: {
      '-L -S -C -G -E --dump --stats --count': 'readOnly',
      '-F --flush': ['connectivityLoss', 'clear', 'connection', { verb: 'forgets', object: 'every connection' }],
      '-D --delete': ['change', 'clear', 'connection', { verb: 'forgets', object: 'connections' }],
    },
    nonTerminating: '-E',
  },
  'fail2ban-client': {
    subcommands: {
      'status|get|ping|banned|version': 'readOnly',
      'set|unban|reload|start|stop|restart': ['change', 'modify', 'firewall', { object: 'bans' }],
    },
  },
  pfctl: {
    flags: '-v',
    effectByOption: { '-s=': 'readOnly', '-F= -f= -e -d': ['connectivityLoss', 'replace', 'firewall'] },
  },
};

export const examples = `
read-only iptables -t nat -nvL --line-numbers
read-only nft -a list ruleset
read-only firewall-cmd --get-active-zones
read-only fail2ban-client status sshd
low iptables -A INPUT -p tcp --dport 443 -j ACCEPT
low iptables -A INPUT -p tcp --dport 3306 -j DROP
low ufw deny from 203.0.113.7
low nft add rule inet filter input tcp dport 80 accept
high iptables -P INPUT DROP
high iptables -I INPUT -p tcp --dport 22 -j REJECT
high nft 'list ruleset; flush ruleset'
high ufw delete allow 22/tcp
high firewall-cmd --panic-on`;
