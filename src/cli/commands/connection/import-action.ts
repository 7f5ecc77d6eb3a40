import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { loadConfig } from '../../../config/config.ts';
import { connectionsFileSchema } from '../../../config/connection.ts';
import { editConfigFile } from '../../../config/edit.ts';
import { LOCAL_CONNECTION } from '../../../config/local-connection-name.ts';
import { matchesPattern } from '../../../config/patterns.ts';
import { validateReferences } from '../../../config/reference-validation.ts';
import { listSshAliases } from '../../../session/transports/ssh-aliases.ts';
import { formatTable, printResult } from '../../output-format.ts';
import { resolveAliasHostnames } from './hostnames.ts';

interface ConnectionImportOptions {
  sshConfig?: string;
  group?: string;
  environment?: string;
  dryRun?: boolean;
  json?: boolean;
}

/** Saves each alias by name only, so that the system's ssh and its configuration still decide how to connect. */
export async function importConnections(patterns: string[], options: ConnectionImportOptions): Promise<void> {
  const config = loadConfig();
  const { group, environment } = options;
  const [referenceError] = validateReferences(config, options);
  if (referenceError) throw new Error(referenceError);
  const sshConfig = options.sshConfig && resolve(options.sshConfig);
  if (sshConfig && statSync(sshConfig, { throwIfNoEntry: false })?.isDirectory() !== false)
    throw new Error(`${sshConfig}: no such file.`);
  const isRequested = (name: string) =>
    patterns.length === 0 || patterns.some((pattern) => matchesPattern(pattern, name));
  const usedNames = new Set([LOCAL_CONNECTION, ...Object.keys(config.connections).map((name) => name.toLowerCase())]);
  const buildFields = (host: string) => ({ type: 'openssh', host, sshConfig, group, environment });
  const newNames: string[] = [];
  const results: { name: string; result: string }[] = [];
  for (const { name } of (await listSshAliases(sshConfig)).filter((alias) => isRequested(alias.name))) {
    let result = options.dryRun ? 'would be saved' : 'saved';
    if (usedNames.has(name.toLowerCase())) result = 'skipped: the name is taken';
    else if (connectionsFileSchema.safeParse({ connections: { [name]: buildFields(name) } }).success)
      newNames.push(name);
    else result = 'skipped: not a valid name';
    usedNames.add(name.toLowerCase());
    results.push({ name, result });
  }
  if (!options.dryRun && newNames.length > 0) {
    const hostnames = await resolveAliasHostnames(newNames, sshConfig);
    await editConfigFile('connections', connectionsFileSchema, ({ connections }) => {
      const unsavedNames = newNames.filter((name) => !Object.hasOwn(connections, name));
      return {
        connections: Object.fromEntries(
          unsavedNames.map((name) => [name, { ...buildFields(name), ...hostnames.get(name) }]),
        ),
      };
    });
  }
  const emptyMessage = `No ${patterns.length > 0 ? 'matching ' : ''}hosts found in ${sshConfig ?? '~/.ssh/config'}.\n`;
  printResult(options, results, () => formatTable(results.map(({ name, result }) => [name, result])) || emptyMessage);
}
