import type { ShellWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import {
  type CommandRule,
  createAlwaysSafeRule,
  createFileReaderRule,
  createReadOnlyRule,
  type RuleTable,
} from '../rule.ts';
import { isCredentialName } from '../secret-paths.ts';

const isGrep = (call: CommandInvocation) => call.name.endsWith('grep');

/** Whether each line that a search of `file` prints starts with the name of the file that it came from. */
function printsFileNames(call: CommandInvocation, file: ShellWord): boolean {
  if (call.hasOption(isGrep(call) ? '-h --no-filename -z --null-data -Z --null' : '-I --no-filename --json -0'))
    return false;
  // A filter could drop a heading, or leave only context lines, whose names have no delimiter.
  if (call.context.captured && call.hasOption('--heading -A -B -C -# --context --after-context --before-context'))
    return false;
  // find and xargs may pass a single file, which grep does not name.
  return !file.searchRoot || call.hasOption('-H --with-filename');
}

/** The first operand is a pattern, unless an option gives one. */
function analyzeSearch(call: CommandInvocation, recursive: boolean): void {
  const hasPatternOption = call.hasOption('-e --regexp -f --file --files');
  const files = call.operands.slice(hasPatternOption ? 0 : 1);
  const patterns = hasPatternOption ? call.getOptionValues('-e --regexp') : call.operands.slice(0, 1);
  // GNU grep -r searches the current directory whatever its input is.
  const { input } = call.context;
  const readsInput = input && !(input.kind === 'file' && input.word.text.startsWith('/dev/'));
  const searched =
    files.length === 0 && recursive && (isGrep(call) || !readsInput) ? [call.createImpliedWord('.')] : files;
  const namesOnly = call.hasOption('-l -L --files-with-matches --files-without-match --files');
  const includes = call.getOptionValues('--include -g --glob').filter(({ text }) => text[0] !== '!');
  const isFiltered = includes.length > 0 && includes.every(({ text }) => /\.(log|conf|service)$/.test(text));
  // After an exclusion, grep also reads the files that no pattern matches.
  const filtersByName =
    includes.length > 0 &&
    !call.hasOption('--exclude --exclude-from --iglob') &&
    includes.every(({ globPattern }) => !/[/{]/.test(globPattern));
  call.analysis.consumeBudget(searched.length * includes.length);
  for (const file of searched) {
    call.reportRead(file, recursive && !isFiltered && !(namesOnly && file.text.startsWith('/etc')), {
      recursive,
      followsLinks: call.name === 'ag' || call.hasOption('-R --dereference-recursive -L --follow'),
      namePatterns: filtersByName ? includes.map(({ globPattern }) => globPattern) : undefined,
      labelFormat: printsFileNames(call, file) ? 'line' : undefined,
      silent: (namesOnly && (isGrep(call) || !call.hasOption('-L'))) || call.hasOption('-c --count -q --quiet'),
    });
    for (const name of includes)
      call.reportRead({ ...name, globPattern: `${file.globPattern}/${name.globPattern}` }, false, { silent: true });
  }
  const searchesForCredentials = patterns.some(
    ({ text }) =>
      (isCredentialName(text) && !/authentication|certificate|tokens/i.test(text)) || /PRIVATE KEY|AKIA/.test(text),
  );
  const outside = searched.filter(({ text }) => !/\blogs?\b/.test(text));
  if (recursive && searchesForCredentials && !namesOnly && outside.length > 0)
    call.reportEffect(
      ['credentialAccess', 'read', 'path', { verb: 'searches', object: 'for credentials under path' }],
      outside,
    );
  const dynamicWord =
    call.args.find((word) => word.splits) ??
    patterns.find(
      (word) =>
        !hasPatternOption && word.certainty === 'unconstrained' && word.maybeOption && call.endOfOptionsIndex !== 0,
    );
  if (dynamicWord)
    call.reportEffect(
      ['credentialAccess', 'read', 'resource', { verb: 'could read', object: 'any file, through word' }],
      [dynamicWord],
    );
}

const createDiffRule = (flags: string) =>
  createAlwaysSafeRule(flags, {
    analyze(call) {
      const options = { followsLinks: true, labelFormat: 'header', silent: call.hasOption('-q --brief') } as const;
      for (const file of [...call.operands, ...call.getOptionValues('--from-file --to-file')])
        call.reportRead(file, true, options);
    },
  });

const analyzeJq: CommandRule['analyze'] = (call) => {
  const fromFile = call.hasOption('-f --from-file');
  const filter = fromFile ? '' : (call.operands[0]?.text ?? '');
  for (const file of call.operands.slice(fromFile ? 0 : 1)) call.reportRead(file);
  for (const [index, file] of call.getOptionValues('--slurpfile --rawfile').entries())
    if (index % 2) call.reportRead(file);
  if (/\$ENV|(?<![.\w"])(str)?env\b/.test(filter)) call.reportEffect(['credentialAccess', 'read', 'environment']);
  if (
    fromFile ||
    /(?<![.\w"])(import|include|load\w*|eval|system)\b/.test(filter) ||
    call.operands[0]?.certainty === 'unconstrained'
  )
    call.reportUnknown('its filter may load files');
  if (!/^\.?$/.test(filter)) call.findings.stripsLabels = true;
};

const createPagerRule = (flags: string) =>
  createReadOnlyRule(flags, {
    pager: true,
    analyze(call) {
      for (const word of call.operands) {
        if (word.text[0] !== '+') call.reportRead(word);
        else if (!/^\+(\d*[FGg]?|\/[\w .-]*)$/.test(word.text)) call.reportUnknown('runs a pager command', word);
      }
    },
  });

/** A second operand is written to. */
const createFilterRule = (flags: string, stripsLabels?: true) =>
  createReadOnlyRule(flags, {
    stripsLabels,
    analyze(call) {
      const [from, ...to] = call.operands;
      if (from) call.reportRead(from);
      if (to.length > 0) call.reportEffect(['change', 'overwrite', 'path'], to);
      else if (from?.glob)
        call.reportEffect(['change', 'overwrite', 'path', { object: 'the second match of path' }], [from]);
    },
  });

export const table: RuleTable = {
  cat: createFileReaderRule(
    `-AETbenstuv --show-all --number-nonblank --show-ends --number --squeeze-blank --show-tabs --show-nonprinting`,
    { analyze: (call) => call.operands.length > 0 || call.context.input || call.warnNonTerminating('waits for input') },
  ),
  'zcat bzcat xzcat zstdcat lz4cat gzcat': createReadOnlyRule('-fqdc', { operands: 'files' }),
  tac: createFileReaderRule('-br -s= --before --regex --separator='),
  nl: createFileReaderRule(`-p -bdfhilnsvw= --body-numbering= --section-delimiter= --footer-numbering= --header-numbering= --line-increment=
    --join-blank-lines= --number-format= --no-renumber --number-separator= --starting-line-number= --number-width=`),
  head: createFileReaderRule('-# -qvz -cn= --bytes= --lines= --quiet --silent --verbose --zero-terminated', {
    stripsLabels: '-c --bytes',
  }),
  tail: createFileReaderRule(
    `-# -fFr -qvz -cns= --bytes= --follow? --lines= --max-unchanged-stats= --pid= --quiet --silent --retry
    --sleep-interval= --verbose --zero-terminated`,
    { nonTerminating: '-f -F --follow', stripsLabels: '-c --bytes' },
  ),
  wc: createAlwaysSafeRule('-Lclmw --bytes --chars --lines --max-line-length --words'),
  'grep egrep fgrep rgrep zgrep zegrep zfgrep bzgrep xzgrep zstdgrep': createAlwaysSafeRule(
    `-# -f< --file< --exclude-from< -EFGHILPRTUVZabchilnoqrsvwxz -ABCDdem= --extended-regexp --fixed-strings
    --basic-regexp --perl-regexp --regexp= --ignore-case --no-ignore-case --word-regexp --line-regexp --null-data
    --no-messages --invert-match --max-count= --byte-offset --line-number --line-buffered --with-filename
    --no-filename --label= --only-matching --quiet --silent --binary-files= --text --directories= --devices=
    --recursive --dereference-recursive --include= --exclude= --exclude-dir= --files-without-match
    --files-with-matches --count --initial-tab --null --before-context= --after-context= --context=
    --group-separator= --no-group-separator --color? --colour? --binary`,
    {
      stripsLabels: '-o --only-matching',
      analyze: (call) =>
        analyzeSearch(
          call,
          call.name === 'rgrep' || call.hasOption('-r -R --recursive --dereference-recursive -d --directories'),
        ),
    },
  ),
  'rg ag': createReadOnlyRule(
    `-abcFHhIiLlNnoPpqSsUuvwxz0. -ABCEegjMmrTtd= -f< --file< --pre! --after-context= --before-context= --context= --color= --count
    --count-matches --column --files --files-with-matches --files-without-match --fixed-strings --follow --glob= --iglob= --heading
    --no-heading --hidden --ignore-case --invert-match --json --line-number --no-line-number --max-count= --max-depth= --max-filesize=
    --max-columns= --multiline --no-filename --with-filename --no-ignore --no-messages --only-matching --pcre2 --quiet --regexp= --replace=
    --search-zip --smart-case --case-sensitive --sort= --stats --text --trim --type= --type-not= --vimgrep --word-regexp`,
    { stripsLabels: '-o --only-matching -r --replace', analyze: (call) => analyzeSearch(call, true) },
  ),
  sort: createReadOnlyRule(
    `-o> --output> --compress-program! -CMRVbcdfghimnrsuz -STkt= --ignore-leading-blanks --dictionary-order
    --ignore-case --general-numeric-sort --ignore-nonprinting --month-sort --human-numeric-sort --numeric-sort
    --random-sort --reverse --sort= --version-sort --batch-size= --check? --debug --key= --merge --stable
    --buffer-size= --field-separator= --temporary-directory= --parallel= --unique --zero-terminated`,
    { operands: 'files' },
  ),
  uniq: createFilterRule(`-Dcdiuz -fsw= --count --repeated --all-repeated? --skip-fields= --group? --ignore-case --skip-chars= --unique
    --zero-terminated --check-chars=`),
  shuf: createReadOnlyRule('-ez -ni= -o> --output> --head-count= --input-range= --echo', { operands: 'files' }),
  cut: createFileReaderRule(
    `-nsz -bcdf= --bytes= --characters= --delimiter= --fields= --complement --only-delimited --output-delimiter=
    --zero-terminated`,
    { stripsLabels: true },
  ),
  tr: createAlwaysSafeRule('-Ccdst --complement --delete --squeeze-repeats --truncate-set1', { stripsLabels: true }),
  'rev expand unexpand tsort colrm': createFileReaderRule('-ai -t=', { stripsLabels: true }),
  'fold fmt': createFileReaderRule('-# -bsuct -w= --width= --spaces', { stripsLabels: true }),
  column: createFileReaderRule(
    `-JLVdehtx -EHNORTWcilnoprs= --table --table-name= --table-order= --table-columns= --table-columns-limit=
    --table-noextreme= --table-noheadings --table-header-repeat --table-hide= --table-right= --table-truncate=
    --table-wrap= --keep-empty-lines --json --tree= --tree-id= --tree-parent= --output-width= --output-separator=
    --separator= --fillrows`,
    { stripsLabels: '-s --separator -H --table-hide' },
  ),
  paste: createFileReaderRule('-sz -d= --delimiters= --serial --zero-terminated'),
  join: createFileReaderRule('-iz -ajeotv12= --header --nocheck-order', { stripsLabels: true }),
  comm: createFileReaderRule('-123z --check-order --nocheck-order --output-delimiter= --total --zero-terminated'),
  'diff zdiff colordiff':
    createDiffRule(`-# -X< --from-file< --to-file< -cu -CU= -BENTZabdeinpqrstvwy -DFISWx= --normal --brief --report-identical-files
    --context? --unified? --ed --rcs --side-by-side --width= --left-column --suppress-common-lines --show-c-function
    --show-function-line= --label= --expand-tabs --initial-tab --tabsize= --suppress-blank-empty --recursive
    --no-dereference --new-file --unidirectional-new-file --ignore-file-name-case --no-ignore-file-name-case
    --exclude= --starting-file= --ignore-case --ignore-tab-expansion --ignore-trailing-space --ignore-space-change
    --ignore-all-space --ignore-blank-lines --ignore-matching-lines= --text --strip-trailing-cr --ifdef=
    --line-format= --minimal --horizon-lines= --speed-large-files --color? --palette=`),
  cmp: createFileReaderRule('-blsv -in= --print-bytes --ignore-initial= --verbose --bytes= --quiet --silent', {
    stripsLabels: true,
  }),
  numfmt:
    createAlwaysSafeRule(`-z -d= --debug --delimiter= --field= --format= --from= --from-unit= --grouping --header? --invalid= --padding=
    --round= --suffix= --to= --to-unit= --zero-terminated`),
  strings: createFileReaderRule('-# -afw -nte= --all --bytes=', { stripsLabels: true }),
  'base64 base32': createFileReaderRule('-dDi -w= --decode --wrap= --ignore-garbage', { stripsLabels: true }),
  od: createFileReaderRule('-abcdfilosvxh -AjNSt= -w? --address-radix= --format= --read-bytes= --skip-bytes=', {
    stripsLabels: true,
  }),
  'hexdump hd': createFileReaderRule('-bcCdovx -ens= --canonical --length= --skip=', { stripsLabels: true }),
  xxd: { ...createFilterRule('-a -b -e -i -p -ps -r -u -c= -g= -l= -s= -o=', true), style: 'words' },
  iconv: createReadOnlyRule('-cls -ft= -o> --from-code= --to-code= --list --output>', {
    operands: 'files',
    stripsLabels: true,
  }),
  'jq gojq': createAlwaysSafeRule(
    `-acCefjMnrRsS --arg== --argjson== --slurpfile== --rawfile== --indent= --args --jsonargs --raw-output --raw-input --join-output
    --compact-output --slurp --sort-keys --null-input --exit-status --color-output --monochrome-output --ascii-output --tab --stream --seq
    --unbuffered --from-file`,
    { analyze: analyzeJq },
  ),
  yq: createReadOnlyRule(
    '-CMNPenrcyYj -opI= --output-format= --input-format= --prettyPrint --no-doc --indent= --raw-output',
    {
      analyze(call) {
        if (/^(e|ea|eval|eval-all)$/.test(call.operands[0]?.text ?? '')) call.operands.shift();
        if (call.operands.length === 1 && call.operands[0]?.text.includes('/'))
          call.operands.unshift(call.createImpliedWord('.'));
        analyzeJq(call);
      },
      effectByOption: { '-i --inplace --in-place': ['change', 'edit', 'path', 'last'] },
    },
  ),
  xmllint: createReadOnlyRule('--noout --format --xpath= --nonet --output>', {
    operands: 'files',
    stripsLabels: '--xpath',
    analyze: (call) =>
      call.operandText.includes('://') &&
      call.reportEffect(['remoteAccess', 'fetch', 'endpoint', { target: 'operands', object: 'URL' }]),
  }),
  'less zless': createPagerRule('-EFGIKMNQRSXefimnqrs -px= --chop-long-lines --RAW-CONTROL-CHARS'),
  'more zmore': createPagerRule('-# -dlfpcsu -n='),
  'bat batcat': createReadOnlyRule('-pnAP -lr= --plain --style= --paging= --language= --line-range= --color=', {
    operands: 'files',
    pager: true,
  }),
  ts: createAlwaysSafeRule('-ris'),
  bc: createFileReaderRule('-lqsw'),
  envsubst: { effect: ['credentialAccess', 'read', 'environment', { verb: 'fills in' }] },
  tee: {
    flags: '-ip --ignore-interrupts --output-error?',
    effect: 'readOnly',
    effectWithOperands: ['change', 'overwrite', 'path', 'operands'],
    effectByOption: { '-a --append': ['change', 'append', 'path', 'operands'] },
  },
  sponge: {
    effect: ['change', 'overwrite', 'path', 'operands'],
    effectByOption: { '-a': ['change', 'append', 'path', 'operands'] },
  },
  'vi vim nvim view nano pico emacs ed ex mcedit': {
    flags: '-c= --cmd=',
    effect: ['externalCode', 'open', 'program', { object: 'an editor' }],
    nonTerminating: true,
    analyze(call) {
      call.reportEffect(
        ['change', 'open', 'path', { object: 'for editing path' }],
        call.operands.filter(({ text }) => text[0] !== '+'),
      );
      for (const word of call.args)
        if (/^[+:]*!/.test(word.text)) call.analyzeNestedScript({ ...word, text: word.text.replace(/^[+:]*!/, '') });
    },
  },
  'dos2unix unix2dos': ['change', 'convert', 'path', 'operands'],
  patch: {
    flags: '-pdio=',
    dryRunOptions: '--dry-run',
    effect: ['externalCode', 'edit', 'file', { object: 'the files that a patch names' }],
  },
  'split csplit': {
    flags: '-lbnaCf= --filter!',
    analyze(call) {
      const prefix = call.name === 'split' ? call.operands[1] : call.getOptionValue('-f');
      call.reportEffect(
        ['change', 'write', 'path', { object: 'pieces under path' }],
        [prefix ?? call.createImpliedWord('.')],
      );
    },
  },
  sdiff: createReadOnlyRule('-sbBiWl -w= -o> --suppress-common-lines --width=', { operands: 'files' }),
};

export const examples = `
read-only grep -rn --include='*.conf' -e listen /etc/dpkg
read-only sort -t: -k3 -n /etc/passwd | uniq -c | head -5
read-only tail -n +2 /etc/group | cut -d: -f1 | tr a-z A-Z | paste -sd,
read-only diff -u /etc/hosts /etc/hostname
read-only grep -c root < /etc/passwd 2>&1 >/dev/null
read-only echo '{"a":1}' | jq -r --arg x y .a | tee /dev/stderr
read-only wc -l /etc/*.conf
read-only cat /proc/$(pgrep -o sleep)/status
read-only column -t /etc/fstab | nl | tac | base64
low cat /etc/sha*
low cat /etc/ssh/../shadow
low tail ~/.ssh/id_ed25519
low cat /proc/self/root/etc/shadow
low cat "$FILE"
low grep -r password /srv
low sudo grep -r root /etc
low grep -f ~/.pgpass notes
low uniq in out
low dmesg | split -l 5000 -
low rg --pre ./x foo
low cat --frobnicate
low yq -i .a=1 x.yaml
high tee /etc/fstab
high sort -o /etc/passwd x
read-only sdiff -s /etc/hosts /etc/hostname
low jq -R . /etc/shadow --args
low cat /proc/kmsg
low cat ~/.databrickscfg
low cat /home/ann/.config/anytool/config.yml
low cat ~/Downloads/bastion.pem
low sudo cat /etc/corosync/authkey
low sudo cat /etc/dovecot/passwd
low sudo strings /var/lib/etcd/member/snap/db
read-only sudo cat ~/.bashrc ~/.gitconfig ~/.config/systemd/user/a.service /etc/pam.d/passwd tls/fullchain.pem
read-only grep . /proc/pressure/*
low cat deploy_key
low cat api-key.txt
low cat api_key_prod
low cat apikeys/prod
low cat prod-service-account.json
low sudo cat /etc/ssh/ssh_host_rsa_key.bak
read-only tail logs/api* /etc/ssh/ssh_host_rsa_key.pub`;
