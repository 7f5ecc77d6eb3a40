import type { DestinationPolicy } from '../../context/destination-policy.ts';
import type { SessionTarget } from '../../session/target.ts';
import type { Assessment } from '../../tiers/assessment.ts';
import { validateDeliverable } from '../execution/command-encoding.ts';

export interface AssessedCommand {
  command: string;
  assessment: Assessment;
  origin: DestinationPolicy;
  /** Its placeholders that stand for a credential or for nothing. */
  blockedPlaceholders: readonly string[];
  promptKind: SessionTarget['kind'];
  /** No model or MCP client proposed it, so it may reach a host whose AI is off. */
  isLocalProposer: boolean;
}

/** Returns why a proposed command may not run. The text goes to the proposer, so it names no other host. */
export function findDenial(assessed: AssessedCommand): string | undefined {
  const { command, assessment, origin, blockedPlaceholders, promptKind, isLocalProposer } = assessed;
  const [here, ...others] = origin.policyLabels.map(({ policy }) => policy);
  if (here?.problem) return here.problem;
  if (!isLocalProposer && others.some(({ ai }) => !ai)) return 'it reaches a host or cluster where AI is off';
  return (
    others.find(({ problem }) => problem)?.problem ??
    (blockedPlaceholders[0] &&
      `it holds ${blockedPlaceholders[0]}, which stands for a credential or for nothing. Running it would write or send the placeholder itself`) ??
    validateDeliverable(command, promptKind) ??
    assessment.denial ??
    (assessment.incomplete || !command ? 'it is not a complete command' : undefined)
  );
}
