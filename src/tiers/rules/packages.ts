import type { CommandInvocation } from '../command-invocation.ts';
import type { EffectSpec } from '../effect-spec.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const REMOTE_ACCESS_PACKAGES =
  /^(openssh(-server)?|ssh|sudo|network-?manager|netplan\.io|ifupdown|iproute2?|(lib)?pam\S*)$/i;
const ESSENTIAL_PACKAGES =
  /^(systemd(-sysv)?|libc6|glibc|musl|bash|coreutils|apt|dpkg|rpm|dnf|yum|python3?(-minimal)?|grub\S*|kernel|linux-(image-)?generic|linux|util-linux|openssl(-libs)?|lvm2)$|^(linux-image-?|kernel-?)?\*$/;
const STATEFUL_PACKAGES = /^(postgresql|mysql|mariadb|mongodb|redis|elasticsearch|docker|containerd|etcd)/;

function analyzePackageRemoval(call: CommandInvocation): void {
  const purges = call.hasOption('--purge -P') || call.subcommands.at(-1)?.text === 'purge';
  if (call.operands.length === 0) call.reportEffect(['change', 'remove', 'package', { object: 'unused packages' }]);
  for (const word of call.operands) {
    const name = word.text.replace(/(?<=\w)-?\*$/, '');
    const essential =
      ESSENTIAL_PACKAGES.test(word.text) ||
      ESSENTIAL_PACKAGES.test(name) ||
      /uname -r/.test(name) ||
      call.hasOption('--allow-remove-essential --force-remove-essential --nodeps');
    const risk = REMOTE_ACCESS_PACKAGES.test(name)
      ? 'lockout'
      : essential
        ? 'outage'
        : purges && STATEFUL_PACKAGES.test(name)
          ? 'dataLoss'
          : 'change';
    call.reportEffect([risk, 'remove', 'package'], [word]);
  }
}

const removeRule: CommandRule = { analyze: analyzePackageRemoval };
const INSTALL_EFFECT: EffectSpec = ['change', 'install', 'package', 'operands'];
const UPGRADE_EFFECT: EffectSpec = ['change', 'upgrade', 'package', 'operands'];

const aptRule: CommandRule = {
  supportsHelp: true,
  flags:
    '-qyaV -t= --quiet --yes --installed --upgradable --upgradeable --all-versions --manual-installed --names-only --full --purge --no-recommends --recurse',
  dryRunOptions: '-s --simulate --dry-run --just-print',
  effectByOption: {
    '-o= -c= --option=': ['change', 'override', 'setting', { target: 'optionValue', object: 'apt setting' }],
  },
  subcommands: {
    'list|show|showpkg|showsrc|search|policy|r?depends|madison|pkgnames|stats|showhold|showauto|showmanual|why|dump':
      'readOnly',
    'install|reinstall|build-dep': INSTALL_EFFECT,
    'upgrade|(dist|full|safe)-upgrade': UPGRADE_EFFECT,
    'remove|purge|autoremove|autopurge': removeRule,
    update: ['change', 'refresh', 'package', { object: 'package lists' }],
    'clean|autoclean': ['change', 'empty', 'cache', { object: 'the package cache' }],
    'hold|unhold|download': ['change', 'subcommand', 'package', 'operands'],
  },
};

export const table: RuleTable = {
  'apt apt-get apt-cache apt-mark apt-config apt-file aptitude': aptRule,
  'dpkg dpkg-query dpkg-deb': {
    flags: '-f= --showformat= --no-pager -rP --remove --purge',
    effectByOption: {
      '-lLsSpWVCcI --list --listfiles --status --search --show --verify --audit --contents --info --get-selections --print-architecture --print-foreign-architectures --compare-versions':
        'readOnly',
      '-i --install --unpack': INSTALL_EFFECT,
      '--configure': ['change', 'configure', 'package', 'operands'],
    },
    analyze: (call) =>
      call.hasOption('-r -P --remove --purge')
        ? analyzePackageRemoval(call)
        : call.options.length === 0 && call.reportUnknown('no action given'),
  },
  'dpkg-reconfigure': ['change', 'configure', 'package', 'operands'],
  'add-apt-repository apt-key yum-config-manager': ['change', 'modify', 'package', { object: 'package sources' }],
  'do-release-upgrade': {
    effect: ['outage', 'upgrade', 'package', { object: 'the whole system' }],
    effectByOption: { '-c': ['remoteAccess', 'check', 'release', { object: 'for a release' }] },
  },
  debsums: createReadOnlyRule('-acels'),
  needrestart: {
    flags: '-bklq -r=',
    analyze: (call) =>
      call.getOptionValue('-r')?.text === 'l' ||
      call.reportEffect(['change', 'restart', 'service', { object: 'outdated services' }]),
  },
  'pro ua subscription-manager': { subcommands: { 'status|security-status|identity|version': 'readOnly' } },
  'dnf yum microdnf tdnf': {
    supportsHelp: true,
    flags:
      '-qvyC --quiet --cacheonly --showduplicates --installed --available --all --security --enablerepo= --disablerepo= --repo= --upgrades --updates --enabled --disabled --extras --recent',
    dryRunOptions: '--assumeno',
    subcommands: {
      'list|info|search|provides|whatprovides|repolist|repoinfo|deplist|updateinfo|(module|group|versionlock) (list|info)':
        'readOnly',
      repoquery: createReadOnlyRule('-l --list --requires --whatrequires= --whatprovides='),
      'needs-restarting': createReadOnlyRule('-rs'),
      history: createReadOnlyRule('', {
        subcommands: {
          'list|info': 'readOnly',
          'undo|redo|rollback': ['change', 'replay', 'package', { target: 'operands', object: 'transaction' }],
        },
      }),
      '(re|local|group)?install': INSTALL_EFFECT,
      'update|upgrade|distro-sync': UPGRADE_EFFECT,
      downgrade: ['change', 'downgrade', 'package', 'operands'],
      'remove|erase|autoremove': removeRule,
      'clean|makecache|check-update': ['change', 'refresh', 'cache', { object: 'the package cache' }],
    },
  },
  'needs-restarting': createReadOnlyRule('-rs'),
  rpm: {
    flags:
      '-qVKaflicdRpvseUFh --query --verify --checksig --all --file --list --info --last --changelog --scripts --requires --provides --whatrequires --whatprovides --configfiles --qf= --queryformat= --erase --nodeps',
    dryRunOptions: '--test',
    analyze(call) {
      if (call.hasOption('-e --erase')) analyzePackageRemoval(call);
      else if (!call.hasOption('-q -V -K --query --verify --checksig') || call.hasOption('-U -F'))
        call.reportEffect(INSTALL_EFFECT);
      // Macros can run commands, and a package can be a URL.
      else if (call.args.some(({ text }) => /%\(|%\{lua|:\/\//.test(text)))
        call.reportUnknown('may run a macro or fetch');
    },
  },
  zypper: {
    flags: '-nqis --non-interactive --installed-only --details',
    subcommands: {
      'se|search|if|info|lr|repos|lu|list-updates|lp|list-patches|ps|packages': 'readOnly',
      'in|install': INSTALL_EFFECT,
      'up|update|dup|patch': UPGRADE_EFFECT,
      'rm|remove': removeRule,
    },
  },
  apk: {
    flags: '-vqaeLI --installed --no-cache',
    subcommands: {
      'info|list|search|policy|version|stats': 'readOnly',
      add: INSTALL_EFFECT,
      'upgrade|update': UPGRADE_EFFECT,
      del: removeRule,
    },
  },
  pacman: {
    flags: '-QRSsiloeqkdtmnuy',
    analyze: (call) =>
      call.hasOption('-R')
        ? analyzePackageRemoval(call)
        : (call.hasOption('-Q') && !call.hasOption('-S -y')) || call.reportEffect(INSTALL_EFFECT),
  },
  'snap flatpak': {
    supportsHelp: true,
    flags: '--all',
    subcommands: {
      'list|info|services|changes|connections|version': 'readOnly',
      logs: createReadOnlyRule('-f -n=', { nonTerminating: '-f' }),
      install: INSTALL_EFFECT,
      'refresh|update': UPGRADE_EFFECT,
      'remove|uninstall': {
        effect: ['change', 'remove', 'package', 'operands'],
        effectByOption: {
          '--purge': ['dataLoss', 'remove', 'package', { target: 'operands', object: 'with its data package' }],
        },
      },
      'start|stop|restart|revert': ['change', 'subcommand', 'package', 'operands'],
    },
  },
  brew: {
    flags: '--versions --cask --formula',
    subcommands: {
      'list|ls|info|leaves|deps|config|services list': 'readOnly',
      'install|reinstall': INSTALL_EFFECT,
      'upgrade|update': UPGRADE_EFFECT,
      'uninstall|remove': ['change', 'remove', 'package', 'operands'],
    },
  },
  'pip pipx': {
    supportsHelp: true,
    flags: '-vV',
    effect: 'readOnly',
    subcommands: {
      'list|show|freeze|check|cache (dir|info)': createReadOnlyRule(
        '-fl --format= --user --local --files --all --not-required',
        {
          effectByOption: {
            '-o --outdated': ['remoteAccess', 'query', 'package', { verb: 'asks', object: 'the package index' }],
          },
        },
      ),
      install: { flags: '-rcie= --index-url=', effect: INSTALL_EFFECT },
      uninstall: ['change', 'remove', 'package', 'operands'],
      'cache purge': ['change', 'empty', 'cache', { object: 'the package cache' }],
    },
  },
  'npm pnpm yarn': {
    flags: '-gv --global --json --depth= --all',
    effectByOption: { '-v': 'readOnly' },
    subcommands: {
      'ls|list|root|prefix|why|explain': 'readOnly',
      'config get (registry|prefix|cache)': 'readOnly',
      'i|install|ci|add|update': INSTALL_EFFECT,
      'uninstall|remove|rm|prune|cache': ['change', 'remove', 'package', 'operands'],
      'run|start|test|exec': ['externalCode', 'run', 'script', 'first'],
      unpublish: ['dataLoss', 'revoke', 'package', { target: 'operands', verb: 'withdraws' }],
    },
  },
  'gem cargo conda composer': {
    flags: '--local',
    subcommands: {
      'list|info|show': 'readOnly',
      'install|update': INSTALL_EFFECT,
      'uninstall|remove': ['change', 'remove', 'package', 'operands'],
    },
  },
  go: {
    subcommands: { 'version|env': 'readOnly' },
    effectWithOperands: ['externalCode', 'build', 'code', { verb: 'builds or runs', object: 'Go code' }],
  },
  'update-alternatives alternatives': {
    effect: ['change', 'switch', 'setting', { target: 'first', verb: 'switches', object: 'alternative' }],
    effectByOption: { '--display --list --query --get-selections': 'readOnly' },
  },
};

export const examples = `
read-only dpkg -S /bin/ls
read-only dpkg-query -W -f='\${Version}' bash
read-only sudo apt list --upgradable
read-only apt-config dump
read-only rpm -qa --last
read-only dnf history info 12
low apt-get install -y nginx
low apt remove nginx
low apt-get -o APT::Update::Pre-Invoke::=id list
low rpm -ivh x.rpm
low npm run build
high dnf remove -y systemd
high rpm -e --nodeps glibc
high apt purge 'postgresql*'
high dpkg -P sudo`;
