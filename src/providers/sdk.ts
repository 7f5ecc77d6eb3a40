// A separate bundle, which is never loaded for Ollama.
// It omits the `ai` package, and with it that package's hosted gateway and telemetry.
export { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
export { createAnthropic } from '@ai-sdk/anthropic';
export { createAzure } from '@ai-sdk/azure';
export { createGoogleGenerativeAI } from '@ai-sdk/google';
export { createOpenAI } from '@ai-sdk/openai';
export { createOpenAICompatible } from '@ai-sdk/openai-compatible';
