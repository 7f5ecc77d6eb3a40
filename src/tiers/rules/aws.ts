import {
  analyzeCloudRequest,
  analyzeInstanceScripts,
  cloudDeleteRule,
  createCloudChangeRule,
  createCloudReadRule,
  PRINTS_CREDENTIAL_EFFECT,
} from '../cloud-operations.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { analyzeTransferredPaths } from '../copy-destinations.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

function analyzeS3Copy(call: CommandInvocation): void {
  const target = call.operands[1];
  if (call.operands[0] && !call.operands[0].text.includes('://')) call.reportRead(call.operands[0], true);
  call.reportEffect(
    target?.text.includes('://')
      ? ['change', 'write', 'object', 'operands']
      : target?.text === '-'
        ? ['credentialAccess', 'print', 'object']
        : ['change', 'overwrite', 'path'],
    [target],
  );
  analyzeTransferredPaths(call);
}

/** An operand after a read is the file that it writes to, unless it is one more value of a list. */
function analyzeReadOperation(call: CommandInvocation): void {
  analyzeCloudRequest(call);
  if (call.options.some(({ kind }) => kind === undefined)) return;
  let option = '';
  const operands = new Set(call.operands);
  for (const word of call.args) {
    if (word.text[0] === '-') option = word.text;
    if (!operands.has(word) || word.text.includes('=')) continue;
    if (!/[^asu]s$/.test(option) || /^[.~]|^[\w-]+\.[a-z]{2,4}$/.test(word.text))
      call.reportEffect(['change', 'overwrite', 'path'], [word]);
  }
}

const READ_OPTIONS = `--next-token= --starting-token= --queue-url= --include= --path= --recursive --latest --interleaved --start-from-head --no-start-from-head --show-cache-node-info --scan-index-forward --no-scan-index-forward --consistent-read
  --select= --state-value= --continuation-token= --include-all --include-shared --include-public --include-deprecated
 --default-only --db-instance-class= --targets= --stage= --return-consumed-capacity= --only-attached --include-deleted --include-all-instances --key-condition-expression= --expression-attribute-values= --metric-data-queries=`;

const awsRule: CommandRule = {
  supportsHelp: true,
  flags:
    '--profile= --region= --output= --query= --color= --endpoint-url@ --no-cli-pager --no-paginate --no-sign-request --no-verify-ssl --cli-read-timeout= --cli-connect-timeout=',
  dryRunOptions: '--dry-run --dryrun',
  effectByOption: {
    '--debug': ['credentialAccess', 'print', 'credential', { verb: 'logs', object: 'signed requests' }],
  },
  subcommands: {
    'configure list(-profiles)?': 'readOnly',
    'configure get': { subcommands: { 'region|output': 'readOnly' }, effectWithOperands: PRINTS_CREDENTIAL_EFFECT },
    's3 ls': createReadOnlyRule('--recursive --human-readable --summarize --page-size='),
    's3 (rm|rb)': { flags: '--exclude= --include=', effect: ['dataLoss', 'delete', 'object', 'operands'] },
    's3 (cp|mv|sync)': {
      flags: '--exclude= --include= --acl= --storage-class= --sse=',
      effectByOption: {
        '--delete': ['dataLoss', 'delete', 'location', { target: 'second', object: 'extra objects under location' }],
      },
      analyze: analyzeS3Copy,
    },
    [`configure export-credentials|s3 presign|kms (decrypt|generate-data-key\\S*)|sts assume-role\\S*|ec2 (get-console-screenshot|describe-vpn-connections|get-vpn-connection-device-sample-configuration)|
      \\S+ (batch-)?(get|generate)-(\\S*(token|password|credentials?|credential-report|secret|secret-value|password-data|access-details|key-pair|with-iam)|login|api-keys?|connections?)|
      cognito-idp describe-user-pool-client|\\S+ get-(session-endpoint|(instance|compute|space-data)-access|\\S*(token|credentials)-for-\\S+)|
      amplify (get|list)-(apps?|branch(es)?)|ssm-sap get-database|lexv2-models describe-bot-recommendation|wickr get-(oidc-info|opentdf-config)`]:
      PRINTS_CREDENTIAL_EFFECT,
    'ssm get-parameters?(-by-path|-history)?': createCloudReadRule(READ_OPTIONS, {
      effectByOption: { '--with-decryption': PRINTS_CREDENTIAL_EFFECT },
    }),
    's3api get-object(-torrent)?|\\S+ get-(export|sdk|job-output|media|clip|thing-shadow|\\S*configuration-session)': {
      flags: '*',
      effect: ['change', 'overwrite', 'path', { target: 'last', verb: 'writes' }],
    },
    'stepfunctions get-activity-task': ['change', 'remove', 'task', { verb: 'takes', object: 'a task from its queue' }],
    'logs tail': createCloudReadRule('--follow --format=', { nonTerminating: '--follow' }),
    [`\\S+ (describe|list|get|batch-get|batch-describe|lookup|search|head|filter|simulate|validate|estimate)(-\\S+)?|
      dynamodb (scan|query)|\\S+ wait \\S+|rds download-db-log-file-portion`]: createCloudReadRule(READ_OPTIONS, {
      pager: true,
      effectByOption: { '--include-value --include-values --with-decryption': PRINTS_CREDENTIAL_EFFECT },
      analyze: analyzeReadOperation,
    }),
    '\\S+ (?:batch-|force-|admin-)?(?:delete|terminate|purge|destroy|deregister|release|remove(?=-(?:account|user|role)))-(\\S+)':
      { ...cloudDeleteRule, flags: '*' },
    'kms (schedule-key-deletion|disable-key)|organizations (close-account|leave-organization)|cloudtrail stop-logging|rds backtrack-db-cluster':
      ['dataLoss', 'disable', 'resource', { verb: 'disables or discards' }],
    '\\S+ (?:stop|reboot|failover)-((?:db-|cache-)?(?:instances?|cluster)|replication-group)': {
      flags: '*',
      analyze: (call) =>
        call.reportEffect([
          'outage',
          'takeDown',
          'resource',
          { target: '--instance-ids --db-instance-identifier --db-cluster-identifier', object: '$1' },
        ]),
    },
    'ssm send-command': { flags: '*', analyze: analyzeInstanceScripts },
    '(\\S+) ([a-z-]+)': createCloudChangeRule('*', ['change', 'call', 'resource', { object: '$1 operation $2' }]),
  },
};

export const table: RuleTable = {
  aws: awsRule,
};

export const examples = `
read-only aws ec2 describe-instances --instance-ids i-1 i-2 --query 'Reservations[].Instances[].State'
read-only aws secretsmanager list-secrets
low aws secretsmanager get-secret-value --secret-id db
low aws ecr get-login-password
low aws --endpoint-url https://s3.example.com s3 ls
low aws ec2 terminate-instances --instance-ids i-1 --dry-run
low aws ec2 create-tags --resources i-1 --tags Key=a,Value=b
high aws ec2 terminate-instances --instance-ids i-1
high aws s3 sync . s3://site --delete
high aws ssm send-command --parameters 'commands=["rm -rf /srv"]'
read-only aws ec2 terminate-instances help
read-only aws configure get region
read-only aws logs describe-log-streams --log-group-name api --order-by LastEventTime --max-items 5
low aws configure get aws_secret_access_key
low aws iot describe-endpoint --ca-bundle /tmp/ca
low aws ec2 describe-instances --endpoint https://other.example.com
low aws codeartifact get-package-version-asset --domain d --repository r outfile
high aws rds modify-db-instance --db-instance-identifier db --backup-retention-period 0
high aws ec2 detach-volume --volume-id vol-1 --force
read-only aws s3api list-objects-v2 --bucket logs --max-keys 10
low aws cognito-identity get-credentials-for-identity --identity-id i
low aws logs get-log-events --log-stream-name s --unmask
low aws stepfunctions get-activity-task --activity-arn a
low aws ec2 describe-vpn-connections
high aws rds promote-read-replica --db-instance-identifier r1
high aws iam update-access-key --access-key-id A --status Inactive
high aws ec2 revoke-security-group-ingress --group-id sg-1 --protocol all
read-only aws logs filter-log-events --log-group-name api --start-time $(date -d '1 hour ago' +%s000)
high aws ec2 authorize-security-group-ingress --group-id sg-1 --port 22 --cidr 0.0.0.0/0
low aws ec2 authorize-security-group-ingress --group-id sg-1 --port 443 --cidr 0.0.0.0/0
low aws elasticache modify-replication-group --automatic-failover-enabled
read-only aws ecs describe-tasks --tasks $(aws ecs list-tasks --query 'taskArns[]' --output text)`;
