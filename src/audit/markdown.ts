// Logged text goes into Markdown only as code, where it cannot become a link, an image, a mention or a heading.
import { escapeNonPrintable } from '../shell/non-printable.ts';
import { escapeToSingleLine } from './entry-formatting.ts';

function buildFence(text: string, minLength: number): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((maxLength, run) => Math.max(maxLength, run.length), 0);
  return '`'.repeat(Math.max(minLength, longestRun + 1));
}

export function formatCodeSpan(text: string): string {
  const fence = buildFence(text, 1);
  const padding = /^$|^[` ]|[` ]$/.test(text) ? ' ' : '';
  return fence + padding + escapeToSingleLine(text) + padding + fence;
}

export function formatCodeBlock(text: string): string {
  const fence = buildFence(text, 3);
  return `${fence}\n${escapeNonPrintable(text)}\n${fence}`;
}
