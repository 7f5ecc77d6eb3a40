import { CREDENTIAL_CATEGORIES } from './categories.ts';
import { compileUserPattern, escapeRegExp } from './pattern.ts';
import type { DataProfile } from './profile.ts';

type AllowListPredicate = (value: string) => boolean;

/** A profile's own pattern or word list. */
export interface CustomRedactionRule {
  readonly category: string;
  readonly credential: boolean;
  findMatches(text: string, found: (start: number, end: number) => void): void;
}

export interface RedactionPolicy {
  /** The categories to remove, each with the allow list of every profile that asks for it. */
  readonly categories: ReadonlyMap<string, readonly AllowListPredicate[]>;
  readonly customRules: readonly CustomRedactionRule[];
  /** The words of each command whose output is withheld. */
  readonly withheldCommands: readonly (readonly string[])[];
}

export const CREDENTIALS_ONLY_POLICY: RedactionPolicy = {
  categories: new Map(CREDENTIAL_CATEGORIES.map((category) => [category, [() => false]])),
  customRules: [],
  withheldCommands: [],
};

/** A value stays only if every profile that removes its category allows it. */
export function shouldRedact(policy: RedactionPolicy, category: string, value: string): boolean {
  return policy.categories.get(category)?.some((allows) => !allows(value)) ?? false;
}

/** Keyed by content, since a profile that is loaded again is a new object. Few sets are in use at once. */
const policyCache = new Map<string, RedactionPolicy>();
const MAX_CACHED_POLICIES = 64;

/** The strictest combination of `profiles`. With none, credentials are still removed. */
export function getRedactionPolicy(profiles: readonly DataProfile[], destination: { local: boolean }): RedactionPolicy {
  if (profiles.length === 0) return CREDENTIALS_ONLY_POLICY;
  const key = JSON.stringify([destination.local, profiles]);
  const policy = policyCache.get(key) ?? combineProfiles(profiles, destination.local);
  if (policyCache.size >= MAX_CACHED_POLICIES) policyCache.clear();
  policyCache.set(key, policy);
  return policy;
}

function combineProfiles(profiles: readonly DataProfile[], local: boolean): RedactionPolicy {
  const applies = (when: string) => when === 'always' || (when === 'remote' && !local);
  const categories = new Map<string, AllowListPredicate[]>();
  const custom: CustomRedactionRule[] = [];
  for (const profile of profiles) {
    const own = [
      ...profile.patterns.filter(({ when }) => applies(when)).map(createPatternRule),
      ...profile.wordLists.filter(({ when }) => applies(when)).map(createWordListRule),
    ];
    const builtIn = Object.entries(profile.categories).flatMap(([name, when]) => (applies(when) ? [name] : []));
    const allows = compileAllowList(profile.allow);
    for (const name of [...builtIn, ...own.map((rule) => rule.category)]) {
      categories.set(name, [...(categories.get(name) ?? []), allows]);
    }
    custom.push(...own);
  }
  const withheld = profiles.flatMap((profile) => profile.withhold.map((command) => command.split(/\s+/)));
  return { categories, customRules: custom, withheldCommands: withheld };
}

function compileAllowList(values: readonly string[]): AllowListPredicate {
  const exact = new Set(values);
  const endings = values.filter((value) => value.startsWith('*.')).map((value) => value.slice(1));
  return (value) => exact.has(value) || endings.some((ending) => value.endsWith(ending));
}

function createPatternRule({ name, pattern, credential }: DataProfile['patterns'][number]): CustomRedactionRule {
  const compiled = compileUserPattern(pattern);
  const group = 'value' in compiled.namedGroups() ? 'value' : 0;
  return {
    category: name,
    credential,
    findMatches(text, found) {
      if (!compiled.test(text)) return;
      for (const matcher = compiled.matcher(text); matcher.find(); ) found(matcher.start(group), matcher.end(group));
    },
  };
}

/** In Latin-1 input, accented letters are stray bytes, which rules do not see. */
function listUnicodeVariants(word: string): string[] {
  const composed = word.normalize('NFC');
  const unaccented = composed.replace(/[\xa1-\xff]/g, '').trim();
  return [composed, word.normalize('NFD'), ...(unaccented.length >= 3 ? [unaccented] : [])];
}

/** Alternatives of literal text cannot backtrack further than the longest, so the built-in engine is safe here. */
function createWordListRule({ name, words }: DataProfile['wordLists'][number]): CustomRedactionRule {
  const spellings = new Set(words.flatMap(listUnicodeVariants));
  const longestFirst = [...spellings].sort((a, b) => b.length - a.length);
  const source = longestFirst.map((word) => escapeRegExp(word).replace(/\s+/g, '[\\s_.-]{0,4}')).join('|');
  // Only scripts that put spaces between words have word boundaries to respect.
  const letter = '[\\p{sc=Latin}\\p{sc=Cyrillic}\\p{sc=Greek}]';
  const pattern = new RegExp(`(?<!${letter})(?:${source})(?!${letter})`, 'giu');
  return {
    category: name,
    credential: false,
    findMatches(text, found) {
      for (let match = pattern.exec(text); match; match = pattern.exec(text)) found(match.index, pattern.lastIndex);
    },
  };
}
