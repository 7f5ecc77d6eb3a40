import { posix } from 'node:path';
import type { McpServerController } from '../workspace/mcp-server-controller.ts';
import type { Tab } from '../workspace/tab.ts';
import { buildCardView } from './card-view.ts';
import type { KeyAction, KeyBindings } from './input/keymap.ts';
import type { KeyHint, PaneView, StatusBarView, TextSpan, ViewSnapshot } from './pane/snapshot.ts';
import { buildPaneHeader, buildStatusView } from './status-view.ts';
import type { TerminalApp } from './terminal-app.ts';

const MIN_VERBOSE_STATUS_ROWS = 8;

const LEADER_HINTS: [KeyAction, string][] = [
  ['ask', 'ask'],
  ['explain', 'explain'],
  ['help', 'help'],
  ['actions', 'all'],
  ['toggleAi', 'AI on/off'],
  ['scrollback', 'scrollback'],
  ['copyOutput', 'copy output'],
  ['zoom', 'zoom'],
  ['hide', 'hide'],
  ['newTab', 'new tab'],
];

const summarizeList = ([first, ...rest]: string[]) => `${first}${rest.length > 0 ? ` +${rest.length}` : ''}`;

function listStatusIndicators(
  tab: Tab,
  keymap: KeyBindings,
  isCardVisible: boolean,
  mcpServer: McpServerController | undefined,
): TextSpan[] {
  const { session, controller: tabController } = tab;
  const clientNames = mcpServer?.clientNames ?? [];
  const directories = tabController?.gate.directoryGrants.directories ?? [];
  const hasShareRequests = Boolean(mcpServer?.listShareRequests(tab).length);
  const indicators: (TextSpan | false | undefined)[] = [
    tabController?.gate.currentProposal && !isCardVisible && { text: 'a card is waiting', tone: 'warn' },
    tabController?.gate.standingGrant && {
      text: `standing grant: ${tabController.gate.standingGrant.remainingSteps} read-only steps`,
      tone: 'warn',
    },
    clientNames.length > 0 && { text: `MCP: ${summarizeList(clientNames)}`, tone: 'warn' },
    hasShareRequests && { text: `quarantined: ${keymap.getLabel('share')}`, tone: 'warn' },
    directories.length > 0 && {
      text: `may read ${summarizeList(directories.map((path) => posix.basename(path) + posix.sep))}`,
      tone: 'warn',
    },
    session.shellTracker.state === 'unknown' && {
      text: `prompt unidentified: ${keymap.getLabel('identify')}`,
      tone: 'dim',
    },
  ];
  return indicators.filter((indicator) => !!indicator);
}

/** Returns the connection's label, followed by the current host if the shell is in a nested SSH session. */
export function getTabLabel({ connection, session: { shellTracker } }: Tab): string {
  const host = shellTracker.target?.host;
  return host && host !== shellTracker.outermostTarget?.host ? `${connection.label} › ${host}` : connection.label;
}

function buildStatusBarView(app: TerminalApp, isCardVisible: boolean): StatusBarView {
  const { workspace, keymap, inputMode } = app;
  const modeStatusBar = inputMode?.getStatusBar?.();
  const defaultHints: KeyHint[] = [
    ...(app.layout.pane ? [] : [[keymap.getLabel('hide'), 'show AI'] as const]),
    [keymap.getLabel('help'), 'help'],
  ];
  const leaderHints = LEADER_HINTS.map(([action, description]): KeyHint => [keymap.getShortLabel(action), description]);
  return {
    tabs: workspace.tabs.map((tab) => ({
      label: getTabLabel(tab),
      isActive: tab === workspace.activeTab,
      environment: tab.controller?.context.policy.environment,
      isUnencrypted: tab.connection.unencrypted,
      hasPendingCard: tab.controller?.gate.currentProposal !== undefined,
    })),
    indicators: listStatusIndicators(workspace.activeTab, keymap, isCardVisible, workspace.services?.mcpServer),
    message: app.isLeaderPending ? undefined : modeStatusBar?.message ? { text: modeStatusBar.message } : app.message,
    hints: app.isLeaderPending ? leaderHints : modeStatusBar?.hints.length ? modeStatusBar.hints : defaultHints,
  };
}

function buildPaneView(app: TerminalApp, crashCount: number): PaneView | undefined {
  const { layout, keymap, scroll } = app;
  const { activeTab } = app.workspace;
  const { controller: tabController } = activeTab;
  if (!layout.pane) return undefined;
  const { cols, rows } = layout.pane;
  const baseView = {
    cols,
    rows,
    isStacked: layout.divider === undefined,
    scroll: scroll.conversation,
    inputMode: app.inputMode?.getView(),
    expandKey: keymap.getLabel(layout.isShellCovered ? 'scrollUp' : 'zoom'),
  };
  if (!tabController) return { ...baseView, header: [], entries: [], status: [] };
  const { agent, gate, context, transcript } = tabController;
  // After repeated worker crashes, omit the conversation, because its text may be the cause.
  const isCrashLooping = crashCount > 1;
  return {
    ...baseView,
    header: buildPaneHeader(tabController),
    entries: isCrashLooping ? [] : transcript.entries.slice(-(scroll.conversation + 3 * rows)),
    streamingNote:
      agent.state.type === 'thinking' && !isCrashLooping
        ? context.textStore.restorePlaceholders(agent.state.note).text
        : undefined,
    status: buildStatusView(
      activeTab,
      tabController,
      keymap,
      rows >= MIN_VERBOSE_STATUS_ROWS && !transcript.hasConversation,
    ),
    card: buildCardView(gate, keymap, scroll.card, context.policy.environment),
  };
}

/** Builds the data that the worker needs to render the status bar and the pane. */
export function buildSnapshot(app: TerminalApp, crashCount: number): ViewSnapshot {
  const pane = buildPaneView(app, crashCount);
  const { hasLightBackground, isAsciiOnly } = app.hostTerminal.capabilities;
  const isCardVisible = pane !== undefined && pane.scroll === 0 && pane.inputMode?.kind !== 'viewer';
  return {
    cols: app.layout.size.cols,
    hasLightBackground,
    isAsciiOnly,
    statusBar: buildStatusBarView(app, isCardVisible),
    pane,
  };
}
