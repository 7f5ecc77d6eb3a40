import { createInterface } from 'node:readline/promises';
import { text } from 'node:stream/consumers';

/** With no output stream, readline edits the line without showing it. */
async function readHiddenLine(prompt: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(prompt);
  try {
    for await (const line of terminal) return line;
    return '';
  } finally {
    terminal.close();
    process.stderr.write('\n');
  }
}

/** A key is never an argument, which other users could read in the process list. */
export async function promptForKey(provider: string): Promise<string> {
  const key = (
    await (process.stdin.isTTY ? readHiddenLine(`Key for ${provider} (not shown): `) : text(process.stdin))
  ).trim();
  if (!key) throw new Error('No key was given, so nothing was saved.');
  if (!/^[!-~]+$/.test(key))
    throw new Error('That is not a key: it contains whitespace or a character outside printable ASCII.');
  return key;
}
