import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { planDelivery } from '../../src/gate/execution/delivery-plan.ts';
import { openInspectedShell, SHELL_VARIANTS } from '../support/inspected-shell.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { createFakeToken } from '../support/terminal.ts';

const withFile = (name, path, text) => ({ ...SHELL_VARIANTS[name], files: { [path]: text } });
const ZSH_HISTORY = `PS1='ready$ ' HISTFILE=~/.zsh_history HISTSIZE=99 SAVEHIST=99
record() { print -r -- $1 >> ~/tool.log }; zshaddhistory_functions=(record)
preexec() { [[ $1 == ' '* ]] || record $1 }
`;

const CASES = {
  ...SHELL_VARIANTS,
  'bash with history -a': withFile('bash', '.bashrc', "PROMPT_COMMAND='history -a'; HISTIGNORE=ls"),
  'bash with a read-only HISTIGNORE': withFile(
    'bash',
    '.bashrc',
    "PROMPT_COMMAND='history -a'; readonly HISTIGNORE HISTCONTROL",
  ),
  zsh: withFile('zsh', '.zshrc', ZSH_HISTORY),
  'zsh with INC_APPEND_HISTORY': withFile('zsh', '.zshrc', `${ZSH_HISTORY}setopt incappendhistory`),
  'zsh with SHARE_HISTORY': withFile('zsh', '.zshrc', `${ZSH_HISTORY}setopt sharehistory`),
};

const readAllFiles = (directory) =>
  readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('\n');

for (const [name, variant] of Object.entries(CASES)) {
  describeWithPrograms(variant.programs, name, () => {
    test('a command with a credential enters no history, and the commands around it do', async () => {
      const secret = createFakeToken();
      const shell = await openInspectedShell(variant, { files: variant.files });
      await shell.runApproved('echo before');
      for (const command of [`printf %s ${secret} | wc -c`, `true\nprintf %s '${secret}' | wc -c`]) {
        const block = await shell.runApproved(command, { containsCredential: true });
        expect(block).toMatchObject({ command, output: String(secret.length), status: 0 });
      }
      if (name !== 'dash') {
        // Up recalls the newest entry in memory.
        const recalled = await shell.run('\x1b[A');
        expect(recalled.output).not.toBe(String(secret.length));
      }
      await shell.runApproved('echo after');
      // Some builds of busybox keep the history only in memory.
      if (variant.inner) await shell.run('history > history.txt');
      shell.type('exit\r');
      await shell.becomes('closed');
      const stored = readAllFiles(shell.home);
      const decoded = stored.replace(/\\([0-7]{3})/g, (_, digits) => String.fromCharCode(Number.parseInt(digits, 8)));
      expect(decoded).not.toContain(secret);
      if (name !== 'dash') expect(stored).toMatch(/echo before[\s\S]*echo after/);
    });
  });
}

test.each([
  ['tool set app X', 'tool set app Tr0ub4dor', true],
  ['tool set app X', 'tool set app correcthorsebattery', true],
  ['tool set app X', 'tool set app 83920174', true],
  ['mysql -u app', 'mysql -u app -phunter', true],
  ['set-login app X', 'set-login app kitten', true],
  ['tail -n 20 /var/log/syslog', 'tail -n 200 --quiet /var/log/nginx/error.log', false],
  ['systemctl restart nginx', 'sudo systemctl reload shop-api.service', false],
])('modifying "%s" to "%s" counts as adding a credential: %s', (originalCommand, command, expected) => {
  const outlet = { redactCredentials: (text) => text };
  expect(planDelivery({ command, request: { command, originalCommand }, textStore: outlet }).containsCredential).toBe(
    expected,
  );
});
