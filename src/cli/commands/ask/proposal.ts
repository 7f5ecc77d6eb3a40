import type { ModelReply } from '../../../agent/reply.ts';
import { getAppDirectories } from '../../../config/directories.ts';
import { LOCAL_CONNECTION } from '../../../config/local-connection-name.ts';
import { getDestinationPolicy } from '../../../context/destination-policy.ts';
import type { RedactingTextStore } from '../../../context/redacting-text-store.ts';
import { createProcessEnvironment, UNKNOWN_ENVIRONMENT } from '../../../destinations/environment.ts';
import { resolveDestinations } from '../../../destinations/resolve.ts';
import { findDenial } from '../../../gate/actions/denial.ts';
import { assessForDestinations } from '../../../gate/actions/destination-assessment.ts';
import type { Assessment } from '../../../tiers/assessment.ts';
import type { AskScope } from './policy.ts';

export interface AskProposal extends Pick<Assessment, 'tier' | 'reasons' | 'warnings' | 'denial'> {
  command: string;
  denied: boolean;
  effects: string[];
  check?: string;
  undo?: string;
}

/** Assesses the reply's command as the gate would, without a session. */
export function assessReplyCommand(
  { command, risk, check, undo }: ModelReply,
  textStore: RedactingTextStore,
  { tag, policies }: AskScope,
): AskProposal | null {
  if (!command) return null;
  const { text, blocked } = textStore.restorePlaceholders(command);
  const remote = tag.scope.connection !== LOCAL_CONNECTION;
  const environment = remote ? UNKNOWN_ENVIRONMENT : createProcessEnvironment();
  const origin = getDestinationPolicy(resolveDestinations(text, environment), tag, policies);
  const { cwd, home } = environment;
  const assessment = assessForDestinations(
    text,
    { proposerTier: risk, remote, cwd, home, appDirectories: Object.values(getAppDirectories()) },
    origin,
  );
  const { tier, reasons, effects, warnings } = assessment;
  const denial = findDenial({
    command: text,
    assessment,
    origin,
    blockedPlaceholders: blocked,
    promptKind: 'bash',
    isLocalProposer: false,
  });
  const ofChange = (extra?: string) =>
    extra && tier !== 'read-only' ? textStore.restorePlaceholders(extra).text : undefined;
  return {
    command: text,
    tier,
    denied: denial !== undefined,
    denial,
    reasons,
    effects: effects.map((effect) => effect.text),
    warnings,
    check: ofChange(check?.command),
    undo: ofChange(undo),
  };
}
