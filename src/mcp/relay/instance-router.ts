import { rm } from 'node:fs/promises';
import { getErrorCode } from '../../config/error.ts';
import { redacted } from '../../redact/redacted.ts';
import { type McpClientInfo, sendMessage, type ToolResponse, type ToolResult } from '../ipc-protocol.ts';
import { listSockets } from '../sockets.ts';
import type { ToolCall } from '../tools.ts';
import { IpcClient } from './ipc-client.ts';

/** Maximum delay before a new instance shows an attached client. A tool call triggers discovery immediately. */
const DISCOVERY_INTERVAL_MS = 1000;
/** A suspended instance accepts a connection but never responds. */
const LIST_TIMEOUT_MS = 3000;
/** Added to a call's `waitSeconds`. With the maximum wait, the total is below the clients' 60-second timeout. */
const RESPONSE_TIMEOUT_MS = 10_000;

/** One client's connections to all of the user's running opspilot instances, which may start and exit at any time. */
export class InstanceRouter {
  readonly client: McpClientInfo;
  readonly #connections = new Map<string, IpcClient>();
  #discoveryTimer: NodeJS.Timeout | undefined;

  constructor(client: McpClientInfo) {
    this.client = client;
  }

  /** Connects the client to every running instance, and polls for new instances. */
  attachClient(): void {
    if (this.#discoveryTimer) return;
    // A discovery error is ignored here, and reported when it recurs during a tool call.
    const discover = () => void this.#discoverInstances().catch(() => {});
    this.#discoveryTimer = setInterval(discover, DISCOVERY_INTERVAL_MS).unref();
    discover();
  }

  async #discoverInstances(): Promise<void> {
    for (const { instanceId, path, isOwnHost } of await listSockets()) {
      if (this.#connections.has(instanceId) || !this.#discoveryTimer) continue;
      const connection = new IpcClient(path, this.client);
      this.#connections.set(instanceId, connection);
      connection.socket.on(
        'close',
        () => this.#connections.get(instanceId) === connection && this.#connections.delete(instanceId),
      );
      connection.socket.on('error', (error) => {
        if (isOwnHost && getErrorCode(error) === 'ECONNREFUSED') rm(path).catch(() => {});
      });
    }
  }

  /** Returns undefined if no instance responded, in which case none has logged `call`. */
  async routeCall(call: ToolCall, abortSignal: AbortSignal): Promise<ToolResponse | undefined> {
    this.attachClient();
    const { input } = call;
    const id = 'sessionId' in input ? input.sessionId : 'proposalId' in input ? input.proposalId : undefined;
    const instanceId = id?.split('-')[0];
    if (instanceId === undefined || !this.#connections.has(instanceId)) await this.#discoverInstances();
    const timeoutMs = RESPONSE_TIMEOUT_MS + ('waitSeconds' in input ? input.waitSeconds * 1000 : 0);
    if (instanceId !== undefined) return this.#connections.get(instanceId)?.sendRequest(call, abortSignal, timeoutMs);
    if (call.tool === 'list_sessions') return this.#broadcastCall(call, abortSignal);
    // All instances have the same saved connections, so one responds. The order is fixed, because the client's
    // placeholders are valid only in the instance that issued them.
    for (const connection of [...this.#connections.values()]) {
      const response = await connection.sendRequest(call, abortSignal, timeoutMs);
      if (response) return response;
    }
    return undefined;
  }

  async #broadcastCall(call: ToolCall, abortSignal: AbortSignal): Promise<ToolResponse | undefined> {
    const responses = await Promise.all(
      [...this.#connections.values()].map((connection) => connection.sendRequest(call, abortSignal, LIST_TIMEOUT_MS)),
    );
    const answers = responses.flatMap((response) => (response && 'answer' in response ? [response.answer] : []));
    if (answers.length === 0) return responses.find(Boolean);
    const sessions = answers.flatMap((answer) => answer.sessions as ToolResult[]);
    const note = redacted`A session is listed once the user turns AI on in it, unless its profile requires a local model.`;
    return { answer: { sessions, note: sessions.length === 0 ? note : undefined } };
  }

  /** Withdraws the client's proposals. Their results can still be polled. */
  withdrawProposals(): void {
    for (const { socket } of this.#connections.values()) sendMessage(socket, { type: 'withdraw-all' });
  }

  /** Withdraws the client's proposals. A later call attaches it again. */
  detachClient(): void {
    clearInterval(this.#discoveryTimer);
    this.#discoveryTimer = undefined;
    for (const { socket } of this.#connections.values()) socket.destroy();
    this.#connections.clear();
  }
}
