import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TokenBucket } from '../../src/mcp/relay/token-bucket.ts';
import { MCP_TOOL_NAMES } from '../../src/tiers/mcp-tool-names.ts';
import { createTempDirectory } from '../support/cli.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { auditOf, connectOverHttp, mcp, ON, startHttpServer } from './support.ts';

const INITIALIZE = JSON.stringify({
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'raw', version: '1' } },
});

async function postRequest(url, token, headers = {}, { body = INITIALIZE, ...options } = {}) {
  const defaultHeaders = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const allHeaders = { ...defaultHeaders, ...(token && { authorization: `Bearer ${token}` }), ...headers };
  const request = (url.startsWith('https') ? https : http).request(url, {
    method: 'POST',
    headers: allHeaders,
    ...options,
  });
  const [response] = await once(request.end(body), 'response');
  return response.resume();
}

const fetchStatus = async (...args) => (await postRequest(...args)).statusCode;

async function startServerWithToken(files = ON, ...args) {
  const home = createTempDirectory(files);
  const [url, token] = await Promise.all([startHttpServer(home, ...args), mcp(home, 'token', 'create', 'laptop')]);
  return { home, url, token };
}

test('rejects and logs a missing, unknown, expired or revoked token', async () => {
  const { home, url, token } = await startServerWithToken();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  expect(await fetchStatus(url)).toBe(401);
  expect(await fetchStatus(url, `${token}x`)).toBe(401);

  const expiringToken = await mcp(home, 'token', 'create', 'brief', '--expires', '1h');
  expect(await fetchStatus(url, expiringToken)).toBe(200);
  const sessionHeaders = { 'mcp-session-id': (await postRequest(url, token)).headers['mcp-session-id'] };
  const ping = { body: JSON.stringify({ jsonrpc: '2.0', id: 2, method: 'ping' }) };
  expect(await fetchStatus(url, token, sessionHeaders, ping)).toBe(200);
  expect(await fetchStatus(url, expiringToken, sessionHeaders, ping)).toBe(404);

  const file = join(home, 'op/tokens.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace(/expires: \d{4}/, 'expires: 2020'));
  expect(await fetchStatus(url, expiringToken)).toBe(401);
  await mcp(home, 'token', 'revoke', 'laptop');
  expect(await fetchStatus(url, token, sessionHeaders, ping)).toBe(401);
  expect(auditOf(home).map(({ outcome }) => outcome)).toEqual(
    ['needed', 'unknown', 'expired', 'revoked'].map((keyword) => expect.stringContaining(keyword)),
  );
});

test('rejects a Host or Origin that the settings do not list, even with a valid token', async () => {
  const settings = 'mcp: { enabled: true, hosts: [Jump.example.com], origins: ["https://app.example.com"] }';
  const { url, token } = await startServerWithToken({ 'op/settings.yaml': settings });
  for (const host of ['other.example.com', '127.0.0.1.example.com'])
    expect(await fetchStatus(url, token, { host })).toBe(403);
  for (const origin of ['https://other.example.com', 'http://localhost:3000', 'http://app.example.com', 'null']) {
    expect(await fetchStatus(url, token, { origin })).toBe(403);
  }
  for (const host of ['localhost:9000', '[::1]:9000', 'jump.example.com'])
    expect(await fetchStatus(url, token, { host })).toBe(200);
  expect(await fetchStatus(url, token, { origin: 'https://app.example.com' })).toBe(200);
});

test('limits the body size and the request rate', async () => {
  const { url, token } = await startServerWithToken();
  expect(await fetchStatus(url, token, {}, { body: INITIALIZE.padEnd(64 * 1024) })).toBe(200);
  expect(await fetchStatus(url, token, {}, { body: INITIALIZE.padEnd(64 * 1024 + 1) })).toBe(413);
  expect(await fetchStatus(url, token, {}, { body: '{' })).toBe(400);
  const statuses = await Promise.all(Array.from({ length: 450 }, () => fetchStatus(`${url}/none`, token)));
  expect(new Set(statuses)).toEqual(new Set([404, 429]));

  const bucket = new TokenBucket(10, 2);
  expect([0, 0, 0, 99, 101, 101].map((now) => bucket.consumeToken(now))).toEqual([
    true,
    true,
    false,
    false,
    true,
    false,
  ]);
});

test('lists the eight tools, and rejects and logs an invalid call', async () => {
  const { home, url, token } = await startServerWithToken();
  const { client, call } = await connectOverHttp(url, token);
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([...MCP_TOOL_NAMES]);
  for (const name of ['approve', 'constructor']) await expect(call(name)).rejects.toThrow(`No tool is named ${name}`);
  expect((await call('propose_command', { sessionId: '1-1', command: 'ls' })).refusal).toMatch(
    /do not fit[\s\S]*reason/,
  );
  expect(await call('list_sessions')).toEqual({ refusal: 'No opspilot is running.' });
  expect(auditOf(home).map(({ client, tool }) => `${client}: ${tool}`)).toEqual(
    ['approve', 'constructor', 'propose_command', 'list_sessions'].map((tool) => `sdk via laptop: ${tool}`),
  );
});

test('requires TLS for a non-loopback address', async () => {
  await expect(mcp(createTempDirectory(ON), 'serve', '--address', '192.0.2.1')).rejects.toThrow(
    /needs --cert and --key/,
  );
});

describeWithPrograms(['openssl'], 'TLS', () => {
  test('serves HTTPS with a self-signed certificate', async () => {
    const directory = createTempDirectory();
    const [cert, key] = [join(directory, 'cert.pem'), join(directory, 'key.pem')];
    const options = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...options.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
    const { url, token } = await startServerWithToken(ON, '--cert', cert, '--key', key);
    expect(url).toMatch(/^https:/);
    expect(await fetchStatus(url, token, {}, { ca: readFileSync(cert) })).toBe(200);
    expect(await fetchStatus(url, undefined, {}, { ca: readFileSync(cert) })).toBe(401);
  });
});
