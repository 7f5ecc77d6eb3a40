import { constants } from 'node:os';
import type { Runbook } from '../runbooks/runbook.ts';
import { formatPlainText, readRows } from '../session/emulator/buffer-text.ts';
import type { ConnectRequest, OpenConnection } from '../session/transports/open-connection.ts';
import { escapeNonPrintable } from '../shell/non-printable.ts';
import type { StartOptions } from '../workspace/shared-services.ts';
import type { ConnectionFactory } from '../workspace/tab.ts';
import { Workspace } from '../workspace/workspace.ts';
import { HostTerminal } from './host-terminal.ts';
import { InputDecoder } from './input/input-decoder.ts';
import type { ScreenLayout } from './layout.ts';
import { TerminalApp } from './terminal-app.ts';

/** Deferred modules load after the first prompt, or after this timeout if no prompt appears. */
const FIRST_PROMPT_TIMEOUT_MS = 150;
/** Maximum wait at exit for query responses, which would otherwise be typed into the parent shell. */
const QUERY_RESPONSE_TIMEOUT_MS = 300;
/** A program that exits this early has probably printed an error, which leaving the alternate screen would erase. */
const EARLY_EXIT_MS = 2000;
const CRASH_EXIT_CODE = 70;

export interface AppOptions extends StartOptions {
  /** If its `name` is empty, the user selects a connection in a picker. */
  connect?: ConnectRequest;
  runbook?: Runbook;
}

interface InitialTab {
  connection: OpenConnection;
  nonce: string;
  layout: ScreenLayout;
  reopen: ConnectionFactory | undefined;
}

/** Restores the terminal on every exit path: shell exit, signal or uncaught exception. */
function installExitHandlers(app: TerminalApp): void {
  const { workspace, hostTerminal } = app;
  let isExiting = false;
  const shutDown = async (exitCode: number, message = '') => {
    if (isExiting) return;
    isExiting = true;
    for (
      let waitedMs = 0;
      hostTerminal.isAwaitingReplies && performance.now() < EARLY_EXIT_MS && waitedMs < QUERY_RESPONSE_TIMEOUT_MS;
      waitedMs += 10
    ) {
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    hostTerminal.restoreTerminal();
    if (message) process.stderr.write(`${escapeNonPrintable(message)}\n`);
    for (const { controller: tabController, session } of workspace.tabs) {
      tabController?.close();
      session.close();
    }
    await workspace.services?.close().finally(() => process.exit(exitCode));
    process.exit(exitCode);
  };
  const createSignalHandler = (signal: 'SIGHUP' | 'SIGINT' | 'SIGQUIT' | 'SIGTERM') => () =>
    void shutDown(128 + constants.signals[signal]);
  process.on('exit', () => hostTerminal.restoreTerminal());
  // Node's default listener prints warnings, which would corrupt the rendered screen.
  process.removeAllListeners('warning');
  for (const signal of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM'] as const)
    process.on(signal, createSignalHandler(signal));
  for (const stream of [hostTerminal.input, process.stdout]) stream.on('error', createSignalHandler('SIGHUP'));
  hostTerminal.input.on('end', createSignalHandler('SIGHUP'));
  workspace.on('exit', (exitCode) => {
    const { activeBuffer: buffer, rows } = app.session.emulator;
    const isEarlyExit = performance.now() < EARLY_EXIT_MS && !app.session.shellTracker.hasShownPrompt;
    void shutDown(exitCode, isEarlyExit ? formatPlainText(readRows(buffer, buffer.ybase, buffer.ybase + rows)) : '');
  });
  process.on(
    'uncaughtException',
    (error) => void shutDown(CRASH_EXIT_CODE, `opspilot: stopped by a fault of its own.\n${error.stack}`),
  );
  // Unhandled rejections come from the AI features, and must not terminate the shell.
  process.on('unhandledRejection', (error) => {
    if (!app.uiController) throw error;
    app.uiController.tabController.transcript.addError(error);
  });
  process.on('SIGTSTP', () => {
    hostTerminal.restoreTerminal();
    process.kill(process.pid, 'SIGSTOP');
  });
  process.on('SIGCONT', () => {
    hostTerminal.restoreTerminal();
    hostTerminal.enterFullScreen();
    app.redrawScreen();
  });
}

export function startApp({ connection, nonce, layout, reopen }: InitialTab, options: AppOptions): void {
  const hostTerminal = new HostTerminal((text) => decoder.pushChunk(text));
  const decoder: InputDecoder = new InputDecoder(
    (tokens) => {
      workspace.services?.mcpServer.recordKeyPress();
      app.keyRouter.handleTokens(tokens);
    },
    () => hostTerminal.isAwaitingReplies,
  );
  const workspace = new Workspace();
  const app = new TerminalApp(workspace, hostTerminal, layout);
  installExitHandlers(app);
  hostTerminal.enterFullScreen();
  const { session } = workspace.addTab(connection, layout.shell, nonce, reopen);
  process.stdout.on('resize', () => app.redrawScreen());

  let isLoading = false;
  const loadDeferredModules = async () => {
    if (isLoading) return;
    isLoading = true;
    process.title = 'opspilot';
    (await import('./heap.ts')).limitHeapGrowth();
    const pickerRequest = options.connect?.name === '' ? options.connect : undefined;
    const services = await workspace.loadServices(options, pickerRequest !== undefined);
    const { UiController } = await import('./ui-controller.ts');
    const uiController = new UiController(app, services);
    app.uiController = uiController;
    app.requestRender();
    if (pickerRequest) await uiController.pickFirstConnection(pickerRequest);
    if (options.runbook) uiController.startInitialRunbook(options.runbook);
    app.keyRouter.flushQueuedTokens();
  };
  setTimeout(loadDeferredModules, FIRST_PROMPT_TIMEOUT_MS);
  session.on('mark', ({ type }) => type === 'ready' && !isLoading && setTimeout(loadDeferredModules, 5));
}
