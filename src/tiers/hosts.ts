const LOOPBACK_PATTERN =
  /^([a-z+\d]+:\/\/)?([\w.%+:~!*-]*@)?(localhost\.?|localhost\.localdomain|ip6-localhost|127(\.\d{1,3}){3}|0\.0\.0\.0|\[::1?\])(:[\d*]+)?([/?][^\\]*)?$|^::1$|^:\d+(\/[^\\]*)?$/i;

/** Whether a host, `host:port`, URL or socket path stays on this machine. */
export function isLocalAddress(address: string): boolean {
  return LOOPBACK_PATTERN.test(address) || /^(unix:|\/(?!\/)[^,]*$)/.test(address);
}

/** The host in an address, without any password that came with it. */
export function extractHost(address: string): string {
  return /^(?:[a-z+\d]+:\/\/)?(?:[^/]*@)?(\[[^\]]*\]|[^:/?]*)/i.exec(address)?.[1] || address;
}

/** The host in a path such as /dev/tcp/HOST/PORT, which bash opens as a connection. */
export function getSocketPathHost(path: string): string | undefined {
  return /^\/dev\/(?:tcp|udp)\/([^/]+)/.exec(path)?.[1];
}
