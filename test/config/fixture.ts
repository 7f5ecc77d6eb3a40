import { loadConfig } from '../../src/config/config.ts';
import { createTempDirectory } from '../support/cli.ts';

/** Each value of `files` is a string, bytes, or an object to write as JSON, which is also valid YAML. */
export function createConfigDirectory(files = {}) {
  const toFileContent = (value) => (value.constructor === Object ? JSON.stringify(value, null, 1) : value);
  return createTempDirectory(
    Object.fromEntries(Object.entries(files).map(([name, value]) => [name, toFileContent(value)])),
  );
}

export const loadTestConfig = (files = {}, systemFiles = {}) =>
  loadConfig({ directory: createConfigDirectory(files), systemDirectory: createConfigDirectory(systemFiles) });
