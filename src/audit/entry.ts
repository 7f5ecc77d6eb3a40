import * as z from 'zod';
import { AUDIT_VERSION, describeNewerVersion, parseChainLink, TORN_LINE_SUFFIX } from './format.ts';
import type { LineBatch } from './line-reader.ts';

const optionalString = z.string().optional();
const optionalNumber = z.number().optional();

/** Looser than what is written, so that events and values added by a later release are still listed. */
const entrySchema = z.object({
  sequence: z.number(),
  time: z.iso.datetime(),
  user: z.string(),
  run: z.string(),
  event: z.string(),
  hash: z.string(),
  proposal: optionalString,
  proposer: z.object({ kind: z.string(), name: z.string() }).optional(),
  target: z
    .object({
      session: z.number(),
      connection: z.string(),
      shell: z.string(),
      user: z.string(),
      host: z.string(),
      directory: z.string(),
    })
    .optional(),
  command: optionalString,
  tier: optionalString,
  reason: optionalString,
  detail: optionalString,
  grant: optionalString,
  status: z.union([z.number(), z.string()]).optional(),
  verdict: optionalString,
  connection: optionalString,
  as: optionalString,
  provider: optionalString,
  model: optionalString,
  destination: optionalString,
  local: z.boolean().optional(),
  bytes: optionalNumber,
  redactions: z.record(z.string(), z.number()).optional(),
  client: optionalString,
  tool: optionalString,
  outcome: optionalString,
  session: optionalNumber,
});

/** A parsed entry. Its strings are not escaped for display. `line` is the stored form. */
export type AuditEntry = z.infer<typeof entrySchema> & { line: string };

function parseEntry(line: string): AuditEntry | undefined {
  try {
    return Object.assign(entrySchema.parse(JSON.parse(line)), { line });
  } catch {
    return undefined;
  }
}

/**
 * Yields entries in batches. Calls `onError` for each entry with a newer format version, and for each line that is
 * neither an entry nor torn.
 */
export async function* parseEntries(
  source: AsyncIterable<LineBatch>,
  onError: (message: string) => void,
): AsyncGenerator<AuditEntry[]> {
  for await (const { path, firstLineNumber, lines, isUnterminated } of source) {
    yield lines.flatMap((line, index) => {
      const link = parseChainLink(line);
      const entry = link && parseEntry(line);
      if (link && link.version > AUDIT_VERSION) onError(describeNewerVersion(link));
      else if (!entry && line && !isUnterminated && !line.endsWith(TORN_LINE_SUFFIX)) {
        onError(`${path} line ${firstLineNumber + index} is not an entry. Run \`opspilot audit verify\`.`);
      }
      return entry ?? [];
    });
  }
}
