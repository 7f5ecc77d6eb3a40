import type { Config } from '../../../config/config.ts';
import { getErrorMessage } from '../../../config/error.ts';
import { isMcpEnabled } from '../../../config/mcp-permission.ts';
import { readSecret } from '../../../config/secrets.ts';
import { listSockets } from '../../../mcp/sockets.ts';
import { isTokenExpired, loadTokens } from '../../../mcp/tokens.ts';
import { getProviderByName } from '../../../providers/endpoint.ts';
import { getConfiguredModel, openProvider, SUGGESTED_MODEL } from '../../../providers/open-provider.ts';
import { PROVIDER_PRESETS } from '../../../providers/presets.ts';
import { type Provider, ProviderError } from '../../../providers/provider.ts';
import { formatDestinationHost } from '../provider/query-actions.ts';
import { createFailure, createOkFinding, createWarning, type DoctorFinding } from './finding.ts';

const RESPONSE_TIMEOUT_SECONDS = 15;

/** Looks up an entry that does not exist, so that no secret is read. */
export async function checkKeyring({ connections, settings }: Config): Promise<DoctorFinding[]> {
  const dependentNames = [...Object.entries(connections), ...Object.entries(settings.providers)]
    .filter(([, fields]) =>
      Object.entries(fields).some(([key, value]) => /^(key|pass)/.test(key) && value === 'keyring'),
    )
    .map(([name]) => name);
  try {
    await readSecret('keyring', 'doctor');
    return [createOkFinding('Available.')];
  } catch {
    const binding = await import('@napi-rs/keyring').catch(() => undefined);
    const createFinding = dependentNames.length > 0 ? createFailure : createWarning;
    if (!binding)
      return [createFinding('Its binding is missing, or is for another platform.', 'Install opspilot again.')];
    if (dependentNames.length === 0) return [createOkFinding('None is available, and nothing saved needs one.')];
    return [
      createFailure(
        `None is available or unlocked, and it holds the secret of ${dependentNames[0]}${dependentNames.length > 1 ? ` and ${dependentNames.length - 1} more` : ''}.`,
        'Start or unlock it, or take secrets from env:VARIABLE or command:COMMAND instead.',
      ),
    ];
  }
}

async function checkModel(
  provider: Provider,
  configuredModel: string | undefined,
  signal: AbortSignal,
): Promise<DoctorFinding[]> {
  const { name } = provider;
  const models = configuredModel ? [] : await provider.listModels(signal);
  const [firstModel, secondModel] = models;
  const model = configuredModel ?? (firstModel?.destination.local && !secondModel ? firstModel.name : undefined);
  if (!model) {
    if (!firstModel && provider.pullModel)
      return [createWarning(`${name} has no chat model.`, `ollama pull ${SUGGESTED_MODEL.name}`)];
    return [createWarning(`${name} answers, and no model is chosen.`, `opspilot provider use ${name} MODEL`)];
  }
  const { destination, contextTokens } = await provider.describeModel(model, signal);
  // Some services do not validate a model name until a chat request.
  const testHint = provider.pullModel ? '' : ' To try it: opspilot provider test';
  const findings = [
    createOkFinding(
      `${model} from ${name}. Text goes to ${formatDestinationHost(destination)}. The window is ${contextTokens} tokens.${testHint}`,
    ),
  ];
  const minContextTokens = PROVIDER_PRESETS.ollama.contextTokens;
  if (contextTokens >= minContextTokens) return findings;
  const fix = `With a model and server that allow it: opspilot provider add ${name} --context-tokens ${minContextTokens}`;
  return [...findings, createWarning('That window holds only a few steps, so output will be cut short.', fix)];
}

/** Requests the model's metadata, and sends it no text. */
export async function checkProvider(config: Config): Promise<DoctorFinding[]> {
  const signal = AbortSignal.timeout(RESPONSE_TIMEOUT_SECONDS * 1000);
  let provider: Provider | undefined;
  try {
    provider = openProvider(config);
    return await checkModel(provider, getConfiguredModel(config), signal);
  } catch (error) {
    if (error instanceof ProviderError) return [createFailure(error.message, error.fix)];
    if (!signal.aborted)
      return [
        createFailure(
          getErrorMessage(error),
          'Correct it with opspilot provider add, or choose with opspilot provider use.',
        ),
      ];
    const [name] = getProviderByName(config, config.settings.provider);
    return [
      createFailure(
        `${name} did not answer in ${RESPONSE_TIMEOUT_SECONDS} s.`,
        'Check its address with: opspilot provider list',
      ),
    ];
  } finally {
    provider?.close();
  }
}

export async function checkMcp(config: Config): Promise<DoctorFinding[]> {
  if (!isMcpEnabled(config)) return [createOkFinding('Off. No outside assistant can attach.')];
  const { connections, hosts } = config.settings.mcp;
  const sharedCount = connections ? Object.values(config.connections).filter(({ mcp }) => mcp).length : 0;
  const tokens = loadTokens().filter((token) => !isTokenExpired(token));
  const nonExpiringNames = tokens.filter(({ expires }) => expires === undefined).map(({ name }) => name);
  // Throws unless the socket directory is private.
  await listSockets();
  const findings = [
    createOkFinding(`On. Connections that they can open: ${sharedCount}. Tokens for HTTP: ${tokens.length}.`),
  ];
  if (nonExpiringNames.length > 0) {
    const fix = 'opspilot mcp token revoke NAME, then opspilot mcp token create NAME --expires 30d';
    findings.push(createWarning(`These tokens never expire: ${nonExpiringNames.join(', ')}.`, fix));
  }
  if (hosts.length > 0 && tokens.length > 0) {
    const fix = 'If no other machine should attach, remove mcp.hosts from settings.yaml.';
    findings.push(createWarning(`opspilot mcp serve also answers to ${hosts.join(', ')}.`, fix));
  }
  return findings;
}
