import type { Command } from 'commander';

/** The MCP SDK is in a bundle of its own, which nothing else loads. */
const loadRelayActions = () => loadBundle('mcp') as typeof import('./relay-actions.ts');
const importSettingsActions = () => import('./settings-actions.ts');
const importTokenActions = () => import('./token-actions.ts');

const DEFAULT_PORT = '7733';

function declareTokenCommands(token: Command): void {
  token
    .command('create')
    .description('Make a token, and show it once')
    .argument('<name>', 'whose it is; cards and the audit log show it')
    .option('--expires <when>', 'after a time such as 90m, 12h or 30d')
    .option('--read-only', 'it cannot propose commands or open sessions')
    .option('--json', 'print JSON')
    .action(async (name, options) => (await importTokenActions()).createToken(name, options));
  token
    .command('list')
    .description('Show the tokens, without their values')
    .option('--json', 'print JSON')
    .action(async (options) => (await importTokenActions()).listTokens(options));
  token
    .command('revoke')
    .description('End a token at once')
    .argument('<name>')
    .action(async (name) => (await importTokenActions()).runTokenRevoke(name));
}

export function declareMcpCommand(program: Command): void {
  const mcp = program
    .command('mcp')
    .description('Let outside assistants read and propose; with no subcommand, speak MCP on standard input and output')
    .option('--read-only', 'the client cannot propose commands or open sessions')
    .allowExcessArguments()
    .action((options) => {
      if (mcp.args.length > 0) mcp.error(`error: unknown command '${mcp.args[0]}'. See opspilot mcp --help.`);
      return loadRelayActions().runStdioRelay(options);
    })
    .hook('preSubcommand', (_, subcommand) => {
      if (mcp.opts().readOnly) mcp.error(`error: --read-only does not go before '${subcommand.name()}'.`);
    });
  const addSubcommand = (name: string) => mcp.command(name).allowExcessArguments(false);
  addSubcommand('enable')
    .description('Turn assistants on, in running opspilots too')
    .option('--connections', 'also let them list and open the connections that are marked with --mcp')
    .action(async (options) => (await importSettingsActions()).enableMcp(options));
  addSubcommand('disable')
    .description('Turn assistants off, and withdraw their proposals')
    .option('--connections', 'only stop them from listing and opening connections')
    .action(async (options) => (await importSettingsActions()).disableMcp(options));
  addSubcommand('status')
    .description('Show whether assistants are on')
    .option('--json', 'print JSON')
    .action(async (options) => (await importSettingsActions()).printMcpStatus(options));
  addSubcommand('config')
    .description("print a client's settings for opspilot")
    .argument('<client>', 'claude-code, claude-desktop, codex, cursor, gemini or vscode')
    .option('--ssh <host>', 'opspilot runs on this host')
    .option('--url <url>', `use "opspilot mcp serve" there, such as http://127.0.0.1:${DEFAULT_PORT}/mcp`)
    .action(async (client, options) => (await import('./client-config.ts')).printClientConfig(client, options));
  addSubcommand('serve')
    .description('Speak Streamable HTTP, to clients that have a token')
    .option('--port <port>', 'the port, or 0 for any', DEFAULT_PORT)
    .option('--address <address>', 'any but loopback needs --cert and --key', '127.0.0.1')
    .option('--cert <file>', 'the certificate chain for TLS, in PEM')
    .option('--key <file>', "the certificate's private key, in PEM")
    .action((options) => loadRelayActions().runHttpRelay(options));
  declareTokenCommands(addSubcommand('token').description('Make, list and revoke the tokens for HTTP'));
  addSubcommand('tunnel')
    .description("run a hosted assistant's tunnel client against a private loopback endpoint")
    .argument('[client...]', 'the program and its arguments, after --; {url} becomes the endpoint')
    .option('--save-key', "ask for the tunnel's key, or read it from standard input, and keep it in the keyring")
    .option('--forget-key', 'remove the key from the keyring')
    .option('--key-env <variable>', 'the variable in which the client expects its key', 'CONTROL_PLANE_API_KEY')
    .option('--read-only', 'the assistant cannot propose commands or open sessions')
    .action((client, options) => loadRelayActions().runTunnel(client, options));
}
