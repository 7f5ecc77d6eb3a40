import { expect, test } from 'vitest';
import { describeWithPrograms } from '../support/programs.ts';
import { changeReply, finalReply } from '../support/replies.ts';
import { launchOpspilot, waitUntil } from '../support/terminal.ts';

const findVerdict = (terminal) => terminal.readAuditLog().find(({ event }) => event === 'verified');

async function runChange(terminal, command, fields) {
  terminal.server.reply(changeReply(command, fields), finalReply());
  await terminal.askQuestion('fix it');
  await terminal.approveCard(command.slice(0, 12));
  return waitUntil(
    () => findVerdict(terminal),
    () => `a verdict, on:\n${terminal.screen}`,
    30_000,
  );
}

for (const shell of ['bash', 'zsh', 'dash']) {
  describeWithPrograms([shell], shell, () => {
    test('checks that exit with 1 do not end an errexit shell, and leave the option set', async () => {
      const terminal = await launchOpspilot({ shell, files: { 'old.log': 'x' } });
      await terminal.runCommand(shell === 'dash' ? 'set -eu' : 'set -euo pipefail');
      const { verdict } = await runChange(terminal, 'rm -f old.log missing.log', { check: 'test ! -e old.log' });
      expect(verdict).toBe('verified');
      await terminal.waitForText('Changes made', 'pane');
      await terminal.runCommand('case $- in *e*) touch errexit;; esac');
      await waitUntil(() => terminal.hasFile('errexit'));
    });
  });
}

for (const shell of ['bash', 'fish']) {
  describeWithPrograms([shell], shell, () => {
    test('a change that runs cd is checked in that directory, and its undo is offered', async () => {
      const files = { 'etc/app.conf': 'good\n', 'etc/app.conf.bak': 'good\n', 'app.conf': 'fixed\n' };
      const terminal = await launchOpspilot({ shell, files, rows: 50 });
      const fields = { check: 'grep -q fixed app.conf', undo: 'cp etc/app.conf.bak etc/app.conf' };
      const { verdict } = await runChange(terminal, 'cd etc && sed -i s/good/bad/ app.conf && false', fields);
      expect(verdict).toBe('failed');
      await terminal.approveCard('Undoes the change');
      await waitUntil(() => terminal.readFile('etc/app.conf') === 'good\n');
    });
  });
}

test("a command of the user's still ends the checks of a change that runs cd", async () => {
  const terminal = await launchOpspilot({ files: { 'etc/app.conf': '' } });
  const result = runChange(terminal, 'cd etc && touch a', { check: 'test -e b' });
  await waitUntil(() => terminal.readAuditLog().filter(({ event }) => event === 'finished').length === 3);
  await terminal.runCommand('cd ..');
  expect(await result).toMatchObject({ verdict: 'warning', detail: expect.stringContaining('You have run a command') });
});
