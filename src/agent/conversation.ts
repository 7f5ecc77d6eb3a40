import {
  type Counts,
  type MessageHandle,
  type OutputHandle,
  type PolicyLabel,
  type RedactedMessage,
  sumRedactionCounts,
} from '../context/handles.ts';
import { describeQuarantine } from '../context/quarantine-reason.ts';
import type { RedactingTextStore } from '../context/redacting-text-store.ts';
import type { ChatMessage, ModelMetadata } from '../providers/provider.ts';
import { joinRedacted, type Redacted, redacted, stringifyRedacted } from '../redact/redacted.ts';
import { escapeControlTokens, SYSTEM_PROMPT, wrapAsUntrustedData } from './system-prompt.ts';

/** Marks an output as a file that the user attached, whether it was read directly or printed by a command. */
export interface FileAttachment {
  /** Names the file and its host, in place of the command line. */
  readonly label: MessageHandle;
  /** Whether a command has started since the file was read. */
  hasLaterCommand(): boolean;
  /** Tells the user that a request omits the file, or has less of it than its budget. */
  showWarning(message: string): void;
}

/** Turns hold handles, not text, so that every send is redacted for its own destination. */
export type ConversationPart =
  | OutputPart
  | { kind: 'words'; label: Redacted; message?: MessageHandle }
  | { kind: 'reply'; fields: Record<string, MessageHandle> };

interface OutputPart {
  kind: 'output';
  output: OutputHandle;
  budget: number;
  attachment?: FileAttachment;
  /** Commands ran after the attachment was read, and the request may not show all of them. */
  mayBeStale?: boolean;
  /** It has been cut down to TRUNCATED_OUTPUT_BUDGET_CHARS to fit the context window. */
  isTruncated?: boolean;
}

type ModelLimits = ModelMetadata & { model: string };

interface ConversationTurn {
  role: 'user' | 'assistant';
  parts: ConversationPart[];
  /** It contains the current question, and is dropped last. */
  hasQuestion?: boolean;
  /** The turns before it have been dropped to fit the context window. */
  isAfterGap?: boolean;
}

export interface RenderedPrompt {
  messages: ChatMessage[];
  /** What was removed from the newest turn. */
  counts: Counts;
  tokenCount: number;
  /** The policies of everything in it, which a reply may quote. */
  policyLabels: PolicyLabel[];
}

/** Common local models spend a token on each digit, and on most punctuation. Letters go about four to a token. */
const LETTERS_PER_TOKEN = 4;
/** A hosted model has fast prompt evaluation and a large context window. */
const REMOTE_BUDGET_FACTOR = 4;
const TOKENS_PER_MESSAGE = 6;
/** The remainder is reserved for the reply and for estimation error. */
const MAX_CONTEXT_WINDOW_FRACTION = 0.8;
/** Shortening invalidates the model's prefix cache, so it frees enough tokens for several steps. */
const TRUNCATION_TARGET_FRACTION = 0.7;
const TRUNCATED_OUTPUT_BUDGET_CHARS = 300;
const MAX_TURNS = 200;

const GAP_NOTICE = redacted`[Earlier steps are left out here, to fit the context window.]`;
const STALE_FILE_NOTICE = redacted`[the file was read before later commands ran, and may have changed since]`;

const listOutputs = (turns: readonly ConversationTurn[]) =>
  turns.flatMap(({ parts }) => parts.filter((part) => part.kind === 'output'));

function estimateTokens(text: string): number {
  const dense = Buffer.byteLength(text.replace(/[a-z ]+/gi, ''));
  return Math.ceil(dense + (Buffer.byteLength(text) - dense) / LETTERS_PER_TOKEN) + TOKENS_PER_MESSAGE;
}

function formatStatusLine({ kind, status }: OutputHandle): Redacted | undefined {
  if (kind === 'screen' && status === 'running') return redacted`[the screen of a full-screen program]`;
  if (kind === 'file' || kind === 'text') return undefined;
  if (status === 'running') return redacted`[still running; the output so far]`;
  return status === 'unknown' ? redacted`[exit status unknown]` : redacted`[exit status ${status}]`;
}

/** The message history, in a form that keeps the prompt's prefix stable from step to step. */
export class ModelConversation {
  readonly #textStore: RedactingTextStore;
  #turns: ConversationTurn[] = [];
  /** By model: set when one refuses a prompt that our estimate allowed. */
  readonly #tokenLimits = new Map<string, number>();

  /** Each attachment's budget and text length when first rendered, and the last warning about it. */
  readonly #attachmentStates = new WeakMap<
    FileAttachment,
    { fullBudget: number; fullLength?: number; warning?: string }
  >();

  constructor(textStore: RedactingTextStore) {
    this.#textStore = textStore;
  }

  #getPolicyLabels(part: ConversationPart): readonly PolicyLabel[] {
    if (part.kind === 'output') return this.#textStore.getPolicyLabels(part.output);
    return (part.kind === 'words' ? [part.message] : Object.values(part.fields)).flatMap(
      (message) => message?.policyLabels ?? [],
    );
  }

  addPart(role: ConversationTurn['role'], part: ConversationPart, question = false): void {
    if (this.#turns.at(-1)?.role !== role) this.#turns.push({ role, parts: [] });
    const turn = this.#turns.at(-1) as ConversationTurn;
    if (part.kind === 'output' && part.attachment) {
      // The command that printed the file may have been added as recent output.
      turn.parts = turn.parts.filter((other) => other.kind !== 'output' || other.output !== part.output);
    }
    turn.parts.push(part);
    if (question) for (const each of this.#turns) each.hasQuestion = each === turn;
    while (this.#turns.length > MAX_TURNS && this.#dropOldestExchange());
  }

  /** Lowers the token limit well below the refused size. Returns false if the previous reduction shortened nothing. */
  reduceTokenLimit({ model }: ModelLimits, refused: RenderedPrompt): boolean {
    const before = this.#tokenLimits.get(model) ?? Number.POSITIVE_INFINITY;
    this.#tokenLimits.set(model, Math.min(before, refused.tokenCount * TRUNCATION_TARGET_FRACTION));
    return refused.tokenCount <= before;
  }

  #getRedactedOutput({ output, budget, isTruncated }: OutputPart, { destination }: ModelMetadata) {
    const scaled = destination.local ? budget : budget * REMOTE_BUDGET_FACTOR;
    return this.#textStore.getRedactedOutput(
      output,
      destination,
      isTruncated ? Math.min(scaled, TRUNCATED_OUTPUT_BUDGET_CHARS) : scaled,
    );
  }

  async #renderPart(part: ConversationPart, facts: ModelMetadata): Promise<RedactedMessage | undefined> {
    const { destination } = facts;
    switch (part.kind) {
      case 'output': {
        const { output: printed, attachment } = part;
        const output = await this.#getRedactedOutput(part, facts);
        if (!output || (!output.text && !output.title && printed.kind === 'text')) return undefined;
        if (attachment) {
          const label = await this.#textStore.getRedactedMessage(attachment.label, destination);
          return {
            text: wrapAsUntrustedData(
              label?.text,
              output.text || redacted`[the file is empty]`,
              part.mayBeStale ? STALE_FILE_NOTICE : undefined,
            ),
            counts: output.counts,
          };
        }
        const title =
          output.title && (printed.kind === 'file' ? redacted`file ${output.title}:` : redacted`$ ${output.title}`);
        return { text: wrapAsUntrustedData(title, output.text, formatStatusLine(printed)), counts: output.counts };
      }
      case 'words': {
        if (!part.message) return { text: part.label, counts: {} };
        const words = await this.#textStore.getRedactedMessage(part.message, destination);
        return words && { text: redacted`${part.label}${escapeControlTokens(words.text)}`, counts: words.counts };
      }
      case 'reply': {
        const fields: Record<string, Redacted> = {};
        for (const [name, message] of Object.entries(part.fields)) {
          const field = await this.#textStore.getRedactedMessage(message, destination);
          if (!field) return undefined;
          fields[name] = escapeControlTokens(field.text);
        }
        return { text: stringifyRedacted(fields), counts: {} };
      }
    }
  }

  /** Omits each part that policy forbids for this model, and merges the adjacent messages. */
  async #renderTurns(facts: ModelMetadata): Promise<RenderedPrompt> {
    const messages: ChatMessage[] = [{ role: 'system', content: SYSTEM_PROMPT }];
    let counts: Counts = {};
    const policyLabels = new Set<PolicyLabel>();
    const append = (role: ConversationTurn['role'], texts: Redacted[]) => {
      if (texts.length === 0 || (role === 'assistant' && messages.length === 1)) return;
      const earlier = messages.at(-1)?.role === role ? [(messages.pop() as ChatMessage).content] : [];
      messages.push({ role, content: joinRedacted([...earlier, ...texts], redacted`\n`) });
    };
    for (const { role, parts, isAfterGap } of [...this.#turns]) {
      const rendered: RedactedMessage[] = [];
      for (const part of [...parts]) {
        const each = await this.#renderPart(part, facts);
        if (!each) continue;
        rendered.push(each);
        for (const policyLabel of this.#getPolicyLabels(part)) policyLabels.add(policyLabel);
      }
      counts = sumRedactionCounts(...rendered.map((each) => each.counts));
      if (isAfterGap) append('user', [GAP_NOTICE]);
      append(
        role,
        rendered.map(({ text }) => text),
      );
    }
    return {
      messages,
      counts,
      policyLabels: [...policyLabels],
      tokenCount: messages.reduce((sum, { content }) => sum + estimateTokens(content), 0),
    };
  }

  /** Drops the oldest exchange that is neither the question nor the newest turn. */
  #dropOldestExchange(): boolean {
    const index = this.#turns.findIndex((turn, at) => !turn.hasQuestion && at < this.#turns.length - 2);
    if (index < 0) return false;
    const dropped = this.#turns.splice(index, this.#turns[index + 1]?.hasQuestion ? 1 : 2);
    (this.#turns[index] as ConversationTurn).isAfterGap = true;
    for (const { attachment } of listOutputs(dropped)) {
      attachment?.showWarning("no longer fits in the model's context window. Attach it again if it is needed.");
    }
    return true;
  }

  /** Frees tokens by the step that loses least: attachments are shortened after other output. False if none is left. */
  #truncateHistory(): boolean {
    const outputs = listOutputs(this.#turns.slice(0, -1)).filter(({ isTruncated }) => !isTruncated);
    const output = outputs.find(({ attachment }) => !attachment) ?? outputs[0];
    if (output) output.isTruncated = true;
    return output !== undefined || this.#dropOldestExchange();
  }

  #halveNewestOutputs(): boolean {
    const large = listOutputs(this.#turns.slice(-1)).filter(({ budget }) => budget > TRUNCATED_OUTPUT_BUDGET_CHARS / 2);
    const commandOutputs = large.filter(({ attachment }) => !attachment);
    for (const part of commandOutputs.length > 0 ? commandOutputs : large) part.budget = Math.floor(part.budget / 2);
    return large.length > 0;
  }

  /** Warns once of each attachment that the request omits, or that has been shortened since it was first rendered. */
  async #checkAttachments(facts: ModelLimits): Promise<void> {
    for (const part of listOutputs(this.#turns)) {
      const { attachment, output } = part;
      if (!attachment) continue;
      const length = (await this.#getRedactedOutput(part, facts))?.text.length;
      const state = this.#attachmentStates.get(attachment);
      const { fullBudget = part.budget, fullLength = length, warning: lastWarning } = state ?? {};
      let warning: string | undefined;
      if (output.quarantineReason) warning = `is not sent. ${describeQuarantine(output)}`;
      else if (length === undefined) warning = `is not sent: the policy of its host does not allow ${facts.model}.`;
      else if (length < (fullLength ?? 0) && (part.isTruncated || part.budget < fullBudget)) {
        warning = `is shortened to ${length} characters to fit the context window of ${facts.model}.`;
      }
      this.#attachmentStates.set(attachment, { fullBudget, fullLength, warning });
      if (warning && warning !== lastWarning) attachment.showWarning(warning);
    }
  }

  /** The messages for this model, shortened to fit its window where anything can be. */
  async renderPrompt(facts: ModelLimits): Promise<RenderedPrompt> {
    const limit = Math.min(
      facts.contextTokens * MAX_CONTEXT_WINDOW_FRACTION,
      this.#tokenLimits.get(facts.model) ?? Number.POSITIVE_INFINITY,
    );
    let rendered = await this.#renderTurns(facts);
    await this.#checkAttachments(facts);
    if (rendered.tokenCount <= limit) return rendered;
    while (rendered.tokenCount > limit * TRUNCATION_TARGET_FRACTION && this.#truncateHistory())
      rendered = await this.#renderTurns(facts);
    while (rendered.tokenCount > limit && this.#halveNewestOutputs()) rendered = await this.#renderTurns(facts);
    await this.#checkAttachments(facts);
    return rendered;
  }
}
