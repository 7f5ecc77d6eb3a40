import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../support/cli.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { readStoredEntries, runInNamespace, useWriter } from './support.ts';

const writer = useWriter();

/** Mounts an empty /dev and /run, so that the test cannot reach the machine's own log. */
const ISOLATION_SCRIPT = `
  mkdir dev; mount -t tmpfs dev dev
  for name in null urandom; do touch dev/$name; mount --bind /dev/$name dev/$name; done
  for directory in /run /var/log; do mount -t tmpfs private $directory; done
  mount -n --rbind dev /dev`;

const JOURNALD_SCRIPT = `
  echo 0123456789abcdef0123456789abcdef > machine-id; mount --bind machine-id /etc/machine-id
  /lib/systemd/systemd-journald > journald.txt 2>&1 & journald=$!
  trap 'kill $journald' EXIT
  wait_until() { for try in $(seq 400); do if eval "$1"; then return; fi; sleep 0.05; done; exit 9; }
  wait_until '[ -S /run/systemd/journal/dev-log -a -S /run/systemd/journal/stdout ]'
  ln -s /run/systemd/journal/dev-log /dev/log`;

describeWithPrograms(['unshare', 'mount', 'logger', 'systemd-cat', 'journalctl'], 'forwarding', () => {
  for (const collector of ['syslog', 'journald']) {
    test(`${collector} receives each entry byte for byte`, () => {
      const directory = createTempDirectory();
      const script = `${ISOLATION_SCRIPT}\n${JOURNALD_SCRIPT}
        write chosen 2 --forward ${collector} --padding 5000
        write required 1 --require ${collector}
        wait_until 'journalctl -q -t opspilot -o cat --all > received; [ $(wc -l < received) = 3 ]'`;
      const result = runInNamespace(script, writer, directory);
      expect(result.status, result.stderr).toBe(0);
      const readSortedLines = (name) => readFileSync(join(directory, name), 'utf8').split('\n').sort();
      expect(readSortedLines('received')).toEqual(readSortedLines('log/audit.jsonl'));
    });

    test(`a missing ${collector} fails an append only where policy requires it`, () => {
      const directory = createTempDirectory();
      const script = `${ISOLATION_SCRIPT}\nwrite chosen 1 --forward ${collector}; write required 1 --require ${collector}`;
      const result = runInNamespace(script, writer, directory);
      expect(result.stdout).toBe('chosen-0\n');
      expect(result.stderr).toMatch(new RegExp(`Cannot forward the audit log to ${collector}.*No such file`));
      expect(readStoredEntries(join(directory, 'log'))).toHaveLength(2);
    });
  }
});
