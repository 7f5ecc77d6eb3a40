// Forwards the active session's bell, clipboard writes and working directory to the host terminal or tmux.

import { hostname } from 'node:os';
import { pathToFileURL } from 'node:url';
import { LOCAL_CONNECTION } from '../config/local-connection-name.ts';
import type { Tab } from '../workspace/tab.ts';
import type { ActionContext } from './actions/action-context.ts';
import { copyText } from './actions/scrollback.ts';

/** `cat` of a binary file can emit hundreds of BEL characters. */
const MIN_BELL_INTERVAL_MS = 200;
/**
 * A full-screen program may set the clipboard within this time after receiving input. This blocks OSC 52 sequences in a
 * printed file.
 */
const CLIPBOARD_WRITE_WINDOW_MS = 2000;

export function forwardHostNotifications(ui: ActionContext): void {
  const { app } = ui;
  let lastBellAt = Number.NEGATIVE_INFINITY;
  let lastDirectory: string | undefined;

  /** Follows the shell's directory, because tmux opens a new pane in the working directory of this process. */
  function syncDirectory(): void {
    const { session, connection } = app.workspace.activeTab;
    const localTarget = connection.connection === LOCAL_CONNECTION ? session.shellTracker.outermostTarget : undefined;
    const { target } = session.shellTracker;
    const directory =
      localTarget?.host === hostname()
        ? (target?.host === localTarget.host ? target : localTarget).directory
        : undefined;
    if (!directory || directory === lastDirectory) return;
    lastDirectory = directory;
    try {
      process.chdir(directory);
      if (app.hostTerminal.capabilities.supportsExtendedStyles)
        app.hostTerminal.write(`\x1b]7;file://${hostname()}${pathToFileURL(directory).pathname}\x1b\\`);
    } catch {
      // The directory was removed, or is accessible only to the user that the shell switched to.
    }
  }

  function subscribeToTab({ session }: Tab): void {
    session.on('state', syncDirectory);
    session.terminalRequests.onBell = () => {
      if (performance.now() - lastBellAt < MIN_BELL_INTERVAL_MS) return;
      lastBellAt = performance.now();
      app.hostTerminal.write('\x07');
    };
    session.terminalRequests.onCopy = (base64) => {
      if (
        session !== app.session ||
        performance.now() - app.lastFullScreenInputAt > CLIPBOARD_WRITE_WINDOW_MS ||
        !session.emulator.isAlternateScreen
      )
        return;
      app.lastFullScreenInputAt = Number.NEGATIVE_INFINITY;
      setImmediate(() => ui.runAction(() => copyText(ui, Buffer.from(base64, 'base64').toString())));
    };
  }

  for (const tab of app.workspace.tabs) subscribeToTab(tab);
  app.workspace.on('opened', subscribeToTab).on('change', syncDirectory);
  syncDirectory();
}
