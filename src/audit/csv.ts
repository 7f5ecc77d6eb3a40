import { escapeNonPrintable } from '../shell/non-printable.ts';
import type { AuditEntry } from './entry.ts';

type CsvValue = string | number | boolean | undefined;

const CSV_COLUMNS: Record<string, (entry: AuditEntry) => CsvValue> = {
  sequence: (entry) => entry.sequence,
  time: (entry) => entry.time,
  local_user: (entry) => entry.user,
  run: (entry) => entry.run,
  event: (entry) => entry.event,
  proposal: (entry) => entry.proposal,
  proposer_kind: (entry) => entry.proposer?.kind,
  proposer: (entry) => entry.proposer?.name,
  session: (entry) => entry.target?.session ?? entry.session,
  connection: (entry) => entry.target?.connection ?? entry.connection,
  shell: (entry) => entry.target?.shell,
  user: (entry) => entry.target?.user,
  host: (entry) => entry.target?.host,
  directory: (entry) => entry.target?.directory,
  command: (entry) => entry.command,
  tier: (entry) => entry.tier,
  reason: (entry) => entry.reason,
  detail: (entry) => entry.detail,
  grant: (entry) => entry.grant,
  status: (entry) => entry.status,
  verdict: (entry) => entry.verdict,
  identified_as: (entry) => entry.as,
  provider: (entry) => entry.provider,
  model: (entry) => entry.model,
  destination: (entry) => entry.destination,
  local: (entry) => entry.local,
  bytes: (entry) => entry.bytes,
  redactions: (entry) => entry.redactions && JSON.stringify(entry.redactions),
  client: (entry) => entry.client,
  tool: (entry) => entry.tool,
  outcome: (entry) => entry.outcome,
  hash: (entry) => entry.hash,
};

/** The characters that start a spreadsheet formula, in ASCII and full-width forms. */
const FORMULA_PREFIX_CLASS = String.raw`[=+\-@\uff1d\uff0b\uff0d\uff20]`;

/** A spreadsheet that splits at semicolons ignores our quotes, so a cell can also start after one, or a line break. */
const FORMULA_START_PATTERN = new RegExp(
  String.raw`^(?=\s*${FORMULA_PREFIX_CLASS}|[\t\n'])|(?<=[;\n])(?="*${FORMULA_PREFIX_CLASS})`,
  'g',
);

/** Fast path for most cells: ASCII text that does not start a formula and needs no escaping. */
const SAFE_CELL_PATTERN = /^\w[ !#-:<-~]*$/;

function formatCsvCell(value: CsvValue): string {
  if (typeof value !== 'string') return `${value ?? ''}`;
  return `"${SAFE_CELL_PATTERN.test(value) ? value : escapeNonPrintable(value).replace(FORMULA_START_PATTERN, "'").replaceAll('"', '""')}"`;
}

/** RFC 4180, after the byte order mark without which Excel misreads UTF-8. */
export const CSV_HEADER = `\ufeff${Object.keys(CSV_COLUMNS).join(',')}\r\n`;

const COLUMN_READERS = Object.values(CSV_COLUMNS);

export const formatCsvRow = (entry: AuditEntry): string =>
  `${COLUMN_READERS.map((readColumn) => formatCsvCell(readColumn(entry))).join(',')}\r\n`;
