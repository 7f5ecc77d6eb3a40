import { assessCommand } from './assess.ts';
import type { SafetyProfile } from './profile.ts';

/** Checks the examples written in a profile against that profile. */
export function testSafetyProfile(profile: SafetyProfile): { example: string; passed: boolean; detail: string }[] {
  return profile.examples.map(({ command, tier, denied, ...context }) => {
    const assessment = assessCommand(command, { ...context, profiles: [profile] });
    const failures = [];
    if (tier && tier !== assessment.tier)
      failures.push(`expected ${tier}, got ${assessment.tier} (${assessment.reasons[0]})`);
    if (denied && !assessment.denial) failures.push('expected a denial, but it is allowed');
    if (denied === false && assessment.denial) failures.push(`expected no denial, got: ${assessment.denial}`);
    const detail = failures.join('; ') || (assessment.denial ? `${assessment.tier}, denied` : assessment.tier);
    return { example: command, passed: failures.length === 0, detail };
  });
}
