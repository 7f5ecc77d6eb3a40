import type { Redacted } from '../redact/redacted.ts';

export type ChatMessage = { role: 'system' | 'user' | 'assistant'; content: Redacted };

/** Where requests are sent. A cloud model behind a local server is not `local`, and `host` is then the cloud's. */
export type ModelDestination = { local: boolean; host: string };

export type ModelInfo = { name: string; destination: ModelDestination; bytes?: number };

/** `contextTokens` is the effective context window, shared by the prompt and the reply. */
export type ModelMetadata = { destination: ModelDestination; contextTokens: number };

export type ChatRequest = {
  model: string;
  messages: readonly ChatMessage[];
  /** A JSON Schema for the reply. Not every service enforces it, so the reply still needs checking. */
  schema?: object;
  /** The text was redacted for a local model, and is not sent to any other. */
  expectLocal: boolean;
};

export type ChatEvents = {
  onText(chunk: string): void;
  /** Called only before the first chunk of text. */
  onRetry?(cause: string, seconds: number): void;
};

export const formatRetryNotice = (cause: string, seconds: number) => `${cause} Trying again in ${seconds} s.`;

export type ChatResult = { promptTokens?: number; isTruncated: boolean };

export type PullProgress = { status: string; completed: number; total: number };

/** Every call rejects with a ProviderError, or at once with its signal's reason. */
export interface Provider {
  name: string;
  /** Chat models only. */
  listModels(signal?: AbortSignal): Promise<ModelInfo[]>;
  describeModel(model: string, signal?: AbortSignal): Promise<ModelMetadata>;
  streamChat(request: ChatRequest, events: ChatEvents, signal: AbortSignal): Promise<ChatResult>;
  /** Loads a local model and caches `request.messages` as a prompt prefix. Sends nothing to a remote model. */
  preloadModel?(request: ChatRequest, signal: AbortSignal): Promise<void>;
  pullModel?(model: string, onProgress: (progress: PullProgress) => void, signal: AbortSignal): Promise<void>;
  /** Keeps the worker running until the returned function is called. */
  retainWorker?(): () => void;
  /** The keys read so far, for the redactor to mask. Complete once `describeModel` has resolved. */
  listSecrets(): string[];
  /** Aborts the calls in progress. */
  close(): void;
}

export type ProviderErrorKind = 'unreachable' | 'missing-model' | 'overflow' | 'auth' | 'stalled' | 'broken' | 'other';

/** `message` is the cause and `fix` is what to do. Both are safe to print. */
export class ProviderError extends Error {
  override readonly name = 'ProviderError';

  constructor(
    readonly kind: ProviderErrorKind,
    message: string,
    readonly fix: string,
  ) {
    super(message);
  }
}
