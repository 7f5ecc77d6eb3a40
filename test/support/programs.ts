import { accessSync, constants } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { describe } from 'vitest';

/** The full path of a program on PATH, if it is there. */
export function findExecutable(program) {
  return process.env.PATH.split(delimiter)
    .map((directory) => resolve(directory, program))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** Stands among the programs of a suite that must run as root. */
export const REQUIRES_ROOT = 'root';

/** A suite that needs programs. Without them it is skipped by name, or fails where CI forbids skips. */
export function describeWithPrograms(programs, name, suite) {
  const missing = programs.filter((program) =>
    program === REQUIRES_ROOT ? process.getuid() !== 0 : !findExecutable(program),
  );
  if (missing.length === 0) return describe(name, suite);
  const reason = `"${name}" needs ${missing.join(' and ')}`;
  if (process.env.OPSPILOT_TEST_NO_SKIPS) throw new Error(reason);
  process.stderr.write(`Skipped: ${reason}\n`);
  return describe.skip(name, suite);
}
