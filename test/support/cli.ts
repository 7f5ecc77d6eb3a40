import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const OPSPILOT_PATH = fileURLToPath(new URL('../../bin/opspilot', import.meta.url));

/** A directory holding `files` (relative path to content), removed when the test ends. */
export function createTempDirectory(files = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'op-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
  return directory;
}

/** Runs a subcommand of the built program, with `home` as both HOME and OPSPILOT_HOME. */
export function runOpspilot(args, { input = '', home = createTempDirectory(), env = {} } = {}) {
  return spawnSync(process.execPath, [OPSPILOT_PATH, ...args], {
    input,
    cwd: home,
    encoding: 'utf8',
    maxBuffer: 1 << 28,
    env: { PATH: process.env.PATH, HOME: home, OPSPILOT_HOME: home, ...env },
  });
}

/** The text of a configuration file. JSON is YAML too. */
export const toConfigYaml = (value) => JSON.stringify({ version: 1, ...value });
