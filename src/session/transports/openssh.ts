import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Config } from '../../config/config.ts';
import type { Connection } from '../../config/connection.ts';
import { resolveConfigPath } from '../../config/directories.ts';
import { findEntryByName } from '../../config/names.ts';
import { escapeNonPrintable } from '../../shell/non-printable.ts';
import { formatDestination } from './destination.ts';
import { requireProgram } from './programs.ts';

export type OpenSshConnection = Extract<Connection, { type: 'openssh' }>;

export const buildOptionArguments = (flag: string, value: string | number | undefined): string[] =>
  value === undefined || value === '' ? [] : [flag, String(value)];

/** Only what the connection sets is passed, so the user's OpenSSH configuration decides the rest. */
export function buildSshArguments(config: Config, { host, user, port, jump, sshConfig }: OpenSshConnection): string[] {
  const jumps = jump.map((written) => {
    const saved = findEntryByName(config.connections, written)?.[1];
    return saved && 'host' in saved ? formatDestination(saved) : written;
  });
  return [
    ...buildOptionArguments('-F', sshConfig && resolveConfigPath(config.directory, sshConfig)),
    ...buildOptionArguments('-J', jumps.join(',')),
    ...buildOptionArguments('-l', user),
    ...buildOptionArguments('-p', port),
    '--',
    host,
  ];
}

/** The host that ssh would reach with these arguments, after Include, Match and HostName. */
export async function resolveHostname(args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(requireProgram('ssh'), ['-G', ...args]).catch((error) => {
    throw new Error(
      `ssh: ${escapeNonPrintable(
        String(error.stderr || error.message)
          .replaceAll('\r', '')
          .trim(),
      )}`,
    );
  });
  return /^hostname (.+)$/m.exec(stdout)?.[1] ?? args.at(-1) ?? '';
}
