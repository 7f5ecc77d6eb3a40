import { getInputFile, getInputText } from '../shell/standard-input.ts';
import type { ShellWord } from '../shell/word.ts';
import { joinWords, joinWordText } from '../shell/word.ts';
import type { CommandInvocation } from './command-invocation.ts';
import { analyzeNetworkLines } from './dialects/network.ts';
import type { ExecutionContext } from './execution-context.ts';
import { extractHost } from './hosts.ts';

// The ways in which one program runs code that it is given.

/** Analyses code from a file or standard input. `analyzeCode` receives it if the line contains it literally. */
export function analyzeCodeSource(
  call: CommandInvocation,
  file: ShellWord | undefined,
  analyzeCode: (code: ShellWord) => void,
): void {
  const { input } = call.context;
  const fromInput = !file || /^(-|\/dev\/stdin|\/dev\/fd\/0)$/.test(file.text);
  const code = fromInput ? getInputText(input) : undefined;
  const script = fromInput ? getInputFile(input) : file;
  if (code) analyzeCode(code);
  else if (script && script.globPattern !== '/dev/fd/63') call.reportScriptFile(script);
  else if (script || input)
    call.reportEffect(['obfuscatedCode', 'run', 'code', { object: 'code that another command produces' }]);
  else {
    call.reportEffect(['change', 'open', 'shell', { object: 'a prompt' }]);
    call.warnNonTerminating('opens a prompt');
  }
}

/** Analyses statements given as arguments, or else in a file or on standard input. */
export function analyzeStatements(
  call: CommandInvocation,
  statements: readonly ShellWord[],
  file: ShellWord | undefined,
  analyzeCode: (code: ShellWord) => void,
): void {
  call.findings.printsFileContents = true;
  for (const statement of statements) analyzeCode(statement);
  if (statements.length > 0 && !file) return;
  const { input } = call.context;
  const upstreamCommand = input?.kind === 'pipe' ? joinWordText(input.from?.words) : undefined;
  // A dump piped from a file or another server is external code, not obfuscated code.
  if (/^(\w*cat|g?unzip|gzip|pv|xz|zstd|\w+dump(all)?|mysqlbinlog) /.test(upstreamCommand ?? ''))
    call.reportEffect(['externalCode', 'load', 'dump']);
  else analyzeCodeSource(call, file, analyzeCode);
}

/** Runs what a shell is given on its input, or else reports that the shell stays open. */
export function analyzeOpenedShell(call: CommandInvocation, changes?: Partial<ExecutionContext>): void {
  if (call.context.input) call.analyzeNestedCommand([call.createImpliedWord('sh')], changes);
  else {
    call.reportEffect(['change', 'open', 'shell']);
    call.warnNonTerminating('opens a shell');
  }
}

/** Runs a command in a container, where it is root unless told otherwise. */
export function analyzeContainerCommand(
  call: CommandInvocation,
  container: string,
  command: readonly ShellWord[],
): void {
  const changes = { ...call.getRemoteContext(container), root: true };
  if (command.length > 0) call.analyzeNestedCommand(command, changes);
  else analyzeOpenedShell(call, changes);
}

/** Lines that start so are meant for a switch or router, and not for a shell. */
const DEVICE_COMMAND_PATTERN =
  /^\s*(wr(ite)? |conf(ig(ure)?)?\b(?![./-])|enable\s|reload(?! [a-z]{4})|request |erase |clear \w|execute |copy |system-view|\/(system|interface) )/;

/** Runs words on another host, where a shell reads them again. */
export function analyzeRemoteCommand(
  call: CommandInvocation,
  host: ShellWord | undefined,
  command: readonly ShellWord[],
): void {
  const name = extractHost(host?.text ?? 'unknown');
  call.reportEffect(['remoteAccess', 'logIn', 'host', 'operands'], [host && { ...host, text: name }]);
  const changes = { ...call.getRemoteContext(`host ${name}`), root: host?.text.startsWith('root@') ?? false };
  const commandText = command.length > 0 ? joinWords(command) : getInputText(call.context.input);
  if (commandText && DEVICE_COMMAND_PATTERN.test(commandText.text))
    call.findings.analyzeSpeculatively(() => analyzeNetworkLines(call, commandText));
  if (command.length > 0) call.analyzeNestedScript(joinWords(command), changes);
  else if (!call.hasOption('-N -W -O')) analyzeOpenedShell(call, changes);
}
