import wrapAnsi from 'wrap-ansi';

/** mandoc asks for source lines of at most 80 bytes. */
const MAX_LINE_WIDTH = 76;
const ROFF_ESCAPES: Record<string, string> = {
  '\\': '\\e',
  '-': '\\-',
  "'": '\\(aq',
  '`': '\\(ga',
  '~': '\\(ti',
  '^': '\\(ha',
  '"': '\\(dq',
};

/** Escapes `text` so that what a reader copies from the rendered page equals `text`. */
const escapeRoff = (text: string) =>
  text.replace(/[\\'`~^"-]|[^\0-~]/gu, (character) => {
    const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    return ROFF_ESCAPES[character] ?? `\\[u${code}]`;
  });

const escapeControlLines = (lines: string) => lines.replace(/^\./gm, '\\&.');

export const formatBold = (text: string) => `\\fB${escapeRoff(text)}\\fR`;
export const formatItalic = (text: string) => `\\fI${escapeRoff(text)}\\fR`;
export const formatProse = (text: string) => escapeControlLines(wrapAnsi(escapeRoff(text), MAX_LINE_WIDTH));
export const toSentence = (text: string) =>
  text.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/([^.])$/, '$1.');

/** `term` must already be roff source. */
export const formatItem = (term: string, text: string) => `.TP\n${term}\n${formatProse(text)}`;
export const formatItems = (terms: Record<string, string>) =>
  Object.entries(terms).map(([term, text]) => formatItem(formatBold(term), text));
export const formatParagraphs = (...texts: string[]) => texts.map(formatProse).join('\n.PP\n');
export const formatExample = (text: string) => `.nf\n${escapeControlLines(escapeRoff(text))}\n.fi`;

export interface ManPage {
  name: string;
  section: 1 | 5;
  summary: string;
  sections: Record<string, string | string[]>;
}

export function renderPage(
  { name, section, summary, sections }: ManPage,
  release: { version: string; date: string },
): string {
  const heading = `.TH ${name.toUpperCase()} ${section} ${release.date} "opspilot ${release.version}"`;
  const body = Object.entries(sections).flatMap(([title, parts]) => [`.SH ${title}`, parts].flat());
  const preamble = [
    '.\\" Made by "npm run man". Do not edit.',
    heading,
    '.nh',
    '.ad l',
    '.SH NAME',
    formatProse(`${name} - ${summary}`),
  ];
  return `${[...preamble, ...body].join('\n')}\n`;
}
