import { createHash, randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import * as z from 'zod';
import { getAppDirectories } from '../config/directories.ts';
import { editConfigFile } from '../config/edit.ts';
import { findYamlFile } from '../config/files.ts';
import { formatSuggestion, isSameName } from '../config/names.ts';
import { nameSchema, versionSchema } from '../config/schema.ts';
import { readYaml } from '../config/yaml-document.ts';

const TOKENS_FILE_NAME = 'tokens';
/** A redaction rule matches this prefix. */
const TOKEN_PREFIX = 'opspilot_mcp_';

const tokenSchema = z.strictObject({
  name: nameSchema,
  hash: z.string().regex(/^sha256:[\da-f]{64}$/, 'must be as opspilot wrote it'),
  readOnly: z.boolean().default(false),
  created: z.iso.datetime(),
  expires: z.iso.datetime().optional(),
});
export type AccessToken = z.infer<typeof tokenSchema>;

const tokensFileSchema = z.strictObject({ version: versionSchema, tokens: z.array(tokenSchema).default([]) });

/** A 256-bit random `secret` cannot be recovered from its hash, so neither a salt nor a slow hash is needed. */
export const hashToken = (secret: string): string => `sha256:${createHash('sha256').update(secret).digest('hex')}`;

export const isTokenExpired = ({ expires }: AccessToken): boolean =>
  expires !== undefined && Date.parse(expires) <= Date.now();

export function generateToken(name: string, readOnly: boolean, expires?: Date): { secret: string; token: AccessToken } {
  const secret = TOKEN_PREFIX + randomBytes(32).toString('base64url');
  const created = new Date().toISOString();
  return { secret, token: { name, hash: hashToken(secret), readOnly, created, expires: expires?.toISOString() } };
}

let tokenCache: { fingerprint: string; tokens: AccessToken[] } | undefined;

/** Returns the tokens currently in the file, which is parsed again only if it has changed. */
export function loadTokens(): AccessToken[] {
  const file = findYamlFile(getAppDirectories().config, TOKENS_FILE_NAME);
  const stats = file === undefined ? undefined : statSync(file, { bigint: true });
  const fingerprint = `${file} ${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
  if (tokenCache?.fingerprint !== fingerprint)
    tokenCache = { fingerprint, tokens: readYaml(file, tokensFileSchema).value.tokens };
  return tokenCache.tokens;
}

export function storeToken(token: AccessToken): Promise<void> {
  return editConfigFile(TOKENS_FILE_NAME, tokensFileSchema, ({ tokens }) => {
    const duplicate = tokens.find(({ name }) => isSameName(name, token.name));
    if (duplicate) throw new Error(`A token is named ${duplicate.name} already. Revoke it, or choose another name.`);
    return { tokens: [...tokens, token] };
  });
}

export function revokeToken(name: string): Promise<void> {
  return editConfigFile(TOKENS_FILE_NAME, tokensFileSchema, ({ tokens }) => {
    const remainingTokens = tokens.filter((token) => !isSameName(token.name, name));
    if (remainingTokens.length < tokens.length) return { tokens: remainingTokens };
    const names = remainingTokens.map((token) => token.name);
    throw new Error(`No token is named "${name}". ${formatSuggestion(name, names)}`);
  });
}
