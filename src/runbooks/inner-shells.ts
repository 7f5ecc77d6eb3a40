// Which words of a command another shell parses again.
import { findRule } from '../tiers/registry.ts';
import type { LexedWord } from './lexer.ts';

/** Only letters, digits and punctuation that no shell interprets. */
export const PLAIN_VALUE_PATTERN = /^[\w./:@+,=-]+$/;
export const PLAIN_CHARACTERS_DESCRIPTION = 'letters, digits and . / : @ + , = - _';

/** A limit on the values of the parameters in `words`. */
export interface ParameterRestriction {
  words: readonly LexedWord[];
  allows(value: string): boolean;
  message: string;
  /** A secret names nothing to act on, and the user cannot choose another. */
  exemptsSecrets?: boolean;
}

export interface InnerShellEvaluation {
  /** Each list of words is joined by spaces and parsed as a script. */
  scripts: LexedWord[][];
  restrictions: ParameterRestriction[];
  /** Where the program gets a script from its standard input: always, or only if its `scripts` do. */
  input?: 'script' | 'forwarded';
}

export const createPlainValueRestriction = (words: readonly LexedWord[], cause: string): ParameterRestriction => ({
  words,
  allows: (value) => PLAIN_VALUE_PATTERN.test(value),
  message: `${cause}, so it may hold only ${PLAIN_CHARACTERS_DESCRIPTION}`,
});

const SHELL_PROGRAM_PATTERN = /^(?:(?:ba|da|a|z|k|mk|pdk|rba)?sh|fish|\$\{?SHELL\}?)$/;
const SSH_VALUE_OPTION_PATTERN = /^-[^-BbcDEeFIiJLlmOoPpQRSWw]*[BbcDEeFIiJLlmOoPpQRSWw]$/;
const SUDO_VALUE_OPTION_PATTERN = /^-[a-zA-Z]*[CDghpRrTtUu]$|^--(?:user|group|chdir|host|prompt)$/;
const SHELL_VALUE_OPTION_PATTERN = /^-[a-zA-Z]*[oO]$|^--(?:rcfile|init-file)$/;
const SHELL_KEYWORD_PATTERN = /^(?:case|for|select|function|set|shift|local|return|exit|getopts)$/;
const CONTAINER_TOOL_PATTERN = /^(?:docker|docker-compose|podman|nerdctl|kubectl|oc|crictl|lxc|incus|machinectl)$/;
/** These run the command that follows their own options and operands, and pass its words unchanged. */
const WRAPPER_PROGRAM_PATTERN =
  /^(?:sudo|doas|env|exec|command|time|timeout|nohup|nice|ionice|setsid|stdbuf|sshpass|xargs|find|chroot|nsenter|unshare|systemd-run|strace|busybox|ip|flock|runuser)$/;
const COMMAND_PREFIX_PATTERN =
  /^(?:[!{]|if|then|else|elif|while|until|do|and|or|not|begin|[A-Za-z_]\w*=.*|[\w.:-]+\$_)$/s;
/** These parse their arguments again, by rules that depend on their version, configuration or target. */
const REPARSING_PROGRAM_PATTERN =
  /^(?:t?csh|parallel|pdsh|clush|pssh|parallel-ssh|dsh|ansible|salt|tmux|screen|at|batch|crontab|sftp|lftp|trap|alias|sg)$/;
/** These take text that may begin with the name of a program, and do not run it. */
const TEXT_PROGRAM_PATTERN =
  /^(?:echo|printf|logger|wall|mail|[ezf]?grep|rg|p(?:grep|kill)|sed|awk|jq|git|curl|test|\[\[?|psql|mysql|mariadb|sqlite3|redis-cli|journalctl)$/;

export const getProgramName = (word: LexedWord | undefined) => word?.text.replace(/^\S*\//, '') ?? '';
const isOption = (word: LexedWord | undefined) => /^-./.test(word?.text ?? '');

/** The index of the first operand at or after `start`. */
function skipOptions(words: readonly LexedWord[], start: number, valueOption: RegExp): number {
  let index = start;
  while (isOption(words[index])) {
    if (words[index]?.text === '--') return index + 1;
    index += valueOption.test(words[index]?.text ?? '') ? 2 : 1;
  }
  return index;
}

function evaluateSsh(args: LexedWord[]): InnerShellEvaluation {
  // OpenSSH accepts options after the destination too.
  const start = skipOptions(args, skipOptions(args, 0, SSH_VALUE_OPTION_PATTERN) + 1, SSH_VALUE_OPTION_PATTERN);
  const commandOptions = args.slice(0, start).filter(({ text }) => /^(?:-o)?\w+Command[= ]/i.test(text));
  return {
    scripts: [args.slice(start)],
    restrictions: [createPlainValueRestriction(commandOptions, 'ssh expands the command in this option again')],
    input: start < args.length ? 'forwarded' : 'script',
  };
}

function evaluateShell(args: LexedWord[]): InnerShellEvaluation {
  const start = skipOptions(args, 0, SHELL_VALUE_OPTION_PATTERN);
  const hasFlag = (flag: RegExp) => args.slice(0, start).some(({ text }) => flag.test(text));
  if (hasFlag(/^-[a-zA-Z]*c[a-zA-Z]*$|^--command$/))
    return { scripts: [args.slice(start, start + 1)], restrictions: [], input: 'forwarded' };
  const readsInput = start >= args.length || args[start]?.text === '-' || hasFlag(/^-[a-z]*s/);
  return { scripts: [], restrictions: [], input: readsInput ? 'script' : undefined };
}

/** For programs that pass the value of `-c` or `--command` to a shell. */
function evaluateCommandOption(args: LexedWord[]): InnerShellEvaluation | undefined {
  for (const [index, word] of args.entries()) {
    const [option, attached] = /^(?:-[a-z]*c$|--(?:session-)?command(?:=(.*))?$)/s.exec(word.text) ?? [];
    if (!option) continue;
    const script = attached === undefined ? args.slice(index + 1, index + 2) : [{ ...word, text: attached }];
    return { scripts: [script], restrictions: [], input: 'forwarded' };
  }
  return undefined;
}

function evaluateWatch(args: LexedWord[]): InnerShellEvaluation {
  const start = skipOptions(args, 0, /^-[a-z]*[nq]$|^--(?:interval|equexit)$/);
  const isDirect = args.slice(0, start).some(({ text }) => /^-[a-z]*x|^--exec$/.test(text));
  return isDirect ? evaluateCommand(args.slice(start)) : { scripts: [args.slice(start)], restrictions: [] };
}

/** Whether a shell, a glob matcher or neither reads a remote path depends on the versions at both ends. */
function evaluateCopy(program: string, args: LexedWord[]): InnerShellEvaluation {
  const cause = `${program} may pass a remote path to the remote shell`;
  const isRemote = (text: string) => /^[^/\s]*:/.test(text);
  const plain = createPlainValueRestriction(
    args.filter(({ text }) => isRemote(text) || text.startsWith('$')),
    cause,
  );
  const allows = (value: string) => plain.allows(value.replace(/(^|:)~/, '$1'));
  return {
    scripts: [],
    restrictions: [
      { ...plain, allows },
      { ...plain, words: args, allows: (value) => !isRemote(value) || allows(value) },
    ],
  };
}

function evaluateSudo(args: LexedWord[]): InnerShellEvaluation {
  const start = skipOptions(args, 0, SUDO_VALUE_OPTION_PATTERN);
  const words = args.slice(start);
  const evaluation = evaluateCommand(words);
  if (!args.slice(0, start).some(({ text }) => /^-[AbEHknPS]*[is]|^--(?:login|shell)$/.test(text))) return evaluation;
  if (words.length === 0) return { ...evaluation, input: 'script' };
  // sudo escapes every special character for the shell except `$`.
  const message = 'sudo -i and sudo -s expand variables in it, so it may not hold $';
  evaluation.restrictions.push({ words, allows: (value) => !value.includes('$'), message });
  return evaluation;
}

function evaluateProgram(program: string, args: LexedWord[]): InnerShellEvaluation | undefined {
  if (SHELL_PROGRAM_PATTERN.test(program)) return evaluateShell(args);
  if (program === 'ssh' || program === 'autossh') return evaluateSsh(program === 'ssh' ? args : args.slice(2));
  if (program === 'eval') return { scripts: [args], restrictions: [], input: 'forwarded' };
  if (program === 'watch') return evaluateWatch(args);
  if (program === 'sudo') return evaluateSudo(args);
  if (program === 'scp' || program === 'rsync') return evaluateCopy(program, args);
  if (program === 'su') return evaluateCommandOption(args) ?? { scripts: [], restrictions: [], input: 'script' };
  if (/^(?:runuser|flock|script)$/.test(program)) {
    const end = program === 'flock' ? skipOptions(args, 0, /^-[wE]$/) + 3 : args.findIndex(({ text }) => text === '--');
    return evaluateCommandOption(end < 0 ? args : args.slice(0, end));
  }
  if (!REPARSING_PROGRAM_PATTERN.test(program)) return undefined;
  return { scripts: [], restrictions: [createPlainValueRestriction(args, `${program} parses its arguments again`)] };
}

/** Whether `word` is a quoted command line, such as "rm -f x" or commands="systemctl stop x". */
function isCommandLine({ text }: LexedWord): boolean {
  const program = /^(?:[\w-]+=\W{0,2})?(?:\S*\/)?([a-z][\w.-]*) +\S/.exec(text)?.[1];
  return program !== undefined && findRule(program) !== undefined;
}

/** How the words of one simple command are parsed again after the shell that runs it has split them. */
export function evaluateCommand(allWords: readonly LexedWord[]): InnerShellEvaluation {
  const start = allWords.findIndex(({ text }) => !COMMAND_PREFIX_PATTERN.test(text));
  const [first, ...args] = start < 0 ? [] : allWords.slice(start);
  const program = getProgramName(first);
  const direct = evaluateProgram(program, args);
  if (direct) return direct;
  if (TEXT_PROGRAM_PATTERN.test(program)) return { scripts: [], restrictions: [] };

  const isContainerTool = CONTAINER_TOOL_PATTERN.test(program);
  const isWrapper = isContainerTool || WRAPPER_PROGRAM_PATTERN.test(program);
  const separator = isContainerTool ? args.findIndex(({ text }) => text === '--') : -1;
  if (separator >= 0) return evaluateCommand(args.slice(separator + 1));
  for (const [index, word] of args.entries()) {
    const [name, previous] = [getProgramName(word), args[index - 1]];
    // The name of a container may be that of a program, and find has operands of its own before -exec.
    const isProgram = program === 'find' ? /^-(?:exec|ok)/.test(previous?.text ?? '') : isWrapper && !isContainerTool;
    const evaluation = evaluateProgram(name, args.slice(index + 1));
    if (isProgram && (evaluation || (findRule(name) && !isOption(previous)))) return evaluateCommand(args.slice(index));
    if (!evaluation || (SHELL_PROGRAM_PATTERN.test(name) ? !evaluation.input : isOption(previous))) continue;
    if (isWrapper && SHELL_PROGRAM_PATTERN.test(name)) return evaluation;
    // The program may run it, as `tsh ssh` does, or take its name as an ordinary argument.
    const words = [...evaluation.scripts.flat(), ...evaluation.restrictions.flatMap((each) => each.words)];
    if (words.length > 0)
      return { scripts: [], restrictions: [createPlainValueRestriction(words, `${program} may pass it to ${name}`)] };
  }
  const cause = `${program} may pass this argument to a shell`;
  const isText = isWrapper && args.some((word) => TEXT_PROGRAM_PATTERN.test(getProgramName(word)));
  return { scripts: [], restrictions: isText ? [] : [createPlainValueRestriction(args.filter(isCommandLine), cause)] };
}

/** Whether the tables here or the analyser's describe the program. */
export const isKnownProgram = (name: string): boolean =>
  findRule(name) !== undefined ||
  [SHELL_KEYWORD_PATTERN, SHELL_PROGRAM_PATTERN, TEXT_PROGRAM_PATTERN].some((pattern) => pattern.test(name));

/** The index of the command that the word at `index` is a prefix or a wrapper of. */
function findWrappedIndex(words: readonly LexedWord[], index: number): number | undefined {
  const name = getProgramName(words[index]);
  if (COMMAND_PREFIX_PATTERN.test(words[index]?.text ?? '')) return index + 1;
  if (name === 'sudo' || name === 'doas') return skipOptions(words, index + 1, SUDO_VALUE_OPTION_PATTERN);
  if (name === 'find')
    return words.findIndex(({ text }, other) => other > index && /^-(?:exec|ok)/.test(text)) + 1 || undefined;
  if (!WRAPPER_PROGRAM_PATTERN.test(name) || name === 'ip') return undefined;
  const operandCount = /^(?:timeout|flock|chroot)$/.test(name) ? 1 : 0;
  const start = skipOptions(words, index + 1, /^-[CIPcfknpsuw]$/) + operandCount;
  return isOption(words[start]) ? undefined : start;
}

/** The index of the word that names the program, after keywords, assignments and wrappers such as sudo. */
export function findProgramIndex(words: readonly LexedWord[], start = 0): number {
  const index = findWrappedIndex(words, start);
  return index === undefined ? start : findProgramIndex(words, index);
}

/** The index of the script file, if the program at `programIndex` is a shell that runs one. */
export function findScriptIndex(words: readonly LexedWord[], programIndex: number): number | undefined {
  const name = getProgramName(words[programIndex]);
  if (name === 'source' || name === '.') return programIndex + 1;
  if (!SHELL_PROGRAM_PATTERN.test(name) || evaluateShell(words.slice(programIndex + 1)).input) return undefined;
  return skipOptions(words, programIndex + 1, SHELL_VALUE_OPTION_PATTERN);
}

/** Whether a program splits or runs what it reads from standard input, other than as a shell script. */
export const isInputReparsed = (words: readonly LexedWord[]) =>
  words.some((word) => getProgramName(word) === 'xargs' || REPARSING_PROGRAM_PATTERN.test(getProgramName(word)));
