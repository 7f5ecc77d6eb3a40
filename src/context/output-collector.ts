import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ResolvedPolicy } from '../config/policy-resolution.ts';
import { findLineStart } from '../session/emulator/buffer-text.ts';
import type { LineMarker } from '../session/emulator/line-markers.ts';
import type { TerminalSession } from '../session/session.ts';
import type { CommandBlock } from '../session/shell-integration/command-block.ts';
import { stripEndMarker } from '../session/shell-integration/command-history.ts';
import { readTextBeforeCursor } from '../session/shell-integration/prompt-detection.ts';
import { isShell } from '../session/target.ts';
import { captureRows, getPagedText, readScreenText } from './capture.ts';
import { CellMask } from './cell-mask.ts';
import {
  describeAiOff,
  findQuarantineCause,
  getDestinationName,
  hasStricterDestination,
  type PolicyResolver,
} from './destination-policy.ts';
import type { MessageHandle, OutputHandle, PolicyLabel, Target } from './handles.ts';
import { OriginTracker, type SessionLaunch } from './origin-tracker.ts';
import { isSingleCommandAtPrompt, OutputQuarantine } from './output-quarantine.ts';
import type { PolicyScopeTracker } from './policy-scope-tracker.ts';
import { RedactingTextStore } from './redacting-text-store.ts';
import { stripPrompt } from './route-tracker.ts';
import { TypedInputMasker } from './typed-input-masker.ts';

/** tmux forwards a command's end event immediately, and may draw the output only afterwards. */
const REDRAW_DELAY_MS = 250;
/** More outputs than any request includes. */
const MAX_RECENT_OUTPUTS = 12;
/** An output can be as large as the scrollback, so all but the latest are truncated. */
const MAX_UNTRUNCATED_OUTPUTS = 2;
const MAX_PEEK_ROWS = 500;

/** The only reader of a session's text other than the renderer. It captures nothing while AI is off (rule 6). */
export class OutputCollector extends EventEmitter<{ policy: []; closed: [CommandBlock, OutputHandle | undefined] }> {
  readonly textStore: RedactingTextStore;
  readonly origins: OriginTracker;
  readonly #session: TerminalSession;
  readonly #scopes: PolicyScopeTracker;
  readonly #quarantine: OutputQuarantine;
  readonly #recentOutputs: OutputHandle[] = [];
  readonly #typedInputMasker: TypedInputMasker;
  readonly #cellMask: CellMask;
  /** The last line typed at an unidentified prompt, and what followed it, if that prompt was still there. */
  #lastUnidentifiedText: Promise<string | undefined> | undefined;
  /** How far the open block has been read. */
  #readPosition: { block: CommandBlock; to: LineMarker } | undefined;
  /** The block that closed last, with the policy labels that its text is stored under. */
  #lastClosedBlock: { block: CommandBlock; tags: PolicyLabel[] } | undefined;
  /** The blocks of the outputs that the user has not shared after a preview. */
  readonly #blocksByOutput = new WeakMap<OutputHandle, CommandBlock>();
  #lastOutputId = 0;

  constructor(session: TerminalSession, launch: SessionLaunch, policies: PolicyResolver, secrets: () => string[]) {
    super();
    this.setMaxListeners(0);
    this.#session = session;
    this.origins = new OriginTracker(session, launch, policies);
    this.#scopes = this.origins.scopes;
    this.#quarantine = new OutputQuarantine(session.emulator, this.origins);
    this.textStore = new RedactingTextStore((scope) => policies.resolvePolicy(scope), secrets);
    this.#typedInputMasker = new TypedInputMasker(session.emulator);
    this.#cellMask = new CellMask(session);
    this.textStore.registerSecret(session.nonce);
    this.#updateScope();
    for (const block of session.commandHistory.blocks) if (block.endMarker) this.#captureBlock(block);
    session.on('block', (block) => {
      const output = this.#captureBlock(block);
      const isQuarantined = this.#quarantine.findQuarantine(block, false).quarantineReason !== undefined;
      if (isQuarantined || hasStricterDestination(this.origins.resolveBlock(block))) this.#cellMask.maskFromCursor();
      this.emit('closed', block, output);
      if (block.target && !isShell(block.target.kind)) this.refreshPolicy();
    });
    session.on('attach', () => this.refreshPolicy());
    // A shell that `fg` has brought back starts its command without a new prompt.
    session.on('mark', ({ type }) => {
      if (type === 'prompt') this.#addLatePolicyLabels();
      if (type === 'prompt' || type === 'started') this.refreshPolicy();
    });
  }

  get policy(): ResolvedPolicy {
    return this.policyLabel.policy;
  }

  get target(): Target | undefined {
    return this.#session.shellTracker.target;
  }

  /** The policy label for text that is printed now. */
  get policyLabel(): PolicyLabel {
    return this.#scopes.currentLabel;
  }

  /** A shell reports a changed context or ssh configuration only at its next prompt, after the command that used it. */
  #addLatePolicyLabels(): void {
    const latest = this.#lastClosedBlock;
    this.#lastClosedBlock = undefined;
    const { target, environment } = this.#session.shellTracker;
    if (!latest || (environment.files === latest.block.facts.files && target?.context === latest.block.target?.context))
      return;
    const { policyLabels } = this.origins.resolveBlockWithNewEnvironment(latest.block);
    latest.tags.push(...policyLabels.slice(1));
  }

  /** Says why the output of the last command is kept from the AI, if a host or cluster that it contacted has AI off. */
  describeExcludedOutput(): string | undefined {
    const block = this.#session.commandHistory.lastCommand;
    const policyLabels = block && this.policy.ai ? this.origins.resolveBlock(block).policyLabels.slice(1) : [];
    const excluded = policyLabels.find(({ policy }) => !policy.ai);
    return (
      excluded &&
      `The last command is not sent: it may have reached ${getDestinationName(excluded)}. ${describeAiOff(excluded.policy)}.`
    );
  }

  /** Describes the target for a proposer. */
  describeTarget(): string {
    const { target, environment, state } = this.#session.shellTracker;
    if (!target) return 'an unidentified prompt';
    if (!isShell(target.kind)) return `a ${target.kind} prompt, not a shell: ${target.directory}`;
    const context = target.context ? `, Kubernetes context ${target.context}` : '';
    const busy = state === 'running' && this.#session.commandHistory.openBlock ? ' (a command is still running)' : '';
    return `${target.kind} on ${environment.os}, user ${target.user}, host ${target.host}, directory ${target.directory}${context}${busy}`;
  }

  #updateScope(): void {
    const { target, state } = this.#session.shellTracker;
    if (target?.host) this.textStore.registerHost(target.host);
    this.#scopes.currentLabel = state === 'starting' ? this.#scopes.initialLabel : this.#scopes.getPolicyLabel(target);
  }

  /** Call after the AI toggle or the configuration changes. It also runs whenever the host may have changed. */
  refreshPolicy(): void {
    const before = this.policyLabel;
    this.#updateScope();
    const [old, now] = [before.policy, this.policy];
    if (old === now) return;
    const sameRules = old.connection === now.connection && JSON.stringify(old.data) === JSON.stringify(now.data);
    const turnedOn = !old.ai && now.ai;
    // Arriving at a host that has AI on is not turning it on.
    const firstTime = before.scope.host === this.policyLabel.scope.host && !old.aiChosen && !old.aiLocked;
    if (sameRules && turnedOn && firstTime) this.#captureVisibleBlocks();
    else if (!sameRules || turnedOn || old.aiLocked) this.#cellMask.maskAll();
    this.emit('policy');
  }

  /** Call after the settings change: output of unresolved origin may have been captured before any scope was stricter. */
  refreshQuarantine(): void {
    for (const output of this.#recentOutputs) {
      const block = output.quarantineReason ? undefined : this.#blocksByOutput.get(output);
      if (block) Object.assign(output, this.#quarantine.findQuarantine(block, output.kind === 'screen'));
    }
  }

  #captureVisibleBlocks(): void {
    for (const block of this.#cellMask.maskScrollback()) {
      if (this.#scopes.getPolicyLabel(block.target).policy === this.policy) this.#captureBlock(block);
    }
  }

  /** Captures `block`, or the rows of it that have not been captured yet. */
  #captureBlock(block: CommandBlock): OutputHandle | undefined {
    const { emulator } = this.#session;
    const { markers, normalBuffer } = emulator;
    const earlier = this.#readPosition?.block === block ? this.#readPosition.to : undefined;
    const from = markers.getRow(earlier ?? block.startMarker);
    const to = block.endMarker ? markers.getRow(block.endMarker) : normalBuffer.lines.length;
    markers.releaseMarkers(this.#readPosition?.to);
    this.#readPosition = block.endMarker
      ? undefined
      : { block, to: markers.createMarker(findLineStart(normalBuffer, normalBuffer.ybase + normalBuffer.y)) };
    const output = this.#readRows(block, from, to);
    const canReassign = output?.quarantineReason === 'unidentified' && block.endMarker && output.kind !== 'screen';
    const last = canReassign
      ? captureRows(emulator, markers.getRow(block.lastEnterMarker ?? block.startMarker), to)
      : undefined;
    const prompt = readTextBeforeCursor(emulator);
    this.#lastUnidentifiedText = last?.then((text) =>
      isSingleCommandAtPrompt(prompt, text) ? this.#finalizeText(text, block) : undefined,
    );
    return output && this.#addRecentOutput(output);
  }

  /** Masks what the user typed, and says what the rows of `block` lack. */
  #finalizeText(text: string, block: CommandBlock): string {
    const omission = block.omission === undefined ? '' : `\n[${block.omission}]`;
    return (this.#typedInputMasker.maskText(text, block) + omission).replace(/^\n/, '');
  }

  /** Reads rows `from` to `to` of `block`, under the policies of every scope that may have produced them. */
  #readRows(block: CommandBlock, from: number, to: number, heading = ''): OutputHandle | undefined {
    const { emulator } = this.#session;
    const buffer = emulator.normalBuffer;
    const { policyLabels } = this.origins.resolveBlock(block);
    if (block.endMarker) this.#lastClosedBlock = { block, tags: policyLabels };
    this.#typedInputMasker.recordTypedLines(block);
    if (policyLabels.some(({ policy }) => !policy.ai) || (block.command === undefined && from >= to)) return undefined;

    const screen = emulator.isAlternateScreen && (block.multiplexed || !block.endMarker);
    const raw = screen
      ? this.#captureScreen(block)
      : captureRows(emulator, Math.min(from, Math.max(to, buffer.ybase)), to);
    const paged = block.endMarker && !this.#cellMask.blocksWithHiddenCommand.has(block) ? getPagedText(block) : '';
    const text = raw.then((all) => heading + this.#finalizeText(stripEndMarker(block, all) + paged, block));
    const title =
      block.command === undefined || this.#cellMask.blocksWithHiddenCommand.has(block)
        ? undefined
        : this.#typedInputMasker.maskText(block.command);
    const output: OutputHandle = {
      id: ++this.#lastOutputId,
      kind: screen ? 'screen' : block.command === undefined ? 'text' : 'command',
      status: block.status ?? (this.#session.shellTracker.state === 'unknown' ? 'unknown' : 'running'),
      target: block.target,
      approved: block.approved,
      ...this.#quarantine.findQuarantine(block, screen),
    };
    this.#blocksByOutput.set(output, block);
    return this.textStore.storeOutput(output, { policyLabels, text, title, command: block.command });
  }

  /** Reads the screen again after REDRAW_DELAY_MS, unless the policy or the current block has changed meanwhile. */
  async #captureScreen(block: CommandBlock): Promise<string> {
    const { emulator, commandHistory, shellTracker } = this.#session;
    const [first, policyLabel, revision] = [readScreenText(emulator), this.policyLabel, shellTracker.revision];
    if (!block.endMarker) return first;
    await sleep(REDRAW_DELAY_MS);
    const isUnchanged =
      this.policyLabel === policyLabel && shellTracker.revision === revision && commandHistory.blocks.at(-1) === block;
    return isUnchanged && emulator.isAlternateScreen ? readScreenText(emulator) : first;
  }

  #addRecentOutput(output: OutputHandle): OutputHandle {
    this.#recentOutputs.push(output);
    const older = this.#recentOutputs.at(-1 - MAX_UNTRUNCATED_OUTPUTS);
    if (older) this.textStore.truncateStoredOutput(older);
    this.#recentOutputs.splice(0, this.#recentOutputs.length - MAX_RECENT_OUTPUTS);
    return output;
  }

  /** Captures what the running command has printed since the previous capture. */
  captureNewOutput(): OutputHandle | undefined {
    const { openBlock } = this.#session.commandHistory;
    return openBlock && this.#captureBlock(openBlock);
  }

  /** Returns the running command's latest complete lines without advancing the position of `captureNewOutput`. */
  peekOutput(): OutputHandle | undefined {
    const { commandHistory, emulator } = this.#session;
    const buffer = emulator.normalBuffer;
    if (commandHistory.openBlock?.command === undefined) return undefined;
    const to = findLineStart(buffer, buffer.ybase + buffer.y);
    const start = emulator.markers.getRow(commandHistory.openBlock.startMarker);
    const from = Math.max(start, findLineStart(buffer, to - MAX_PEEK_ROWS));
    return this.#readRows(commandHistory.openBlock, from, to, from > start ? '[earlier lines are not shown]\n' : '');
  }

  /** The latest blocks, oldest first. */
  listRecentOutputs(): readonly OutputHandle[] {
    return this.policy.ai ? this.#recentOutputs : [];
  }

  /**
   * Call after a prompt is identified: its last command and output take that host's policy. Earlier text stays
   * quarantined, because it may be from another host.
   */
  async reassignToIdentifiedHost(): Promise<void> {
    const arrivedOnly = !this.#session.commandHistory.blocks.at(-1)?.lastEnterMarker;
    // The connecting command and its login banner are dropped instead of being offered for preview.
    while (arrivedOnly && this.#recentOutputs.at(-1)?.quarantineReason === 'unidentified') this.#recentOutputs.pop();
    const text = await this.#lastUnidentifiedText;
    const origin = this.origins.resolveCommand(stripPrompt(text?.split('\n', 1)[0] ?? ''));
    const [{ policyLabels }, unresolvedCause] = [origin, findQuarantineCause(origin)];
    if (text === undefined || policyLabels.some(({ policy }) => !policy.ai)) return;
    const output: OutputHandle = {
      id: ++this.#lastOutputId,
      kind: 'text',
      status: 'unknown',
      target: this.target,
      approved: false,
      ...(unresolvedCause && { quarantineReason: 'unresolved', unresolvedCause }),
    };
    this.#addRecentOutput(
      this.textStore.storeOutput(output, {
        policyLabels,
        text: Promise.resolve(text),
        title: undefined,
        command: undefined,
      }),
    );
  }

  shareOutput(output: OutputHandle): void {
    this.#blocksByOutput.delete(output);
    this.#quarantine.shareOutput(output, this.#recentOutputs);
  }

  /** Stores a file that was read on the target. Throws if it is a copy from a host or cluster whose AI is off. */
  attachFile(path: string, text: string, command: string): OutputHandle {
    const origin = this.origins.resolveFileRead(command);
    const { policyLabels } = origin;
    if (this.policy.ai && policyLabels.some(({ policy }) => !policy.ai)) {
      throw new Error('It was copied from a host or cluster where AI is off.');
    }
    const unresolvedCause = findQuarantineCause(origin);
    const output: OutputHandle = {
      id: ++this.#lastOutputId,
      kind: 'file',
      status: 0,
      target: this.target,
      approved: false,
      ...(unresolvedCause && { quarantineReason: 'unresolved', unresolvedCause }),
    };
    return this.textStore.storeOutput(output, { policyLabels, text: Promise.resolve(text), title: path, command });
  }

  /**
   * Stores a message under the current policy label and the `policyLabels` of the text that its author may have read.
   */
  registerMessage(text: string, policyLabels: readonly PolicyLabel[] = []): MessageHandle {
    return this.textStore.storeMessage(text, [this.policyLabel, ...policyLabels]);
  }

  /**
   * Redacts text for an export, as for a remote destination and under the profiles of every scope that the session
   * visited.
   */
  async redactForExport(fragments: readonly { text: string; block: CommandBlock | undefined }[]): Promise<string> {
    // While AI is off, commands are not scanned for secrets as they run.
    for (const { command, status = 'running', approved } of this.#session.commandHistory.blocks) {
      if (command !== undefined && !approved) this.textStore.scanTypedCommand(command, status);
    }
    const visited = this.#session.commandHistory.blocks
      .flatMap((block) => this.origins.resolveBlock(block).policyLabels)
      .map(({ policy }) => policy);
    const masked = fragments.map(({ text, block }) => ({
      text: this.#typedInputMasker.maskText(text, block),
      command: block?.command,
    }));
    return this.textStore.redactForExport(masked, [...new Set([this.policy, ...visited])]);
  }

  /** The user's own commands, for a report that the user asks for. */
  get userCommands() {
    return this.#session.commandHistory.blocks.flatMap(
      ({ command, approved, target, status = 'running' as const, startedAt }) =>
        command === undefined || approved
          ? []
          : [{ command: this.#typedInputMasker.maskText(command), target, status, at: startedAt }],
    );
  }
}
