import { describe, expect, test } from 'vitest';
import {
  GENESIS_CHECKPOINT,
  parseChainLink,
  serializeHashedEntry,
  TORN_LINE_SUFFIX,
  updateTornDigest,
} from '../../src/audit/format.ts';
import { verifyAuditChain } from '../../src/audit/verify.ts';
import { createTempDirectory } from '../support/cli.ts';
import { createApprovalEvent, stampEvent } from './events.ts';
import { buildChainLines, joinLines, verifyDirectory } from './support.ts';

const ENTRY_COUNT = 8;
const LINES = buildChainLines(Array.from({ length: ENTRY_COUNT }, (_, index) => createApprovalEvent(index)));
const HEAD = parseChainLink(LINES.at(-1));
const INDEXES = [...LINES.keys()];

async function* toBatches(lines) {
  yield { path: 'log', firstLineNumber: 1, lines };
}
const findChainError = async (lines, checkpoints) => (await verifyAuditChain(toBatches(lines), checkpoints)).fault;
const errorAt = (kind, index) => ({ kind, entry: index + 1, file: 'log', line: index + 1 });
/** Returns a well-formed entry that is a valid successor of the entry before `index`. */
const forgeEntry = (index) =>
  serializeHashedEntry(
    stampEvent(createApprovalEvent('forged')),
    index ? parseChainLink(LINES[index - 1]) : GENESIS_CHECKPOINT,
  );
const verifyText = (text, checkpoints) => verifyDirectory(createTempDirectory({ 'audit.jsonl': text }), checkpoints);

test('a valid chain passes against each of its checkpoints', async () => {
  for (const line of LINES) {
    const result = await verifyAuditChain(toBatches(LINES), { head: parseChainLink(line) });
    expect(result).toEqual({ entries: ENTRY_COUNT, head: { sequence: ENTRY_COUNT, hash: HEAD.hash }, torn: [] });
  }
});

describe('reports the kind and position of a single change', () => {
  test('an edit of any character', async () => {
    for (const [index, line] of LINES.entries()) {
      for (let column = 0; column < line.length; column++) {
        const edited = line.slice(0, column) + (line[column] === '7' ? '8' : '7') + line.slice(column + 1);
        expect(await findChainError(LINES.with(index, edited))).toEqual(errorAt('edited', index));
      }
    }
  });

  test('an edit with a recomputed hash', async () => {
    for (const index of INDEXES) {
      const kind = index === ENTRY_COUNT - 1 ? 'rewritten' : 'edited';
      expect(await findChainError(LINES.with(index, forgeEntry(index)), { head: HEAD })).toEqual(errorAt(kind, index));
    }
  });

  test('a deletion', async () => {
    for (const index of INDEXES.slice(0, -1))
      expect(await findChainError(LINES.toSpliced(index, 1))).toEqual(errorAt('removed', index));
    expect(await findChainError(LINES.slice(0, -1), { head: HEAD })).toEqual({ kind: 'removed', entry: ENTRY_COUNT });
    expect(await findChainError([], { head: HEAD })).toEqual({ kind: 'removed', entry: 1 });
  });

  test('an insertion of a note, a forgery, a false torn line or a copy', async () => {
    for (const index of INDEXES) {
      const copies = LINES.filter((_, other) => other !== index);
      for (const line of ['a note', forgeEntry(index), `a note${TORN_LINE_SUFFIX}`, ...copies]) {
        expect(await findChainError(LINES.toSpliced(index, 0, line), { head: HEAD }), line).toEqual(
          errorAt('inserted', index),
        );
      }
    }
    for (const line of LINES) expect(await findChainError([...LINES, line])).toEqual(errorAt('inserted', ENTRY_COUNT));
  });

  test('a swap of any two', async () => {
    for (const first of INDEXES) {
      for (const second of INDEXES.slice(first + 1)) {
        const swapped = LINES.with(first, LINES[second]).with(second, LINES[first]);
        expect(await findChainError(swapped)).toEqual(errorAt('reordered', first));
      }
    }
  });

  test('an entry falsely marked as torn', async () => {
    for (const index of INDEXES.slice(0, -1)) {
      expect(await findChainError(LINES.with(index, LINES[index] + TORN_LINE_SUFFIX))).toEqual(
        errorAt('removed', index),
      );
    }
  });

  test('a torn line that is edited or removed', async () => {
    const torn = `{"vers${TORN_LINE_SUFFIX}`;
    const next = serializeHashedEntry(stampEvent(createApprovalEvent('next')), HEAD, updateTornDigest(undefined, torn));
    expect(await findChainError([...LINES, torn, next])).toBeUndefined();
    expect(await findChainError([...LINES, `x${torn}`, next])).toEqual(errorAt('edited', ENTRY_COUNT));
    expect(await findChainError([...LINES, next])).toEqual(errorAt('removed', ENTRY_COUNT));
  });
});

test('a fully rewritten chain passes without a checkpoint, and fails against one', async () => {
  const rewritten = buildChainLines(INDEXES.map((index) => createApprovalEvent(index, { command: 'ls' })));
  expect(await findChainError(rewritten)).toBeUndefined();
  expect(await findChainError(rewritten, { head: parseChainLink(LINES[3]) })).toEqual(errorAt('rewritten', 3));
});

test('a pruned chain is checked from a checkpoint', async () => {
  const from = parseChainLink(LINES[3]);
  for (const startIndex of [0, 2, 4])
    expect(await verifyAuditChain(toBatches(LINES.slice(startIndex)), { from })).toMatchObject({ entries: 4 });
  expect(await findChainError(LINES.slice(4), { from })).toBeUndefined();
  expect(await findChainError(LINES.slice(5), { from })).toMatchObject({ kind: 'removed', entry: 5 });
});

test('a copy with a byte order mark, CRLF, blank lines or no last newline is the same chain', async () => {
  for (const text of [`\ufeff${LINES.join('\r\n')}\r\n`, `${LINES.join('\n\n')}\n\n`, LINES.join('\n')]) {
    expect(await verifyText(text, { head: HEAD })).toMatchObject({ entries: ENTRY_COUNT, torn: [], fault: undefined });
  }
});

test('an oversized line counts as one invalid line', async () => {
  const { fault } = await verifyText(joinLines(LINES.toSpliced(2, 0, 'x'.repeat(3 << 20))));
  expect(fault).toMatchObject({ kind: 'inserted', entry: 3, line: 3 });
});
