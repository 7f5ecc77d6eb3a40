import type { CommandInvocation } from '../command-invocation.ts';
import { analyzeMongoScript } from '../dialects/mongo.ts';
import { analyzeRedisCommand, analyzeRedisLines } from '../dialects/redis.ts';
import { analyzeStatements } from '../nested-code.ts';
import { createReadOnlyRule, type RuleTable } from '../rule.ts';

const REDIS_REPORT_OPTIONS =
  '--scan --bigkeys --memkeys --hotkeys --stat --latency --latency-history --latency-dist --intrinsic-latency --rdb';

function analyzeRedisCli(call: CommandInvocation): void {
  const cluster = call.getOptionValue('--cluster');
  if (call.hasOption('--eval --pipe'))
    analyzeStatements(call, [], call.getOptionValue('--eval'), (lines) => analyzeRedisLines(call, lines));
  else if (cluster) {
    if (call.operands[0]) call.reportRemoteAccess(call.operands[0]);
    if (cluster.text === 'call') analyzeRedisCommand(call, call.operands.slice(1));
    else if (!/^(check|info)$/.test(cluster.text))
      call.reportEffect(
        cluster.text === 'del-node'
          ? ['outage', 'remove', 'node', { object: 'a cluster node' }]
          : ['change', 'modify', 'cluster'],
      );
  } else if (call.operands.length > 0) analyzeRedisCommand(call, call.operands);
  else if (!call.hasOption(REDIS_REPORT_OPTIONS))
    analyzeStatements(call, [], undefined, (lines) => analyzeRedisLines(call, lines));
}

function analyzeMongoShell(call: CommandInvocation): void {
  const script = call.getOptionValue('-f --file') ?? call.operands.find(({ text }) => text.endsWith('.js'));
  for (const word of call.operands)
    if (word !== script && (/[:/.]/.test(word.text) || word.certainty === 'unconstrained'))
      call.reportRemoteAccess(word);
  analyzeStatements(call, call.getOptionValues('--eval'), script, (code) => analyzeMongoScript(call, code));
}

export const table: RuleTable = {
  'redis-cli valkey-cli keydb-cli gitlab-redis-cli': {
    flags: `-cx23 -pnasrid= -hu@ --user= --pass= --tls --cacert= --cert= --key= --insecure --raw --no-raw --csv --json --no-auth-warning --scan --pattern= --count=
      --bigkeys --memkeys --hotkeys --stat --latency --latency-history --latency-dist --intrinsic-latency= --rdb> --eval= --cluster= --pipe`,
    optionsEnd: 0,
    nonTerminating: '--stat --latency --latency-history --latency-dist',
    printsFileContents: true,
    analyze: analyzeRedisCli,
  },
  'mongosh mongo': {
    flags:
      '-upf= --quiet --eval= --file= --host@ --port= --username= --password= --authenticationDatabase= --tls --json? --norc',
    analyze: analyzeMongoShell,
  },
  'mongodump mongoexport': ['change', 'dump', 'database', { object: 'a database' }],
  'mongorestore mongoimport': {
    effect: ['change', 'load', 'dump'],
    effectByOption: { '--drop': ['dataLoss', 'drop', 'table', { verb: 'drops and reloads', object: 'collections' }] },
  },
  'mongostat mongotop': createReadOnlyRule('-n= -h@ --host@ --port= --rowcount=', {
    nonTerminating: true,
    terminatingOptions: '-n --rowcount',
  }),
  nodetool: {
    flags: '-pu= -h@ --host@',
    subcommands: {
      'status|info|ring|version|describe\\w+|gossipinfo|\\w+(?<!reset\\w*)stats|\\w+histograms|listsnapshots|get(compaction\\w+|\\w*throughput|endpoints|logginglevels|timeout|seeds)|status(binary|gossip|handoff|backup)':
        createReadOnlyRule('-H'),
      'decommission|removenode|assassinate|drain|stopdaemon|disable(binary|gossip)': [
        'outage',
        'remove',
        'node',
        { verb: 'takes', object: 'a node out of the ring' },
      ],
      'clearsnapshot|truncatehints': ['dataLoss', 'delete', 'data', { object: 'snapshots or hints' }],
      'repair|cleanup|compact|flush|snapshot': [
        'change',
        'subcommand',
        'database',
        { target: 'operands', object: 'keyspace' },
      ],
    },
  },
  influx: {
    flags: '-no= --name= --org= --json --host@',
    subcommands: { 'ping|version|(bucket|org|task) (list|ls)': 'readOnly' },
  },
  'memcached-tool': {
    analyze(call) {
      if (call.operands[0]) call.reportRemoteAccess(call.operands[0]);
      if (!/^\S+( (stats|display|settings))?$/.test(call.operandText))
        call.reportEffect(['credentialAccess', 'dump', 'cache']);
    },
  },
};

export const examples = `
read-only redis-cli -n 2 --scan --pattern 'job:*'
read-only redis-cli config get maxmemory
read-only mongosh --quiet --eval 'db.orders.countDocuments({status: "new"})'
low redis-cli config get requirepass
low redis-cli del lock:1
low mongosh --eval 'db.orders.deleteOne({_id: 1})'
low mongosh --eval 'db.orders.aggregate([{$out: "copy"}])'
high redis-cli --scan | xargs redis-cli del
high echo flushall | redis-cli
high redis-cli eval "return redis.call('flushdb')" 0
high mongosh --eval 'db.orders.deleteMany({})'
low redis-cli --eval cleanup.lua info
low redis-cli config get 'require*'
read-only redis-cli config get 'maxmemory*'
low mongosh db1.example.com --eval 'db.stats()'
high redis-cli xtrim jobs maxlen 0
high mongosh --eval 'db.dropUser("app")'
read-only nodetool getcompactionthroughput
read-only mongosh shop --eval 'db.orders.find({status: /fail/}).limit(2)'`;
