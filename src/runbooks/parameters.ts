import type { CommandEnvironment } from '../destinations/environment.ts';
import { isSecretParameterName } from '../redact/secret-names.ts';
import { findNonPrintable } from '../shell/non-printable.ts';
import { quoteWord, type ShellName } from '../shell/quote.ts';
import { createMarker, type QuotingContext } from './lexer.ts';
import { planQuoting, type QuotingPlan } from './quoting-plan.ts';
import type { RunbookStep } from './runbook.ts';

interface RunbookParameter extends QuotingPlan {
  name: string;
  start: number;
  end: number;
}

export const PARAMETER_PATTERN = /<([A-Za-z][\w-]{0,40}(?: [\w-]{1,40}){0,4})>/;
const PARAMETER_CANDIDATE_PATTERN = new RegExp(`(?<!<)${PARAMETER_PATTERN.source}|[\ue000\ue001]`, 'g');
const CLOSING_TAG_PATTERN = /<\/([\w-]+)>/g;

/** The parameters of a command, each with the quoting that its value needs. */
function findParameters(command: string, environment?: CommandEnvironment): RunbookParameter[] {
  const closed = new Set(Array.from(command.matchAll(CLOSING_TAG_PATTERN), ([, tagName]) => tagName));
  const candidates: Omit<RunbookParameter, keyof QuotingPlan>[] = [];
  const marked = command.replace(PARAMETER_CANDIDATE_PATTERN, (text, name: string | undefined, start: number) => {
    // The command's own private-use characters must not be read as markers.
    if (name === undefined) return '_';
    // Docker and kubectl print <none>, and what has a closing tag is markup.
    if (name === 'none' || closed.has(name.split(' ')[0])) return text;
    return createMarker(candidates.push({ name, start, end: start + text.length }) - 1);
  });
  const plans = candidates.length > 0 ? planQuoting(marked, environment) : undefined;
  return candidates.flatMap((candidate, index) => {
    const plan = plans?.get(index);
    return plan ? { ...candidate, ...plan } : [];
  });
}

/** An inner shell may be any login shell, so its quoting is what sh, bash, zsh and fish all read alike. */
function escapeForInnerShell(value: string, quoting: QuotingContext): string {
  if (quoting === 'single') return value.replace(/['\\]+/g, (run) => `'${run.replace(/./g, '\\$&')}'`);
  if (quoting === 'double') return value.replace(/["$\\]/g, '\\$&').replace(/[`!]+/g, (run) => `"'${run}'"`);
  if (quoting !== 'bare') return escapeValue(value, quoting, 'sh');
  return value.replace(/\\|[^\\]+/g, (run) => (run === '\\' ? '\\\\' : quoteWord(run, 'sh')));
}

function escapeValue(value: string, quoting: QuotingContext, shell: ShellName): string {
  if (quoting === 'heredoc') return value.replace(/[$`\\]/g, '\\$&');
  if (quoting === 'double') return value.replace(shell === 'fish' ? /["$\\]/g : /["$\\`]/g, '\\$&');
  if (quoting === 'single') return shell === 'fish' ? value.replace(/['\\]/g, '\\$&') : value.replaceAll("'", `'"'"'`);
  return quoting === 'bare' ? quoteWord(value, shell) : value;
}

/** Quotes `value` for the innermost shell first, and the result for each shell around it. */
function quoteParameterValue(
  value: string,
  { layers, start }: RunbookParameter,
  command: string,
  shell: ShellName,
): string {
  // The shell that uses the path expands `~/`, so it stays outside that shell's quotes.
  const isHomePath = /^~\/./.test(value) && layers.at(-1) === 'bare' && /\s/.test(command[start - 1] ?? ' ');
  return layers.reduceRight((text, quoting, depth) => {
    const prefix = isHomePath && depth === layers.length - 1 ? '~/' : '';
    const rest = text.slice(prefix.length);
    return prefix + (depth === 0 ? escapeValue(rest, quoting, shell) : escapeForInnerShell(rest, quoting));
  }, value);
}

const listParameterizedCommands = ({ command, check, undo, literal }: RunbookStep) =>
  literal ? [] : [command, check?.command ?? '', undo ?? ''];

/** The names that a step needs values for, in order. */
export function listParameters(step: RunbookStep): string[] {
  return [
    ...new Set(listParameterizedCommands(step).flatMap((command) => findParameters(command).map(({ name }) => name))),
  ];
}

/**
 * Why `value` is refused for this parameter of the step. With an `environment`, its aliases, functions and scripts
 * count.
 */
export function validateParameter(
  step: RunbookStep,
  name: string,
  value: string,
  environment?: CommandEnvironment,
): string | undefined {
  if (!value) return 'Type a value, or press Esc.';
  const unseen = value.includes('\n') ? 'a line break' : findNonPrintable(value);
  if (unseen) return `The value holds ${unseen}.`;
  const blanks = listParameterizedCommands(step)
    .flatMap((command) => findParameters(command, environment))
    .filter((blank) => blank.name === name);
  return blanks
    .flatMap(({ restrictions }) => restrictions)
    .find(({ allows, exemptsSecrets }) => !allows(value) && !(exemptsSecrets && isSecretParameterName(name)))?.message;
}

/**
 * Each word that `value` forms with the letters and digits next to its parameter, such as `pVALUE` in `-p<password>`.
 */
export function listJoinedWords(steps: readonly RunbookStep[], name: string, value: string): string[] {
  const adjacent = new RegExp(`(?<![^\\W_])([^\\W_]*)<${name}>(?=([^\\W_]*))`, 'g');
  const matches = steps.flatMap(listParameterizedCommands).flatMap((command) => [...command.matchAll(adjacent)]);
  return matches.map(([, prefix, suffix]) => prefix + value + suffix);
}

/** The step with each value quoted so that every shell on its way takes it as text. */
export function substituteParameters(
  step: RunbookStep,
  values: ReadonlyMap<string, string>,
  shell: ShellName,
  environment?: CommandEnvironment,
): RunbookStep {
  if (step.literal) return step;
  const fill = (command: string) => {
    let [text, from] = ['', 0];
    for (const blank of findParameters(command, environment)) {
      text +=
        command.slice(from, blank.start) + quoteParameterValue(values.get(blank.name) ?? '', blank, command, shell);
      from = blank.end;
    }
    return text + command.slice(from);
  };
  const { command, check, undo } = step;
  const expect = check?.expect?.replace(
    new RegExp(PARAMETER_PATTERN, 'g'),
    (whole, name: string) => values.get(name) ?? whole,
  );
  return {
    ...step,
    command: fill(command),
    check: check && { command: fill(check.command), expect },
    undo: undo && fill(undo),
  };
}
