// Adapts the tabs to the interface that the MCP server uses.
import { LOCAL_CONNECTION } from '../config/local-connection-name.ts';
import type { OutputHandle } from '../context/handles.ts';
import { RedactingTextStore } from '../context/redacting-text-store.ts';
import { buildSessionAnalysisContext } from '../gate/actions/analysis-context.ts';
import { prepareProposal } from '../gate/actions/proposal-preparation.ts';
import type { McpBackend, SharedConnection, SharedSession } from '../mcp/backend.ts';
import { IpcServer } from '../mcp/ipc-server.ts';
import type { TerminalSize } from '../session/transports/transport.ts';
import type { SharedServices } from './shared-services.ts';
import type { Tab } from './tab.ts';
import type { TabController } from './tab-controller.ts';
import type { TabList } from './tab-list.ts';
import { readFileForClient } from './target-file.ts';

/** What the backend needs of the object that starts and stops the server. */
interface McpServerState {
  readonly isEnabled: boolean;
  readonly lastKeyAt: number;
  addShareRequest(tab: Tab, output: OutputHandle): void;
}

function createSharedSession(
  tab: Tab,
  services: SharedServices,
  tabList: TabList,
  serverState: McpServerState,
): SharedSession {
  const { session, connection } = tab;
  const { context, gate } = tab.controller as TabController;
  return {
    id: session.id,
    label: connection.label,
    context,
    gate,
    getState: () => session.shellTracker.state,
    isActiveTab: () => tabList.activeTab === tab,
    previewProposal: (request) => prepareProposal(request, gate.sessionSnapshot, session, context),
    getAnalysisContext: () => buildSessionAnalysisContext(session, context, context.target),
    readFile: (path, client) => readFileForClient(tab, services.config, path, client),
    requestShare: (output) => serverState.addShareRequest(tab, output),
  };
}

/** RDP has no text to share. */
function listSharedConnections({ config, configStore }: SharedServices): SharedConnection[] | undefined {
  if (!config.settings.mcp.connections) return undefined;
  return Object.entries(config.connections)
    .filter(([, { mcp, type }]) => mcp && type !== LOCAL_CONNECTION && type !== 'rdp')
    .map(([name, saved]) => ({
      name,
      type: saved.type,
      description: saved.description,
      hostnames: [...('host' in saved ? [saved.host] : []), ...saved.hostnames],
      policyLabel: { scope: { connection: name }, policy: configStore.resolvePolicy({ connection: name }) },
    }));
}

/** Opens at most one tab per connection, so that a client's retries cannot fill the status bar or lock an account. */
async function openBackgroundTab(
  name: string,
  client: string,
  services: SharedServices,
  tabList: TabList,
): Promise<Tab> {
  const existing = tabList.tabs.find(({ connection }) => connection.connection === name);
  if (existing) return existing;
  const { openConnection } = await import('../session/transports/open-connection.ts');
  let activeTab = tabList.activeTab;
  const opener = async (size: TerminalSize) => {
    const connection = await openConnection(services.config, { name }, size);
    activeTab = tabList.activeTab;
    return connection;
  };
  const { cols, rows } = activeTab.session.emulator;
  const tab = await tabList.openTab(opener, { cols, rows }, true);
  // In the same tick, so that no key for the active tab reaches the new one.
  tabList.selectTab(tabList.tabs.indexOf(activeTab));
  activeTab.controller?.transcript.addNotice(`${client} opened ${name} in tab ${tabList.tabs.indexOf(tab) + 1}.`);
  return tab;
}

export function startIpcServer(services: SharedServices, tabList: TabList, serverState: McpServerState): IpcServer {
  let opening: Promise<unknown> = Promise.resolve();
  const host: McpBackend = {
    audit: services.audit,
    textStore: new RedactingTextStore(
      (scope) => services.configStore.resolvePolicy(scope),
      () => [],
    ),
    reloadConfig: () => services.reloadConfig(),
    isEnabled: () => serverState.isEnabled,
    getLastKeyTime: () => serverState.lastKeyAt,
    listSessions: () =>
      tabList.tabs
        .filter((tab) => tab.controller)
        .map((tab) => createSharedSession(tab, services, tabList, serverState)),
    listConnections: () => listSharedConnections(services),
    async openSession(name, client) {
      const tab = opening.then(() => openBackgroundTab(name, client, services, tabList));
      opening = tab.catch(() => {});
      return createSharedSession(await tab, services, tabList, serverState);
    },
    notifyClientsChanged: () => tabList.emit('change'),
    reportError: (error) => tabList.activeTab.controller?.transcript.addError(error),
  };
  return new IpcServer(host);
}
