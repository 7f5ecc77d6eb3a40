import { describe, expect, test } from 'vitest';
import { findExecutable } from '../support/programs.ts';
import { openShell } from '../support/session.ts';
import { RC_FILES } from '../support/terminal.ts';

const LINES = ['echo one \\', '  two \\', '> /dev/stdout'];
const normalizeCommand = (command) => command.replaceAll('\\\n', '').replace(/ +/g, ' ');

describe.each([
  ['bash', '.bashrc'],
  ['dash', '.shrc'],
])('a command of several lines in %s', (shellName, rcFile) => {
  const openWithPs2 = (ps2) => openShell(shellName, { [rcFile]: `${RC_FILES[rcFile]}\nPS2='${ps2}'\n` });

  test.skipIf(!findExecutable(shellName)).each(['> ', 'more: ', '', '...$', 'first\nsecond> '])(
    'is recorded without the PS2 %j',
    async (ps2) => {
      const shell = await openWithPs2(ps2);
      const { promptLine } = shell.session.shellTracker;
      // With no history entry, the command can only be read from the screen.
      await shell.run('HISTIGNORE="*"');
      for (const [index, line] of LINES.slice(0, -1).entries()) {
        shell.type(`${line}\r`);
        await shell.waitFor(() => promptLine.requestedLineCount === index + 2);
      }
      expect(await shell.run(LINES.at(-1))).toMatchObject({
        command: LINES.join('\n'),
        output: 'one two',
        status: 0,
        unidentified: false,
      });
    },
  );

  test.skipIf(!findExecutable(shellName))('is recorded whole when its lines arrive at once', async () => {
    const shell = await openWithPs2('> ');
    const { command } = await shell.run(LINES.join('\r'));
    expect(normalizeCommand(command)).toBe('echo one two > /dev/stdout');
  });
});
