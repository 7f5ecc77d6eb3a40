// The protocol of the private socket between an `opspilot mcp` process and a terminal program: newline-delimited JSON.
// Each connection represents one client, and closing it withdraws that client's proposals.
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import type { Redacted } from '../redact/redacted.ts';
import { MCP_TOOL_NAMES } from '../tiers/mcp-tool-names.ts';

const clientSchema = z.object({
  name: z.string().max(200),
  readOnly: z.boolean(),
  /**
   * The client's protocol has no sessions, so it is indistinguishable from another client with the same token and name.
   */
  sessionless: z.boolean().optional(),
});
export type McpClientInfo = z.infer<typeof clientSchema>;

export const ipcRequestSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('hello'), client: clientSchema }),
  z.object({ type: z.literal('call'), id: z.int(), tool: z.enum(MCP_TOOL_NAMES), input: z.unknown() }),
  z.object({ type: z.literal('cancel'), id: z.int() }),
  z.object({ type: z.literal('withdraw-all') }),
]);
export type IpcRequest = z.infer<typeof ipcRequestSchema>;

/** Accepts only `Redacted` text, never a plain string (rule 4). */
export interface ToolResult {
  readonly [key: string]: Redacted | number | boolean | undefined | ToolResult | readonly (Redacted | ToolResult)[];
}

export type ToolResponse = { answer: ToolResult } | { refusal: Redacted };
export type IpcResponse = ToolResponse & { id: number };

/** An error whose `text` is returned to the client. The message of any other error is never sent to a client. */
export class ToolError extends Error {
  constructor(readonly text: Redacted) {
    super(text);
  }
}

export function sendMessage(socket: Socket, message: IpcRequest | IpcResponse): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

/** Destroys `socket` if a line is not JSON or `onMessage` throws. Callers observe errors as the `close` event. */
export function receiveMessages(socket: Socket, onMessage: (message: unknown) => void): void {
  socket.on('error', () => {});
  createInterface({ input: socket })
    .on('error', () => {})
    .on('line', (line) => {
      try {
        if (!socket.destroyed) onMessage(JSON.parse(line));
      } catch {
        socket.destroy();
      }
    });
}
