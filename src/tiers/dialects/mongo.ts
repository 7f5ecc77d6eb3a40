import type { ShellWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';

const DATA_LOSS_PATTERN =
  /\b(drop(Database|AllUsers|User|Indexes)?|(deleteMany|remove|updateMany)(?=\(\s*(\{\s*\}\s*[,)]|\))))\s*\(|\b(dropDatabase|drop)["']?\s*:|\[["']drop(Database)?["']\]/;
const OUTAGE_PATTERN = /\b(shutdownServer|fsyncLock|rs\.(remove|reconfig|stepDown))\s*\(|\bshutdown["']?\s*:/;

const READ_ONLY_METHODS = new Set(
  `find findOne count countDocuments estimatedDocumentCount distinct aggregate explain limit skip sort pretty toArray stats getIndexes dataSize totalSize
  storageSize totalIndexSize getCollection getCollectionNames getCollectionInfos getSiblingDB getName serverStatus hostInfo version currentOp hello isMaster
  status conf config getReplicationInfo printReplicationInfo printSecondaryReplicationInfo printSlaveReplicationInfo getProfilingStatus getBalancerState
  print printjson stringify map filter forEach ObjectId ISODate Date`.split(/\s+/),
);

/** The shell's language is JavaScript, so only chains of known calls on plain data are read-only. */
export function analyzeMongoScript(call: CommandInvocation, code: ShellWord): void {
  const { text } = code;
  if (DATA_LOSS_PATTERN.test(text))
    call.reportEffect(['dataLoss', 'drop', 'table', { verb: 'drops or rewrites', object: 'a collection' }]);
  else if (OUTAGE_PATTERN.test(text)) call.reportEffect(['outage', 'stop', 'server', { verb: 'stops or reshapes' }]);
  else if (!/^show (dbs|databases|collections|tables)$/.test(text.trim())) {
    const strippedCode = text
      .replace(
        /\b(admin|run)Command\(\s*(\{\s*)?["']?(ping|serverStatus|listDatabases|replSetGetStatus|dbStats|collStats|buildInfo|currentOp|hostInfo|hello|top|connPoolStats|getLog|listShards)\b/g,
        'stats(',
      )
      .replace(/"[^"\\\n]*"|'[^'\\\n]*'/g, '0')
      .replace(/(?<=: ?)\/[\w ^$.-]+\/i?(?= ?[,}])/g, '0');
    const calls = [...strippedCode.matchAll(/(?<![\w$])([\w$]+)\s*\(/g)];
    const hasDynamicCode =
      /[`\\/'"+]|[{,]\s*\[[^\]]*\]\s*:|\.(drop|remove|eval|load|shutdown|kill)|[\])]\s*\(|\?\.|(?<![=!<>])=(?![=>])|\b(process|require|import|constructor|delete)\b|(map|filter|forEach|sort|find)\((?!printjson)\s*[\w.]+\s*[),[]/.test(
        strippedCode,
      );
    if (
      hasDynamicCode ||
      code.certainty === 'unconstrained' ||
      /\$(out|merge|where|function)\b|system\.users/.test(text) ||
      calls.some(([, name = '']) => !READ_ONLY_METHODS.has(name))
    ) {
      call.reportEffect(['externalCode', 'run', 'script', { object: 'a script on the database' }]);
    }
    if (/\b(find|findOne|distinct|aggregate)\b/.test(strippedCode)) call.findings.ungrantable = true;
  }
}
