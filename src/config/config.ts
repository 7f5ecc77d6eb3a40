import { statSync } from 'node:fs';
import { type Connection, connectionsFileSchema } from './connection.ts';
import { getAppDirectories, resolveConfigPath, SYSTEM_DIRECTORY } from './directories.ts';
import { ConfigError, type ConfigPosition } from './error.ts';
import { findYamlFile } from './files.ts';
import { findEntryByName } from './names.ts';
import { ProfileRepository } from './profile-repository.ts';
import {
  aiTogglesFileSchema,
  type ConnectionGroup,
  type EnvironmentSettings,
  groupsFileSchema,
  type Settings,
  type SystemPolicy,
  settingsSchema,
  systemPolicySchema,
} from './schema.ts';
import { type ParsedYaml, readYaml } from './yaml-document.ts';

export type { Connection, ConnectionGroup, Settings, SystemPolicy };

export interface Config {
  directory: string;
  /** The team's directory of groups, profiles and runbooks. */
  sharedDirectory?: string;
  settings: Settings;
  connections: Record<string, Connection>;
  groups: Record<string, ConnectionGroup>;
  environments: Record<string, EnvironmentSettings>;
  /** The saved AI toggles of the local shell and of unsaved hosts. */
  aiToggles: Record<string, boolean>;
  system: SystemPolicy;
  profiles: ProfileRepository;
  /** The profiles of the system-wide policy, which no user file can override. */
  systemProfiles: ProfileRepository;
  /** Returns the file and line of a value, as in `getPosition('groups', 'prod', 'ai')`. */
  getPosition(section: 'connections' | 'groups' | 'system', ...path: string[]): ConfigPosition | undefined;
}

const BUILT_IN_ENVIRONMENTS: Record<string, EnvironmentSettings> = {
  production: { colour: 'red' },
  staging: { colour: 'yellow' },
  development: { colour: 'green' },
};

function findSharedDirectory(directory: string, settings: ParsedYaml<Settings>): string | undefined {
  if (settings.value.shared === undefined) return undefined;
  const sharedDirectory = resolveConfigPath(directory, settings.value.shared);
  if (statSync(sharedDirectory, { throwIfNoEntry: false })?.isDirectory()) return sharedDirectory;
  throw new ConfigError(
    settings.getPosition('shared'),
    `the shared directory ${sharedDirectory} is missing. Restore it, or remove this line.`,
  );
}

/** Merges `layers` by case-insensitive name. The earlier layer takes precedence. */
function mergeLayers<T>(...layers: Record<string, T>[]): Record<string, T> {
  const byName = new Map<string, [string, T]>();
  for (const entry of layers.flatMap((layer) => Object.entries(layer))) {
    if (!byName.has(entry[0].toLowerCase())) byName.set(entry[0].toLowerCase(), entry);
  }
  return Object.fromEntries(byName.values());
}

export function loadConfig({
  directory = getAppDirectories().config,
  systemDirectory = SYSTEM_DIRECTORY,
} = {}): Config {
  const system = readYaml(findYamlFile(systemDirectory, 'policy'), systemPolicySchema);
  const settings = readYaml(findYamlFile(directory, 'settings'), settingsSchema);
  const sharedDirectory = findSharedDirectory(directory, settings);
  const connections = readYaml(findYamlFile(directory, 'connections'), connectionsFileSchema);
  const userGroups = readYaml(findYamlFile(directory, 'groups'), groupsFileSchema);
  const sharedGroups = readYaml(sharedDirectory && findYamlFile(sharedDirectory, 'groups'), groupsFileSchema);
  return {
    directory,
    sharedDirectory,
    settings: settings.value,
    connections: connections.value.connections,
    groups: mergeLayers(userGroups.value.groups, sharedGroups.value.groups),
    environments: mergeLayers(userGroups.value.environments, sharedGroups.value.environments, BUILT_IN_ENVIRONMENTS),
    aiToggles: readYaml(findYamlFile(directory, 'ai'), aiTogglesFileSchema).value.ai,
    system: system.value,
    profiles: new ProfileRepository(sharedDirectory ? [directory, sharedDirectory] : [directory]),
    systemProfiles: new ProfileRepository([systemDirectory]),
    getPosition(section, ...path) {
      if (section === 'system') return system.getPosition(...path);
      if (section === 'connections') return connections.getPosition(section, ...path);
      return (findEntryByName(userGroups.value.groups, path[0] ?? '') ? userGroups : sharedGroups).getPosition(
        section,
        ...path,
      );
    },
  };
}
