import type { OpenConnection } from '../session/transports/open-connection.ts';
import type { TerminalSize } from '../session/transports/transport.ts';
import type { TabController } from './tab-controller.ts';
import type { TabSession } from './tab-session.ts';

/** Starts a tab's program. A local shell passes the nonce to its hook. */
export type ConnectionFactory = (size: TerminalSize, nonce: string) => OpenConnection | Promise<OpenConnection>;

/** One session, with its own conversation and placeholders. */
export interface Tab extends TabSession {
  /** Present if the connection can be reopened after it is lost. */
  readonly reopen?: ConnectionFactory;
  /** Created just after the first prompt, so that it does not delay it. */
  controller?: TabController;
  /** The transport's exit status, if the connection was lost. */
  disconnectExitCode?: number;
}
