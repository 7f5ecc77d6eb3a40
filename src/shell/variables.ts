import { forEachChild, type SyntaxNode, type WordPart } from 'unbash';
import { createConstrainedWord, createLiteralWord, type ShellWord, type SourceSpan } from './word.ts';

const ASSIGNING_BUILTIN_PATTERN =
  /^(read|mapfile|readarray|getopts|unset|printf|print|declare|typeset|local|export|let|wait|set)$/;

/** Set by the shell or at login, to a number or a plain name. */
const CONSTRAINED_VARIABLE_PATTERN =
  /^([$?!#]|USER|LOGNAME|E?UID|PPID|BASHPID|HOSTNAME|RANDOM|SECONDS|EPOCHSECONDS|COLUMNS|LINES)$/;

/**
 * How often each variable is assigned. A value is resolved only if it is the only one, which makes the order of
 * branches and loops irrelevant. An outermost `for` is not counted, since it sets its variable anew for its body.
 */
export function countAssignments(script: SyntaxNode): Map<string, number> {
  const counts = new Map<string, number>();
  const count = (name: string) => counts.set(name, (counts.get(name) ?? 0) + 1);
  const visit = (node: SyntaxNode, nested: boolean): void => {
    if (node.type === 'Assignment') count(node.name);
    if (node.type === 'Select' || (node.type === 'For' && nested)) count(node.name.value);
    if (node.type === 'Command') {
      const words = [node.name, ...node.args].flatMap((word) => (word?.type === 'Word' ? [word.value] : []));
      if (words.slice(0, 3).some((word) => ASSIGNING_BUILTIN_PATTERN.test(word))) words.forEach(count);
    }
    const repeats = nested || /^(For|While|Select|ArithmeticFor|Function)$/.test(node.type);
    forEachChild(node, (child) => visit(child, repeats));
  };
  visit(script, false);
  return counts;
}

/** The name in `$name` or `${name}`. */
export function getVariableName(part: WordPart): string | undefined {
  if (part.type === 'SimpleExpansion') return part.text.slice(1);
  if (part.type !== 'ParameterExpansion' || part.prefix || part.index || part.operation) return undefined;
  return part.parameter;
}

/** What is known of a variable that the command line does not set. */
export function getInheritedValue(name: string, span: SourceSpan): ShellWord | undefined {
  if (name === 'HOME') return createLiteralWord('~', span);
  if (name === 'PWD') return createLiteralWord('.', span);
  return CONSTRAINED_VARIABLE_PATTERN.test(name) ? createConstrainedWord(`$${name}`, span) : undefined;
}
