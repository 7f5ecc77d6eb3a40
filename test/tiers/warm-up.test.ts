import { expect, test } from 'vitest';
import { assessCommand, warmUpAnalyzer } from '../../src/tiers/assess.ts';

test('warm-up yields to the event loop between its tasks, and changes no assessment', async () => {
  const before = assessCommand('cat ~/.ssh/id_rsa');
  let turns = 0;
  let next;
  const turn = () => {
    turns++;
    next = setImmediate(turn);
  };
  turn();
  await warmUpAnalyzer();
  clearImmediate(next);
  expect(turns).toBeGreaterThan(20);
  expect(assessCommand('cat ~/.ssh/id_rsa')).toEqual(before);
});
