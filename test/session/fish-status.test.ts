import { expect, test } from 'vitest';
import { describeWithPrograms } from '../support/programs.ts';
import { openShell } from '../support/session.ts';

describeWithPrograms(['fish'], 'fish', () => {
  test('starting a background job does not report the status of the command before it', async () => {
    const shell = await openShell('fish');
    expect((await shell.run('false')).status).toBe(1);
    expect((await shell.run('sleep 0.1 &')).status).toBe(0);
    expect((await shell.run('false')).status).toBe(1);
  });
});
