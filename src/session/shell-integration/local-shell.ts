import { accessSync, constants } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { spawnPty } from '../transports/pty.ts';
import type { TerminalSize, Transport } from '../transports/transport.ts';
import { getHookParameters, HOOKS_DIRECTORY } from './hook-parameters.ts';
import { REPORTED_VARIABLES } from './reported-settings.ts';

/** How each shell loads our hook after the user's start-up files. Any other shell starts unidentified. */
function getShellLaunchOptions(
  shell: string,
  env: NodeJS.ProcessEnv,
): { args: string[]; env: NodeJS.ProcessEnv } | undefined {
  switch (basename(shell).replace(/-?[\d.]+$/, '')) {
    case 'bash':
      return { args: ['--rcfile', join(HOOKS_DIRECTORY, 'start.bash')], env: {} };
    case 'zsh':
      return {
        args: [],
        env: { ZDOTDIR: join(HOOKS_DIRECTORY, 'zdotdir'), ...(env.ZDOTDIR && { OPSPILOT_ZDOTDIR: env.ZDOTDIR }) },
      };
    case 'fish':
      return { args: ['--init-command', 'source $OPSPILOT_HOOKS/start.fish'], env: {} };
    case 'sh':
    case 'dash':
    case 'ash':
      return { args: [], env: { ENV: join(HOOKS_DIRECTORY, 'start.sh'), ...(env.ENV && { OPSPILOT_ENV: env.ENV }) } };
    default:
      return undefined;
  }
}

/** Starts the user's `$SHELL`. The start-up script takes the nonce out of the environment before anything else runs. */
export function spawnLocalShell(nonce: string, size: TerminalSize, env = process.env): Transport {
  const shell = env.SHELL || '/bin/sh';
  try {
    if (isAbsolute(shell)) accessSync(shell, constants.X_OK);
  } catch {
    throw new Error(`cannot run ${shell}, which $SHELL names. Set SHELL to an installed shell.`);
  }
  const hooked = getShellLaunchOptions(shell, env);
  const { inspect, programs } = getHookParameters(hooked?.env.ENV ? 'sh' : '');
  const added = hooked && {
    ...hooked.env,
    OPSPILOT_NONCE: nonce,
    OPSPILOT_HOOKS: HOOKS_DIRECTORY,
    OPSPILOT_VARIABLES: REPORTED_VARIABLES.join(':'),
    OPSPILOT_INSPECT: inspect,
    OPSPILOT_PROGRAMS: programs,
  };
  return spawnPty(shell, hooked?.args ?? [], { ...size, env: { ...env, ...added } });
}
