// Detects the failure of a write step whose exit status the shell discards, as in `a; b`, `a | b` and `a || b`.
import { forEachChild, type SyntaxNode } from 'unbash';
import { parseShell } from '../../shell/syntax.ts';
import { analyzeCommand } from '../../tiers/analyze.ts';
import { assessCommand } from '../../tiers/assess.ts';
import type { AnalysisContext } from '../../tiers/assessment.ts';
import { listWriteEffects } from '../actions/write-effects.ts';
import { isContentWrite } from './checks/files.ts';

/** Each step costs an analysis, so the steps after this many are assumed to write. */
const MAX_ANALYZED_STEPS = 24;
const ERROR_LINE_PATTERN =
  /^\W*((parse |runtime )?error|fatal)\b|^(E: |Failed to |Job for .* failed|Traceback )|^\S+: (.*\W)?(error|fatal|cannot|can't|couldn't|could not|unable to|failed|no such|not found|unknown command|denied|not permitted|refused|no space left|read-only file system|invalid|not specified|(is|not) a directory)\b/i;
/** The line reports a state that the step was meant to reach, or a problem that the program survived. */
const HARMLESS_LINE_PATTERN = /^mkdir: .*File exists|^(\S+: )?\W*warn(ing)?\b/i;
const DISCARDED_STDERR_PATTERN = /(2|&)>>? *\/dev\/null|> *\/dev\/null +2>&1/;

/** A step that writes, or feeds a pipeline that writes, and whose exit status is not that of the command. */
export interface MaskedStep {
  readonly text: string;
  readonly programs: readonly string[];
  /** It produces file content, and its error messages do not reach the terminal. */
  readonly hidesErrors: boolean;
}

export interface MaskedSteps {
  readonly steps: readonly MaskedStep[];
  /** The programs of the command that run in no masked step. */
  readonly otherPrograms: readonly string[];
}

/** `scope` is the text whose write effects depend on the step: the step itself, or its pipeline. */
function listMaskedTexts(source: string, node: SyntaxNode): { text: string; scope: string }[] {
  const getText = ({ pos, end }: SyntaxNode) => source.slice(pos, end);
  let children: readonly SyntaxNode[] = [];
  if (node.type === 'Script' || node.type === 'CompoundList' || node.type === 'Pipeline')
    children = node.commands.slice(0, -1);
  else if (node.type === 'AndOr') children = node.commands.slice(0, node.operators.lastIndexOf('||') + 1);
  else if (node.type === 'For' || node.type === 'While') children = [node.body];
  const texts = children.map((child) => ({
    text: getText(child),
    scope: getText(node.type === 'Pipeline' ? node : child),
  }));
  if (node.type === 'Command') {
    const words = [node.name, ...node.args].map((word) => (word?.type === 'Word' ? word.value : ''));
    const script = words.find((_, index) =>
      /(^|\/)(ba|da|z)?sh -\w*c$/.test(`${words[index - 2]} ${words[index - 1]}`),
    );
    if (script) texts.push(...listMaskedTexts(script, parseShell(script)));
  }
  forEachChild(node, (child) => void texts.push(...listMaskedTexts(source, child)));
  return texts;
}

export function findMaskedSteps(command: string, context: AnalysisContext): MaskedSteps {
  const { findings } = analyzeCommand(command, context);
  const allPrograms = findings.invocations.map(({ name }) => name);
  const texts = findings.incomplete ? [] : listMaskedTexts(command, parseShell(command));
  const steps = texts.flatMap(({ text, scope }, index): MaskedStep[] => {
    if (index >= MAX_ANALYZED_STEPS) return [{ text, programs: allPrograms, hidesErrors: false }];
    const effects = listWriteEffects(assessCommand(scope, context));
    if (effects.length === 0) return [];
    const programs = analyzeCommand(text, context).findings.invocations.map(({ name }) => name);
    const writesContent = effects.some((effect) => effect.kind === 'path' && isContentWrite(effect));
    return [{ text, programs, hidesErrors: writesContent && DISCARDED_STDERR_PATTERN.test(text) }];
  });
  const maskedPrograms = new Set(steps.flatMap(({ programs }) => programs));
  return { steps, otherPrograms: allPrograms.filter((name) => !maskedPrograms.has(name)) };
}

/** Returns why a masked step may have failed. The reason never quotes `output`, which is undefined if unreadable. */
export function findMaskedFailure({ steps, otherPrograms }: MaskedSteps, output: string | undefined) {
  const formatReason = (step: MaskedStep | undefined, cause: string) =>
    step && `the exit status of \`${step.text}\` is discarded, and ${cause}`;
  if (output === undefined) return formatReason(steps[0], "the command's output could not be read");
  const errorLine = output
    .split('\n')
    .filter((line) => ERROR_LINE_PATTERN.test(line) && !HARMLESS_LINE_PATTERN.test(line))
    .find((line) => !otherPrograms.some((name) => line.startsWith(`${name}: `)));
  if (errorLine === undefined)
    return formatReason(
      steps.find(({ hidesErrors }) => hidesErrors),
      'so are its error messages',
    );
  const step = steps.find(({ programs }) => programs.some((name) => errorLine.includes(`${name}: `)));
  return formatReason(step ?? steps[0], 'the command printed an error');
}
