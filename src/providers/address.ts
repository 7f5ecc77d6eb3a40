import { isIPv4, isIPv6 } from 'node:net';

export const isLoopbackAddress = (ip: string): boolean => ip === '::1' || (isIPv4(ip) && ip.startsWith('127.'));

export function isLoopbackUrl(url: string): boolean {
  const { hostname } = new URL(url);
  return hostname === 'localhost' || isLoopbackAddress(hostname.replace(/^\[|\]$/g, ''));
}

/** Whether the connection stays on this machine. */
export const isDirectLoopback = ({ url, proxy }: { url: string; proxy?: string }): boolean =>
  isLoopbackUrl(url) && !proxy;

/** OLLAMA_HOST is also the server's bind address, and a wildcard address is reached through loopback. */
const WILDCARD_TO_LOOPBACK: Record<string, string> = { '0.0.0.0': '127.0.0.1', '[::]': '[::1]' };

/** Reads OLLAMA_HOST as Ollama's own command does: without a scheme, the port defaults to 11434. */
export function parseOllamaHost(variable = ''): string {
  const text = variable.trim().replace(/^["']+|["']+$/g, '');
  const [, scheme, authority = '', path = ''] = text.match(/^(?:([a-z]+):\/\/)?([^/]*)(.*)$/is) ?? [];
  const host = isIPv6(authority) ? `[${authority}]` : authority.replace(/^(?=:|$)/, '127.0.0.1');
  const port = scheme || /:\d+$/.test(host) ? '' : ':11434';
  const url = URL.parse(`${scheme ?? 'http'}://${host}${port}${path}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    // The message omits the value, which may contain a password.
    throw new Error('OLLAMA_HOST is not a plain address. Use HOST, HOST:PORT or http(s)://HOST:PORT, or unset it.');
  }
  url.hostname = WILDCARD_TO_LOOPBACK[url.hostname] ?? url.hostname;
  return url.href.replace(/\/+$/, '');
}
