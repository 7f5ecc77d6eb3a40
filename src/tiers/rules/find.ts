import type { ShellWord } from '../../shell/word.ts';
import { substituteMarker } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { getFindRoots, inferFindResults } from '../output-inference.ts';
import { createReadOnlyRule, type RuleTable } from '../rule.ts';

const NO_VALUE_PRIMARY_PATTERN =
  /^-([HLPEaodx]|O\d|and|or|not|print0?|ls|prune|quit|depth|xdev|mount|empty|true|false|follow|daystart|noleaf|nouser|nogroup|readable|writable|executable|(no)?warn|ignore_readdir_race)$/;
const VALUE_PRIMARY_PATTERN =
  /^-(i?(l?name|path|wholename|regex)|regextype|x?type|(max|min)depth|[acmB](time|min)|[ac]?newer|newer[aBcm][aBcmt]|size|perm|user|group|[ug]id|inum|links|samefile|fstype|used|context|printf)$/;

function analyzeFind(call: CommandInvocation): void {
  const { args } = call;
  const files = inferFindResults(args, call.program);
  const roots = getFindRoots(args);
  for (let index = 0; index < args.length; index++) {
    const word = args[index] as ShellWord;
    const { text } = word;
    if (text === '-delete') {
      call.options.push({ name: text, kind: '', word });
      call.reportEffect(
        ['dataLoss', 'delete', 'path', { recursive: true, object: 'matches under path' }],
        roots.length > 0 ? roots : [call.createImpliedWord('.')],
        text,
      );
    } else if (/^-(exec|ok)(dir)?$/.test(text)) {
      const start = index + 1;
      while (
        index < args.length &&
        args[index]?.text !== ';' &&
        !(args[index]?.text === '+' && args[index - 1]?.text === '{}')
      )
        index++;
      const command = args.slice(start, index).map((item) => substituteMarker(item, '{}', files));
      if (/^(.*\/)?(rm|unlink)$/.test(command[0]?.text ?? ''))
        call.reportEffect(['dataLoss', 'delete', 'path', { recursive: true, object: 'matches under path' }], roots);
      call.analyzeNestedCommand(
        command,
        text.endsWith('dir') ? call.getDirectoryContext({ ...files, certainty: 'unconstrained' }) : {},
      );
    } else if (/^-(fprint[0f]?|fls)$/.test(text)) call.reportEffect(['change', 'overwrite', 'path'], [args[++index]]);
    else if (VALUE_PRIMARY_PATTERN.test(text)) {
      if (args[++index]?.splits) call.reportUnknown('a word could be an action', args[index]);
    } else if (word.maybeOption) call.reportUnknown('a word could be an action', word);
    else if (text[0] === '-' && !NO_VALUE_PRIMARY_PATTERN.test(text))
      call.reportUnknown(`unknown option ${text.slice(0, 24)}`, word);
  }
}

export const table: RuleTable = {
  'find gfind': { noOptions: true, allOptionsSafe: true, analyze: analyzeFind },
  'fd fdfind': createReadOnlyRule(
    '-HIuisgFaLpl0 -dteES= -xX --exec --exec-batch --hidden --no-ignore --type= --extension= --max-depth= --size= --changed-within= --changed-before= --exclude=',
    {
      analyze(call) {
        const index = call.args.findIndex(({ text }) => /^(-\w*[xX]|--exec(-batch)?)$/.test(text));
        if (!call.hasOption('-x -X --exec --exec-batch')) return;
        call.reportEffect(['externalCode', 'run', 'command', { object: 'a command for each match' }]);
        call.analyzeNestedCommand([call.createImpliedWord('xargs'), ...call.args.slice(index + 1)], {
          input: undefined,
        });
      },
    },
  ),
};

export const examples = `
read-only find /etc/apt -xdev -type f -size +1k -printf '%s %p\\n'
read-only find /etc/dpkg -name '*.conf' -exec grep -l x {} +
read-only find /etc/apt -name -delete
read-only find /etc/hostname -type f -exec ls -l {} \\;
low find . -fprintf out %p
low find ~ -type f -exec cat {} +
low find /srv -name '*.key' -exec head {} \\;
low find . $ACTION
high find /var/log -name '*.log' -exec rm {} +
high find /srv -type f -print0 | xargs -0 rm
high find . -execdir sh -c 'rm -r "$1"' _ {} \\;
high fd -e log -x rm`;
