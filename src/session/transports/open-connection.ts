import { resolve } from 'node:path';
import type { Config } from '../../config/config.ts';
import { buildUnsavedHostKey, type Connection, sshSchema } from '../../config/connection.ts';
import { LOCAL_CONNECTION } from '../../config/local-connection-name.ts';
import { findEntryByName, isSameName } from '../../config/names.ts';
import { formatDestination, parseDestination } from './destination.ts';
import { resolveClientCommand } from './external-clients.ts';
import { buildSshArguments, resolveHostname } from './openssh.ts';
import { findProgram } from './programs.ts';
import { openRdp } from './rdp.ts';
import { openSsh, type RemoteFileReader } from './ssh/client.ts';
import { resolveSshRoute } from './ssh/route.ts';
import { listSshAliases } from './ssh-aliases.ts';
import type { TerminalSize, Transport } from './transport.ts';

export interface ConnectRequest {
  /** A saved connection, an OpenSSH alias or [user@]host[:port]. */
  name: string;
  /** As for `ssh -F`. */
  sshConfigFile?: string;
  /** As for `ssh -J`. */
  jump?: string;
}

export interface OpenConnection {
  transport: Transport;
  label: string;
  /** The scope by which its policy is resolved and its AI toggle is stored. */
  connection: string;
  /** The program and arguments that were started, unless that is the user's shell or the built-in SSH client. */
  argv?: readonly string[];
  unencrypted: boolean;
  startsInShell: boolean;
  /** The credentials read or typed so far, for the redactor. */
  secrets: () => string[];
  /** Reads from the endpoint as the user who logged in. Rejects a file that is longer than `maxBytes`. */
  readFile?: RemoteFileReader;
}

export type RemoteConnection = Exclude<Connection, { type: 'local' }>;

function applyRequestOverrides(
  saved: RemoteConnection,
  { name, sshConfigFile, jump }: ConnectRequest,
): RemoteConnection {
  if (sshConfigFile === undefined && jump === undefined) return saved;
  const jumps = jump === undefined ? {} : { jump: jump.split(',') };
  if (saved.type === 'openssh')
    return { ...saved, ...jumps, ...(sshConfigFile && { sshConfig: resolve(sshConfigFile) }) };
  if (saved.type === 'ssh' && sshConfigFile === undefined) return { ...saved, ...jumps };
  throw new Error(
    `${name} is a saved connection of type ${saved.type}, which takes no ${sshConfigFile ? '-F' : '-J'}.`,
  );
}

/** What a request leads to. An unsaved host goes through the system's ssh, or through ssh2 where there is none. */
export async function findConnection(config: Config, request: ConnectRequest) {
  const [name, saved] = findEntryByName(config.connections, request.name) ?? [request.name];
  if (saved?.type === LOCAL_CONNECTION || isSameName(name, LOCAL_CONNECTION))
    throw new Error('"local" is your own shell. Run opspilot with no arguments.');
  if (saved) return { label: name, key: name, remote: applyRequestOverrides(saved, request) };
  const plain = sshSchema.parse(parseDestination(name));
  const useSystem = request.sshConfigFile !== undefined || findProgram('ssh');
  const remote = applyRequestOverrides(useSystem ? { ...plain, type: 'openssh' } : plain, request);
  const hostname = remote.type === 'openssh' ? await resolveHostname(buildSshArguments(config, remote)) : plain.host;
  const key = buildUnsavedHostKey(plain.host, hostname);
  // `root@web-01` must not inherit the AI toggle of a connection that is only named like that host.
  return {
    label: name,
    key: key === LOCAL_CONNECTION || findEntryByName(config.connections, key) ? `${key}/${key}` : key,
    remote,
  };
}

async function startTransport(config: Config, name: string, remote: RemoteConnection, size: TerminalSize) {
  if (remote.type === 'ssh') return openSsh(resolveSshRoute(config, name, remote), size);
  if (remote.type === 'rdp') return openRdp(name, remote);
  const { file, args } = resolveClientCommand(config, remote);
  const { spawnPty } = await import('./pty.ts');
  return { transport: spawnPty(file, args, size), argv: [file, ...args], secrets: () => [] };
}

/**
 * Throws errors that are known immediately, such as a missing client. Later errors are printed in the transport's
 * stream.
 */
export async function openConnection(
  config: Config,
  request: ConnectRequest,
  size: TerminalSize,
): Promise<OpenConnection> {
  const { label, key, remote } = await findConnection(config, request);
  return {
    ...(await startTransport(config, label, remote, size)),
    label,
    connection: key,
    unencrypted: isUnencrypted(remote),
    startsInShell: remote.shell,
  };
}

const isUnencrypted = ({ type }: Connection) => type === 'telnet' || type === 'rsh';

/** A short description of a connection's destination. */
export function describeConnection(connection: Connection): string {
  if (connection.type === LOCAL_CONNECTION) return 'this machine';
  if (connection.type === 'serial') return `${connection.device} at ${connection.baud} baud`;
  if (connection.type === 'command') return connection.command.join(' ');
  const via = 'jump' in connection && connection.jump.length > 0 ? ` via ${connection.jump.join(', ')}` : '';
  return `${formatDestination(connection)}${via}${isUnencrypted(connection) ? ' (unencrypted)' : ''}`;
}

/** For a picker: the saved connections, then the aliases of the OpenSSH configuration. */
export async function listConnectionChoices(
  config: Config,
  sshConfigFile?: string,
): Promise<{ name: string; detail: string }[]> {
  const saved = Object.entries(config.connections).filter(([name]) => name !== LOCAL_CONNECTION);
  const taken = new Set([LOCAL_CONNECTION, ...saved.map(([name]) => name.toLowerCase())]);
  const aliases = (await listSshAliases(sshConfigFile)).filter(({ name }) => !taken.has(name.toLowerCase()));
  return [
    ...saved.map(([name, connection]) => ({
      name,
      detail: [
        `${connection.type} ${describeConnection(connection)}`,
        connection.group,
        connection.environment,
        connection.description,
      ]
        .filter(Boolean)
        .join(' · '),
    })),
    ...aliases.map(({ name, hostname = name, user }) => ({
      name,
      detail: `openssh ${formatDestination({ host: hostname, user })}`,
    })),
  ];
}
