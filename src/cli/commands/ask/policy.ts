import { hostname } from 'node:os';
import type { Config } from '../../../config/config.ts';
import { LOCAL_CONNECTION } from '../../../config/local-connection-name.ts';
import { resolveConnectionName } from '../../../config/policy-scope.ts';
import { loadSelectedProfiles } from '../../../config/profile-selection.ts';
import {
  describeAiOff,
  findQuarantineCause,
  getDestinationName,
  getDestinationPolicy,
  type PolicyResolver,
} from '../../../context/destination-policy.ts';
import type { PolicyLabel } from '../../../context/handles.ts';
import { resolveConnectionScope } from '../../../context/origin-tracker.ts';
import { type CommandDestinations, mergeDestinations } from '../../../destinations/destinations.ts';
import { buildSshArguments } from '../../../session/transports/openssh.ts';
import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import { ConfigStore } from '../../../workspace/config-store.ts';
import { hasTerminal } from './input.ts';
import { resolveParentScript, resolveTerminalProcesses, resolveTerminalText } from './input-origin.ts';
import type { AskOptions } from './options.ts';

export interface AskScope {
  /** For the connection that was named, or for this machine. */
  tag: PolicyLabel;
  policies: PolicyResolver;
}

function locateSavedConnection(config: Config, name: string) {
  const connection = resolveConnectionName(config, name);
  const saved = config.connections[connection];
  const argv =
    saved?.type === 'openssh'
      ? ['ssh', ...buildSshArguments(config, saved)]
      : saved?.type === 'command'
        ? saved.command
        : undefined;
  return resolveConnectionScope({ connection, argv });
}

/**
 * Piped input implies consent for the local connection. It overrides no other connection's AI toggle, and no AI-off
 * rule.
 */
export async function getAskScope(config: Config, { profile, connection }: AskOptions): Promise<AskScope> {
  const data = await loadSelectedProfiles('data', { profile, connection });
  const settings = new ConfigStore(config);
  if (connection === undefined) settings.setAiEnabled(LOCAL_CONNECTION, true);
  const place =
    connection === undefined
      ? { connection: LOCAL_CONNECTION, host: hostname() }
      : locateSavedConnection(config, connection);
  const stored = settings.resolvePolicy(place);
  if (!stored.ai) throw new Error(stored.problem ?? `${escapeNonPrintable(describeAiOff(stored))}. Nothing was sent.`);
  const policy =
    connection === undefined ? { ...stored, data, safety: await loadSelectedProfiles('safety', {}) } : stored;
  const policies: PolicyResolver = {
    resolvePolicy: (other) => (other === place ? policy : settings.resolvePolicy(other)),
    findStricterRules: (than, scope) => settings.findStricterRules(than, scope),
  };
  return { tag: { scope: place, policy }, policies };
}

export interface InputPolicy {
  tags: readonly PolicyLabel[];
  /** Why the input must be previewed before it is sent. */
  quarantineCause: string | undefined;
}

/**
 * Throws if `input` came from a host or cluster whose AI is off. A shell keeps no record of what an earlier stage of a
 * pipeline was, so at a terminal the origin counts as unresolved unless --connection states it.
 */
export function getInputPolicy(
  input: string,
  writers: CommandDestinations,
  options: AskOptions,
  { tag, policies }: AskScope,
): InputPolicy {
  const { connection, prompt, terminalPid } = options;
  const isStated = connection !== undefined;
  const destinations = mergeDestinations(
    writers,
    resolveParentScript(!isStated),
    ...(prompt ? [resolveTerminalText(input)] : []),
    ...(terminalPid === undefined ? [] : [resolveTerminalProcesses(terminalPid)]),
  );
  if (isStated) destinations.unresolved = [];
  else if (hasTerminal()) destinations.unresolved.push({ kind: 'code', reason: 'it is not known what printed it' });
  const origin = getDestinationPolicy(destinations, tag, policies);
  const excluded = origin.policyLabels.find(({ policy }) => !policy.ai);
  if (excluded) {
    const source = getDestinationName(excluded);
    throw new Error(
      escapeNonPrintable(`The input may come from ${source}. ${describeAiOff(excluded.policy)}. Nothing was sent.`),
    );
  }
  return { tags: origin.policyLabels, quarantineCause: findQuarantineCause(origin) };
}
