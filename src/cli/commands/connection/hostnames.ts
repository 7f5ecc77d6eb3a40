// Policy resolution needs the host behind an alias but does not run ssh, so the host is saved with the connection.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Config } from '../../../config/config.ts';
import type { Connection } from '../../../config/connection.ts';
import { isSameName } from '../../../config/names.ts';
import type { ConfigPatch } from '../../../config/patch.ts';
import { buildOptionArguments, buildSshArguments, resolveHostname } from '../../../session/transports/openssh.ts';
import { requireProgram } from '../../../session/transports/programs.ts';

/** Lookups run in parallel, because `Match exec` or host name canonicalization can block each one. */
const MAX_LOOKUP_PROCESSES = 8;

/** Spawning a process from Node costs as much as `ssh -G` itself. Spawning it from a shell costs almost nothing. */
const LOOKUP_SCRIPT = 'while read -r host; do "$@" "$host" </dev/null 2>/dev/null || exit 0; done';

const buildHostnamePatch = (host: string, hostnames: string[], hostname: string): ConfigPatch =>
  [host, ...hostnames].some((name) => isSameName(name, hostname)) ? {} : { hostnames: [...hostnames, hostname] };

export async function resolveConnectionHostnames(config: Config, connection: Connection): Promise<ConfigPatch> {
  if (connection.type !== 'openssh') return {};
  return buildHostnamePatch(
    connection.host,
    connection.hostnames,
    await resolveHostname(buildSshArguments(config, connection)),
  );
}

/** Batch form of `resolveConnectionHostnames`, for `aliases` that have no saved host names. */
export async function resolveAliasHostnames(aliases: string[], sshConfig?: string): Promise<Map<string, ConfigPatch>> {
  const sshOptions = [...buildOptionArguments('-F', sshConfig), '--'];
  const patches = new Map<string, ConfigPatch>();
  const resolveBatch = async (batch: string[]) => {
    const args = ['-c', LOOKUP_SCRIPT, 'sh', requireProgram('ssh'), '-G', ...sshOptions];
    const lookupProcess = promisify(execFile)('/bin/sh', args, { maxBuffer: Infinity });
    lookupProcess.child.stdin?.on('error', () => {}).end(`${batch.join('\n')}\n`);
    const hostnames = (await lookupProcess).stdout.match(/(?<=^hostname ).+/gm) ?? [];
    for (const [index, alias] of batch.entries()) {
      // The script exits at the first failure. Repeating that lookup throws its error.
      const hostname = hostnames[index] ?? (await resolveHostname([...sshOptions, alias]));
      patches.set(alias, buildHostnamePatch(alias, [], hostname));
    }
  };
  const batches = aliases
    .slice(0, MAX_LOOKUP_PROCESSES)
    .map((_, batchIndex) => aliases.filter((_, index) => index % MAX_LOOKUP_PROCESSES === batchIndex));
  await Promise.all(batches.map(resolveBatch));
  return patches;
}
