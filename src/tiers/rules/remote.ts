import { sliceWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { analyzeTransferredPaths, isRemotePath, stripHostPrefix } from '../copy-destinations.ts';
import { analyzeRemoteCommand } from '../nested-code.ts';
import type { CommandRule, RuleTable } from '../rule.ts';

function analyzeSsh(call: CommandInvocation): void {
  const [host, ...command] = call.operands;
  if (
    (call.hasOption('-V') && !host) ||
    (call.hasOption('-G') && call.args.length === 2 && host?.certainty === 'literal')
  )
    return;
  for (const option of call.getOptionValues('-o')) {
    const name = /^(Proxy|Local|Remote|KnownHosts)Command[ =]/i.exec(option.text)?.[0];
    if (name) call.analyzeNestedScript(sliceWord(option, name.length));
  }
  analyzeRemoteCommand(call, host, command);
}

function analyzeRemoteCopy(call: CommandInvocation): void {
  const target = call.operands.at(-1);
  const sources = call.operands.slice(0, -1);
  for (const word of call.operands) if (isRemotePath(word)) call.reportRemoteAccess(word);
  if (!target || sources.length === 0) {
    call.reportEffect(['change', 'list', 'file', { verb: 'lists or copies', object: 'files' }]);
    return;
  }
  for (const source of sources) call.reportRead(stripHostPrefix(source), true);
  const deleting = call.options
    .filter(({ name }) => name.startsWith('--del'))
    .map(({ name }) => name)
    .join(' ');
  if (deleting)
    call.reportEffect(
      ['dataLoss', 'delete', 'path', { recursive: true, object: 'extra files under path' }],
      [stripHostPrefix(target)],
      deleting,
    );
  if (call.hasOption('--remove-source-files'))
    call.reportEffect(
      ['dataLoss', 'delete', 'path', { recursive: true }],
      sources.map(stripHostPrefix),
      '--remove-source-files',
    );
  call.reportEffect(
    target.text.endsWith('/') ? ['change', 'copy', 'path', { object: 'into path' }] : ['change', 'overwrite', 'path'],
    [stripHostPrefix(target)],
  );
  analyzeTransferredPaths(call);
}

const createParallelSshRule = (flags: string): CommandRule => ({
  flags,
  optionsEnd: 0,
  analyze: (call) =>
    analyzeRemoteCommand(call, call.getOptionValue('-w -h -H -g') ?? call.createImpliedWord('many'), call.operands),
});

export const table: RuleTable = {
  'ssh autossh mosh rsh': {
    flags: '-46AaCfGgKkNnqsTtVvXxYy -BbcDEeFIiJLlMmOopQRSWw=',
    optionsEnd: 1,
    analyze: analyzeSsh,
  },
  scp: { flags: '-cFiJloP= -S!', analyze: analyzeRemoteCopy },
  rsync: {
    flags:
      '-ef= --rsh= --rsync-path! --exclude= --include= --filter= --exclude-from= --files-from= --bwlimit= --chown= --chmod= --timeout= --link-dest= --remove-source-files',
    dryRunOptions: '-n --dry-run --list-only',
    analyze: analyzeRemoteCopy,
  },
  sftp: ['externalCode', 'copy', 'host', { target: 'last', verb: 'transfers', object: 'files with host' }],
  'ssh-copy-id': ['change', 'add', 'host', { target: 'last', object: 'a key to host' }],
  'pssh parallel-ssh pdsh clush dsh': createParallelSshRule('-aibPAv -whHglptfOx='),
  tsh: {
    subcommands: {
      ssh: {
        flags: '-tA -lp=',
        optionsEnd: 0,
        analyze: (call) => analyzeRemoteCommand(call, call.operands[0], call.operands.slice(1)),
      },
      'status|ls|version': 'readOnly',
    },
  },
  rclone: {
    dryRunOptions: '-n --dry-run',
    subcommands: {
      'sync|purge|delete|deletefile|cleanup|move': [
        'dataLoss',
        'delete',
        'remote',
        { target: 'last', object: 'files at remote' },
      ],
      'copy|copyto': {
        effect: ['change', 'copy', 'remote', { target: 'last', object: 'to remote' }],
        analyze: analyzeTransferredPaths,
      },
      'ls\\w*|size|about|check': ['remoteAccess', 'list', 'remote', 'operands'],
      'version|listremotes': 'readOnly',
    },
  },
};

export const examples = `
read-only ssh -V
low ssh -p 2222 ops@web1 uptime
low scp app.conf web1:/tmp/
low rsync -an --delete a/ b/
low rsync -av /srv/ backup:/srv/
high ssh web1 -t 'sudo reboot'
high ssh -J jump web1 ssh db1 "rm -rf /data"
high ssh -o ProxyCommand='rm -rf /srv' web1 true
high rsync -a --delete-after a/ web1:/srv/
high pdsh -w web[1-9] reboot
high rclone purge s3:backups
high ssh sw1 'write erase'
high ssh sw1 'conf t; interface Gi0/1; shutdown'
low ssh sw1 'write memory'
read-only ssh -G web1`;
