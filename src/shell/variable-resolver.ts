import type * as Bash from 'unbash';
import { getPipelineWords, type SimpleCommand } from './simple-command.ts';
import { getInheritedValue, getVariableName } from './variables.ts';
import {
  createConstrainedWord,
  createLiteralWord,
  createUnconstrainedWord,
  type ExpansionLookup,
  expandQuotedParts,
  expandWord,
  joinWordText,
  type ShellWord,
  type SourceSpan,
} from './word.ts';

interface VariableBinding {
  name: string;
  value: ShellWord;
  previous?: VariableBinding;
}

function findBoundValue({ bindings }: ScriptScope, name: string): ShellWord | undefined {
  let binding = bindings;
  while (binding && binding.name !== name) binding = binding.previous;
  return binding?.value;
}

/** The parser's state at one position in a script. */
export interface ScriptScope extends Pick<SimpleCommand, 'input' | 'captured' | 'repeats' | 'guard' | 'subshell'> {
  /** The latest first. A branch adds to its own head of the list, so its assignments end with it. */
  bindings?: VariableBinding;
  mapSpan(start: number, end: number): SourceSpan;
  /** How many times the loops around it have been unrolled. */
  iterationCount: number;
  inLoop?: boolean;
  inFunction?: string;
}

export function createChildScope(scope: ScriptScope, changes?: Partial<ScriptScope>): ScriptScope {
  const { bindings, mapSpan, iterationCount, inLoop, inFunction, input, captured, repeats, guard, subshell } = scope;
  return Object.assign(
    {
      bindings,
      mapSpan,
      iterationCount,
      inLoop,
      inFunction,
      input,
      captured,
      repeats,
      guard,
      subshell,
    },
    changes,
  );
}

export type ArithmeticOperand = Bash.ArithmeticWord | Bash.ArithmeticCommandExpansion | Bash.Word;

/** Converts syntax nodes to words, resolving variables and substitutions where possible. */
export class VariableResolver {
  /** The simple command that produces the output of a command or pipeline. */
  readonly outputCommandByNode = new Map<Bash.SyntaxNode | undefined, SimpleCommand>();

  constructor(
    readonly assignmentCounts: ReadonlyMap<string, number>,
    private readonly inferOutput: (simpleCommand: SimpleCommand) => ShellWord | undefined,
  ) {}

  resolveWords(word: Bash.CommandArgument, scope: ScriptScope): ShellWord[] {
    const span = scope.mapSpan(word.pos, word.end);
    if (word.type === 'Word')
      return word.parts ? expandWord(word, span, this.createLookup(scope)) : [createLiteralWord(word.value, span)];
    const value = this.resolveText(word.value, scope);
    return [
      { ...value, ...span, text: `${word.name}=${value.text}`, globPattern: `${word.name}=${value.globPattern}` },
    ];
  }

  /** One word, with no splitting or globbing. */
  resolveText(
    node: Bash.Word | Bash.ArithmeticWord | Bash.HereDocBody | Bash.ArrayValue,
    scope: ScriptScope,
  ): ShellWord {
    const span = scope.mapSpan(node.pos, node.end);
    if (node.type === 'ArrayValue') return createUnconstrainedWord('(…)', span);
    if (node.parts) return expandQuotedParts(node.parts, span, this.createLookup(scope));
    return createLiteralWord(node.type === 'HereDocBody' ? node.text : node.value, span);
  }

  /** Bash evaluates any other operand as an expression, and a subscript in that can run a command. */
  isNumber(node: ArithmeticOperand, scope: ScriptScope): boolean {
    const span = scope.mapSpan(node.pos, node.end);
    const word =
      node.type === 'ArithmeticCommandExpansion' ? this.resolveSubstitution(node, span) : this.resolveText(node, scope);
    const value = findBoundValue(scope, word.text) ?? getInheritedValue(word.text, span) ?? word;
    return /^-?(\d[\w#]*|[\d*]+)$/.test(value.globPattern) && value.certainty !== 'unconstrained' && !value.glob;
  }

  applyRedirect(simpleCommand: SimpleCommand, node: Bash.Redirection, scope: ScriptScope): void {
    if (node.type !== 'Redirect') {
      const body = node.type === 'HereDoc' ? node.body : node.target;
      if (body && !(node.descriptor?.type === 'FileDescriptor' && node.descriptor.value)) {
        simpleCommand.input = { kind: 'text', word: this.resolveText(body, scope) };
      }
      return;
    }
    const { operator, descriptor } = node;
    const number = descriptor?.type === 'FileDescriptor' ? descriptor.value : undefined;
    for (const target of node.target ? this.resolveWords(node.target, scope) : []) {
      if (operator.endsWith('&') && /^(\d+-?|-)$/.test(target.text)) continue;
      const mode = operator === '<' || operator === '<&' ? 'read' : /<>|>>/.test(operator) ? 'append' : 'write';
      simpleCommand.redirects.push({ mode, target });
      if (operator === '<>') simpleCommand.redirects.push({ mode: 'read', target });
      if (mode === 'read' && !number) simpleCommand.input = { kind: 'file', word: target };
      if (mode !== 'read' && (number ?? 1) === 1) simpleCommand.captured = true;
    }
  }

  /** What a plain `read` from a pipe puts in its variables, where that is known. */
  resolveReadVariables({ words, assignments, input }: SimpleCommand): [name: string, value: ShellWord][] {
    const names = /^read(?: -r)? (\w+(?: \w+)*)$/.exec(joinWordText(words))?.[1]?.split(' ') ?? [];
    const splitsAsUsual = assignments.every(({ name, value }) => name === 'IFS' && value.text === '');
    const from = names.length > 0 && splitsAsUsual && input?.kind === 'pipe' ? input.from : undefined;
    const value = from && this.inferOutput(from);
    if (!value || (names.length > 1 && value.globPattern !== '*')) return [];
    const source = getPipelineWords(from);
    return names.filter((name) => name !== '_').map((name) => [name, { ...value, text: `$${name}`, source }]);
  }

  private resolveSubstitution(
    { script, text }: { script?: Bash.ParsedScript; text: string },
    span: SourceSpan,
  ): ShellWord {
    const simpleCommand =
      script?.commands.length === 1 ? this.outputCommandByNode.get(script.commands[0]?.command) : undefined;
    return {
      ...((simpleCommand && this.inferOutput(simpleCommand)) ?? createUnconstrainedWord('', span)),
      text,
      source: getPipelineWords(simpleCommand),
    };
  }

  private createLookup(scope: ScriptScope): ExpansionLookup {
    return (part) => {
      const span = scope.mapSpan(part.pos, part.end);
      if (part.type === 'ArithmeticExpansion') return createConstrainedWord(part.text, span);
      if (part.type === 'CommandExpansion') return this.resolveSubstitution(part, span);
      if (part.type === 'ProcessSubstitution') {
        return {
          ...createConstrainedWord(part.text, span),
          globPattern: '/dev/fd/63',
          source: this.resolveSubstitution(part, span).source,
        };
      }
      const name = getVariableName(part);
      if (name === undefined) return undefined;
      return (
        findBoundValue(scope, name) ?? (this.assignmentCounts.has(name) ? undefined : getInheritedValue(name, span))
      );
    };
  }
}
