import { formatCheckpoint } from './format.ts';
import type { ChainError, ChainVerification, VerificationCheckpoints } from './verify.ts';

const CHAIN_ERROR_FORMATTERS: Record<ChainError['kind'], (entry: number) => string> = {
  edited: (entry) => `Entry ${entry} was edited`,
  removed: (entry) => `Entry ${entry} was removed`,
  inserted: (entry) => `A line was inserted before entry ${entry}`,
  reordered: (entry) => `Entry ${entry} was reordered`,
  rewritten: (entry) => `Entry ${entry} is not the one in the checkpoint: it or an earlier entry was rewritten`,
};

/** Pruning old files is allowed, and is indistinguishable from malicious removal. */
export const mayBePruned = ({ kind, entry, file }: ChainError): boolean => kind === 'removed' && entry === 1 && !!file;

/** Summarizes a verification result in one or two sentences. */
export function formatVerification(
  { entries, head, fault: chainError }: ChainVerification,
  checkpoints: VerificationCheckpoints,
): string {
  if (chainError) {
    const location = chainError.file
      ? ` (${chainError.file} line ${chainError.line}).`
      : ': the log ends before the checkpoint.';
    return (
      CHAIN_ERROR_FORMATTERS[chainError.kind](chainError.entry) +
      location +
      (mayBePruned(chainError) ? ' If old files were pruned, give --from.' : '')
    );
  }
  if (!head) return 'The audit log has no entries.';
  const checkpointClause = checkpoints.head ? ' and matches the checkpoint' : '';
  return `The chain is intact${checkpointClause}: ${entries} ${entries === 1 ? 'entry' : 'entries'}, head ${formatCheckpoint(head)}`;
}
