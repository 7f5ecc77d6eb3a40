import type { AuditLog } from '../audit/log.ts';
import type { Config } from '../config/config.ts';
import type { Provider } from '../providers/provider.ts';
import type { ConfigStore } from './config-store.ts';

export interface StartOptions {
  ai?: boolean;
  model?: string;
  provider?: string;
}

/** What all tabs share: the settings, the audit log and the model clients. */
export interface SharedServices {
  readonly options: StartOptions;
  readonly configStore: ConfigStore;
  readonly config: Config;
  readonly audit: AuditLog;
  getProvider(name: string): Provider;
  reloadConfig(): Promise<void>;
  refreshPolicies(): void;
}
