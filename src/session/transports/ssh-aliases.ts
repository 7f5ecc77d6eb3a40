import { homedir } from 'node:os';
import { LOCAL_FILES } from '../../config/file-reader.ts';
import { listLiteralNames, readSshConfig, splitSshArguments } from '../../config/ssh-config.ts';

export interface SshAlias {
  name: string;
  /** As written under its Host line, for display. Only `ssh -G` knows the final values. */
  hostname?: string;
  user?: string;
}

/** Returns the names on the Host lines of `configFile`, or of the user's and the system's configuration. */
export async function listSshAliases(configFile?: string): Promise<SshAlias[]> {
  const aliases = new Map<string, SshAlias>();
  for (const section of readSshConfig(LOCAL_FILES, homedir(), configFile).sections) {
    for (const name of listLiteralNames(section)) {
      const alias = aliases.get(name) ?? { name };
      aliases.set(name, alias);
      for (const keyword of ['hostname', 'user'] as const) {
        const [value] = splitSshArguments(section.options.get(keyword) ?? '');
        if (value !== undefined) alias[keyword] ??= value.replaceAll('%h', () => name);
      }
    }
  }
  return [...aliases.values()];
}
