import { resolve } from 'node:path';
import { isSea } from 'node:sea';
import { findEntryByName, formatSuggestion } from '../../../config/names.ts';

/** The token stays in the environment, and out of the client's file. */
const TOKEN_VARIABLE = 'OPSPILOT_MCP_TOKEN';
/** Clients pass few environment variables to a server, and these locate the sockets and settings. */
const DIRECTORY_VARIABLES = ['OPSPILOT_HOME', 'XDG_CONFIG_HOME', 'XDG_STATE_HOME'];

interface McpServerCommand {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

interface McpClientTemplate {
  configPath: string;
  formatStdioConfig(program: McpServerCommand): string;
  formatHttpConfig?(url: string): string;
}

const formatJsonConfig = (key: string, entry: object) => JSON.stringify({ [key]: { opspilot: entry } }, null, 2);
const formatDefaultStdioConfig = (program: McpServerCommand) => formatJsonConfig('mcpServers', program);
const buildBearerHeader = (prefix: string) => ({ Authorization: `Bearer \${${prefix}${TOKEN_VARIABLE}}` });

/** JSON strings and string arrays are also valid TOML. */
function formatTomlTable(name: string, values: object): string {
  const lines = Object.entries(values).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  return [`[mcp_servers.${name}]`, ...lines].join('\n');
}

const CLIENT_TEMPLATES: Record<string, McpClientTemplate> = {
  'claude-code': {
    configPath: '.mcp.json in your project, or ~/.claude.json',
    formatStdioConfig: formatDefaultStdioConfig,
    formatHttpConfig: (url) => formatJsonConfig('mcpServers', { type: 'http', url, headers: buildBearerHeader('') }),
  },
  'claude-desktop': {
    configPath: 'claude_desktop_config.json (Settings, Developer, Edit Config)',
    formatStdioConfig: formatDefaultStdioConfig,
  },
  codex: {
    configPath: '~/.codex/config.toml',
    formatStdioConfig: ({ env, ...rest }) =>
      formatTomlTable('opspilot', rest) + (env ? `\n\n${formatTomlTable('opspilot.env', env)}` : ''),
    formatHttpConfig: (url) => formatTomlTable('opspilot', { url, bearer_token_env_var: TOKEN_VARIABLE }),
  },
  cursor: {
    configPath: '~/.cursor/mcp.json',
    formatStdioConfig: formatDefaultStdioConfig,
    formatHttpConfig: (url) => formatJsonConfig('mcpServers', { url, headers: buildBearerHeader('env:') }),
  },
  gemini: {
    configPath: '~/.gemini/settings.json',
    formatStdioConfig: formatDefaultStdioConfig,
    formatHttpConfig: (httpUrl) => formatJsonConfig('mcpServers', { httpUrl, headers: buildBearerHeader('') }),
  },
  vscode: {
    configPath: '.vscode/mcp.json',
    formatStdioConfig: (program) => formatJsonConfig('servers', { type: 'stdio', ...program }),
    formatHttpConfig: (url) => formatJsonConfig('servers', { type: 'http', url, headers: buildBearerHeader('env:') }),
  },
};

/** Uses absolute paths, because a client started from a desktop does not have the shell's PATH. */
function buildServerCommand(host: string | undefined): McpServerCommand {
  if (host !== undefined) return { command: 'ssh', args: ['-T', '-o', 'BatchMode=yes', '--', host, 'opspilot', 'mcp'] };
  const variables = DIRECTORY_VARIABLES.flatMap((name) =>
    process.env[name] ? [[name, resolve(process.env[name])]] : [],
  );
  const env = variables.length > 0 ? { env: Object.fromEntries(variables) } : {};
  const script = isSea() ? [] : [process.argv[1] as string];
  return { command: process.execPath, args: [...script, 'mcp'], ...env };
}

export function printClientConfig(name: string, { ssh, url }: { ssh?: string; url?: string }): void {
  const client = findEntryByName(CLIENT_TEMPLATES, name)?.[1];
  if (!client)
    throw new Error(`No settings are known for "${name}". ${formatSuggestion(name, Object.keys(CLIENT_TEMPLATES))}`);
  if (ssh !== undefined && url !== undefined) throw new Error('Give --ssh or --url, not both.');
  if (url !== undefined && !/^https?:\/\/\S+$/.test(url)) throw new Error('--url must start with http:// or https://.');
  const text = url === undefined ? client.formatStdioConfig(buildServerCommand(ssh)) : client.formatHttpConfig?.(url);
  if (!text) throw new Error(`${name} takes no token for a URL. Leave --url out, or use --ssh.`);
  process.stderr.write(`Add this to ${client.configPath}${url ? `, and put a token in $${TOKEN_VARIABLE}` : ''}:\n`);
  process.stdout.write(`${text}\n`);
}
