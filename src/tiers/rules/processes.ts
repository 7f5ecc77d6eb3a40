import type { ShellWord } from '../../shell/word.ts';
import { joinWordText } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { type CommandRule, createAlwaysSafeRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const CRITICAL_PROCESS_PATTERN =
  /^\^?(\/\S*\/)?(sshd?|systemd|init|dbus(-daemon)?|NetworkManager|systemd-(networkd|logind))\$?$|^\.[*+]?$|^$/;
const DATABASE_PROCESS_PATTERN = /\b(postgres|postmaster|mysqld|mariadbd|mongod|etcd|redis-server)\b/;
/** A list of processes from which only a column is taken, with nothing filtered out. */
const ALL_PROCESSES_PATTERN = /^ps (-[eA]\w*|-?a\w*x\w*)( (-o )?pid=?)?( \|)?( awk (NR ?> ?1 ?)?\{ ?print \$\d ?\})?$/;

/** Signals are options such as -9 and -HUP, and a negative process is a group, so the arguments are parsed here. */
function analyzeKill(call: CommandInvocation): void {
  const texts = call.args.map(({ text }) => text);
  const [first = ''] = texts;
  if (
    (first === '-0' || (call.name === 'kill' && /^(-[lL]|--list)$/.test(first))) &&
    call.args.slice(1).every(({ text, splits }) => text[0] !== '-' && !splits)
  )
    return;
  const valued = (index: number) => /^(-[snuUgGPt]|--(signal|user|euid|uid))$/.test(texts[index - 1] ?? '');
  const targets = call.args.filter(
    ({ text }, index) =>
      !valued(index) && (text[0] !== '-' || (index > 0 && call.name === 'kill' && /^-\d/.test(text))),
  );
  const hasSignal = (pattern: string) =>
    texts.some((text, index) =>
      new RegExp(`^(-|--signal=)${valued(index) ? '?' : ''}(SIG)?(${pattern})$`, 'i').test(text),
    );
  const isNonTerminatingSignal = hasSignal('HUP|USR[12]|CONT|WINCH') || first === '-1';
  const named = (word: ShellWord) => word.source?.find(({ text }) => /^(sshd|systemd)$/.test(text))?.text ?? word.text;
  const user = call.args.find((_, index) => /^(-[uU]|--(user|e?uid))$/.test(texts[index - 1] ?? ''));
  if (targets.length === 0)
    call.reportEffect(
      user
        ? ['lockout', 'kill', 'user', { target: 'operands', object: 'every process of user' }]
        : ['change', 'signal', 'process', { object: 'processes' }],
      [user],
    );
  const isForced = hasSignal('9|KILL');
  for (const target of targets) {
    const name = named(target);
    if (
      name === '-1' ||
      ALL_PROCESSES_PATTERN.test(joinWordText(target.source)) ||
      (!isNonTerminatingSignal && (CRITICAL_PROCESS_PATTERN.test(name) || name === '1'))
    )
      call.reportEffect([/ssh/.test(name) ? 'connectivityLoss' : 'outage', 'kill', 'process'], [target]);
    else if (isForced && DATABASE_PROCESS_PATTERN.test(target.text))
      call.reportEffect(['outage', 'kill', 'process', { object: 'database process' }], [target]);
    else
      call.reportEffect(isNonTerminatingSignal ? ['change', 'signal', 'process'] : ['change', 'kill', 'process'], [
        target,
      ]);
  }
}

/** Does not terminate when given an interval and no count. */
const createSamplerRule = (flags: string, overrides?: CommandRule) =>
  createReadOnlyRule(flags, {
    allOptionsSafe: true,
    analyze: (call) => /(^|[^\d] )\d+$/.test(call.operandText) && call.warnNonTerminating(),
    ...overrides,
  });

const DANGEROUS_SYSCTL_PATTERN = /^(kernel[./](modules_disabled|core_pattern *= *\|)|net[./]ipv4[./]ip_forward *= *0)/;

function analyzeSysctl(call: CommandInvocation): void {
  for (const word of call.operands.filter(({ text }) => text.includes('='))) {
    call.reportEffect(
      DANGEROUS_SYSCTL_PATTERN.test(word.text)
        ? ['outage', 'set', 'setting', { object: 'kernel setting' }]
        : ['change', 'set', 'setting', { object: 'kernel setting' }],
      [word],
    );
  }
}

const createTracerRule = (flags: string): CommandRule => ({
  flags,
  optionsEnd: 0,
  effect: ['change', 'trace', 'process'],
  analyze: (call) => (call.operands.length > 0 ? call.analyzeNestedCommand(call.operands) : call.warnNonTerminating()),
});

export const table: RuleTable = {
  ps: createAlwaysSafeRule(
    '-AadefFHjlLmMNTwxyZcrvh -oOpuUgGCtsqk= --sort= --pid= --ppid= --user= --group= --format= --forest --no-headers --no-heading --no-header --headers --cols= --width= --cumulative',
    {
      analyze(call) {
        // In the BSD style, e adds each process's environment.
        if (/^[a-z]*e[a-z]*$/.test(call.operands[0]?.text ?? '') || /(^| )e(ww)?( |$)/.test(call.operandText))
          call.reportEffect(['credentialAccess', 'print', 'environment', { object: 'the environments of processes' }]);
      },
    },
  ),
  pgrep:
    createAlwaysSafeRule(`-F< --pidfile< -ALVacfhilnovwx -GOPUdgrstu= --delimiter= --list-name --list-full --inverse --lightweight --count
    --full --pgroup= --group= --ignore-case --newest --oldest --older= --parent= --session= --terminal= --euid=
    --uid= --exact --logpidfile --runstates= --ignore-ancestors --cgroup= --ns= --nslist=`),
  pidof: createAlwaysSafeRule('-scxzq -oS='),
  pstree:
    createAlwaysSafeRule(`-AGSTUVZacghlnpstu -CHN= --arguments --ascii --compact-not --color= --show-pgids --vt100 --highlight-all
    --highlight-pid= --long --numeric-sort --ns-sort= --show-pids --show-parents --ns-changes --thread-names
    --hide-threads --uid-changes --unicode --security-context`),
  'pmap pwdx prtstat getpcaps': createAlwaysSafeRule('-xXdqpr'),
  top: createAlwaysSafeRule('-bcHiS1 -dnpuUoeEl= -w? --batch', { nonTerminating: true, terminatingOptions: '-n -l' }),
  'htop btop nmon iftop nethogs nload bmon': createReadOnlyRule('-CtHnNPB -dpusi=', {
    pager: true,
    nonTerminating: true,
  }),
  glances: createReadOnlyRule('-1 -t=', { pager: true, nonTerminating: true }),
  atop: createReadOnlyRule('-1acdgmns -rbe=', { pager: true, nonTerminating: true }),
  iotop: createAlwaysSafeRule('-obPaktq -ndpu= --only --batch --iter= --accumulated', {
    nonTerminating: true,
    terminatingOptions: '-n --iter',
  }),
  slabtop: createAlwaysSafeRule('-o -sd= --once --sort=', { nonTerminating: true, terminatingOptions: '-o --once' }),
  lsof: createReadOnlyRule('-abKlnNOPRtUVwXC -cdpu= -FgiLrsSTox? -#', { allOptionsSafe: true, nonTerminating: '-r' }),
  fuser: createReadOnlyRule('-acmMsuv46 -n= --verbose --mount --user', {
    effectByOption: {
      '-k --kill': ['change', 'kill', 'resource', { target: 'operands', object: 'what is using resource' }],
    },
    analyze: (call) =>
      call.hasOption('-k --kill') &&
      /^(\/|22\/tcp)$/.test(call.operandText) &&
      call.reportEffect([
        'connectivityLoss',
        'kill',
        'resource',
        { target: 'operands', object: 'what is using resource' },
      ]),
  }),
  free: createAlwaysSafeRule(
    `-Vbghklmtvw -cs= --seconds= --count= --bytes --kilo --mega --giga --tera --peta --kibi --mebi --gibi --tebi --pebi --human --si --lohi
    --total --committed --wide`,
    { nonTerminating: '-s --seconds', terminatingOptions: '-c --count' },
  ),
  uptime: createAlwaysSafeRule('-ps --pretty --since'),
  vmstat:
    createSamplerRule(`-DVadfhmnstwy -Sp= --active --forks --slabs --one-header --stats --disk --disk-sum --partition= --unit= --wide
    --timestamp --no-first`),
  iostat: createSamplerRule('-cdhkmNstxyzHp -jgo= --human --pretty --dec='),
  mpstat: createSamplerRule('-AunT -PINo='),
  pidstat: createSamplerRule('-dhHIlRrstuvw -U? -CGpT= --human', { allOptionsSafe: false }),
  sar: createSamplerRule('-AbBdFHhpqrRStuvwWyz -nPImsei= -f -o> -# --human --dev= --iface=', { allOptionsSafe: false }),
  sadf: createReadOnlyRule('-dhjpxTtU -seP='),
  dstat: createSamplerRule('-acdfglmnprstTy -CDN= --top-cpu --top-mem --top-io --tcp --output>', {
    allOptionsSafe: false,
  }),
  'numastat smem': createAlwaysSafeRule('-cmnzvktruw -ps='),
  uname:
    createAlwaysSafeRule(`-aimnoprsv --all --kernel-name --nodename --kernel-release --kernel-version --machine --processor
    --hardware-platform --operating-system`),
  'arch nproc hostid lsmod lsipc vm_stat sw_vers lsb_release getconf locale cal':
    createAlwaysSafeRule('-acdirsfuAjm3y --all'),
  'lsmem lsns lslocks': createAlwaysSafeRule('-abJlnru -otp= --output= --type= --json --summary?'),
  ipcs: createAlwaysSafeRule(`-Vabchlmpqstu -i= --id= --shmems --queues --semaphores --all --time --pid --creator --limits --summary --human
    --bytes`),
  ipcrm: ['change', 'remove', 'data', { object: 'shared memory' }],
  modinfo: createAlwaysSafeRule('-adlnp0 -Fk= --field='),
  date: createReadOnlyRule(
    '-uRj -I? -dr= -v= --date= --utc --universal --iso-8601? --rfc-3339= --rfc-email --reference=',
    {
      effectByOption: { '-s= --set=': ['change', 'set', 'clock'] },
      analyze: (call) =>
        call.operands.some(({ text }) => text[0] !== '+') && call.reportEffect(['change', 'set', 'clock']),
    },
  ),
  hwclock: createReadOnlyRule('-ru --show --get --utc --verbose', {
    effectByOption: { '-w -s --systohc --hctosys --set': ['change', 'set', 'clock'] },
  }),
  sysctl: createReadOnlyRule('-aAbeNnqw -r= --all --values --names --pattern= --write', {
    analyze: analyzeSysctl,
    effectByOption: { '-p? -f? --load? --system': ['change', 'load', 'kernel', { object: 'kernel settings' }] },
  }),
  'kill pkill killall skill': { noOptions: true, analyze: analyzeKill },
  killall5: { noOptions: true, effect: ['outage', 'kill', 'process', { object: 'every process' }] },
  renice: { noOptions: true, effect: ['change', 'tune', 'process', { target: 'last', verb: 'reprioritises' }] },
  'modprobe insmod': {
    dryRunOptions: '-n --dry-run',
    effect: ['change', 'load', 'module', 'first'],
    effectByOption: { '-r --remove': ['outage', 'unload', 'module', 'operands'], '-c --showconfig': 'readOnly' },
  },
  rmmod: ['outage', 'unload', 'module', 'operands'],
  ldconfig: {
    effect: ['change', 'rebuild', 'cache', { object: 'the library cache' }],
    effectByOption: { '-p --print-cache': 'readOnly' },
  },
  'strace ltrace': createTracerRule('-fFcCtTryvqxk -epsuSP= -o>'),
  perf: {
    subcommands: { 'list|version': 'readOnly', 'stat|record|trace': createTracerRule('-agd -epFC= -o>') },
    effectWithOperands: ['change', 'trace', 'host', { verb: 'profiles' }],
  },
  'gdb gcore pstack bpftrace': ['externalCode', 'attach', 'process', { object: 'to a process' }],
  'stress stress-ng': ['change', 'load', 'host'],
  jps: createReadOnlyRule('-lmvq', { operands: 'hosts' }),
  jstat: createReadOnlyRule('-gc -gcutil -gccause -gccapacity -class -compiler -t', {
    style: 'words',
    analyze: (call) =>
      call.operandText.includes('@') && call.reportEffect(['remoteAccess', 'connect', 'host', 'first']),
  }),
  'jstack jmap jinfo': ['change', 'attach', 'process', { object: 'to a Java process' }],
  jcmd: createReadOnlyRule('-l', {
    effectWithOperands: ['change', 'attach', 'process', { object: 'to a Java process' }],
  }),
  'squeue sinfo sacct': createReadOnlyRule('-alhNR -ujpto= --user= --format= --states='),
  'tuned-adm': {
    subcommands: {
      'active|list|recommend': 'readOnly',
      'profile|off': ['change', 'set', 'setting', { target: 'operands', object: 'tuning profile' }],
    },
  },
  tmux: {
    subcommands: {
      'ls|list-(sessions|windows|panes|clients)': createReadOnlyRule('-a -t=', {
        analyze: (call) => call.operands.length > 0 && call.reportUnknown('more commands follow'),
      }),
      'kill-(server|session)': ['change', 'terminate', 'session', { verb: 'ends', object: 'tmux sessions' }],
      'new|new-session|new-window|send-keys|send': {
        flags: '-d -stnc=',
        effect: ['externalCode', 'run', 'command', { object: 'a command in tmux' }],
        analyze: (call) =>
          call.findings.analyzeSpeculatively(() => call.analyzeNestedScript(call.createImpliedWord(call.operandText))),
      },
    },
  },
  screen: {
    style: 'words',
    flags: '-dm -d -m -S= -dmS=',
    optionsEnd: 0,
    effect: ['externalCode', 'open', 'session', { object: 'a screen session' }],
    effectByOption: { '-ls -list': 'readOnly' },
    analyze: (call) => call.hasOption('-ls -list') || call.analyzeNestedCommand(call.operands),
  },
};

export const examples = `
read-only ps -eo pid,rss,cmd --sort=-rss
read-only ps -fp $(pgrep -d, sleep)
read-only top -bn1
read-only free -m; uptime; uname -a; nproc; lscpu; vmstat 1 1
read-only date -d yesterday +%F
read-only sysctl -n vm.swappiness
read-only kill -l
read-only lsof -nP -iTCP -sTCP:LISTEN
low ps auxe
low date 010203042027
low sysctl vm.swappiness=10
low kill -9 4410
low pkill -HUP sshd
low sar -o out 1 1
low strace -p 811
high kill -9 -1
high kill -KILL 1
high kill $(pidof sshd)
high pkill -9 postgres
high ps ax | grep sshd | awk '{print $1}' | xargs kill
high strace -f rm -r /srv
high ps -ef | awk '{print $2}' | xargs kill -9
low ps -ef | grep worker | awk '{print $2}' | xargs kill
low glances -s -p 61209
low jps app1.example.com`;
