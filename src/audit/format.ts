// The stored form of an entry, as docs/audit.md specifies it. Every later release must read it.
import { hash } from 'node:crypto';
import type { AuditEvent } from './event.ts';
import { serializeEventMembers } from './serialize.ts';

export const AUDIT_VERSION = 1;

/** Far above any command that fits on a card, and it bounds a reader's memory. */
export const MAX_LINE_BYTES = 1 << 20;

/** Terminates a partially written (torn) line. An entry ends in `}`, so a torn line never parses as one. */
export const TORN_LINE_SUFFIX = ' <torn>';

/** A position in the hash chain. */
export interface Checkpoint {
  sequence: number;
  hash: string;
}

export interface ChainLink extends Checkpoint {
  version: number;
  previous: string;
  /** The SHA-256 of the torn lines just before this entry. */
  torn?: string;
}

/** `run` is one opspilot process, within which session numbers and proposal ids are unique. */
export type StampedAuditEvent = { time: string; user: string; run: string } & AuditEvent;

export const GENESIS_CHECKPOINT: Checkpoint = { sequence: 0, hash: '0'.repeat(64) };

const ENTRY_PREFIX_PATTERN = /^\{"version":(\d+),"sequence":(\d{1,15}),/;
const ENTRY_SUFFIX_PATTERN = /^,"previous":"([0-9a-f]{64})","hash":"([0-9a-f]{64})"\}$/;
const TORN_MEMBER_PATTERN = /,"torn":"([0-9a-f]{64})"$/;
const HASH_MEMBER_LENGTH = ',"hash":""}'.length + 64;
const ENTRY_SUFFIX_LENGTH = ',"previous":""'.length + 64 + HASH_MEMBER_LENGTH;
const TORN_MEMBER_LENGTH = ',"torn":""'.length + 64;

export const computeSha256 = (data: string | Buffer): string => hash('sha256', data);

/** Serializes `value` as `jq -ac` does. The result is printable ASCII, so `cat` cannot emit escape sequences. */
export function toCanonicalJson(value: object): string {
  return JSON.stringify(value, (_key, member) =>
    // jq reads half a surrogate pair as U+FFFD.
    typeof member === 'string' ? member.replace(/\p{Surrogate}/gu, '\ufffd') : member,
  ).replace(/[\u007f-\uffff]/g, (codeUnit) => `\\u${codeUnit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Returns the line, without its newline, that records `event` as the successor of `head`. */
export function serializeHashedEntry(event: StampedAuditEvent, head: Checkpoint, tornDigest?: string): string {
  const body = toCanonicalJson({
    version: AUDIT_VERSION,
    sequence: head.sequence + 1,
    time: event.time,
    user: event.user,
    run: event.run,
    event: event.event,
    ...serializeEventMembers(event),
    torn: tornDigest,
    previous: head.hash,
  });
  const line = `${body.slice(0, -1)},"hash":"${computeSha256(body)}"}`;
  if (line.length > MAX_LINE_BYTES) throw new Error(`the entry is larger than 1 MiB (${line.length} bytes)`);
  return line;
}

/** Parses the chain members of `line`. Every format version keeps these members at the same positions. */
export function parseChainLink(line: string): ChainLink | undefined {
  const [, version, sequence] = ENTRY_PREFIX_PATTERN.exec(line) ?? [];
  const [, previous, hash] = ENTRY_SUFFIX_PATTERN.exec(line.slice(-ENTRY_SUFFIX_LENGTH)) ?? [];
  if (!sequence || !previous || !hash) return undefined;
  const torn = TORN_MEMBER_PATTERN.exec(
    line.slice(-ENTRY_SUFFIX_LENGTH - TORN_MEMBER_LENGTH, -ENTRY_SUFFIX_LENGTH),
  )?.[1];
  return { version: Number(version), sequence: Number(sequence), hash, previous, torn };
}

export function hasValidHash(line: string, link: ChainLink): boolean {
  return computeSha256(`${line.slice(0, -HASH_MEMBER_LENGTH)}}`) === link.hash;
}

/** Adds a torn `line`, including its suffix, to the digest that the next entry stores as `torn`. */
export const updateTornDigest = (digest: string | undefined, line: string): string =>
  computeSha256((digest ?? '') + line);

export const formatCheckpoint = ({ sequence, hash }: Checkpoint): string => `${sequence}:${hash}`;

export function parseCheckpoint(text: string): Checkpoint {
  const [, sequence, hash] = /^([1-9]\d{0,14}):([0-9a-f]{64})$/.exec(text.trim().toLowerCase()) ?? [];
  if (!hash) throw new Error(`"${text}" is not a checkpoint. It is NUMBER:HASH, as \`opspilot audit head\` prints it.`);
  return { sequence: Number(sequence), hash };
}

/** Returns the error message for entry `sequence`, whose format `version` is newer than AUDIT_VERSION. */
export function describeNewerVersion({ sequence, version }: Pick<ChainLink, 'sequence' | 'version'>): string {
  return `Entry ${sequence} has format version ${version}, and this release knows only version ${AUDIT_VERSION}. Upgrade opspilot to read it.`;
}
