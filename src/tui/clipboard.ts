import { runTmuxCommand } from '../workspace/tmux.ts';
import type { HostTerminal } from './host-terminal.ts';

/** Terminals silently drop a longer OSC 52 payload, and this is also tmux's limit. */
const MAX_CLIPBOARD_BYTES = 750_000;
/** GNU screen passes a control string through only in chunks shorter than its buffer. */
const GNU_SCREEN_CHUNK_PATTERN = /.{1,500}/gs;

/** Copies `text` to the clipboard of the user's terminal, including through nested SSH sessions. */
export async function copyToClipboard(hostTerminal: HostTerminal, text: string): Promise<void> {
  const bytes = Buffer.from(text);
  if (bytes.length > MAX_CLIPBOARD_BYTES)
    throw new Error('That is too large for the clipboard. Save it to a file instead.');
  // By default tmux ignores a pane's OSC 52, but sends its own. Before 3.2 it can only fill its paste buffer.
  if ((await runTmuxCommand(['load-buffer', '-w', '-'], text)) !== undefined) return;
  await runTmuxCommand(['load-buffer', '-'], text);
  const sequence = `\x1b]52;c;${bytes.toString('base64')}\x07`;
  const isInGnuScreen = process.env.STY && !process.env.TMUX;
  hostTerminal.write(isInGnuScreen ? sequence.replace(GNU_SCREEN_CHUNK_PATTERN, '\x1bP$&\x1b\\') : sequence);
}
