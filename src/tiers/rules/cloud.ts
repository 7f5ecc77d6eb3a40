import { joinWords } from '../../shell/word.ts';
import { COMMAND_GROUPS_SOURCE, createCloudReadRule, PRINTS_CREDENTIAL_EFFECT } from '../cloud-operations.ts';
import { analyzeTransferredPaths } from '../copy-destinations.ts';
import { analyzeSql } from '../dialects/sql.ts';
import { createReadOnlyRule, type RuleTable } from '../rule.ts';
import { analyzeUnknownCommand } from '../unknown-command.ts';

export const table: RuleTable = {
  'gsutil s3cmd mc mcli': {
    flags: '-mq',
    subcommands: {
      'ls|du|stat|info|admin info|(acl|iam|lifecycle|versioning) get': createReadOnlyRule('-lLrRhsacdbH --recursive'),
      version: 'readOnly',
      'rm|rb|del': ['dataLoss', 'delete', 'object', 'operands'],
      'rsync|sync|mirror': {
        effect: ['change', 'copy', 'location', { target: 'last', object: 'to location' }],
        effectByOption: {
          '-d --delete-removed --remove': [
            'dataLoss',
            'delete',
            'location',
            { target: 'last', object: 'extra objects under location' },
          ],
        },
        dryRunOptions: '-n --dry-run',
      },
      'cp|mv|put|get|mb': {
        effect: ['change', 'copy', 'location', { target: 'last', object: 'to location' }],
        analyze: analyzeTransferredPaths,
      },
    },
  },
  bq: {
    flags: '--project_id= --format=',
    subcommands: {
      'ls|show|version': 'readOnly',
      rm: ['dataLoss', 'delete', 'table', 'operands'],
      query: {
        flags: '--use_legacy_sql --nouse_legacy_sql',
        effect: ['change', 'run', 'query', { object: 'a billed query' }],
        analyze: (call) => analyzeSql(call, joinWords(call.operands)),
      },
    },
  },
  'doctl hcloud linode-cli scw': {
    supportsHelp: true,
    flags: '-o= --format= --output= --no-header',
    subcommands: {
      [`${COMMAND_GROUPS_SOURCE}(rebuild|power-?off|shutdown)`]: ['outage', 'takeDown', 'server', 'operands'],
      [`(compute |kubernetes |k8s |instance )?(droplet|server|linodes|volumes?|load-balancer|firewalls?|image|network|cluster|snapshot|domains?|
        floating-ip|region|size|action|vpcs|projects|apps|account) (list|ls|get|describe|view)`]:
        createCloudReadRule('-l= --selector='),
    },
  },
  azcopy: {
    subcommands: {
      'remove|rm': ['dataLoss', 'delete', 'object', 'operands'],
      'copy|cp': {
        effect: ['change', 'copy', 'location', { target: 'second', object: 'to location' }],
        analyze: analyzeTransferredPaths,
      },
    },
  },
  oci: {
    supportsHelp: true,
    flags: '--profile= --region= --output= --query=',
    subcommands: {
      '(secrets|session) \\S+|iam (auth-token|customer-secret-key|smtp-credential)': PRINTS_CREDENTIAL_EFFECT,
      '(compute instance|bv volume|network (vcn|subnet)|lb load-balancer|os bucket|ce (cluster|node-pool)|db system|iam (compartment|region)) (list|get)':
        createCloudReadRule('-c= --all'),
    },
  },
  'heroku fly flyctl': {
    supportsHelp: true,
    flags: '-a= --app= --json',
    subcommands: {
      'status|ps|releases|apps|(apps|machines?|volumes|checks|ips) list|(apps|pg):info|pg:(ps|locks)|addons|version': {
        analyze: (call) => call.operands.length > 0 && analyzeUnknownCommand(call, 'subcommand'),
      },
      logs: createReadOnlyRule('-t -n? --tail --no-tail --num= --dyno=', {
        nonTerminating: '-t --tail',
        printsFileContents: true,
      }),
      'config(:get)?|auth(:| )token|(pg|redis):credentials\\S*': PRINTS_CREDENTIAL_EFFECT,
      'maintenance:on': ['outage', 'takeDown', 'application', { verb: 'takes', object: 'the application offline' }],
    },
  },
};

export const examples = `
high doctl compute droplet delete 42
low mc version suspend store/backups
read-only heroku ps -a shop
read-only doctl kubernetes cluster list
high heroku pg:reset DATABASE_URL
high flyctl scale count 0
high fly apps destroy shop`;
