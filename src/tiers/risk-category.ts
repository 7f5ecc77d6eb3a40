import type { Tier } from './tier.ts';

/** Each way in which a command can be more than read-only, with its tier and the reason shown for it. */
export const RISK_CATEGORIES = {
  change: { tier: 'low', reason: 'a recoverable change' },
  credentialAccess: { tier: 'low', reason: 'reads credentials' },
  remoteAccess: { tier: 'low', reason: 'reaches another host' },
  unknown: { tier: 'low', reason: 'effects unknown' },
  externalCode: { tier: 'low', reason: 'runs code not shown here' },
  dataLoss: { tier: 'high', reason: 'cannot be undone' },
  outage: { tier: 'high', reason: 'may cause an outage' },
  connectivityLoss: { tier: 'high', reason: 'may cut off the host' },
  lockout: { tier: 'high', reason: 'may lock people out' },
  exposure: { tier: 'high', reason: 'gives away access' },
  obfuscatedCode: { tier: 'high', reason: 'runs hidden code' },
} as const satisfies Record<string, { tier: Tier; reason: string }>;

export type RiskCategory = keyof typeof RISK_CATEGORIES;
