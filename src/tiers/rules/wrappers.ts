import { getPipelineWords } from '../../shell/simple-command.ts';
import { createUnconstrainedWord, joinWords, type ShellWord, sliceWord, substituteMarker } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { analyzeAssignments } from '../environment.ts';
import type { ExecutionContext } from '../execution-context.ts';
import { analyzeContainerCommand, analyzeOpenedShell } from '../nested-code.ts';
import { inferCommandOutput } from '../output-inference.ts';
import { createWrapperRule, type RuleTable } from '../rule.ts';
import { createInitialDirectoryState } from '../working-directories.ts';

/** Runs the operands, after any leading NAME=value. */
function analyzeCommandWithVariables(call: CommandInvocation, changes: Partial<ExecutionContext>): boolean {
  const count = call.operands.findIndex((word) => !/^\w+=/.test(word.text) && word.text !== '-');
  const settings = call.operands.slice(0, count < 0 ? undefined : count).flatMap((word) => {
    const index = word.text.indexOf('=');
    if (word.splits) call.reportUnknown('a value could hold a command', word);
    return index < 0 ? [] : [{ name: word.text.slice(0, index), value: sliceWord(word, index + 1) }];
  });
  const variables = analyzeAssignments(call, settings);
  if (count < 0) return false;
  // sudo reads its own options again after a variable.
  const rest = call.operands.slice(count);
  call.analyzeNestedCommand(count > 0 && rest[0]?.text[0] === '-' ? [call.program, ...rest] : rest, {
    ...changes,
    ...variables,
  });
  return true;
}

function recordUserSwitch(
  call: CommandInvocation,
  user: ShellWord | undefined,
  login: boolean,
): Partial<ExecutionContext> {
  call.findings.elevation ??= { name: call.name, span: call.program };
  const root = !user || /^(root|#?0)$/.test(user.text);
  return { root, ...(login && { directories: createInitialDirectoryState(root ? '/root' : `~${user?.globPattern}`) }) };
}

function analyzeSudo(call: CommandInvocation): void {
  const changes = {
    ...recordUserSwitch(call, call.getOptionValue('-u --user'), call.hasOption('-i --login')),
    ...call.getDirectoryContext(call.getOptionValue('-D --chdir')),
  };
  if (call.hasOption('-l --list -e --edit -V')) return;
  // With a shell, sudo escapes every character but $, so the words are expanded once more.
  if (call.hasOption('-i --login -s --shell') && /\$\w/.test(call.operandText))
    call.reportUnknown('a shell expands its words');
  if (!analyzeCommandWithVariables(call, changes) && !call.hasOption('-v --validate -k -K'))
    analyzeOpenedShell(call, changes);
}

function analyzeSu(call: CommandInvocation): void {
  const [user, ...rest] = call.operands.filter((word) => word.text !== '-');
  const named = call.getOptionValue('-u --user');
  const changes = recordUserSwitch(call, named ?? user, call.hasOption('-l --login') || call.operands[0]?.text === '-');
  const shell = call.getOptionValue('-s --shell');
  if (shell && !/^(\/usr)?\/bin\/(ba|da|z)?sh$/.test(shell.text))
    call.reportEffect(['externalCode', 'run', 'program'], [shell]);
  const scripts = call.getOptionValues('-c --command --session-command');
  for (const script of scripts) call.analyzeNestedScript(script, changes);
  if (named) call.analyzeNestedCommand(call.operands, changes);
  else if (rest.length > 0) call.analyzeNestedCommand([call.createImpliedWord('sh'), ...rest], changes);
  else if (scripts.length === 0) analyzeOpenedShell(call, changes);
}

function analyzeXargs(call: CommandInvocation): void {
  const { input } = call.context;
  const known =
    input?.kind === 'pipe' && input.from && !call.hasOption('-a --arg-file -d --delimiter')
      ? inferCommandOutput(input.from)
      : undefined;
  const item = {
    ...(known ?? createUnconstrainedWord('(each input)', call.program)),
    source: getPipelineWords(input?.kind === 'pipe' ? input.from : undefined),
  };
  const replaces =
    call.hasOption('-I -J -i --replace') || (call.name === 'parallel' && call.operandText.includes('{}'));
  const marker = call.getOptionValue('-I -J -i --replace')?.text || '{}';
  const command = call.operands.length > 0 ? call.operands : [call.createImpliedWord('echo')];
  const words = replaces
    ? command.map((word) => substituteMarker(word, marker, item))
    : [...command, { ...item, splits: item.certainty === 'unconstrained' }];
  call.analyzeNestedCommand(words, { input: undefined });
}

/** Shows a process's setting, changes it, or runs a command with it. */
const createProcessSettingRule = (flags: string, skip: number, sets: (call: CommandInvocation) => boolean) =>
  createWrapperRule(flags, skip, {
    analyze(call) {
      if (!call.hasOption('-p --pid -P --pgid -u --uid')) call.analyzeNestedCommand(call.operands.slice(skip));
      else if (sets(call))
        call.reportEffect(
          ['change', 'tune', 'process', 'operands'],
          [call.getOptionValue('-p --pid -P -u') ?? call.operands.at(-1)],
        );
    },
  });

export const table: RuleTable = {
  'sudo doas pkexec run0': createWrapperRule(
    `-EHnPSilsV -ugpDUCT= --user= --group= --prompt= --chdir= --preserve-env? --set-home --non-interactive --stdin --login
    --shell --list --other-user= --preserve-groups`,
    0,
    {
      analyze: analyzeSudo,
      effectByOption: {
        '-e --edit': ['change', 'edit', 'path', 'operands'],
        '-b --background': ['change', 'start', 'job', { verb: 'leaves', object: 'a background job' }],
        '-v --validate -k -K': ['change', 'modify', 'permission', { object: 'the sudo timestamp' }],
      },
    },
  ),
  sudoedit: {
    flags: '-u=',
    analyze: (call) =>
      recordUserSwitch(call, undefined, false) && call.reportEffect(['change', 'edit', 'path', 'operands']),
  },
  'su runuser': {
    flags:
      '-lmpPf -csugGw= --command= --session-command= --shell= --user= --group= --login --pty --preserve-environment',
    analyze: analyzeSu,
  },
  'gosu su-exec setuidgid': createWrapperRule('', 1, {
    analyze: (call) =>
      call.analyzeNestedCommand(call.operands.slice(1), recordUserSwitch(call, call.operands[0], false)),
  }),
  env: createWrapperRule('-i0v -uC= -S! --ignore-environment --null --unset= --chdir= --split-string!', 0, {
    analyze(call) {
      if (!analyzeCommandWithVariables(call, call.getDirectoryContext(call.getOptionValue('-C --chdir'))))
        call.findings.printsFileContents = true;
    },
  }),
  'timeout gtimeout': createWrapperRule('-v -sk= --signal= --kill-after= --foreground --preserve-status --verbose', 0, {
    analyze: (call) =>
      call.analyzeNestedCommand(call.operands.slice(call.operands[1]?.text === '--' ? 2 : 1), { hasTimeout: true }),
  }),
  nice: createWrapperRule('-# -n= --adjustment='),
  ionice: createProcessSettingRule('-t -cnpPu= --class= --classdata= --pid= --ignore', 0, (call) =>
    call.hasOption('-c -n --class --classdata'),
  ),
  taskset: createProcessSettingRule('-acp --all-tasks --cpu-list --pid', 1, (call) => call.operands.length > 1),
  chrt: createProcessSettingRule(
    '-abfiormpv --pid --fifo --rr --other --batch --idle --max',
    1,
    (call) => call.operands.length > 1,
  ),
  prlimit: createProcessSettingRule(
    '-p= -o= --pid= --output= --noheadings --raw -nucsvlm? --nofile? --nproc? --core? --stack? --as? --memlock? --cpu?',
    0,
    (call) => call.options.some(({ kind, value }) => kind === '?' && value),
  ),
  numactl: createWrapperRule('-Hsl -NmiCp= --hardware --show --cpunodebind= --membind= --interleave= --physcpubind='),
  stdbuf: createWrapperRule('-ioe= --input= --output= --error='),
  'unbuffer chronic builtin noglob nocorrect busybox toybox': createWrapperRule(''),
  time: createWrapperRule('-pvaql -f= -o> --format= --output> --verbose --portability --append --quiet'),
  command: createWrapperRule('-pvV', 0, {
    analyze: (call) => call.hasOption('-v -V') || call.analyzeNestedCommand(call.operands),
  }),
  exec: createWrapperRule('-cl -a=', 0, {
    effect: ['change', 'replace', 'shell', { verb: 'replaces or rewires', object: 'the shell' }],
  }),
  'nohup setsid daemonize caffeinate systemd-inhibit': createWrapperRule('-fwcdi --fork --wait', 0, {
    effect: ['change', 'start', 'job', { verb: 'leaves', object: 'a detached job' }],
  }),
  'proxychains proxychains4 torsocks': createWrapperRule('-q -f=', 0, {
    effect: ['remoteAccess', 'connect', 'proxy', { verb: 'goes through' }],
  }),
  sshpass: createWrapperRule('-ev -pdP= -f<', 0, { effect: ['credentialAccess', 'use', 'password'] }),
  flock: createWrapperRule('-sxenuoF -wE= -c! --command! --timeout= --wait= --nonblock --shared --exclusive', 1, {
    effect: ['change', 'lock', 'path', 'first'],
  }),
  watch: createWrapperRule(
    '-bcCegptwxr -nq= -d? --interval= --differences? --color --no-title --exec --errexit --chgexit --precise --beep --no-wrap',
    0,
    {
      nonTerminating: true,
      analyze(call) {
        if (call.hasOption('-x --exec')) call.analyzeNestedCommand(call.operands, { captured: true });
        else call.analyzeNestedScript(joinWords(call.operands), { captured: true });
      },
    },
  ),
  xargs: createWrapperRule(
    `-0prtxo -IJnPLsdE= -ile? -a< --null --no-run-if-empty --verbose --interactive --exit --max-args= --max-procs= --max-lines?
    --max-chars= --delimiter= --replace? --arg-file<`,
    0,
    { analyze: analyzeXargs, stripsLabels: '-d --delimiter -n' },
  ),
  parallel: createWrapperRule('-0kuXq -jPnNIS= -a< --jobs= --tag --bar --will-cite', 0, {
    effect: ['externalCode', 'run', 'command', { object: 'a command for each input' }],
    analyze: (call) =>
      call.analyzeNestedScript(
        call.createImpliedWord(
          `${call.operandText.replace(/ ::::?.*/s, '')}${call.operandText.includes('{}') ? '' : ' {}'}`.replaceAll(
            '{}',
            '"$input"',
          ),
        ),
      ),
  }),
  chroot: createWrapperRule('--userspec=', 0, {
    effect: ['externalCode', 'run', 'directory', { target: 'first', object: 'a program from root' }],
    analyze: (call) => analyzeContainerCommand(call, 'chroot', call.operands.slice(1)),
  }),
  nsenter: createWrapperRule('-aF -tSG= -muinpCUTrw? --target= --all --mount? --uts? --ipc? --net? --pid?', 0, {
    analyze(call) {
      if (call.options.some(({ name }) => !/^(-[tnu]|--(target|net|uts))$/.test(name)))
        call.reportEffect([
          'externalCode',
          'attach',
          'process',
          { target: '-t --target', verb: 'enters', object: 'the namespaces of process' },
        ]);
      analyzeContainerCommand(call, 'another namespace', call.operands);
    },
  }),
  'unshare setpriv fakeroot firejail': createWrapperRule('-muinpUrfC --mount --net --pid --fork --reuid= --regid=', 0, {
    effect: ['change', 'start', 'container', { object: 'a sandbox' }],
    analyze: (call) => (call.operands.length > 0 ? call.analyzeNestedCommand(call.operands) : analyzeOpenedShell(call)),
  }),
  'systemd-run': createWrapperRule(
    '-tPqGrd -upEM= --unit= --property= --scope --user --wait --pty --pipe --on-active= --on-calendar= --uid= --slice= --description=',
    0,
    {
      effect: ['change', 'start', 'unit', { object: 'a transient unit' }],
    },
  ),
  script: { flags: '-aqef -c!', effect: ['change', 'overwrite', 'path', 'operands'] },
  sg: createWrapperRule('-c!', 1, {
    effect: ['change', 'modify', 'group'],
    analyze: (call) => call.analyzeNestedScript(joinWords(call.operands.slice(1))),
  }),
};

export const examples = `
read-only sudo -u postgres env LC_ALL=C timeout 5 nice -n 5 ls /
read-only pgrep sleep | xargs ps -o pid,etime -p
read-only find /var/log/apt -name '*.log' | xargs grep -l error
read-only command -v reboot
read-only su - deploy -c 'df -h'
read-only sudo -l
read-only taskset -cp 1
low sudo -i
low env LD_PRELOAD=/tmp/x.so ls
low PAGER=./x git log
low cat list | xargs cat
low ionice -c3 -p 811
low nohup sleep 5
high sudo FOO=1 -u root reboot
high env -S 'rm -rf /srv'
high ls | xargs -I% rm -r /srv/%
high su -c 'shutdown -h now'
high flock /tmp/l -c 'mkfs.xfs /dev/sdb'
high watch -n1 rm -r /srv/x
high echo reboot | sudo -s
high parallel rm -r ::: a b
high chroot /mnt userdel -r ann
high systemd-inhibit reboot`;
