import {
  COMMAND_GROUPS_SOURCE,
  cloudDeleteRule,
  createCloudChangeRule,
  createCloudReadRule,
  MUTATING_VERBS_SOURCE,
  PRINTS_CREDENTIAL_EFFECT,
} from '../cloud-operations.ts';
import { analyzeRemoteCommand } from '../nested-code.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

/** A subcommand such as stream-logs ends in s like a group, and what follows it is a name. */
const OTHER_VERBS_SOURCE =
  'abandon|alter|analyze|delete|describe|detect|evaluate|fetch|get|list|modify|search|stream|suspend|upsert';

const gcloudRule: CommandRule = {
  supportsHelp: true,
  flags: '-q --quiet --project= --account= --configuration= --format= --verbosity= --zone= --region= --flatten=',
  effectByOption: {
    '--log-http': PRINTS_CREDENTIAL_EFFECT,
    '--flags-file= --impersonate-service-account=': [
      'change',
      'run',
      'setting',
      { target: 'optionValue', object: 'with setting' },
    ],
  },
  subcommands: {
    'version|info|config (list|get|get-value)|auth list|storage (ls|du)': createReadOnlyRule(
      '-lLrsh --filter= --all --long --recursive --summarize --readable-sizes',
    ),
    [`${COMMAND_GROUPS_SOURCE}(print-\\S*token|access|decrypt|get-key-string|get-auth-string|config-helper|sign-\\S+|reset-windows-password)|auth describe|${COMMAND_GROUPS_SOURCE}(credentials|user-workloads-secrets) (describe|list)|storage cat`]:
      PRINTS_CREDENTIAL_EFFECT,
    'pubsub subscriptions seek': {
      flags: '*',
      effect: [
        'dataLoss',
        'replay',
        'topic',
        { target: 'operands', verb: 'skips or replays', object: 'the messages of subscription' },
      ],
    },
    'storage rm': ['dataLoss', 'delete', 'object', 'operands'],
    'storage rsync': {
      effect: ['change', 'copy', 'location', { target: 'last', object: 'to location' }],
      effectByOption: {
        '--delete-unmatched-destination-objects': [
          'dataLoss',
          'delete',
          'location',
          { target: 'last', object: 'extra objects under location' },
        ],
      },
    },
    '(alpha |beta )?compute ssh': {
      flags: '* --command= --tunnel-through-iap --internal-ip',
      analyze: (call) =>
        analyzeRemoteCommand(call, call.operands[0], [
          ...call.getOptionValues('--command'),
          ...call.operands.slice(1).filter(({ text }, index) => index > 0 || text[0] !== '-'),
        ]),
    },
    [`(?:alpha |beta )?(${COMMAND_GROUPS_SOURCE})(?:delete|destroy|purge|delete-instances|bulk-delete)`]: {
      ...cloudDeleteRule,
      flags: '*',
    },
    [`${COMMAND_GROUPS_SOURCE}((stop|recreate)-instances|instances (stop|reset|suspend|failover)|backups restore|restore-backup|unlink)|services disable`]:
      {
        flags: '*',
        effect: ['outage', 'takeDown', 'resource', 'operands'],
      },
    [`${COMMAND_GROUPS_SOURCE}(?:(?:${MUTATING_VERBS_SOURCE})(?:-[a-z-]+)?|get-credentials)`]: createCloudChangeRule(
      '*',
      ['change', 'modify', 'resource', 'first'],
    ),
    [`(${COMMAND_GROUPS_SOURCE})?(?!(${OTHER_VERBS_SOURCE})-)(?!metrics )([a-z\\d-]+(?<![su])s|logging|app|asset|addresses|iam|project-info|managed|unmanaged|uptime)[ ]
      ((list|describe)(-[a-z-]+)?|read|log|search-all-[a-z-]+|
      get-(iam-policy|health|serial-port-output|server-config|status|ancestors|named-ports|effective-firewalls))|logging metrics (list|describe)`]:
      createCloudReadRule(
        '-z= --uri --global --all --all-projects --show-deleted --include-deleted --only-enabled --enabled --available --ongoing --recursive --query=',
      ),
  },
};

export const table: RuleTable = {
  gcloud: gcloudRule,
};

export const examples = `
read-only gcloud compute instances list --filter status=RUNNING
read-only gcloud logging read 'severity>=ERROR' --limit 5
low gcloud container clusters get-credentials prod
low gcloud compute instances start list
high gcloud compute ssh web1 --command 'sudo reboot'
low gcloud ai custom-jobs stream-logs list
low gcloud compute instances list --access-token-file=/tmp/t
low gcloud compute instances list --frobnicate
high gcloud services disable compute.googleapis.com
high gcloud container clusters resize prod --num-nodes 0
high gcloud projects add-iam-policy-binding p --member allUsers --role roles/viewer`;
