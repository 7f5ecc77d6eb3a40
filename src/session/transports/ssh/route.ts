import { userInfo } from 'node:os';
import type { Config } from '../../../config/config.ts';
import { type SshConnection, sshSchema } from '../../../config/connection.ts';
import { resolveConfigPath } from '../../../config/directories.ts';
import { ConfigError } from '../../../config/error.ts';
import { findEntryByName } from '../../../config/names.ts';
import { parseDestination } from '../destination.ts';
import type { SshHop } from './messages.ts';

function createHop(config: Config, name: string, connection: SshConnection): SshHop {
  const absolute = (path?: string) => path && resolveConfigPath(config.directory, path);
  return {
    ...connection,
    name,
    user: connection.user ?? userInfo().username,
    port: connection.port ?? 22,
    identityFile: absolute(connection.identityFile),
    knownHosts: absolute(connection.knownHosts),
  };
}

/** The servers to log in to, in order. As in OpenSSH, only the first jump host brings its own jumps. */
export function resolveSshRoute(
  config: Config,
  name: string,
  connection: SshConnection,
  within: string[] = [],
): SshHop[] {
  const refuse = (cause: string) =>
    new ConfigError(config.getPosition('connections', name, 'jump'), `${name}: ${cause}`);
  if (within.includes(name)) throw refuse(`its jump hosts go round in a circle (${[...within, name].join(', ')}).`);
  const jumps = connection.jump.flatMap((written, index) => {
    // A jump host that is only an address is offered the same key file, and never the destination's password.
    const { identityFile, knownHosts, agent, keepAlive } = connection;
    const [jumpName, jump] = findEntryByName(config.connections, written) ?? [
      written,
      sshSchema.parse({ ...parseDestination(written), identityFile, knownHosts, agent, keepAlive }),
    ];
    if (jump.type !== 'ssh') {
      throw refuse(`the jump host ${jumpName} is of type ${jump.type}. Both must be ssh, or both openssh.`);
    }
    return index === 0
      ? resolveSshRoute(config, jumpName, jump, [...within, name])
      : [createHop(config, jumpName, jump)];
  });
  return [...jumps, createHop(config, name, connection)];
}
