import { statSync } from 'node:fs';
import { loadConfig } from '../../../config/config.ts';
import { formatSuggestion, isSameName } from '../../../config/names.ts';
import { isMarkdownFile, listRunbookFiles, loadRunbooks, readRunbook } from '../../../runbooks/loader.ts';
import type { Runbook } from '../../../runbooks/runbook.ts';
import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import { formatTable, printResult } from '../../output-format.ts';

export async function listRunbooks(options: { json?: boolean }): Promise<void> {
  const { runbooks, problems } = await loadRunbooks(loadConfig());
  const rows = runbooks.map(({ runbook: { name, title, steps }, source, file }) => {
    return { name, title, steps: steps.length, source, file };
  });
  printResult(options, rows, () =>
    formatTable([
      ['NAME', 'STEPS', 'FROM', 'TITLE'],
      ...rows.map(({ name, steps, source, title }) => [name, String(steps), source, title]),
    ]),
  );
  for (const problem of problems) process.stderr.write(`opspilot: ${problem}\n`);
  if (problems.length > 0) process.exitCode = 2;
}

export async function findRunbook(nameOrPath: string): Promise<Runbook> {
  if (isMarkdownFile(nameOrPath) || statSync(nameOrPath, { throwIfNoEntry: false })?.isFile())
    return readRunbook(nameOrPath);
  const { files } = await listRunbookFiles(loadConfig());
  const entry = files.find(({ name }) => isSameName(name, nameOrPath));
  if (entry) return { ...readRunbook(entry.file), name: entry.name };
  const names = [...new Set(files.map(({ name }) => name))];
  throw new Error(
    `no file or runbook is named "${escapeNonPrintable(nameOrPath)}". ${formatSuggestion(nameOrPath, names)}`,
  );
}
