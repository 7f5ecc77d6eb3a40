import { createReadOnlyRule, type RuleTable } from '../rule.ts';
import { isCredentialName } from '../secret-paths.ts';

/** Reads keys, unless their names indicate credentials. */
const createKeyReadRule = (flags: string) =>
  createReadOnlyRule(flags, {
    analyze(call) {
      call.findings.ungrantable = true;
      const readsAllKeys =
        /^(\/|\/registry\/?|)$/.test(call.operandText) && !call.hasOption('--keys-only --count-only -keys');
      if (
        isCredentialName(call.operandText) ||
        readsAllKeys ||
        call.operands.some((word) => word.certainty === 'unconstrained')
      )
        call.reportEffect(['credentialAccess', 'read', 'key', 'operands']);
    },
  });

const HASHICORP_OPTIONS = '-address@ -http-addr@ -format= -namespace= -detailed -verbose -json -short';

export const table: RuleTable = {
  'zkCli zookeeper-shell': {
    style: 'words',
    flags: '-server@',
    subcommands: {
      'ls|stat': 'readOnly',
      '(\\S+ )?(rmr|deleteall|delete)': ['dataLoss', 'delete', 'node', 'operands'],
    },
  },
  etcdctl: {
    supportsHelp: true,
    flags:
      '-w= --endpoints@ --cacert= --cert= --key= --user= --write-out= --cluster --hex --command-timeout= --dial-timeout=',
    subcommands: {
      'endpoint (status|health|hashkv)|(member|alarm|lease|user|role) list|snapshot status|version|cluster-health|auth status':
        'readOnly',
      get: createKeyReadRule('--prefix --keys-only --count-only --limit= --print-value-only --from-key'),
      'del|rm|rmdir': ['dataLoss', 'delete', 'key', 'first'],
      'member remove': ['outage', 'remove', 'member', 'operands'],
      'snapshot restore|compact(ion)?': ['dataLoss', 'discard', 'database', { object: 'etcd data' }],
      'auth (en|dis)able': ['lockout', 'switch', 'permission', { verb: 'switches', object: 'authentication' }],
      'snapshot save': ['change', 'overwrite', 'path', 'operands'],
      'put|defrag|alarm disarm|move-leader|member (add|update)': ['change', 'modify', 'database', { object: 'etcd' }],
    },
  },
  consul: {
    style: 'words',
    supportsHelp: true,
    flags: HASHICORP_OPTIONS,
    subcommands: {
      'members|info|version|catalog \\w+|operator autopilot (state|get-config)|intention (list|check)|operator raft list-peers':
        createReadOnlyRule('-wan -tags -service='),
      'kv get': createKeyReadRule('-recurse -keys'),
      'kv delete': ['dataLoss', 'delete', 'key', 'operands'],
      'leave|force-leave|operator raft remove-peer|snapshot restore': [
        'outage',
        'modify',
        'cluster',
        { object: 'cluster membership or state' },
      ],
      'kv put|reload|maint': ['change', 'modify', 'server', { object: 'Consul' }],
    },
  },
  nomad: {
    style: 'words',
    supportsHelp: true,
    flags: HASHICORP_OPTIONS,
    subcommands: {
      '(\\w+ )?status|server members|version|job (history|allocs|deployments)|(deployment|eval|namespace|service) list|operator raft list-peers':
        createReadOnlyRule('-stats -self -allocs -evals -all-allocs'),
      '(alloc )?logs': createReadOnlyRule('-f -stderr -tail -n= -job', {
        nonTerminating: '-f',
        printsFileContents: true,
      }),
      '(job )?stop|node drain': ['outage', 'stop', 'node', { target: 'operands', object: 'job or node' }],
    },
  },
  'vault bao': {
    style: 'words',
    supportsHelp: true,
    flags: HASHICORP_OPTIONS,
    subcommands: {
      'status|version|(secrets|auth|audit|policy) list|policy read|operator (members|key-status|raft (list-peers|autopilot state))':
        'readOnly',
      'read|list|kv (get|list)|token (lookup|create)|print|login': [
        'credentialAccess',
        'read',
        'credential',
        { target: 'first', object: 'secret' },
      ],
      'operator (seal|step-down|rekey)|(secrets|auth|audit) disable|operator raft (remove-peer|snapshot restore)|(lease|token) revoke':
        ['outage', 'lock', 'credential', { verb: 'seals or revokes', object: 'part of Vault' }],
      'delete|kv (destroy|metadata delete)|policy delete': [
        'dataLoss',
        'delete',
        'credential',
        { target: 'first', object: 'secret' },
      ],
      'write|kv (put|patch|delete|undelete)|operator unseal': [
        'change',
        'modify',
        'credential',
        { target: 'first', object: 'secret' },
      ],
    },
  },
  etcdutl: { flags: '-w= --write-out= --data-dir=', subcommands: { 'snapshot status|version': 'readOnly' } },
};

export const examples = `
read-only etcdctl member list -w table
read-only vault status
low vault kv get secret/db
read-only vault operator raft autopilot state
high etcdutl snapshot restore s.db`;
