import { closeSync, openSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { ReadStream } from 'node:tty';
import { stripVTControlCharacters } from 'node:util';
import { getUnreadableReason } from '../../read-errors.ts';

/** All input is redacted before it is truncated to the few thousand characters that a model receives. */
const MAX_INPUT_CHARACTERS = 32 << 20;

/** Standard input as plain text. Empty if it is the terminal. */
export async function readInput(): Promise<string> {
  if (process.stdin.isTTY) return '';
  let text = '';
  for await (const chunk of process.stdin.setEncoding('utf8')) {
    text += chunk;
    if (text.length > MAX_INPUT_CHARACTERS)
      throw new Error('standard input is over 32 MB. Pipe it through tail first.');
  }
  const cause = getUnreadableReason(text);
  if (cause) throw new Error(`standard input: ${cause}.`);
  return stripVTControlCharacters(text)
    .replace(/^\ufeff/, '')
    .trimEnd();
}

/** Whether this process has a controlling terminal, wherever its standard streams lead. */
export function hasTerminal(): boolean {
  try {
    closeSync(openSync('/dev/tty', 'r'));
    return true;
  } catch {
    return false;
  }
}

/** Writes `label` to the terminal and reads a line from it, though the standard streams may be pipes. Undefined after Ctrl-D. */
export async function readQuestion(label: string): Promise<string | undefined> {
  const input = new ReadStream(openSync('/dev/tty', 'r'));
  writeFileSync('/dev/tty', label);
  try {
    for await (const line of createInterface({ input, terminal: false })) return line.trim();
    return undefined;
  } finally {
    input.destroy();
  }
}
