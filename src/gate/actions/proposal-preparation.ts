import { randomUUID } from 'node:crypto';
import type { OutputCollector } from '../../context/output-collector.ts';
import type { TerminalSession } from '../../session/session.ts';
import { isShell } from '../../session/target.ts';
import { planDelivery } from '../execution/delivery-plan.ts';
import type { Proposal } from '../proposal.ts';
import type { ProposalRequest, SessionSnapshot } from '../proposal-request.ts';
import { NO_VERIFICATION, planVerification } from '../verification/verification-plan.ts';
import { pinUndoDirectory } from '../verification/working-directory.ts';
import { buildSessionAnalysisContext } from './analysis-context.ts';
import { rewriteCommand } from './command-rewrite.ts';
import { findDenial } from './denial.ts';
import { allowsStandingGrant, assessForDestinations } from './destination-assessment.ts';
import { listDestinationLabels } from './destination-labels.ts';
import { pinKubeContext } from './kube-context.ts';

/** Converts `request` to the exact command that would run, and assesses it. A `rejection` on the result is a denial. */
export function prepareProposal(
  request: ProposalRequest,
  sessionSnapshot: SessionSnapshot,
  session: TerminalSession,
  context: OutputCollector,
): Proposal {
  const analysisContext = buildSessionAnalysisContext(session, context, sessionSnapshot.target);
  const kind = sessionSnapshot.target?.kind ?? 'bash';
  const { environment } = session.shellTracker;

  function prepare(text: string, proposerTier?: ProposalRequest['risk']) {
    const { text: restored, blocked } = context.textStore.restorePlaceholders(text.trim());
    const command = pinKubeContext(rewriteCommand(restored, analysisContext), sessionSnapshot.target, environment);
    const origin = context.origins.resolveCommand(command);
    const assessment = assessForDestinations(command, { ...analysisContext, proposerTier }, origin);
    const isLocalProposer = request.proposer.kind === 'runbook';
    const denial = findDenial({
      command,
      assessment,
      origin,
      blockedPlaceholders: blocked,
      promptKind: kind,
      isLocalProposer,
    });
    return { command, assessment, denial, origin };
  }

  /** A check runs without a key press of its own, so it must be what a standing grant could cover. */
  function prepareCheckCommand(text: string): string | undefined {
    const prepared = prepare(text);
    return !prepared.denial && prepared.assessment.grantable ? prepared.command : undefined;
  }

  const { command, assessment, denial, origin } = prepare(request.command, request.risk);
  const restorePlaceholders = (text: string) => context.textStore.restorePlaceholders(text).text;
  const restore = (text?: string) => (text ? restorePlaceholders(text) : undefined);
  const proposedUndo = assessment.tier === 'read-only' ? undefined : restore(request.undo);
  const undo = proposedUndo && pinUndoDirectory(proposedUndo, command, analysisContext);
  const verification =
    assessment.tier !== 'read-only' && isShell(kind) && !denial
      ? planVerification({
          request,
          command,
          assessment,
          shell: kind,
          analysisContext,
          undo,
          restorePlaceholders,
          prepareCheckCommand,
        })
      : NO_VERIFICATION;
  return {
    ...sessionSnapshot,
    id: randomUUID(),
    proposer: request.proposer,
    command,
    assessment: { ...assessment, grantable: assessment.grantable && allowsStandingGrant(origin) },
    destinationLabels: listDestinationLabels(command, environment, origin),
    purpose: restore(request.purpose),
    ...verification,
    originalCommand: request.originalCommand,
    delivery: planDelivery({ command, request, analysisContext, textStore: context.textStore }),
    undo,
    state: 'queued',
    rejection: denial,
  };
}
