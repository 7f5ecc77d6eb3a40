import type { DestinationPolicy } from '../../context/destination-policy.ts';
import { assessCommand } from '../../tiers/assess.ts';
import type { AnalysisContext, Assessment } from '../../tiers/assessment.ts';
import { isHigherTier } from '../../tiers/tier.ts';

const UNRESOLVED_DENIAL =
  'its destination is not known, and a host or cluster that it may reach has a profile that denies it. Name the host or context literally';

/**
 * Tiers `command` under the profiles of every host and cluster that it contacts. A client whose destination is
 * unresolved gets the profiles of all that are configured. Code that could not be read may well contact nothing, so
 * where those profiles would deny it, it is high instead.
 */
export function assessForDestinations(
  command: string,
  analysisContext: AnalysisContext,
  { policyLabels, unresolved }: DestinationPolicy,
): Assessment {
  const profiles = policyLabels.flatMap(({ policy }) => policy.safety);
  let assessment = assessCommand(command, { ...analysisContext, profiles });
  const warnings = [...assessment.warnings];
  const isClient = ({ kind }: (typeof unresolved)[number]) => kind === 'host' || kind === 'cluster';
  for (const group of [unresolved.filter(isClient), unresolved.filter((each) => !isClient(each))]) {
    const [first] = group;
    if (!first) continue;
    const reason = `${first.reason}, and some hosts or clusters have stricter rules`;
    warnings.push(reason);
    const strict = assessCommand(command, {
      ...analysisContext,
      profiles: [...profiles, ...group.flatMap(({ safety }) => safety)],
    });
    const isDenied = strict.denial !== undefined && assessment.denial === undefined;
    const tier = isDenied && !isClient(first) ? 'high' : strict.tier;
    if (isDenied && isClient(first)) assessment = { ...assessment, denial: UNRESOLVED_DENIAL, grantable: false };
    else if (isHigherTier(tier, assessment.tier)) {
      const reasons = ['its destination is not known', ...assessment.reasons];
      assessment = {
        ...assessment,
        tier,
        source: 'profile',
        reasons,
        effects: assessCommand(command, { ...analysisContext, proposerTier: tier }).effects,
        grantable: false,
      };
    }
  }
  return { ...assessment, warnings };
}

/** Whether every profile that the command may fall under allows standing grants. */
export function allowsStandingGrant({ policyLabels, unresolved }: DestinationPolicy): boolean {
  const profiles = [
    ...policyLabels.flatMap(({ policy }) => policy.safety),
    ...unresolved.flatMap(({ safety }) => safety),
  ];
  return profiles.every(({ standingGrants }) => standingGrants);
}
