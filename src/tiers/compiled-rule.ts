import { type OptionStyle, type OptionTable, parseOptionTable, parseOptionWord } from '../shell/options.ts';
import type { CommandInvocation } from './command-invocation.ts';
import type { EffectSpec } from './effect-spec.ts';
import type { CommandRule, RuleEntry } from './rule.ts';

const isEffectSpec = (entry: RuleEntry): entry is EffectSpec => entry === 'readOnly' || Array.isArray(entry);

/** A rule with its lists parsed and what it inherits filled in. Made on first use, so tables cost nothing to load. */
export class CompiledRule {
  readonly rule: CommandRule;
  readonly style: OptionStyle;
  readonly optionTable: OptionTable;
  readonly effectsByOption: [names: string, spec: EffectSpec][];
  readonly dryRunOptions: string;
  private readonly subcommands: { pattern: RegExp; entry: RuleEntry; compiled?: CompiledRule }[];

  constructor(entry: RuleEntry, parent?: CompiledRule) {
    const ownRule: CommandRule = isEffectSpec(entry) ? { effect: entry } : entry;
    const { supportsHelp, allOptionsSafe, printsFileContents, dryRunOptions, inPlace } = parent?.rule ?? {};
    this.rule = {
      supportsHelp,
      allOptionsSafe,
      printsFileContents,
      dryRunOptions,
      inPlace,
      ...ownRule,
    };
    this.style = ownRule.style ?? parent?.style ?? 'letters';
    const optionEffects = Object.entries(ownRule.effectByOption ?? {});
    const lists = [ownRule.flags, ownRule.dryRunOptions, ...optionEffects.map(([list]) => list)].join(' ');
    this.optionTable = new Map([...(parent?.optionTable ?? []), ...parseOptionTable(lists, this.style)]);
    const getOptionNames = (list: string) => [...parseOptionTable(list, this.style).keys()].join(' ');
    this.effectsByOption = optionEffects.map(([list, spec]) => [getOptionNames(list), spec]);
    this.dryRunOptions = getOptionNames(this.rule.dryRunOptions ?? '');
    this.subcommands = Object.entries(ownRule.subcommands ?? {}).map(([key, entry]) => ({
      pattern: new RegExp(`^(?:${key.replace(/\n\s*/g, '')})$`),
      entry,
    }));
  }

  /** The subcommand that matches the operands parsed so far, ignoring the first `skipCount`. */
  findSubcommand(call: CommandInvocation, skipCount: number): CompiledRule | undefined {
    if (this.subcommands.length === 0 || call.operands.length > MAX_SUBCOMMAND_WORDS) return undefined;
    const operandText = call.operands
      .slice(skipCount)
      .map((word) => word.text)
      .join(' ');
    if (operandText.length > 300) return undefined;
    for (const subcommand of this.subcommands) {
      const groups = subcommand.pattern.exec(operandText);
      if (!groups) continue;
      if (groups.length > 1) call.captureGroups = groups;
      subcommand.compiled ??= new CompiledRule(subcommand.entry, this);
      return subcommand.compiled;
    }
    return undefined;
  }
}

/** In words. The deepest in use are gcloud's. */
const MAX_SUBCOMMAND_WORDS = 8;

/** Parses a call's arguments into options, subcommands and operands. Returns the matched rules, outermost first. */
export function parseArguments(call: CommandInvocation, rootRule: CompiledRule): CompiledRule[] {
  const chain = [rootRule];
  let current = rootRule;
  let optionsEnded = false;
  let afterUnknown = false;
  let ambiguousOperandCount = 0;
  const rest = call.args.toReversed();
  for (let word = rest.pop(); word; word = rest.pop()) {
    if (current.rule.noOptions) call.operands.push(word);
    else if (!optionsEnded && word.text === '--') {
      optionsEnded = true;
      call.endOfOptionsIndex = call.operands.length;
    } else if (!optionsEnded && word.text[0] === '-' && word.text.length > 1) {
      const options = parseOptionWord(word, rest, current.optionTable, current.style);
      for (const option of options) call.options.push(option);
      afterUnknown = options.at(-1)?.kind === undefined && !word.text.includes('=');
    } else {
      call.operands.push(word);
      if (afterUnknown && call.operands.length === 1) ambiguousOperandCount = 1;
      // An operand after an unknown option may be its value, with the subcommand still to come.
      const next =
        current.findSubcommand(call, 0) ??
        (ambiguousOperandCount ? current.findSubcommand(call, ambiguousOperandCount) : undefined);
      if (next) {
        call.subcommands.push(...call.operands.splice(0));
        current = next;
        chain.push(next);
        ambiguousOperandCount = 0;
      } else if (!optionsEnded && call.operands.length > (current.rule.optionsEnd ?? Infinity)) {
        optionsEnded = true;
        call.endOfOptionsIndex = call.operands.length;
      }
      afterUnknown = false;
    }
  }
  return chain;
}
