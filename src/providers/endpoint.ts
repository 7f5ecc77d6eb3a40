import type { Config } from '../config/config.ts';
import { resolveConfigPath } from '../config/directories.ts';
import { findEntryByName, formatSuggestion } from '../config/names.ts';
import type { ProviderSettings } from '../config/provider-schema.ts';
import { escapeNonPrintable } from '../shell/non-printable.ts';
import { isDirectLoopback, parseOllamaHost } from './address.ts';
import { PROVIDER_PRESETS } from './presets.ts';
import type { ModelDestination } from './provider.ts';

/** A provider's settings with defaults applied. Plain data, so that it can be posted to the worker. */
export type ProviderEndpoint = ProviderSettings & { name: string; url: string; destination: ModelDestination };

/** Returns the configured providers. Ollama needs no settings, so it is always included. */
export function getProviders({ settings }: Config): Record<string, ProviderSettings> {
  return findEntryByName(settings.providers, 'ollama')
    ? settings.providers
    : { ollama: { type: 'ollama' }, ...settings.providers };
}

export function getProviderByName(config: Config, name: string): [string, ProviderSettings] {
  const providers = getProviders(config);
  const entry = findEntryByName(providers, name);
  if (entry) return entry;
  const suggestion = Object.hasOwn(PROVIDER_PRESETS, name)
    ? `Add it with: opspilot provider add ${name}`
    : formatSuggestion(name, Object.keys(providers));
  throw new Error(`No provider is named "${escapeNonPrintable(name)}". ${suggestion}`);
}

/** Converts `configuredUrl` to a base URL. Vendor consoles often show a bare host or a full request URL instead. */
function normalizeBaseUrl({ type }: ProviderSettings, configuredUrl: string): string {
  const url = new URL(configuredUrl);
  const path = url.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '');
  if (type === 'ollama') return parseOllamaHost(url.origin + path.replace(/\/(api|v1)$/, ''));
  if (type === 'azure') return `${url.origin}${path.replace(/\/openai(\/.*)?$/, '')}/openai/v1`;
  if (path || type === 'bedrock') return url.origin + path;
  return url.origin + (URL.parse(PROVIDER_PRESETS[type].url ?? '')?.pathname ?? '/v1');
}

function resolveProviderUrl(name: string, settings: ProviderSettings): string {
  const { type, region } = settings;
  if (type === 'bedrock' && !region) throw new Error(`The provider ${name} needs a region, such as eu-west-1.`);
  if (settings.url) return normalizeBaseUrl(settings, settings.url);
  if (type === 'ollama') return parseOllamaHost(process.env.OLLAMA_HOST);
  const url = type === 'bedrock' ? `https://bedrock-runtime.${region}.amazonaws.com` : PROVIDER_PRESETS[type].url;
  if (!url) throw new Error(`The provider ${name} needs a url: its type, ${type}, has no default address.`);
  return url;
}

/** A relative `settings.caFile` is resolved against `configDirectory`. */
export function resolveEndpoint(name: string, settings: ProviderSettings, configDirectory: string): ProviderEndpoint {
  const url = resolveProviderUrl(name, settings);
  const isLoopback = isDirectLoopback({ ...settings, url });
  if (settings.local && !isLoopback) {
    throw new Error(`The provider ${name} is marked local, which needs a loopback address and no proxy.`);
  }
  const local = isLoopback && (settings.local ?? PROVIDER_PRESETS[settings.type].runsModels ?? false);
  const caFile = settings.caFile && resolveConfigPath(configDirectory, settings.caFile);
  return { ...settings, name, url, caFile, destination: { local, host: new URL(url).host } };
}
