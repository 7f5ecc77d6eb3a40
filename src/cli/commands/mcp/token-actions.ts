import { loadConfig } from '../../../config/config.ts';
import { assertMcpPermitted } from '../../../config/mcp-permission.ts';
import {
  type AccessToken,
  generateToken,
  isTokenExpired,
  loadTokens,
  revokeToken,
  storeToken,
} from '../../../mcp/tokens.ts';
import { formatTable, printResult } from '../../output-format.ts';

const MS_PER_UNIT: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function parseExpiry(duration: string): Date {
  const [, count, unit = ''] = /^([1-9]\d{0,4}) ?([smhd])$/.exec(duration.trim()) ?? [];
  if (!count) throw new Error('--expires takes a number and s, m, h or d, such as 12h or 30d.');
  return new Date(Date.now() + Number(count) * (MS_PER_UNIT[unit] as number));
}

function serializeToken(token: AccessToken) {
  const { name, readOnly, created, expires = null } = token;
  return { name, readOnly, created, expires, expired: isTokenExpired(token) };
}

export async function createToken(name: string, options: { expires?: string; readOnly?: true; json?: true }) {
  assertMcpPermitted(loadConfig());
  const expires = options.expires === undefined ? undefined : parseExpiry(options.expires);
  const { secret, token } = generateToken(name, options.readOnly ?? false, expires);
  await storeToken(token);
  printResult(options, { ...serializeToken(token), token: secret }, () => `${secret}\n`);
  if (!options.json) process.stderr.write('Copy it now. Only its hash is kept, so it cannot be shown again.\n');
}

export function listTokens(options: { json?: true }): void {
  const tokens = loadTokens().map(serializeToken);
  const rows = tokens.map(({ name, readOnly, created, expires, expired }) => [
    name,
    readOnly ? 'read' : 'read, propose',
    created,
    `${expires ?? 'never'}${expired ? ' (expired)' : ''}`,
  ]);
  printResult(options, tokens, () =>
    rows.length > 0 ? formatTable([['NAME', 'MAY', 'CREATED', 'EXPIRES'], ...rows]) : 'No tokens.\n',
  );
}

export async function runTokenRevoke(name: string): Promise<void> {
  await revokeToken(name);
  process.stdout.write('Revoked.\n');
}
