import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const lvmReportRule = createReadOnlyRule(
  '-avm -oOS= --all --options= --sort= --select= --units= --noheadings --nosuffix --separator= --segments --reportformat= --maps --verbose -cCs --columns --short',
);

const resizeVolumeRule: CommandRule = {
  flags: '-Ll= --size= --extents=',
  dryRunOptions: '-t --test',
  analyze(call) {
    const grows = call.getOptionValue('-L -l --size --extents')?.text.startsWith('+');
    call.reportEffect(
      grows
        ? ['change', 'resize', 'volume', { target: 'first', verb: 'grows' }]
        : ['dataLoss', 'shrink', 'volume', { target: 'first', verb: 'may shrink' }],
    );
  },
};

export const table: RuleTable = {
  'lvs vgs pvs lvdisplay vgdisplay pvdisplay lvscan lvmdiskscan': lvmReportRule,
  'pvscan vgscan': createReadOnlyRule('-v', {
    effectByOption: { '--cache --mknodes': ['change', 'scan', 'volume', { verb: 'rescans', object: 'volumes' }] },
  }),
  'lvremove vgremove pvremove': { dryRunOptions: '-t --test', effect: ['dataLoss', 'delete', 'volume', 'operands'] },
  pvcreate: ['dataLoss', 'format', 'device', { target: 'operands', verb: 'initialises' }],
  lvreduce: { flags: '-Ll= --size=', effect: ['dataLoss', 'shrink', 'volume', 'operands'] },
  lvresize: resizeVolumeRule,
  'lvextend pvresize vgextend': {
    flags: '-Ll= --size= --extents=',
    effect: ['change', 'resize', 'volume', { target: 'first', verb: 'grows' }],
  },
  'lvcreate vgcreate': {
    flags: '-Lln= --size= --name=',
    effect: ['change', 'create', 'group', { target: 'first', object: 'a volume in group' }],
  },
  'lvchange vgchange': {
    flags: '-a= --activate=',
    analyze: (call) =>
      call.reportEffect(
        call.getOptionValue('-a --activate')?.text.endsWith('n')
          ? ['outage', 'disable', 'volume', { target: 'operands', verb: 'deactivates' }]
          : ['change', 'modify', 'volume', 'operands'],
      ),
  },
  lvconvert: {
    effect: ['change', 'convert', 'volume', 'operands'],
    effectByOption: {
      '--merge --mergesnapshot': ['dataLoss', 'rollBack', 'snapshot', { target: 'operands', object: 'to snapshot' }],
    },
  },
  vgreduce: {
    effect: ['change', 'shrink', 'group', 'first'],
    effectByOption: {
      '--removemissing': ['dataLoss', 'drop', 'group', { target: 'first', object: 'missing disks from group' }],
    },
  },
  vgcfgrestore: {
    effect: ['dataLoss', 'rewrite', 'group', { target: 'operands', object: 'the metadata of group' }],
    effectByOption: { '-l --list': 'readOnly' },
  },
  'pvmove lvrename vgrename vgcfgbackup': ['change', 'modify', 'volume', { target: 'operands', verb: 'rearranges' }],
  lvm: {
    optionsEnd: 0,
    analyze: (call) =>
      /^[lvp][vg]/.test(call.operandText)
        ? call.analyzeNestedCommand(call.operands)
        : call.reportUnknown('unknown subcommand'),
  },
  mdadm: {
    flags: '-vbs -ln= --verbose --brief --scan --export --level= --raid-devices= --manage',
    effectByOption: {
      '-D -E -Q --detail --examine --query --detail-platform': 'readOnly',
      '-C -B --create --build --zero-superblock': ['dataLoss', 'overwrite', 'device', 'operands'],
      '-S --stop -f --fail --set-faulty -r --remove': [
        'outage',
        'stop',
        'device',
        { target: 'first', verb: 'stops or degrades', object: 'array' },
      ],
      '-G --grow': ['dataLoss', 'resize', 'device', { target: 'first', verb: 'reshapes', object: 'array' }],
      '-a -A --add --re-add --assemble': [
        'change',
        'create',
        'device',
        { target: 'first', verb: 'assembles', object: 'array' },
      ],
    },
  },
  cryptsetup: {
    flags: '-v --verbose',
    subcommands: {
      'status|luksDump|isLuks|luksUUID': 'readOnly',
      'luksFormat|erase|luksErase|reencrypt|luksKillSlot|luksRemoveKey|luksHeaderRestore': [
        'dataLoss',
        'destroy',
        'device',
        { target: 'first', object: 'the keys of device' },
      ],
      'open|luksOpen|close|luksClose|resize|luksAddKey': ['change', 'modify', 'device', 'first'],
    },
  },
  dmsetup: {
    flags: '-c -o= --tree --target=',
    subcommands: {
      'ls|info|status|table|deps': 'readOnly',
      'remove(_all)?|wipe_table|suspend|clear': [
        'outage',
        'remove',
        'device',
        { target: 'operands', verb: 'takes away' },
      ],
    },
  },
  multipath: {
    flags: '-v=',
    effectByOption: {
      '-l -t -T': 'readOnly',
      '-F -f': ['outage', 'flush', 'filesystem', { object: 'path maps' }],
      '-r': ['change', 'reload', 'filesystem', { object: 'path maps' }],
    },
  },
  iscsiadm: {
    flags: '-mPTp= --mode=',
    effectByOption: { '-u -U= --logout --logoutall=': ['outage', 'disconnect', 'storage', { verb: 'logs out of' }] },
    analyze: (call) =>
      (/^(session|node|iface|host)$/.test(call.getOptionValue('-m --mode')?.text ?? '') && !call.hasOption('-p -T')) ||
      call.reportEffect(['change', 'modify', 'session', { object: 'iSCSI sessions' }]),
  },
  zfs: {
    supportsHelp: true,
    subcommands: {
      'list|get|holds|userspace|groupspace|diff|version': createReadOnlyRule('-Hprj -dostS='),
      destroy: { dryRunOptions: '-n', effect: ['dataLoss', 'destroy', 'dataset', 'operands'] },
      rollback: ['dataLoss', 'rollBack', 'snapshot', { target: 'operands', object: 'to snapshot' }],
      'receive|recv': {
        effect: ['change', 'import', 'dataset', { target: 'operands', verb: 'receives' }],
        effectByOption: { '-F': ['dataLoss', 'overwrite', 'dataset', 'operands'] },
      },
      'snapshot|create|clone|set|inherit|rename|mount|un?mount|hold|release|promote|send': {
        flags: '-oVi=',
        effect: ['change', 'subcommand', 'dataset', 'last'],
      },
    },
  },
  zpool: {
    subcommands: {
      'status|list|iostat|get|history|version': createReadOnlyRule('-HpvxPLgDilqrswyte -oT='),
      events: createReadOnlyRule('-vHf', { nonTerminating: '-f' }),
      'destroy|labelclear|create': {
        flags: '-oOm=',
        dryRunOptions: '-n',
        effect: ['dataLoss', 'wipe', 'pool', { target: 'first', object: 'the disks of pool' }],
      },
      'export|offline|detach|remove|split': [
        'outage',
        'remove',
        'pool',
        { target: 'first', verb: 'takes', object: 'disks from pool' },
      ],
      'add|upgrade': {
        dryRunOptions: '-n',
        effect: ['dataLoss', 'modify', 'pool', { target: 'first', verb: 'permanently changes' }],
      },
      import: createReadOnlyRule('', {
        effectWithOperands: ['change', 'import', 'pool', 'first'],
        effectByOption: {
          '-a': ['change', 'import', 'pool', { object: 'every pool' }],
          '-F -X': ['dataLoss', 'rollBack', 'pool', { target: 'first', verb: 'rewinds' }],
        },
      }),
      'scrub|trim|clear|online|replace|attach|set': ['change', 'subcommand', 'pool', 'first'],
    },
  },
};

export const examples = `
read-only lvs -a -o +devices
low lvresize -r -L +5G vg0/var
low zfs snapshot tank/db@before
low zfs destroy -nv tank/db
high lvresize -L -5G vg0/var
high zfs destroy -r tank/db
high mdadm --stop /dev/md0
high cryptsetup luksFormat /dev/sdb1
read-only zpool import
high zpool import -F tank`;
