import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigError, getErrorCode, getErrorMessage } from './error.ts';
import { isSameName } from './names.ts';

/** Enough for about 20,000 connections. */
const MAX_FILE_BYTES = 2 * 1024 * 1024;

export interface YamlFile {
  name: string;
  file: string;
}

/** Throws if `directory` exists but cannot be listed, because it may contain a stricter rule. */
function listDirectoryEntries(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch (error) {
    if (getErrorCode(error) === 'ENOENT') return [];
    throw new ConfigError({ file: directory }, `cannot be read (${getErrorMessage(error)}).`);
  }
}

export const listYamlFiles = (directory: string): YamlFile[] =>
  listDirectoryEntries(directory).flatMap((entry) => {
    const name = /^([^.].*)\.ya?ml$/i.exec(entry)?.[1];
    return name ? [{ name, file: join(directory, entry) }] : [];
  });

const findPathsByName = (directory: string, name: string) =>
  listDirectoryEntries(directory).flatMap((entry) => (isSameName(entry, name) ? join(directory, entry) : []));

/** Lists the YAML files in `root`/profiles/`kind`, matching those two directory names case-insensitively. */
export const listProfileFiles = (root: string, kind: string): YamlFile[] =>
  findPathsByName(root, 'profiles')
    .flatMap((profiles) => findPathsByName(profiles, kind))
    .flatMap(listYamlFiles);

/** Finds `name`.yaml or `name`.yml case-insensitively, so that a rule is never ignored because of its file name. */
export function findFileByName(files: YamlFile[], name: string): string | undefined {
  const [first, second] = files.filter((file) => isSameName(file.name, name));
  if (first && second) throw new ConfigError(first, `${second.file} has the same name. Keep one of them.`);
  return first?.file;
}

export const findYamlFile = (directory: string, name: string): string | undefined =>
  findFileByName(listYamlFiles(directory), name);

export function readTextFile(file: string): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > MAX_FILE_BYTES) throw new Error(`it has ${stats.size} bytes, which exceeds the limit of 2 MiB`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const isInvalidEncoding = getErrorCode(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA';
    throw new ConfigError(
      { file },
      isInvalidEncoding ? 'is not UTF-8. Save it as UTF-8.' : `cannot be read (${getErrorMessage(error)}).`,
    );
  }
}
