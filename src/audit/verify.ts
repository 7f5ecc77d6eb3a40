import {
  AUDIT_VERSION,
  type ChainLink,
  type Checkpoint,
  GENESIS_CHECKPOINT,
  hasValidHash,
  parseChainLink,
  TORN_LINE_SUFFIX,
  updateTornDigest,
} from './format.ts';
import type { LineBatch } from './line-reader.ts';

export interface LogPosition {
  file: string;
  line: number;
}

/** `entry` is the sequence number expected at this position. */
export interface ChainError extends Partial<LogPosition> {
  kind: 'edited' | 'removed' | 'inserted' | 'reordered' | 'rewritten';
  entry: number;
}

export interface ChainVerification {
  /** The number of valid entries before the first error. */
  entries: number;
  head?: Checkpoint;
  /** The first MAX_LISTED_TORN_LINES lines that a crash left partially written. */
  torn: LogPosition[];
  fault?: ChainError;
  /** The first entry of a later format. Its link is checked, but rules that this release does not know may apply. */
  newerEntry?: ChainLink;
}

export interface VerificationCheckpoints {
  /** The chain must contain this checkpoint. */
  head?: Checkpoint;
  /** Entries up to this checkpoint were pruned, and are not verified. */
  from?: Checkpoint;
}

/** Enough for an investigation, while memory stays constant. */
const MAX_LISTED_TORN_LINES = 100;

/** The first line that does not continue the chain, with evidence from the rest of the log to classify it. */
interface ChainBreak {
  position: LogPosition;
  /** Undefined unless the line is an entry that matches its own hash. */
  link?: ChainLink;
  /** Whether the line is the entry that the `head` checkpoint identifies. */
  matchesCheckpoint?: boolean;
  nextLink?: ChainLink;
  isExpectedEntryLater?: boolean;
  isRepeatedLater?: boolean;
}

const isSuccessor = (link: ChainLink | undefined, head: Checkpoint) =>
  link?.sequence === head.sequence + 1 && link.previous === head.hash;

function classifyBreak(
  chainBreak: ChainBreak,
  head: Checkpoint,
  headPosition: LogPosition | undefined,
  hashBeforeHead: string,
): ChainError {
  const { link, nextLink, position } = chainBreak;
  const errorAtBreak = (kind: ChainError['kind']) => ({ kind, entry: head.sequence + 1, ...position });
  const errorAtHead = (kind: ChainError['kind']) => ({ kind, entry: head.sequence, ...headPosition });
  if (link && link.sequence > head.sequence + 1 && link.previous !== head.hash) {
    return errorAtBreak(
      chainBreak.isRepeatedLater ? 'inserted' : chainBreak.isExpectedEntryLater ? 'reordered' : 'removed',
    );
  }
  if (isSuccessor(nextLink, head)) return errorAtBreak('inserted');
  if (!link || link.previous === head.hash) return errorAtBreak('edited');
  if (link.sequence <= head.sequence) {
    // Two entries have the same predecessor, and the next link or the checkpoint confirms the second.
    const supersedesHead =
      link.previous === hashBeforeHead &&
      link.hash !== head.hash &&
      (isSuccessor(nextLink, link) || chainBreak.matchesCheckpoint);
    return supersedesHead ? errorAtHead('inserted') : errorAtBreak('inserted');
  }
  // One of two adjacent entries was edited and rehashed. If the chain continues from `link`, it was `head`.
  return headPosition && (!nextLink || isSuccessor(nextLink, link)) ? errorAtHead('edited') : errorAtBreak('edited');
}

/** Verifies the chain in one pass and constant memory. */
export async function verifyAuditChain(
  source: AsyncIterable<LineBatch>,
  checkpoints: VerificationCheckpoints = {},
): Promise<ChainVerification> {
  const start = checkpoints.from ?? GENESIS_CHECKPOINT;
  const torn: LogPosition[] = [];
  let head = start;
  let headPosition: LogPosition | undefined;
  let hashBeforeHead = '';
  let tornDigest: string | undefined;
  let firstTornPosition: LogPosition | undefined;
  let chainBreak: ChainBreak | undefined;
  let newerEntry: ChainLink | undefined;

  const buildResult = (error?: ChainError): ChainVerification => ({
    entries: head.sequence - start.sequence,
    head: head === GENESIS_CHECKPOINT ? undefined : { sequence: head.sequence, hash: head.hash },
    torn,
    fault: error,
    newerEntry,
  });
  const contradictsCheckpoint = () =>
    checkpoints.head?.sequence === head.sequence && checkpoints.head.hash !== head.hash;
  if (contradictsCheckpoint()) return buildResult({ kind: 'rewritten', entry: head.sequence });
  let rewriteError: ChainError | undefined;

  for await (const { path, firstLineNumber, lines, isUnterminated } of source) {
    for (const [index, line] of lines.entries()) {
      if (line === '') continue;
      const link = parseChainLink(line);
      const position = { file: path, line: firstLineNumber + index };
      if (link && link.version > AUDIT_VERSION) newerEntry ??= link;
      if (chainBreak) {
        chainBreak.nextLink ??= link;
        chainBreak.isExpectedEntryLater ||= isSuccessor(link, head);
        chainBreak.isRepeatedLater ||= link !== undefined && link.hash === chainBreak.link?.hash;
      } else if (!link && (isUnterminated || line.endsWith(TORN_LINE_SUFFIX))) {
        if (torn.length < MAX_LISTED_TORN_LINES) torn.push(position);
        tornDigest = updateTornDigest(tornDigest, line);
        firstTornPosition ??= position;
      } else if (!link || !hasValidHash(line, link)) {
        chainBreak = { position };
      } else if (head === start && link.sequence <= start.sequence) {
        tornDigest = firstTornPosition = undefined;
      } else if (!isSuccessor(link, head)) {
        chainBreak = {
          position: firstTornPosition && !link.torn ? firstTornPosition : position,
          link,
          matchesCheckpoint: link.hash === checkpoints.head?.hash,
        };
      } else if (link.torn !== tornDigest) {
        const kind = !link.torn ? 'inserted' : tornDigest ? 'edited' : 'removed';
        return buildResult(rewriteError ?? { kind, entry: link.sequence, ...(firstTornPosition ?? position) });
      } else {
        [hashBeforeHead, head, headPosition] = [head.hash, link, position];
        tornDigest = firstTornPosition = undefined;
        if (contradictsCheckpoint()) rewriteError = { kind: 'rewritten', entry: head.sequence, ...position };
      }
    }
  }

  const breakError = chainBreak && classifyBreak(chainBreak, head, headPosition, hashBeforeHead);
  // When both errors concern the same entry, `breakError` is the more specific.
  if (breakError && (!rewriteError || breakError.entry <= rewriteError.entry)) return buildResult(breakError);
  const isTruncated = checkpoints.head && checkpoints.head.sequence > head.sequence;
  return buildResult(rewriteError ?? (isTruncated ? { kind: 'removed', entry: head.sequence + 1 } : undefined));
}
