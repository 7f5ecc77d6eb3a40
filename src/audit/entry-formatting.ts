import { escapeNonPrintable } from '../shell/non-printable.ts';
import type { AuditEntry } from './entry.ts';

/** Also escapes newlines and tabs, so that logged text cannot imitate a separate row. */
export const escapeToSingleLine = (text: string): string =>
  escapeNonPrintable(text).replaceAll('\n', '^J').replaceAll('\t', '^I');

/** UTC, as in the log, since a reviewer compares it with other machines' records. */
export const formatEntryTime = (entry: AuditEntry): string => `${entry.time.slice(0, 19)}Z`;

const joinParts = (parts: (string | false | undefined)[]) => parts.filter(Boolean).join(' · ');

export const formatEntryResult = ({ status, verdict }: AuditEntry): string =>
  joinParts([status !== undefined && `exit ${status}`, verdict]);

function formatEntrySummary(entry: AuditEntry): string {
  const redactionCount = Object.values(entry.redactions ?? {}).reduce((sum, count) => sum + count, 0);
  return joinParts([
    entry.command,
    formatEntryResult(entry),
    entry.reason && `reason: ${entry.reason}`,
    entry.grant && `grant ${entry.grant}`,
    entry.as && `as ${entry.as}`,
    entry.model,
    entry.bytes !== undefined && `${entry.bytes} bytes · ${redactionCount} redacted`,
    entry.tool,
    entry.outcome,
    entry.detail,
  ]);
}

function formatColumns(
  sequence: string,
  time: string,
  event: string,
  tier: string,
  location: string,
  summary: string,
): string {
  return [sequence.padStart(6), time.padEnd(20), event.padEnd(13), tier.padEnd(9), location.padEnd(18), summary]
    .join('  ')
    .trimEnd();
}

export const LIST_HEADER = formatColumns('ENTRY', 'TIME', 'EVENT', 'TIER', 'WHERE', 'WHAT');

export function formatEntryRow(entry: AuditEntry): string {
  const { target } = entry;
  const location = target ? `${target.user}@${target.host}` : (entry.connection ?? entry.destination ?? entry.client);
  return escapeToSingleLine(
    formatColumns(
      `${entry.sequence}`,
      formatEntryTime(entry),
      entry.event,
      entry.tier ?? '',
      location ?? '',
      formatEntrySummary(entry),
    ),
  );
}

function flattenMembers(value: unknown, name: string): [string, string][] {
  if (typeof value !== 'object' || value === null) return [[name, String(value)]];
  return Object.entries(value).flatMap(([key, member]) => flattenMembers(member, name ? `${name}.${key}` : key));
}

/** Formats every stored member of `entry`, one per line. */
export function formatEntryDetails(entry: AuditEntry): string[] {
  return flattenMembers(JSON.parse(entry.line), '').map(([name, value]) =>
    escapeToSingleLine(`${name.padEnd(18)} ${value}`),
  );
}
