import type { Config } from '../../config/config.ts';
import type { Connection } from '../../config/connection.ts';
import { resolveConfigPath } from '../../config/directories.ts';
import { DEFAULT_PORTS, formatDestination } from './destination.ts';
import { buildOptionArguments, buildSshArguments } from './openssh.ts';
import { requireProgram } from './programs.ts';

export type ExternalClientConnection = Exclude<Connection, { type: 'ssh' | 'rdp' | 'local' }>;

function buildClientArgv(config: Config, connection: ExternalClientConnection): string[] {
  switch (connection.type) {
    case 'openssh':
      return ['ssh', ...buildSshArguments(config, connection)];
    // With their escape keys off, no byte that is typed or approved can reach the client's own command prompt.
    case 'telnet':
      return [
        'telnet',
        '-E',
        '-8',
        ...buildOptionArguments('-l', connection.user),
        connection.host,
        String(connection.port ?? DEFAULT_PORTS.telnet),
      ];
    case 'serial':
      return [
        'picocom',
        '--quiet',
        '--no-escape',
        '--baud',
        String(connection.baud),
        resolveConfigPath('/dev', connection.device),
      ];
    // A terminal over the r-protocols is rlogin: rsh without a command only starts it.
    case 'rsh':
      return [
        'rlogin',
        ...buildOptionArguments('-l', connection.user),
        ...buildOptionArguments('-p', connection.port),
        connection.host,
      ];
    case 'mosh': {
      const ssh = connection.port ? [`--ssh=ssh -p ${connection.port}`] : [];
      return ['mosh', ...ssh, '--', formatDestination({ ...connection, port: undefined })];
    }
    case 'command':
      return connection.command.map((word, index) =>
        index === 0 && word.includes('/') ? resolveConfigPath(config.directory, word) : word,
      );
  }
}

/** The system's client for a connection. Throws, saying how to get it, if it is missing. */
export function resolveClientCommand(
  config: Config,
  connection: ExternalClientConnection,
): { file: string; args: string[] } {
  const [program = '', ...args] = buildClientArgv(config, connection);
  return { file: requireProgram(program), args };
}
