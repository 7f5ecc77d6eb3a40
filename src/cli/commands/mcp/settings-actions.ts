import { loadConfig } from '../../../config/config.ts';
import { updateSettings } from '../../../config/edit.ts';
import { assertMcpPermitted, isMcpEnabled } from '../../../config/mcp-permission.ts';
import { printResult } from '../../output-format.ts';

export function printMcpStatus(options: { json?: boolean }): void {
  const config = loadConfig();
  const enabled = isMcpEnabled(config);
  const sharesConnections = enabled && config.settings.mcp.connections;
  const connections = Object.entries(config.connections).flatMap(([name, { mcp }]) =>
    sharesConnections && mcp ? [name] : [],
  );
  printResult(
    options,
    { enabled, permitted: config.system.mcp, connections: sharesConnections, marked: connections },
    () => {
      if (!config.system.mcp) return 'Assistants are off: the system-wide policy keeps them so.\n';
      if (!enabled) return 'Assistants are off.\n';
      const markedNames = connections.join(', ') || 'none yet (opspilot connection edit NAME --mcp)';
      const connectionSummary = sharesConnections
        ? `They can open these connections, where AI is on: ${markedNames}.`
        : 'They cannot open connections.';
      return `Assistants are on. They see redacted text from sessions that have AI on, and can only propose.\n${connectionSummary}\n`;
    },
  );
}

export async function enableMcp({ connections }: { connections?: true }): Promise<void> {
  assertMcpPermitted(loadConfig());
  await updateSettings({ mcp: { enabled: true, ...(connections && { connections }) } });
  printMcpStatus({});
}

/** Also clears `mcp.connections`, so that re-enabling MCP does not silently share connections. */
export async function disableMcp({ connections }: { connections?: true }): Promise<void> {
  await updateSettings({ mcp: { connections: false, ...(!connections && { enabled: false }) } });
  printMcpStatus({});
}
