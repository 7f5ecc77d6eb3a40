import type { DataProfile } from '../redact/profile.ts';
import type { SafetyProfile } from '../tiers/profile.ts';
import type { Config, ConnectionGroup } from './config.ts';
import { ConfigError, type ConfigPosition, formatPosition, getErrorMessage } from './error.ts';
import { LOCAL_CONNECTION } from './local-connection-name.ts';
import { findEntryByName, formatSuggestion } from './names.ts';
import { createPatternIndex, matchesPattern } from './patterns.ts';
import { findScopeSubjects, type PolicyScope, type PolicySubject } from './policy-scope.ts';
import type { ProfileKind } from './profile-kinds.ts';
import type { ProfileSource } from './profile-repository.ts';

export interface ResolvedPolicy {
  /** The key under which the AI toggle is saved. */
  connection: string;
  ai: boolean;
  /** False if the AI toggle was never set. */
  aiChosen: boolean;
  /** Why AI cannot be turned on. */
  aiLocked?: string;
  /** A named profile or group is missing or invalid. AI stops, and `data` and `safety` must not be used. */
  problem?: string;
  /** Every profile applies: the resolved profiles, then those of the system-wide policy. */
  data: DataProfile[];
  safety: SafetyProfile[];
  environment?: { name: string; colour: string };
}

/** The policy settings that one connection or group contributes. */
interface PolicyRule {
  title: string;
  settings: Pick<ConnectionGroup, 'ai' | 'environment' | 'dataProfile' | 'safetyProfile'>;
  getPosition(key: string): ConfigPosition | undefined;
}

export type SelectedProfile<K extends ProfileKind> = ProfileSource<K> & { chosenBy(): string };

const appendPosition = (text: string, position?: ConfigPosition) =>
  position ? `${text} (${formatPosition(position)})` : text;

const matchesAnyPattern = (patterns: string[], names: (string | undefined)[]) =>
  patterns.some((pattern) => names.some((name) => name && matchesPattern(pattern, name)));

function createGroupRule(config: Config, [name, settings]: [string, ConnectionGroup]): PolicyRule {
  return { title: `group ${name}`, settings, getPosition: (key) => config.getPosition('groups', name, key) };
}

const groupIndexes = new WeakMap<
  Config['groups'],
  Record<'hosts' | 'contexts', (names: string[]) => [string, ConnectionGroup][]>
>();

function findMatchingGroupRules(
  config: Config,
  key: 'hosts' | 'contexts',
  names: (string | undefined)[],
): PolicyRule[] {
  const createIndex = (key: 'hosts' | 'contexts') =>
    createPatternIndex(Object.entries(config.groups), ([, group]) => group[key]);
  const index = groupIndexes.get(config.groups) ?? { hosts: createIndex('hosts'), contexts: createIndex('contexts') };
  groupIndexes.set(config.groups, index);
  return index[key](names.flatMap((name) => name || [])).map((entry) => createGroupRule(config, entry));
}

/** Returns the rule of the subject's connection, and those of its named group and of groups that match its hosts. */
function getSubjectRules(
  config: Config,
  { key, savedConnection, hostnames }: PolicySubject,
): { connectionRule: PolicyRule; groups: PolicyRule[] } {
  const connectionRule: PolicyRule = {
    title: `connection ${key}`,
    settings: savedConnection ?? {},
    getPosition: (name) => config.getPosition('connections', key, name),
  };
  const groups = findMatchingGroupRules(config, 'hosts', hostnames);
  if (savedConnection?.group === undefined) return { connectionRule, groups };
  const namedGroup = findEntryByName(config.groups, savedConnection.group);
  if (namedGroup) return { connectionRule, groups: [createGroupRule(config, namedGroup), ...groups] };
  const suggestion = formatSuggestion(savedConnection.group, Object.keys(config.groups));
  throw new ConfigError(
    connectionRule.getPosition('group'),
    `no group is named "${savedConnection.group}". ${suggestion}`,
  );
}

const listHostNames = ({ host, otherNames = [] }: PolicyScope) => [host, ...otherNames];
const listContexts = ({ context, otherContexts = [] }: PolicyScope) => [context, ...otherContexts];

function collectScopeRules(config: Config, scope: PolicyScope) {
  const subjects = findScopeSubjects(config, scope);
  const subjectRules = subjects.all.map((subject) => getSubjectRules(config, subject));
  const includedTitles = new Set(subjectRules.flatMap(({ groups }) => groups.map(({ title }) => title)));
  const hostRules = findMatchingGroupRules(config, 'hosts', listHostNames(scope)).filter(
    ({ title }) => !includedTitles.has(title),
  );
  return {
    subjects,
    subjectRules,
    hostRules,
    contextRules: findMatchingGroupRules(config, 'contexts', listContexts(scope)),
  };
}

/** Returns the rules that set `key`: for each subject, its connection's or else its groups'; then `hostRules`. */
function findRulesWithKey(
  key: keyof PolicyRule['settings'],
  { subjectRules, hostRules }: ReturnType<typeof collectScopeRules>,
): PolicyRule[] {
  const hasKey = (rule: PolicyRule) => rule.settings[key] !== undefined;
  return [
    ...subjectRules.flatMap(({ connectionRule, groups }) => (hasKey(connectionRule) ? [connectionRule] : groups)),
    ...hostRules,
  ].filter(hasKey);
}

/** The system's profile of this kind, if it names one. Throws a ConfigError if that is missing or invalid. */
export function getSystemProfiles<K extends ProfileKind>(config: Config, kind: K): SelectedProfile<K>[] {
  const key = `${kind as ProfileKind}Profile` as const;
  const name = config.system[key];
  if (name === undefined) return [];
  const getPosition = () => config.getPosition('system', key);
  return [
    {
      ...config.systemProfiles.getProfile(kind, name, getPosition),
      chosenBy: () => appendPosition('the system-wide policy', getPosition()),
    },
  ];
}

/** Returns the profiles of `kind` that apply in `scope`. Throws a ConfigError if one is missing or invalid. */
export function resolveProfiles<K extends ProfileKind>(
  config: Config,
  kind: K,
  scope: PolicyScope,
): SelectedProfile<K>[] {
  const key = `${kind as ProfileKind}Profile` as const;
  const scopeRules = collectScopeRules(config, scope);
  const selectProfiles = (rule: PolicyRule): SelectedProfile<K>[] => {
    const name = rule.settings[key];
    if (name === undefined) return [];
    const getPosition = () => rule.getPosition(key);
    return [
      {
        ...config.profiles.getProfile(kind, name, getPosition),
        chosenBy: () => appendPosition(rule.title, getPosition()),
      },
    ];
  };
  const selectedProfiles = findRulesWithKey(key, scopeRules).flatMap(selectProfiles);
  return [
    ...(selectedProfiles.length > 0
      ? selectedProfiles
      : [{ ...config.profiles.getProfile(kind, 'default'), chosenBy: () => 'the default' }]),
    ...scopeRules.contextRules.flatMap(selectProfiles),
    ...getSystemProfiles(config, kind),
  ].filter((source, index, sources) => index === sources.findIndex(({ profile }) => profile === source.profile));
}

function getAiLockReason(
  config: Config,
  scope: PolicyScope,
  scopeRules: ReturnType<typeof collectScopeRules>,
): string | undefined {
  const { hosts, contexts } = config.system.aiOff;
  const hostnames = [...scopeRules.subjects.all.flatMap((subject) => subject.hostnames), ...listHostNames(scope)];
  if (matchesAnyPattern(hosts, hostnames) || matchesAnyPattern(contexts, listContexts(scope))) {
    return appendPosition('The system-wide policy keeps AI off here', config.getPosition('system', 'aiOff'));
  }
  const groups = [
    ...scopeRules.subjectRules.flatMap((entry) => entry.groups),
    ...scopeRules.hostRules,
    ...scopeRules.contextRules,
  ];
  const disablingRule = groups.find(({ settings }) => settings.ai === false);
  return (
    disablingRule && appendPosition(`The ${disablingRule.title} keeps AI off here`, disablingRule.getPosition('ai'))
  );
}

function resolveEnvironment(
  config: Config,
  scopeRules: ReturnType<typeof collectScopeRules>,
): ResolvedPolicy['environment'] {
  const names = [...findRulesWithKey('environment', scopeRules), ...scopeRules.contextRules].flatMap(
    ({ settings }) => settings.environment ?? [],
  );
  const environments = names.map((name) => ({
    name,
    colour: findEntryByName(config.environments, name)?.[1].colour ?? 'gray',
  }));
  // Red is a warning, so it takes precedence. Otherwise the innermost scope's environment is used.
  return environments.findLast(({ colour }) => colour === 'red') ?? environments.at(-1);
}

/** Resolves what may be shared and run in `scope`. Never throws: an error is returned as `problem`, with AI off. */
export function resolvePolicy(config: Config, scope: PolicyScope): ResolvedPolicy {
  try {
    const scopeRules = collectScopeRules(config, scope);
    const { all: subjects, deciding } = scopeRules.subjects;
    const toggles = deciding.map((subject) => {
      const groups = [...(scopeRules.subjectRules[subjects.indexOf(subject)]?.groups ?? []), ...scopeRules.hostRules];
      return { key: subject.key, isEnabled: subject.ai ?? (groups.some(({ settings }) => settings.ai) || undefined) };
    });
    // If the host matches several connections, any one with AI off takes precedence.
    const { key, isEnabled } = toggles.find((toggle) => !toggle.isEnabled) ?? toggles[0] ?? { key: '' };
    const aiLocked = getAiLockReason(config, scope, scopeRules);
    return {
      connection: key || LOCAL_CONNECTION,
      ai: isEnabled === true && !aiLocked,
      aiChosen: isEnabled !== undefined,
      aiLocked,
      environment: resolveEnvironment(config, scopeRules),
      ...tryResolveProfiles(config, scope),
    };
  } catch (error) {
    return { connection: scope.connection ?? LOCAL_CONNECTION, aiChosen: false, ...createErrorPolicy(error) };
  }
}

const createErrorPolicy = (error: unknown) => ({ ai: false, problem: getErrorMessage(error), data: [], safety: [] });

function tryResolveProfiles(config: Config, scope: PolicyScope): Pick<ResolvedPolicy, 'data' | 'safety'> {
  try {
    return {
      data: resolveProfiles(config, 'data', scope).map(({ profile }) => profile),
      safety: resolveProfiles(config, 'safety', scope).map(({ profile }) => profile),
    };
  } catch (error) {
    return createErrorPolicy(error);
  }
}
