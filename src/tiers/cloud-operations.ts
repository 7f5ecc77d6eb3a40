import { sliceWord } from '../shell/word.ts';
import type { CommandInvocation } from './command-invocation.ts';
import { analyzeTransferredPaths } from './copy-destinations.ts';
import type { EffectSpec } from './effect-spec.ts';
import { type CommandRule, createReadOnlyRule } from './rule.ts';

/**
 * The cloud clients have thousands of operations, so the options of a read are allowed by their last word. Each of these
 * selects, orders or pages the answer. Words such as file, url, endpoint, password and debug are left out on purpose.
 */
const QUERY_OPTION_SUFFIXES = `id name code arn identifier type status state filter tag label key prefix pattern version region zone location
  group cluster service task container instance server host node nodepool network subnet router port ip address volume snapshot image flavor
  bucket table database index queue topic subscription stream namespace resource project domain organization folder account user owner role
  assignee caller scope family engine platform repository registry revision definition stack policy function qualifier alias vault app slot sku
  publisher offer metric dimension statistic unit period interval granularity aggregation expression attribute category severity level source
  time date since until before after start end offset freshness duration day line limit count size max item result record page marker
  order by sort direction column field delimiter top detail`;

const buildSuffixOptions = (word: string) =>
  `*-${word} *-${word.replace(/(?<![ae])y$/, 'ie').replace(/(s|x)$/, '$1e')}s`;

/** Names with such an ending that still choose a file, a server or a way to log in. */
const UNSAFE_OPTION_PATTERN =
  /^--(os-(?!cloud$|(region|project)-name$|\w+-api-version$)|(.*-)?(file-?name|(account|secret|private|ssh|encryption|customer)-key)$)/;

export const PRINTS_CREDENTIAL_EFFECT: EffectSpec = ['credentialAccess', 'print', 'credential'];

export function analyzeCloudRequest(call: CommandInvocation): void {
  const query = call.getOptionValue('--query --format')?.text ?? '';
  if (call.getOptionValue('--attribute')?.text === 'userData')
    call.reportEffect(['credentialAccess', 'print', 'credential', { object: 'user data' }]);
  if (/env|value\b(?!\()|userdata|metadata|settings/i.test(query.replace(/Tags\[.*?Value/g, '')))
    call.findings.ungrantable = true;
  for (const { name, word, value } of call.options) {
    if (UNSAFE_OPTION_PATTERN.test(name)) call.reportUnknown(`unknown option ${name}`, word);
    if (value && /^fileb?:\/\//.test(value.text)) call.reportRead(sliceWord(value, value.text.indexOf('//') + 2));
    else if (value && /^@[/~.\w]/.test(value.text)) call.reportRead(sliceWord(value, 1));
    else if (value && /^https?:\/\//.test(value.text) && !/^--(queue-url|ids?)$/.test(name))
      call.reportRemoteAccess(value);
  }
}

const QUERY_OPTIONS = QUERY_OPTION_SUFFIXES.split(/\s+/).map(buildSuffixOptions).join(' ');

/** An operation that only reads, with the request parameters above and these further options. */
export const createCloudReadRule = (flags: string, overrides?: CommandRule): CommandRule =>
  createReadOnlyRule(`${QUERY_OPTIONS} ${flags}`, {
    analyze: analyzeCloudRequest,
    printsFileContents: true,
    ...overrides,
  });

/** Deleting these loses only a label or a setting that is easily recreated. */
const MINOR_RESOURCE_PATTERN =
  /(^|[- ])(tags?|labels?|alarms?|dashboards?|message|metric-filter|retention-policy|scheduled-action|lock|config configurations|extension)$/;

export const cloudDeleteRule: CommandRule = {
  analyze(call) {
    const resourceNoun = (call.captureGroups[1] ?? 'resource').trim();
    const nameOptions = call.options.filter(({ name }) =>
      /^(-n|--name|--ids?|--bucket|--\S*-(ids?|name|identifier|arn|url))$/.test(name),
    );
    const risk = MINOR_RESOURCE_PATTERN.test(resourceNoun) ? 'change' : 'dataLoss';
    call.reportEffect(
      [risk, 'delete', 'resource', { target: 'operands', object: resourceNoun }],
      [...nameOptions.map(({ value }) => value), ...call.operands],
    );
  },
};

export function analyzeInstanceScripts(call: CommandInvocation): void {
  call.reportEffect(['externalCode', 'run', 'command', { object: 'commands on instances' }]);
  for (const word of call.getOptionValues('--parameters --scripts')) {
    const body = /commands"?\s*[=:]\s*\[?(.*?)\]?\}?$/s.exec(word.text)?.[1] ?? word.text;
    const lines = /^\s*["']/.test(body)
      ? [...body.matchAll(/(["'])(.*?)\1/g)].map((match) => match[2]).join('\n')
      : body;
    call.findings.analyzeSpeculatively(() =>
      call.analyzeNestedScript({ ...word, text: lines }, call.getRemoteContext('instances')),
    );
  }
}

/** The words before the verb, as in `compute instances list`. */
export const COMMAND_GROUPS_SOURCE = '(?:[a-z][a-z\\d-]* ){1,6}';
export const MUTATING_VERBS_SOURCE = `create|update|set|unset|add|remove|deploy|start|enable|disable|import|export|patch|apply|resize|move|attach|detach|submit|call|
  invoke|execute|cancel|copy|cp|mv|upgrade|upload|download|login|logout|activate|revoke|rotate|renew|publish|pull|push|clone|connect|install|
  scale|swap|sync|grant|assign|resume|promote|rollback|undelete|write|use|init|scp|open|browse|restart|reset|send|purchase|configure|diagnose|troubleshoot`;

/** Changes that are high risk, in the words of any of these clients. The first match decides. */
const HIGH_RISK_CHANGES: [RegExp, EffectSpec][] = [
  [
    /--(desired-(count|capacity)|(node|instance)-count|num-nodes|size|(new-)?capacity|max-(size|instances|replicas))[ =]0( |$)|desiredSize=0|concurrent-executions[ =]0\b|"Action": ?"DELETE"|--activation-policy[ =]never/i,
    ['outage', 'shutDown', 'resource', { verb: 'shuts down or removes' }],
  ],
  [
    /\bmodify.*--backup-retention-period[ =]0\b|\bpatch .*--no-backup\b/,
    ['dataLoss', 'delete', 'backup', { object: 'the automated backups' }],
  ],
  [/\bdetach-volume .*--force/, ['dataLoss', 'detach', 'volume', { verb: 'pulls out' }]],
  [
    / --terminate-instances| redis flush |--mode[ =]complete/i,
    ['dataLoss', 'delete', 'key', { object: 'instances, resources or keys' }],
  ],
  [
    /decrease-stream-retention|put-bucket-lifecycle.*Expiration/,
    ['dataLoss', 'expire', 'data', { object: 'stored data' }],
  ],
  [
    /\bpromote-(read-)?replica|replica (promote|stop-replication)| (switchover|failover)-/,
    ['outage', 'promote', 'database', { verb: 'moves', object: 'the primary' }],
  ],
  [
    /update-access-key .*Inactive|(service-accounts|keys|versions) disable|keys? (renew|regenerate)|regenerate-keys?|--account-enabled false/,
    ['lockout', 'revoke', 'key', { verb: 'withdraws', object: 'a key or an account' }],
  ],
  [
    /^(?!.*(detach|remove)).*(--acl[ =]public|AdministratorAccess|\ball(Authenticated)?Users\b(?!.*invoker)|roles\/owner|--role Owner|delete-public-access-block)/,
    ['exposure', 'expose', 'resource', { verb: 'opens up' }],
  ],
  [
    /^(?=.*(authorize-security-group-ingress|firewall-rules create))(?=.*0\.0\.0\.0\/0).*([ =:](22|3389|3306|5432|6379|27017)\b|--(protocol|allow)[ =](all|-1))/,
    ['exposure', 'expose', 'port', { verb: 'opens', object: 'a private port to everyone' }],
  ],
  [
    /detach-internet-gateway|disassociate-address|revoke-security-group.*( 22\b|--protocol (all|-1))/,
    ['connectivityLoss', 'disconnect', 'network', { verb: 'cuts', object: 'network access' }],
  ],
];

/** An operation that changes something: its effect is `defaultSpec`, unless its arguments match `HIGH_RISK_CHANGES`. */
export const createCloudChangeRule = (flags: string, defaultSpec: EffectSpec): CommandRule => ({
  flags,
  analyze(call) {
    const line = ` ${call.argumentText.slice(0, 2000)} `;
    call.reportEffect(HIGH_RISK_CHANGES.find(([pattern]) => pattern.test(line))?.[1] ?? defaultSpec);
    if (/^(cp|mv)$/.test(call.subcommand)) analyzeTransferredPaths(call);
  },
});
