import { EventEmitter } from 'node:events';
import { TerminalSession } from '../session/session.ts';
import { createNonce } from '../session/shell-integration/nonce.ts';
import type { OpenConnection } from '../session/transports/open-connection.ts';
import type { TerminalSize } from '../session/transports/transport.ts';
import type { ConnectionFactory, Tab } from './tab.ts';

/** OpenSSH's exit status for a connection failure, then those of SIGHUP, SIGKILL and SIGTERM. */
const CONNECTION_FAILURE_EXIT_CODES = [255, 129, 137, 143];
const MAX_TABS = 99;

interface TabListEvents {
  change: [];
  opened: [Tab];
  /** The last tab has closed. */
  exit: [status: number];
}

/** The open tabs, and which of them is active. */
export class TabList extends EventEmitter<TabListEvents> {
  readonly tabs: Tab[] = [];
  #activeIndex = 0;

  get activeTab(): Tab {
    return this.tabs[this.#activeIndex] as Tab;
  }

  addTab(connection: OpenConnection, size: TerminalSize, nonce: string, reopen?: ConnectionFactory): Tab {
    const tab: Tab = { session: new TerminalSession(connection.transport, size, nonce), connection, reopen };
    this.#activeIndex = this.tabs.push(tab) - 1;
    tab.session.on('exit', (status) => {
      const endedByUser = tab.session.hasRecentSubmitKey && !CONNECTION_FAILURE_EXIT_CODES.includes(status);
      if (!reopen || endedByUser) return this.closeTab(tab, status);
      tab.disconnectExitCode = status;
      this.emit('change');
    });
    this.emit('opened', tab);
    this.emit('change');
    return tab;
  }

  /** With `reconnects`, the tab stays open if its connection is lost. */
  async openTab(opener: ConnectionFactory, size: TerminalSize, reconnects: boolean): Promise<Tab> {
    if (this.tabs.length >= MAX_TABS) throw new Error(`${MAX_TABS} tabs are open. Close one first.`);
    const nonce = createNonce();
    return this.addTab(await opener(size, nonce), size, nonce, reconnects ? opener : undefined);
  }

  async reconnectTab(tab: Tab): Promise<void> {
    const { session, reopen, disconnectExitCode } = tab;
    if (!reopen || disconnectExitCode === undefined) return;
    tab.disconnectExitCode = undefined;
    try {
      tab.connection = await reopen({ cols: session.emulator.cols, rows: session.emulator.rows }, session.nonce);
      session.attachTransport(tab.connection.transport);
    } catch (error) {
      tab.disconnectExitCode = disconnectExitCode;
      throw error;
    } finally {
      this.emit('change');
    }
  }

  selectTab(index: number): void {
    if (this.tabs[index]) this.#activeIndex = index;
    this.emit('change');
  }

  closeTab(tab: Tab, status = tab.disconnectExitCode ?? 0): void {
    const index = this.tabs.indexOf(tab);
    if (index < 0) return;
    tab.controller?.close();
    tab.session.close();
    // The last tab stays in the list, so that there always is one until the program has gone.
    if (this.tabs.length === 1) return void this.emit('exit', status);
    this.tabs.splice(index, 1);
    if (index < this.#activeIndex || this.#activeIndex === this.tabs.length) this.#activeIndex--;
    this.emit('change');
  }
}
