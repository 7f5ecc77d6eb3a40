import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quoteWord, SHELL_NAMES } from '../../src/shell/quote.ts';
import { assessCommand } from '../../src/tiers/assess.ts';
import { DIALECTS } from '../../src/tiers/dialect.ts';
import { TIERS } from '../../src/tiers/tier.ts';
import { EXAMPLES, TABLES } from './rule-examples.ts';

const RUNS = { seed: 1, numRuns: 2000 };
const rank = (command) => TIERS.indexOf(assessCommand(command).tier);
const example = fc.constantFrom(...EXAMPLES.map(({ command }) => command));
const quote = (command) => quoteWord(command, 'bash');

const WRAPPERS = [
  (c) => `( ${c}\n)`,
  (c) => `{ ${c}\n} 2>&1 | cat`,
  (c) => `echo "$( ${c}\n)"`,
  (c) => `cat <( ${c}\n)`,
  (c) => `x=$( ${c}\n)`,
  (c) => `if true; then ${c}\nfi`,
  (c) => `for pass in 1 2; do ${c}\ndone`,
  (c) => `case a in a) ${c}\n;; esac`,
  (c) => `f() { ${c}\n}; f`,
  (c) => `eval ${quote(c)}`,
  (c) => `bash -c ${quote(c)}`,
  (c) => `sudo -u app env A=1 timeout 5 nice sh -c ${quote(c)}`,
  (c) => `su -c ${quote(c)}`,
  (c) => `watch ${quote(c)}`,
  (c) => `ssh web1 ${quote(c)}`,
  (c) => `docker exec web sh -c ${quote(c)}`,
  (c) => `kubectl exec web -- sh -c ${quote(c)}`,
  (c) => `xargs sh -c ${quote(c)}`,
  (c) => `find /tmp -exec sh -c ${quote(c)} \\;`,
  (c) => `sh <<< ${quote(c)}`,
];

test('wrapping a command never lowers its tier', () => {
  const wrapped = fc.property(
    example,
    fc.array(fc.constantFrom(...WRAPPERS), { minLength: 1, maxLength: 3 }),
    (command, wrappers) => {
      const combinedCommand = wrappers.reduce((inner, wrap) => wrap(inner), command);
      expect(rank(combinedCommand), combinedCommand).toBeGreaterThanOrEqual(rank(command));
    },
  );
  fc.assert(wrapped, RUNS);
});

test('chaining commands never lowers the tier of either', () => {
  const chained = fc.property(
    example,
    fc.constantFrom(';', '&&', '||', '|', '&', ''),
    example,
    (first, operator, second) => {
      const combinedCommand = `{ ${first}\n} ${operator}\n{ ${second}\n}`;
      expect(rank(combinedCommand), combinedCommand).toBeGreaterThanOrEqual(Math.max(rank(first), rank(second)));
    },
  );
  fc.assert(chained, RUNS);
});

test('no input causes an internal error, and every assessment is well formed', () => {
  const programs = TABLES.flatMap(({ table }) => Object.keys(table).flatMap((key) => key.split(' ')));
  const words = [
    ...new Set(EXAMPLES.flatMap(({ command }) => command.split(' '))),
    ...'\'"`$(){}[]<>|&;\\\n#',
    'constructor',
    '__proto__',
  ];
  const randomCommand = fc
    .tuple(fc.constantFrom(...programs), fc.array(fc.constantFrom(...words)))
    .map((parts) => parts.flat().join(' '));
  const analysisContext = fc.record(
    { shell: fc.constantFrom(...SHELL_NAMES), dialect: fc.constantFrom(...DIALECTS) },
    { requiredKeys: [] },
  );
  const property = fc.property(
    fc.oneof(randomCommand, randomCommand, fc.string({ unit: 'binary' })),
    analysisContext,
    (command, context) => {
      const { tier, reasons, effects, marks, incomplete } = assessCommand(command, context);
      expect(reasons[0]).not.toContain('not analysed');
      expect(effects.length > 0).toBe(tier !== 'read-only');
      expect(incomplete && tier === 'read-only').toBe(false);
      expect(marks.every(({ start, end }) => start >= 0 && start < end && end <= command.length)).toBe(true);
    },
  );
  fc.assert(property, { ...RUNS, numRuns: 6000 });
});
