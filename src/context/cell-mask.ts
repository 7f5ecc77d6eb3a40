import { maskRows } from '../session/emulator/buffer-text.ts';
import type { TerminalSession } from '../session/session.ts';
import type { CommandBlock } from '../session/shell-integration/command-block.ts';

/** Masks cells on the screen and in the scrollback, so that no later command block captures their text. */
export class CellMask {
  /** Blocks whose command was typed while AI was off, or is no longer on the screen that was shared. */
  readonly blocksWithHiddenCommand = new WeakSet<CommandBlock>();
  readonly #session: TerminalSession;

  constructor(session: TerminalSession) {
    this.#session = session;
  }

  maskAll(): void {
    const { emulator, commandHistory } = this.#session;
    maskRows(emulator.normalBuffer);
    if (emulator.isAlternateScreen) maskRows(emulator.activeBuffer);
    for (const block of commandHistory.blocks) this.blocksWithHiddenCommand.add(block);
  }

  /** A connection that is lost under `top` leaves the cursor inside its text, where later commands then print. */
  maskFromCursor(): void {
    const buffer = this.#session.emulator.normalBuffer;
    maskRows(buffer, buffer.ybase + buffer.y);
  }

  /** Masks the rows above the viewport, and returns the finished blocks that are still at least partly visible. */
  maskScrollback(): CommandBlock[] {
    const { emulator, commandHistory } = this.#session;
    const { markers, normalBuffer } = emulator;
    const top = emulator.isAlternateScreen ? normalBuffer.lines.length : normalBuffer.ybase;
    maskRows(normalBuffer, 0, top);
    for (const block of commandHistory.blocks)
      if (markers.getRow(block.promptMarker ?? block.startMarker) < top) this.blocksWithHiddenCommand.add(block);
    return commandHistory.blocks.filter(
      (block) =>
        block.endMarker &&
        !block.multiplexed &&
        (markers.getRow(block.endMarker) > top || !this.blocksWithHiddenCommand.has(block)),
    );
  }
}
