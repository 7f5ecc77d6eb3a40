import { existsSync } from 'node:fs';
import { publishAiOff } from '../../../config/ai-off-signal.ts';
import { type Config, loadConfig } from '../../../config/config.ts';
import {
  type Connection,
  connectionsFileSchema,
  getSecretAccount,
  listTypesWithKey,
} from '../../../config/connection.ts';
import { resolveConfigPath } from '../../../config/directories.ts';
import { editConfigFile, previewEdit } from '../../../config/edit.ts';
import { getErrorMessage } from '../../../config/error.ts';
import { LOCAL_CONNECTION } from '../../../config/local-connection-name.ts';
import { findEntryByName, formatSuggestion, isSameName, normalizeKey } from '../../../config/names.ts';
import { type ConfigPatch, ReplacementValue } from '../../../config/patch.ts';
import { resolveConnectionName } from '../../../config/policy-scope.ts';
import { validateReferences } from '../../../config/reference-validation.ts';
import { nameSchema } from '../../../config/schema.ts';
import { removeSecret } from '../../../config/secrets.ts';
import { resolveSshRoute } from '../../../session/transports/ssh/route.ts';
import { type ConnectionFlags, parseConnectionFlags } from './flags.ts';
import { resolveConnectionHostnames } from './hostnames.ts';
import { isStdinTty, promptForConnection, promptForText } from './prompts.ts';
import { listKeyringSecretKinds, saveSecrets } from './secrets.ts';

const USAGE_EXAMPLE = 'opspilot connection add web-01 deploy@web-01.example.com';

/** A new secret source replaces the old one instead of being merged with it. */
const buildConnectionPatch = (name: string, fields: ConfigPatch): ConfigPatch => ({
  connections: {
    [name]: Object.fromEntries(
      Object.entries(fields).map(([key, value]) => [
        key,
        value?.constructor === Object ? new ReplacementValue(value) : value,
      ]),
    ),
  },
});

/** Returns the connection as it would be saved, without writing. Throws if it would be invalid. */
function previewConnection(config: Config, name: string, fields: ConfigPatch): Connection {
  const { connections } = previewEdit('connections', connectionsFileSchema, buildConnectionPatch(name, fields));
  const connection = connections[name] as Connection;
  const [referenceError] = validateReferences(config, connection);
  if (referenceError) throw new Error(`${name}: ${referenceError}`);
  if (connection.type === 'ssh') resolveSshRoute({ ...config, connections }, name, connection);
  return connection;
}

async function saveConnection(
  config: Config,
  name: string,
  fields: ConfigPatch,
  keyFile: string | undefined,
  isNew: boolean,
) {
  const connection = previewConnection(config, name, fields);
  Object.assign(fields, await resolveConnectionHostnames(config, connection));
  await saveSecrets(name, fields, keyFile);
  await editConfigFile('connections', connectionsFileSchema, ({ connections }) => {
    if (isNew) assertNameAvailable(connections, name);
    return buildConnectionPatch(name, fields);
  });
  process.stdout.write(`Saved ${name}.\n`);
  if (isNew && process.stdout.isTTY) process.stdout.write(`Open it with: opspilot connect ${name}\n`);
  if (
    typeof fields.identityFile === 'string' &&
    !existsSync(resolveConfigPath(config.directory, fields.identityFile))
  ) {
    process.stderr.write(`Its key file, ${fields.identityFile}, does not exist yet.\n`);
  }
  if (keyFile) process.stdout.write(`The keyring holds a copy of ${keyFile}. The file is still there.\n`);
  return { ...connection, ...fields };
}

function assertNameAvailable(connections: Config['connections'], name: string): void {
  const existingName = isSameName(name, LOCAL_CONNECTION) ? LOCAL_CONNECTION : findEntryByName(connections, name)?.[0];
  if (existingName)
    throw new Error(`${existingName} already exists. Change it with \`opspilot connection edit ${existingName}\`.`);
}

export async function addConnection(
  requestedName: string | undefined,
  target: string[],
  flags: ConnectionFlags,
): Promise<void> {
  const config = loadConfig();
  const isComplete = requestedName !== undefined && (target.length > 0 || 'host' in flags || 'device' in flags);
  if (!isComplete && !isStdinTty()) {
    throw new Error(`Give a name and a target, as in: ${USAGE_EXAMPLE}`);
  }
  const name = requestedName ?? (await promptForText('Name: ')).trim();
  const nameIssue = nameSchema.safeParse(name).error?.issues[0];
  if (nameIssue) throw new Error(`The name ${nameIssue.message}. It comes before the address, as in: ${USAGE_EXAMPLE}`);
  assertNameAvailable(config.connections, name);
  const answers = isComplete ? { flags, target } : await promptForConnection(config, flags);
  await saveConnection(config, name, parseConnectionFlags(answers.flags, answers.target), flags.importKey, true);
}

/** Throws if the new type does not support a saved key. The user must remove such keys explicitly. */
function assertNoUnsupportedKeys(config: Config, name: string, fields: ConfigPatch): void {
  const unsupportedKeys = Object.keys(config.connections[name] ?? {}).filter(
    (key) =>
      !Object.keys(fields).some((other) => normalizeKey(other) === normalizeKey(key)) &&
      !listTypesWithKey(key).includes(String(fields.type)) &&
      config.getPosition('connections', name, key),
  );
  if (unsupportedKeys.length > 0)
    throw new Error(
      `Type ${fields.type} does not take all of ${name}'s keys. Add: --unset ${unsupportedKeys.join(',')}`,
    );
}

export async function editConnection(requestedName: string, target: string[], flags: ConnectionFlags): Promise<void> {
  const config = loadConfig();
  const name = resolveConnectionName(config, requestedName);
  const oldConnection = config.connections[name];
  const hasChanges = target.length > 0 || Object.keys(flags).length > 0;
  if (!hasChanges && !isStdinTty()) throw new Error('Nothing to change. See `opspilot connection edit --help`.');
  const existingKeys = Object.keys(oldConnection ?? {});
  const unknownKey = flags.unset?.find(
    (key) => !existingKeys.some((other) => normalizeKey(other) === normalizeKey(key)),
  );
  if (unknownKey !== undefined)
    throw new Error(`${name} has no key "${unknownKey}". ${formatSuggestion(unknownKey, existingKeys)}`);
  const answers = hasChanges
    ? { flags, target }
    : await promptForConnection(config, {}, oldConnection ?? previewConnection(config, name, {}));
  const fields = parseConnectionFlags(answers.flags, answers.target, oldConnection?.type ?? LOCAL_CONNECTION);
  if (flags.type) assertNoUnsupportedKeys(config, name, fields);
  const newConnection = await saveConnection(config, name, fields, flags.importKey, false);
  if (fields.ai === false) await publishAiOff(name);
  for (const kind of listKeyringSecretKinds(oldConnection).filter(
    (kind) => !listKeyringSecretKinds(newConnection).includes(kind),
  )) {
    await removeSecret(getSecretAccount(name, kind)).catch((error) =>
      process.stderr.write(`The old ${kind} may still be in the keyring. ${getErrorMessage(error)}\n`),
    );
  }
}

export async function removeConnection(
  requestedName: string,
  { keepSecrets }: { keepSecrets?: boolean },
): Promise<void> {
  const config = loadConfig();
  const name = resolveConnectionName(config, requestedName);
  if (!config.connections[name]) throw new Error(`${name} is built in, and has nothing saved.`);
  // A dangling jump host name would be treated as a host name, and reach a different machine.
  const dependentNames = Object.entries(config.connections).flatMap(([other, connection]) =>
    other !== name && 'jump' in connection && connection.jump.some((jump) => isSameName(jump, name)) ? other : [],
  );
  if (dependentNames.length > 0)
    throw new Error(`${name} is a jump host of ${dependentNames.join(', ')}. Change that first.`);
  for (const kind of keepSecrets ? [] : listKeyringSecretKinds(config.connections[name])) {
    await removeSecret(getSecretAccount(name, kind)).catch((error) => {
      throw new Error(`${getErrorMessage(error)}\n${name} was not removed. Unlock the keyring, or add --keep-secrets.`);
    });
  }
  await editConfigFile('connections', connectionsFileSchema, () => ({ connections: { [name]: undefined } }));
  process.stdout.write(`Removed ${name}.\n`);
}
