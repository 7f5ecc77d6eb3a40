import type { CommandInvocation } from '../command-invocation.ts';
import type { CommandRule, RuleTable } from '../rule.ts';

function analyzeTar(call: CommandInvocation): void {
  const [first, ...rest] = call.args;
  if (first && /^[a-zA-Z]+$/.test(first.text)) {
    // The old style: letters without a dash, whose values follow in order.
    const options = [...first.text].flatMap((letter) => [
      { ...first, text: `-${letter}` },
      ...(/[fCTXbI]/.test(letter) ? rest.splice(0, 1) : []),
    ]);
    call.analyzeNestedCommand([call.program, ...options, ...rest]);
    return;
  }
  const archive = call.getOptionValue('-f --file');
  if (archive && /^[^/]*:/.test(archive.text)) call.reportRemoteAccess(archive);
  if (call.hasOption('--remove-files'))
    call.reportEffect(
      ['dataLoss', 'delete', 'path', { target: 'operands', recursive: true }],
      undefined,
      '--remove-files',
    );
  if (call.hasOption('-c --create -r --append -u --update -A --delete')) {
    call.reportEffect(
      archive && archive.text !== '-' ? ['change', 'overwrite', 'path', '-f --file'] : ['change', 'write', 'archive'],
    );
    for (const word of call.operands)
      call.reportRead(word, true, { silent: archive !== undefined && !/^(-|\/dev\/.*)$/.test(archive.text) });
  } else if (call.hasOption('-x --extract --get')) {
    const directory = call.getOptionValue('-C --directory') ?? call.createImpliedWord('.');
    const extractsToRoot =
      call.resolvePaths(directory.globPattern).at(-1) === '/' && call.getOptionValue('-C --directory');
    call.reportEffect(
      extractsToRoot || call.hasOption('--recursive-unlink')
        ? ['dataLoss', 'unpack', 'path', { recursive: true, object: 'over path' }]
        : ['change', 'unpack', 'path', { object: 'into path' }],
      [directory],
    );
  } else if (!call.hasOption('-t --list -d --diff --compare')) call.reportUnknown('no mode given');
  for (const action of call.getOptionValues('--checkpoint-action'))
    call.analyzeNestedScript({ ...action, text: action.text.replace(/^exec=/, '') });
}

const COMPRESSED_SUFFIX_PATTERN = /\.(gz|bz2|xz|zst|lz4)$/;

/** The output is named after the input, which is removed unless the program or an option keeps it. */
function analyzeFileCompression(call: CommandInvocation): void {
  const decompresses = /un/.test(call.name) || call.hasOption('-d --decompress');
  const removesInput = /zstd|lz4/.test(call.name) ? call.hasOption('--rm') : !call.hasOption('-k --keep');
  if (removesInput) {
    const recursive = call.hasOption('-r --recursive');
    call.reportEffect(['change', decompresses ? 'decompress' : 'compress', 'path', { recursive }], call.operands);
  } else call.reportEffect(['change', decompresses ? 'decompressCopy' : 'compressCopy', 'path', 'operands']);
  // Without --force, an existing output file is not overwritten.
  if (!decompresses || !call.hasOption('-f --force') || call.hasOption('-o')) return;
  for (const input of call.operands) {
    const text = input.text.replace(COMPRESSED_SUFFIX_PATTERN, '');
    const globPattern = input.globPattern.replace(COMPRESSED_SUFFIX_PATTERN, '');
    if (text !== input.text) call.reportCriticalChange('overwrite', { ...input, text, globPattern });
  }
}

const compressorRule: CommandRule = {
  flags:
    '-# -cdfkltqvr -TS= -o> --stdout --to-stdout --decompress --force --keep --list --test --quiet --verbose --best --fast --recursive',
  stripsLabels: true,
  analyze(call) {
    if (call.hasOption('-l -t --list --test')) return;
    if (call.hasOption('-c --stdout --to-stdout'))
      for (const file of call.operands) call.reportRead(file, call.hasOption('-r --recursive'));
    else if (call.operands.length > 0) analyzeFileCompression(call);
  },
};

export const table: RuleTable = {
  'tar gtar bsdtar': {
    flags: `-AcdrtuxzjJavpPhkO -fCXb= -T< -IF! --list --diff --compare --create --append --update --delete --extract --get --file= --directory=
      --gzip --bzip2 --xz --zstd --verbose --wildcards --exclude= --strip-components= --full-time --numeric-owner --remove-files --recursive-unlink
      --to-command! --use-compress-program! --rsh-command! --checkpoint? --checkpoint-action= --index-file>`,
    effectByOption: { '--checkpoint-action=': ['externalCode', 'run', 'command', { object: 'a checkpoint action' }] },
    analyze: analyzeTar,
  },
  'gzip gunzip pigz bzip2 bunzip2 xz unxz zstd unzstd lz4': compressorRule,
  zip: {
    effect: ['change', 'write', 'path', 'first'],
    effectByOption: {
      '-m --move': ['dataLoss', 'delete', 'path', { target: 'last', recursive: true, verb: 'archives and deletes' }],
    },
  },
  unzip: {
    flags: '-ltvZqo -dPx=',
    analyze: (call) =>
      (call.hasOption('-l -t -v -Z') && !call.hasOption('-d -o')) ||
      call.reportEffect(
        ['change', 'unpack', 'path', { object: 'into path' }],
        [call.getOptionValue('-d') ?? call.createImpliedWord('.')],
      ),
  },
  zipinfo: { effect: 'readOnly', flags: '-12smlvht' },
  'cpio 7z 7za': ['externalCode', 'compress', 'archive', { verb: 'packs or unpacks' }],
};

export const examples = `
read-only tar tzvf release.tgz
read-only gzip -dc old.log.gz
read-only unzip -l app.zip
low tar -xf release.tgz -C /opt/app
low tar tf host:/x.tar
low tar -tf x.tar -I ./unpack
low gzip /var/log/app.log.1
high tar czf x.tgz --remove-files /srv/data
high tar cf /dev/sda /srv
high tar xf x.tar --to-command='rm -rf /srv'
low tar -tf a.tar -T /etc/shadow`;
