import { matchesPattern } from '../config/patterns.ts';
import type { AuditEntry } from './entry.ts';

export interface AuditFilter {
  since?: string;
  until?: string;
  host?: string;
  tier?: string;
  proposer?: string;
  event?: string;
}

const MS_PER_UNIT: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DURATION_PATTERN = /^(\d{1,6})([smhdw])$/;
const DATE_PATTERN = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{3})?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

/**
 * Parses `text` as a duration before `now`, or as a date and time, which is local unless it has a zone. If `boundary`
 * is 'end', omitted time fields take their maximum values.
 */
export function parseTime(text: string, now: number, boundary: 'start' | 'end'): number {
  const [, amount, unit = ''] = DURATION_PATTERN.exec(text.trim()) ?? [];
  if (amount) return now - Number(amount) * (MS_PER_UNIT[unit] ?? 0);
  const [, date, timeOfDay = '', zone = ''] = DATE_PATTERN.exec(text.trim()) ?? [];
  const defaultTimeSuffix = (boundary === 'end' ? '23:59:59.999' : '00:00:00.000').slice(timeOfDay.length);
  const time = Date.parse(`${date}T${timeOfDay}${defaultTimeSuffix}${zone.toUpperCase()}`);
  // Date.parse accepts 30 February as a day in March.
  if (date && !Number.isNaN(time) && new Date(date).toISOString().startsWith(date)) return time;
  throw new Error(
    `"${text}" is not a time. Give a duration such as 90m, 2h or 7d, or a date such as 2026-03-01 14:30.`,
  );
}

export function createEntryMatcher(filter: AuditFilter, now = Date.now()): (entry: AuditEntry) => boolean {
  const since = filter.since === undefined ? -Infinity : parseTime(filter.since, now, 'start');
  const until = filter.until === undefined ? Infinity : parseTime(filter.until, now, 'end');
  if (since > until) throw new Error('--since is later than --until, so nothing can match.');
  const predicates: ((entry: AuditEntry) => boolean)[] = [];
  if (since > -Infinity) predicates.push(({ time }) => Date.parse(time) >= since);
  if (until < Infinity) predicates.push(({ time }) => Date.parse(time) <= until);
  const addNamePredicate = (pattern: string | undefined, getNames: (entry: AuditEntry) => (string | undefined)[]) => {
    if (pattern === undefined) return;
    predicates.push((entry) => getNames(entry).some((name) => name !== undefined && matchesPattern(pattern, name)));
  };
  addNamePredicate(filter.host, ({ target, connection }) => [target?.host, target?.connection, connection]);
  addNamePredicate(filter.proposer, (entry) => [entry.proposer?.kind, entry.proposer?.name, entry.client, entry.model]);
  addNamePredicate(filter.tier, ({ tier }) => [tier]);
  addNamePredicate(filter.event, ({ event }) => [event]);
  return (entry) => predicates.every((predicate) => predicate(entry));
}
