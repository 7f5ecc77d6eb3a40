import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import { rootCertificates } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { isLoopbackUrl } from './address.ts';
import type { ProviderEndpoint } from './endpoint.ts';
import { ProviderError } from './provider.ts';

async function loadCaCertificates(file: string): Promise<string[]> {
  const filePem = await readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) => {
    throw new ProviderError('other', `Cannot read the CA file ${file} (${error.code}).`, 'Correct caFile.');
  });
  if (!filePem.includes('-----BEGIN CERTIFICATE-----')) {
    throw new ProviderError(
      'other',
      `${file} contains no PEM certificate.`,
      'Convert it with: openssl x509 -inform der',
    );
  }
  // Setting `ca` replaces Node's default list, which includes NODE_EXTRA_CA_CERTS.
  const extraPem = await readFile(process.env.NODE_EXTRA_CA_CERTS ?? '', 'utf8').catch(() => []);
  return [...rootCertificates, extraPem, filePem].flat();
}

const readProxyVariable = (name: string) => (process.env[name] ?? process.env[name.toUpperCase()] ?? '').trim();

/** An entry of NO_PROXY is `*`, or a host with its subdomains and perhaps a port. */
function isProxyExempt({ hostname, port, protocol }: URL): boolean {
  const names = [`.${hostname}`, `.${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  const entries =
    readProxyVariable('no_proxy')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  return entries.some((entry) => entry === '*' || names.some((name) => name.endsWith(entry.replace(/^\*?\.?/, '.'))));
}

/** Returns the environment's proxy for `url`, or undefined for loopback. The scheme defaults to HTTP, as in curl. */
export function getProxyUrl(url: URL): string | undefined {
  const name = url.protocol === 'https:' ? 'https_proxy' : 'http_proxy';
  const value = readProxyVariable(name);
  if (!value || isLoopbackUrl(url.href) || isProxyExempt(url)) return undefined;
  const proxy = value.includes('://') ? value : `http://${value}`;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return proxy;
  throw new ProviderError('unreachable', `${name} is not an HTTP proxy's address.`, 'Write it as http://HOST:PORT.');
}

/** Builds the proxy agent and the trusted CAs for a request to `url` on a new connection. */
export async function buildRequestOptions(
  url: URL,
  endpoint: ProviderEndpoint,
  signal: AbortSignal,
): Promise<RequestOptions> {
  const ca = endpoint.caFile ? await loadCaCertificates(endpoint.caFile) : undefined;
  const proxy = endpoint.proxy ?? getProxyUrl(url);
  const ProxyAgent = url.protocol === 'https:' ? HttpsProxyAgent : HttpProxyAgent;
  return { ca, signal, agent: proxy ? new ProxyAgent(proxy, { ca, signal }) : false };
}
