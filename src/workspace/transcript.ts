import { getErrorMessage } from '../config/error.ts';
import type { Counts, Status } from '../context/handles.ts';
import type { Proposal, ProposalResult, Verdict } from '../gate/proposal.ts';
import { ProviderError } from '../providers/provider.ts';
import { describeTarget } from '../session/target.ts';
import type { Tier } from '../tiers/tier.ts';

export interface TranscriptStep {
  kind: 'step';
  result: ProposalResult['type'];
  command: string;
  /** The proposer's command, if the user has modified it. */
  originalCommand: string | undefined;
  tier: Tier;
  proposer: string;
  target: string;
  status?: Status | 'running';
  verdict?: Verdict;
  /** Why the verdict is a warning or a failure. */
  verdictReason?: string;
  granted?: boolean;
  /** The typed approval reason, the denial reason, or the dismissal comment. */
  detail?: string;
}

type TranscriptContent =
  | TranscriptStep
  | { kind: 'question' | 'notice'; text: string }
  /** In a file's prose, unlike a model's, a line break is only a space. */
  | { kind: 'note'; text: string; fromFile?: boolean }
  | { kind: 'error'; text: string; fix: string }
  /** Every change of an investigation with its verdict. It is made from the steps, whatever the model has claimed. */
  | { kind: 'summary'; changes: { command: string; verdict: Verdict }[] };

/** Plain data: the pane's worker draws it, and the incident report is made from it. */
export type TranscriptEntry = TranscriptContent & { id: number; at: number; removed?: Counts };

const MAX_ENTRIES = 300;

export function describeError(error: unknown): { text: string; fix: string } {
  return { text: getErrorMessage(error), fix: error instanceof ProviderError ? error.fix : '' };
}

export function createTranscriptStep(proposal: Proposal, result: ProposalResult['type']): TranscriptStep {
  const { command, originalCommand, assessment, proposer, target } = proposal;
  const by = `${proposer.kind} ${proposer.name}`;
  return {
    kind: 'step',
    result,
    command,
    originalCommand,
    tier: assessment.tier,
    proposer: by,
    target: describeTarget(target),
  };
}

/** What the pane shows of a tab's conversation. It lives only in memory. */
export class ConversationTranscript {
  readonly entries: TranscriptEntry[] = [];
  readonly #onChange: () => void;
  #lastEntryId = 0;
  #lastSummarizedId = 0;

  constructor(changed: () => void) {
    this.#onChange = changed;
  }

  /** Whether it contains anything besides a notice about the AI toggle. */
  get hasConversation(): boolean {
    return this.entries.some(({ kind }) => kind !== 'notice');
  }

  addEntry(content: TranscriptContent): void {
    this.entries.push({ ...content, id: ++this.#lastEntryId, at: Date.now() });
    this.entries.splice(0, this.entries.length - MAX_ENTRIES);
    this.#onChange();
  }

  addNotice(text: string): void {
    this.addEntry({ kind: 'notice', text });
  }

  /** Consecutive identical errors are shown once. */
  addError(error: unknown): void {
    const fault = describeError(error);
    const last = this.entries.at(-1);
    if (last?.kind !== 'error' || last.text !== fault.text) this.addEntry({ kind: 'error', ...fault });
  }

  addStep(result: ProposalResult): void {
    const step = createTranscriptStep(result.proposal, result.type);
    if (result.type === 'finished') {
      const { status, verdict, granted, reason } = result;
      const verdictReason = verdict === 'verified' ? undefined : result.verdictReason;
      this.addEntry({ ...step, status, verdict, verdictReason, granted, detail: reason });
    } else {
      const detail =
        result.type === 'denied'
          ? result.denialReason
          : result.type === 'dismissed'
            ? result.dismissComment
            : undefined;
      this.addEntry({ ...step, detail });
    }
  }

  /** Records a request's redaction counts on the question or step that caused it. */
  setRedactionCounts(removed: Counts): void {
    const index = this.entries.findLastIndex(({ kind }) => kind === 'question' || kind === 'step');
    const entry = this.entries[index];
    if (entry) this.entries[index] = { ...entry, removed };
  }

  addChangeSummary(): void {
    const changes = this.entries.flatMap((entry) =>
      entry.id > this.#lastSummarizedId && entry.kind === 'step' && entry.verdict
        ? [{ command: entry.command, verdict: entry.verdict }]
        : [],
    );
    if (changes.length > 0) this.addEntry({ kind: 'summary', changes });
    this.#lastSummarizedId = this.#lastEntryId;
  }
}
