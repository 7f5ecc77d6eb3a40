/** The tools that an MCP client can call. A profile can disable each of them. */
export const MCP_TOOL_NAMES = [
  'list_sessions',
  'get_recent_output',
  'read_file',
  'check_command',
  'propose_command',
  'get_proposal',
  'list_connections',
  'open_session',
] as const;

export type McpToolName = (typeof MCP_TOOL_NAMES)[number];
