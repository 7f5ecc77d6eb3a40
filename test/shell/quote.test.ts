import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quoteWord, SHELL_NAMES } from '../../src/shell/quote.ts';
import { createTempDirectory } from '../support/cli.ts';
import { describeWithPrograms } from '../support/programs.ts';

const word = fc.string({ unit: fc.constantFrom(...`a1 \t\n'"\\$!*?~=#%^{},()[]<>|&;\`é`) });
const words = ['', '=ls', '%self', "a''b", ...fc.sample(word, { seed: 1, numRuns: 300 })];

for (const shell of SHELL_NAMES) {
  describeWithPrograms([shell], shell, () => {
    test('reads each quoted word back unchanged', () => {
      const line = `printf '%s\\0' ${words.map((item) => quoteWord(item, shell)).join(' ')}`;
      const env = { PATH: process.env.PATH, HOME: createTempDirectory(), LANG: 'C.UTF-8' };
      expect(execFileSync(shell, ['-c', line], { encoding: 'utf8', env }).split('\0').slice(0, -1)).toEqual(words);
    });
  });
}
