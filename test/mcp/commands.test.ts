import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/config.ts';
import { assertMcpPermitted, isMcpEnabled } from '../../src/config/mcp-permission.ts';
import { createTempDirectory, runOpspilot } from '../support/cli.ts';
import { KEYRING_PROGRAMS, startKeyring } from '../support/keyring.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { createFakeToken } from '../support/terminal.ts';

test('prints a new token once, stores only its hash, and redacts it', () => {
  const home = createTempDirectory();
  const runTokenCommand = (...args) => runOpspilot(['mcp', 'token', ...args], { home });
  const token = runTokenCommand('create', 'ci', '--read-only', '--expires', '30d').stdout.trim();
  expect(Buffer.from(token.replace(/^opspilot_mcp_/, ''), 'base64url')).toHaveLength(32);
  expect(readFileSync(join(home, 'tokens.yaml'), 'utf8')).not.toContain(token.slice(-20));
  expect(statSync(join(home, 'tokens.yaml')).mode & 0o777).toBe(0o600);
  expect(runOpspilot(['redact'], { input: `${token}\n` }).stdout).toBe('[REDACTED:cloud_key#1]\n');
  expect(JSON.parse(runTokenCommand('list', '--json').stdout)).toEqual([
    { name: 'ci', readOnly: true, created: expect.any(String), expires: expect.any(String), expired: false },
  ]);
  for (const args of [
    ['create', 'CI'],
    ['create', 'a b'],
    ['create', 'x', '--expires', '30'],
    ['revoke', 'cj'],
  ]) {
    expect(runTokenCommand(...args), args.join(' ')).toMatchObject({ status: 2, stdout: '' });
  }
});

test('disabling MCP also disables connection sharing', () => {
  const home = createTempDirectory();
  for (const args of [['enable', '--connections'], ['disable'], ['enable']]) runOpspilot(['mcp', ...args], { home });
  expect(JSON.parse(runOpspilot(['mcp', 'status', '--json'], { home }).stdout)).toMatchObject({
    enabled: true,
    connections: false,
  });
  expect(runOpspilot(['mcp', 'enabel'], { home }).status).toBe(2);
});

test("the system policy overrides the user's mcp.enabled setting", () => {
  const directory = createTempDirectory({ 'settings.yaml': 'mcp: { enabled: true }' });
  expect(isMcpEnabled(loadConfig({ directory, systemDirectory: createTempDirectory() }))).toBe(true);
  const config = loadConfig({ directory, systemDirectory: createTempDirectory({ 'policy.yaml': 'mcp: false' }) });
  expect(isMcpEnabled(config)).toBe(false);
  expect(() => assertMcpPermitted(config)).toThrow(/keeps assistants off.*policy\.yaml:1/);
});

test('a generated client configuration contains the executable and OPSPILOT_HOME, but no token', () => {
  const home = createTempDirectory();
  const printClientConfig = (...args) => runOpspilot(['mcp', 'config', ...args], { home }).stdout;
  expect(JSON.parse(printClientConfig('claude-code')).mcpServers.opspilot).toEqual({
    command: process.execPath,
    args: [expect.stringMatching(/bin\/opspilot$/), 'mcp'],
    env: { OPSPILOT_HOME: home },
  });
  expect(JSON.parse(printClientConfig('vscode', '--ssh', 'jump')).servers.opspilot.args.slice(-3)).toEqual([
    'jump',
    'opspilot',
    'mcp',
  ]);
  expect(printClientConfig('codex', '--url', 'http://127.0.0.1:7733/mcp')).toBe(
    '[mcp_servers.opspilot]\nurl = "http://127.0.0.1:7733/mcp"\nbearer_token_env_var = "OPSPILOT_MCP_TOKEN"\n',
  );
});

/** A fake tunnel client. It prints its environment, its arguments and the endpoint's HTTP status codes. */
const TUNNEL_CLIENT = `
const { env, argv } = process;
const [name, value] = env.MCP_EXTRA_HEADERS.split(': ');
const fetchStatus = async (headers) => (await fetch(env.MCP_SERVER_URL + '/none', { headers })).status;
console.log(JSON.stringify({ env, args: argv.slice(2), withoutToken: await fetchStatus({}), withToken: await fetchStatus({ [name]: value }) }));
process.exit(7);`;

const runTunnel = (home, env, ...args) =>
  runOpspilot(['mcp', 'tunnel', '--', process.execPath, 'client.mjs', ...args], { home, env });

test('mcp tunnel exits with status 2 if no keyring is available', () => {
  const home = createTempDirectory({ 'client.mjs': TUNNEL_CLIENT });
  const env = {
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(home, 'no-bus')}`,
    CONTROL_PLANE_API_KEY: createFakeToken(),
  };
  expect(runTunnel(home, env)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('keyring') });
});

describeWithPrograms(KEYRING_PROGRAMS, 'with a keyring', () => {
  test('passes the key and the endpoint to the tunnel client in environment variables', async () => {
    const { env } = await startKeyring();
    const [home, key] = [createTempDirectory({ 'client.mjs': TUNNEL_CLIENT }), createFakeToken()];
    expect(runTunnel(home, env).stderr).toContain('--save-key');
    expect(runOpspilot(['mcp', 'tunnel', '--save-key'], { home, env, input: `${key}\n` }).status).toBe(0);
    expect(runTunnel(home, env, '--mcp.command=other')).toMatchObject({ status: 2, stdout: '' });

    const { status, stdout } = runTunnel(home, { ...env, MCP_COMMAND: 'other' }, '{url}');
    const clientReport = JSON.parse(stdout);
    expect(status).toBe(7);
    expect(clientReport).toMatchObject({ withoutToken: 401, withToken: 404, args: [clientReport.env.MCP_SERVER_URL] });
    expect(clientReport.env).toMatchObject({
      CONTROL_PLANE_API_KEY: key,
      MCP_SERVER_URL: expect.stringContaining('//127.0.0.1:'),
    });
    expect(clientReport.env.MCP_COMMAND).toBeUndefined();
  });
});
