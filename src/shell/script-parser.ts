import type * as Bash from 'unbash';
import { forEachChild } from 'unbash';
import { findAmbiguousSyntax } from './ambiguous-syntax.ts';
import { isDirectoryChange } from './cd-guard.ts';
import type { ShellName } from './quote.ts';
import {
  AnalysisLimitError,
  type ShellScript,
  type SimpleCommand,
  type StandardInput,
  type SyntaxDiagnostic,
} from './simple-command.ts';
import { parseShell } from './syntax.ts';
import { type ArithmeticOperand, createChildScope, type ScriptScope, VariableResolver } from './variable-resolver.ts';
import { countAssignments } from './variables.ts';
import { createConstrainedWord, createUnconstrainedWord, type ShellWord, type SourceSpan } from './word.ts';

/** Levels of syntax tree: about 30 nested substitutions or 60 nested blocks. */
const MAX_SYNTAX_DEPTH = 200;
/** A `for` over known words is unrolled, up to this many iterations of nested loops in total. */
const MAX_UNROLLED_ITERATIONS = 64;

/** A longer value is not resolved, since `b=$a$a; c=$b$b` doubles it with each assignment. */
const MAX_VALUE_LENGTH = 4096;

export interface ScriptParseOptions {
  shell?: ShellName;
  /** Maps a range of this source to the displayed command. */
  mapSpan(start: number, end: number): SourceSpan;
  /** What is known of the words that a simple command prints. */
  inferOutput(simpleCommand: SimpleCommand): ShellWord | undefined;
}

function isExitCommand(node: Bash.SyntaxNode | undefined): boolean {
  if (node?.type === 'BraceGroup') return isExitCommand(node.body.commands.at(-1)?.command);
  return node?.type === 'Command' && node.name?.value === 'exit';
}

class ScriptVisitor implements ShellScript {
  readonly commands: SimpleCommand[] = [];
  readonly diagnostics: SyntaxDiagnostic[] = [];
  private depth = 0;

  constructor(
    private readonly shell: ShellName | undefined,
    private readonly resolver: VariableResolver,
  ) {}

  visitNode(node: Bash.SyntaxNode, scope: ScriptScope): void {
    if (++this.depth > MAX_SYNTAX_DEPTH) throw new AnalysisLimitError('nested too deeply');
    const ambiguity = findAmbiguousSyntax(node, this.shell);
    if (ambiguity) this.addDiagnostic('ambiguous', ambiguity, node, scope);
    this.dispatchNode(node, scope);
    this.depth--;
  }

  private visitChildren(node: Bash.SyntaxNode, scope: ScriptScope): void {
    forEachChild(node, (child) => this.visitNode(child, scope));
  }

  private addDiagnostic(
    kind: SyntaxDiagnostic['kind'],
    text: string,
    node: { pos: number; end: number },
    scope: ScriptScope,
  ): void {
    const { start, end } = scope.mapSpan(node.pos, node.end);
    this.diagnostics.push({ kind, text, start, end });
  }

  private dispatchNode(node: Bash.SyntaxNode, scope: ScriptScope): unknown {
    switch (node.type) {
      case 'Word':
        return node.parts && this.visitChildren(node, scope);
      case 'Script':
        for (const { message, pos } of node.errors ?? []) {
          if (/nesting|depth/i.test(message)) throw new AnalysisLimitError('nested too deeply');
          this.addDiagnostic('error', message, { pos, end: pos + 1 }, scope);
        }
        return this.visitChildren(node, scope);
      case 'Statement':
        if (node.background) this.addDiagnostic('background', 'runs in the background', node, scope);
        return this.visitNode(node.command, node.background ? createChildScope(scope) : scope);
      case 'Command':
        return this.visitCommand(node, scope);
      case 'Redirected': {
        for (const redirect of node.redirects) this.visitNode(redirect, scope);
        const simpleCommand = Object.assign(this.addCommand([], node.redirects, scope), { compound: true });
        return this.visitNode(
          node.command,
          createChildScope(scope, { input: simpleCommand.input, captured: simpleCommand.captured }),
        );
      }
      case 'Pipeline':
        return this.visitPipeline(node, scope);
      case 'AndOr':
        return this.visitAndOrList(node, scope);
      case 'For':
        return this.visitForLoop(node, scope);
      case 'While':
        return this.visitWhileLoop(node, scope);
      case 'Select':
        this.addDiagnostic('ambiguous', 'waits for a choice', node.name, scope);
        return this.visitChildren(node, createChildScope(scope, { repeats: true, inLoop: true }));
      case 'ArithmeticFor': {
        const inner = createChildScope(scope, { repeats: true, inLoop: true });
        const counter = node.initialize?.type === 'ArithmeticBinary' && node.initialize.operator === '=';
        const name = counter && node.initialize.left.type === 'ArithmeticWord' && node.initialize.left.value;
        if (name)
          this.bindVariable(name, createConstrainedWord(`$${name}`, scope.mapSpan(node.pos, node.end)), 0, node, inner);
        return this.visitChildren(node, inner);
      }
      case 'Function':
        this.addDiagnostic('function', node.name.value, node.name, scope);
        return this.visitNode(
          node.body,
          createChildScope(scope, { repeats: true, inLoop: true, inFunction: node.name.value }),
        );
      case 'CommandExpansion':
      case 'ProcessSubstitution':
        return this.visitSubstitution(node, scope);
      case 'ArithmeticWord':
        this.visitChildren(node, scope);
        return this.requireNumber(node, scope);
      case 'ArithmeticCommandExpansion':
        this.visitSubstitution(node, scope);
        return this.requireNumber(node, scope);
      case 'TestBinary':
        this.visitChildren(node, scope);
        return (
          /^-(eq|ne|[lg][te])$/.test(node.operator) &&
          [node.left, node.right].map((side) => this.requireNumber(side, scope))
        );
      case 'HereDoc':
        if (!node.closing) this.addDiagnostic('error', 'unterminated here-document', node, scope);
        return this.visitChildren(node, scope);
      case 'Subshell':
        return this.visitChildren(node, createChildScope(scope, { subshell: { parent: scope.subshell } }));
      case 'CompoundList':
        return this.visitChildren(node, createChildScope(scope));
      default:
        return this.visitChildren(node, scope);
    }
  }

  private visitWhileLoop(node: Bash.While, scope: ScriptScope): void {
    const inner = createChildScope(scope, { repeats: true, inLoop: true });
    this.visitNode(node.clause, inner);
    const [first, ...others] = node.clause.commands;
    const test = node.kind === 'while' ? this.resolver.outputCommandByNode.get(first?.command) : undefined;
    if (/^(true|:|sleep)$/.test(test?.words[0]?.text ?? ''))
      this.addDiagnostic('non-terminating', 'the loop', node, scope);
    if (test && others.length === 0 && first?.command.type === 'Command')
      for (const [name, value] of this.resolver.resolveReadVariables(test))
        this.bindVariable(name, value, 1, first.command, inner);
    this.visitNode(node.body, inner);
  }

  private requireNumber(node: ArithmeticOperand, scope: ScriptScope): void {
    if (!this.resolver.isNumber(node, scope))
      this.addDiagnostic('ambiguous', 'arithmetic on an unknown value', node, scope);
  }

  private visitSubstitution(
    node: { script?: Bash.ParsedScript; pos: number; end: number; text: string },
    scope: ScriptScope,
  ) {
    if (!node.script) throw new AnalysisLimitError('nested too deeply');
    const nodeSpan = scope.mapSpan(node.pos, node.end);
    const mapSpan = node.script.source === undefined ? scope.mapSpan : () => nodeSpan;
    const input: StandardInput | undefined = node.text.startsWith('>') ? { kind: 'pipe' } : scope.input;
    // fish runs a substitution in the shell itself.
    const subshell = this.shell && this.shell !== 'fish' ? { parent: scope.subshell } : scope.subshell;
    this.visitNode(node.script, createChildScope(scope, { mapSpan, input, captured: true, subshell }));
  }

  private bindVariable(
    name: string,
    value: ShellWord,
    assignments: number,
    node: Bash.SyntaxNode,
    scope: ScriptScope,
  ): void {
    this.addDiagnostic('variable', name, node, scope);
    const isSoleAssignment =
      (this.resolver.assignmentCounts.get(name) ?? 0) <= assignments && value.text.length <= MAX_VALUE_LENGTH;
    scope.bindings = {
      name,
      value: isSoleAssignment ? value : createUnconstrainedWord(`$${name}`, value),
      previous: scope.bindings,
    };
  }

  private visitForLoop(node: Bash.For, scope: ScriptScope): void {
    const list = node.wordlist ?? [];
    for (const word of list) this.visitNode(word, scope);
    const words = list.flatMap((word) => this.resolver.resolveWords(word, scope));
    const unrolled = words.length > 0 && words.length * scope.iterationCount <= MAX_UNROLLED_ITERATIONS;
    for (const word of unrolled
      ? words
      : [createUnconstrainedWord(`$${node.name.value}`, scope.mapSpan(node.pos, node.end))]) {
      const repeats = scope.repeats || word.glob || word.certainty !== 'literal';
      const inner = createChildScope(scope, {
        repeats,
        inLoop: true,
        iterationCount: scope.iterationCount * (unrolled ? words.length : 1),
      });
      this.bindVariable(node.name.value, { ...word, splits: false }, scope.inLoop ? 1 : 0, node.name, inner);
      this.visitNode(node.body, inner);
    }
  }

  private visitPipeline(node: Bash.Pipeline, scope: ScriptScope): void {
    let { input } = scope;
    for (const command of node.commands) {
      this.visitNode(
        command,
        createChildScope(scope, { input, captured: scope.captured || command !== node.commands.at(-1) }),
      );
      const from = this.resolver.outputCommandByNode.get(command);
      input = { kind: 'pipe', from };
      if (from) this.resolver.outputCommandByNode.set(node, from);
      else this.resolver.outputCommandByNode.delete(node);
      const calls = scope.inFunction !== undefined && from?.words[0]?.text === scope.inFunction;
      if (calls) this.addDiagnostic('fork-bomb', 'a function pipes into itself', node, scope);
    }
  }

  private visitAndOrList(node: Bash.AndOr, scope: ScriptScope): void {
    const rest = createChildScope(scope);
    let chained = true;
    for (const [index, command] of node.commands.entries()) {
      chained &&= node.operators[index - 1] !== '||';
      this.visitNode(command, index === 0 ? scope : chained ? rest : createChildScope(scope));
      if (chained && isDirectoryChange(command)) rest.guard = this.resolver.outputCommandByNode.get(command);
    }
    // After `cd x || exit`, the rest of the list depends on the cd too.
    const endsInExit =
      node.operators.indexOf('||') === node.operators.length - 1 && isExitCommand(node.commands.at(-1));
    if (endsInExit) scope.guard = rest.guard;
  }

  private visitCommand(node: Bash.Command, scope: ScriptScope): void {
    this.visitChildren(node, scope);
    const words = node.name ? this.resolver.resolveWords(node.name, scope) : [];
    for (const arg of node.args) for (const word of this.resolver.resolveWords(arg, scope)) words.push(word);
    const simpleCommand = this.addCommand(words, node.redirects, scope);
    this.resolver.outputCommandByNode.set(node, simpleCommand);
    for (const item of node.prefix) {
      if (item.type !== 'Assignment') continue;
      const value = this.resolver.resolveText(item.value, scope);
      if (words.length > 0) simpleCommand.assignments.push({ name: item.name, value });
      else this.bindVariable(item.name, value, item.append ? 0 : 1, item, scope);
    }
  }

  private addCommand(words: ShellWord[], redirections: readonly Bash.Redirection[], scope: ScriptScope): SimpleCommand {
    const { input, captured, repeats, guard, subshell } = scope;
    const simpleCommand: SimpleCommand = {
      words,
      assignments: [],
      redirects: [],
      input,
      captured,
      repeats,
      guard,
      subshell,
    };
    for (const redirection of redirections) this.resolver.applyRedirect(simpleCommand, redirection, scope);
    this.commands.push(simpleCommand);
    return simpleCommand;
  }
}

/** Every simple command in `source`, inner ones first, and what is notable about its syntax. */
export function parseScript(source: string, resolver: ScriptParseOptions): ShellScript {
  const tree = parseShell(source);
  const assignments = /\$|\(\(|\[\[/.test(source) ? countAssignments(tree) : new Map();
  const walker = new ScriptVisitor(resolver.shell, new VariableResolver(assignments, resolver.inferOutput));
  const { mapSpan } = resolver;
  walker.visitNode(tree, { mapSpan, captured: false, repeats: false, iterationCount: 1 });
  if (hasTrailingBackslash(source)) {
    walker.diagnostics.push({
      kind: 'error',
      text: 'ends in a backslash',
      ...mapSpan(source.length - 1, source.length),
    });
  }
  return walker;
}

function hasTrailingBackslash(source: string): boolean {
  return source.slice(-2).includes('\\') && /(^|[^\\])(\\\\)*\\\n?$/.test(source.slice(-200));
}
