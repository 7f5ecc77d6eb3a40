/** In rising order of risk. */
export const TIERS = ['read-only', 'low', 'high'] as const;

export type Tier = (typeof TIERS)[number];

export function getHighestTier(...tiers: readonly (Tier | undefined)[]): Tier {
  return tiers.includes('high') ? 'high' : tiers.includes('low') ? 'low' : 'read-only';
}

export function isHigherTier(tier: Tier, other: Tier): boolean {
  return TIERS.indexOf(tier) > TIERS.indexOf(other);
}
