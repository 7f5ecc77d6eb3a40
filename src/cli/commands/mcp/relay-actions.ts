// Entry point of the MCP bundle: the relay processes between a client and the running opspilot instances.
import { readFileSync } from 'node:fs';
import { openAuditLog } from '../../../audit/log.ts';
import { type Config, loadConfig } from '../../../config/config.ts';
import { resolveConfigPath } from '../../../config/directories.ts';
import { getErrorMessage } from '../../../config/error.ts';
import { assertMcpPermitted, isMcpEnabled } from '../../../config/mcp-permission.ts';
import { readSecret, removeSecret, saveSecret } from '../../../config/secrets.ts';
import { startHttpRelay } from '../../../mcp/relay/http.ts';
import type { RelayDependencies } from '../../../mcp/relay/server.ts';
import { startStdioRelay } from '../../../mcp/relay/stdio.ts';
import { rejectTargetOptions, runTunnelClient } from '../../../mcp/relay/tunnel.ts';
import { type AccessToken, generateToken, loadTokens } from '../../../mcp/tokens.ts';
import { CREDENTIALS_ONLY_POLICY } from '../../../redact/policy.ts';
import { Redactor } from '../../../redact/redactor.ts';
import { findProgram } from '../../../session/transports/programs.ts';
import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import { promptForKey } from '../../key-prompt.ts';

const MCP_DISABLED_MESSAGE = 'Assistants are off. The user can turn them on with: opspilot mcp enable';
const TUNNEL_ACCOUNT = 'mcp/tunnel';

let lastWarning = '';

function printWarning(text: string): void {
  if (text !== lastWarning) process.stderr.write(`opspilot: ${escapeNonPrintable(text)}\n`);
  lastWarning = text;
}

function prepareRelay(): { config: Config; dependencies: RelayDependencies } {
  const config = loadConfig();
  assertMcpPermitted(config);
  if (!isMcpEnabled(config))
    printWarning('Assistants are off, so every call is refused until you run: opspilot mcp enable');
  const auditLog = openAuditLog(config);
  const redactor = new Redactor();
  const redactCredentials = (text: string) => redactor.redactText(text, CREDENTIALS_ONLY_POLICY).text;
  const dependencies: RelayDependencies = {
    recordCall: (client, tool, outcome) =>
      auditLog
        .append({
          event: 'mcp-call',
          client: redactCredentials(client),
          tool: redactCredentials(tool),
          outcome: redactCredentials(outcome),
        })
        .catch((error) => printWarning(getErrorMessage(error))),
    getDisabledReason() {
      try {
        return isMcpEnabled(loadConfig()) ? undefined : MCP_DISABLED_MESSAGE;
      } catch (error) {
        printWarning(getErrorMessage(error));
        return "opspilot's settings have an error. The user can see it with: opspilot mcp status";
      }
    },
  };
  return { config, dependencies };
}

export function runStdioRelay({ readOnly = false }: { readOnly?: boolean }): void {
  if (process.stdin.isTTY) {
    throw new Error('an MCP client starts this command. For its settings, see: opspilot mcp config --help');
  }
  startStdioRelay(readOnly, prepareRelay().dependencies);
}

/** Fails closed: if the token file cannot be read, no token is accepted. */
function readTokensOrEmpty(): AccessToken[] {
  try {
    return loadTokens();
  } catch (error) {
    printWarning(getErrorMessage(error));
    return [];
  }
}

export async function runHttpRelay(options: {
  port: string;
  address: string;
  cert?: string;
  key?: string;
}): Promise<void> {
  const { address, cert, key } = options;
  const port = /^\d{1,5}$/.test(options.port) ? Number(options.port) : Number.NaN;
  if (!(port < 65_536)) throw new Error('--port must be a number from 0 to 65535.');
  if (!cert !== !key) throw new Error('--cert and --key go together.');
  const readPemFile = (file: string) => readFileSync(resolveConfigPath(process.cwd(), file));
  const tls = cert && key ? { cert: readPemFile(cert), key: readPemFile(key) } : undefined;
  const { config, dependencies } = prepareRelay();
  if (loadTokens().length === 0) printWarning('There is no token yet. Make one with: opspilot mcp token create NAME');
  const endpoint = { ...config.settings.mcp, address: address === 'localhost' ? '127.0.0.1' : address, port, tls };
  const { url } = await startHttpRelay({ ...endpoint, listTokens: readTokensOrEmpty }, dependencies);
  process.stdout.write(`${url}\n`);
}

interface TunnelOptions {
  saveKey?: true;
  forgetKey?: true;
  keyEnv: string;
  readOnly?: true;
}

export async function runTunnel(words: string[], options: TunnelOptions): Promise<void> {
  const [program, ...args] = words;
  if (options.forgetKey) await removeSecret(TUNNEL_ACCOUNT);
  if (options.saveKey) await saveSecret(TUNNEL_ACCOUNT, await promptForKey('the tunnel'));
  if (program === undefined) {
    if (!options.saveKey && !options.forgetKey) throw new Error('Name the tunnel client after --.');
    return void process.stdout.write(options.saveKey ? 'The key is in the keyring.\n' : 'The key is removed.\n');
  }
  if (!/^[A-Za-z_]\w*$/.test(options.keyEnv)) throw new Error('--key-env must be the name of a variable.');
  if (!findProgram(program)) throw new Error(`${escapeNonPrintable(program)}: no such program.`);
  rejectTargetOptions(args);
  const { config, dependencies } = prepareRelay();
  const key = await readSecret('keyring', TUNNEL_ACCOUNT).catch(() => {
    throw new Error(
      "The tunnel's key comes only from a keyring, and none is available or unlocked. Nothing was started.",
    );
  });
  if (!key) throw new Error('The keyring holds no key for the tunnel. Save one with: opspilot mcp tunnel --save-key');
  const readOnly = options.readOnly ?? false;
  const { secret, token } = generateToken('tunnel', readOnly);
  const listTokens = () => [
    token,
    ...readTokensOrEmpty().map((storedToken) => ({ ...storedToken, readOnly: readOnly || storedToken.readOnly })),
  ];
  const { url, close } = await startHttpRelay(
    { ...config.settings.mcp, address: '127.0.0.1', port: 0, listTokens },
    dependencies,
  );
  process.exitCode = await runTunnelClient(program, args, url, secret, { [options.keyEnv]: key }).finally(close);
}
