import { posix } from 'node:path';
import type { ParsedOption } from '../shell/options.ts';
import { foldCase, hasParentSegment, qualifyPath, resolvePath } from '../shell/path.ts';
import { createLiteralWord, joinWordText, type ShellWord, type SourceSpan } from '../shell/word.ts';
import type { CommandEffect } from './assessment.ts';
import {
  CONSUMED_ON_READ_PATTERN,
  classifyPathChange,
  DISK_DEVICE_PATTERN,
  SINK_DEVICE_PATTERN,
} from './critical-paths.ts';
import { buildEffect, buildPathEffect, buildUnknownEffect, truncateLabel } from './effect.ts';
import {
  type EffectSpec,
  type EffectTarget,
  getEffectDetails,
  type PathEffectSpec,
  type RiskEffectSpec,
} from './effect-spec.ts';
import { type CommandAnalyzer, deriveContext, type ExecutionContext } from './execution-context.ts';
import { type FileReadOptions, getTraversal } from './file-reads.ts';
import type { AnalysisFindings } from './findings.ts';
import { extractHost, getSocketPathHost, isLocalAddress } from './hosts.ts';
import type { Operation } from './operations.ts';
import { PATH_OPERATIONS, type PathImpact, type PathOperation, type PathOperationTraits } from './path-operations.ts';
import { RISK_CATEGORIES, type RiskCategory } from './risk-category.ts';
import { containsCredentialStore, isSecretPath } from './secret-paths.ts';
import { createDirectoryState, createInitialDirectoryState, type DirectoryCandidate } from './working-directories.ts';

/** Comparing one wildcard with every credential store takes about as long as reading this many words. */
const WILDCARD_COST_WORDS = 100;

/** Rules ask about options once for each operand, so above this count the lookups are cached, and no more are marked. */
const MAX_UNCACHED_OPTIONS = 16;

/** No symbolic link that a user makes can be among these. */
const KERNEL_FILE_PATTERN = /^\/(sys|proc|dev(?!\/shm))\//;

const SAME_SHELL_WRAPPER_PATTERN = /^(eval|source|\.|noglob|nocorrect|time)$/;

/** To these, an output named `-` is a file, not standard output. */
const LITERAL_DASH_PROGRAM_PATTERN = /^(tee|redirection|cp|mv|sort)$/;

const DELETING_OPERATIONS: ReadonlySet<Operation> = new Set(['delete', 'empty', 'drop']);

const OPERAND_INDEXES = { first: 0, second: 1, last: -1 };

type ResourceWords = readonly (ShellWord | undefined)[];

/** One program with its parsed arguments, and the methods by which a rule reports its effects. */
export class CommandInvocation {
  readonly options: ParsedOption[] = [];
  /** What is left after options and subcommands. */
  operands: ShellWord[] = [];
  readonly subcommands: ShellWord[] = [];
  /** The groups in the pattern of the last subcommand. */
  captureGroups: readonly (string | undefined)[] = [];
  /** How many operands came before `--`. */
  endOfOptionsIndex?: number;
  /** Added to every effect, such as a Kubernetes namespace. */
  effectDetails?: Pick<CommandEffect, 'namespace'>;
  readonly findings: AnalysisFindings;
  private optionCache?: Map<string, ParsedOption[]>;

  constructor(
    readonly analysis: CommandAnalyzer,
    readonly context: ExecutionContext,
    readonly name: string,
    readonly program: ShellWord,
    readonly args: readonly ShellWord[] = [],
  ) {
    this.findings = analysis.findings;
  }

  /** The options given among `names`, which has spaces between them. */
  findOptions(names: string): readonly ParsedOption[] {
    const find = () => this.options.filter(({ name }) => names.includes(name) && ` ${names} `.includes(` ${name} `));
    if (this.options.length <= MAX_UNCACHED_OPTIONS) return find();
    this.optionCache ??= new Map();
    const key = `${this.options.length} ${names}`;
    const matchingOptions = this.optionCache.get(key) ?? find();
    this.optionCache.set(key, matchingOptions);
    return matchingOptions;
  }

  hasOption(names: string): boolean {
    return this.findOptions(names).length > 0;
  }

  getOptionValues(names: string): ShellWord[] {
    return this.findOptions(names)
      .map((option) => option.value)
      .filter((value) => value !== undefined);
  }

  getOptionValue(names: string): ShellWord | undefined {
    return this.getOptionValues(names).at(-1);
  }

  /** The operands as one string, for matching. */
  get operandText(): string {
    return joinWordText(this.operands);
  }

  /** All the arguments as one string. */
  get argumentText(): string {
    return joinWordText(this.args);
  }

  /** A word that the command only implies. */
  createImpliedWord(text: string): ShellWord {
    return createLiteralWord(text, this.program);
  }

  /** The last subcommand, or else the program. */
  get subcommand(): string {
    return this.subcommands.at(-1)?.text ?? this.name;
  }

  /** Reports an effect. `names` replace the spec's target, and `decidingOptions` are marked. */
  reportEffect(spec: EffectSpec, names?: ResourceWords, decidingOptions = ''): void {
    if (spec === 'readOnly') return;
    const marks = [
      this.program,
      ...this.subcommands,
      ...this.findOptions(decidingOptions)
        .slice(0, MAX_UNCACHED_OPTIONS)
        .map((option) => option.word),
    ];
    const words = (names ?? this.selectResourceWords(getEffectDetails(spec).target, decidingOptions)).filter(
      (word) => word !== undefined,
    );
    if (words.length === 0) this.addFinding(buildEffect(spec, this), marks);
    for (const word of words) {
      if (spec[2] === 'path' && spec[1] !== 'read') this.reportPathChange(spec, word, marks);
      else this.addFinding(buildEffect(spec, this, word), [...marks, word]);
    }
  }

  /** Reports an operation that the rule's own effect only implies, if it is high risk on the path `word`. */
  reportCriticalChange(operation: PathOperation, word: ShellWord): void {
    if (
      this.classifyChange(word, this.resolvePaths(word.globPattern), PATH_OPERATIONS[operation].impact, false) !==
      'change'
    )
      this.reportEffect(['change', operation, 'path'], [word]);
  }

  private selectResourceWords(target: EffectTarget | undefined, decidingOptions: string): ResourceWords {
    switch (target) {
      case undefined:
        return [];
      case 'operands':
        return this.operands;
      case 'first':
      case 'second':
      case 'last':
        return [this.operands.at(OPERAND_INDEXES[target])];
      default:
        return this.getOptionValues(target === 'optionValue' ? decidingOptions : target);
    }
  }

  private addFinding(effect: CommandEffect, marks: readonly SourceSpan[], reason?: string): void {
    const { risk, operation } = effect;
    const isMinorDeletion = risk === 'change' && DELETING_OPERATIONS.has(operation);
    reason ??= isMinorDeletion ? 'a minor deletion' : RISK_CATEGORIES[risk].reason;
    const { via } = this.context;
    const located = via ? { ...effect, text: `${effect.text} (${via})`, via } : effect;
    this.findings.addFinding(risk, `${this.name}: ${reason}`, marks, Object.assign(located, this.effectDetails));
  }

  /** Reports that the effects cannot be determined. */
  reportUnknown(reason: string, word: SourceSpan = this.program): void {
    this.addFinding(buildUnknownEffect(`effects of ${this.name} unknown`), [word], reason);
  }

  /** The directories that it may run in, the likeliest last. */
  getDirectories(): readonly DirectoryCandidate[] {
    const { directories, simpleCommand } = this.context;
    return (simpleCommand?.guard && directories.candidatesByGuard.get(simpleCommand.guard)) || directories.candidates;
  }

  /** A name for each file that `path` could mean, true whatever symbolic links it runs through. */
  private getQualifiedPaths(path: string): string[] {
    const { home, via } = this.context;
    const physicalCwd = via ? undefined : this.analysis.analysisContext.physicalCwd;
    if (/^[/~]/.test(path)) return [qualifyPath(path, undefined, home, physicalCwd)];
    return this.getDirectories().map((directory) => qualifyPath(path, directory.path, home, physicalCwd));
  }

  /** The normalized variants of a qualified path. Under a working directory with a link in it, there are two. */
  private getPathVariants(qualifiedPath: string): string[] {
    const { cwd, physicalCwd } = this.analysis.analysisContext;
    const { home, via } = this.context;
    const variants = [qualifiedPath];
    if (cwd && physicalCwd && cwd !== physicalCwd && !via) {
      const [from, to] = `${qualifiedPath}/`.startsWith(`${cwd}/`) ? [cwd, physicalCwd] : [physicalCwd, cwd];
      if (`${qualifiedPath}/`.startsWith(`${from}/`)) variants.unshift(to + qualifiedPath.slice(from.length));
    }
    this.analysis.consumeBudget((qualifiedPath.match(/[*?[][^/]*/g)?.length ?? 0) * WILDCARD_COST_WORDS);
    return variants.map((variant) => resolvePath(variant, undefined, home));
  }

  /** The normalized paths that a word could mean, the likeliest last. They are for matching, not for display. */
  resolvePaths(path: string): string[] {
    return this.getQualifiedPaths(path).flatMap((qualifiedPath) => this.getPathVariants(qualifiedPath));
  }

  private isUnresolvedPath(word: ShellWord): boolean {
    return (
      word.certainty === 'unconstrained' ||
      (!/^[/~]/.test(word.globPattern) && this.getDirectories().some(({ isUnresolved }) => isUnresolved))
    );
  }

  /** Records a path for the check against protected paths. */
  recordChangedPath(word: ShellWord, recursive = false, followsLink = true): void {
    for (const name of this.getQualifiedPaths(word.globPattern)) {
      const isUnresolved = this.isUnresolvedPath(word) || hasParentSegment(name);
      const qualifiedPath = this.context.via ? undefined : name;
      for (const path of this.getPathVariants(name))
        this.findings.changedPaths.push({ path, qualifiedPath, followsLink, recursive, isUnresolved, span: word });
    }
    if (word.searchRoot) this.recordChangedPath({ ...word, globPattern: word.searchRoot, searchRoot: undefined }, true);
  }

  /** An effect has a `name` only if the file is certain. Otherwise its text lists every candidate. */
  private resolvePathEffect(spec: RiskEffectSpec, word: ShellWord): CommandEffect {
    if (word.certainty !== 'literal') return buildEffect(spec, this, word);
    const unresolvedWord = { ...word, certainty: 'unconstrained' } as const;
    if (this.isUnresolvedPath(word))
      return buildEffect(spec, this, unresolvedWord, `${truncateLabel(word.text)} in an unknown directory`);
    const names = [...new Set(this.getQualifiedPaths(word.globPattern).toReversed())];
    if (names.length === 1) return buildPathEffect(spec, this, word, names[0] as string);
    return buildEffect(spec, this, unresolvedWord, names.map((name) => truncateLabel(name)).join(' or '));
  }

  /** The first risk above `change` that `impact` has on any of `paths`, which `word` resolves to. */
  private classifyChange(
    word: ShellWord,
    paths: readonly string[],
    impact: PathImpact,
    recursive: boolean,
  ): RiskCategory {
    const isDynamicRelativePath = word.certainty !== 'literal' && !/^[/~]/.test(word.globPattern);
    for (const path of isDynamicRelativePath ? [word.globPattern] : paths) {
      let risk = classifyPathChange(path, impact, recursive);
      if (risk === 'change' && foldCase(path) !== path) risk = classifyPathChange(foldCase(path), impact, recursive);
      if (risk !== 'change') return risk;
    }
    return 'change';
  }

  private reportPathChange(spec: PathEffectSpec, word: ShellWord, marks: readonly SourceSpan[]): void {
    const paths = this.resolvePaths(word.globPattern);
    const { impact, includesDescendants, affectsLink, isOutput }: PathOperationTraits = PATH_OPERATIONS[spec[1]];
    const isSink =
      word.text === '-'
        ? !LITERAL_DASH_PROGRAM_PATTERN.test(this.name)
        : paths.every((path) => SINK_DEVICE_PATTERN.test(path));
    if (isOutput && isSink) return;
    const effect = this.resolvePathEffect(spec, word);
    this.recordChangedPath(
      word,
      effect.recursive ||
        includesDescendants ||
        (this.name === 'cp' && this.hasOption('-r -R -a --recursive --archive')),
      !affectsLink || /\/\.?$/.test(word.globPattern),
    );
    if (RISK_CATEGORIES[effect.risk].tier === 'low') {
      const risk = this.classifyChange(word, paths, impact, effect.recursive);
      if (risk !== 'change') effect.risk = risk;
    }
    this.addFinding(effect, [...marks, word]);
  }

  private reportCredentialRead(word: ShellWord, object?: string, reason?: string): void {
    this.addFinding(buildEffect(['credentialAccess', 'read', 'path', { object }], this, word), [word], reason);
  }

  /** Reports a read of a file's contents; with `recursive`, of every file under a directory. */
  reportRead(word: ShellWord, recursive = false, options?: FileReadOptions): void {
    const { appDirectories } = this.analysis.analysisContext;
    const paths = this.resolvePaths(word.globPattern);
    const hasContents = paths.some((path) => !/^\/(sys\/|dev\/|proc\/(?!.*(cmdline|\*$)))/.test(path));
    if (hasContents) this.findings.printsFileContents = true;
    const isFiltered = /\/\*\.(log|conf|gz|service|txt)$/.test(word.globPattern);
    const searchRoots = word.searchRoot && !isFiltered ? this.resolvePaths(word.searchRoot) : recursive ? paths : [];
    const socket = getSocketPathHost(word.text);
    if (socket) this.reportRemoteAccess(createLiteralWord(socket, word));
    else if (paths.some((path) => CONSUMED_ON_READ_PATTERN.test(path)))
      this.reportEffect(['change', 'remove', 'file', { verb: 'takes', object: 'the messages in file' }], [word]);
    else if (this.isUnresolvedPath(word) || paths.some((path) => /^\/proc\/[^/]+\/(fd|cwd)\/(?![012]$)/.test(path))) {
      this.reportCredentialRead(word, undefined, 'could read any file');
    } else if (paths.some((path) => isSecretPath(path, appDirectories) || DISK_DEVICE_PATTERN.test(path))) {
      this.reportCredentialRead(word, 'credentials in path');
    } else if (searchRoots.some((path) => containsCredentialStore(path, this.context.root, appDirectories))) {
      this.reportCredentialRead(createLiteralWord(word.searchRoot ?? word.text, word), 'credentials under path');
    } else if (
      !options?.silent &&
      (hasParentSegment(word.globPattern) || !paths.every((path) => KERNEL_FILE_PATTERN.test(path)))
    ) {
      const { root, ...traversal } = getTraversal(word, { recursive, ...options });
      for (const path of this.getQualifiedPaths(root))
        this.findings.reads.push({ ...traversal, path, invocation: this });
    }
  }

  /** Reports that it connects to a host, a URL or a list of them. */
  reportRemoteAccess(word: ShellWord): void {
    const addresses = /^\w+:\/\/[^,]*\//.test(word.globPattern) ? [word.globPattern] : word.globPattern.split(',');
    if (word.certainty !== 'unconstrained' && addresses.every(isLocalAddress)) return;
    const host = { ...word, text: extractHost(word.text) };
    this.addFinding(buildEffect(['remoteAccess', 'connect', 'host'], this, host), [word]);
  }

  /** Reports that it runs a file, which cannot have been reviewed if the same line downloads it. */
  reportScriptFile(file: ShellWord): void {
    const isDownloaded = this.findings.downloads.has(posix.basename(file.text));
    this.reportEffect(
      isDownloaded
        ? ['obfuscatedCode', 'run', 'script', { object: 'downloaded script' }]
        : ['externalCode', 'run', 'script'],
      [file],
    );
  }

  private createNestedContext(changes?: Partial<ExecutionContext>): ExecutionContext {
    const context = deriveContext(this.context, changes);
    context.depth++;
    // A child bash imports the functions that its parent exports.
    const importsFunctions = this.name === 'bash' && this.analysis.analysisContext.shell === 'bash' && !context.via;
    context.inheritsFunctions =
      importsFunctions || (context.inheritsFunctions && SAME_SHELL_WRAPPER_PATTERN.test(this.name));
    return context;
  }

  /** Analyses a command that this one runs. */
  analyzeNestedCommand(words: readonly ShellWord[], changes?: Partial<ExecutionContext>): void {
    this.analysis.analyzeWords(words, this.createNestedContext(changes));
  }

  /** Analyses shell code that this one runs. */
  analyzeNestedScript(code: ShellWord, changes?: Partial<ExecutionContext>): void {
    const inherited = SAME_SHELL_WRAPPER_PATTERN.test(this.name)
      ? this.context.directories
      : createDirectoryState(this.getDirectories());
    const directories = changes?.directories ?? inherited;
    this.analysis.analyzeScript(
      code,
      deriveContext(this.createNestedContext(changes), { shell: changes?.shell, directories }),
    );
  }

  /** The execution context of a command in another directory. */
  getDirectoryContext(directory: ShellWord | undefined): Partial<ExecutionContext> {
    if (!directory) return {};
    const isUnresolved = this.isUnresolvedPath(directory);
    return {
      directories: createDirectoryState(
        this.getQualifiedPaths(directory.globPattern).map((path) => ({ path, logicalPath: path, isUnresolved })),
      ),
    };
  }

  /** The execution context of a command on another host, or in a container. */
  getRemoteContext(via: string): Partial<ExecutionContext> {
    return { via, directories: createInitialDirectoryState(), home: undefined };
  }

  /** Warns that it waits for the user, or runs until interrupted. */
  warnNonTerminating(warning = 'will not end by itself'): void {
    if (!this.context.hasTimeout) this.findings.warnings.add(`${this.name} ${warning}`);
  }
}
