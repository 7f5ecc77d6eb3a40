import { getRedactionPolicy } from './policy.ts';
import type { DataProfile } from './profile.ts';
import { Redactor } from './redactor.ts';

/** Checks the examples written in a profile against that profile. */
export function testDataProfile(profile: DataProfile): { example: string; passed: boolean; detail: string }[] {
  return profile.examples.map(({ text, command, destination, removes, keeps }) => {
    const policy = getRedactionPolicy([profile], { local: destination === 'local' });
    const output = new Redactor().redactText(text, policy, { command }).text;
    const faults = [
      ...removes.filter((part) => !text.includes(part)).map((part) => `"${part}" is not in the example`),
      ...removes.filter((part) => output.includes(part)).map((part) => `"${part}" was not removed`),
      ...keeps.filter((part) => !output.includes(part)).map((part) => `"${part}" was not kept`),
    ];
    return { example: text.trimEnd(), passed: faults.length === 0, detail: faults.join('; ') || output.trimEnd() };
  });
}
