import { unwatchFile, watchFile } from 'node:fs';
import { type AuditLog, openAuditLog } from '../audit/log.ts';
import { getAiOffDirectory } from '../config/ai-off-signal.ts';
import type { Config } from '../config/config.ts';
import { openProvider } from '../providers/open-provider.ts';
import type { Provider } from '../providers/provider.ts';
import { ConfigStore } from './config-store.ts';
import { McpServerController } from './mcp-server-controller.ts';
import type { SharedServices, StartOptions } from './shared-services.ts';
import type { Tab } from './tab.ts';
import { TabController } from './tab-controller.ts';
import type { TabList } from './tab-list.ts';

/** Every send reloads the configuration anyway. Polling stops an investigation and updates the screen between sends. */
const AI_OFF_POLL_INTERVAL_MS = 1000;

/** Owns the shared services and the MCP server, and creates each tab's controller. */
export class AppServices implements SharedServices {
  readonly configStore = new ConfigStore();
  readonly options: StartOptions;
  readonly mcpServer: McpServerController;
  readonly #tabList: TabList;
  readonly #providers = new Map<string, Provider>();
  #auditLog: AuditLog | undefined;

  /** Nothing can be logged, and so nothing approved, until the settings say where entries must go. */
  readonly audit: AuditLog = {
    append: async (event) => this.#openAuditLog().append(event),
    readHeadCheckpoint: async () => this.#openAuditLog().readHeadCheckpoint(),
    close: async () => this.#auditLog?.close(),
  };

  constructor(options: StartOptions, tabList: TabList) {
    this.options = options;
    this.#tabList = tabList;
    // First, so that other listeners find the tab with its controller.
    tabList.prependListener('opened', (tab) => this.createTabController(tab));
    this.mcpServer = new McpServerController(this, tabList);
    watchFile(
      getAiOffDirectory(),
      { interval: AI_OFF_POLL_INTERVAL_MS, persistent: false },
      () => void this.reloadConfig(),
    );
  }

  /** Throws the load error, if the configuration files are invalid. */
  get config(): Config {
    const { config, loadError } = this.configStore;
    if (!config || loadError) throw new Error(loadError);
    return config;
  }

  #openAuditLog(): AuditLog {
    this.#auditLog ??= openAuditLog(this.config);
    return this.#auditLog;
  }

  getProvider(name: string): Provider {
    const provider = this.#providers.get(name) ?? openProvider(this.config, name);
    this.#providers.set(name, provider);
    return provider;
  }

  createTabController(tab: Tab): void {
    const { scrollback } = this.configStore.config?.settings ?? {};
    if (scrollback !== undefined) tab.session.emulator.terminal.options.scrollback = scrollback;
    tab.controller = new TabController(tab, this, () => this.#tabList.emit('change'));
  }

  /** Applies `--ai` to the connection that opspilot was started with, from the first byte of `tab`. */
  applyAiOption(tab: Tab): void {
    const { connection } = tab.connection;
    if (this.options.ai) this.configStore.setAiEnabled(connection, true);
    if (tab.controller) this.refreshPolicies();
    else this.createTabController(tab);
    if (this.options.ai && tab.controller?.context.policy.ai) tab.controller.logAiToggle(true, connection);
  }

  /** Resolves the policy of every tab's current scope again. */
  refreshPolicies(): void {
    for (const tab of this.#tabList.tabs) tab.controller?.context.refreshPolicy();
    this.#tabList.emit('change');
  }

  /** Reloads changed configuration files, so that nothing is sent under an outdated profile. */
  async reloadConfig(): Promise<void> {
    const endpoints = () =>
      JSON.stringify([this.configStore.config?.settings.providers, this.configStore.config?.system]);
    const before = endpoints();
    if (!(await this.configStore.reloadIfChanged())) return;
    if (endpoints() !== before) this.#closeProviders();
    this.refreshPolicies();
    for (const tab of this.#tabList.tabs) tab.controller?.context.refreshQuarantine();
  }

  #closeProviders(): void {
    for (const provider of this.#providers.values()) provider.close();
    this.#providers.clear();
  }

  async close(): Promise<void> {
    unwatchFile(getAiOffDirectory());
    this.mcpServer.close();
    this.#closeProviders();
    await this.audit.close();
  }
}
