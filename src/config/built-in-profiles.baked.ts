// The build evaluates this module and keeps only its values, so using a shipped profile loads neither zod nor yaml.
import dataDefault from '../../profiles/data/default.yaml';
import dataProduction from '../../profiles/data/production.yaml';
import safetyDefault from '../../profiles/safety/default.yaml';
import safetyLab from '../../profiles/safety/lab.yaml';
import safetyProduction from '../../profiles/safety/production.yaml';
import safetyReadOnly from '../../profiles/safety/read-only.yaml';
import { type ProfileKind, type ProfilesByKind, parseProfile } from './profile-kinds.ts';
import { settingsSchema } from './schema.ts';

const parseBuiltInProfiles = <K extends ProfileKind>(kind: K, texts: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(texts).map(([name, text]) => [name, { text, profile: parseProfile(kind, name, text).value }]),
  );

export const BUILT_IN_PROFILES: { [K in ProfileKind]: Record<string, { text: string; profile: ProfilesByKind[K] }> } = {
  data: parseBuiltInProfiles('data', { default: dataDefault, production: dataProduction }),
  safety: parseBuiltInProfiles('safety', {
    default: safetyDefault,
    lab: safetyLab,
    production: safetyProduction,
    'read-only': safetyReadOnly,
  }),
};

export const SETTINGS_WITHOUT_POLICY = Object.keys(settingsSchema.shape).filter((key) => key !== 'shared');
