import { join } from 'node:path';
import { type Config, loadConfig } from './config.ts';
import { ConfigError, getErrorMessage } from './error.ts';
import { findEntryByName, formatSuggestion } from './names.ts';
import { getSystemProfiles } from './policy-resolution.ts';
import { PROFILE_KINDS } from './profile-kinds.ts';

/** Runs all `checks`, and returns the message of each error thrown. */
export function collectErrorMessages(checks: (() => unknown)[]): string[] {
  return checks.flatMap((check) => {
    try {
      check();
      return [];
    } catch (error) {
      return [getErrorMessage(error)];
    }
  });
}

/** Returns an error message for each group, environment or profile that `settings` names but that is not defined. */
export function validateReferences(
  config: Config,
  settings: { group?: string; environment?: string; dataProfile?: string; safetyProfile?: string },
  getPosition: (key: string) => ReturnType<Config['getPosition']> = () => undefined,
): string[] {
  const createExistenceCheck = (key: 'group' | 'environment', definitions: Record<string, unknown>) => () => {
    const name = settings[key];
    if (name === undefined || findEntryByName(definitions, name)) return;
    const names = Object.keys(definitions);
    const definitionHint = `Define it in ${join(config.directory, 'groups.yaml')}, as in "groups: { ${name}: {} }".`;
    throw new ConfigError(
      getPosition(key),
      `no ${key} is named "${name}". ${names.length > 0 ? formatSuggestion(name, names) : definitionHint}`,
    );
  };
  return collectErrorMessages([
    createExistenceCheck('group', config.groups),
    createExistenceCheck('environment', config.environments),
    ...PROFILE_KINDS.map((kind) => () => {
      const name = settings[`${kind}Profile`];
      return name && config.profiles.getProfile(kind, name, () => getPosition(`${kind}Profile`));
    }),
  ]);
}

/** Returns an error message for each unresolved reference in `config`. */
export function validateConfig(config: Config): string[] {
  const validateSection = (section: 'connections' | 'groups') =>
    Object.entries(config[section]).flatMap(([name, settings]) =>
      validateReferences(config, settings, (key) => config.getPosition(section, name, key)),
    );
  return [
    ...validateSection('connections'),
    ...validateSection('groups'),
    ...collectErrorMessages(PROFILE_KINDS.map((kind) => () => getSystemProfiles(config, kind))),
  ];
}

/** Validates a team's or an administrator's `directory` in isolation, as their CI would. */
export function validateConfigDirectory(directory: string): string[] {
  try {
    return validateConfig(loadConfig({ directory, systemDirectory: directory }));
  } catch (error) {
    return [getErrorMessage(error)];
  }
}
