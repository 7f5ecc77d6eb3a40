import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { getProxyUrl } from '../../src/providers/proxy.ts';
import { createTempDirectory } from '../support/cli.ts';
import { startHttpServer } from '../support/http-server.ts';
import { startModelServer } from '../support/model-server.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { collectChat, createFakeKey, openTestProvider } from './support.ts';
import { REPLY_CHUNKS, startVendorServer } from './vendors.ts';

afterEach(() => vi.unstubAllEnvs());
const REPLY_TEXT = REPLY_CHUNKS.join('');

/** Starts a proxy that forwards every request to the loopback server `target`, whatever host it names. */
async function startProxy(target, authorization = undefined) {
  const requestedUrls = [];
  const proxy = await startHttpServer(async ({ url, method, raw }, response) => {
    requestedUrls.push(url);
    const upstreamResponse = await fetch(target.url + new URL(url).pathname, { method, body: raw || undefined });
    response.end(await upstreamResponse.text());
  });
  proxy.server.on('connect', (request, client) => {
    requestedUrls.push(request.url);
    client.on('error', () => {});
    if (request.headers['proxy-authorization'] !== authorization) return client.end('HTTP/1.1 407 Who\r\n\r\n');
    const upstream = connect(target.host.split(':')[1], '127.0.0.1').on('error', () => {});
    onTestFinished(() => upstream.destroy());
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(upstream).pipe(client);
  });
  return { ...proxy, requestedUrls };
}

function setProxy(url) {
  for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, url);
  vi.stubEnv('no_proxy', '');
}

test("the environment's proxy is never used for this machine", async () => {
  const server = await startModelServer();
  const proxy = await startProxy(server);
  setProxy(proxy.url);
  expect(await openTestProvider({ type: 'ollama', url: server.url }).listModels()).toHaveLength(1);
  expect(proxy.requestedUrls).toEqual([]);
});

test.each([
  ['*', true],
  ['other, Corp.Example', true],
  ['.corp.example', true],
  ['*.corp.example', true],
  ['llm.corp.example:443', true],
  ['llm.corp.example:80', false],
  ['orp.example', false],
  [',', false],
])('NO_PROXY=%s exempts llm.corp.example: %s', (entries, exempt) => {
  setProxy('http://127.0.0.1:3128');
  vi.stubEnv('no_proxy', entries);
  expect(getProxyUrl(new URL('https://llm.corp.example'))).toBe(exempt ? undefined : 'http://127.0.0.1:3128');
});

test('suggests http:// when https is used with a plain HTTP server', async () => {
  const server = await startModelServer();
  await expect(openTestProvider({ type: 'ollama', url: `https://${server.host}` }).listModels()).rejects.toMatchObject({
    fix: expect.stringContaining('http://'),
  });
});

test("uses a provider's proxy setting, and names the proxy when it is unreachable", async () => {
  const server = await startModelServer();
  const proxy = await startProxy(server);
  const provider = openTestProvider({ type: 'ollama', url: server.url, proxy: proxy.url });
  expect(await provider.listModels()).toMatchObject([{ destination: { local: false } }]);
  expect(proxy.requestedUrls).toContain(`${server.url}/api/tags`);
  proxy.close();
  await expect(provider.listModels()).rejects.toMatchObject({
    kind: 'unreachable',
    message: expect.stringContaining(proxy.host),
  });
});

test.runIf(process.platform === 'linux')('a forwarded port is not local, unless the settings say so', async () => {
  const server = await startModelServer();
  const script = `process.title = 'ssh';
    const relay = (near) => near.pipe(net.connect(${new URL(server.url).port}, '127.0.0.1')).pipe(near);
    net.createServer(relay).listen(0, '127.0.0.1', function () { console.log(String(this.address().port)); });
    process.on('uncaughtException', () => {});`;
  const forwarder = spawn(process.execPath, ['-e', script]);
  onTestFinished(() => void forwarder.kill());
  const settings = { type: 'ollama', url: `http://127.0.0.1:${Number(await once(forwarder.stdout, 'data'))}` };
  expect((await collectChat(openTestProvider(settings), 'scripted', { expectLocal: true })).error.message).toContain(
    'Nothing was sent',
  );
  expect((await openTestProvider({ ...settings, local: true }).describeModel('scripted')).destination.local).toBe(true);
});

describeWithPrograms(['openssl'], 'a private certificate authority', () => {
  async function startPrivateCaServer() {
    const directory = createTempDirectory();
    const opensslArgs =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -days 1 -subj /CN=test';
    const extensionArgs = ['-addext', 'subjectAltName=IP:127.0.0.1,DNS:llm.invalid'];
    execFileSync('openssl', [...opensslArgs.split(' '), ...extensionArgs], { cwd: directory, stdio: 'ignore' });
    const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(directory, name)));
    return { server: await startVendorServer('openai', { key, cert }), caFile: join(directory, 'cert') };
  }

  test('is trusted only when caFile is set', async () => {
    const { server, caFile } = await startPrivateCaServer();
    expect((await collectChat(server.open(), 'm')).error).toMatchObject({
      kind: 'unreachable',
      fix: expect.stringContaining('caFile'),
    });
    expect((await collectChat(server.open({ caFile: `${caFile}.gone` }), 'm')).error.message).toContain('ENOENT');
    expect(server.requests).toEqual([]);
    expect((await collectChat(server.open({ caFile }), 'm')).text).toBe(REPLY_TEXT);
  });

  test("works through the environment's proxy, with its password", async () => {
    const { server, caFile } = await startPrivateCaServer();
    const password = createFakeKey();
    const proxy = await startProxy(server, `Basic ${btoa(`me:${password}`)}`);
    const settings = { url: 'https://llm.invalid', caFile };
    setProxy(proxy.url);
    expect((await collectChat(server.open(settings), 'm')).error).toMatchObject({
      kind: 'unreachable',
      message: expect.stringContaining('407'),
    });
    // As in curl, a proxy with no scheme is HTTP.
    setProxy(`me:${password}@${proxy.host}`);
    expect((await collectChat(server.open(settings), 'm')).text).toBe(REPLY_TEXT);
    expect(proxy.requestedUrls).toEqual(['llm.invalid:443', 'llm.invalid:443']);
    setProxy(`http://me:${password}@[`);
    const { error } = await collectChat(server.open(settings), 'm');
    expect(error.message).toContain('https_proxy is not');
    expect(error.message).not.toContain(password);
  });
});
