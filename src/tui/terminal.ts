// The entry point of the terminal program. The shell starts first, and other modules load while it reads its rc files.
import { resolve } from 'node:path';
import { isatty } from 'node:tty';
import { getErrorMessage } from '../config/error.ts';
import { createNonce } from '../session/shell-integration/nonce.ts';
import { openLocalProgram, openLocalShell } from '../workspace/local-connection.ts';
import type { ConnectionFactory } from '../workspace/tab.ts';
import { getHostTerminalSize } from './host-terminal.ts';
import { computeLayout } from './layout.ts';
import type { AppOptions } from './start.ts';

export interface TerminalOptions extends AppOptions {
  program?: [file: string, ...args: string[]];
}

function createConnectionFactory({ program, connect }: TerminalOptions): ConnectionFactory {
  if (program) return (size) => openLocalProgram(program[0], program.slice(1), size);
  if (!connect?.name) return openLocalShell;
  return async (size) => {
    const { loadConfig } = await import('../config/config.ts');
    const { openConnection } = await import('../session/transports/open-connection.ts');
    return openConnection(loadConfig(), connect, size);
  };
}

async function launchTerminal(options: TerminalOptions): Promise<void> {
  if (!isatty(0) || !isatty(1) || process.env.TERM === 'dumb') {
    throw new Error('this needs a terminal on standard input and output. For scripts, see opspilot --help.');
  }
  // Resolve relative paths now, because the process later changes directory to follow the shell.
  if (process.env.OPSPILOT_HOME) process.env.OPSPILOT_HOME = resolve(process.env.OPSPILOT_HOME);
  if (options.connect?.sshConfigFile) options.connect.sshConfigFile = resolve(options.connect.sshConfigFile);
  const layout = computeLayout(getHostTerminalSize(), { hidden: false, zoomed: false, isExpanded: false });
  const nonce = createNonce();
  const connectionFactory = createConnectionFactory(options);
  const connection = await connectionFactory(layout.shell, nonce);
  const { startApp } = await import('./start.ts');
  startApp({ connection, nonce, layout, reopen: options.connect?.name ? connectionFactory : undefined }, options);
}

export function openTerminal(options: TerminalOptions): Promise<void> {
  return launchTerminal(options).catch((error: unknown) => {
    process.stderr.write(`opspilot: ${getErrorMessage(error)}\n`);
    process.exit(2);
  });
}
