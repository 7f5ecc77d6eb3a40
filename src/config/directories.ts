import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';

/** Contains the administrator's minimum policy. No user setting or environment variable overrides this path. */
export const SYSTEM_DIRECTORY = '/etc/opspilot';

function getXdgDirectory(variable: string, defaultPath: string): string {
  // The XDG specification says to ignore a relative path.
  const base = process.env[variable] ?? '';
  return join(isAbsolute(base) ? base : join(homedir(), defaultPath), 'opspilot');
}

export function getAppDirectories(): { config: string; state: string } {
  const home = process.env.OPSPILOT_HOME;
  if (home) return { config: resolve(home), state: resolve(home) };
  return {
    config: getXdgDirectory('XDG_CONFIG_HOME', '.config'),
    state: getXdgDirectory('XDG_STATE_HOME', '.local/state'),
  };
}

/** Resolves a `path` from a file in `directory`. It may be absolute, start with `~`, or be relative to `directory`. */
export function resolveConfigPath(directory: string, path: string): string {
  return resolve(directory, path.replace(/^~(?=\/|$)/, homedir));
}
