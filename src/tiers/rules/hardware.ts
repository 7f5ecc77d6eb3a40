import { createAlwaysSafeRule, createReadOnlyRule, createWrapperRule, type RuleTable } from '../rule.ts';

export const table: RuleTable = {
  cpupower: {
    flags: '-c=',
    subcommands: {
      '(frequency|idle)-info|info': 'readOnly',
      '(frequency|idle)-set|set': ['change', 'tune', 'device', { object: 'the processors' }],
    },
  },
  'arc_summary lsinitramfs lsinitrd': createReadOnlyRule('-l'),
  'ras-mc-ctl': createReadOnlyRule('--summary --errors --error-count --status --layout'),
  'edac-util ibstat ibv_devinfo lsdev': createAlwaysSafeRule('-lsv'),
  bootctl: createReadOnlyRule('--no-pager', {
    subcommands: {
      'status|list|is-installed': 'readOnly',
      remove: ['outage', 'remove', 'bootloader', { object: 'the boot loader' }],
    },
  }),
  mokutil: { effectByOption: { '--sb-state --list-enrolled': 'readOnly' } },
  dkms: {
    subcommands: {
      status: 'readOnly',
      'build|install|autoinstall|remove': ['change', 'subcommand', 'module', 'operands'],
    },
  },
  multipathd: {
    subcommands: { 'show|list': 'readOnly', reconfigure: ['change', 'reload', 'filesystem', { object: 'path maps' }] },
  },
  sensors: createReadOnlyRule('-Afju', {
    effectByOption: { '-s --set': ['change', 'set', 'device', { object: 'sensor limits' }] },
  }),
  lscpu:
    createAlwaysSafeRule(`-BJVabchxy -s= -Cep? --all --online --bytes --caches? --offline --json --extended? --parse? --sysroot= --hex
    --physical --output-all`),
  'lspci lsusb': createAlwaysSafeRule('-vnkmtDx -sd='),
  lshw: createReadOnlyRule('-short -json -businfo -sanitize -quiet -numeric -class= -C= -c=', { style: 'words' }),
  dmidecode: createReadOnlyRule('-qu -ts= --type= --string= --quiet --dump-bin>'),
  'nvidia-smi': createReadOnlyRule(
    '-L -q -x -i= -d= -l= --id= --list-gpus --query --display= --query-gpu= --query-compute-apps= --format= --loop=',
    {
      style: 'words',
      subcommands: { 'dmon|pmon': createReadOnlyRule('-s= -c='), topo: createReadOnlyRule('-m') },
      effectByOption: {
        '-r --gpu-reset': ['outage', 'reset', 'device', { object: 'a GPU' }],
        '-pl= -pm=': ['change', 'tune', 'device', { object: 'a GPU' }],
      },
      nonTerminating: '-l --loop',
    },
  ),
  ipmitool: {
    flags: '-vc -IUPL= -H@',
    subcommands: {
      '(chassis )?power status|chassis status|sel (e?list|info)|(lan|fru) print|mc info|user list': 'readOnly',
      'sensor|sdr|fru': createReadOnlyRule('', { subcommands: { 'e?list|type|get|print': 'readOnly' } }),
      '(chassis )?power (off|cycle|reset|soft)': ['outage', 'shutDown', 'host', { verb: 'cuts', object: 'the power' }],
      raw: ['outage', 'send', 'command', { object: 'a raw command to the controller' }],
      'sel clear': ['dataLoss', 'clear', 'log', { object: 'the event log' }],
    },
  },
  'lstopo-no-graphics': createReadOnlyRule('--no-io --of= -p -l', {
    effectWithOperands: ['change', 'overwrite', 'path', 'operands'],
  }),
  turbostat: createWrapperRule('-S -in= --quiet --Summary --interval= --num_iterations= --show='),
  mcelog: { effectByOption: { '--client': 'readOnly' } },
  grubby: {
    effect: ['change', 'modify', 'bootloader', { object: 'boot entries' }],
    effectByOption: {
      '--default-kernel --default-index --default-title --info=': 'readOnly',
      '--remove-kernel=': ['outage', 'remove', 'bootloader', { target: 'optionValue', object: 'boot entry' }],
    },
  },
};

export const examples = `
read-only cpupower frequency-info
read-only multipathd show paths
low cpupower frequency-set -g performance
high bootctl remove
high megacli -CfgLdDel -L0 -a0
high ntfsclone --overwrite /dev/sdb1 saved.img
high racadm serveraction poweroff
high ipmitool chassis power cycle
low sensors -s`;
