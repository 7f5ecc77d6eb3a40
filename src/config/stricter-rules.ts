import type { SafetyProfile } from '../tiers/profile.ts';
import type { Config } from './config.ts';
import { LOCAL_CONNECTION } from './local-connection-name.ts';
import { type ResolvedPolicy, resolvePolicy } from './policy-resolution.ts';
import { getKnownSubjects, type PolicySubject } from './policy-scope.ts';
import type { ProfileKind } from './profile-kinds.ts';
import { isStricterDataProfile, isStricterSafetyProfile } from './strictness.ts';

/** What the configuration has, anywhere, that one policy does not. */
export interface StricterRules {
  /** Some scope has AI off, or a Data Handling profile that removes more. */
  hidesText: boolean;
  /** The Command Safety profiles that deny or raise more. */
  safety: SafetyProfile[];
}

type ScopeRules = Pick<ResolvedPolicy, 'ai' | 'data' | 'safety'>;

const subjectPolicies = new WeakMap<PolicySubject, ResolvedPolicy>();

/** Cached, because a fleet's worth is consulted for every unresolved destination. */
function getSubjectPolicy(config: Config, subject: PolicySubject): ResolvedPolicy {
  const policy = subjectPolicies.get(subject) ?? resolvePolicy(config, { connection: subject.key });
  subjectPolicies.set(subject, policy);
  return policy;
}

function getGroupRules(config: Config, group: Config['groups'][string]): ScopeRules {
  const getProfiles = <K extends ProfileKind>(kind: K, name?: string) =>
    name ? [config.profiles.getProfile(kind, name).profile] : [];
  try {
    return {
      ai: group.ai !== false,
      data: getProfiles('data', group.dataProfile),
      safety: getProfiles('safety', group.safetyProfile),
    };
  } catch {
    // A profile that cannot be read may be the strictest of all.
    return { ai: false, data: [], safety: [] };
  }
}

/** Compares `policy` with every group and connection, or with the groups that a Kubernetes `cluster` can belong to. */
export function findStricterRules(config: Config, policy: ResolvedPolicy, scope: 'any' | 'cluster'): StricterRules {
  const { hosts, contexts } = config.system.aiOff;
  const groups = Object.values(config.groups).filter((group) => scope === 'any' || group.contexts.length > 0);
  const subjects = [...getKnownSubjects(config).values()].filter(
    ({ key, savedConnection: saved }) =>
      scope === 'any' && key !== LOCAL_CONNECTION && key !== policy.connection && saved?.type !== 'rdp',
  );
  const scopes = [
    ...groups.map((group) => getGroupRules(config, group)),
    ...subjects.map((subject) => getSubjectPolicy(config, subject)),
  ];
  const dataProfiles = [...new Set(scopes.flatMap(({ data }) => data))];
  return {
    hidesText:
      contexts.length > 0 ||
      (scope === 'any' && hosts.length > 0) ||
      scopes.some(({ ai }) => !ai) ||
      dataProfiles.some((profile) => isStricterDataProfile(profile, policy.data)),
    safety: [...new Set(scopes.flatMap(({ safety }) => safety))].filter((profile) =>
      isStricterSafetyProfile(profile, policy.safety),
    ),
  };
}
