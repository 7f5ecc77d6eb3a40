import type { Config } from './config.ts';
import { formatPosition } from './error.ts';

export const isMcpEnabled = ({ system, settings }: Config): boolean => system.mcp && settings.mcp.enabled;

/** Throws if the system-wide policy disables MCP. */
export function assertMcpPermitted({ system, getPosition }: Config): void {
  if (system.mcp) return;
  const position = getPosition('system', 'mcp');
  throw new Error(`The system-wide policy keeps assistants off${position ? ` (${formatPosition(position)})` : ''}.`);
}
