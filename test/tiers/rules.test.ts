import { describe, expect, test } from 'vitest';
import { assessCommand } from '../../src/tiers/assess.ts';
import { parseCases, TABLES } from './rule-examples.ts';

describe.each(TABLES)('$family', ({ examples }) => {
  test.each(parseCases(examples))('$tier: $command', ({ tier, command }) => {
    const assessment = assessCommand(command);
    expect(assessment.tier, `${command}: ${assessment.reasons}`).toBe(tier);
    expect(assessment.incomplete, command).toBe(false);
    expect(assessment.effects.length > 0, command).toBe(tier !== 'read-only');
    expect(assessment.marks.length > 0, command).toBe(tier !== 'read-only');
  });
});

test('no program is in two rows', () => {
  const names = TABLES.flatMap(({ table }) => Object.keys(table).flatMap((key) => key.split(' ')));
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test('every subcommand pattern compiles', () => {
  const patterns = (entry) =>
    Object.entries(entry.subcommands ?? {}).flatMap(([key, inner]) => [key, ...patterns(inner)]);
  const all = TABLES.flatMap(({ table }) => Object.values(table).flatMap(patterns));
  expect(all.length).toBeGreaterThan(500);
  for (const pattern of all) expect(() => new RegExp(pattern)).not.toThrow();
});
