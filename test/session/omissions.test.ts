import { expect, test } from 'vitest';
import { getPagedText } from '../../src/context/capture.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { openShell } from '../support/session.ts';

const listNumbers = (count) => Array.from({ length: count }, (_, index) => index + 1).join('\n');

/** Runs `command`, presses each of `keys` at the pager's prompt, and returns what is recorded when the block closes. */
async function runPaged(command, keys) {
  const shell = await openShell('bash');
  let result;
  shell.session.once('block', (block) => {
    result = { omission: block.omission, pagedText: getPagedText(block) };
  });
  shell.type(`${command}\r`);
  for (const key of keys) {
    await shell.waitFor(() => ['pager', 'screen'].includes(shell.session.shellTracker.inputPromptKind));
    shell.session.shellTracker.inputPromptKind = undefined;
    shell.type(key);
  }
  return shell.waitFor(() => result);
}

describeWithPrograms(['less', 'busybox'], 'a pager', () => {
  test.each([
    ['seq 3 | less', 'q', 3],
    ['seq 60 | less', 'q', 23],
    ['seq 60 | less', 'j  q', 60],
    ['seq 60 >numbers; less numbers', 'q', 23],
  ])('%s, after %j, keeps the lines that it displayed', async (command, keys, lineCount) => {
    const { omission, pagedText } = await runPaged(command, keys);
    expect(omission).toContain('pager');
    expect(pagedText).toBe(`\n[displayed by the pager:]\n${listNumbers(lineCount)}`);
  });

  test.each(['seq 60 | less -FRX', 'seq 60 | less -X -Pmore', 'seq -s, 2000 | less -FRX', 'seq 60 | busybox more'])(
    '%s, quit early, is reported',
    async (command) => {
      expect((await runPaged(command, 'q')).omission).toContain('went through a pager');
    },
  );

  test('that exits at once because the output fits is not reported', async () => {
    expect(await runPaged('seq 3 | less -FRX', '')).toEqual({ omission: undefined, pagedText: '' });
  });
});

describeWithPrograms(['vim'], 'an editor', () => {
  test('is reported as a full-screen program, and its screen is not kept', async () => {
    const { omission, pagedText } = await runPaged('echo private >file; vim -u NONE -N file', [':', 'q\r']);
    expect([omission, pagedText]).toEqual([expect.stringContaining('full-screen'), '']);
  });
});

for (const name of ['bash', 'zsh', 'fish', 'dash']) {
  describeWithPrograms([name], `omissions in ${name}`, () => {
    test('are reported for lost output, and for nothing else', async () => {
      const shell = await openShell(name);
      const cases = [
        ['echo whole', undefined],
        ['printf unended', undefined],
        ['true', undefined],
        ['seq 100', undefined],
        [String.raw`printf 'a\033[K\r\n'`, undefined],
        ['echo "a > b" 2>/dev/null >&2', undefined],
        ['true && true 2>&1', undefined],
        ['echo kept >file', 'redirects'],
        [String.raw`printf 'failed\rpassed\n'`, 'overwritten'],
        [String.raw`printf 'failed\n\033[A\033[2Kpassed\n'`, 'overwritten'],
        [String.raw`printf '\033[?1049hgone\033[?1049l'`, 'full-screen'],
        ['sh -c "echo gone; clear"', 'cleared'],
        ['echo whole', undefined],
        ['sleep 1 &', 'background'],
      ];
      for (const [command, expected] of cases) {
        expect((await shell.run(command)).omission, command).toEqual(expected && expect.stringContaining(expected));
      }
    });
  });
}
