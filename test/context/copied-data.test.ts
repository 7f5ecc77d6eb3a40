import { expect, test } from 'vitest';
import { CopiedDataTracker } from '../../src/context/copied-data-tracker.ts';
import { mergeDestinations } from '../../src/destinations/destinations.ts';

const target = { host: 'another-host.invalid', directory: '/srv' };

test.each([
  [['ssh vault cat row > app-$(date +%F).log'], 'cat app-2027-01-08.log', true],
  [['ssh vault cat row | tee "$dir/app-`date +%F`.log"'], 'grep x app-2027-01-08.log', true],
  [['OUT=app.log', 'ssh vault cat row > $OUT'], 'cat app.log', true],
  [['ssh vault cat row > "$UNKNOWN"'], 'cat ${UNKNOWN}', true],
  [['ssh vault cat row > row.txt', 'A=row', 'export LOG="/srv/$A.txt"'], 'cat "$LOG"', true],
  [['ssh vault cat row > row.txt', 'set -g log row.txt'], 'cat $log', true],
  [['ssh vault cat row > row.txt'], 'cat row$suffix', true],
  [['ssh vault cat row > row.txt', 'LOG=other.txt'], 'cat "$LOG"', false],
  [['ssh vault cat row > row.txt'], 'echo "$HOME" $(date) $HOME/notes', false],
  [['ssh vault cat row > app-$(date +%F).log'], 'cat error.log', false],
])('after %j, whether %j reads a copy is %s', (commands, reader, expected) => {
  const tracker = new CopiedDataTracker();
  for (const command of commands) {
    const hosts = command.startsWith('ssh') ? [{ names: ['vault'] }] : [];
    const writtenPaths = command.endsWith('> row.txt') ? ['/srv/row.txt'] : [];
    tracker.recordBlock({ command, target, startedAt: 0 }, { ...mergeDestinations(), hosts, writtenPaths });
  }
  expect(tracker.findOrigins(reader, target).hosts.length > 0).toBe(expected);
});
