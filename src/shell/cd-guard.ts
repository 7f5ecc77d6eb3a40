import { type Command, forEachChild, type Statement, type SyntaxNode } from 'unbash';
import type { ShellName } from './quote.ts';
import { parseShell } from './syntax.ts';
import { applyEdits, type TextEdit } from './text-edit.ts';

export function isDirectoryChange(node: SyntaxNode): boolean {
  if (node.type !== 'Command') return false;
  const isWrapper = /^(builtin|command)$/.test(node.name?.value ?? '');
  const program: Command['args'][number] | undefined = isWrapper ? node.args[0] : node.name;
  return program?.type === 'Word' && /^(cd|pushd|popd)$/.test(program.value);
}

function containsHereDocument(node: SyntaxNode): boolean {
  let containsHereDoc = node.type === 'HereDoc';
  forEachChild(node, (child) => {
    containsHereDoc ||= containsHereDocument(child);
  });
  return containsHereDoc;
}

/** The operands of a statement's `&&` list. Empty if it runs in the background, or handles failure with `||`. */
function getConjuncts({ command, background }: Statement): readonly SyntaxNode[] {
  if (background) return [];
  if (command.type !== 'AndOr') return [command];
  return command.operators.includes('||') ? [] : command.commands;
}

/** The edits that guard the statements after the first unguarded `cd` of one list. */
function guardList(source: string, statements: readonly Statement[], isTopLevel: boolean): TextEdit[] {
  const index = statements.slice(0, -1).findIndex((statement) => getConjuncts(statement).some(isDirectoryChange));
  const [statement, next, last] = [statements[index], statements[index + 1], statements.at(-1)];
  if (!statement || !next || !last) return [];
  const conjuncts = getConjuncts(statement);
  const cdIndex = conjuncts.findLastIndex(isDirectoryChange);
  const cdEnd = (conjuncts[cdIndex] as SyntaxNode).end;
  const chained = conjuncts[cdIndex + 1];
  const separator = /^[ \t]*;/.exec(source.slice(cdEnd))?.[0] ?? '';
  const afterCd = { start: cdEnd, end: cdEnd + separator.length };
  if (!chained && next === last && getConjuncts(next).length > 0) return [{ ...afterCd, text: ' &&' }];

  const isMultiline = source.slice(cdEnd, isTopLevel ? undefined : last.end).includes('\n');
  // The body of a here-document follows its statement, so the group can close only at the end of the source.
  if (!isTopLevel && statements.slice(index).some(containsHereDocument)) return [];
  const closeAt = isTopLevel && isMultiline ? source.length : last.end;
  const terminator = isMultiline ? '\n' : last.background ? ' ' : '; ';
  return [
    chained ? { start: chained.pos, end: chained.pos, text: '{ ' } : { ...afterCd, text: ' && {' },
    { start: closeAt, end: closeAt, text: `${terminator}}` },
  ];
}

function findGuardEdits(source: string, node: SyntaxNode, isTopLevel = false): TextEdit[] {
  // Positions inside escaped backticks index another string.
  if (node.type === 'Script' && node.source !== undefined) return [];
  const isList = node.type === 'Script' || node.type === 'CompoundList';
  let edits = isList ? guardList(source, node.commands, isTopLevel) : [];
  forEachChild(node, (child) => {
    if (edits.length === 0) edits = findGuardEdits(source, child);
  });
  return edits;
}

/** The edits that turn each `{ …; }` into fish's `begin; …; end`. */
function findFishBlockEdits(source: string, node: SyntaxNode, edits: TextEdit[] = []): TextEdit[] {
  if (node.type === 'BraceGroup') {
    const text = source[node.pos + 1] === '\n' ? 'begin' : 'begin;';
    edits.push({ start: node.pos, end: node.pos + 1, text }, { start: node.end - 1, end: node.end, text: 'end' });
  }
  forEachChild(node, (child) => void findFishBlockEdits(source, child, edits));
  return edits;
}

/** Each guard nests the commands after it one level deeper, and costs another parse. */
const MAX_GUARD_COUNT = 12;

/** Makes the commands after a `cd`, `pushd` or `popd` run only if it succeeds: `cd a; rm b` becomes `cd a && rm b`. */
export function guardDirectoryChanges(command: string, shell: ShellName): string {
  if (!/\b(cd|pushd|popd)\b/.test(command)) return command;
  let source = command;
  for (let count = 0; count < MAX_GUARD_COUNT; count++) {
    const script = parseShell(source);
    const edits = script.errors?.length ? [] : findGuardEdits(source, script, true);
    if (edits.length === 0) break;
    source = applyEdits(source, edits);
  }
  return shell === 'fish' && source !== command
    ? applyEdits(source, findFishBlockEdits(source, parseShell(source)))
    : source;
}
