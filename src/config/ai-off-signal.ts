// Tells running processes that AI was turned off. The stored switch cannot: it may have been off already, under a
// process that was started with --ai.
import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getAppDirectories } from './directories.ts';
import { LOCAL_FILES } from './file-reader.ts';

/** Its modification time changes with every signal. */
export const getAiOffDirectory = (): string => join(getAppDirectories().state, 'ai-off');

const getTokenPath = (connection: string) =>
  join(getAiOffDirectory(), createHash('sha256').update(connection.toLowerCase()).digest('hex'));

/** Returns a value that changes each time AI is turned off for `connection`. */
export const readAiOffToken = (connection: string): string => LOCAL_FILES.readFile(getTokenPath(connection)) ?? '';

/** The token changes before this returns, so that turning AI on again reads the new one. */
export async function publishAiOff(connection: string): Promise<void> {
  const token = randomUUID();
  const temporaryPath = join(getAiOffDirectory(), token);
  mkdirSync(getAiOffDirectory(), { recursive: true, mode: 0o700 });
  writeFileSync(temporaryPath, token, { mode: 0o600 });
  renameSync(temporaryPath, getTokenPath(connection));
}
