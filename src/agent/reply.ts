import * as z from 'zod';
import { TIERS, type Tier } from '../tiers/tier.ts';

/** The order matters: the note streams first, and a model reasons in it before it commits to a command. */
export const REPLY_JSON_SCHEMA = {
  type: 'object',
  properties: {
    note: { type: 'string' },
    command: { type: 'string' },
    risk: { type: 'string', enum: TIERS },
    check: { type: 'string' },
    expect: { type: 'string' },
    undo: { type: 'string' },
  },
  required: ['note', 'command', 'risk'],
  additionalProperties: false,
};

const optionalTextSchema = z
  .string()
  .nullish()
  .transform((value) => value?.trim() || undefined);
/** A malformed optional field is dropped without a repair request. */
const lenientTextSchema = optionalTextSchema.catch(undefined);

const replySchema = z
  .object({
    note: optionalTextSchema,
    command: optionalTextSchema,
    risk: lenientTextSchema,
    check: lenientTextSchema,
    expect: lenientTextSchema,
    undo: lenientTextSchema,
    question: lenientTextSchema,
  })
  .refine(({ note, command, question }) => note ?? command ?? question);

export interface ModelReply {
  note: string;
  command?: string;
  risk?: Tier;
  check?: { command: string; expect?: string };
  undo?: string;
}

const THINKING_START_PATTERN = /^[<[](think|thinking|thought|reasoning)[>\]]/i;
const THINKING_END_PATTERN = /[<[]\/(think|thinking|thought|reasoning)[>\]]/i;
/** A brace that opens the answer, or a fence that does. */
const JSON_START_PATTERN = /^(```\w*\s*)?\{/;
/** After prose it takes more than a `command`, which a model may be quoting from a pod's spec. */
const JSON_AFTER_PROSE_PATTERN = /\{\s*"(note|command"\s*:\s*"[^"\\]*(?:\\[\s\S][^"\\]*)*"\s*,\s*"(note|risk))"\s*:/;
/** The text may be truncated. */
const JSON_STRING_PATTERN = /"[^"\\]*(?:\\[\s\S][^"\\]*)*(?:"|\\?$)/g;
const STRING_OR_BRACE_PATTERN = new RegExp(`${JSON_STRING_PATTERN.source}|[{}]`, 'g');

/** Thinking may hold drafts of the reply. Some chat templates open it themselves, so that only its end is seen. */
function stripThinking(raw: string): string {
  const all = raw.trimStart();
  if (JSON_START_PATTERN.test(all)) return all;
  const end = THINKING_END_PATTERN.exec(all);
  if (end) return all.slice(end.index + end[0].length).trimStart();
  return THINKING_START_PATTERN.test(all) ? '' : all;
}

const findObjectStart = (answer: string) =>
  JSON_START_PATTERN.test(answer) ? answer.indexOf('{') : answer.search(JSON_AFTER_PROSE_PATTERN);

/** Small models emit text after the JSON object. */
function extractFirstObject(raw: string): string | undefined {
  let depth = 0;
  for (const { 0: token, index } of raw.matchAll(STRING_OR_BRACE_PATTERN)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return raw.slice(0, index + 1);
  }
  return undefined;
}

const WHITESPACE_ESCAPES: Record<string, string> = { '\n': '\\n', '\r\n': '\\n', '\t': '\\t' };

/** Small models put raw line breaks in strings. One after a backslash stays malformed, or it would become an `n`. */
const escapeLineBreaks = (json: string) =>
  json.replace(JSON_STRING_PATTERN, (string) =>
    string.replace(/\\[\s\S]|\r?\n|\t/g, (found) => WHITESPACE_ESCAPES[found] ?? found),
  );

/** An unrecognised risk value is not read-only. */
function parseRiskTier(risk: string | undefined): Tier | undefined {
  const word = risk?.toLowerCase().replace(/^read.?only$/, 'read-only');
  if (word === undefined) return undefined;
  return TIERS.find((tier) => tier === word) ?? (/high|critical|danger/.test(word) ? 'high' : 'low');
}

/** Undefined if the reply is malformed. Prose is a note, and a command in prose is never taken for a proposal. */
export function parseReply(raw: string): ModelReply | undefined {
  const answer = stripThinking(raw);
  const start = findObjectStart(answer);
  if (start < 0) return answer.trim() ? { note: answer.trim() } : undefined;
  try {
    const json: unknown = JSON.parse(escapeLineBreaks(extractFirstObject(answer.slice(start)) ?? ''));
    const { note, command, risk, check, expect, undo, question } = replySchema.parse(json);
    return {
      note: [note, question].filter(Boolean).join('\n\n'),
      command,
      risk: parseRiskTier(risk),
      check: check ? { command: check, expect } : undefined,
      undo,
    };
  } catch {
    return undefined;
  }
}

/** What may yet become a fence or the start of thinking. */
const INCOMPLETE_PREFIX_PATTERN = /^(`{1,3}\w*\s*|[<[][a-z]{0,9})$/i;
const NOTE_FIELD_PATTERN = /"note"\s*:\s*"((?:[^"\\\x00-\x08\x0b-\x1f]|\r\n|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*)/;

/** As much of the note as has streamed in. */
export function parsePartialNote(raw: string): string {
  const answer = stripThinking(raw);
  const start = findObjectStart(answer);
  if (start < 0) return INCOMPLETE_PREFIX_PATTERN.test(answer) ? '' : answer;
  return JSON.parse(escapeLineBreaks(`"${NOTE_FIELD_PATTERN.exec(answer.slice(start))?.[1] ?? ''}"`)) as string;
}

/** A reply is parsed again once it has grown by this fraction, so that an unbounded one costs linear time. */
const REPARSE_GROWTH_FRACTION = 1 / 128;

/** Accumulates a streamed reply, and reports its note as that grows. */
export class ReplyStream {
  readonly #onNote: (soFar: string) => void;
  #rawText = '';
  #parsedLength = 0;

  constructor(onNote: (soFar: string) => void) {
    this.#onNote = onNote;
  }

  appendChunk(piece: string): void {
    this.#rawText += piece;
    if (this.#rawText.length < this.#parsedLength * (1 + REPARSE_GROWTH_FRACTION)) return;
    this.#parsedLength = this.#rawText.length;
    this.#onNote(parsePartialNote(this.#rawText));
  }

  parseFinalReply(): ModelReply | undefined {
    return parseReply(this.#rawText);
  }
}
