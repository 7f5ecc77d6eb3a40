import type { RedactingTextStore } from '../../context/redacting-text-store.ts';
import type { AnalysisContext } from '../../tiers/assessment.ts';
import { findRule } from '../../tiers/registry.ts';
import { isCredentialName } from '../../tiers/secret-paths.ts';
import type { ProposalRequest } from '../proposal-request.ts';

/** What the receiving shell is told about a proposal's command and checks, besides their text. */
export interface DeliveryPlan {
  /** It must stay out of the shell's history. */
  readonly containsCredential: boolean;
  /** It is a check, whose exit status must not end a shell that has `errexit` set. */
  readonly suspendsErrexit?: boolean;
  /** What it was analysed in, from which the paths that the shell must inspect follow. */
  readonly analysisContext: AnalysisContext;
}

export interface DeliveryPlanInput {
  command: string;
  request: ProposalRequest;
  analysisContext: AnalysisContext;
  textStore: RedactingTextStore;
}

/** An option without a value, a path, a short word or number, or lower-case words joined by punctuation. */
const ORDINARY_WORD_PATTERN = /^(--[a-z-]+|[~.]*\/[a-z\d_./*-]*|.{1,5}|[a-z]{1,11}([._-][a-z]{1,11}){0,2})$/;
/** In a command that matches, even an ordinary word can be a password. */
const CREDENTIAL_COMMAND_PATTERN =
  /pass|login|auth|identified|(^|\s)(-[awu]|--user)\s\S*:|\b(mysql|redis|ldap|ipmi|mongo|sqlcmd)/i;

/** Whether the user typed a word into the proposer's command that could be a secret with no label. */
function mayAddSecret(originalCommand: string, command: string): boolean {
  const splitWords = (text: string) => text.split(/[\s'"=;|&()<>]+/).filter(Boolean);
  const originalWords = new Set(splitWords(originalCommand));
  const takesCredential = CREDENTIAL_COMMAND_PATTERN.test(command) || isCredentialName(command);
  return splitWords(command).some(
    (word) => !originalWords.has(word) && (takesCredential || !(ORDINARY_WORD_PATTERN.test(word) || findRule(word))),
  );
}

export function planDelivery({ command, request, analysisContext, textStore }: DeliveryPlanInput): DeliveryPlan {
  const containsCredential =
    [command, request.check?.command ?? ''].some((text) => textStore.redactCredentials(text) !== text) ||
    (request.originalCommand !== undefined && mayAddSecret(request.originalCommand, request.command));
  return { containsCredential, analysisContext };
}
