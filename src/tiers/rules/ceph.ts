import { createReadOnlyRule, type RuleTable } from '../rule.ts';

const CEPH_OPTIONS = '-fp= --format= --cluster= --id= --name= --pool= -m@';

export const table: RuleTable = {
  ceph: createReadOnlyRule(
    `${CEPH_OPTIONS} -swv --status --watch --daemon-type= --daemon_type= --service-name= --service_name= --hostname= --export --refresh --wide -o> --out-file>`,
    {
      nonTerminating: '-w --watch',
      printsFileContents: true,
      effectByOption: {
        '--yes-i-really-mean-it --yes-i-really-really-mean-it': [
          'dataLoss',
          'override',
          'configuration',
          { object: 'a safety check of Ceph' },
        ],
      },
      subcommands: {
        'auth (ls|list|get|get-key|print-key|export|get-or-create)|config-key (get|dump)': [
          'credentialAccess',
          'print',
          'key',
          { object: 'Ceph keys' },
        ],
        [`(daemon|tell) \\S+ (help|version|status|mon_status|ops|perf (dump|schema)|config (show|diff|get)|(session|client) ls|
        dump_(ops_in_flight|blocked_ops|historic_(slow_)?ops|mempools|osd_network))`]: 'readOnly',
        'osd pool set \\S+ (min_)?size 1': [
          'dataLoss',
          'modify',
          'pool',
          { verb: 'leaves', object: 'one copy of the data in a pool' },
        ],
        [`status|health|df|versions?|fsid|quorum_status|report|progress|features|time-sync-status|log last|node ls|
        (mon|mgr|mds|fs|osd|pg) (stat|status|dump|ls|versions|metadata|get|services|module ls)|config (dump|get|show)|
        osd (tree|df|perf|find|map|lspools|utilization|blocked-by|ok-to-stop|safe-to-destroy|getcrushmap|info|blocklist ls)|
        osd pool (ls|stats|get|get-quota|autoscale-status|application get)|osd crush (tree|dump|rule (ls|list|dump)|class ls)|osd erasure-code-profile (ls|get)|
        pg (dump_stuck|map|ls-by-\\w+|[\\da-f.]+ (query|list_unfound))|crash (ls|ls-new|info|stat)|balancer status|device (ls|info|get-health-metrics)|
        orch (ps|ls|status|host ls|device ls|upgrade status)|fs (volume|subvolume) ls`]: 'readOnly',
        'osd pool (delete|rm)': ['dataLoss', 'delete', 'pool', 'first'],
        'osd (purge|destroy|rm|lost|crush (remove|rm))|orch (osd rm|device zap|rm|host rm|daemon rm)|mon (remove|rm)': [
          'dataLoss',
          'remove',
          'member',
          'first',
        ],
        'fs (rm|reset|(sub)?volume rm)|pg \\S+ mark_unfound_lost|osd force-create-pg': [
          'dataLoss',
          'discard',
          'resource',
          { target: 'first', object: 'data in resource' },
        ],
        'osd (pause|set pause)|fs fail': ['outage', 'stop', 'storage', { object: 'all storage traffic' }],
        'auth (del|rm)': ['lockout', 'delete', 'key', 'operands'],
        'osd (in|out|down|set|unset|reweight\\S*|pool (create|set \\S+ \\S+ \\S+)|(add|rm)-no\\w+|(un)?set-\\S+|crush reweight)|pg (repair|scrub|deep-scrub)|config set|crash archive(-all)?':
          ['change', 'modify', 'cluster', { object: 'the Ceph cluster' }],
      },
    },
  ),
  rbd: {
    flags: `${CEPH_OPTIONS} -la --long --all`,
    subcommands: {
      'ls|list|info|du|status|showmapped|children|(snap|trash|lock|device) (ls|list)|mirror \\w+ status': 'readOnly',
      'rm|remove|(snap|trash) (rm|remove|purge|rollback|revert)': [
        'dataLoss',
        'delete',
        'image',
        { target: 'operands', verb: 'deletes or rolls back' },
      ],
      resize: {
        effect: ['change', 'resize', 'image', 'operands'],
        effectByOption: { '--allow-shrink': ['dataLoss', 'shrink', 'image', 'first'] },
      },
    },
  },
  rados: {
    flags: CEPH_OPTIONS,
    subcommands: {
      'df|ls|lspools|stat|list-inconsistent-\\w+': 'readOnly',
      'rm|rmpool|purge|cleanup': ['dataLoss', 'delete', 'object', 'first'],
    },
  },
  'radosgw-admin': {
    flags: '--bucket= --uid=',
    subcommands: {
      'bucket (list|stats)|user (list|stats)|sync status': 'readOnly',
      'user info': ['credentialAccess', 'print', 'key', { object: 'access keys' }],
      '(bucket|user|object) rm': ['dataLoss', 'delete', 'resource', { target: '--bucket --uid', object: '$1' }],
    },
  },
  'ceph-volume cephadm': {
    subcommands: {
      'lvm list|inventory|ls|version': 'readOnly',
      'lvm (zap|create|prepare|batch)|rm-cluster|rm-daemon|zap-osds': ['dataLoss', 'wipe', 'device', 'operands'],
      shell: {
        optionsEnd: 0,
        effect: ['change', 'start', 'container'],
        analyze: (call) => call.analyzeNestedCommand(call.operands),
      },
    },
  },
};

export const examples = `
read-only ceph -s
read-only ceph osd df tree -f json
read-only rbd -p volumes ls -l
low ceph osd set noout
low ceph auth get client.admin
high ceph osd purge 3
high rbd snap purge volumes/a
read-only ceph daemon osd.0 dump_historic_ops
low ceph health mute OSD_DOWN
low ceph progress clear
low ceph osd pool set volumes size 3
high ceph osd pool set volumes size 1`;
