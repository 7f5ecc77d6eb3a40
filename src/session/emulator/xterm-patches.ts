// Where xterm.js is too slow, or differs from tmux in a way that users would notice.
import type { BufferLine, XtermCore } from './internals.ts';
import { watchErasures } from './overwrites.ts';
import { installPrintFastPath } from './print-fast-path.ts';
import { installTabRecording } from './tabs.ts';

/** These repeat their work as often as their parameter says, so `CSI 999999999 S` would hang the program. */
const REPEATING_CSI_FINALS = ['b', 'S', 'T', 'L', 'M', 'I', 'Z'];
const MAX_REPEAT_COUNT = 2000;

/** The most recent hyperlinks that stay clickable. */
const MAX_HYPERLINKS = 4096;

/**
 * Scrolling reuses the oldest line, but gives it two new tables each time, and that garbage doubles the heap under a flood.
 * An old extended attribute is never read, since its cell no longer has the flag.
 */
function patchLineRecycling(core: XtermCore): void {
  const line = Object.getPrototypeOf(core._bufferService.buffers.normal.lines.get(0)) as {
    copyFrom(blank: BufferLine): void;
  };
  line.copyFrom = function (this: BufferLine, blank) {
    if (this._data.length === blank._data.length) this._data.set(blank._data);
    else this._data = blank._data.slice();
    for (const column in this._combined) delete this._combined[column];
    this.length = blank.length;
    this.isWrapped = blank.isWrapped;
  };
}

/** Clearing the screen moves what was on it to the scrollback, as in tmux. */
function patchClearScreen(core: XtermCore): void {
  const service = core._bufferService;
  core._inputHandler._parser.registerCsiHandler({ final: 'J' }, ({ params }) => {
    const buffer = service.buffers.active;
    const whole = params[0] === 2 || (params[0] === 0 && buffer.x === 0 && buffer.y === 0);
    if (!whole || buffer !== service.buffers.normal || buffer.scrollTop !== 0) return false;
    let used = buffer.scrollBottom + 1;
    while (used > 0 && !buffer.lines.get(buffer.ybase + used - 1)?.getTrimmedLength()) used--;
    while (used-- > 0) service.scroll(core._inputHandler._eraseAttrData());
    return false;
  });
}

/** xterm.js throws on "erase up to the cursor" in the very last cell, where it equals erasing everything. */
function patchEraseAtLastCell(core: XtermCore): void {
  core._inputHandler._parser.registerCsiHandler({ final: 'J' }, ({ params }) => {
    const { buffers, cols, rows } = core._bufferService;
    if (params[0] === 1 && buffers.active.x >= cols - 1 && buffers.active.y === rows - 1) params[0] = 2;
    return false;
  });
}

/** xterm.js leaves the lines that `CSI T` brings in uncoloured, where xterm and tmux give them the background. */
function patchScrollDownBackground(core: XtermCore): void {
  core._inputHandler._parser.registerCsiHandler({ final: 'T' }, (params) => {
    const buffer = core._bufferService.buffers.active;
    const { x, y } = buffer;
    buffer.y = buffer.scrollTop;
    core._inputHandler.insertLines(params);
    Object.assign(buffer, { x, y });
    return true;
  });
}

/** Returns the address behind a cell's link id. xterm.js's own table holds a marker for every linked line. */
function patchHyperlinkStorage(core: XtermCore): (id: number) => string | undefined {
  const links = new Map<number, string>();
  let last = 0;
  core._oscLinkService.addLineToLink = () => {};
  core._oscLinkService.registerLink = ({ uri }) => {
    links.set(++last, uri);
    links.delete(last - MAX_HYPERLINKS);
    return last;
  };
  return (id) => links.get(id);
}

export function applyXtermPatches(
  core: XtermCore,
  onOverwrite: () => void,
): { linkOf(id: number): string | undefined } {
  installPrintFastPath(core, onOverwrite);
  installTabRecording(core);
  patchLineRecycling(core);
  // The handler that is registered last runs first.
  patchEraseAtLastCell(core);
  patchClearScreen(core);
  watchErasures(core, onOverwrite);
  patchScrollDownBackground(core);
  for (const final of REPEATING_CSI_FINALS) {
    core._inputHandler._parser.registerCsiHandler({ final }, ({ params }) => {
      params[0] = Math.min(params[0] ?? 0, MAX_REPEAT_COUNT);
      return false;
    });
  }
  return { linkOf: patchHyperlinkStorage(core) };
}
