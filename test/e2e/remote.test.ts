import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { toConfigYaml } from '../support/cli.ts';
import { identifyPrompt } from '../support/identify-prompt.ts';
import { describeWithPrograms, REQUIRES_ROOT } from '../support/programs.ts';
import { finalReply, readOnlyReply } from '../support/replies.ts';
import { SSH_PROGRAMS, startSshd } from '../support/sshd.ts';
import { launchOpspilot, waitUntil } from '../support/terminal.ts';

async function sshd(options) {
  const server = await startSshd(options);
  onTestFinished(() => server.stop());
  return server;
}

/** Asks, approves one command, and returns what the model is then told. */
async function oneStep(t, command, card) {
  const number = t.server.chats.length + 2;
  t.server.reply(readOnlyReply(command, 'low'), finalReply(`Done ${number}.`));
  await t.askQuestion('go');
  await t.approveCard(card);
  const told = await t.waitForRequest(number);
  await t.waitForText(`Done ${number}.`, 'pane');
  return told;
}

const SHELLS = {
  bash: 'bash --norc',
  zsh: 'zsh -f',
  fish: `fish -N -C 'function fish_prompt; printenv PS1; end'`,
  dash: 'dash',
  busybox: 'busybox ash',
};

describeWithPrograms(
  [...SSH_PROGRAMS, ...Object.keys(SHELLS), 'sudo', REQUIRES_ROOT],
  'behind two jump hosts and sudo -i',
  () => {
    test.each(Object.entries(SHELLS).map((entry, index) => [...entry, index % 2 ? 'saved' : 'far']))(
      'the loop runs in %s',
      async (_, shell, name) => {
        const [first, second, remote] = await Promise.all(['first', 'second', 'far'].map((name) => sshd({ name })));
        const connections = {
          one: first.connection,
          two: second.connection,
          saved: { ...remote.connection, jump: ['one', 'two'] },
        };
        const files = {
          ssh_config: first.sshConfig() + second.sshConfig() + remote.sshConfig('ProxyJump first,second'),
          'op/connections.yaml': name === 'saved' ? toConfigYaml({ connections }) : '',
        };
        const config = name === 'saved' ? [] : ['-F', 'ssh_config'];
        const t = await launchOpspilot({ files, args: ['connect', '--ai', ...config, name], ready: 'far$', rows: 60 });
        await identifyPrompt(t);
        expect(await oneStep(t, 'cd /usr; sh -c "exit 3"', remote.home)).toContain('[exit status 3]');

        writeFileSync(
          join(remote.home, 'inner'),
          `cd /var; exec env -i TERM=$TERM PATH=/usr/bin:/bin HOME=/nonexistent PS1='inner$ ' ${shell}`,
        );
        t.type(`sudo -n -i setpriv --reuid nobody sh -c "$(cat ~/inner)"\r`);
        await t.waitForText(/inner\$$/, 'shell');
        await identifyPrompt(t);
        const told = await oneStep(t, 'id -un; sh -c "exit 4"', /on nobody@\S+:\/var /);
        expect(told).toMatch(/nobody\n\[exit status 4\]/);

        t.type('exit\r');
        await t.waitForText(/far\$$/, 'shell');
        await oneStep(t, 'true', /on root@\S+:\/usr /);
        expect(t.server.received()).not.toContain('__op');
        expect(readdirSync(remote.home)).toEqual(['inner']);
      },
      60_000,
    );
  },
);

describeWithPrograms(SSH_PROGRAMS, 'a link that drops', () => {
  test('a card for the inner host cannot run on the outer one', async () => {
    const remote = await sshd();
    const t = await launchOpspilot({ files: { ssh_config: remote.sshConfig() } });
    t.type('ssh -F ssh_config far\r');
    await t.waitForText('far$', 'shell');
    await identifyPrompt(t);
    t.server.reply(readOnlyReply('touch ran', 'low'));
    await t.askQuestion('go');
    await t.waitForCard(remote.home);
    remote.drop();
    await t.waitForText('STALE', 'pane');
    await t.waitForText(/ready\$$/, 'shell');
    await t.pressLeaderKey('y');
    await t.runCommand('true');
    expect([t.hasFile('ran'), readdirSync(remote.home)]).toEqual([false, []]);
  });

  test('keeps the scrollback and conversation, voids the card, and reconnects to a remembered shell', async () => {
    const remote = await sshd();
    const files = {
      'op/connections.yaml': toConfigYaml({
        connections: { web: { ...remote.connection, environment: 'production' } },
      }),
    };
    const t = await launchOpspilot({ files, args: ['connect', '--ai'], ready: 'Connect to' });
    t.type('wb\r');
    await t.waitForText(/1 web\s+production/, 'bar');
    await t.waitForText('far$', 'shell');
    await identifyPrompt(t, 'whenever');
    await waitUntil(() => t.readFile('op/connections.yaml').includes('shell'));
    await t.runCommand('echo before-the-drop');
    t.server.reply(readOnlyReply('touch ran', 'low', 'First note.'));
    await t.askQuestion('go');
    await t.waitForCard('production');
    remote.drop();
    await t.waitForText('reconnect', 'pane');
    await t.pressLeaderKey('y');
    await t.pressLeaderKey('r');
    await waitUntil(() => t.readAuditLog().filter(({ event }) => event === 'identified').length === 2);
    expect(t.shell).toContain('before-the-drop');
    expect(t.pane).toContain('First note.');
    expect(await oneStep(t, 'echo again')).toContain('again\n[exit status 0]');
    expect(readdirSync(remote.home)).toEqual([]);
    t.type('exit 6\r');
    expect(await t.waitForExit()).toBe(6);
  });

  test('behind two jumps, each question names its hop, and a drop at the second is noticed', async () => {
    const [edge, bastion, remote] = [await sshd(), await sshd(), await sshd()];
    for (const { knownHosts } of [edge, bastion, remote]) writeFileSync(knownHosts, '');
    const connections = {
      edge: edge.connection,
      bastion: bastion.connection,
      db: { ...remote.connection, jump: ['edge', 'bastion'] },
    };
    const files = { 'op/connections.yaml': toConfigYaml({ connections }) };
    const t = await launchOpspilot({ files, args: ['connect', 'db'], ready: 'Trust', cols: 80, rows: 24 });
    for (const name of Object.keys(connections)) {
      await t.waitForText(new RegExp(`^${name}: the host[^?]*\\?$`, 'm'));
      expect(t.bar).not.toContain('unidentified');
      t.type('yes\r');
    }
    await identifyPrompt(t);
    bastion.drop();
    await t.waitForText(/^bastion: the connection was closed/m);
    await t.pressLeaderKey('r');
    await t.waitForText(/was closed[\s\S]*^far\$/m);
  });

  test('a changed host key is refused, and the reason stays in view', async () => {
    const [remote, other] = [await sshd(), await sshd()];
    writeFileSync(remote.knownHosts, `[127.0.0.1]:${remote.port} ${other.hostKeys[0]}\n`);
    const files = { 'op/connections.yaml': toConfigYaml({ connections: { web: remote.connection } }) };
    const t = await launchOpspilot({ files, args: ['connect', 'web'], ready: 'host key changed' });
    await t.waitForText('ended with status 255', 'pane');
    expect(remote.log()).not.toContain('Accepted');
  });
});

describeWithPrograms([...SSH_PROGRAMS, 'tmux'], 'a tmux on the far side', () => {
  async function inFarTmux() {
    const remote = await sshd();
    const t = await launchOpspilot({
      files: { ssh_config: remote.sshConfig() },
      args: ['connect', '--ai', '-F', 'ssh_config', 'far'],
      ready: 'far$',
    });
    t.type(
      `tmux -S ~/socket -f /dev/null set -g default-command "PS1='pane$ ' bash --norc" \\; new \\; set destroy-unattached on\r`,
    );
    await t.waitForText(/^pane\$/m, 'shell');
    await identifyPrompt(t);
    return { t, far: remote };
  }

  test('gives the status, and its screen is sent only after a preview', async () => {
    const { t } = await inFarTmux();
    t.server.reply(readOnlyReply('echo in-$((1+1))-tmux; sh -c "exit 5"', 'low'), finalReply());
    await t.askQuestion('go');
    await t.waitForText(/only after a preview|╭/, 'pane');
    await t.pressLeaderKey('r');
    await t.approveCard();
    await t.waitForText('only after a preview', 'pane');
    expect(t.server.received()).not.toContain('in-2-tmux');
    await t.pressLeaderKey('o');
    await t.waitForText(/Send this\?[\s\S]*in-2-tmux/);
    t.type('\r');
    expect(await t.waitForRequest(2)).toMatch(/in-2-tmux[\s\S]*\[exit status 5\]/);
    expect(t.server.received()).not.toContain('__op');
  });

  test('with synchronised panes, the command runs only in the shell that the card was for', async () => {
    const { t, far } = await inFarTmux();
    t.type('tmux splitw -d -b \\; set -w synchronize-panes on\r');
    await t.waitForText(/^pane\$$[\s\S]*^──[\s\S]*^pane\$$/m, 'shell');
    t.server.reply(readOnlyReply('echo $$ >>ran', 'low'), finalReply());
    await t.askQuestion('go');
    await t.waitForText('only after a preview', 'pane');
    await t.pressLeaderKey('r');
    await t.approveCard();
    await t.waitForText('exit 0', 'pane');
    t.type('\rwc -l ran\r');
    await t.waitForText(/1 ran[\s\S]*1 ran/, 'shell');
    expect(readdirSync(far.home)).toContain('ran');
  });
});

describeWithPrograms(['sqlite3'], 'an SQL prompt', () => {
  test('gets the line as it is, tiered as SQL, with an unknown status and no grant', async () => {
    const t = await launchOpspilot();
    t.type('sqlite3\r');
    await t.waitForText('sqlite>', 'shell');
    await identifyPrompt(t, 'sql');
    t.server.reply(readOnlyReply('select 40 + 2;'), readOnlyReply('DROP TABLE scratch;'));
    await t.askQuestion('go');
    await t.approveCard('sql prompt sqlite>', 'Y');
    await t.waitForText('No standing grant', 'pane');
    await t.approveCard();
    expect(await t.waitForRequest(2)).toContain('$ select 40 + 2;\n42\n[exit status unknown]');
    await t.waitForCard('HIGH RISK');
    t.type('\x04');
    await t.waitForText('STALE', 'pane');
  });
});
