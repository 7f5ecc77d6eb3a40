import { measureGlobOverlap } from '../../shell/glob.ts';
import { createLiteralWord, joinWordText, type ShellWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import type { EffectSpec } from '../effect-spec.ts';
import { isCredentialName } from '../secret-paths.ts';

const compileCommandPattern = (list: string) => new RegExp(`^(${list.replace(/\n\s*/g, '')})( |$)`, 'i');

const VALUE_READ_PATTERN =
  compileCommandPattern(`get|mget|getrange|substr|hget|hmget|hgetall|hvals|hscan|lrange|lindex|smembers|srandmember|sscan|sdiff|sinter|sunion|
  z(rev)?range(byscore|bylex)?|zscan|x(rev)?range|xread|dump|json\\.get`);

const READ_ONLY_COMMAND_PATTERN =
  compileCommandPattern(`ping|echo|info|time|dbsize|role|lastsave|keys|scan|randomkey|type|exists|p?ttl|p?expiretime|strlen|object|hlen|hkeys|hexists|hstrlen|llen|lpos|
  scard|sm?ismember|zcard|zcount|zm?score|z(rev)?rank|xlen|xinfo|xpending|bitcount|getbit|select|command|help|quit|exit|monitor|p?subscribe|pubsub|
  client (list|info|id|getname)|config get|slowlog (get|len)|memory (usage|stats|doctor|malloc-stats)|latency (latest|history|doctor|graph|histogram)|
  cluster (info|nodes|slots|shards|myid|keyslot|countkeysinslot|replicas|slaves|links)|acl (whoami|users|cat|log(?! reset))|function (list|stats)|bitpos|geo(pos|dist|hash)|zlexcount|sintercard|cluster (getkeysinslot|count-failure-reports)|module list|script exists|
  sentinel (masters?|replicas|slaves|sentinels|ckquorum|get-master-addr-by-name)`);

const REDIS_CHANGE_RULES: [RegExp, EffectSpec][] = [
  [
    compileCommandPattern('flushall|flushdb|swapdb|function flush'),
    ['dataLoss', 'delete', 'key', { object: 'every key' }],
  ],
  [
    compileCommandPattern('xtrim \\S+ maxlen [=~]? ?0|xgroup destroy|ltrim \\S+ 1 0'),
    ['dataLoss', 'empty', 'message', { object: 'a stream or list' }],
  ],
  [
    compileCommandPattern('shutdown|debug (segfault|sleep|reload|restart|panic|oom)|client pause'),
    ['outage', 'stop', 'server'],
  ],
  [
    compileCommandPattern('(replicaof|slaveof)(?! no one)'),
    ['dataLoss', 'replace', 'data', { object: 'all data with that of a primary' }],
  ],
  [
    compileCommandPattern('cluster (reset|flushslots|forget|delslots|failover (force|takeover))|sentinel remove'),
    ['outage', 'destroy', 'cluster', { verb: 'takes apart' }],
  ],
  [
    compileCommandPattern('acl deluser|config set requirepass|acl setuser \\S+ off'),
    ['lockout', 'modify', 'permission', { object: 'who can connect' }],
  ],
  [
    compileCommandPattern('module load|config set (dir|dbfilename)'),
    ['obfuscatedCode', 'grant', 'file', { verb: 'lets', object: 'the server load or write any file' }],
  ],
  [
    compileCommandPattern('(eval|script load) .*(flush(all|db)|keys.*(del|unlink)|(del|unlink).*keys[\'"]).*'),
    ['dataLoss', 'delete', 'key', { object: 'keys in bulk' }],
  ],
  [compileCommandPattern('eval|evalsha|fcall'), ['externalCode', 'run', 'script']],
  [
    compileCommandPattern('acl (list|getuser)|auth'),
    ['credentialAccess', 'read', 'password', { verb: 'reads or sends' }],
  ],
  [
    compileCommandPattern('config (set|rewrite|resetstat)'),
    ['change', 'modify', 'configuration', { object: 'server settings' }],
  ],
];

const PASSWORD_SETTINGS = ['requirepass', 'masterauth', 'primaryauth', 'tls-key-file-pass', 'tls-client-key-file-pass'];

/** CONFIG GET takes globs. */
const matchesPasswordSetting = ({ text }: ShellWord) =>
  PASSWORD_SETTINGS.some((name) => measureGlobOverlap(text.toLowerCase(), name) >= 0);

/** One command, as the words that reach the server. */
export function analyzeRedisCommand(call: CommandInvocation, words: readonly ShellWord[]): void {
  const [commandName, ...keys] = words;
  if (!commandName) return;
  const line = joinWordText(words).slice(0, 1000);
  const hasDynamicWord = words.some((word) => word.certainty === 'unconstrained');
  const spec = REDIS_CHANGE_RULES.find(([pattern]) => pattern.test(line))?.[1];
  call.subcommands.push(commandName);
  if (spec) call.reportEffect(spec);
  else if (/^config get /i.test(line) && keys.some(matchesPasswordSetting))
    call.reportEffect(['credentialAccess', 'read', 'password']);
  else if (/^(del|unlink) /i.test(line))
    call.reportEffect(
      hasDynamicWord ? ['dataLoss', 'delete', 'key', 'operands'] : ['change', 'delete', 'key', 'operands'],
      keys,
    );
  else if (VALUE_READ_PATTERN.test(line)) {
    call.findings.ungrantable = true;
    if (hasDynamicWord || isCredentialName(line))
      call.reportEffect(['credentialAccess', 'read', 'key', 'operands'], keys.slice(0, 1));
  } else if (!READ_ONLY_COMMAND_PATTERN.test(line) || (hasDynamicWord && /^config/i.test(line)))
    call.reportEffect(['change', 'run', 'command'], [commandName]);
  else if (/^(monitor|p?subscribe)/i.test(line)) call.warnNonTerminating();
  call.subcommands.pop();
}

/** Lines as they are typed at redis-cli's prompt. */
export function analyzeRedisLines(call: CommandInvocation, lines: ShellWord): void {
  if (lines.certainty === 'unconstrained')
    call.reportEffect(['externalCode', 'run', 'command', { object: 'commands that are not known yet' }]);
  for (const { 0: line, index } of lines.text.matchAll(/[^\r\n]+/g)) {
    const words = [...line.matchAll(/(?:"(?:\\.|[^"\\])*"|'[^']*'|\S)+/g)].map(({ 0: text, index: offset }) => {
      const unquoted = text
        .replace(/\\x([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
        .replace(/^(["'])(.*)\1$/, '$2');
      return createLiteralWord(
        unquoted,
        call.name === 'redis' ? { start: index + offset, end: index + offset + text.length } : lines,
      );
    });
    // A leading number repeats the command.
    analyzeRedisCommand(call, /^\d+$/.test(words[0]?.text ?? '') ? words.slice(1) : words);
  }
}
