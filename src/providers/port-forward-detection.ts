import { findPortForwarder } from '../util/processes.ts';
import type { ProviderEndpoint } from './endpoint.ts';

/** `ssh -L 11434:…` looks just like a local server. On Linux, a port held by such a program is not local. */
export function detectPortForwarding(endpoint: ProviderEndpoint): ProviderEndpoint {
  const { destination, local, url } = endpoint;
  if (!destination.local || local) return endpoint;
  const { port, protocol } = new URL(url);
  const forwarder = findPortForwarder(Number(port) || (protocol === 'https:' ? 443 : 80), { allowsCache: true });
  return { ...endpoint, destination: { ...destination, local: forwarder === undefined } };
}
