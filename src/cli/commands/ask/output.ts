import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import type { AskProposal } from './proposal.ts';

/** A partial placeholder or surrogate pair at the end of a chunk, which is buffered until it is complete. */
const INCOMPLETE_SUFFIX_PATTERN = /(\[[\w:#-]{0,64}|[\ud800-\udbff])$/;

/** Prints a streamed note incrementally. Output cannot be retracted, so a restarted note begins on a new line. */
export class NotePrinter {
  readonly #restorePlaceholders: (text: string) => string;
  #printedText = '';

  constructor(restore: (text: string) => string) {
    this.#restorePlaceholders = restore;
  }

  #printNote(note: string): void {
    const text = escapeNonPrintable(this.#restorePlaceholders(note).replaceAll('\r\n', '\n').trim());
    if (this.#printedText.startsWith(text)) return;
    process.stdout.write(text.startsWith(this.#printedText) ? text.slice(this.#printedText.length) : `\n${text}`);
    this.#printedText = text;
  }

  printPartialNote(soFar: string): void {
    this.#printNote(soFar.replace(INCOMPLETE_SUFFIX_PATTERN, ''));
  }

  finishNote(note = ''): void {
    this.#printNote(note);
    if (this.#printedText) process.stdout.write('\n');
    this.#printedText = '';
  }
}

export function formatProposal({ command, tier, effects, warnings, denial, check, undo }: AskProposal): string {
  const rows = (label: string, texts: (string | undefined)[]) =>
    texts.flatMap((text) =>
      text ? `${label.padEnd(9)}${escapeNonPrintable(text).replaceAll('\n', '\n         ')}\n` : [],
    );
  return [
    `\nProposed, not run (${tier === 'read-only' ? tier : `${tier} risk`}):\n`,
    ...rows('command', [command]),
    ...rows('affects', effects),
    ...rows('warning', warnings),
    ...rows('check', [check]),
    ...rows('undo', [undo]),
    ...rows('denied', [denial]),
  ].join('');
}

/** JSON escapes only the C0 controls, and a terminal obeys others too. */
export function stringifyAsciiJson(value: unknown): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, 2).replace(/[\x7f-\uffff]/g, escaped);
}
