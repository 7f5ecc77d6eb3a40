import { resolve } from 'node:path';
import { type Config, loadConfig } from '../../../config/config.ts';
import { updateSettings } from '../../../config/edit.ts';
import { getEndpointDenial } from '../../../config/endpoint-allowlist.ts';
import { findEntryByName, formatSuggestion, isSameName } from '../../../config/names.ts';
import { type ConfigPatch, ReplacementValue } from '../../../config/patch.ts';
import { PROVIDER_TYPES, type ProviderSettings, providerSchema } from '../../../config/provider-schema.ts';
import { nameSchema } from '../../../config/schema.ts';
import { removeSecret, type SecretSource, saveSecret } from '../../../config/secrets.ts';
import { isLoopbackUrl } from '../../../providers/address.ts';
import { getKeyVariable, getProviderKeyringAccount, readKeyFromEnvironment } from '../../../providers/api-key.ts';
import {
  getProviderByName,
  getProviders,
  type ProviderEndpoint,
  resolveEndpoint,
} from '../../../providers/endpoint.ts';
import { getConfiguredModel } from '../../../providers/open-provider.ts';
import { detectPortForwarding } from '../../../providers/port-forward-detection.ts';
import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import { quoteWord } from '../../../shell/quote.ts';
import { promptForKey } from '../../key-prompt.ts';
import { formatDestinationHost } from './query-actions.ts';

type ProviderKeyOptions = { keyring?: boolean; keyEnv?: string; keyCommand?: string; awsProfile?: string };
type ProviderAddOptions = ProviderKeyOptions & Omit<ProviderSettings, 'type' | 'key'> & { type?: string };

const printLine = (line: string) => console.log(escapeNonPrintable(line));

function parseKeySource(
  { keyring, keyEnv, keyCommand, awsProfile }: ProviderKeyOptions,
  type: string,
): SecretSource | undefined {
  if ([keyring, keyEnv, keyCommand, awsProfile].filter((value) => value !== undefined).length > 1) {
    throw new Error('Give only one of --keyring, --key-env, --key-command and --aws-profile.');
  }
  if (keyring) return 'keyring';
  if (keyEnv !== undefined) {
    // `--key-env $NAME` passes the key itself, and some keys look like a variable name.
    if (/^[A-Z_][A-Z\d_]*$/.test(keyEnv) || keyEnv in process.env) return { env: keyEnv };
    throw new Error('--key-env takes the name of a variable, with no "$", and never the key itself.');
  }
  if (awsProfile === undefined) return keyCommand === undefined ? undefined : { command: keyCommand };
  if (type !== 'bedrock') throw new Error('--aws-profile is only for Bedrock.');
  // The assignment keeps the exit status, and echo puts the JSON on one line.
  return { command: `json=$(aws configure export-credentials --profile ${quoteWord(awsProfile, 'sh')}) && echo $json` };
}

function parseProviderSettings(settings: object): ProviderSettings {
  const { data, error } = providerSchema.safeParse(settings);
  if (data) return data;
  const option = String(error.issues[0]?.path[0]).replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  throw new Error(`--${option}: ${error.issues[0]?.message}.`);
}

function resolveProviderType(
  name: string,
  requestedType: string | undefined,
  oldSettings: ProviderSettings | undefined,
): string {
  const typeName = requestedType ?? oldSettings?.type ?? name;
  const type = PROVIDER_TYPES.find((knownType) => isSameName(knownType, typeName));
  if (!type) {
    const suggestion = formatSuggestion(typeName, [...PROVIDER_TYPES]);
    throw new Error(
      `"${escapeNonPrintable(typeName)}" is not a type of provider. ${suggestion} For a name of your own, add --type.`,
    );
  }
  if (oldSettings && oldSettings.type !== type)
    throw new Error(`${name} is of type ${oldSettings.type}. Remove it first, or use another name.`);
  return type;
}

/** A key belongs to one service, so it must not be sent to a changed host without confirmation. */
function assertKeyHostUnchanged(oldEndpoint: ProviderEndpoint, newEndpoint: ProviderEndpoint): void {
  if (
    oldEndpoint.destination.host === newEndpoint.destination.host ||
    !(oldEndpoint.key || getKeyVariable(oldEndpoint))
  )
    return;
  throw new Error(
    `The key of ${newEndpoint.name} would go to ${newEndpoint.destination.host}. Give --keyring, --key-env or --key-command too.`,
  );
}

export async function addProvider(requestedName: string, options: ProviderAddOptions): Promise<void> {
  const config = loadConfig();
  if (!nameSchema.safeParse(requestedName).success)
    throw new Error('A name may contain only letters, digits, ".", "_" and "-".');
  const [name, oldSettings] = findEntryByName(getProviders(config), requestedName) ?? [requestedName];
  const { keyring, keyEnv, keyCommand, awsProfile, ...changes } = options;
  const type = resolveProviderType(name, options.type, oldSettings);
  const key = parseKeySource(options, type);
  const caFile = options.caFile && resolve(options.caFile);
  const settings = parseProviderSettings({
    ...oldSettings,
    ...changes,
    type,
    ...(key && { key }),
    ...(caFile && { caFile }),
  });
  const endpoint = resolveEndpoint(name, settings, config.directory);
  const denial = getEndpointDenial(config, endpoint.url);
  if (denial) throw new Error(denial);
  if (oldSettings && options.url && !key)
    assertKeyHostUnchanged(resolveEndpoint(name, oldSettings, config.directory), endpoint);

  const isKeyMissing = !oldSettings && !key && getKeyVariable(endpoint) && !readKeyFromEnvironment(endpoint);
  if (keyring || (isKeyMissing && process.stdin.isTTY)) {
    await saveSecret(getProviderKeyringAccount(name), await promptForKey(name));
    settings.key = 'keyring';
  }
  await updateSettings({
    providers: { [name]: { ...settings, key: settings.key && new ReplacementValue(settings.key) } },
    ...(options.model && isSameName(name, config.settings.provider) && { model: options.model }),
  });
  printLine(
    `${oldSettings ? 'Changed' : 'Added'} ${name}. Text goes to ${formatDestinationHost(detectPortForwarding(endpoint).destination)}.`,
  );
  if (oldSettings?.key === 'keyring' && settings.key !== 'keyring') await removeSecret(getProviderKeyringAccount(name));
  const variable = getKeyVariable({ ...endpoint, ...settings });
  if (variable)
    printLine(`Its key is read from ${variable}${readKeyFromEnvironment(endpoint) ? '' : ', which is not set'}.`);
  if (endpoint.url.startsWith('http:') && !isLoopbackUrl(endpoint.url))
    printLine('Text and key cross the network unencrypted.');
  printLine(`Next: opspilot provider ${settings.model ? 'test' : 'models'} ${name}`);
}

/** Saves the current model under its provider, so that selecting the provider again restores it. */
function buildSavedModelPatch({ settings }: Config): ConfigPatch {
  const [name, entry] = findEntryByName(settings.providers, settings.provider) ?? ['ollama'];
  if (!settings.model || !isSameName(name, settings.provider)) return {};
  return { providers: { [name]: { type: entry?.type ?? 'ollama', model: settings.model } } };
}

export async function selectProvider(requestedName: string, requestedModel: string | undefined): Promise<void> {
  const config = loadConfig();
  const [name, settings] = getProviderByName(config, requestedName);
  const denial = getEndpointDenial(config, resolveEndpoint(name, settings, config.directory).url);
  if (denial) throw new Error(denial);
  const model = requestedModel ?? getConfiguredModel(config, name);
  await updateSettings({
    provider: name,
    model,
    ...(!isSameName(name, config.settings.provider) && buildSavedModelPatch(config)),
  });
  printLine(model ? `Using ${model} from ${name}.` : `Using ${name}. See its models with: opspilot provider models`);
}

export async function removeProvider(requestedName: string): Promise<void> {
  const config = loadConfig();
  const [name, settings] = getProviderByName(config, requestedName);
  if (!findEntryByName(config.settings.providers, name))
    throw new Error(`${name} is built in, and has no settings to remove.`);
  const inUse = isSameName(name, config.settings.provider);
  await updateSettings({ providers: { [name]: undefined }, ...(inUse && { provider: undefined, model: undefined }) });
  printLine(`Removed ${name}.${inUse ? ' opspilot now starts with Ollama.' : ''}`);
  if (settings.key === 'keyring') await removeSecret(getProviderKeyringAccount(name));
}

export async function clearProviderSelection(): Promise<void> {
  await updateSettings({ provider: undefined, model: undefined });
  printLine('Forgot the choice of provider and model. opspilot now starts with Ollama.');
}
