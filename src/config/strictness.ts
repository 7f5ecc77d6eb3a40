import { isDeepStrictEqual } from 'node:util';
import type { DataProfile } from '../redact/profile.ts';
import type { SafetyProfile } from '../tiers/profile.ts';

const REDACTION_LEVELS = { never: 0, remote: 1, always: 2 };

const hasAdditionalItems = (items: unknown[], existingItems: unknown[]) =>
  items.some((item) => !existingItems.some((other) => isDeepStrictEqual(item, other)));

/** Whether `profile` redacts anything that `activeProfiles` do not. */
export function isStricterDataProfile(profile: DataProfile, activeProfiles: DataProfile[]): boolean {
  if (activeProfiles.includes(profile)) return false;
  const categories = Object.keys(profile.categories) as (keyof DataProfile['categories'])[];
  return (
    categories.some((key) =>
      activeProfiles.every(
        (other) => REDACTION_LEVELS[profile.categories[key]] > REDACTION_LEVELS[other.categories[key]],
      ),
    ) ||
    (['patterns', 'wordLists', 'withhold'] as const).some((key) =>
      hasAdditionalItems(
        profile[key],
        activeProfiles.flatMap<unknown>((other) => other[key]),
      ),
    ) ||
    activeProfiles.every((other) => hasAdditionalItems(other.allow, profile.allow)) ||
    (profile.requireLocalModel && !activeProfiles.some((other) => other.requireLocalModel))
  );
}

/** Whether `profile` denies, or raises the tier of, anything that `activeProfiles` do not. */
export function isStricterSafetyProfile(profile: SafetyProfile, activeProfiles: SafetyProfile[]): boolean {
  if (activeProfiles.includes(profile)) return false;
  return (
    (['low', 'high', 'deny', 'protectedPaths', 'disabledGroups', 'disabledTools'] as const).some((key) =>
      hasAdditionalItems(
        profile[key],
        activeProfiles.flatMap<unknown>((other) => other[key]),
      ),
    ) ||
    (['readOnly', 'noRoot'] as const).some((key) => profile[key] && !activeProfiles.some((other) => other[key])) ||
    (!profile.standingGrants && activeProfiles.every((other) => other.standingGrants))
  );
}
