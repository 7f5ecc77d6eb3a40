import type { AuditEntry } from './entry.ts';

/** Proposal ids need only be unique within one run. */
const getProposalKey = (entry: AuditEntry): string | undefined => entry.proposal && `${entry.run} ${entry.proposal}`;

/** The entries of one proposal, in order. */
export type ProposalHistory = [AuditEntry, ...AuditEntry[]];

/** Limits the size of a report, which is built in memory and read by a person. */
const MAX_PROPOSALS = 10_000;

/** Returns all entries of each proposal that has an entry accepted by `matches`, so that no decision is omitted. */
export async function collectProposalHistories(
  readEntries: () => AsyncIterable<AuditEntry[]>,
  matches: (entry: AuditEntry) => boolean,
): Promise<ProposalHistory[]> {
  const histories = new Map<string | undefined, AuditEntry[]>();
  /** Reads the log once. Returns false if it skipped any proposal entry. */
  const collectEntries = async () => {
    let keptAll = true;
    for await (const entries of readEntries()) {
      for (const entry of entries.filter(({ proposal }) => proposal)) {
        const key = getProposalKey(entry);
        const history = histories.get(key);
        if (history) history.push(entry);
        else if (matches(entry)) histories.set(key, [entry]);
        else keptAll = false;
      }
      if (histories.size > MAX_PROPOSALS) {
        throw new Error(
          `More than ${MAX_PROPOSALS} proposals match. Narrow the report, or use \`opspilot audit export\`.`,
        );
      }
    }
    return keptAll;
  };
  // A skipped entry may belong to a proposal that matched later, which requires a second pass.
  if (!(await collectEntries())) {
    for (const key of histories.keys()) histories.set(key, []);
    await collectEntries();
  }
  return [...histories.values()].filter((history): history is ProposalHistory => history.length > 0);
}
