import { type DestinationPolicy, getDestinationName } from '../../context/destination-policy.ts';
import type { CommandDestinations } from '../../destinations/destinations.ts';
import type { ShellEnvironment } from '../../session/target.ts';

const CLOUD_PROFILE_VARIABLES = new Map([
  ['aws', 'AWS_PROFILE'],
  ['gcloud', 'CLOUDSDK_ACTIVE_CONFIG_NAME'],
]);
const MAX_LISTED_HOSTS = 6;

function listCloudAccounts(command: string, { variables }: ShellEnvironment): string[] {
  return [...CLOUD_PROFILE_VARIABLES].flatMap(([client, variable]) => {
    if (!new RegExp(`(^|[\\s;|&(/])${client}\\s`).test(command)) return [];
    const written = new RegExp(`(?:--profile|--configuration|${variable})[= ]+['"]?([^\\s'";|&)]+)`).exec(command)?.[1];
    return [`${client} profile ${written ?? variables.get(variable) ?? '(its default)'}`];
  });
}

/** Returns the clusters, hosts and cloud accounts that `command` acts on, for its card. */
export function listDestinationLabels(
  command: string,
  facts: ShellEnvironment,
  { destinations, policyLabels }: DestinationPolicy & { destinations: CommandDestinations },
): string[] {
  const { contexts, unresolved } = destinations;
  const labelEnvironment = (name: string) => {
    const policyLabel = policyLabels.slice(1).find((each) => getDestinationName(each) === name);
    return policyLabel?.policy.environment ? ` [${policyLabel.policy.environment.name}]` : '';
  };
  const hosts = destinations.hosts
    .filter(
      ({ isGuess, isJumpHost, isClusterServer }) =>
        !isGuess && !isJumpHost && !(isClusterServer && contexts.length > 0),
    )
    .map(
      ({ names: [name = '', realName] }) => `host ${name}${realName ? ` (${realName})` : ''}${labelEnvironment(name)}`,
    );
  return [
    ...contexts.map(
      (name) => `context ${name}${labelEnvironment(name)}${command.includes(name) ? '' : ' (not pinned)'}`,
    ),
    ...(unresolved.some(({ kind }) => kind === 'cluster') ? ['whichever context is current when it runs'] : []),
    ...hosts.slice(0, MAX_LISTED_HOSTS),
    ...(hosts.length > MAX_LISTED_HOSTS ? [`${hosts.length - MAX_LISTED_HOSTS} more hosts`] : []),
    ...listCloudAccounts(command, facts),
  ];
}
