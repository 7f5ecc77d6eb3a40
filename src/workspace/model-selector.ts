import type { ResolvedModel } from '../agent/model-request.ts';
import { updateSettings } from '../config/edit.ts';
import { getProviderByName, getProviders, resolveEndpoint } from '../providers/endpoint.ts';
import { findOnlyLocalModel, getConfiguredModel, SUGGESTED_MODEL } from '../providers/open-provider.ts';
import {
  type ModelDestination,
  type ModelInfo,
  type ModelMetadata,
  ProviderError,
  type PullProgress,
} from '../providers/provider.ts';
import type { SharedServices } from './shared-services.ts';

export interface ModelOption extends ModelInfo {
  provider: string;
}

/** One tab's model. It changes only when the user changes it: there is no falling back to another. */
export class ModelSelector {
  provider: string;
  model: string | undefined;
  /** Known once the provider has been asked about the model. */
  metadata: ModelMetadata | undefined;
  /** The provider's models, once listed. */
  installedModels: ModelInfo[] | undefined;
  /** Why the provider could not be used, the last time that it was tried. */
  lastError: unknown;
  pullProgress: (PullProgress & { model: string }) | undefined;
  readonly suggestedModel = SUGGESTED_MODEL;
  readonly #services: SharedServices;
  readonly #onChange: () => void;
  #pullAbortController = new AbortController();

  constructor(services: SharedServices, changed: () => void) {
    this.#services = services;
    this.#onChange = changed;
    const { options, configStore } = services;
    this.provider = options.provider ?? configStore.config?.settings.provider ?? 'ollama';
    this.model = options.model;
    try {
      this.model ??= getConfiguredModel(services.config, this.provider);
    } catch (error) {
      this.lastError = error;
    }
  }

  /** Where the provider itself is. A model behind it can still be elsewhere. */
  get endpoint(): ModelDestination | undefined {
    try {
      const { config } = this.#services;
      return resolveEndpoint(...getProviderByName(config, this.provider), config.directory).destination;
    } catch {
      return undefined;
    }
  }

  /** Fetches the model's metadata for the pane. While AI is off, only a provider on this machine is queried. */
  async refreshModelInfo(aiOn: boolean): Promise<void> {
    if (!aiOn && !this.endpoint?.local) return;
    try {
      if (!this.model) await this.#loadInstalledModels();
      if (this.model) await this.#describeModel(this.model);
      this.lastError = undefined;
    } catch (error) {
      this.lastError = error;
    }
    this.#onChange();
  }

  async #loadInstalledModels(): Promise<void> {
    this.installedModels = await this.#services.getProvider(this.provider).listModels();
    this.model ??= findOnlyLocalModel(this.installedModels);
  }

  async #describeModel(model: string, signal?: AbortSignal): Promise<ResolvedModel> {
    const provider = this.#services.getProvider(this.provider);
    const environment = await provider.describeModel(model, signal);
    if (model === this.model) this.metadata = environment;
    return { ...environment, provider, model };
  }

  /** Resolved for each request, since a model name can be pointed at a remote model at any time. */
  async resolveModel(signal: AbortSignal): Promise<ResolvedModel> {
    if (!this.model) await this.#loadInstalledModels();
    if (!this.model) throw new ProviderError('missing-model', 'No model is chosen.', '');
    const resolvedModel = await this.#describeModel(this.model, signal);
    this.lastError = undefined;
    return resolvedModel;
  }

  /** This provider's models, and the one last used with each other provider. */
  async listModelOptions(): Promise<ModelOption[]> {
    const { config } = this.#services;
    const others = Object.entries(getProviders(config)).flatMap(([provider, settings]): ModelOption[] => {
      if (provider === this.provider) return [];
      const { destination } = resolveEndpoint(provider, settings, config.directory);
      return [{ provider, name: getConfiguredModel(config, provider) ?? '', destination }];
    });
    try {
      await this.#loadInstalledModels();
    } catch (error) {
      this.lastError = error;
      this.installedModels = undefined;
      if (others.length === 0) throw error;
    }
    return [...(this.installedModels ?? []).map((model) => ({ ...model, provider: this.provider })), ...others];
  }

  get canPull(): boolean {
    return this.installedModels !== undefined && this.#services.getProvider(this.provider).pullModel !== undefined;
  }

  /** The first model that the user ever chooses is remembered. Later switches are for this tab. */
  async selectModel(provider: string, model: string | undefined): Promise<void> {
    const { config } = this.#services;
    Object.assign(this, { provider, model, metadata: undefined, lastError: undefined });
    if (model) await this.refreshModelInfo(true);
    if (model && provider === config.settings.provider && !getConfiguredModel(config)) await updateSettings({ model });
  }

  async pullModel(model: string): Promise<void> {
    this.#pullAbortController = new AbortController();
    const report = (progress: PullProgress) => {
      this.pullProgress = { ...progress, model };
      this.#onChange();
    };
    report({ status: 'starting', completed: 0, total: 0 });
    try {
      await this.#services.getProvider(this.provider).pullModel?.(model, report, this.#pullAbortController.signal);
      await this.selectModel(this.provider, model);
    } catch (error) {
      if (!this.#pullAbortController.signal.aborted) throw error;
    } finally {
      this.pullProgress = undefined;
      this.#onChange();
    }
  }

  cancelPull(): void {
    this.#pullAbortController.abort();
  }
}
