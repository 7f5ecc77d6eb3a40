import { type CommandRule, createAlwaysSafeRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const createFilesystemCheckRule = (flags: string): CommandRule => ({
  flags,
  effect: ['change', 'check', 'device', { target: 'operands', verb: 'checks and may repair' }],
  effectByOption: {
    '-y -p -a -L --repair': [
      'dataLoss',
      'rewrite',
      'device',
      { target: 'operands', object: 'damaged parts of device' },
    ],
  },
  dryRunOptions: '-n -N',
});

export const table: RuleTable = {
  lsblk:
    createAlwaysSafeRule(`-ADJMOPSVabdfhilmnprstyz -EIeowx= -T? --noempty --discard --dedup= --include= --json --merge --output-all
    --pairs --scsi --tree? --all --bytes --nodeps --exclude= --fs --ascii --list --perms --noheadings --output=
    --paths --raw --inverse --topology --width= --sort= --shell --zoned --sysroot=`),
  blkid: createReadOnlyRule('-pikl -ostLU= --label= --uuid= --output= --match-tag= --probe'),
  findmnt: createAlwaysSafeRule(
    `-F< --tab-file< -ACDJPRUVabcefhiklmnrsuvxy -MNOSTdotw= -p? --fstab --mtab --kernel --poll? --timeout= --all
    --ascii --bytes --nocanonicalize --canonicalize --df --direction= --evaluate --first-only --invert --json --list
    --task= --noheadings --options= --output= --output-all --pairs --pseudo --shadowed --submounts --raw --real
    --source= --target= --tree --mountpoint= --types= --uniq --notruncate --nofsroot --shell --verify --verbose
    --vfs-all`,
    { nonTerminating: '-p --poll' },
  ),
  'mountpoint findfs': createAlwaysSafeRule('-qdx'),
  'lsscsi e2freefrag xfs_info nfsstat nfsiostat mountstats repquota quota':
    createAlwaysSafeRule('-acgilmnrstuvwHLo234'),
  dumpe2fs: createAlwaysSafeRule('-hbfgx'),
  mount: {
    flags: '-lv -toOLU= --types= --options=',
    effect: 'readOnly',
    effectWithOperands: ['change', 'mount', 'filesystem', 'last'],
    effectByOption: { '-a --all -L= -U=': ['change', 'mount', 'filesystem', { object: 'what is in fstab' }] },
    analyze: (call) =>
      call.getOptionValues('-o --options').some(({ text }) => /\bremount\b/.test(text) && /\bro\b/.test(text)) &&
      call.reportEffect(['outage', 'stop', 'filesystem', { target: 'last', object: 'writes to filesystem' }]),
  },
  umount: {
    flags: '-t=',
    effect: ['change', 'unmount', 'filesystem', 'operands'],
    effectByOption: {
      '-a --all': ['outage', 'unmount', 'filesystem', { object: 'every filesystem' }],
      '-f --force': ['outage', 'unmount', 'filesystem', { target: 'operands', verb: 'forces off' }],
    },
    analyze: (call) =>
      /^\/(usr|var|boot|home)?$/.test(call.operandText) &&
      call.reportEffect(['outage', 'unmount', 'filesystem', 'operands']),
  },
  swapon: {
    flags: '--noheadings --bytes --raw',
    effect: 'readOnly',
    effectWithOperands: ['change', 'enable', 'swap', 'operands'],
    effectByOption: { '-s --summary --show?': 'readOnly', '-a --all': ['change', 'enable', 'swap'] },
  },
  swapoff: ['change', 'disable', 'swap', 'operands'],
  'mkfs mke2fs mkswap mkdosfs mkntfs newfs': {
    flags: '-V -tLbmEOiINUT= --type= --label=',
    analyze: (call) =>
      call.argumentText === '-V' ||
      call.reportEffect(
        call.name === 'mkswap' && /swap/.test(call.operandText) && !call.operandText.includes('/dev/')
          ? ['change', 'format', 'file', 'last']
          : ['dataLoss', 'format', 'device', 'last'],
      ),
  },
  blkdiscard: ['dataLoss', 'erase', 'device', 'operands'],
  wipefs: createReadOnlyRule('-pJi -Ot= --json', {
    effectByOption: {
      '-a --all -o= --offset=': [
        'dataLoss',
        'erase',
        'device',
        { target: 'operands', object: 'the signatures on device' },
      ],
    },
    dryRunOptions: '-n --no-act',
  }),
  'fdisk gdisk cfdisk': {
    flags: '-u? -o= --bytes',
    effect: ['dataLoss', 'partition', 'device', { target: 'operands', verb: 'repartitions' }],
    effectByOption: { '-l --list -x': 'readOnly' },
  },
  sfdisk: {
    effect: ['dataLoss', 'partition', 'device', { target: 'first', verb: 'repartitions' }],
    effectByOption: { '-l --list -d --dump -J --json -s --show-size -F --list-free -V --verify': 'readOnly' },
    dryRunOptions: '-n --no-act',
  },
  sgdisk: {
    analyze: (call) =>
      (call.options.every(({ kind }) => kind !== undefined) && call.options.length > 0) ||
      call.reportEffect(['dataLoss', 'partition', 'device', { target: 'last', verb: 'repartitions' }]),
    flags: '-pvO -i= -b> --print --verify --info= --backup>',
  },
  parted: {
    flags: '-lsmj -a= --list --script --machine --json --align=',
    analyze(call) {
      if (call.hasOption('-l --list') && call.operands.length === 0) return;
      if (!/^\S+( unit \w+| print( (free|all|devices|list))?| p| align-check \w+ \d+)+$/.test(call.operandText))
        call.reportEffect(['dataLoss', 'partition', 'device', { target: 'first', verb: 'repartitions' }]);
    },
  },
  'growpart xfs_growfs': {
    dryRunOptions: '-N -n --dry-run',
    effect: ['change', 'resize', 'filesystem', { target: 'first', verb: 'grows' }],
  },
  resize2fs: {
    effectByOption: { '-M': ['dataLoss', 'shrink', 'filesystem', 'first'], '-P': 'readOnly' },
    analyze: (call) =>
      call.hasOption('-P') ||
      call.reportEffect(
        call.operands.length > 1
          ? ['dataLoss', 'shrink', 'filesystem', { target: 'first', verb: 'may shrink' }]
          : ['change', 'resize', 'filesystem', { target: 'first', verb: 'grows' }],
      ),
  },
  'partprobe partx kpartx rescan-scsi-bus': ['change', 'scan', 'partition', { verb: 'rereads' }],
  'fsck e2fsck': createFilesystemCheckRule('-fv -t='),
  xfs_repair: createFilesystemCheckRule('-v'),
  tune2fs: {
    flags: '-mrLUOcie=',
    analyze: (call) =>
      (call.hasOption('-l') && call.options.length === 1) ||
      call.reportEffect(['change', 'tune', 'filesystem', 'operands']),
    effectByOption: { '-l': 'readOnly' },
  },
  e2label: createReadOnlyRule('', {
    analyze: (call) => call.operands.length > 1 && call.reportEffect(['change', 'relabel', 'device', 'first']),
  }),
  debugfs: {
    flags: '-R=',
    effect: ['unknown', 'read', 'device', { target: 'operands', verb: 'inspects' }],
    effectByOption: { '-w': ['dataLoss', 'rewrite', 'device', 'operands'] },
  },
  badblocks: {
    effect: ['change', 'scan', 'device', 'first'],
    effectByOption: { '-w': ['dataLoss', 'overwrite', 'device', 'first'] },
  },
  fstrim: {
    dryRunOptions: '-n --dry-run',
    effect: ['change', 'discard', 'filesystem', { target: 'operands', verb: 'trims' }],
  },
  fsfreeze: {
    effect: ['outage', 'freeze', 'filesystem', 'operands'],
    effectByOption: { '-u --unfreeze': ['change', 'unfreeze', 'filesystem', 'operands'] },
  },
  losetup: createReadOnlyRule('-alJn -jO= --all --list --json', {
    effectWithOperands: ['change', 'attach', 'device', 'operands'],
    effectByOption: { '-d -D --detach': ['change', 'detach', 'device', 'operands'] },
  }),
  blockdev: createReadOnlyRule('--report --getsize64 --getsz --getss --getpbsz --getbsz --getro --getra', {
    effectByOption: {
      '--setro': ['outage', 'stop', 'device', { target: 'operands', object: 'writes to device' }],
      '--setrw --setra= --rereadpt --flushbufs': ['change', 'tune', 'device', 'operands'],
    },
  }),
  hdparm: createReadOnlyRule('-iICg', {
    effectByOption: {
      '--security-erase= --security-erase-enhanced= --security-set-pass= --trim-sector-ranges --write-sector= --make-bad-sector= --dco-restore':
        ['dataLoss', 'erase', 'device', 'operands'],
      '-tT': ['change', 'test', 'device', { target: 'operands', verb: 'benchmarks' }],
    },
  }),
  smartctl: createReadOnlyRule(
    '-aAcHixj -dnf= -l= --all --xall --info --health --attributes --capabilities --scan --json? --device= --log=',
    {
      effectByOption: {
        '-t= --test= -s= --smart= -X': ['change', 'test', 'device', { target: 'operands', verb: 'tests or tunes' }],
      },
      analyze: (call) =>
        call.getOptionValues('-l --log').some(({ text }) => /,.*(\d,|reset)|scttempint/.test(text)) &&
        call.reportEffect(['change', 'tune', 'device', 'operands']),
    },
  ),
  nvme: {
    flags: '-Hv -one= --output-format= --human-readable',
    subcommands: {
      'list(-subsys|-ns)?|(smart|error|fw|self-test)-log|id-(ctrl|ns)|show-regs|version': 'readOnly',
      'format|sanitize|delete-ns|detach-ns|write(-zeroes|-uncor)?': ['dataLoss', 'erase', 'device', 'first'],
      'reset|subsystem-reset|disconnect(-all)?': ['outage', 'reset', 'device', 'first'],
    },
  },
  exportfs: createReadOnlyRule('-vs', {
    effectWithOperands: ['change', 'modify', 'filesystem', { target: 'operands', object: 'export' }],
    effectByOption: {
      '-a -r': ['change', 'reload', 'filesystem', { object: 'exports' }],
      '-u': ['outage', 'revoke', 'filesystem', { target: 'operands', verb: 'withdraws', object: 'export' }],
    },
  }),
  showmount: createReadOnlyRule('-ead --exports', { operands: 'hosts' }),
  btrfs: {
    flags: '-hHTsatp --human-readable --si',
    subcommands: {
      '(fi|filesystem) (show|df|usage|du)|(sub|subvol|subvolume) (list|show)|(dev|device) (stats|usage)|(scrub|balance|replace) status|qgroup show':
        'readOnly',
      '(su|sub|subvol|subvolume) del(ete)?': [
        'dataLoss',
        'delete',
        'volume',
        { target: 'operands', object: 'subvolume' },
      ],
      '(dev|device) (remove|delete)': ['outage', 'remove', 'device', 'first'],
      check: createFilesystemCheckRule(''),
      '(scrub|balance) \\w+|(sub|subvolume) (create|snapshot)|(fi|filesystem) (resize|defragment)': [
        'change',
        'modify',
        'filesystem',
        'last',
      ],
    },
  },
  fio: {
    flags: '--filename= --rw=',
    analyze: (call) =>
      call.reportEffect(
        /^(rand)?read$/.test(call.getOptionValue('--rw')?.text ?? '') || !call.hasOption('--filename')
          ? ['change', 'test', 'device', { verb: 'benchmarks', object: 'a disk' }]
          : ['change', 'overwrite', 'path', '--filename'],
      ),
  },
  'grub-install grub2-install': [
    'outage',
    'rewrite',
    'device',
    { target: 'operands', object: 'the boot loader of device' },
  ],
  'update-grub grub-mkconfig grub2-mkconfig update-initramfs dracut mkinitcpio': [
    'change',
    'rebuild',
    'bootloader',
    { object: 'boot files' },
  ],
  efibootmgr: createReadOnlyRule('-v', {
    effectByOption: { '-B --delete-bootnum': ['outage', 'delete', 'bootloader', { object: 'a boot entry' }] },
  }),
  'ddrescue dd_rescue e2image': ['change', 'overwrite', 'path', 'second'],
  'dcfldd dc3dd': {
    noOptions: true,
    analyze: (call) => call.analyzeNestedCommand([call.createImpliedWord('dd'), ...call.operands]),
  },
  'partclone partimage': { flags: '-s< -oO>', effect: ['change', 'copy', 'partition', { object: 'a partition' }] },
  'nwipe scrub sg_format sg_sanitize zerofree': ['dataLoss', 'erase', 'device', 'last'],
  xfs_quota: createReadOnlyRule('-x -c=', {
    analyze: (call) =>
      (call.hasOption('-c') &&
        call
          .getOptionValues('-c')
          .every(({ text }) => /^(report|quota|df|free|state|print)( -[a-eg-z]+)*$/.test(text))) ||
      call.reportEffect(['change', 'modify', 'filesystem', { object: 'quotas' }]),
  }),
  'storcli storcli64 perccli perccli64 ssacli': {
    subcommands: {
      '(\\S+ ){0,4}show': createReadOnlyRule('', {
        analyze: (call) =>
          call.operandText.includes('file=') && call.reportEffect(['change', 'write', 'file', { object: 'a report' }]),
      }),
    },
  },
  diskutil: {
    subcommands: {
      'list|info|apfs list': 'readOnly',
      '(zero|random|partition)Disk|secureErase|reformat': ['dataLoss', 'erase', 'device', 'last'],
    },
  },
  xfs_db: {
    flags: '-r -c=',
    effectByOption: { '-x': ['dataLoss', 'rewrite', 'device', 'operands'] },
    analyze: (call) =>
      (call.hasOption('-r') &&
        call.hasOption('-c') &&
        call.getOptionValues('-c').every(({ text }) => /^(frag|freesp( -s)?|sb \d+|p|print)$/.test(text))) ||
      call.reportUnknown('its commands are not known'),
  },
  'megacli MegaCli MegaCli64': {
    style: 'words',
    flags: '-aALL -aAll -aall -a0 -a1 -Lall -LALL -LAll -L0 -NoLog',
    effectByOption: { '-PDList -LDInfo -LdPdInfo -AdpAllInfo -EncInfo -ShowSummary': 'readOnly' },
  },
};

export const examples = `
read-only lsblk -o NAME,SIZE,FSTYPE
read-only findmnt -T /etc
read-only sudo fdisk -l /dev/sda
read-only parted /dev/sda unit s print free
read-only smartctl -a /dev/sda
read-only wipefs /dev/sdb
read-only swapon --show
low umount /mnt/backup
low xfs_repair -n /dev/sdb1
high wipefs -af /dev/sdb
high sgdisk --zap-all /dev/sdb
high mount -o remount,ro /
high xfs_repair -L /dev/sdb1
high ddrescue -f /dev/sda /dev/sdb
high storcli /c0/v0 del force
read-only sudo xfs_db -r -c frag /dev/sdb1
high xfs_db -x /dev/sdb1
read-only sudo MegaCli64 -PDList -aALL`;
