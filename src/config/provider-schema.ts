import * as z from 'zod';
import { secretSourceSchema } from './secrets.ts';

export const PROVIDER_TYPES = [
  'ollama',
  'anthropic',
  'openai',
  'azure',
  'gemini',
  'bedrock',
  'groq',
  'mistral',
  'openrouter',
  'vllm',
  'llamacpp',
  'lmstudio',
  'openai-compatible',
] as const;
export type ProviderType = (typeof PROVIDER_TYPES)[number];

function isPlainUrl(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && /^https?:\/\/[^?#]+$/i.test(text) && !url.username && !url.password;
}

const urlSchema = z
  .string()
  .refine(isPlainUrl, 'must start with http:// or https://, and contain no password and no "?"');

export const providerSchema = z.strictObject({
  type: z.enum(PROVIDER_TYPES),
  url: urlSchema.optional(),
  key: secretSourceSchema
    .refine((source) => source !== 'ask', 'must be keyring, { env: VARIABLE } or { command: COMMAND }')
    .optional(),
  /** The model last chosen for this provider. */
  model: z.string().min(1).optional(),
  region: z
    .string()
    .regex(/^[a-z]+(-[a-z]+)+-\d+$/, 'must be an AWS region, such as eu-west-1')
    .optional(),
  /** Whether the server on a loopback address runs its models itself, and is not a tunnel or a gateway. */
  local: z.boolean().optional(),
  contextTokens: z.int().min(512).max(10_000_000).optional(),
  timeoutSeconds: z.number().positive().max(86_400).optional(),
  proxy: urlSchema.optional(),
  caFile: z.string().min(1).optional(),
});
export type ProviderSettings = z.infer<typeof providerSchema>;
