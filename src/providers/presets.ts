import type { ProviderType } from '../config/provider-schema.ts';

export type ProviderPreset = {
  url?: string;
  /** The environment variable to read when the settings name no key source. If it is defined, a key is required. */
  keyVariable?: string;
  /** The server runs its models itself, so on a loopback address they are local. */
  runsModels?: true;
  /** The context window assumed when neither the settings nor the service specify one. A conservative value. */
  contextTokens: number;
};

export const PROVIDER_PRESETS: Record<ProviderType, ProviderPreset> = {
  // Sent to Ollama as num_ctx. It fits about a dozen steps, and its cache fits in a laptop's memory.
  ollama: { runsModels: true, contextTokens: 8192 },
  anthropic: { url: 'https://api.anthropic.com/v1', keyVariable: 'ANTHROPIC_API_KEY', contextTokens: 200_000 },
  openai: { url: 'https://api.openai.com/v1', keyVariable: 'OPENAI_API_KEY', contextTokens: 128_000 },
  azure: { keyVariable: 'AZURE_OPENAI_API_KEY', contextTokens: 128_000 },
  gemini: {
    url: 'https://generativelanguage.googleapis.com/v1beta',
    keyVariable: 'GEMINI_API_KEY',
    contextTokens: 32_768,
  },
  bedrock: { keyVariable: 'AWS_BEARER_TOKEN_BEDROCK', contextTokens: 32_000 },
  groq: { url: 'https://api.groq.com/openai/v1', keyVariable: 'GROQ_API_KEY', contextTokens: 8192 },
  mistral: { url: 'https://api.mistral.ai/v1', keyVariable: 'MISTRAL_API_KEY', contextTokens: 32_000 },
  openrouter: { url: 'https://openrouter.ai/api/v1', keyVariable: 'OPENROUTER_API_KEY', contextTokens: 32_000 },
  vllm: { url: 'http://127.0.0.1:8000/v1', runsModels: true, contextTokens: 4096 },
  llamacpp: { url: 'http://127.0.0.1:8080/v1', runsModels: true, contextTokens: 4096 },
  lmstudio: { url: 'http://127.0.0.1:1234/v1', runsModels: true, contextTokens: 4096 },
  'openai-compatible': { contextTokens: 4096 },
};
