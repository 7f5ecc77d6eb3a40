import { buildIncidentReport } from '../../workspace/incident-report.ts';
import { exportScrollback, saveToNewFile, sendToPrinter } from '../../workspace/scrollback-export.ts';
import type { ActionContext } from './action-context.ts';
import { copyText } from './scrollback.ts';

export function copyOutput(ui: ActionContext): Promise<void> {
  const { commandHistory } = ui.app.session;
  return copyText(ui, commandHistory.lastCommand ? commandHistory.readOutput(commandHistory.lastCommand) : '');
}

function openSaveInput(ui: ActionContext, fileNamePrefix: string, extension: string, text: string): void {
  const timestamp = new Date().toISOString().replace(/[-:]|\..*/g, '');
  ui.openTextInput({
    title: 'Save as',
    submitLabel: 'save',
    initialText: `${fileNamePrefix}-${timestamp}.${extension}`,
    onSubmit(path) {
      if (!path.trim()) return 'Give a file name.';
      ui.runAction(async () =>
        ui.tabController.transcript.addNotice(`Saved ${await saveToNewFile(path.trim(), text)}`),
      );
      return undefined;
    },
  });
}

export function openExportPicker(ui: ActionContext): void {
  const { activeTab } = ui.app.workspace;
  const choices = [true, false].flatMap((shouldRedact) => {
    const redactionLabel = shouldRedact ? 'redacted' : 'raw, with any secrets';
    const exportText = () => exportScrollback(activeTab, shouldRedact);
    return [
      {
        label: `Save to a file, ${redactionLabel}`,
        choose: async () => openSaveInput(ui, 'terminal', 'txt', await exportText()),
      },
      {
        label: `Print with lp, ${redactionLabel}`,
        choose: async () => ui.app.showMessage((await sendToPrinter(await exportText())) || 'Sent to lp.'),
      },
    ];
  });
  ui.openPicker('Terminal output', choices);
}

export async function showIncidentReport(ui: ActionContext): Promise<void> {
  const { app, tabController, services } = ui;
  const text = await buildIncidentReport(
    app.workspace.activeTab,
    tabController,
    await services.audit.readHeadCheckpoint(),
  );
  ui.openViewer({
    title: 'Incident report',
    sections: [{ heading: '', text }],
    actions: [
      ['c', ['c', 'copy'], () => copyText(ui, text)],
      ['s', ['s', 'save'], () => openSaveInput(ui, 'incident', 'md', text)],
    ],
  });
}
