// Turns the destinations of a command into the policies that apply to it.

import { isIP } from 'node:net';
import type { ResolvedPolicy } from '../config/policy-resolution.ts';
import type { PolicyScope } from '../config/policy-scope.ts';
import type { StricterRules } from '../config/stricter-rules.ts';
import { isStricterDataProfile } from '../config/strictness.ts';
import type { CommandDestinations, UnresolvedDestination } from '../destinations/destinations.ts';
import { isLocalAddress } from '../tiers/hosts.ts';
import type { PolicyLabel } from './handles.ts';

export interface PolicyResolver {
  /** Returns the same object until the answer changes. */
  resolvePolicy(scope: PolicyScope): ResolvedPolicy;
  /** Returns what any other host or cluster, or any other `cluster`, has that is stricter than `policy`. */
  findStricterRules(policy: ResolvedPolicy, scope: 'any' | 'cluster'): StricterRules;
}

export interface DestinationPolicy {
  /** For where the command runs, then for each destination whose policy differs, then for all of them together. */
  policyLabels: [PolicyLabel, ...PolicyLabel[]];
  /** The unresolved destinations that could have stricter rules, with those rules. */
  unresolved: (UnresolvedDestination & StricterRules)[];
}

export const hasStricterData = (other: ResolvedPolicy, baseline: ResolvedPolicy): boolean =>
  other.data.some((profile) => isStricterDataProfile(profile, baseline.data));

export const isMoreRestrictive = (other: ResolvedPolicy, baseline: ResolvedPolicy): boolean =>
  !other.ai || hasStricterData(other, baseline);

export const isSamePolicy = (a: ResolvedPolicy, b: ResolvedPolicy): boolean =>
  a === b || JSON.stringify(a) === JSON.stringify(b);

export function getDestinationPolicy(
  destinations: CommandDestinations,
  here: PolicyLabel,
  policies: PolicyResolver,
): DestinationPolicy {
  const createLabel = (scope: PolicyScope): PolicyLabel => ({ scope, policy: policies.resolvePolicy(scope) });
  const { connection, connectionNames, otherNames: ownNames = [], otherContexts: ownContexts = [] } = here.scope;
  const baseline = policies.resolvePolicy({ connection, connectionNames });
  const contexts = [...destinations.contexts, ...destinations.equivalentContexts];
  const labels = contexts.map((context) => createLabel({ ...here.scope, context }));
  const unresolved = [...destinations.unresolved];
  for (const { names, isGuess } of destinations.hosts) {
    const [host, ...otherNames] = names;
    const label = createLabel({ connection, connectionNames, host, otherNames });
    // A name that nothing is configured for has the connection's policy, which need not be the policy here.
    if (!isSamePolicy(label.policy, baseline)) labels.push(label);
    else if (!isGuess && names.every((name) => isIP(name) && !isLocalAddress(name))) {
      unresolved.push({ kind: 'code', reason: `no name is known for the address ${host}` });
    }
  }
  const differingLabels = labels.filter(({ policy }) => !isSamePolicy(policy, here.policy));
  // Labels are resolved again at every send, so this one applies a rule that is configured only later.
  const hostNames = destinations.hosts.flatMap(({ names }) => names);
  const allDestinations = {
    ...here.scope,
    otherNames: [...ownNames, ...hostNames],
    otherContexts: [...ownContexts, ...contexts],
  };
  const laterRules = hostNames.length + contexts.length > 0 ? [{ scope: allDestinations, policy: here.policy }] : [];
  return {
    policyLabels: [here, ...differingLabels, ...laterRules],
    unresolved: unresolved
      .map((each) => ({
        ...each,
        ...policies.findStricterRules(here.policy, each.kind === 'cluster' ? 'cluster' : 'any'),
      }))
      .filter(({ hidesText, safety }) => hidesText || safety.length > 0),
  };
}

export const hasStricterDestination = ({ policyLabels: [here, ...others] }: DestinationPolicy): boolean =>
  others.some(({ policy }) => isMoreRestrictive(policy, here.policy));

/** Returns why output must be previewed before it is sent, or undefined if it need not be. */
export function findQuarantineCause({ unresolved }: DestinationPolicy, status?: number | string): string | undefined {
  return unresolved.find(
    ({ kind, hidesText, isOutputShared }) => hidesText && !isOutputShared && !(kind === 'missing' && status === 127),
  )?.reason;
}

/** Returns why `policy` lets no text reach a model, as a sentence without its full stop. */
export function describeAiOff({ problem, aiLocked, connection }: ResolvedPolicy): string {
  return problem ?? aiLocked ?? `AI is off for ${connection}`;
}

/** Returns the context or host for which `getDestinationPolicy` created a policy label. */
export const getDestinationName = ({ scope }: PolicyLabel): string | undefined => scope.context ?? scope.host;
