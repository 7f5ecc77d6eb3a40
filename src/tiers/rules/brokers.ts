import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const KAFKA_OPTIONS = `--bootstrap-server@ --zookeeper@ --broker-list@ --command-config= --topic= --group= --all-groups --all-topics --members --state --offsets --verbose
  --under-replicated-partitions --unavailable-partitions --under-min-isr-partitions --at-min-isr-partitions --topics-with-overrides --exclude-internal
  --entity-type= --entity-name= --entity-default --all --topic-list= --time= --timeout=`;

const createKafkaRule = (
  effectByOption: CommandRule['effectByOption'],
  analyze?: CommandRule['analyze'],
): CommandRule => ({
  flags: KAFKA_OPTIONS,
  effectByOption: { '--list --describe': 'readOnly', ...effectByOption },
  analyzeCommon: analyze,
});

export const table: RuleTable = {
  'kafka-topics': createKafkaRule({
    '--create --alter': ['change', 'modify', 'topic', '--topic'],
    '--delete': ['dataLoss', 'delete', 'topic', '--topic'],
  }),
  'kafka-consumer-groups': createKafkaRule({
    '--delete --delete-offsets': ['dataLoss', 'delete', 'group', '--group'],
    '--reset-offsets': ['change', 'preview', 'group', { target: '--group', object: 'offsets for group' }],
    '--execute': ['dataLoss', 'move', 'group', { target: '--group', object: 'the offsets of group' }],
  }),
  'kafka-configs': createKafkaRule(
    {
      '--alter --add-config=': [
        'change',
        'modify',
        'resource',
        { target: '--entity-name', object: 'the settings of entity' },
      ],
    },
    (call) =>
      /retention\.(ms|bytes)=\d{1,5}\b/.test(call.argumentText) &&
      call.reportEffect([
        'dataLoss',
        'expire',
        'topic',
        { target: '--entity-name --topic', object: 'the messages of topic' },
      ]),
  ),
  'kafka-acls': createKafkaRule({
    '--add': ['change', 'add', 'permission', { object: 'access rules' }],
    '--remove': ['lockout', 'remove', 'permission', { object: 'access rules' }],
  }),
  'kafka-groups kafka-log-dirs kafka-reassign-partitions kafka-leader-election': createKafkaRule({
    '--execute': ['change', 'move', 'partition'],
  }),
  'kafka-get-offsets kafka-broker-api-versions': createReadOnlyRule(KAFKA_OPTIONS),
  'kafka-metadata-quorum': { flags: `${KAFKA_OPTIONS} --status --replication`, subcommands: { describe: 'readOnly' } },
  'kafka-delete-records kafka-streams-application-reset': ['dataLoss', 'delete', 'message', { object: 'records' }],
  'kafka-storage': { subcommands: { format: ['dataLoss', 'format', 'log', { object: 'the log directories' }] } },
  'kafka-server-stop zookeeper-server-stop': { noOptions: true, effect: ['outage', 'stop', 'server'] },
  'kafka-console-consumer kafka-console-producer kcat kafkacat': {
    flags: KAFKA_OPTIONS,
    effect: ['change', 'attach', 'topic', { target: '--topic', verb: 'joins' }],
    nonTerminating: true,
    terminatingOptions: '--max-messages -L -e',
  },
  rpk: {
    flags: '--brokers@',
    subcommands: { 'cluster (health|info)|(topic|group) (list|describe)|version': 'readOnly' },
  },
  'rabbitmqctl rabbitmq-diagnostics rabbitmq-plugins rabbitmq-queues': {
    supportsHelp: true,
    flags:
      '-qs -pt= --vhost= --quiet --silent --formatter= --no-table-headers --online --offline --local --unit= -e -E --enabled --timeout=',
    subcommands: {
      'list(_\\w+)?|(cluster_|quorum_)?status|check_\\w+|ping|alarms|listeners|memory_breakdown|node_health_check|version':
        'readOnly',
      '(force_)?reset|purge_queue|delete_(queue|vhost)|forget_cluster_node': [
        'dataLoss',
        'discard',
        'resource',
        { target: 'operands', object: 'the messages of resource' },
      ],
      'stop(_app)?|shutdown|close_all_connections': ['outage', 'stop', 'server', { object: 'the broker' }],
      'delete_user|clear_permissions': ['lockout', 'remove', 'user', 'operands'],
    },
  },
  rabbitmqadmin: { flags: '-upVf= -H@', subcommands: { 'list (?!users)\\w+|show': 'readOnly' } },
};

export const examples = `
read-only /opt/kafka/bin/kafka-topics.sh --bootstrap-server localhost:9092 --describe
high kafka-topics --bootstrap-server k1:9092 --delete --topic orders
high rabbitmqctl purge_queue orders
high kafka-server-stop.sh --help`;
