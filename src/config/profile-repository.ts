import { BUILT_IN_PROFILES } from './built-in-profiles.baked.ts';
import { ConfigError, type ConfigPosition } from './error.ts';
import { findFileByName, listProfileFiles, readTextFile, type YamlFile } from './files.ts';
import { findEntryByName, formatSuggestion } from './names.ts';
import { PROFILE_KIND_TITLES, type ProfileKind, type ProfilesByKind, parseProfile } from './profile-kinds.ts';

export interface ProfileSource<K extends ProfileKind = ProfileKind> {
  kind: K;
  name: string;
  /** Undefined for a built-in profile. */
  file?: string;
  text: string;
  profile: ProfilesByKind[K];
}

export function readProfile<K extends ProfileKind>(kind: K, name: string, file: string): ProfileSource<K> {
  const text = readTextFile(file);
  // A file truncated to zero length would otherwise parse as the most permissive profile.
  if (text.trim() === '') throw new ConfigError({ file, line: 1 }, 'is empty. A profile starts with "version: 1".');
  return { kind, name, file, text, profile: parseProfile(kind, file, text).value };
}

/** Finds profiles by name in `directories`, in order, and then among the built-in profiles. Each is read once. */
export class ProfileRepository {
  readonly #profileCache: { [K in ProfileKind]: Map<string, ProfileSource<K>> } = {
    data: new Map(),
    safety: new Map(),
  };
  readonly #listingCache = new Map<ProfileKind, YamlFile[][]>();

  constructor(private readonly directories: string[]) {}

  /** Lists every profile file of `kind`, including those shadowed by another of the same name. */
  listFiles(kind: ProfileKind): YamlFile[] {
    return this.#listFilesByDirectory(kind).flat();
  }

  listNames(kind: ProfileKind): string[] {
    return [
      ...new Set([
        ...this.listFiles(kind).map(({ name }) => name.toLowerCase()),
        ...Object.keys(BUILT_IN_PROFILES[kind]),
      ]),
    ].sort();
  }

  /** Throws if the profile is missing or invalid. It never falls back to another. */
  getProfile<K extends ProfileKind>(
    kind: K,
    name: string,
    getReferencePosition?: () => ConfigPosition | undefined,
  ): ProfileSource<K> {
    const key = name.toLowerCase();
    const source = this.#profileCache[kind].get(key) ?? this.#loadProfile(kind, key);
    if (!source) {
      const suggestion = formatSuggestion(name, this.listNames(kind));
      throw new ConfigError(
        getReferencePosition?.(),
        `no ${PROFILE_KIND_TITLES[kind]} profile is named "${name}". ${suggestion}`,
      );
    }
    this.#profileCache[kind].set(key, source);
    return source;
  }

  /** Returns those of `kinds` that have a profile called `name`. Throws if there is none. */
  findKinds(name: string, kinds: ProfileKind[]): ProfileKind[] {
    const matchingKinds = kinds.filter((kind) => this.listNames(kind).includes(name.toLowerCase()));
    if (matchingKinds.length > 0) return matchingKinds;
    const knownNames = [...new Set(kinds.flatMap((kind) => this.listNames(kind)))];
    throw new ConfigError(undefined, `No profile is named "${name}". ${formatSuggestion(name, knownNames)}`);
  }

  /** Returns one listing per element of `directories`. */
  #listFilesByDirectory(kind: ProfileKind): YamlFile[][] {
    const listings =
      this.#listingCache.get(kind) ?? this.directories.map((directory) => listProfileFiles(directory, kind));
    this.#listingCache.set(kind, listings);
    return listings;
  }

  #loadProfile<K extends ProfileKind>(kind: K, name: string): ProfileSource<K> | undefined {
    for (const listing of this.#listFilesByDirectory(kind)) {
      const file = findFileByName(listing, name);
      if (file) return readProfile(kind, name, file);
    }
    const builtIn = findEntryByName(BUILT_IN_PROFILES[kind], name)?.[1];
    return builtIn && { kind, name, ...builtIn };
  }
}
