import type { Config } from './config.ts';
import { formatPosition } from './error.ts';
import { matchesPattern } from './patterns.ts';

const ALLOWLIST_ENTRY_PATTERN = /^(?:(https?:)\/\/)?(\[.*\]|[^:/]*)(?::(\d+))?(\/.*)?$/i;

/**
 * Only the URL parts present in `entry` must match. The host is matched separately, so a wildcard cannot span the path.
 */
function matchesAllowlistEntry(entry: string, url: URL): boolean {
  const [, protocol, host = '', port, path = ''] = ALLOWLIST_ENTRY_PATTERN.exec(entry) ?? [];
  return (
    matchesPattern(host, url.hostname) &&
    (!protocol || protocol.toLowerCase() === url.protocol) &&
    (!port || port === (url.port || (url.protocol === 'https:' ? '443' : '80'))) &&
    `${url.pathname}/`.startsWith(path.replace(/\/?$/, '/'))
  );
}

/** Returns the reason that the system-wide policy forbids a model at `url`, or undefined if it is allowed. */
export function getEndpointDenial(config: Config, url: string): string | undefined {
  const allowlist = config.system.allowedEndpoints;
  if (!allowlist) return undefined;
  const parsedUrl = URL.canParse(url) ? new URL(url) : undefined;
  if (parsedUrl && allowlist.some((entry) => matchesAllowlistEntry(entry, parsedUrl))) return undefined;
  const position = config.getPosition('system', 'allowedEndpoints');
  return (
    `The system-wide policy${position ? ` (${formatPosition(position)})` : ''} does not allow a model at ` +
    `${parsedUrl?.origin ?? 'that address'}. Allowed: ${allowlist.join(', ') || 'none'}.`
  );
}
