import { connect, type Socket } from 'node:net';
import {
  type IpcResponse,
  type McpClientInfo,
  receiveMessages,
  sendMessage,
  type ToolResponse,
} from '../ipc-protocol.ts';
import type { ToolCall } from '../tools.ts';

/** One client's connection to one opspilot instance. */
export class IpcClient {
  readonly socket: Socket;
  readonly #pendingRequests = new Map<number, (response: ToolResponse | undefined) => void>();
  #lastRequestId = 0;

  constructor(path: string, client: McpClientInfo) {
    this.socket = connect(path);
    sendMessage(this.socket, { type: 'hello', client });
    receiveMessages(this.socket, (message) =>
      this.#pendingRequests.get((message as IpcResponse).id)?.(message as IpcResponse),
    );
    this.socket.on('close', () => {
      for (const settle of this.#pendingRequests.values()) settle(undefined);
    });
  }

  /** Resolves to undefined if `timeoutMs` elapses, `abortSignal` aborts or the socket closes before the response. */
  sendRequest(call: ToolCall, abortSignal: AbortSignal, timeoutMs: number): Promise<ToolResponse | undefined> {
    return new Promise((resolve) => {
      if (abortSignal.aborted || this.socket.destroyed) return resolve(undefined);
      const id = ++this.#lastRequestId;
      const cancelRequest = () => {
        sendMessage(this.socket, { type: 'cancel', id });
        settle(undefined);
      };
      const timer = setTimeout(cancelRequest, timeoutMs);
      const settle = (response: ToolResponse | undefined) => {
        clearTimeout(timer);
        abortSignal.removeEventListener('abort', cancelRequest);
        this.#pendingRequests.delete(id);
        resolve(response);
      };
      abortSignal.addEventListener('abort', cancelRequest);
      this.#pendingRequests.set(id, settle);
      sendMessage(this.socket, { type: 'call', id, ...call });
    });
  }
}
