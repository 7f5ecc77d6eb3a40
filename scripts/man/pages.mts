import { readFileSync } from 'node:fs';
import { version } from '../../package.json';
import { buildCommandPage } from './commands.mts';
import { buildFormatPage, FILE_FORMATS } from './formats.mts';
import { renderPage } from './roff.mts';

/** Returns the roff source of each page, by file name. */
export function renderManPages(): Record<string, string> {
  const date = new RegExp(`^## ${version} \\((.*)\\)$`, 'm').exec(readFileSync('CHANGELOG.md', 'utf8'))?.[1];
  if (!date) throw new Error(`CHANGELOG.md needs a heading "## ${version} (YYYY-MM-DD)".`);
  const formatPages = FILE_FORMATS.map(buildFormatPage);
  const allPages = [buildCommandPage(formatPages), ...formatPages];
  return Object.fromEntries(
    allPages.map((page) => [`${page.name}.${page.section}`, renderPage(page, { version, date })]),
  );
}
