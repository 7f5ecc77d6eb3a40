import { text } from 'node:stream/consumers';
import type { Config } from '../../../config/config.ts';
import type { Connection } from '../../../config/connection.ts';
import { findEntryByName, formatSuggestion } from '../../../config/names.ts';
import { formatDestination } from '../../../session/transports/destination.ts';
import { describeConnection } from '../../../session/transports/open-connection.ts';
import { TtyPrompter } from '../../../session/transports/tty-prompter.ts';
import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import type { ConnectionFlags } from './flags.ts';

export const isStdinTty = (): boolean => process.stdin.isTTY === true;

/** Passes raw keys to `listener` until the returned function is called. */
export function captureRawKeys(listener: (keys: string) => void): () => void {
  process.stdin.setRawMode(true).setEncoding('utf8').on('data', listener).resume();
  return () => process.stdin.setRawMode(false).off('data', listener).pause();
}

export function promptForText(prompt: string, echo = true): Promise<string> {
  let stopCapture: () => void;
  return new Promise<string>((resolve, reject) => {
    const cancel = () => reject(new Error('Cancelled.'));
    const prompter = new TtyPrompter((output) => process.stderr.write(output), cancel);
    stopCapture = captureRawKeys((keys) => prompter.handleKeys(keys));
    prompter.promptUser(escapeNonPrintable(prompt), { echo }).then(resolve);
  }).finally(() => stopCapture());
}

/** Returns undefined for an empty answer, which keeps the `current` value. */
async function promptForChange(title: string, current?: string): Promise<string | undefined> {
  return (await promptForText(`${title}${current ? ` [${current}]` : ''}: `)).trim() || undefined;
}

/**
 * Prompts again after an invalid answer, so that earlier answers are not lost. Does not prompt if `choices` is empty.
 */
async function promptForChoice(
  title: string,
  choices: Record<string, unknown>,
  current?: string,
): Promise<string | undefined> {
  const names = Object.keys(choices);
  if (names.length === 0) return undefined;
  const answer = await promptForChange(`${title}, if any${names.length <= 5 ? ` (${names.join(', ')})` : ''}`, current);
  if (answer === undefined || findEntryByName(choices, answer)) return answer;
  process.stderr.write(`${formatSuggestion(answer, names)}\n`);
  return promptForChoice(title, choices, current);
}

let pipedLines: string[] | undefined;

/** Reads a secret from a hidden prompt or the next line of stdin; never from an argument, which `ps` would show. */
export async function promptForSecret(title: string): Promise<string> {
  if (!isStdinTty()) pipedLines ??= (await text(process.stdin)).split(/\r?\n/);
  const secret = pipedLines ? pipedLines.shift() : await promptForText(`${title}: `, false);
  if (!secret) throw new Error(`${title} is empty. Type it at the prompt, or pipe it to standard input.`);
  return secret;
}

/** Prompts for the common connection keys that `initialFlags` lacks, and returns the answers as flags and a target. */
export async function promptForConnection(
  config: Config,
  initialFlags: ConnectionFlags,
  current?: Connection,
): Promise<{ flags: ConnectionFlags; target: string[] }> {
  const flags = { ...initialFlags };
  if (!current)
    flags.type ??= await promptForChange('Type (ssh, openssh, telnet, rsh, mosh, serial, command, rdp)', 'ssh');
  const type = flags.type?.toLowerCase() ?? current?.type ?? 'ssh';
  const currentTarget = current && ('host' in current ? formatDestination(current) : describeConnection(current));
  const title = type === 'serial' ? 'Device' : type === 'command' ? 'Command' : 'Address, as [user@]host[:port]';
  const answer = type === 'local' ? undefined : await promptForChange(title, currentTarget);
  const currentSsh = current?.type === 'ssh' ? current : undefined;
  if (type === 'serial') flags.baud ??= await promptForChange('Baud rate', current ? undefined : '9600');
  if (type === 'ssh') {
    flags.jump ??= (await promptForChange('Jump hosts, if any', currentSsh?.jump.join(',')))?.split(/[\s,]+/);
    flags.identityFile ??= await promptForChange('Key file, if not the agent or a usual key', currentSsh?.identityFile);
  }
  if (type === 'ssh' || type === 'rdp') {
    flags.password ??= await promptForChange('Password from, if needed (keyring, ask, env:VARIABLE, command:COMMAND)');
  }
  flags.group ??= await promptForChoice('Group', config.groups, current?.group);
  flags.environment ??= await promptForChoice('Environment', config.environments, current?.environment);
  if (answer === undefined) return { flags, target: [] };
  return { flags, target: type === 'command' ? ['sh', '-c', answer] : [answer] };
}
