import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { escapeNonPrintable } from '../shell/non-printable.ts';
import { getErrorCode, getErrorMessage } from './error.ts';

const INVALID_SOURCE_MESSAGE =
  'must be keyring, ask, { env: VARIABLE } or { command: COMMAND }. A secret itself never goes in a file';

/** Where a secret comes from. */
export const secretSourceSchema = z.union(
  [
    z.enum(['keyring', 'ask']),
    z.strictObject({ env: z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable') }),
    z.strictObject({ command: z.string().min(1) }),
  ],
  INVALID_SOURCE_MESSAGE,
);
export type SecretSource = z.infer<typeof secretSourceSchema>;

/** Long enough to touch a hardware key or answer an unlock dialog. */
const SECRET_TIMEOUT_MS = 60_000;

async function accessKeyringEntry<T>(
  verb: string,
  account: string,
  operation: (entry: import('@napi-rs/keyring').AsyncEntry, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  try {
    const { AsyncEntry } = await import('@napi-rs/keyring');
    // Without `store`, the library falls back to the kernel keyring, which is cleared on reboot.
    const entry = new AsyncEntry('opspilot', account, { linux: { store: 'secret-service' } });
    return await operation(entry, AbortSignal.timeout(SECRET_TIMEOUT_MS));
  } catch (error) {
    const state = getErrorCode(error) === 'NoStorageAccess' ? 'the keyring is locked' : 'no keyring is available';
    throw new Error(
      `Cannot ${verb} ${account}: ${state} (${escapeNonPrintable(getErrorMessage(error))}). Without a keyring, opspilot can ask each ` +
        'time, read an environment variable, or run a command such as `pass show NAME`.',
    );
  }
}

export function saveSecret(account: string, value: string): Promise<void> {
  return accessKeyringEntry('save', account, (entry, signal) => entry.setPassword(value, signal));
}

export async function removeSecret(account: string): Promise<void> {
  await accessKeyringEntry('remove', account, (entry, signal) => entry.deleteCredential(signal));
}

/** Runs `command` and returns the first line of its output, where `pass` and similar tools print the secret. */
async function runSecretCommand(command: string): Promise<string | undefined> {
  // Detached, so that it cannot take keys from the terminal that opspilot is reading.
  const child = spawn(command, { shell: true, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const timer = setTimeout(() => child.pid && process.kill(-child.pid, 'SIGKILL'), SECRET_TIMEOUT_MS);
  const [output, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]) //
    .finally(() => clearTimeout(timer));
  if (status === 0) return output.split(/\r?\n/, 1)[0] || undefined;
  const cause =
    status === null ? `did not finish (the timeout is ${SECRET_TIMEOUT_MS / 1000} s)` : `exited with status ${status}`;
  throw new Error(
    escapeNonPrintable(`The command for a secret, \`${command}\`, ${cause}. ${stderr.split('\n', 1)[0]}`.trim()),
  );
}

/** Returns undefined if `source` is empty or is `ask`, in which case the caller prompts. Throws if `source` fails. */
export async function readSecret(source: SecretSource, account: string): Promise<string | undefined> {
  if (source === 'ask') return undefined;
  if (source === 'keyring') {
    return (await accessKeyringEntry('read', account, (entry, signal) => entry.getPassword(signal))) ?? undefined;
  }
  return 'env' in source ? process.env[source.env] || undefined : runSecretCommand(source.command);
}
