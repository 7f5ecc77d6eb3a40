import type { TerminalSession } from '../session/session.ts';
import type { OpenConnection } from '../session/transports/open-connection.ts';

/** A tab's terminal session and its current connection, which a reconnect replaces. */
export interface TabSession {
  readonly session: TerminalSession;
  connection: OpenConnection;
}
