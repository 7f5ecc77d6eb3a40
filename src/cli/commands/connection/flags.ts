import { listTypesWithKey } from '../../../config/connection.ts';
import { resolveConfigPath } from '../../../config/directories.ts';
import type { ConfigPatch } from '../../../config/patch.ts';
import type { SecretSource } from '../../../config/secrets.ts';
import { parseDestination } from '../../../session/transports/destination.ts';

/** Flags as parsed by commander. Unlisted flags are written to the file unchanged, and validated by its schema. */
export interface ConnectionFlags {
  type?: string;
  jump?: string[];
  identityFile?: string;
  importKey?: string;
  password?: string;
  passphrase?: string;
  baud?: string;
  group?: string;
  environment?: string;
  unset?: string[];
}

export function parseSecretSource(flag: string, value: string): SecretSource {
  const word = value.toLowerCase();
  if (word === 'keyring' || word === 'ask') return word;
  const [, kind, argument] = /^(env|command):\s*(.+)$/is.exec(value) ?? [];
  if (argument) return kind?.toLowerCase() === 'env' ? { env: argument } : { command: argument };
  throw new Error(`--${flag} takes keyring, ask, env:VARIABLE or command:COMMAND, and never the secret itself.`);
}

function parseFlagValue(key: string, value: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (key === 'password' || key === 'passphrase') return parseSecretSource(key, value);
  if (['port', 'baud', 'keepAlive'].includes(key) && /^\d+$/.test(value)) return Number(value);
  if (['ai', 'agent'].includes(key)) {
    if (/^(on|off)$/i.test(value)) return value.toLowerCase() === 'on';
    if (!/^(true|false|yes|no)$/i.test(value)) throw new Error(`--${key} takes on or off.`);
  }
  // Store an absolute path, because connections.yaml is read from other working directories.
  if (['identityFile', 'knownHosts', 'sshConfig'].includes(key) && !value.startsWith('~/'))
    return resolveConfigPath('.', value);
  return value;
}

function parseTarget(type: string, target: string[]): ConfigPatch {
  const [address, extraArgument] = target;
  if (address === undefined) return {};
  if (type === 'command') return { command: target };
  if (extraArgument !== undefined)
    throw new Error('Give one address. To save a program with its arguments, add --type command.');
  if (type === 'serial') return { device: address };
  if (address.startsWith('/dev/')) throw new Error('To save a serial device, add --type serial.');
  return { ...parseDestination(address) };
}

function assertFlagSupported(flag: string, type: string): void {
  const types = listTypesWithKey(flag === 'importKey' ? 'key' : flag);
  // The schema reports an unknown `type`.
  if (types.includes(type) || !listTypesWithKey('type').includes(type)) return;
  const flagName = flag.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  throw new Error(`--${flagName} is not for type ${type}, only for ${types.join(', ')}.`);
}

/** Converts `flags` and `target` to a patch of connection keys. Keys in `unset` are removed. */
export function parseConnectionFlags(
  { importKey, unset = [], ...flags }: ConnectionFlags,
  target: string[],
  currentType = 'ssh',
): ConfigPatch {
  const definedFlags = Object.entries(flags).filter(([, value]) => value !== undefined);
  const type = flags.type?.toLowerCase() ?? currentType;
  for (const [flag] of definedFlags) assertFlagSupported(flag, type);
  if (importKey !== undefined) assertFlagSupported('importKey', type);
  return {
    ...Object.fromEntries(unset.map((key) => [key, undefined])),
    ...(flags.type && { type: flags.type }),
    ...parseTarget(type, target),
    ...Object.fromEntries(definedFlags.map(([key, value]) => [key, parseFlagValue(key, value)])),
    ...(importKey !== undefined && { key: 'keyring' }),
  };
}
