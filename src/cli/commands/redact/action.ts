import { once } from 'node:events';
import { getSystemErrorMap } from 'node:util';
import { loadSelectedProfiles } from '../../../config/profile-selection.ts';
import { getRedactionPolicy } from '../../../redact/policy.ts';
import { Redactor } from '../../../redact/redactor.ts';
import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import { openInput } from './input.ts';
import type { RedactCommandOptions } from './options.ts';

/** More than a session keeps, because a dump can hold many secrets between two occurrences of one. About 40 MB. */
const MAX_KNOWN_SECRETS = 50_000;

async function writeStdout(text: string): Promise<void> {
  if (text && !process.stdout.write(text)) await once(process.stdout, 'drain');
}

/** Runs `action`, and names `file` in its error. */
async function runForFile<T>(file: string, action: () => Promise<T>): Promise<T> {
  return action().catch((error: NodeJS.ErrnoException) => {
    const cause = getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.message;
    throw new Error(`${file === '-' ? 'standard input' : escapeNonPrintable(file)}: ${cause}`);
  });
}

export async function redactFiles(files: string[], options: RedactCommandOptions): Promise<void> {
  const { profile, connection, command, local = false } = options;
  const policy = getRedactionPolicy(await loadSelectedProfiles('data', { profile, connection }), { local });
  const redactor = new Redactor(MAX_KNOWN_SECRETS);
  redactor.registerEnvironment(process.env);
  const sources = [];
  for (const file of files) {
    // A file's name is context too: nothing in ~/.vault-token says what it is.
    const stream = redactor.createStream(policy, { command: command ?? (file === '-' ? undefined : `cat ${file}`) });
    const input = await runForFile(file, async () => {
      const opened = openInput(file, stream);
      await opened.prescanChunks();
      return opened;
    });
    sources.push({ file, stream, input });
  }
  const totals = new Map<string, number>();
  for (const { file, stream, input } of sources) {
    await runForFile(file, async () => {
      for await (const chunk of input.readChunks()) await writeStdout(stream.write(chunk));
      await writeStdout(stream.end());
    });
    for (const [category, count = 0] of Object.entries(stream.counts))
      totals.set(category, (totals.get(category) ?? 0) + count);
  }
  const total = [...totals.values()].reduce((sum, count) => sum + count, 0);
  if (options.json) console.error(JSON.stringify({ total, counts: Object.fromEntries(totals) }));
  else if (options.stats)
    for (const [name, count] of [...totals, ['total', total]]) console.error(`${String(count).padStart(7)} ${name}`);
  if (options.check && total > 0) process.exitCode = 1;
}
