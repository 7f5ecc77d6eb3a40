import { createReadOnlyRule, type RuleTable } from '../rule.ts';

const RESTIC_OPTIONS = '-r= --repo= --json --tag= --host= --password-file=';

export const table: RuleTable = {
  gluster: {
    subcommands: {
      '(volume|vol|v) (info|status|list|get|heal \\S+ info)|peer status|pool list': 'readOnly',
      '(volume|vol|v) (stop|delete|remove-brick)|peer detach': ['outage', 'takeDown', 'volume', 'first'],
    },
  },
  drbdadm: {
    subcommands: {
      'status|cstate|dstate|role|dump': 'readOnly',
      'create-md|wipe-md|invalidate(-remote)?': [
        'dataLoss',
        'discard',
        'resource',
        { target: 'operands', object: 'the data of resource' },
      ],
      'down|secondary|detach': ['outage', 'takeDown', 'resource', 'operands'],
    },
    effectByOption: {
      '--discard-my-data --force': ['dataLoss', 'discard', 'data', { object: 'one copy of the data' }],
    },
  },
  pcs: {
    flags: '--full --all',
    subcommands: {
      'status|(resource|stonith|cluster|quorum) status|constraint (list|config)|resource failcount show': 'readOnly',
      'cluster (stop|destroy|kill)|node standby|stonith fence|resource (delete|disable)': [
        'outage',
        'takeDown',
        'resource',
        'operands',
      ],
    },
  },
  crm_mon: createReadOnlyRule('-1Arfn --one-shot', { nonTerminating: true, terminatingOptions: '-1 --one-shot' }),
  'restic borg': {
    flags: RESTIC_OPTIONS,
    dryRunOptions: '-n --dry-run',
    subcommands: {
      'forget|prune|delete|compact|key remove': ['dataLoss', 'delete', 'backup'],
      'snapshots|list|ls|stats|info|check': ['change', 'lock', 'repository', { verb: 'locks and reads' }],
      'backup|create|restore|extract|unlock': [
        'change',
        'backUp',
        'file',
        { verb: 'backs up or restores', object: 'files' },
      ],
    },
  },
  hdfs: {
    style: 'words',
    flags: '-h -s -R -r -f',
    analyzeCommon(call) {
      for (const word of call.operands) if (/^\w+:\/\/[^/]/.test(word.text)) call.reportRemoteAccess(word);
    },
    subcommands: {
      'dfs|dfsadmin|namenode': {
        effectByOption: {
          '-ls -du -df -count -report': 'readOnly',
          '-rm -rmr -expunge -format': [
            'dataLoss',
            'delete',
            'directory',
            { target: 'operands', object: 'data in directory' },
          ],
        },
      },
    },
  },
  'corosync-quorumtool corosync-cfgtool': { effectByOption: { '-s -l': 'readOnly' } },
  targetcli: { subcommands: { ls: 'readOnly' } },
};

export const examples = `
high restic forget --keep-last 1 --prune
read-only gluster peer status
low hdfs dfs -ls hdfs://nn1.example.com/`;
