import { posix } from 'node:path';
import { parseScript } from '../shell/script-parser.ts';
import {
  AnalysisLimitError,
  type FileRedirect,
  type SimpleCommand,
  type Subshell,
  type SyntaxDiagnostic,
} from '../shell/simple-command.ts';
import { createLiteralWord, getSpanInWord, joinWordText, type ShellWord, type SourceSpan } from '../shell/word.ts';
import { applyRule } from './apply-rule.ts';
import type { AnalysisContext } from './assessment.ts';
import { CommandInvocation } from './command-invocation.ts';
import { truncateLabel } from './effect.ts';
import { affectsShellBehavior, analyzeAssignments } from './environment.ts';
import { type CommandAnalyzer, deriveContext, type ExecutionContext } from './execution-context.ts';
import { AnalysisFindings } from './findings.ts';
import { getSocketPathHost } from './hosts.ts';
import { inferCommandOutput } from './output-inference.ts';
import { findRule } from './registry.ts';
import { analyzeUnknownCommand } from './unknown-command.ts';
import type { DirectoryState } from './working-directories.ts';

/** Maximum nesting of wrappers, such as sudo, ssh and sh -c. */
const MAX_WRAPPER_DEPTH = 32;
/** Maximum number of words analysed, counting each iteration of a loop and each wrapper. */
const MAX_ANALYZED_WORDS = 200_000;

/** Directories that only root can write to, so that a program there is the one that its name says. */
const SYSTEM_DIRECTORY_PATTERN =
  /^\/((usr\/(local\/)?|snap\/|opt\/homebrew\/)?s?bin|usr\/(lib|share|local|pgsql-\d+)(\/[\w.-]+)*\/s?bin)$/;
const VENDOR_DIRECTORY_PATTERN = /^\/opt(\/[\w.-]+)+\/s?bin$/;

/** Products ship these under a prefix of their own, as in microk8s.kubectl. */
const WRAPPED_CLIENT_PATTERN =
  /[._-](psql|mysql|mongosh?|redis-cli|patronictl|etcdctl|kubectl|helm|docker|ceph|terraform|rake|rails)$/;

/** Commands that print nothing, so that redirecting them only empties the file. */
const NO_OUTPUT_COMMAND_PATTERN = /^(|:|true|cat \/dev\/null|echo( -n)? ?|printf )$/;

/** Whether a command, or one upstream of it, reads the file that it is redirected to. */
function readsRedirectTarget({ words, input }: SimpleCommand, target: ShellWord): boolean {
  const reads =
    input?.kind === 'file' ? [input.word] : /^(echo|printf)$/.test(words[0]?.text ?? '') ? [] : words.slice(1);
  if (/[./]/.test(target.text) && !target.text.startsWith('/dev/') && reads.some(({ text }) => text === target.text))
    return true;
  return input?.kind === 'pipe' && input.from !== undefined && readsRedirectTarget(input.from, target);
}

/** Follows one command line through every program that it runs. */
export class CommandLineAnalyzer implements CommandAnalyzer {
  readonly findings = new AnalysisFindings();
  private readonly definedFunctions = new Set<string>();
  private readonly subshellDirectories = new Map<Subshell, DirectoryState>();
  private wordCount = 0;

  constructor(readonly analysisContext: AnalysisContext) {}

  /** `mapSpan` maps a range of `source` to the displayed command. */
  analyzeSource(source: string, context: ExecutionContext, mapSpan: (start: number, end: number) => SourceSpan): void {
    if (context.depth > MAX_WRAPPER_DEPTH) throw new AnalysisLimitError('nested too deeply');
    const { commands: simpleCommands, diagnostics } = parseScript(source, {
      shell: context.shell,
      mapSpan,
      inferOutput: inferCommandOutput,
    });
    for (const diagnostic of diagnostics) this.reportDiagnostic(diagnostic, context);
    for (const simpleCommand of simpleCommands) this.analyzeSimpleCommand(simpleCommand, context);
  }

  analyzeScript(code: ShellWord, context: ExecutionContext): void {
    if (code.certainty === 'unconstrained' || code.glob) {
      this.findings.addFinding('externalCode', 'code is put together when it runs', [code]);
    }
    this.analyzeSource(code.text, context, (start, end) => getSpanInWord(code, start, end));
  }

  private reportDiagnostic(diagnostic: SyntaxDiagnostic, context: ExecutionContext): void {
    const { kind, text } = diagnostic;
    const call = new CommandInvocation(this, context, 'shell', createLiteralWord('', diagnostic));
    if (kind === 'error') {
      if (context.depth === 0 && context.shell !== 'fish') this.findings.incomplete = true;
      this.findings.addFinding('unknown', `does not parse: ${text}`, [diagnostic]);
    } else if (kind === 'ambiguous') this.findings.addFinding('unknown', text, [diagnostic]);
    else if (kind === 'background')
      call.reportEffect(['change', 'start', 'job', { verb: 'leaves', object: 'a background job' }]);
    else if (kind === 'fork-bomb') call.reportEffect(['outage', 'exhaust', 'process', { object: 'the process table' }]);
    else if (kind === 'non-terminating') call.warnNonTerminating('loop may not end');
    else if (kind === 'function') {
      this.definedFunctions.add(text);
      call.reportEffect(['change', 'define', 'function'], [call.createImpliedWord(text)]);
    } else if (affectsShellBehavior(text))
      call.reportEffect(
        ['externalCode', 'modify', 'variable', { object: 'how commands run, through variable' }],
        [call.createImpliedWord(text)],
      );
  }

  /** A subshell starts with a copy of its parent's directories, so that a `cd` in it ends with it. */
  private getDirectories(subshell: Subshell | undefined, outer: DirectoryState): DirectoryState {
    if (!subshell) return outer;
    let directories = this.subshellDirectories.get(subshell);
    if (!directories) {
      const { candidates, candidatesByGuard } = this.getDirectories(subshell.parent, outer);
      directories = { candidates, candidatesByGuard: new Map(candidatesByGuard) };
      this.subshellDirectories.set(subshell, directories);
    }
    return directories;
  }

  private isFunction(name: string): boolean {
    const { functions, shell } = this.analysisContext;
    // zsh and fish do not report their thousands of completion functions, whose names start with an underscore.
    return functions?.has(name) || (name[0] === '_' && (shell === 'zsh' || shell === 'fish'));
  }

  private analyzeSimpleCommand(simpleCommand: SimpleCommand, outer: ExecutionContext): void {
    const directories = this.getDirectories(simpleCommand.subshell, outer.directories);
    const context = deriveContext(outer, {
      simpleCommand,
      directories,
      input: simpleCommand.input ?? outer.input,
      captured: simpleCommand.captured || outer.captured,
    });
    const [program] = simpleCommand.words;
    for (const redirect of simpleCommand.redirects) this.analyzeRedirect(redirect, simpleCommand, context);
    if (!program) return;
    if (simpleCommand.assignments.length === 0) this.analyzeWords(simpleCommand.words, context);
    else
      this.analyzeWords(
        simpleCommand.words,
        deriveContext(
          context,
          analyzeAssignments(new CommandInvocation(this, context, 'shell', program), simpleCommand.assignments),
        ),
      );
  }

  private analyzeRedirect(
    { mode, target }: FileRedirect,
    simpleCommand: SimpleCommand,
    context: ExecutionContext,
  ): void {
    const call = new CommandInvocation(this, context, 'redirection', target);
    const socket = getSocketPathHost(target.text);
    const hasNoOutput =
      simpleCommand.words.length < 4 && NO_OUTPUT_COMMAND_PATTERN.test(joinWordText(simpleCommand.words));
    if (mode === 'read') call.reportRead(target);
    else if (socket && /^(ba|z|da)?sh$/.test(simpleCommand.words[0]?.text ?? ''))
      call.reportEffect(
        ['obfuscatedCode', 'grant', 'host', { verb: 'hands', object: 'a shell to host' }],
        [createLiteralWord(socket, target)],
      );
    else if (socket)
      call.reportEffect(
        ['remoteAccess', 'send', 'host', { object: 'data to host' }],
        [createLiteralWord(socket, target)],
      );
    else if (mode === 'append') call.reportEffect(['change', 'append', 'path'], [target]);
    else if (hasNoOutput && !simpleCommand.compound && !/^\/dev\//.test(target.text))
      call.reportEffect(['change', 'empty', 'path'], [target]);
    else if (readsRedirectTarget(simpleCommand, target))
      call.reportEffect(['dataLoss', 'empty', 'path', { object: 'its own input path' }], [target]);
    else call.reportEffect(['change', 'overwrite', 'path'], [target]);
  }

  consumeBudget(words: number): void {
    this.wordCount += words;
    if (this.wordCount > MAX_ANALYZED_WORDS) throw new AnalysisLimitError('too many words');
  }

  analyzeWords(words: readonly ShellWord[], context: ExecutionContext): void {
    const [program] = words;
    if (!program) return;
    this.consumeBudget(words.length);
    if (context.depth > MAX_WRAPPER_DEPTH) throw new AnalysisLimitError('nested too deeply');

    // To zsh, =ls is the path of ls.
    const path =
      program.certainty === 'constrained' ? program.globPattern : program.text.slice(program.text[0] === '=' ? 1 : 0);
    const slashIndex = path.lastIndexOf('/');
    const name = path.slice(slashIndex + 1);
    const initScript = slashIndex > 0 && path === `/etc/init.d/${name}`;
    const registryEntry = findRule(initScript ? '/etc/init.d/' : name);
    const call = new CommandInvocation(this, context, truncateLabel(name, 40), program, words.slice(1));
    const getMatchTexts = () =>
      [call.args, [...call.subcommands, ...call.operands]].map((args) =>
        [name, ...args.map((word) => word.text)].join(' '),
      );
    this.findings.invocations.push({ name, getMatchTexts, group: registryEntry?.group, span: program, call });
    if (
      /[$`*?]/.test(name) ||
      (program.glob && name !== '[') ||
      (program.source && program.certainty === 'unconstrained' && !registryEntry)
    ) {
      new CommandInvocation(this, context, 'shell', program).reportEffect(
        ['obfuscatedCode', 'run', 'command', { object: 'whatever comes of command' }],
        [program],
      );
      return;
    }
    if (context.inheritsFunctions && this.isFunction(path))
      call.reportEffect(['externalCode', 'run', 'function', { object: 'shell function' }], [program]);
    if (slashIndex >= 0 && !initScript) {
      const directory = posix.normalize(path.slice(0, slashIndex) || '/');
      const isVendorProgram = /^data/.test(registryEntry?.group ?? '') && VENDOR_DIRECTORY_PATTERN.test(directory);
      if (!isVendorProgram && !SYSTEM_DIRECTORY_PATTERN.test(directory)) call.reportScriptFile(program);
    }
    if (registryEntry) applyRule(call, registryEntry.rule);
    else if (slashIndex >= 0 || !this.definedFunctions.has(name)) this.analyzeUnknownProgram(call);
  }

  /** An unknown program may be a wrapper, so a known one that ends its name or is among its first words is also analysed. */
  private analyzeUnknownProgram(call: CommandInvocation): void {
    call.operands = call.args.filter((word) => word.text[0] !== '-');
    analyzeUnknownCommand(call, 'program');
    const client = WRAPPED_CLIENT_PATTERN.exec(call.name)?.[1];
    if (client)
      this.findings.analyzeSpeculatively(() =>
        call.analyzeNestedCommand([call.createImpliedWord(client), ...call.args]),
      );
    const index = call.args.slice(0, 5).findIndex((word) => findRule(word.text));
    if (index >= 0 && index < call.args.length - 1)
      this.findings.analyzeSpeculatively(() => call.analyzeNestedCommand(call.args.slice(index)));
  }
}
