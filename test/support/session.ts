import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { encodeCommand } from '../../src/gate/execution/command-encoding.ts';
import { formatPlainText, readRows } from '../../src/session/emulator/buffer-text.ts';
import { forwardKeys } from '../../src/session/keyboard.ts';
import { TerminalSession } from '../../src/session/session.ts';
import { writeToSession } from '../../src/session/session-writer.ts';
import { spawnLocalShell } from '../../src/session/shell-integration/local-shell.ts';
import { createNonce } from '../../src/session/shell-integration/nonce.ts';
import { createTempDirectory } from './cli.ts';
import { findExecutable } from './programs.ts';
import { createToolDirectory, RC_FILES, waitUntil } from './terminal.ts';

/** A real shell in a session, with no screen around it. */
export async function openShell(shell, files = {}, { cols = 80, env = {}, state = 'prompt' } = {}) {
  const home = createTempDirectory({ ...RC_FILES, ...files });
  const size = { cols, rows: 24 };
  const nonce = createNonce();
  const variables = {
    HOME: home,
    PATH: createToolDirectory(home),
    SHELL: findExecutable(shell),
    ENV: join(home, '.shrc'),
    LANG: 'C.UTF-8',
  };
  const session = new TerminalSession(spawnLocalShell(nonce, size, { ...variables, ...env }), size, nonce);
  const marks = [];
  session.on('mark', (mark) => marks.push(mark));
  const { emulator, shellTracker } = session;
  const text = (from = 0, to = Infinity) => formatPlainText(readRows(emulator.activeBuffer, from, to));
  const waitFor = (condition) =>
    waitUntil(condition, () => `${condition}, in state ${shellTracker.state}, on:\n${text()}`);
  onTestFinished(async () => {
    session.close();
    await waitFor(() => shellTracker.state === 'closed');
  });
  const prompts = () => marks.filter((mark) => mark.type === 'prompt').length;
  const shellOf = {
    session,
    home,
    marks,
    text,
    waitFor,
    type: (keys) => forwardKeys(session, keys),
    becomes: (expected) => waitFor(() => shellTracker.state === expected),
    /** Types a line and returns its block once the next prompt is there. */
    async run(line) {
      const before = prompts();
      forwardKeys(session, `${line}\r`);
      await waitFor(() => prompts() > before && ['prompt', 'typing'].includes(shellTracker.state));
      return shellOf.last();
    },
    last() {
      const block = session.commandHistory.blocks.at(-1);
      return {
        ...block,
        output: text(
          emulator.markers.getRow(block.startMarker),
          block.endMarker && emulator.markers.getRow(block.endMarker),
        ),
      };
    },
    /** Writes a delivery with none of the gate's checks, to see what the shell itself does with it. */
    deliver(command, address = shellTracker.promptId, kind = shellTracker.target.kind, plan = undefined) {
      shellTracker.expectedCommand = command;
      writeToSession(session, encodeCommand(command, kind, address, plan));
    },
    refusal: () => waitFor(() => marks.findLast((mark) => mark.type === 'refused')?.reason),
  };
  await shellOf.becomes(state);
  if (state === 'prompt') await shellOf.run('cd');
  return shellOf;
}
