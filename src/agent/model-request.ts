import type { AuditEvent } from '../audit/event.ts';
import type { Counts, PolicyLabel } from '../context/handles.ts';
import {
  type ChatMessage,
  type ChatRequest,
  type ModelMetadata,
  type Provider,
  ProviderError,
} from '../providers/provider.ts';
import { type Redacted, redacted } from '../redact/redacted.ts';
import type { ModelConversation, RenderedPrompt } from './conversation.ts';
import { type ModelReply, REPLY_JSON_SCHEMA, ReplyStream } from './reply.ts';
import { REPAIR_PROMPT } from './system-prompt.ts';

/** A model, and what is known of where it runs. */
export interface ResolvedModel extends ModelMetadata {
  provider: Provider;
  model: string;
}

/** One request, exactly as it is handed to the provider. */
export interface ModelRequestRecord {
  resolvedModel: ResolvedModel;
  request: ChatRequest;
  counts: Counts;
  tokenCount: number;
  /** The request only fills the model's prefix cache while the user types. */
  isWarmUp: boolean;
}

export interface RequestCallbacks {
  /** Throws if policy now forbids the request. It is the last call before the send. */
  onBeforeSend(sent: ModelRequestRecord): void | Promise<void>;
  onNote(soFar: string): void;
  onRetry(cause: string, seconds: number): void;
}

export function throwDestinationError({ model, destination }: ResolvedModel): never {
  const cause = `The profile requires a model on this machine, and ${model} runs at ${destination.host}.`;
  throw new ProviderError('other', `${cause} Nothing was sent.`, 'Choose a local model.');
}

/** The audit fields of a request: its destination and size, never its text. */
export function createRequestAuditEvent(
  { resolvedModel, request, counts }: ModelRequestRecord,
  clean: (text: string) => Redacted,
): AuditEvent {
  return {
    event: 'model-request',
    provider: clean(resolvedModel.provider.name),
    model: clean(resolvedModel.model),
    destination: clean(resolvedModel.destination.host),
    local: resolvedModel.destination.local,
    bytes: request.messages.reduce((sum, { content }) => sum + Buffer.byteLength(content), 0),
    redactions: counts,
  };
}

function createRequestRecord(
  link: ResolvedModel,
  { messages, counts, tokenCount }: RenderedPrompt,
  warmUp: boolean,
): ModelRequestRecord {
  const request = { model: link.model, messages, schema: REPLY_JSON_SCHEMA, expectLocal: link.destination.local };
  return { resolvedModel: link, request, counts, tokenCount, isWarmUp: warmUp };
}

export async function sendWarmUpRequest(
  link: ResolvedModel,
  conversation: ModelConversation,
  listener: RequestCallbacks,
  signal: AbortSignal,
) {
  const sent = createRequestRecord(link, await conversation.renderPrompt(link), true);
  signal.throwIfAborted();
  await listener.onBeforeSend(sent);
  await link.provider.preloadModel?.(sent.request, signal);
}

/**
 * Gets one reply, with the policies of the text that the model read for it. A prompt that overflows is shortened, and a
 * malformed reply has one try at repair.
 */
export async function requestReply(
  link: ResolvedModel,
  conversation: ModelConversation,
  listener: RequestCallbacks,
  signal: AbortSignal,
): Promise<{ reply: ModelReply; tags: PolicyLabel[] }> {
  let repairing = false;
  for (;;) {
    const rendered = await conversation.renderPrompt(link);
    const last = rendered.messages.at(-1) as ChatMessage;
    if (repairing) last.content = redacted`${last.content}\n${REPAIR_PROMPT}`;
    const sent = createRequestRecord(link, rendered, false);
    signal.throwIfAborted();
    await listener.onBeforeSend(sent);
    const stream = new ReplyStream(listener.onNote);
    const onText = (piece: string) => stream.appendChunk(piece);
    try {
      await link.provider.streamChat(sent.request, { onText, onRetry: listener.onRetry }, signal);
    } catch (error) {
      if (error instanceof ProviderError && error.kind === 'overflow' && conversation.reduceTokenLimit(link, rendered))
        continue;
      throw error;
    }
    const reply = stream.parseFinalReply();
    if (reply) return { reply, tags: rendered.policyLabels };
    if (repairing)
      throw new ProviderError(
        'broken',
        `${link.model} gave a malformed reply twice.`,
        'Try again, or choose a stronger model.',
      );
    repairing = true;
  }
}
