import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { identifyShell } from '../../src/session/shell-integration/identify-shell.ts';
import { readTextBeforeCursor } from '../../src/session/shell-integration/prompt-detection.ts';
import { isShellEvidence } from '../../src/session/shell-integration/shell-prompt-evidence.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { openShell } from '../support/session.ts';

const listAccepted = (prompts, evidence) =>
  prompts.filter((promptText) => isShellEvidence({ promptText, launchLine: '$ ./failover', ...evidence }));
const waitForPromptText = (shell, text) =>
  shell.waitFor(
    () => !shell.session.shellTracker.input.awaitsEcho && readTextBeforeCursor(shell.session.emulator) === text,
  );

const QUESTIONS = [
  'Press [Enter] to continue...',
  'Press Enter to start the failover ',
  'Press Enter to wipe /data > ',
  'Weiter mit der Eingabetaste ',
  'Нажмите Enter для продолжения> ',
  '按回车键继续 ',
  '続行するにはEnterを押してください。',
  'Ticket # ',
  'Replica [db-2] ',
  '#? ',
  'copied 50% ',
  '? Environment › ',
  'shop=# ',
  '>>> ',
  'mysql> ',
];

test.each([true, false])('a question is refused whatever launched it (line editor: %s)', (hasLineEditor) => {
  const accepted = listAccepted(QUESTIONS, { hasLineEditor, launchLine: '$ ssh web-01' });
  expect(accepted).toEqual([]);
});

test('shell prompts are accepted whatever launched them', () => {
  const plain = [
    '$ ',
    '# ',
    '/ # ',
    'bash-4.2$ ',
    '[ops@web-01 log]$ ',
    'pci-7% ',
    'ops@mac My Files % ',
    'ops@web:/etc> ',
    '❯ ',
    '└─$ ',
  ];
  const themed = [
    'ops@web ~> ',
    '➜  src ',
    '➜  src git:(main) ✗ ',
    'shop on main via node ❯ ',
    ' ops \ue0b0 src \ue0b0 ',
    'λ ',
    'Downloads % ',
    'ops@mac 2024 % ',
  ];
  expect(listAccepted(plain, { hasLineEditor: false })).toEqual(plain);
  expect(listAccepted([...plain, ...themed], { hasLineEditor: true })).toEqual([...plain, ...themed]);
});

test('an ambiguous prompt is judged by the command that led to it', () => {
  const launches = [
    undefined,
    'dash',
    '$ ssh -p 22 -t web',
    '$ sudo -iu app',
    'su - app',
    'docker exec -it web /bin/sh',
  ];
  const others = [
    './failover',
    'bash failover.sh',
    './failover.sh',
    'ssh -t web failover',
    'sudo failover',
    'tmux attach',
  ];
  const isAccepted = (launchLine) => listAccepted(['name> '], { launchLine, hasLineEditor: true }).length > 0;
  expect([...launches, ...others].filter(isAccepted)).toEqual(launches);
});

test.each([
  ["printf 'Press [Enter] to continue...'; read answer", 'Press [Enter] to continue...'],
  ["read -n 1 -p 'Beliebige Taste drücken ' answer", 'Beliebige Taste drücken '],
  ["read -e -p 'name> ' answer", 'name> '],
])('nothing is typed into a script that runs %j', async (script, promptText) => {
  const shell = await openShell('bash', { failover: `${script}; echo "$answer" >answer` });
  shell.type('bash failover\r');
  await waitForPromptText(shell, promptText);
  await expect(identifyShell(shell.session)).rejects.toThrow('Nothing was typed');
  expect(existsSync(join(shell.home, 'answer'))).toBe(false);
  await shell.run('x');
  expect((await shell.run('cat answer')).output).toBe('x');
});

test("a script's prompt is still refused once it has been answered and shown again", async () => {
  const shell = await openShell('bash', { menu: "while read -p 'name> ' answer; do echo ok; done" });
  shell.type('bash menu\r');
  await waitForPromptText(shell, 'name> ');
  shell.type('bash\r');
  await shell.waitFor(() => shell.text().endsWith('ok\nname>'));
  await expect(identifyShell(shell.session)).rejects.toThrow('Nothing was typed');
});

for (const command of ['bash --norc', 'zsh -f', 'dash', 'busybox ash']) {
  describeWithPrograms([command.split(' ')[0]], `${command} with the prompt "prod> "`, () => {
    const launchCommand = `env ENV= PS1='prod> ' ${command}`;

    test('is identified after a command that starts a shell', async () => {
      const shell = await openShell('bash');
      shell.type(`${launchCommand}\r`);
      await waitForPromptText(shell, 'prod> ');
      shell.type('echo one\r');
      await shell.waitFor(() => shell.text().endsWith('one\nprod>'));
      expect(await identifyShell(shell.session)).toBe(true);
    });

    test('needs Ctrl-C after a script has started it', async () => {
      const shell = await openShell('bash', { enter: `exec ${launchCommand}` });
      shell.type('sh enter\r');
      await waitForPromptText(shell, 'prod> ');
      await expect(identifyShell(shell.session)).rejects.toThrow('Ctrl-C');
      // zsh loses a SIGINT that arrives before its line editor reads.
      await shell.waitFor(() => shell.session.shellTracker.inputPromptKind === 'prompt');
      shell.type('\x03');
      await shell.waitFor(() => /prod>.*\n+prod>$/.test(shell.text()));
      expect(await identifyShell(shell.session)).toBe(true);
    });
  });
}
