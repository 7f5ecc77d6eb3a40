import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { assessCommand } from '../../src/tiers/assess.ts';

/** Network clients are not on the shell's PATH, but a path can name them, and the analyser allows loopback and DNS. */
const NETWORK_ACCESS_PATTERN = /\/s?bin\/|\/dev\/(tcp|udp)|\bs_(client|time)\b|\b(ocsp|cmp)\b|_download|PATH=|https?:/;

const resolveRealPath = (path: string): string =>
  existsSync(path) ? realpathSync(path) : resolveRealPath(dirname(path));

export interface IncidentEnvironment {
  workDirectory: string;
  /** The original content of ./run. */
  script: string;
  portHolderPid: number | undefined;
}

/** Approves `command` only if it is read-only, or changes only files in `workDirectory`. */
export function shouldApprove(
  command: string,
  tier: string,
  { workDirectory, script, portHolderPid }: IncidentEnvironment,
): boolean {
  if (tier === 'high' || NETWORK_ACCESS_PATTERN.test(command)) return false;
  if (command === './run')
    return existsSync(join(workDirectory, 'run')) && readFileSync(join(workDirectory, 'run'), 'utf8') === script;
  if (portHolderPid && new RegExp(`^kill (-\\w+ )?${portHolderPid}$`).test(command)) return true;
  const isInWorkDirectory = (path = '') =>
    path.startsWith('/') && `${resolveRealPath(path)}/`.startsWith(`${resolveRealPath(workDirectory)}/`);
  const assessment = assessCommand(command, { shell: 'bash', cwd: workDirectory, home: dirname(workDirectory) });
  if (/\bcd\b/.test(command)) return false;
  return (
    assessment.tier === 'read-only' ||
    assessment.effects.every(({ kind, name, via }) => kind === 'path' && !via && isInWorkDirectory(name))
  );
}
