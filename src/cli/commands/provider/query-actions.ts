import { type Config, loadConfig } from '../../../config/config.ts';
import { getEndpointDenial } from '../../../config/endpoint-allowlist.ts';
import { getErrorMessage } from '../../../config/error.ts';
import { isSameName } from '../../../config/names.ts';
import type { ProviderSettings } from '../../../config/provider-schema.ts';
import { getKeyVariable, readKeyFromEnvironment } from '../../../providers/api-key.ts';
import { getProviders, type ProviderEndpoint, resolveEndpoint } from '../../../providers/endpoint.ts';
import { getConfiguredModel, openProvider, SUGGESTED_MODEL } from '../../../providers/open-provider.ts';
import { detectPortForwarding } from '../../../providers/port-forward-detection.ts';
import {
  type ChatRequest,
  formatRetryNotice,
  type ModelDestination,
  type Provider,
  ProviderError,
} from '../../../providers/provider.ts';
import { redacted } from '../../../redact/redacted.ts';
import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import { formatTable, printResult } from '../../output-format.ts';

type ProviderQueryOptions = { json?: boolean };

export const formatDestinationHost = ({ local, host }: ModelDestination): string => (local ? 'this machine' : host);

function describeKeySource(endpoint: ProviderEndpoint): string {
  const variable = getKeyVariable(endpoint);
  if (!variable) return typeof endpoint.key === 'object' ? 'command' : (endpoint.key ?? 'none');
  if (process.env[variable]) return `$${variable}`;
  return readKeyFromEnvironment(endpoint) ? '$AWS_ACCESS_KEY_ID' : `$${variable} (not set)`;
}

type ProviderListRow = { name: string; type: string; inUse: boolean; model?: string; problem?: string } & Partial<
  Pick<ProviderEndpoint, 'url' | 'destination'> & { key: string }
>;

function buildProviderRow(config: Config, name: string, settings: ProviderSettings): ProviderListRow {
  const row = {
    name,
    type: settings.type,
    inUse: isSameName(name, config.settings.provider),
    model: getConfiguredModel(config, name),
  };
  try {
    const endpoint = detectPortForwarding(resolveEndpoint(name, settings, config.directory));
    const { url, destination } = endpoint;
    return { ...row, url, destination, key: describeKeySource(endpoint), problem: getEndpointDenial(config, url) };
  } catch (error) {
    return { ...row, problem: getErrorMessage(error) };
  }
}

/** Makes no request, so it shows each server's destination. `provider models` shows each model's. */
export function listProviders(options: ProviderQueryOptions): void {
  const config = loadConfig();
  const rows = Object.entries(getProviders(config)).map(([name, settings]) => buildProviderRow(config, name, settings));
  const formatCells = ({ inUse, name, type, model = '-', destination, key = '-' }: ProviderListRow) => [
    inUse ? '*' : '',
    name,
    type,
    model,
    destination ? formatDestinationHost(destination) : '-',
    key,
  ];
  const problems = rows
    .map(({ name, problem }) => (problem ? escapeNonPrintable(`${name}: ${problem}\n`) : ''))
    .join('');
  printResult(
    options,
    rows,
    () => formatTable([['', 'NAME', 'TYPE', 'MODEL', 'SERVER', 'KEY'], ...rows.map(formatCells)]) + problems,
  );
}

/** Reports a ProviderError as a failed check (exit 1), not as a usage error (exit 2). */
async function runProviderCheck(
  provider: Provider,
  options: ProviderQueryOptions,
  check: () => Promise<void>,
): Promise<void> {
  try {
    await check();
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    process.exitCode = 1;
    const { kind, message: cause, fix } = error;
    printResult(options, { ok: false, provider: provider.name, kind, cause, fix }, () => `${cause}\n${fix}\n`);
  } finally {
    provider.close();
  }
}

export function listProviderModels(name: string | undefined, options: ProviderQueryOptions): Promise<void> {
  const provider = openProvider(loadConfig(), name);
  return runProviderCheck(provider, options, async () => {
    const models = await provider.listModels();
    const rows = models.map(({ name, destination, bytes }) => [
      name,
      formatDestinationHost(destination),
      bytes ? `${(bytes / 1e9).toFixed(1)} GB` : '-',
    ]);
    const hint = provider.pullModel
      ? ` Get one (${SUGGESTED_MODEL.size}) with: ollama pull ${SUGGESTED_MODEL.name}`
      : '';
    printResult(options, models, () =>
      rows.length > 0
        ? formatTable([['MODEL', 'TEXT GOES TO', 'SIZE'], ...rows])
        : `${provider.name} has no chat model.${hint}\n`,
    );
  });
}

const PROBE_REQUEST: Omit<ChatRequest, 'model'> = {
  messages: [{ role: 'user', content: redacted`Reply with exactly this JSON: {"note": "ready"}` }],
  schema: { type: 'object', properties: { note: { type: 'string' } }, required: ['note'], additionalProperties: false },
  expectLocal: false,
};
const MAX_SHOWN_REPLY_CHARACTERS = 200;

export function testProvider(
  name: string | undefined,
  options: ProviderQueryOptions & { model?: string },
): Promise<void> {
  const config = loadConfig();
  const provider = openProvider(config, name);
  const model = options.model ?? getConfiguredModel(config, provider.name);
  if (!model) throw new Error(`Give --model. See what there is with: opspilot provider models ${provider.name}`);
  return runProviderCheck(provider, options, async () => {
    const { destination, contextTokens } = await provider.describeModel(model);
    const start = performance.now();
    let reply = '';
    const events = {
      onText: (chunk: string) => (reply += chunk),
      onRetry: (cause: string, seconds: number) => console.error(formatRetryNotice(cause, seconds)),
    };
    await provider.streamChat({ ...PROBE_REQUEST, model }, events, new AbortController().signal);
    if (!reply.trim()) throw new ProviderError('broken', 'The model answered with no text.', 'Try another model.');
    const seconds = Math.round((performance.now() - start) / 100) / 10;
    printResult(options, { ok: true, provider: provider.name, model, destination, contextTokens, seconds, reply }, () =>
      escapeNonPrintable(
        `${model} answered in ${seconds} s: ${reply.replace(/\s+/g, ' ').slice(0, MAX_SHOWN_REPLY_CHARACTERS)}\n` +
          `Text goes to ${formatDestinationHost(destination)}. The window is ${contextTokens} tokens.\n`,
      ),
    );
  });
}
