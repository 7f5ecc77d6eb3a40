import { sliceWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { listCopyDestinations } from '../copy-destinations.ts';
import { SINK_DEVICE_PATTERN } from '../critical-paths.ts';
import { createAlwaysSafeRule, createFileReaderRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const RECURSIVE_OPTIONS = '-r -R --recursive';

/** Copies or moves. The target may be a directory, so each name inside it counts too. */
function analyzeCopyOrMove(call: CommandInvocation): void {
  const directory = call.getOptionValue('-t --target-directory');
  const sources = call.operands.slice(0, directory ? undefined : -1);
  const target = directory ?? call.operands.at(-1);
  if (!target || sources.length === 0) {
    call.reportEffect(['change', 'write', 'path', 'operands']);
    return;
  }
  if (call.name === 'mv')
    call.reportEffect(
      SINK_DEVICE_PATTERN.test(target.text) ? ['dataLoss', 'delete', 'path'] : ['change', 'move', 'path'],
      sources,
    );
  else
    for (const source of call.name === 'ln' ? [] : sources)
      call.reportRead(source, call.hasOption(`${RECURSIVE_OPTIONS} -a --archive`));
  const keepsExisting = call.name === 'ln' ? !call.hasOption('-f --force') : call.hasOption('-n --no-clobber');
  const operation = keepsExisting
    ? 'create'
    : sources[0]?.text === '/dev/null' && call.name !== 'ln'
      ? 'empty'
      : 'overwrite';
  call.reportEffect(['change', operation, 'path'], listCopyDestinations(sources, target, directory !== undefined));
  if (SINK_DEVICE_PATTERN.test(target.text))
    call.reportEffect(['change', 'copy', 'shell', { object: 'to the terminal' }]);
}

const PERMISSION_SENSITIVE_PATH_PATTERN =
  /^\/etc\/(g?shadow|passwd|sudoers|ssh\/ssh_host)|^\/(etc|usr|bin|root)?$|\/\.ssh(\/|$)/;

function analyzePermissionChange(call: CommandInvocation): void {
  // A mode such as -x looks like an option.
  const optionLikeMode =
    call.name === 'chmod' || call.name === 'chattr'
      ? call.args.find(({ text }) => /^-[rwxsia]+$/.test(text))
      : undefined;
  const inOptions = optionLikeMode || call.hasOption('--reference') || call.name === 'setfacl';
  const modeWord = inOptions ? optionLikeMode : call.operands[0];
  const rest = call.operands.slice(inOptions ? 0 : 1);
  const attribute = /^ch(own|grp)$/.test(call.name) ? 'owner' : 'permissions';
  const recursive = call.hasOption('-R --recursive');
  call.reportEffect(['change', 'set', 'path', { recursive, object: `${attribute} of path` }], rest);
  const mode = call.name === 'chmod' ? (modeWord?.text ?? '') : '';
  const grantsWrite = /^0?[0-7]{2}[2367]$|^[ug]*[ao][ug]*[+=][rx]*w/.test(mode);
  const revokesAccess = /^0+$|^[ua]?-[rw]*x|^a?=$/.test(mode);
  for (const word of rest) {
    const path = call.resolvePaths(word.globPattern).at(-1) ?? '';
    const isSystemProgram = /^\/(usr\/)?s?bin\//.test(path);
    if (
      (grantsWrite && (recursive || PERMISSION_SENSITIVE_PATH_PATTERN.test(path))) ||
      (/^[246][0-7]{3}$|\+[rwx]*s/.test(mode) && isSystemProgram) ||
      (/shadow$/.test(path) && /[4-7]$|\+r/.test(mode))
    ) {
      call.reportEffect(['exposure', 'expose', 'file', { verb: 'opens up' }], [word]);
    }
    if (
      revokesAccess &&
      (recursive ||
        isSystemProgram ||
        /^\/(etc|usr|bin)?$|^\/etc\/(passwd|sudoers|ssh$|pam\.d)|\/\.ssh(\/authorized_keys)?$/.test(path))
    )
      call.reportEffect(['lockout', 'lock', 'file', { verb: 'shuts off' }], [word]);
    if (attribute === 'owner' && /^\/etc\/(sudoers|g?shadow|passwd)|\/sudo$/.test(path))
      call.reportEffect(['lockout', 'modify', 'file', { verb: 'disowns' }], [word]);
  }
}

function analyzeDd(call: CommandInvocation): void {
  const getOperandValues = (name: string) =>
    call.operands.filter(({ text }) => text.startsWith(`${name}=`)).map((word) => sliceWord(word, name.length + 1));
  for (const from of getOperandValues('if')) call.reportRead(from);
  const dynamicWord = call.operands.find(({ text }) => !/^\w+=/.test(text));
  if (dynamicWord) call.reportUnknown('a word could name the output', dynamicWord);
  const isEmptyInput = getOperandValues('if').some(({ text }) => text === '/dev/null');
  for (const to of getOperandValues('of')) {
    call.reportEffect(
      [
        to.certainty === 'unconstrained' && /^[$`]/.test(to.text) ? 'dataLoss' : 'change',
        isEmptyInput ? 'empty' : 'overwrite',
        'path',
      ],
      [to],
    );
  }
}

export const table: RuleTable = {
  'ls dir vdir':
    createAlwaysSafeRule(`-@eO -1ABCDFGHLNQRSUXZabcdfghiklmnopqrstuvx -ITw= --all --almost-all --author --escape --block-size=
    --ignore-backups --color? --directory --dired --classify? --file-type --format= --full-time
    --group-directories-first --no-group --human-readable --si --dereference-command-line
    --dereference-command-line-symlink-to-dir --hide= --hyperlink? --indicator-style= --inode --ignore= --kibibytes
    --dereference --numeric-uid-gid --literal --hide-control-chars --show-control-chars --quote-name
    --quoting-style= --reverse --recursive --size --sort= --time= --time-style= --tabsize= --width= --context --zero`),
  'exa eza lsd': createAlwaysSafeRule(
    '-1aAbdFghHilrRSTU -Ls= --long --all --tree --level= --git --icons? --color? --group-directories-first --sort=',
  ),
  tree: createReadOnlyRule(
    '-adfFghilnpqrstuvxACDJNQSUX -LPI= -o> --du --si --prune --dirsfirst --noreport --inodes --filelimit= --sort= --charset= --timefmt=',
  ),
  stat: createAlwaysSafeRule('-x -Lft -c= --dereference --file-system --cached= --format= --printf= --terse'),
  file: createReadOnlyRule(
    '-bhikLNnprsz0 -eF= --brief --mime --mime-type --mime-encoding --dereference --special-files --uncompress',
  ),
  du: createAlwaysSafeRule(`-0DHLPSabchklmsx -BXdt= --null --all --apparent-size --block-size= --bytes --total --dereference-args
    --max-depth= --human-readable --inodes --dereference --count-links --no-dereference --separate-dirs --si
    --summarize --threshold= --time? --time-style= --exclude-from= --exclude= --one-file-system`),
  df: createAlwaysSafeRule(`-HPTahiklv -Btx= --all --block-size= --human-readable --si --inodes --local --no-sync --output? --portability
    --sync --total --type= --print-type --exclude-type=`),
  duf: createAlwaysSafeRule('--all --inodes --json --only= --hide= --sort='),
  ncdu: createReadOnlyRule('-xqr -o> --exclude=', { pager: true }),
  'readlink realpath': createAlwaysSafeRule(
    '-efmnqsvzLP --canonicalize --canonicalize-existing --canonicalize-missing --relative-to= --no-symlinks',
  ),
  namei: createAlwaysSafeRule('-Vhlmnovx --mountpoints --modes --owners --long --nosymlinks --vertical'),
  'locate plocate mlocate': createAlwaysSafeRule(
    '-Aabceiqw0S -lnr= --regex --limit= --ignore-case --count --existing --basename',
  ),
  getfacl: createAlwaysSafeRule('-acdeEsRLPtpn --absolute-names --recursive --omit-header --numeric'),
  'lsattr getcap filefrag': createAlwaysSafeRule('-RVadlpvrnek'),
  getfattr: createAlwaysSafeRule('-dhRLP -nme= --dump --absolute-names'),
  'md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum sum shasum': createAlwaysSafeRule(
    '-bctwz -a= --check --tag --quiet --status --strict --warn --ignore-missing --binary',
  ),
  'readelf nm size': createFileReaderRule('-aAdDehlnrsSVWCgu --dyn-syms --wide'),
  objdump: createFileReaderRule('-dfhpTtxC'),
  ldd: createReadOnlyRule('-vdru', {
    analyze: (call) =>
      call.operands.some(({ globPattern }) => !/^\/(usr|s?bin|lib\w*)\/(?!.*\.\.)/.test(globPattern)) &&
      call.reportEffect(['externalCode', 'run', 'program', { target: 'operands', verb: 'may run' }]),
  }),
  rm: {
    flags: '-fiIdvrR --force --recursive --verbose --dir --no-preserve-root --one-file-system --interactive?',
    analyze(call) {
      if (call.hasOption(RECURSIVE_OPTIONS))
        call.reportEffect(
          ['dataLoss', 'delete', 'path', { target: 'operands', recursive: true }],
          undefined,
          RECURSIVE_OPTIONS,
        );
      else if (call.operands.length === 0) call.reportEffect(['change', 'delete', 'path', 'operands']);
      else
        for (const word of call.operands)
          call.reportEffect(
            word.certainty === 'unconstrained' || word.searchRoot
              ? ['dataLoss', 'delete', 'path']
              : ['change', 'delete', 'path'],
            [word],
          );
    },
  },
  unlink: ['change', 'delete', 'path', 'operands'],
  rmdir: ['change', 'remove', 'path', { target: 'operands', object: 'empty path' }],
  'shred srm wipe': { flags: '-ns= --iterations= --size=', effect: ['dataLoss', 'destroy', 'path', 'operands'] },
  truncate: {
    flags: '-co -sr= --size= --reference= --no-create',
    analyze: (call) =>
      call.reportEffect(
        /^[+>]|^\d+[GT]/.test(call.getOptionValue('-s --size')?.text ?? '') && !/\/var\/lib\//.test(call.operandText)
          ? ['change', 'resize', 'path', 'operands']
          : ['change', 'empty', 'path', 'operands'],
      ),
  },
  'cp mv ln': {
    flags: '-afnrR -tS= --target-directory= --suffix= --recursive --archive --force --no-clobber',
    analyze: analyzeCopyOrMove,
  },
  install: {
    flags: '-d -tmog= --target-directory= --mode= --owner= --group=',
    analyze: (call) =>
      call.hasOption('-d') ? call.reportEffect(['change', 'create', 'path', 'operands']) : analyzeCopyOrMove(call),
  },
  'mkdir mkfifo mknod': { flags: '-m= --mode=', effect: ['change', 'create', 'path', 'operands'] },
  touch: { flags: '-dtr= --date= --reference=', effect: ['change', 'touch', 'path', 'operands'] },
  mktemp: ['change', 'create', 'file', { object: 'a temporary file' }],
  fallocate: {
    flags: '-lo= --length= --offset=',
    effect: ['change', 'allocate', 'path', 'operands'],
    effectByOption: { '-p -z -c --punch-hole --zero-range': ['change', 'empty', 'path', 'operands'] },
  },
  'chmod chown chgrp chattr chcon setfacl': {
    flags: '-R -m= --recursive --reference=',
    analyze: analyzePermissionChange,
  },
  restorecon: { dryRunOptions: '-n', effect: ['change', 'relabel', 'path', 'operands'] },
  setcap: ['change', 'set', 'path', { target: 'last', object: 'capabilities of path' }],
  rename: { dryRunOptions: '-n', effect: ['change', 'move', 'path', 'last'] },
  dd: { analyze: analyzeDd, stripsLabels: true },
  pv: createReadOnlyRule('-petrabnq -sL=', { operands: 'files' }),
  sync: ['change', 'flush', 'cache', { object: 'cached writes' }],
  updatedb: ['change', 'rebuild', 'file', { object: 'the file index' }],
  logrotate: {
    flags: '-s=',
    dryRunOptions: '-d --debug',
    effect: ['change', 'rotate', 'configuration', { target: 'operands', object: 'the logs in configuration' }],
  },
  'tmpwatch tmpreaper': {
    dryRunOptions: '-t --test',
    effect: ['dataLoss', 'delete', 'path', { target: 'last', recursive: true, object: 'old files in path' }],
  },
  inotifywait: createReadOnlyRule('-mrq -et= --format= --timefmt= --monitor --recursive --event=', {
    nonTerminating: true,
    terminatingOptions: '-t',
  }),
};

export const examples = `
read-only ls -lahtr --color=auto /etc/shadow ~/.ssh
read-only du -xh --max-depth=1 /etc/apt
read-only stat -c '%U %a' /etc/passwd
read-only df -hT -x tmpfs
read-only sha256sum /etc/hostname
read-only namei -l /etc/hosts
read-only dd if=/etc/hostname bs=1 count=4
low rm -f /tmp/report.txt /var/run/app.pid
low rm /etc/nginx/sites-enabled/default
low truncate -s 0 /var/log/app.log
low cp /etc/fstab /etc/fstab.bak
low mv app.conf /etc/app/
low chmod 600 ~/.ssh/id_rsa
low echo '10.0.0.1 db' >> /etc/hosts
low dd if=/dev/zero of=/swapfile bs=1M count=1024
low ./ls
high \\rm --recur build
high /bin/r''m -fr "$DIR"/
high rm /backups/db.sql.gz
high rm *
high cp passwd /etc/
high mv /etc /etc.old
high mv data.csv /dev/null
high : > /srv/app/orders.csv
high chmod -R 777 /var/www
high chown -R nobody /
high chmod u+s /bin/bash
high cat x.img > /dev/sda
high shred -u notes
high chmod 000 /etc/ssh`;
