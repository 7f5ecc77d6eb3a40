import { unwatchFile, watchFile } from 'node:fs';
import { join } from 'node:path';
import { getAppDirectories } from '../config/directories.ts';
import { updateSettings } from '../config/edit.ts';
import { findYamlFile } from '../config/files.ts';
import { assertMcpPermitted, isMcpEnabled } from '../config/mcp-permission.ts';
import { settingsSchema } from '../config/schema.ts';
import { readYaml } from '../config/yaml-document.ts';
import type { OutputHandle } from '../context/handles.ts';
import type { IpcServer } from '../mcp/ipc-server.ts';
import type { SharedServices } from './shared-services.ts';
import type { Tab } from './tab.ts';
import type { TabList } from './tab-list.ts';

/** A stat off the main thread. Unlike inotify, it works on NFS, through a link and before the file exists. */
const SETTINGS_POLL_INTERVAL_MS = 500;
/** As many outputs as one call can ask for. */
const MAX_SHARE_REQUESTS = 12;

function getSettingsPath(): string {
  const { config } = getAppDirectories();
  try {
    return findYamlFile(config, 'settings') ?? join(config, 'settings.yaml');
  } catch {
    return join(config, 'settings.yaml');
  }
}

/** Starts and stops the MCP server. While it is disabled there is no socket, and its modules are not loaded. */
export class McpServerController {
  readonly #services: SharedServices;
  readonly #tabList: TabList;
  readonly #settingsPath = getSettingsPath();
  /** When the user last pressed a key. Tool calls are deferred while the user types. */
  lastKeyAt = Number.NEGATIVE_INFINITY;
  readonly #shareRequests = new WeakMap<Tab, OutputHandle[]>();
  #ipcServer: IpcServer | undefined;
  #isListening = false;
  #isClosed = false;

  constructor(services: SharedServices, tabList: TabList) {
    this.#services = services;
    this.#tabList = tabList;
    watchFile(
      this.#settingsPath,
      { interval: SETTINGS_POLL_INTERVAL_MS, persistent: false },
      () => void this.#reloadIfToggled().catch(() => {}),
    );
    tabList.on('change', () => this.#syncServerState());
  }

  get isEnabled(): boolean {
    const { config } = this.#services.configStore;
    return !this.#isClosed && config !== undefined && isMcpEnabled(config);
  }

  /** The names of the connected clients. */
  get clientNames(): string[] {
    return this.#ipcServer?.clientNames ?? [];
  }

  /** The outputs of `tab` that a client has asked for and that are still quarantined, newest first. */
  listShareRequests(tab: Tab): OutputHandle[] {
    if (this.clientNames.length === 0 || !tab.controller?.context.policy.ai) return [];
    return (this.#shareRequests.get(tab) ?? []).filter(({ quarantineReason }) => quarantineReason);
  }

  addShareRequest(tab: Tab, output: OutputHandle): void {
    const outputs = [...new Set([output, ...this.listShareRequests(tab)])].sort((a, b) => b.id - a.id);
    this.#shareRequests.set(tab, outputs.slice(0, MAX_SHARE_REQUESTS));
    this.#tabList.emit('change');
  }

  recordKeyPress(): void {
    this.lastKeyAt = performance.now();
  }

  /** Reloads only if `mcp.enabled` changed. Other edits and partial writes are picked up before the next request. */
  async #reloadIfToggled(): Promise<void> {
    const { enabled } = readYaml(getSettingsPath(), settingsSchema).value.mcp;
    if (enabled !== this.#services.configStore.config?.settings.mcp.enabled) await this.#services.reloadConfig();
  }

  #syncServerState(): void {
    if (this.isEnabled === this.#isListening) return;
    this.#isListening = this.isEnabled;
    this.#ipcServer?.close();
    this.#ipcServer = undefined;
    if (this.#isListening) void this.#startServer();
  }

  async #startServer(): Promise<void> {
    const { startIpcServer } = await import('./mcp-backend.ts');
    if (this.#isListening) this.#ipcServer ??= startIpcServer(this.#services, this.#tabList, this);
  }

  /** Saves the setting, which every running process follows. */
  async setEnabled(enabled: boolean): Promise<void> {
    if (enabled) assertMcpPermitted(this.#services.config);
    await updateSettings({ mcp: enabled ? { enabled } : { enabled, connections: false } });
    await this.#services.reloadConfig();
  }

  close(): void {
    this.#isClosed = true;
    unwatchFile(this.#settingsPath);
    this.#syncServerState();
  }
}
