import type { OutputHandle } from '../../context/handles.ts';
import { describeQuarantine } from '../../context/quarantine-reason.ts';
import type { ActionContext } from './action-context.ts';

/** At least the largest output budget of an MCP tool result. */
const MAX_PREVIEW_CHARACTERS = 48_000;

async function previewOutputs(ui: ActionContext, outputs: OutputHandle[]): Promise<void> {
  const { context } = ui.tabController;
  const clientNames = ui.services.mcpServer.clientNames.join(', ');
  const choices = await Promise.all(
    outputs.map(async (outputHandle) => {
      const preview = await context.textStore.previewOutput(outputHandle, { local: false }, MAX_PREVIEW_CHARACTERS);
      const heading = preview?.title ?? 'terminal text';
      const text = preview?.text ?? 'The profile does not let this go to an MCP client.';
      const shareOutput = () => {
        context.shareOutput(outputHandle);
        ui.app.requestRender();
      };
      const openPreview = () =>
        ui.openViewer({
          title: `Share this with ${clientNames} and the model?`,
          sections: [
            { heading: '', text: describeQuarantine(outputHandle) },
            { heading, text },
          ],
          actions: [['enter', ['Enter', 'share'], shareOutput]],
        });
      return { label: heading, detail: '', choose: openPreview };
    }),
  );
  if (choices.length === 1) choices[0]?.choose();
  else ui.openPicker('Quarantined output to preview', choices);
}

/**
 * Previews quarantined output that an MCP client requested. Returns undefined if there is none, or if the share key
 * currently applies to a running command or to the agent.
 */
export function shareWithClients(ui: ActionContext): Promise<void> | undefined {
  const { gate, agent } = ui.tabController;
  const outputs = ui.services.mcpServer.listShareRequests(ui.app.workspace.activeTab);
  if (gate.execution || agent.state.type === 'held' || outputs.length === 0) return undefined;
  return previewOutputs(ui, outputs);
}
