import { BUILT_IN_PROFILES, SETTINGS_WITHOUT_POLICY } from './built-in-profiles.baked.ts';
import { getAppDirectories, SYSTEM_DIRECTORY } from './directories.ts';
import { findFileByName, findYamlFile, listProfileFiles, readTextFile } from './files.ts';
import { findEntryByName } from './names.ts';
import type { ProfileKind, ProfilesByKind } from './profile-kinds.ts';

/** Returns false only if a text scan, without parsing, shows no `shared` key and no unknown (misspelt) key. */
function mayHaveSharedDirectory(directory: string): boolean {
  const file = findYamlFile(directory, 'settings');
  const text = file ? readTextFile(file) : '';
  return /shared/i.test(text) || new RegExp(`^(?!(${SETTINGS_WITHOUT_POLICY.join('|')}):)[^\\s#]`, 'm').test(text);
}

/** Loads the profiles that `--profile` or `--connection` select, plus those of the system-wide policy. */
export async function loadSelectedProfiles<K extends ProfileKind>(
  kind: K,
  { profile, connection }: { profile?: string; connection?: string },
  { directory = getAppDirectories().config, systemDirectory = SYSTEM_DIRECTORY } = {},
): Promise<ProfilesByKind[K][]> {
  if (profile !== undefined && connection !== undefined) throw new Error('Give --profile or --connection, not both.');
  const name = profile ?? 'default';
  const builtIn = findEntryByName(BUILT_IN_PROFILES[kind], name)?.[1];
  // Fast path: scripts start opspilot once per command, and loading the parsers would double the run time.
  if (
    builtIn &&
    connection === undefined &&
    !findYamlFile(systemDirectory, 'policy') &&
    !findFileByName(listProfileFiles(directory, kind), name) &&
    !mayHaveSharedDirectory(directory)
  ) {
    return [builtIn.profile];
  }

  const config = (await import('./config.ts')).loadConfig({ directory, systemDirectory });
  const { getSystemProfiles, resolveProfiles } = await import('./policy-resolution.ts');
  if (connection === undefined) {
    return [config.profiles.getProfile(kind, name), ...getSystemProfiles(config, kind)].map((source) => source.profile);
  }
  const scope = { connection: (await import('./policy-scope.ts')).resolveConnectionName(config, connection) };
  return resolveProfiles(config, kind, scope).map((source) => source.profile);
}
