// Reads OpenSSH client configuration without running anything: `ssh -G` would run every `Match exec`.
import { dirname, resolve } from 'node:path';
import type { FileReader } from './file-reader.ts';

/** OpenSSH's own limit. */
const MAX_INCLUDE_DEPTH = 16;
const SYSTEM_CONFIG_PATH = '/etc/ssh/ssh_config';

export interface SshConfigSection {
  /** The words of its Host or Match line. */
  keyword: 'host' | 'match';
  patterns: string[];
  /** The first value of each option, by its keyword in lower case. */
  options: Map<string, string>;
}

export interface SshConfig {
  sections: SshConfigSection[];
  /** A file that could not be read. */
  unreadablePath?: string;
}

export const splitSshArguments = (text: string): string[] =>
  (text.replace(/(^|\s)#.*/, '').match(/"[^"]*"|\S+/g) ?? []).map((word) => word.replaceAll('"', ''));

/** Reads `explicitPath`, as `ssh -F` does, or else the files of the user at `home` and of the system. */
export function readSshConfig(files: FileReader, home: string, explicitPath?: string): SshConfig {
  const config: SshConfig = { sections: [] };

  function readSections(
    path: string,
    baseDirectory: string,
    outer: Omit<SshConfigSection, 'options'>,
    parents: string[],
  ) {
    if (parents.includes(path) || parents.length > MAX_INCLUDE_DEPTH) return;
    const startSection = ({ keyword, patterns }: typeof outer): SshConfigSection => {
      const section = { keyword, patterns, options: new Map() };
      config.sections.push(section);
      return section;
    };
    const text = files.readFile(path);
    if (text === undefined) config.unreadablePath ??= path;
    let section = startSection(outer);
    for (const line of text?.split('\n') ?? []) {
      const [, name = '', value = ''] = /^(\w+)[\s=]*(.*)/.exec(line.trim()) ?? [];
      const keyword = name.toLowerCase();
      if (keyword === 'host' || keyword === 'match')
        section = startSection({ keyword, patterns: splitSshArguments(value) });
      else if (keyword === 'include') {
        for (const word of splitSshArguments(value)) {
          const pattern = resolve(
            baseDirectory,
            word.replace(/^~(?=\/)/, () => home),
          );
          const paths = /[%$]/.test(word) ? undefined : files.expandGlob(pattern);
          if (!paths) config.unreadablePath ??= pattern;
          for (const included of paths ?? []) readSections(included, baseDirectory, section, [...parents, path]);
        }
        section = startSection(section);
      } else if (keyword && !section.options.has(keyword)) section.options.set(keyword, value);
    }
  }

  const everyHost = { keyword: 'host' as const, patterns: ['*'] };
  readSections(explicitPath ?? `${home}/.ssh/config`, `${home}/.ssh`, everyHost, []);
  if (explicitPath === undefined) readSections(SYSTEM_CONFIG_PATH, dirname(SYSTEM_CONFIG_PATH), everyHost, []);
  return config;
}

/** Returns the names on a section's Host line that are not patterns. */
export function listLiteralNames({ keyword, patterns }: SshConfigSection): string[] {
  return keyword === 'host' ? patterns.filter((word) => !/[*?!]|^-|^$/.test(word)) : [];
}

/** Splits ssh's `args` at its destination. `host` is without its user, and `command` is empty for a login. */
export function splitSshDestination(args: readonly string[]): { options: string[]; host?: string; command: string[] } {
  let index = 0;
  while (args[index]?.startsWith('-'))
    index += /^-[^BbcDEeFIiJLlMmOoPpQRSWw]*[BbcDEeFIiJLlMmOoPpQRSWw]$/.test(args[index] ?? '') ? 2 : 1;
  return { options: args.slice(0, index), host: args[index]?.replace(/^.*@/, ''), command: args.slice(index + 1) };
}
