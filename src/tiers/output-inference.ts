import { posix } from 'node:path';
import type { SimpleCommand } from '../shell/simple-command.ts';
import { getPipelineWords } from '../shell/simple-command.ts';
import { createConstrainedWord, createLiteralWord, joinWords, joinWordText, type ShellWord } from '../shell/word.ts';

const KUBECTL_GET_SOURCE = String.raw`^(kubectl|oc)( (-n|--namespace|--context)[ =]\S+)* get`;
const NAME_FIELD_SOURCE = String.raw`\.?(metadata\.name(space)?|spec\.nodeName)`;

/** Commands that print only numbers or plain names. */
const CONSTRAINED_OUTPUT_COMMANDS = [
  /^pgrep( -[fnoxi]+| -[uUPgG] ?\w+| -d ?,)*( [^-][^-]*| [^-]\S*)?$/,
  /^(pidof( -[sx])?( \w\S*)+|nproc|whoami|logname|hostname( -[sf])?|uname -[rmns]|id -[ugn]+( \w+)?|getconf \w+|lsb_release -[csr]+)$/,
  /^(seq( \d+)+|wc -[lcw]|stat -c ?%[YXZsiu] \S+|lsof -ti? ?\S+|ps( -[Cup] \S+| --ppid \S+)+ -o p?pid=|lsblk( -[dnlr]+)* -[dnlr]*o K?NAME)$/,
  /^date( -u| --utc| (-d|--date)[ =][^+%]+)* (-I\w*|--iso-8601\S*)( -u| (-d|--date)[ =][^+%]+)?$/,
  /^cat \/((var\/)?run\/[\w/-]+\.pid|sys\/([\w/:-]|\.(?!\.))+|proc\/sys\/[\w/-]+)$/,
  /^systemctl show(?=.* --value)( --value| (-p ?|--property[= ])MainPID| \w[\w@.-]*)+$(?<=MainPID.*)/,
  /^(docker|podman|crictl)( compose| container| image| volume| network)? (ps|ls|images|pods)(?!.*--format)(?=.* (-a?qa?f?|--quiet)\b)/,
  /^(docker|podman) (inspect (-f|--format)[ =]\{\{ ?\.(State\.Pid|Id|Image) ?\}\} \w\S*|ps( -a| (-f|--filter)[ =]\S+)* --format[ =]\{\{ ?\.(Names|ID) ?\}\}( (-f|--filter)[ =]\S+)*)$/,
  new RegExp(
    String.raw`${KUBECTL_GET_SOURCE}(?!.* (-o|--output).* (-o|--output)).* (-o ?|--output[ =])=?(name|jsonpath=\{(\.items\[-?[\d*]:?\])?${NAME_FIELD_SOURCE}\}|custom-columns=\w*:${NAME_FIELD_SOURCE})( |$)`,
  ),
  /^(cut -d ?: -f ?1|awk -F ?: \{ ?print \$1 ?\}) \/etc\/(passwd|group)$|^ls( -1)? \/sys\/(class\/\w+|block)\/?$/,
  /^(helm( -n \S+)? (ls|list)( -n \S+| -[aA])* (-q|--short)( -n \S+)?|virsh list( --all)? --name( --all)?)$/,
  /^aws( --(profile|region) \S+)* [\w-]+ (list|describe)-(?=.* --output[ =]text( |$))(?!.* --query.* --query).* --query[ =][\w.[\]*]*(Arns|[a-z]Ids?)(\[[\d*]?\])?( --|$)/,
  /^git (rev-parse( --short| --abbrev-ref)? HEAD|describe( --(tags|always|abbrev=\d+))*|merge-base( \w[\w/.-]*)+|branch --show-current)$/,
];

/** Commands that print a table, with its columns that hold only numbers or plain names. */
const CONSTRAINED_TABLE_COLUMNS: [command: RegExp, columns: string[]][] = [
  [
    new RegExp(`${KUBECTL_GET_SOURCE}(?!.* (-o(?! ?wide)|--output|--template|--raw))(?=.* (-A|--all-namespaces)( |$))`),
    ['1', '2'],
  ],
  [new RegExp(`${KUBECTL_GET_SOURCE}(?!.* (-o(?! ?wide)|--output|--template|--raw))`), ['1']],
  [/^(docker|podman|crictl) (ps|pods)( -a| --all)?$/, ['1']],
  [/^systemctl( (list-units|--failed|--all|--plain|--no-legend|--no-pager|(--type|--state|-t)[ =]\w+))+$/, ['1', '2']],
  [/^ps (-?aux?w*|-ef)( --sort[ =]\S+)?$/, ['1', '2']],
  [/^ps (-e |-A |ax )?-?[eA]?o pid\b\S*( --sort[ =]\S+| --no-headers)*$/, ['1']],
];

/** Commands that pass on some of their input's lines, unchanged. */
const LINE_FILTER_PATTERN =
  /^((head|tail)( -n ?\+?\d+| -\d+)?|sort( -[unrzVh]+| -[nr]*k ?[\d,nr]+)*|uniq|e?grep( -[viEFwx]+| -m ?\d+)* [^-\s]\S*)$/;

/** An awk program that prints whole fields, under a condition that neither assigns nor calls. */
const AWK_PRINT_FIELDS_PATTERN = /^(?:[=!<>]=|(?!\w\(|getline|\+\+|--)[^{};=\n])*\{ ?print (\$\d(?:, ?\$\d)*);? ?\}$/;

/** A format of numbers and names. It starts with one, so the result is no option and no absolute path. */
const DATE_COMMAND_PATTERN =
  /^date(?: -u| --utc| (?:-d|--date)[ =][^%]+?| -v[-+]\w+)* \+(%-?[YmdHMSFTsjyZbeah](?:%[-\d]?[YmdHMSFTsjyZzbeahN]|[-_:TZ,\d ]|[/.](?=%))*)(?: -u| (?:-d|--date)[ =][^+%]+)?$/;

/** The directories that a call of find searches, given its arguments. */
export function getFindRoots(args: readonly ShellWord[]): ShellWord[] {
  const firstTest = args.findIndex((word) => /^[-(!]/.test(word.text) && !/^-[HLP]$/.test(word.text));
  return args.slice(0, firstTest < 0 ? undefined : firstTest).filter((word) => word.text[0] !== '-');
}

/** The files that a call of find yields, given its arguments. */
export function inferFindResults(args: readonly ShellWord[], span: ShellWord): ShellWord {
  const roots = getFindRoots(args);
  const [root = createLiteralWord('.', span)] = roots;
  const texts = args.map((word) => word.text);
  const nameTestIndex = texts.findIndex(
    (text, index) => text === '-name' && !/^(!|-not)$/.test(texts[index - 1] ?? ''),
  );
  const actionIndex = texts.findIndex((text) => /^-(exec|ok|print|delete)/.test(text));
  const isFiltered =
    nameTestIndex >= 0 &&
    (actionIndex < 0 || nameTestIndex < actionIndex) &&
    !texts.some((text) => /^(-o|-or|,|\()$/.test(text));
  const name = (isFiltered && args[nameTestIndex + 1]) || createLiteralWord('*', span);
  const files = joinWords([root, name], '/');
  // A test that cannot be evaluated could select a credential, though not among logs.
  const selectsNames = !isFiltered && texts.some((text) => /^-i?(name|path|wholename|regex)$/.test(text));
  const isUnconstrained = roots.length > 1 || (selectsNames && !/^\/var\/log(\/[\w-]+)*\/?$/.test(root.text));

  return {
    ...files,
    start: span.start,
    end: span.end,
    glob: true,
    maybeOption: false,
    certainty: isUnconstrained ? 'unconstrained' : files.certainty,
    searchRoot: root.globPattern,
  };
}

/** The command whose lines reach the end of a pipeline, and the columns of them that do, if not all. */
function tracePipelineSource(last: SimpleCommand): { step: SimpleCommand; columns?: string[] } {
  let simpleCommand = last;
  let columns: string[] | undefined;
  while (
    simpleCommand.input?.kind === 'pipe' &&
    simpleCommand.input.from &&
    !simpleCommand.words.some(({ glob }) => glob)
  ) {
    const [program, script, ...rest] = simpleCommand.words;
    const awk = program?.text === 'awk' && rest.length === 0 && script && script.text.length < 200;
    const fields = awk && !columns ? AWK_PRINT_FIELDS_PATTERN.exec(script.text)?.[1] : undefined;
    if (fields) columns = fields.match(/\d/g) ?? undefined;
    else if (!LINE_FILTER_PATTERN.test(simpleCommand.words.map(({ text }) => text.replace(/\s/g, '_')).join(' ')))
      break;
    simpleCommand = simpleCommand.input.from;
  }
  return { step: simpleCommand, columns };
}

/** The files that `ls` names, given one pattern for files with an extension. */
function inferLsResults([, ...args]: readonly ShellWord[]): ShellWord | undefined {
  const [files, ...others] = args.filter(({ text }) => !/^-[1tSrd]+$/.test(text));
  if (!files?.glob || others.length > 0 || !/^[/~.\w].*\.\w+\*?$/.test(files.globPattern)) return undefined;
  return { ...files, certainty: 'constrained', searchRoot: posix.dirname(files.globPattern) };
}

/** What is known of the words that a simple command prints, if anything. */
export function inferCommandOutput(last: SimpleCommand): ShellWord | undefined {
  const { step: simpleCommand, columns } = tracePipelineSource(last);
  const words = simpleCommand.words[0]?.text === 'sudo' ? simpleCommand.words.slice(1) : simpleCommand.words;
  const [first] = words;
  const text = joinWordText(words);
  // A namespace that is not known changes which names are printed, and no more.
  const isUnconstrained = words.some(
    (word, index) =>
      word.splits || (word.certainty === 'unconstrained' && !/^(-n|--namespace)$/.test(words[index - 1]?.text ?? '')),
  );
  if (!first || text.length > 400 || isUnconstrained) return undefined;
  const plain = createConstrainedWord(`$(${joinWordText(getPipelineWords(last))})`, first);
  if (CONSTRAINED_OUTPUT_COMMANDS.some((pattern) => pattern.test(text))) return plain;
  if (columns) {
    const known = CONSTRAINED_TABLE_COLUMNS.find(([pattern]) => pattern.test(text))?.[1];
    return columns.every((column) => known?.includes(column)) ? plain : undefined;
  }
  const format = DATE_COMMAND_PATTERN.exec(text)?.[1];
  if (format) return { ...plain, globPattern: format.replace(/[^/]+/g, '*') };
  if (/^docker inspect (-f|--format)[ =]\{\{ ?\.LogPath ?\}\} \S+$/.test(text))
    return { ...plain, globPattern: '/var/lib/docker/containers/*/*-json.log' };
  if (
    /^jq -r \.items\[\] ?\|? ?(select\([^()]*\) ?\| ?)?\.metadata\.name$/.test(text) &&
    simpleCommand.input?.kind === 'pipe'
  )
    return new RegExp(KUBECTL_GET_SOURCE).test(joinWordText(simpleCommand.input.from?.words)) ? plain : undefined;
  if (text === 'pwd') return { ...plain, globPattern: '.' };
  if (/^(which|command -v) \w[\w.-]*$/.test(text))
    return { ...plain, text, globPattern: `/usr/bin/${words.at(-1)?.text}` };
  if (first.text === 'ls') return inferLsResults(words);
  if (first.text !== 'find' || / -(f?printf|f?ls|exec|ok)/.test(text)) return undefined;
  const files = inferFindResults(words.slice(1), first);
  return files.certainty === 'unconstrained' ? files : { ...files, certainty: 'constrained' };
}
