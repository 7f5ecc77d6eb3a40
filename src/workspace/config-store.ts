import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { publishAiOff, readAiOffToken } from '../config/ai-off-signal.ts';
import { type Config, loadConfig } from '../config/config.ts';
import { getAppDirectories, SYSTEM_DIRECTORY } from '../config/directories.ts';
import { saveAiToggle } from '../config/edit.ts';
import { getErrorMessage } from '../config/error.ts';
import { LOCAL_CONNECTION } from '../config/local-connection-name.ts';
import { type ResolvedPolicy, resolvePolicy } from '../config/policy-resolution.ts';
import type { PolicyScope } from '../config/policy-scope.ts';
import { getKnownSubjects } from '../config/policy-scope.ts';
import { findStricterRules, type StricterRules } from '../config/stricter-rules.ts';
import type { PolicyResolver } from '../context/destination-policy.ts';

/** The configuration is in these subdirectories too, in any letter case. */
const SUBDIRECTORY_PATTERNS = [/^profiles$/i, /^(data|safety)$/i];

async function getFileFingerprints(directory: string, depth = 0): Promise<string[]> {
  const names = await readdir(directory).catch(() => []);
  const fingerprints = names.map((name) => {
    const path = join(directory, name);
    if (SUBDIRECTORY_PATTERNS[depth]?.test(name)) return getFileFingerprints(path, depth + 1);
    return /\.ya?ml$/i.test(name) ? stat(path).then(({ mtimeMs }) => `${path} ${mtimeMs}`, String) : [];
  });
  return (await Promise.all(fingerprints)).flat();
}

/** The configuration of a running process. An invalid file disables AI, and leaves the shell running. */
export class ConfigStore implements PolicyResolver {
  /** The last one that loaded. */
  config: Config | undefined;
  loadError: string | undefined;
  /** Each AI toggle as this process first read or last set it, so that another process cannot turn AI on here. */
  readonly #aiOverrides = new Map<string, boolean | undefined>();
  readonly #policyCache = new Map<string, { policy: ResolvedPolicy; version: number }>();
  /** For each connection that this run turned on, the token of its last AI-off signal before that. */
  readonly #aiOffTokens = new Map<string, string>();
  #pendingWriteCount = 0;
  #stricterRules = new WeakMap<ResolvedPolicy, { any?: StricterRules; cluster?: StricterRules }>();
  #loadedConfig: Config | undefined;
  #version = 0;
  #fingerprint: Promise<string>;

  /** `config` saves loading the files a second time. */
  constructor(config?: Config) {
    this.#loadConfig(config);
    this.#fingerprint = this.#computeFingerprint();
  }

  async #computeFingerprint(): Promise<string> {
    const roots = [getAppDirectories().config, SYSTEM_DIRECTORY, this.config?.sharedDirectory].filter(
      (root) => root !== undefined,
    );
    return (await Promise.all(roots.map((root) => getFileFingerprints(root)))).join();
  }

  #loadConfig(config?: Config): void {
    try {
      const previous = this.#loadedConfig;
      this.#loadedConfig = config ?? loadConfig();
      if (previous) this.#syncStoredAiToggles(previous, this.#loadedConfig);
      this.loadError = undefined;
    } catch (error) {
      this.loadError = getErrorMessage(error);
    }
    this.#applyAiOverrides();
  }

  /** A toggle that another process or an editor turned off in the files overrides this process's own value. */
  #syncStoredAiToggles(previous: Config, current: Config): void {
    // While a write is pending, the files still hold this process's previous value.
    for (const name of this.#pendingWriteCount > 0 ? [] : this.#aiOffTokens.keys()) {
      const [before, now] = [previous, current].map((config) => getKnownSubjects(config).get(name.toLowerCase())?.ai);
      if (now !== before && !now) this.#setAiOverride(name, false);
    }
  }

  /** Returns whether another process has turned off a connection that this run turned on. */
  #applyAiOffSignals(): boolean {
    const names = [...this.#aiOffTokens].flatMap(([name, token]) => (readAiOffToken(name) === token ? [] : name));
    for (const name of names) this.setAiEnabled(name, false);
    return names.length > 0;
  }

  #setAiOverride(connection: string, on: boolean): void {
    this.#aiOverrides.set(connection, on);
    if (on) this.#aiOffTokens.set(connection, readAiOffToken(connection));
    else this.#aiOffTokens.delete(connection);
  }

  #applyAiOverrides(): void {
    this.#version++;
    this.#stricterRules = new WeakMap();
    if (!this.#loadedConfig) return;
    const connections = { ...this.#loadedConfig.connections };
    const aiToggles = { ...this.#loadedConfig.aiToggles };
    for (const [name, ai] of this.#aiOverrides) {
      const saved = Object.hasOwn(connections, name) ? connections[name] : undefined;
      if (saved) connections[name] = { ...saved, ai };
      if (saved || ai === undefined) delete aiToggles[name];
      else aiToggles[name] = ai;
    }
    this.config = { ...this.#loadedConfig, connections, aiToggles };
  }

  /** Loads the files again if any has changed, and says whether it did. */
  async reloadIfChanged(): Promise<boolean> {
    const [before, now] = [this.#fingerprint, this.#computeFingerprint()];
    this.#fingerprint = now;
    const isUnchanged = (await before) === (await now) && !this.loadError;
    const isTurnedOff = this.#applyAiOffSignals();
    if (isUnchanged) return isTurnedOff;
    this.#loadConfig();
    return true;
  }

  resolvePolicy(scope: PolicyScope): ResolvedPolicy {
    const key = JSON.stringify(scope);
    const known = this.#policyCache.get(key);
    if (known?.version === this.#version) return known.policy;
    const { config, loadError } = this;
    const fresh: ResolvedPolicy =
      config && !loadError
        ? resolvePolicy(config, scope)
        : {
            connection: scope.connection ?? LOCAL_CONNECTION,
            ai: false,
            aiChosen: true,
            problem: loadError,
            data: [],
            safety: [],
          };
    if (!fresh.problem && !fresh.aiLocked && !this.#aiOverrides.has(fresh.connection) && !fresh.ai) {
      this.#aiOverrides.set(fresh.connection, fresh.aiChosen ? false : undefined);
    }
    const policy = known && JSON.stringify(known.policy) === JSON.stringify(fresh) ? known.policy : fresh;
    this.#policyCache.set(key, { policy, version: this.#version });
    return policy;
  }

  findStricterRules(policy: ResolvedPolicy, scope: 'any' | 'cluster'): StricterRules {
    if (!this.config) return { hidesText: true, safety: [] };
    const cached = this.#stricterRules.get(policy) ?? {};
    this.#stricterRules.set(policy, cached);
    cached[scope] ??= findStricterRules(this.config, policy, scope);
    return cached[scope];
  }

  /** For this run only. */
  setAiEnabled(connection: string, on: boolean): void {
    this.#setAiOverride(connection, on);
    this.#applyAiOverrides();
  }

  /** Takes effect at once, even if the choice then cannot be saved. */
  async persistAiEnabled(connection: string, on: boolean): Promise<void> {
    this.setAiEnabled(connection, on);
    this.#pendingWriteCount++;
    try {
      await Promise.all([saveAiToggle(connection, on), on || publishAiOff(connection)]);
    } finally {
      this.#pendingWriteCount--;
    }
  }
}
