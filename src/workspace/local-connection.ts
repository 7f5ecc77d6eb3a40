import { LOCAL_CONNECTION } from '../config/local-connection-name.ts';
import { spawnLocalShell } from '../session/shell-integration/local-shell.ts';
import type { OpenConnection } from '../session/transports/open-connection.ts';
import { spawnPty } from '../session/transports/pty.ts';
import type { TerminalSize, Transport } from '../session/transports/transport.ts';

function createLocalConnection(transport: Transport, label: string): OpenConnection {
  return {
    transport,
    label,
    connection: LOCAL_CONNECTION,
    unencrypted: false,
    startsInShell: false,
    secrets: () => [],
  };
}

export const openLocalShell = (size: TerminalSize, nonce: string) =>
  createLocalConnection(spawnLocalShell(nonce, size), LOCAL_CONNECTION);

export const openLocalProgram = (file: string, args: string[], size: TerminalSize): OpenConnection => ({
  ...createLocalConnection(spawnPty(file, args, size), file.slice(file.lastIndexOf('/') + 1)),
  argv: [file, ...args],
});
