import type { ShellWord } from '../shell/word.ts';
import type { CommandEffect } from './assessment.ts';
import { getEffectDetails, type RiskEffectSpec } from './effect-spec.ts';
import { OPERATION_VERBS, type Operation } from './operations.ts';
import { RESOURCE_NOUNS, type ResourceType } from './resources.ts';

const MAX_LABEL_LENGTH = 120;

export function truncateLabel(text: string, maxLength = MAX_LABEL_LENGTH): string {
  if (text.length <= maxLength && !/\s/.test(text)) return text;
  const line = text.slice(0, maxLength * 2).replace(/\s+/g, ' ');
  return line.length > maxLength ? `${line.slice(0, maxLength - 1)}…` : line;
}

const OPERATION_BY_ABBREVIATION = new Map<string, Operation>([
  ['rm', 'remove'],
  ['del', 'delete'],
  ['mv', 'move'],
  ['cp', 'copy'],
  ['up', 'start'],
  ['down', 'stop'],
]);

const isOperation = (name: string): name is Operation => Object.hasOwn(OPERATION_VERBS, name);

/** "restart" is displayed as "restarts", and "set-property" as "sets property of". An unlisted verb is `modify`. */
function parseSubcommand(subcommand: string): { operation: Operation; verbPhrase: string } {
  const [first = '', ...rest] = subcommand.toLowerCase().split(/[-_]/);
  const verb = OPERATION_BY_ABBREVIATION.get(first) ?? first;
  const inflected = /(s|sh|ch|x|o)$/.test(verb) ? `${verb}es` : `${verb.replace(/(?<![aeiou])y$/, 'ie')}s`;
  return {
    operation: isOperation(verb) ? verb : 'modify',
    verbPhrase: rest.length > 0 ? `${inflected} ${rest.join(' ')} of` : inflected,
  };
}

/** The parts of an invocation that a spec can refer to. */
export interface EffectSource {
  /** The last subcommand, or else the program. */
  subcommand: string;
  captureGroups: readonly (string | undefined)[];
}

/** Nouns that are displayed in the plural if a command takes a list of them and names none. */
const PLURALIZED_NOUN_PATTERN = /^(package|service|container|unit|volume|image)$/;

function formatNounPhrase(spec: RiskEffectSpec, isNamed: boolean, { captureGroups }: EffectSource): string {
  const { object, target } = getEffectDetails(spec);
  if (object !== undefined) return object.replace(/\$(\d)/g, (_, group) => captureGroups[group] ?? '');
  const noun = RESOURCE_NOUNS[spec[2]];
  return isNamed || target ? noun.replace(/^(an?|the) /, '') : noun;
}

/** A path is displayed without its noun: "deletes /srv/a", or "deletes files" if there is no `label`. */
function formatClause(clause: string, resource: ResourceType, label: string | undefined): string {
  if (resource === 'path') return `${clause.replace(/ path$/, '')} ${label ?? 'files'}`;
  return label === undefined ? clause : `${clause} ${label}`;
}

/** Builds the effect that `spec` has on the resource named by `word`, which is displayed as `label`. */
export function buildEffect(
  spec: RiskEffectSpec,
  source: EffectSource,
  word?: ShellWord,
  label = word && truncateLabel(word.text),
): CommandEffect {
  const [risk, declaredOperation, resource] = spec;
  const { target, recursive = false, verb } = getEffectDetails(spec);
  const { operation, verbPhrase } =
    declaredOperation === 'subcommand'
      ? parseSubcommand(source.subcommand)
      : { operation: declaredOperation, verbPhrase: verb ?? OPERATION_VERBS[declaredOperation] };
  const clause = `${verbPhrase} ${formatNounPhrase(spec, word !== undefined, source)}`;
  const kind = clause.slice(clause.lastIndexOf(' ') + 1);
  const plural = !word && target === 'operands' && PLURALIZED_NOUN_PATTERN.test(kind) ? 's' : '';
  return {
    risk,
    operation,
    resource,
    recursive,
    name: word?.certainty === 'literal' ? word.text : undefined,
    text: formatClause(clause + plural, resource, label) + (recursive ? ' recursively' : ''),
    verb: clause.slice(0, clause.indexOf(' ')),
    kind,
  };
}

/** An effect that the analyser cannot determine. */
export function buildUnknownEffect(text: string): CommandEffect {
  return {
    risk: 'unknown',
    operation: 'run',
    resource: 'unknown',
    recursive: false,
    text,
    verb: 'runs',
    kind: 'unknown',
  };
}

/** The effect on the qualified `path` that `word` names. Its text keeps what qualifying removes from the operand. */
export function buildPathEffect(
  spec: RiskEffectSpec,
  source: EffectSource,
  word: ShellWord,
  path: string,
): CommandEffect {
  const [, operation] = spec;
  const isDestructive =
    (operation === 'delete' || operation === 'destroy' || getEffectDetails(spec).recursive) && path !== '/';
  const followsLink = isDestructive && /[^./]\.*(\/\.?)+$/.test(word.text);
  const entersLink = isDestructive && word.glob && /[^./]\/+\*$/.test(word.text);
  const isLiteral = !word.glob && /[*?[]/.test(path);
  const effect = buildEffect(spec, source, { ...word, text: path }, truncateLabel(path) + (followsLink ? '/' : ''));
  if (followsLink || entersLink) effect.text += ', following any symbolic link to that directory';
  if (isLiteral && /[*?[]/.test(word.text)) effect.text += ' (a literal name)';
  return { ...effect, ...(followsLink && { followsLink }), ...(isLiteral && { isLiteral }) };
}
