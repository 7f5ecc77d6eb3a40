import type { ProviderEndpoint } from './endpoint.ts';
import { PROVIDER_PRESETS } from './presets.ts';

export const getProviderKeyringAccount = (provider: string): string => `provider:${provider.toLowerCase()}`;

type AwsCredentials = { accessKeyId: string; secretAccessKey: string; sessionToken?: string };

/** For Bedrock, `key` may be the JSON that `aws configure export-credentials` prints. */
export function parseAwsCredentials(key: string): AwsCredentials | undefined {
  try {
    const { AccessKeyId: accessKeyId, SecretAccessKey: secretAccessKey, SessionToken: sessionToken } = JSON.parse(key);
    return accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined;
  } catch {
    return undefined;
  }
}

export function listKeySecrets(key: string): string[] {
  const awsCredentials = parseAwsCredentials(key);
  return awsCredentials ? Object.values(awsCredentials).filter(Boolean) : [key];
}

/** Returns the environment variable that contains the key, or undefined if the key has another source. */
export function getKeyVariable({ key, type }: ProviderEndpoint): string | undefined {
  if (!key) return PROVIDER_PRESETS[type].keyVariable;
  return typeof key === 'object' && 'env' in key ? key.env : undefined;
}

export function readKeyFromEnvironment(endpoint: ProviderEndpoint): string | undefined {
  const { env } = process;
  const key = env[getKeyVariable(endpoint) ?? '']?.trim();
  if (key || endpoint.key || endpoint.type !== 'bedrock') return key || undefined;
  const awsCredentials = JSON.stringify({
    AccessKeyId: env.AWS_ACCESS_KEY_ID,
    SecretAccessKey: env.AWS_SECRET_ACCESS_KEY,
    SessionToken: env.AWS_SESSION_TOKEN || undefined,
  });
  return parseAwsCredentials(awsCredentials) && awsCredentials;
}
