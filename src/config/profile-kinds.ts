import type * as z from 'zod';
import { type DataProfile, dataProfileSchema } from '../redact/profile.ts';
import { type SafetyProfile, safetyProfileSchema } from '../tiers/profile.ts';
import { type ParsedYaml, parseYaml } from './yaml-document.ts';

export interface ProfilesByKind {
  data: DataProfile;
  safety: SafetyProfile;
}
export type ProfileKind = keyof ProfilesByKind;

export const PROFILE_KINDS: ProfileKind[] = ['data', 'safety'];
export const PROFILE_KIND_TITLES = { data: 'Data Handling', safety: 'Command Safety' };
export const PROFILE_SCHEMAS: { [K in ProfileKind]: z.ZodType<ProfilesByKind[K]> } = {
  data: dataProfileSchema,
  safety: safetyProfileSchema,
};

export function parseProfile<K extends ProfileKind>(
  kind: K,
  file: string,
  text: string,
): ParsedYaml<ProfilesByKind[K]> {
  return parseYaml(file, text, PROFILE_SCHEMAS[kind]);
}
