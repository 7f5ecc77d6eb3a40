import type { KeyAction } from '../input/keymap.ts';
import type { ActionContext } from './action-context.ts';
import {
  chooseModel,
  explainLastCommand,
  openQuestionInput,
  shareOutput,
  showRequestHistory,
  toggleAi,
} from './agent.ts';
import { openAttachmentInput } from './attachments.ts';
import { dismissWithComment, editProposal } from './cards.ts';
import { copyOutput, openExportPicker, showIncidentReport } from './export.ts';
import { openActionPicker, showHelp } from './help.ts';
import { toggleMcpServer } from './mcp.ts';
import { identifyPrompt } from './prompt-identification.ts';
import { dismissOrSkip, openRunbookMenu, stopActivity } from './runbooks.ts';
import { copyText, openCopyMode, scrollPane } from './scrollback.ts';
import { shareWithClients } from './share-with-clients.ts';
import { closeTab, openConnectionPicker, openLocalTab, retryOrResume } from './tabs.ts';

const SCROLL_ROWS = 3;
const RESIZE_STEP = { cols: 5, rows: 2 };

function resizePane({ app: { layoutPreferences, layout } }: ActionContext, direction: number): void {
  if (!layout.pane || layout.isShellCovered) return;
  if (layout.divider !== undefined) layoutPreferences.paneCols = layout.pane.cols + direction * RESIZE_STEP.cols;
  else
    Object.assign(layoutPreferences, { isExpanded: true, paneRows: layout.pane.rows + direction * RESIZE_STEP.rows });
}

function scrollByPage(ui: ActionContext, direction: number): void {
  scrollPane(ui, direction * Math.max((ui.app.layout.pane?.rows ?? 0) - 4, 1), true);
}

/** Selecting the action in the picker does not approve: the approve key must be pressed while the card is visible. */
const createKeyHintHandler = (action: KeyAction) => (ui: ActionContext) =>
  ui.app.showMessage(`Read the card, then press ${ui.app.keymap.getLabel(action)}.`);

export const ACTION_HANDLERS: Record<KeyAction, (ui: ActionContext) => unknown> = {
  ask: openQuestionInput,
  explain: explainLastCommand,
  attach: openAttachmentInput,
  approve: createKeyHintHandler('approve'),
  grant: createKeyHintHandler('grant'),
  dismiss: dismissOrSkip,
  dismissWithWord: dismissWithComment,
  modify: editProposal,
  stop: stopActivity,
  retry: retryOrResume,
  share: (ui) => shareWithClients(ui) ?? shareOutput(ui),
  runbook: openRunbookMenu,
  toggleAi,
  assistants: toggleMcpServer,
  identify: identifyPrompt,
  viewSent: showRequestHistory,
  model: chooseModel,
  report: showIncidentReport,
  scrollback: (ui) => {
    ui.app.layoutPreferences.zoomed = false;
    openCopyMode(ui, 'shell', false);
  },
  copyPane: (ui) => openCopyMode(ui, 'pane', false),
  copyOutput,
  copyCommand: (ui) => copyText(ui, ui.tabController.gate.currentProposal?.command ?? ''),
  save: openExportPicker,
  scrollUp: (ui) => scrollPane(ui, -SCROLL_ROWS),
  scrollDown: (ui) => scrollPane(ui, SCROLL_ROWS),
  pageUp: (ui) => scrollByPage(ui, -1),
  pageDown: (ui) => scrollByPage(ui, 1),
  zoom: ({ app: { layoutPreferences } }) => Object.assign(layoutPreferences, { zoomed: !layoutPreferences.zoomed }),
  hide: ({ app: { layoutPreferences } }) =>
    Object.assign(layoutPreferences, { hidden: !layoutPreferences.hidden, zoomed: false }),
  grow: (ui) => resizePane(ui, 1),
  shrink: (ui) => resizePane(ui, -1),
  newTab: openLocalTab,
  connect: (ui) => openConnectionPicker(ui),
  nextTab: (ui) => {
    const { tabs, activeTab } = ui.app.workspace;
    ui.selectTab((tabs.indexOf(activeTab) + 1) % tabs.length);
  },
  closeTab,
  mouse: ({ app }) => {
    app.isMouseEnabled = !app.isMouseEnabled;
    app.showMessage(app.isMouseEnabled ? 'The mouse scrolls and copies.' : "The mouse is the terminal's own.");
  },
  redraw: ({ app }) => app.redrawScreen(),
  suspend: () => process.kill(process.pid, 'SIGTSTP'),
  actions: openActionPicker,
  help: showHelp,
};
