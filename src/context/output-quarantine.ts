import { mentionsRemoteShell } from '../destinations/mentions.ts';
import type { TerminalEmulator } from '../session/emulator/emulator.ts';
import type { CommandBlock } from '../session/shell-integration/command-block.ts';
import { isShell } from '../session/target.ts';
import { isScreenSplit } from './capture.ts';
import { findQuarantineCause, hasStricterDestination } from './destination-policy.ts';
import type { OutputHandle } from './handles.ts';
import type { OriginTracker } from './origin-tracker.ts';

const MULTIPLEXER_PATTERN = /(^|[\s/])(tmux|screen|zellij|byobu|opspilot)(\s|$)/;
/** What shells and clients print when a nested session ends. */
const DISCONNECT_PATTERN = /^(exit|logout)$|connection (to \S+ )?closed|client_loop: |command terminated|\bKilled\b/im;

/** Decides which output is quarantined until the user shares it, because its policy or redaction is uncertain. */
export class OutputQuarantine {
  /** Prompts that are no shell, and so name no host, whose text the user has chosen to share. */
  readonly #sharedPromptIds = new Set<string>();
  readonly #emulator: TerminalEmulator;
  readonly #origins: OriginTracker;

  constructor(emulator: TerminalEmulator, origins: OriginTracker) {
    this.#emulator = emulator;
    this.#origins = origins;
  }

  /** Returns why the text of `block`, or of the `screen`, must be previewed before it is sent. */
  findQuarantine(block: CommandBlock, screen: boolean): Pick<OutputHandle, 'quarantineReason' | 'unresolvedCause'> {
    if (
      screen &&
      (block.multiplexed || MULTIPLEXER_PATTERN.test(block.command ?? '') || isScreenSplit(this.#emulator))
    ) {
      return { quarantineReason: 'preview' };
    }
    if (block.credentialPath !== undefined) return { quarantineReason: 'credential' };
    const jobs = this.#origins.resolveJobs(block);
    if (hasStricterDestination(jobs) || findQuarantineCause(jobs)) return { quarantineReason: 'job' };
    if (this.#isHostUnknown(block) && this.#origins.scopes.hasStricterScope(block.target))
      return { quarantineReason: 'unidentified' };
    const { markers } = this.#emulator;
    const isEmpty =
      !screen && block.endMarker !== undefined && markers.getRow(block.endMarker) <= markers.getRow(block.startMarker);
    const unresolvedCause = isEmpty ? undefined : findQuarantineCause(this.#origins.resolveBlock(block), block.status);
    return unresolvedCause === undefined ? {} : { quarantineReason: 'unresolved', unresolvedCause };
  }

  #isHostUnknown({ target, unidentified, lastEnterMarker }: CommandBlock): boolean {
    if (!target || isShell(target.kind)) return unidentified;
    // Sharing covers that prompt, and not another that a command there has led to.
    return !this.#sharedPromptIds.has(target.shell) || lastEnterMarker !== undefined;
  }

  /** Releases a previewed `output`. At a prompt that is not a shell, later output of that prompt is released too. */
  shareOutput(output: OutputHandle, others: readonly OutputHandle[]): void {
    const { target, quarantineReason } = output;
    output.quarantineReason = undefined;
    if (quarantineReason === 'unresolved' || quarantineReason === 'unidentified')
      this.#origins.routes.markShared(target);
    if (quarantineReason !== 'unidentified' || !target || isShell(target.kind)) return;
    this.#sharedPromptIds.add(target.shell);
    for (const later of others) {
      if (later.id > output.id && later.quarantineReason === quarantineReason && later.target?.shell === target.shell)
        later.quarantineReason = undefined;
    }
  }
}

/** Whether `text` is one command that was typed at `prompt` and its output, with no sign of a change of host. */
export function isSingleCommandAtPrompt(prompt: string, text: string): boolean {
  // What follows `user@host` may be a directory or a status, which a command changes.
  const stem = /^.*?@[\w.-]+./.exec(prompt)?.[0] ?? prompt;
  const [first = '', ...rest] = text.split('\n');
  const prompted = (line: string) => `${line} `.startsWith(stem);
  return (
    stem.trim() !== '' &&
    prompted(first) &&
    !rest.some(prompted) &&
    !mentionsRemoteShell(first) &&
    !DISCONNECT_PATTERN.test(text)
  );
}
