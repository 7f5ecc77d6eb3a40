// The only ways in which terminal text leaves memory. Each starts with the user asking for it (rule 7).
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { resolveConfigPath } from '../config/directories.ts';
import { getErrorCode } from '../config/error.ts';
import { formatPlainText, readRows } from '../session/emulator/buffer-text.ts';
import type { Tab } from './tab.ts';

/** Returns the whole scrollback. When it is redacted, each command is the redaction context of its output. */
export async function exportScrollback({ session, controller }: Tab, redact: boolean): Promise<string> {
  const { markers, normalBuffer } = session.emulator;
  const starts = session.commandHistory.blocks
    .map((block) => ({ block, line: Math.max(markers.getRow(block.startMarker), 0) }))
    .flatMap(({ block, line }) => [
      { line, block },
      ...(block.endMarker ? [{ line: Math.max(markers.getRow(block.endMarker), line), block: undefined }] : []),
    ]);
  const cuts = [{ line: 0, block: undefined }, ...starts];
  let reached = 0;
  const pieces = cuts.flatMap(({ block }, index) => {
    const from = reached;
    reached = Math.max(from, cuts[index + 1]?.line ?? normalBuffer.lines.length);
    const rows = readRows(normalBuffer, from, reached);
    return rows.length > 0 ? [{ text: formatPlainText(rows), block }] : [];
  });
  if (session.emulator.isAlternateScreen) {
    pieces.push({
      text: formatPlainText(readRows(session.emulator.activeBuffer, 0, session.emulator.rows)),
      block: session.commandHistory.openBlock,
    });
  }
  if (!redact)
    return `${pieces
      .map(({ text }) => text)
      .join('\n')
      .trimEnd()}\n`;
  if (!controller) throw new Error('The redactor has not loaded yet.');
  return `${(await controller.context.redactForExport(pieces)).trimEnd()}\n`;
}

/** Never replaces a file. Returns its full path. */
export async function saveToNewFile(path: string, text: string): Promise<string> {
  const file = resolveConfigPath(process.cwd(), path);
  try {
    await writeFile(file, text, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    throw getErrorCode(error) === 'EEXIST' ? new Error(`${file} exists. Choose another name.`) : error;
  }
  return file;
}

/** Returns the output of `lp`. */
export async function sendToPrinter(text: string): Promise<string> {
  const lp = spawn('lp', ['-t', 'opspilot']);
  let message = '';
  for (const stream of [lp.stdout, lp.stderr]) stream.on('data', (chunk) => (message += chunk));
  lp.stdin.on('error', () => {}).end(text);
  const [status] = await once(lp, 'close').catch((error) => {
    throw getErrorCode(error) === 'ENOENT'
      ? new Error('lp is not installed. It comes with CUPS (cups-client).')
      : error;
  });
  if (status !== 0) throw new Error(message.trim() || `lp exited with status ${status}.`);
  return message.trim();
}
