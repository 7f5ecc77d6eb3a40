import type { ChatRequest, ChatResult, ModelInfo, ModelMetadata, PullProgress } from './provider.ts';

/** `forwardedTo` is the URL to which the server forwards this model's requests, if the server reports one. */
export type ModelDescription = ModelMetadata & { forwardedTo?: string };

/** Implements one service's wire format. An instance lasts for one call in the worker. */
export interface ProviderClient {
  listModels(): Promise<ModelInfo[]>;
  describeModel(model: string): Promise<ModelDescription>;
  /** An empty `chunk` indicates activity without text, such as reasoning tokens. */
  streamChat(request: ChatRequest, onText: (chunk: string) => void): Promise<ChatResult>;
  preloadModel?(request: ChatRequest): Promise<void>;
  pullModel?(model: string, onProgress: (progress: PullProgress) => void): Promise<void>;
}

export type ProviderCall =
  | { method: 'listModels' }
  | { method: 'describe' | 'pull'; model: string }
  | { method: 'chat' | 'warm'; request: ChatRequest };

/** An event that the worker emits during a call. */
export type StreamEvent =
  | { type: 'text'; chunk: string }
  | { type: 'retry'; cause: string; seconds: number }
  | { type: 'progress'; progress: PullProgress }
  | { type: 'key'; key: string };
