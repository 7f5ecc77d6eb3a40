import { randomInt } from 'node:crypto';
import { createServer, type Socket } from 'node:net';
import type { McpBackend } from './backend.ts';
import { CallScheduler } from './call-scheduler.ts';
import { ClientSession } from './client-session.ts';
import { ipcRequestSchema, receiveMessages, sendMessage } from './ipc-protocol.ts';
import { createSocketPath } from './sockets.ts';
import { parseToolCall } from './tools.ts';

/** The terminal program's end of the private socket. It exists only while MCP is enabled. */
export class IpcServer {
  readonly #backend: McpBackend;
  readonly #instanceId = randomInt(100_000, 1_000_000);
  readonly #server = createServer((socket) => this.#acceptConnection(socket));
  readonly #clientSessions = new Map<Socket, ClientSession | undefined>();
  readonly #scheduler = new CallScheduler(() => this.#backend.getLastKeyTime());
  #isClosed = false;

  constructor(backend: McpBackend) {
    this.#backend = backend;
    this.#server.on('error', backend.reportError);
    createSocketPath(this.#instanceId).then((path) => this.#isClosed || this.#server.listen(path), backend.reportError);
  }

  get clientNames(): string[] {
    return [...this.#clientSessions.values()].flatMap((clientSession) => clientSession?.client.name ?? []);
  }

  /**
   * Appends `#N` to a duplicate `name`, so that a card identifies its client. Client-supplied names never contain `#`.
   */
  #getUniqueName(name: string): string {
    const usedNames = new Set(this.clientNames);
    let uniqueName = name;
    for (let suffix = 2; usedNames.has(uniqueName); suffix++) uniqueName = `${name} #${suffix}`;
    return uniqueName;
  }

  #acceptConnection(socket: Socket): void {
    const callControllers = new Map<number, AbortController>();
    this.#clientSessions.set(socket, undefined);
    socket.on('close', () => {
      for (const controller of callControllers.values()) controller.abort();
      this.#clientSessions.get(socket)?.withdrawAll();
      this.#clientSessions.delete(socket);
      this.#backend.notifyClientsChanged();
    });
    receiveMessages(socket, (message) => {
      const request = ipcRequestSchema.parse(message);
      const clientSession = this.#clientSessions.get(socket);
      if (request.type === 'cancel') return callControllers.get(request.id)?.abort();
      if (request.type === 'withdraw-all') return clientSession?.withdrawAll();
      if (request.type === 'hello') {
        const client = { ...request.client, name: this.#getUniqueName(request.client.name) };
        this.#clientSessions.set(socket, clientSession ?? new ClientSession(this.#backend, this.#instanceId, client));
        return this.#backend.notifyClientsChanged();
      }
      const { id, tool, input } = request;
      const call = parseToolCall(tool, input);
      if (!clientSession || typeof call === 'string') return void socket.destroy();
      const controller = new AbortController();
      callControllers.set(id, controller);
      this.#scheduler.scheduleCall(async (releaseSlot) => {
        sendMessage(socket, { id, ...(await clientSession.handleCall(call, controller.signal, releaseSlot)) });
        callControllers.delete(id);
      });
    });
  }

  /** Removes the socket, and withdraws every client's proposals. */
  close(): void {
    this.#isClosed = true;
    this.#server.close();
    for (const socket of this.#clientSessions.keys()) socket.destroy();
  }
}
