import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { ConfigError, getErrorCode, getErrorMessage } from '../config/error.ts';
import { readTextFile } from '../config/files.ts';
import { parseRunbook } from './parse.ts';
import type { Runbook } from './runbook.ts';

const MAX_RUNBOOK_CHARACTERS = 100_000;
const MAX_RUNBOOK_FILES = 1000;

type RunbookDirectories = { directory: string; sharedDirectory?: string };

export interface RunbookEntry {
  runbook: Runbook;
  source: 'own' | 'team' | 'shipped';
  file: string;
}

export const isMarkdownFile = (file: string) => /\.(md|markdown)$/i.test(file);

export function readRunbook(file: string): Runbook {
  const text = readTextFile(file);
  if (text.length > MAX_RUNBOOK_CHARACTERS)
    throw new ConfigError({ file }, `is over ${MAX_RUNBOOK_CHARACTERS} characters long.`);
  return parseRunbook(text, file);
}

async function listMarkdownFiles(directory: string): Promise<string[]> {
  const entries = await readdir(directory, { recursive: true }).catch((error) => {
    if (getErrorCode(error) === 'ENOENT') return [];
    throw new ConfigError({ file: directory }, `cannot be read (${getErrorMessage(error)}).`);
  });
  const files = entries.filter((entry) => isMarkdownFile(entry) && !/(^|\/)(\.|(readme|index)\.\w+$)/i.test(entry));
  if (files.length > MAX_RUNBOOK_FILES)
    throw new ConfigError({ file: directory }, `holds more than ${MAX_RUNBOOK_FILES} runbooks.`);
  return files.sort();
}

/** Lists the user's runbook files, then the team's, then the built-in ones, without reading them. */
export async function listRunbookFiles(config: RunbookDirectories, product = join(__dirname, '..')) {
  const files: (Omit<RunbookEntry, 'runbook'> & { name: string })[] = [];
  const problems: string[] = [];
  const roots = [
    ['own', config.directory],
    ['team', config.sharedDirectory],
    ['shipped', product],
  ] as const;
  for (const [source, root] of roots) {
    if (!root) continue;
    const directory = join(root, 'runbooks');
    const entries = await listMarkdownFiles(directory).catch((error) => void problems.push(getErrorMessage(error)));
    for (const entry of entries ?? [])
      files.push({ name: entry.replace(/\.\w+$/, ''), source, file: join(directory, entry) });
  }
  return { files, problems };
}

/** A name shadows the same name in a later source. An invalid file shadows nothing. */
export async function loadRunbooks(
  config: RunbookDirectories,
  product?: string,
): Promise<{ runbooks: RunbookEntry[]; problems: string[] }> {
  const { files, problems } = await listRunbookFiles(config, product);
  const runbooks = new Map<string, RunbookEntry>();
  for (const { name, source, file } of files) {
    const key = name.toLowerCase();
    try {
      if (!runbooks.has(key)) runbooks.set(key, { runbook: { ...readRunbook(file), name }, source, file });
    } catch (error) {
      problems.push(getErrorMessage(error));
    }
    // Keys are echoed between files.
    await setImmediate();
  }
  return { runbooks: [...runbooks.values()], problems };
}
