import type { OutputHandle, PolicyLabel } from '../context/handles.ts';
import type { OutputCollector } from '../context/output-collector.ts';
import type { ProposalResult, Verdict } from '../gate/proposal.ts';
import { type Redacted, redacted } from '../redact/redacted.ts';
import { type FileAttachment, ModelConversation } from './conversation.ts';
import type { ModelReply } from './reply.ts';
import { EXPLAIN_PROMPT, QUESTION_PREFIX } from './system-prompt.ts';

/** In characters. With the instructions, a first question about an ordinary failure stays under 1,500 tokens. */
const MAIN_OUTPUT_BUDGET_CHARS = 1500;
const EARLIER_OUTPUT_BUDGET_CHARS = 200;
const MAX_EARLIER_BLOCKS = 3;
/** Output that the model requested has a larger budget, limited because each step waits for prompt evaluation. */
const STEP_OUTPUT_BUDGET_CHARS = 2400;
/** For what the user attached or piped in. */
export const ATTACHMENT_BUDGET_CHARS = 4000;

const VERDICT_MESSAGES: Record<Verdict, Redacted> = {
  verified: redacted`An independent check passed: `,
  warning: redacted`It is not known whether the change worked: `,
  failed: redacted`An independent check failed, so the change did not work: `,
  unverified: redacted`Nothing has checked whether the change worked.`,
};

/** Selects what goes into the conversation: the target, new output, questions and proposal results. */
export class PromptBuilder {
  readonly conversation: ModelConversation;
  readonly #collector: OutputCollector;
  readonly #sentOutputs = new WeakSet<OutputHandle>();
  /** Oldest first. */
  readonly #queuedAttachments: { output: OutputHandle; attachment: FileAttachment }[] = [];
  #lastTargetDescription = '';

  constructor(context: OutputCollector) {
    this.#collector = context;
    this.conversation = new ModelConversation(context.textStore);
  }

  #addUserMessage(label: Redacted, words?: string, question = false): void {
    const message = words === undefined ? undefined : this.#collector.registerMessage(words);
    this.conversation.addPart('user', { kind: 'words', label, message }, question);
  }

  /** The recent outputs that have not been sent to the model. */
  listUnsentOutputs(): OutputHandle[] {
    const recent = this.#collector.listRecentOutputs().filter((output) => !this.#sentOutputs.has(output));
    return recent.slice(-1 - MAX_EARLIER_BLOCKS);
  }

  /** Adds the target if it has changed, and the unsent output that is not quarantined. */
  addNewOutput(): void {
    const target = this.#collector.describeTarget();
    // A small model would take a sentence here for its note.
    if (target !== this.#lastTargetDescription) this.#addUserMessage(redacted`[shell] `, target);
    this.#lastTargetDescription = target;
    this.#addUnsentOutputs();
  }

  /**
   * The newest output shares its budget with the last failed command, since users often run other commands before they
   * ask.
   */
  #addUnsentOutputs(): void {
    const unseen = this.listUnsentOutputs().filter(({ quarantineReason }) => !quarantineReason);
    const failure = unseen.findLast(({ status }) => typeof status === 'number' && status !== 0);
    const main = new Set([unseen.at(-1), failure ?? unseen.at(-1)]);
    for (const output of unseen) {
      const size = main.has(output) ? MAIN_OUTPUT_BUDGET_CHARS / main.size : EARLIER_OUTPUT_BUDGET_CHARS;
      this.#addAttachmentsBefore(output.id);
      this.addOutput(output, output.approved ? STEP_OUTPUT_BUDGET_CHARS : size);
    }
    this.#addAttachmentsBefore(Number.POSITIVE_INFINITY);
    for (const printed of this.#collector.listRecentOutputs())
      if (!printed.quarantineReason) this.#sentOutputs.add(printed);
  }

  /** The file joins the conversation with the next output, at the position where it was read. */
  queueAttachment(output: OutputHandle, attachment: FileAttachment): void {
    this.#queuedAttachments.push({ output, attachment });
  }

  #addAttachmentsBefore(outputId: number): void {
    const count = this.#queuedAttachments.findLastIndex(({ output }) => output.id < outputId) + 1;
    for (const { output, attachment } of this.#queuedAttachments.splice(0, count)) {
      const mayBeStale = attachment.hasLaterCommand();
      this.conversation.addPart('user', {
        kind: 'output',
        output,
        budget: ATTACHMENT_BUDGET_CHARS,
        attachment,
        mayBeStale,
      });
    }
  }

  /** The user chose to continue without the quarantined output. */
  skipQuarantinedOutputs(): void {
    for (const output of this.#collector.listRecentOutputs())
      if (output.quarantineReason) this.#sentOutputs.add(output);
  }

  addOutput(output: OutputHandle, budget = ATTACHMENT_BUDGET_CHARS): void {
    this.conversation.addPart('user', { kind: 'output', output, budget });
  }

  /** With no question, asks about the last command. */
  addQuestion(question: string | undefined): void {
    this.#addUserMessage(question === undefined ? EXPLAIN_PROMPT : QUESTION_PREFIX, question, true);
  }

  addNotRunNotice(): void {
    this.#addUserMessage(redacted`That command did not run.`);
  }

  addUndoNotice(): void {
    this.#addUserMessage(redacted`So its undo command was offered next.`);
  }

  /** A reply is redacted again before it is sent back to this model or another. */
  addReply({ note, command = '', risk = 'read-only' }: ModelReply, policyLabels: readonly PolicyLabel[]): void {
    const registerMessage = (text: string) => this.#collector.registerMessage(text, policyLabels);
    this.conversation.addPart('assistant', {
      kind: 'reply',
      fields: { note: registerMessage(note), command: registerMessage(command), risk: registerMessage(risk) },
    });
  }

  /** Of all the runs of its checks, only the deciding one is shown, or they would crowd out the command's output. */
  #addStepOutputs({
    output: printed,
    decidingCheckOutput,
    checkOutputs = [],
  }: ProposalResult & { type: 'finished' }): void {
    for (const output of checkOutputs)
      if (output !== decidingCheckOutput && !output.quarantineReason) this.#sentOutputs.add(output);
    // Many runs can push the command out of the recent outputs.
    if (
      printed &&
      decidingCheckOutput &&
      !printed.quarantineReason &&
      !this.#collector.listRecentOutputs().includes(printed)
    )
      this.addOutput(printed, STEP_OUTPUT_BUDGET_CHARS);
    this.#addUnsentOutputs();
  }

  addProposalResult(result: ProposalResult): void {
    if (result.type === 'denied')
      this.#addUserMessage(redacted`That command was refused and did not run, because: `, result.denialReason);
    else if (result.type === 'dismissed') {
      this.#addUserMessage(
        redacted`The user dismissed that command, and it did not run. Propose another way, or conclude.`,
      );
      if (result.dismissComment) this.#addUserMessage(redacted`They said: `, result.dismissComment);
    } else if (result.type !== 'finished') this.addNotRunNotice();
    else {
      if (result.modified) this.#addUserMessage(redacted`The user edited the command before running it.`);
      if (!result.output)
        this.#addUserMessage(redacted`No output was captured. It is not known whether the command ran.`);
      this.#addStepOutputs(result);
      if (result.verdict) this.#addUserMessage(VERDICT_MESSAGES[result.verdict], result.verdictReason);
    }
  }
}
