import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../support/cli.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { readStoredEntries, runInNamespace, useWriter, verifyDirectory } from './support.ts';

const writer = useWriter();

/** Runs `script` on a real 12 MiB file system with a one-entry log, and verifies the resulting chain. */
async function runOnSmallDisk(script, setupScript = '') {
  const directory = createTempDirectory();
  const mount = 'mkdir log; mount -t tmpfs -o size=12m,nr_inodes=500 disk log';
  const result = runInNamespace(
    `${mount}\n${setupScript}\nwrite first 1\n${script}\nmkdir copy; cp log/*.jsonl copy`,
    writer,
    directory,
  );
  expect(result.status, result.stderr).toBe(0);
  const acknowledged = result.stdout.split('\n').filter(Boolean);
  const ids = readStoredEntries(join(directory, 'copy')).map((entry) => entry.proposal);
  expect(ids).toEqual(expect.arrayContaining(acknowledged));
  expect(await verifyDirectory(join(directory, 'copy'))).toMatchObject({ entries: ids.length, fault: undefined });
  return { acknowledged, stderr: result.stderr };
}

describeWithPrograms(['unshare', 'mount', 'fallocate'], 'on a full disk', () => {
  test('a new process can append while another writer consumes all free space', async () => {
    const { acknowledged } = await runOnSmallDisk('write full 300 --fill log/filler --padding 4000');
    expect(acknowledged).toHaveLength(301);
  });

  test('defers rotation until there is free space', async () => {
    const { acknowledged } = await runOnSmallDisk('write full 100 --fill log/filler --rotate 1000');
    expect(acknowledged).toHaveLength(101);
  });

  test('appends use the spare files when fallocate is unavailable', async () => {
    const { acknowledged } = await runOnSmallDisk(
      'write full 200 --fill log/filler',
      'mkdir bin; ln -s /bin/false bin/fallocate; PATH=$PWD/bin:$PATH',
    );
    expect(acknowledged).toHaveLength(201);
  });

  test('appends succeed when no inode is free', async () => {
    const { acknowledged } = await runOnSmallDisk('i=0; while touch log/$i; do i=$((i + 1)); done; write full 20');
    expect(acknowledged).toHaveLength(21);
  });

  test('an exhausted reserve is an error, loses no entry, and is refilled when space is freed', async () => {
    const exhaustReserve = 'write full 1000 --fill log/filler --padding 20000 && exit 9';
    const { acknowledged, stderr } = await runOnSmallDisk(
      `${exhaustReserve}; rm log/filler; write recovered 1; write again 20 --fill log/filler`,
    );
    expect(stderr).toContain('the disk is full and no reserve is left');
    expect(acknowledged.length).toBeGreaterThan(120);
    expect(acknowledged.at(-1)).toBe('again-19');
  });

  test('reports a read-only file system as the cause', async () => {
    const { stderr } = await runOnSmallDisk('mount -o remount,bind,ro log; write refused 1 && exit 9');
    expect(stderr).toContain('Cannot write the audit log: the file system is read-only');
  });
});
