// The saved connections that a client may list and open.
import { isSameName } from '../config/names.ts';
import { redacted } from '../redact/redacted.ts';
import type { McpToolName } from '../tiers/mcp-tool-names.ts';
import type { McpBackend, SharedConnection } from './backend.ts';
import { ToolError, type ToolResult } from './ipc-protocol.ts';
import { getMessageForClient, isToolEnabled, isVisibleToClient } from './session-access.ts';

export function listSharedConnections(backend: McpBackend, tool: McpToolName): SharedConnection[] {
  const connections = backend.listConnections();
  if (connections)
    return connections.filter(
      ({ policyLabel }) => isVisibleToClient(backend.textStore, policyLabel) && isToolEnabled(policyLabel, tool),
    );
  throw new ToolError(redacted`Connections are not shared. The user can run: opspilot mcp enable --connections`);
}

/** Omits the connection's address, user and jump hosts, which a client does not need. */
export async function describeConnection({ textStore }: McpBackend, connection: SharedConnection): Promise<ToolResult> {
  const { name, type, description, hostnames, policyLabel } = connection;
  for (const hostname of hostnames) textStore.registerHost(hostname);
  const redactField = async (text?: string) =>
    text === undefined ? undefined : getMessageForClient(textStore, textStore.storeMessage(text, [policyLabel]));
  return {
    name: await redactField(name),
    type: await redactField(type),
    environment: await redactField(policyLabel.policy.environment?.name),
    description: await redactField(description),
  };
}

export function resolveConnectionName(backend: McpBackend, clientText: string): string {
  const { text } = backend.textStore.restorePlaceholders(clientText);
  const connection = listSharedConnections(backend, 'open_session').find(({ name }) => isSameName(name, text));
  if (connection) return connection.name;
  throw new ToolError(redacted`No such connection. Call list_connections.`);
}
