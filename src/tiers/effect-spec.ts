import type { Operation } from './operations.ts';
import type { PathOperation } from './path-operations.ts';
import type { ResourceType } from './resources.ts';
import type { RiskCategory } from './risk-category.ts';

/**
 * The words that name the resource: every operand, one operand, the value of the option that selected the effect, or
 * the values of a space-separated list of options.
 */
export type EffectTarget = 'operands' | 'first' | 'second' | 'last' | 'optionValue' | `-${string}`;

export interface EffectDetails {
  target?: EffectTarget;
  recursive?: boolean;
  /** Display only. Replaces the operation's verb phrase. */
  verb?: string;
  /** Display only. Replaces the resource type's noun phrase. `$1` is a group in the subcommand's pattern. */
  object?: string;
}

type EffectRow<RowOperation, RowResource> = readonly [
  risk: RiskCategory,
  operation: RowOperation,
  resource: RowResource,
  details?: EffectTarget | EffectDetails,
];

/** A path is resolved and checked against protected and critical paths, which may raise the risk. */
export type PathEffectSpec = EffectRow<PathOperation, 'path'>;

/** With the operation `subcommand`, the last subcommand names the operation. */
export type RiskEffectSpec = PathEffectSpec | EffectRow<Operation | 'subcommand', Exclude<ResourceType, 'path'>>;

/** An effect as a rule declares it, such as `['dataLoss', 'delete', 'volume', 'operands']`. */
export type EffectSpec = 'readOnly' | RiskEffectSpec;

export function getEffectDetails([, , , details]: RiskEffectSpec): EffectDetails {
  return typeof details === 'string' ? { target: details } : (details ?? {});
}
