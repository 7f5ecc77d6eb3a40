import { escapeNonPrintable } from '../shell/non-printable.ts';
import { isDirectLoopback } from './address.ts';
import { getKeyVariable, listKeySecrets } from './api-key.ts';
import type { ProviderEndpoint } from './endpoint.ts';
import { HttpError } from './http.ts';
import { ProviderError, type ProviderErrorKind } from './provider.ts';

const MAX_QUOTE_LENGTH = 300;

const CONTEXT_OVERFLOW_PATTERN =
  /context[ _](length|window|size)|(prompt|input) is too long|input token count|too many input tokens|reduce the length/i;
const INVALID_KEY_PATTERN = /API[ _]key[ _](not valid|invalid|expired)/i;
const MISSING_MODEL_PATTERN =
  /model_not_found|invalid[ _]model|not a valid model|model identifier is invalid|file does not exist/i;
const NO_CREDIT_PATTERN = /insufficient_quota|credit balance/i;
const OVERLOADED_PATTERN = /overloaded|rate[ _]limit|throttl|too many requests|service ?unavailable/i;
const RETRYABLE_STATUSES = [408, 429, 502, 503, 504, 529];
const CERTIFICATE_ERROR_PATTERN = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/;
const UNREACHABLE_CODE_PATTERN = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|EADDRNOTAVAIL|ETIMEDOUT)$/;

type ErrorFields = Record<string, unknown>;
const getFields = (value: unknown): ErrorFields =>
  typeof value === 'object' && value !== null ? (value as ErrorFields) : {};

/** Returns the innermost error, which has the system error code or the service's message. */
function findRootCause(error: unknown): unknown {
  const { cause } = getFields(error);
  return error instanceof ProviderError || error instanceof HttpError || !cause ? error : findRootCause(cause);
}

/** Services nest the message under `error`, `message` or `detail`, and Gemini may wrap that in an array. */
function findNestedMessage(value: unknown): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return findNestedMessage(value[0]);
  const { error, message, Message, detail } = getFields(value);
  const inner = message ?? Message ?? error ?? detail;
  return inner === undefined ? '' : findNestedMessage(inner);
}

function extractErrorMessage(rootCause: unknown): string {
  if (!(rootCause instanceof HttpError)) return findNestedMessage(rootCause);
  try {
    return findNestedMessage(JSON.parse(rootCause.body));
  } catch {
    return rootCause.body.replace(/<[^<>]*>/g, ' ');
  }
}

/**
 * Returns the service's full response, including error codes. Omits an Error's other fields, which may contain the
 * request.
 */
function getRawErrorText(rootCause: unknown): string {
  if (rootCause instanceof HttpError) return rootCause.body;
  return rootCause instanceof Error ? rootCause.message : String(JSON.stringify(rootCause));
}

/** For a transient `error`, returns the delay in seconds that the service requests, or 0. Otherwise undefined. */
export function getRetryAfterSeconds(error: unknown, endpoint: ProviderEndpoint): number | undefined {
  const rootCause = findRootCause(error);
  const rawText = getRawErrorText(rootCause);
  if (rootCause instanceof ProviderError || NO_CREDIT_PATTERN.test(rawText) || CONTEXT_OVERFLOW_PATTERN.test(rawText))
    return undefined;
  if (!(rootCause instanceof HttpError)) return OVERLOADED_PATTERN.test(rawText) ? 0 : undefined;
  // Ollama returns 500 when a model cannot load, which a retry does not fix.
  if (!RETRYABLE_STATUSES.includes(rootCause.status) && (rootCause.status !== 500 || endpoint.type === 'ollama'))
    return undefined;
  const retryAfter = rootCause.retryAfter ?? rawText.match(/"retryDelay":\s*"([\d.]+)s"/)?.[1] ?? '0';
  const seconds = Number.isNaN(Number(retryAfter)) ? (Date.parse(retryAfter) - Date.now()) / 1000 : Number(retryAfter);
  return Math.max(0, seconds || 0);
}

function getConnectionFix(endpoint: ProviderEndpoint): string {
  if (!isDirectLoopback(endpoint)) return 'Check the address, the network and the proxy.';
  return endpoint.type === 'ollama' ? 'Start it with: ollama serve (install from ollama.com)' : 'Start the server.';
}

function getMissingModelFix({ type, name }: ProviderEndpoint, model: string | undefined): string {
  return type === 'ollama' ? `Run: ollama pull ${model}` : `See what there is with: opspilot provider models ${name}`;
}

export function getAuthFix(endpoint: ProviderEndpoint): string {
  const { type, name, key } = endpoint;
  if (type === 'ollama' && !key) return 'Choose a local model, or run: ollama signin';
  return `Check ${getKeyVariable(endpoint) ?? 'the key'} and its permissions. To enter another key: opspilot provider add ${name} --keyring`;
}

export type ErrorContext = { endpoint: ProviderEndpoint; key?: string; model?: string; isPull?: boolean };

/** Converts any thrown `error` to a ProviderError whose message and fix contain no key or control character. */
export function toProviderError(error: unknown, { endpoint, key, model, isPull }: ErrorContext): ProviderError {
  const rootCause = findRootCause(error);
  const maskKeys = (text: string) =>
    (key ? listKeySecrets(key) : []).reduce((maskedText, secret) => maskedText.replaceAll(secret, '[key]'), text);
  const sanitizeText = (text: string) => escapeNonPrintable(maskKeys(text).replace(/\s+/g, ' ').trim());
  const createError = (kind: ProviderErrorKind, cause: string, fix: string) =>
    new ProviderError(kind, sanitizeText(cause), sanitizeText(fix));
  if (rootCause instanceof ProviderError) return createError(rootCause.kind, rootCause.message, rootCause.fix);

  const serviceLabel = `${endpoint.name} at ${new URL(endpoint.url).host}`;
  const serviceMessage = sanitizeText(extractErrorMessage(rootCause)).slice(0, MAX_QUOTE_LENGTH);
  const rawText = getRawErrorText(rootCause);
  const code = rootCause instanceof Error ? String(getFields(rootCause).code ?? '') : '';
  if (CERTIFICATE_ERROR_PATTERN.test(code)) {
    const fix = 'Check the address. For a private CA, set caFile for this provider, or NODE_EXTRA_CA_CERTS.';
    return createError('unreachable', `The certificate of ${serviceLabel} is not trusted: ${serviceMessage}`, fix);
  }
  if (UNREACHABLE_CODE_PATTERN.test(code)) {
    // The system's message includes the address that failed, which may be a proxy's.
    return createError(
      'unreachable',
      `Cannot reach ${serviceLabel} (${isDirectLoopback(endpoint) ? code : serviceMessage || code}).`,
      getConnectionFix(endpoint),
    );
  }
  if (code === 'EPROTO' || code.startsWith('ERR_SSL')) {
    return createError(
      'unreachable',
      `TLS with ${serviceLabel} failed (${code}).`,
      'Check whether the address should be http://.',
    );
  }

  const status = rootCause instanceof HttpError ? rootCause.status : undefined;
  const summary = `${serviceLabel} ${status ? `answered ${status}` : 'failed'}${serviceMessage ? `: ${serviceMessage}` : '.'}`;
  if (status && status < 400)
    return createError('other', `${serviceLabel} redirects elsewhere.`, 'Give the final address as url.');
  if (status === 413 || CONTEXT_OVERFLOW_PATTERN.test(rawText)) {
    return createError('overflow', summary, 'Start a new conversation, or set contextTokens for this provider.');
  }
  if (status === 401 || status === 403 || INVALID_KEY_PATTERN.test(rawText))
    return createError('auth', summary, getAuthFix(endpoint));
  if (model && (status === 404 || MISSING_MODEL_PATTERN.test(rawText))) {
    return createError(
      'missing-model',
      summary,
      isPull ? 'Check the name at ollama.com/library.' : getMissingModelFix(endpoint, model),
    );
  }
  if (isPull) return createError('other', summary, "Check Ollama's network and free disk space. A new pull resumes.");
  if (status === 402 || NO_CREDIT_PATTERN.test(rawText))
    return createError('other', summary, "Check the account's credit.");
  if (getRetryAfterSeconds(rootCause, endpoint) !== undefined)
    return createError('other', summary, 'Wait, then ask again.');
  if (/memory/i.test(serviceMessage))
    return createError('other', summary, 'Free some memory, or choose a smaller model.');
  if (status) return createError('other', summary, "Check the provider's address and the model's name.");
  return createError(
    'broken',
    `The reply of ${serviceLabel} was interrupted or malformed: ${serviceMessage}`,
    'Ask again.',
  );
}
