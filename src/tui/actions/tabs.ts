// Tabs and connections.
import type { ConnectRequest } from '../../session/transports/open-connection.ts';
import { openLocalShell } from '../../workspace/local-connection.ts';
import type { ActionContext } from './action-context.ts';
import { promptForMissingParameter } from './runbooks.ts';

export async function openLocalTab(ui: ActionContext): Promise<void> {
  ui.setInputMode(undefined);
  await ui.app.workspace.openTab(openLocalShell, ui.app.layout.shell, false);
}

/** With `startupRequest`, opspilot was started to connect, and the new tab replaces the local shell's tab. */
export async function openConnectionPicker(ui: ActionContext, startupRequest?: ConnectRequest): Promise<void> {
  const { app, services } = ui;
  const { listConnectionChoices, openConnection } = await import('../../session/transports/open-connection.ts');
  await services.reloadConfig();
  const openNamedConnection = async (name: string) => {
    const previousTab = app.workspace.activeTab;
    const tab = await app.workspace.openTab(
      (size) => openConnection(services.config, { ...startupRequest, name }, size),
      app.layout.shell,
      true,
    );
    if (!startupRequest) return;
    app.workspace.closeTab(previousTab);
    services.applyAiOption(tab);
  };
  const openHostInput = () =>
    ui.openTextInput({
      title: '[user@]host',
      submitLabel: 'connect',
      onSubmit: (name) => void (name.trim() && ui.runAction(() => openNamedConnection(name.trim()))),
    });
  const connectionChoices = (await listConnectionChoices(services.config, startupRequest?.sshConfigFile)).map(
    ({ name, detail }) => ({
      label: name,
      detail,
      choose: () => openNamedConnection(name),
    }),
  );
  ui.openPicker('Connect to', [...connectionChoices, { label: 'Another host…', choose: openHostInput }]);
}

export function closeTab(ui: ActionContext): void {
  const { workspace } = ui.app;
  const { activeTab } = workspace;
  if (activeTab.disconnectExitCode !== undefined) return workspace.closeTab(activeTab);
  ui.openPicker(`Close ${activeTab.connection.label}?`, [
    { label: 'Keep it', choose: () => {} },
    { label: 'Close it, and end what runs in it', choose: () => workspace.closeTab(activeTab) },
  ]);
}

export async function retryOrResume(ui: ActionContext): Promise<void> {
  const { app } = ui;
  const { gate, agent, runbookController } = ui.tabController;
  const { activeTab } = app.workspace;
  if (activeTab.disconnectExitCode !== undefined) await app.workspace.reconnectTab(activeTab);
  else if (gate.currentProposal) gate.replaceProposal();
  else if (runbookController.activeRunner && agent.state.type === 'idle') {
    runbookController.activeRunner.resume();
    promptForMissingParameter(ui);
  } else agent.resume();
}
