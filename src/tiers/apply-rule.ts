import type { ParsedOption } from '../shell/options.ts';
import type { CommandInvocation } from './command-invocation.ts';
import { type CompiledRule, parseArguments } from './compiled-rule.ts';
import { truncateLabel } from './effect.ts';
import type { CommandRule } from './rule.ts';
import { analyzeUnknownCommand } from './unknown-command.ts';

function isHelpRequest(call: CommandInvocation, { rule, style }: CompiledRule): boolean {
  const [first, last] = [call.args[0]?.text, call.args.at(-1)?.text ?? ''];
  if (rule.noOptions && rule.effect) return false;
  if (call.args.length === 1 && (last === '--help' || last === '--version')) return true;
  if (!rule.supportsHelp || call.args.some((word) => word.certainty !== 'literal')) return false;
  const hasNoOptions = call.options.length === 0;
  if (hasNoOptions && (first === 'help' || (call.name === 'aws' && last === 'help' && call.args.length < 4)))
    return true;
  // An unknown subcommand may be a plugin, and some parsers take options only before the first operand.
  const ownsOptions =
    call.subcommands.length > 0 &&
    call.endOfOptionsIndex === undefined &&
    (call.operands.length === 0 || style === 'letters');
  const [option, ...others] = call.options.filter(({ name, kind }) => kind === undefined || name === '--help');
  const isLastArgument = option?.word === call.args.at(-1) && others.length === 0;
  return ownsOptions && isLastArgument && (/^--?help$/.test(last) || (last === '-h' && call.operands.length === 0));
}

function applyOption(call: CommandInvocation, { kind, value, name }: ParsedOption): void {
  if (!value) return;
  if (kind === '<') call.reportRead(value);
  else if (kind === '>') call.reportEffect(['change', 'overwrite', 'path'], [value], name);
  else if (kind === '@') call.reportRemoteAccess(value);
  else if (kind === '!') {
    call.reportEffect(['externalCode', 'run', 'command'], [value], name);
    call.analyzeNestedScript(value, { input: undefined });
  }
}

function applyEffectSpecs(call: CommandInvocation, chain: readonly CompiledRule[], rule: CommandRule): void {
  let isOverridden = false;
  for (const level of chain) {
    for (const [names, spec] of level.effectsByOption) {
      if (!call.hasOption(names)) continue;
      call.reportEffect(spec, undefined, names);
      isOverridden ||= level.rule === rule;
    }
  }
  const hasUnknownSubcommand = rule.subcommands && call.operands.length > 0;
  const spec =
    call.operands.length > 0
      ? (rule.effectWithOperands ?? (hasUnknownSubcommand ? undefined : rule.effect))
      : rule.effect;
  if (spec && !isOverridden) call.reportEffect(spec);
  else if (!spec && !rule.analyze && (hasUnknownSubcommand || !isOverridden)) {
    analyzeUnknownCommand(call, hasUnknownSubcommand ? 'subcommand' : 'use');
  }
  rule.analyze?.(call);
}

/** After a read-only subcommand, such as `ceph progress`, these words begin a longer one that mutates. */
const MUTATING_SUBCOMMAND_PATTERN =
  /^((un)?(set|mute|lock)|(en|dis)able|on|off|add|rm|remove|delete|create|clear|reset|suspend|resume|mirror)$/;

/** Read-only is an allowlist: every option must be known, and no word may expand to one. */
function requireKnownWords(call: CommandInvocation, rule: CommandRule): void {
  const unknownOption = call.options.find((option) => option.kind === undefined);
  if (unknownOption) call.reportUnknown(`unknown option ${truncateLabel(unknownOption.name, 24)}`, unknownOption.word);
  if (rule.allOptionsSafe) return;
  const [next] = call.operands;
  if (
    next &&
    call.subcommands.length > 0 &&
    rule.effect === 'readOnly' &&
    !rule.flags &&
    MUTATING_SUBCOMMAND_PATTERN.test(next.text)
  )
    call.reportUnknown(`unknown subcommand ${next.text}`, next);
  const dynamicWord =
    call.operands
      .slice(0, call.endOfOptionsIndex)
      .find((word) => word.maybeOption || word.certainty === 'unconstrained') ??
    call.subcommands.find((word) => word.certainty === 'unconstrained') ??
    call.options.find(
      ({ word, value }) => word.splits || value?.splits || (!value && word.certainty === 'unconstrained'),
    )?.word;
  if (dynamicWord) call.reportUnknown(`${truncateLabel(dynamicWord.text, 16)} could be an option`, dynamicWord);
}

/** A change that names no path as its object is assumed to affect every path among its words. */
function assumePathsChanged(call: CommandInvocation, rule: CommandRule): void {
  const words = [...call.operands, ...call.options.filter(({ kind }) => kind !== '<').map(({ value }) => value)];
  for (const word of words)
    if (word && /^(\/|~\/|\.\.?\/)|\.(db|sqlite3?)$/.test(word.globPattern)) call.recordChangedPath(word);
  if (rule.inPlace) call.recordChangedPath(call.createImpliedWord('.'));
}

function applyTraits(call: CommandInvocation, rule: CommandRule): void {
  const isTraitActive = (trait: true | string | undefined) =>
    trait === true || (trait !== undefined && call.hasOption(trait));
  const { findings, context } = call;
  if (isTraitActive(rule.nonTerminating) && !isTraitActive(rule.terminatingOptions)) call.warnNonTerminating();
  if (rule.pager && !context.captured && !context.isPagerDisabled && !call.hasOption('--no-pager --no-cli-pager')) {
    findings.warnings.add(`${call.name} may open a pager`);
  }
  if (rule.printsFileContents) findings.printsFileContents = true;
  if (isTraitActive(rule.stripsLabels)) findings.stripsLabels = true;
}

/** What these read goes to a file or a host, not to the terminal. */
const COPY_PROGRAM_PATTERN = /^(cp|install|scp|rsync|aws)$/;

/** Reports what a call of a known program does, by its rule. */
export function applyRule(call: CommandInvocation, rootRule: CompiledRule): void {
  const chain = parseArguments(call, rootRule);
  const innermost = chain.at(-1) ?? rootRule;
  const { rule, dryRunOptions } = innermost;
  if (isHelpRequest(call, innermost)) return;
  const { items, changedPaths, invocations, reads } = call.findings;
  const findingCount = items.length;
  const readCount = reads.length;
  const trackedCount = changedPaths.length + invocations.length;
  for (const level of chain) level.rule.analyzeCommon?.(call);
  const dryRunOption = call
    .findOptions(dryRunOptions)
    .find(({ value }) => !/^(none|false)$/.test(value?.text ?? '') && value?.certainty !== 'unconstrained');
  if (dryRunOption)
    call.findings.addFinding('change', `${call.name}: a dry run`, [dryRunOption.word], {
      risk: 'change',
      operation: 'dryRun',
      resource: 'command',
      recursive: false,
      text: `rehearses ${call.name}; should change nothing`,
      verb: 'rehearses',
      kind: 'command',
    });
  else applyEffectSpecs(call, chain, rule);
  const hasChanges = items
    .slice(findingCount)
    .some(({ category }) => category !== 'credentialAccess' && category !== 'remoteAccess');
  if (hasChanges && !dryRunOption && changedPaths.length + invocations.length === trackedCount)
    assumePathsChanged(call, rule);
  for (const option of call.options) applyOption(call, option);
  for (const word of rule.operands ? call.operands : []) {
    if (rule.operands === 'files') call.reportRead(word);
    else call.reportRemoteAccess(word);
  }
  if (hasChanges && COPY_PROGRAM_PATTERN.test(call.name) && reads[readCount]?.invocation === call)
    reads.length = readCount;
  // A wrapper's unknown option may hide where its command starts, so that counts even beside a change.
  if (!hasChanges || rule.optionsEnd !== undefined) requireKnownWords(call, rule);
  applyTraits(call, rule);
}
