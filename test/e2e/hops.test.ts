import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { toConfigYaml } from '../support/cli.ts';
import { identifyPrompt } from '../support/identify-prompt.ts';
import { describeWithPrograms, REQUIRES_ROOT } from '../support/programs.ts';
import { finalReply, readOnlyReply } from '../support/replies.ts';
import { SSH_PROGRAMS, startSshd } from '../support/sshd.ts';
import { launchOpspilot, waitUntil } from '../support/terminal.ts';

const hop = (host, prompt = 'hop$ ') => `unshare --uts sh -c 'hostname ${host}; PS1="${prompt}" exec bash --norc'\r`;

const PAYMENTS = {
  'op/groups.yaml': toConfigYaml({ groups: { payments: { hosts: ['pci-*'], contexts: ['pci'], ai: false } } }),
};
const CARDS = 'echo card-$((1+1))-data';
/** Stands in for a client that prints another host's output, once the file `go` exists. */
const CLIENT = `#!/bin/sh\necho $$ >pid; until [ -e go ]; do sleep 0.02; done; echo first; ${CARDS}\n`;
const go = (t) => writeFileSync(join(t.home, 'go'), '');

/** Asks, skips any quarantined output, and returns all that the model was sent. */
async function askAnyway(t) {
  t.server.reply(finalReply());
  await t.askQuestion('now?');
  await t.waitForText(/\^G r |All done/, 'pane');
  if (!t.pane.includes('All done')) await t.pressLeaderKey('r');
  await t.waitForRequest(1);
  return t.server.received();
}

describeWithPrograms(['unshare', 'hostname', REQUIRES_ROOT], 'policy follows the user', () => {
  test('text at an unidentified prompt is withheld, and is discarded if that host has AI off', async () => {
    const t = await launchOpspilot({ files: PAYMENTS });
    t.type(hop('pci-7'));
    await t.waitForText(/^hop\$/m, 'shell');
    await t.runCommand('echo card-$((1+1))-data');
    await t.pressLeaderKey('e');
    await t.waitForText('is withheld', 'pane');
    await identifyPrompt(t);
    await t.waitForText('keeps AI off here', 'pane');
    await t.runCommand('echo card-$((1+2))-data');
    await t.runCommand('exit');
    await t.runCommand('echo back-home');
    t.server.reply(finalReply());
    await t.askQuestion('now?');
    expect(await t.waitForRequest(1)).toContain('back-home');
    expect(t.server.received()).not.toMatch(/card-|pci-7/);
  });

  test('identifying a second hop releases its own last command, and nothing of the first hop', async () => {
    const t = await launchOpspilot({ files: PAYMENTS });
    t.type(hop('pci-7'));
    await t.waitForText(/^hop\$/m, 'shell');
    await t.runCommand('echo card-$((1+1))-data');
    await t.runCommand(hop('web-1').trim());
    await t.runCommand('echo web-$((1+2))-error');
    t.server.reply(finalReply());
    await t.pressLeaderKey('e');
    await t.waitForText('is withheld', 'pane');
    await identifyPrompt(t);
    expect(await t.waitForRequest(1)).toContain('web-3-error');
    expect(t.server.received()).not.toMatch(/card-2/);
  });

  test('a prompt that looks like none is withheld too', async () => {
    const t = await launchOpspilot({ files: PAYMENTS });
    t.type("PS1='pci-7% ' ENV= dash\r");
    await t.waitForText(/^pci-7%/m, 'shell');
    t.type('echo card-$((1+1))-data\r');
    await t.waitForText('card-2-data', 'shell');
    await t.pressLeaderKey('e');
    await t.waitForText('is withheld', 'pane');
    expect(t.server.received()).not.toContain('card-2');
  });

  test('a switch names no host, so it is withheld until shared once; and a card becomes stale with its prompt', async () => {
    const device = 'echo $$ >pid; while printf "sw1#"; read line; do echo "said $line"; done';
    const t = await launchOpspilot({ files: { ...PAYMENTS, device } });
    t.type(hop('edge'));
    await t.waitForText(/^hop\$/m, 'shell');
    t.type('bash device\r');
    await t.waitForText('sw1#', 'shell');
    await identifyPrompt(t, 'switch');
    await t.runCommand('show run');
    t.server.reply(readOnlyReply('show version'), readOnlyReply('show clock'));
    await t.pressLeaderKey('e');
    await t.waitForText('is withheld', 'pane');
    expect(t.server.received()).not.toContain('said show');
    await t.pressLeaderKey('o');
    await t.waitForText('Send this?');
    t.type('\r');
    await t.approveCard('show version');
    expect(await t.waitForRequest(2)).toContain('said show version');
    await t.waitForCard('show clock');
    process.kill(Number(t.readFile('pid')));
    await t.waitForText('STALE', 'pane');
    await t.pressLeaderKey('y');
    expect(t.shell).not.toContain('show clock');
  });

  test("an identified host's group sets the profile and the environment", async () => {
    const groups = toConfigYaml({
      groups: { prod: { hosts: ['db-*'], safetyProfile: 'read-only', environment: 'production' } },
    });
    const t = await launchOpspilot({ files: { 'op/groups.yaml': groups } });
    t.type(hop('db-1'));
    await t.waitForText(/^hop\$/m, 'shell');
    await identifyPrompt(t);
    await t.waitForText('production', 'bar');
    t.server.reply(readOnlyReply('touch ran', 'low'), finalReply());
    await t.askQuestion('go');
    expect(await t.waitForRequest(2)).toMatch(/refused.*read-only/);
  });
});

describeWithPrograms(['unshare', 'hostname', REQUIRES_ROOT], 'coming back from a hop', () => {
  async function enter(t, host, prompt = 'hop$ ') {
    await t.runCommand(hop(host, prompt).trim());
    await t.runCommand('echo $$ >pid');
  }
  const drop = (t) => process.kill(Number(t.readFile('pid')), 'SIGKILL');

  test.each([
    ['Ctrl-D', 'hop$ ', (t) => t.type('\x04')],
    ['a dropped link', 'hop$ ', drop],
    ['a dropped link', 'ops@\\h:~$ ', drop],
  ])('by %s, with the prompt %s, identifying releases nothing of that hop', async (_, prompt, leave) => {
    const t = await launchOpspilot({ files: PAYMENTS });
    await enter(t, 'web-1', prompt);
    await enter(t, 'pci-7', prompt);
    await t.runCommand(CARDS);
    leave(t);
    await t.waitForText(/^(exit|.*Killed.*)$[\s\S]*\$$/m, 'shell');
    await identifyPrompt(t);
    expect(await askAnyway(t)).not.toContain('card-2');
  });

  test.each([
    ['Ctrl-D', (t) => t.type('\x04')],
    ['a dropped link', drop],
  ])('by %s to a shell with no hook, its prompt is unidentified, and can be identified', async (_, leave) => {
    const t = await launchOpspilot();
    await enter(t, 'bastion');
    await enter(t, 'web-1');
    await identifyPrompt(t);
    leave(t);
    await identifyPrompt(t);
    t.server.reply(readOnlyReply('true'));
    await t.askQuestion('go');
    await t.waitForCard('@bastion:');
  });

  const WEB = { 'op/connections.yaml': toConfigYaml({ connections: { 'web-1': { host: 'web-1', ai: true } } }) };

  test('to a shell with no hook and AI off, what that prints is withheld', async () => {
    const t = await launchOpspilot({ files: WEB, args: [] });
    await t.runCommand('exec bash');
    await enter(t, 'web-1');
    await identifyPrompt(t);
    await t.runCommand('exit');
    await t.waitForText('prompt unidentified', 'bar');
    await t.runCommand(CARDS);
    expect(await askAnyway(t)).not.toContain('card-2');
  });

  test('to a host that a group turns on shares nothing of the screen before it', async () => {
    const files = { 'op/groups.yaml': toConfigYaml({ groups: { web: { hosts: ['web-*'], ai: true } } }) };
    const t = await launchOpspilot({ files, args: ['run', '--', 'bash'] });
    await t.runCommand(CARDS);
    await enter(t, 'web-1');
    await identifyPrompt(t);
    expect(await askAnyway(t)).not.toContain('card-2');
  });

  test('by fg, a host with AI off has it off from its first command', async () => {
    const t = await launchOpspilot({ files: PAYMENTS });
    await enter(t, 'pci-7');
    await identifyPrompt(t);
    process.kill(Number(t.readFile('pid')), 'SIGSTOP');
    await t.waitForTextGone('keeps AI off here', 'pane');
    t.type('fg\r');
    await t.waitForText(/^unshare/m, 'shell');
    t.type('sleep 60\r');
    await t.waitForText('keeps AI off here', 'pane');
  });

  test('by Ctrl-D from a shell that prints no exit message, identifying releases nothing of that hop', async () => {
    const t = await launchOpspilot({ files: PAYMENTS });
    await enter(t, 'web-1');
    await t.runCommand("PS1='hop$ ' ENV= dash");
    await t.runCommand(CARDS);
    t.type('\x04');
    await t.waitForText(/hop\$\nhop\$$/, 'shell');
    await identifyPrompt(t);
    expect(await askAnyway(t)).not.toContain('card-2');
  });

  test('sharing a switch does not cover the prompt that is left when it exits', async () => {
    const device = 'while printf "sw1#"; read line; do [ $line = exit ] && break; echo said; done';
    const t = await launchOpspilot({ files: { ...PAYMENTS, device } });
    await enter(t, 'pci-7');
    await t.runCommand('bash device');
    await identifyPrompt(t, 'switch');
    await t.runCommand('show');
    t.server.reply(finalReply('Seen.'), finalReply());
    await t.pressLeaderKey('e');
    await t.waitForText('is withheld', 'pane');
    await t.pressLeaderKey('o');
    await t.waitForText('Send this?');
    t.type('\r');
    await t.waitForText('Seen.', 'pane');
    await t.runCommand('exit');
    await t.runCommand(CARDS);
    await t.pressLeaderKey('e');
    await t.waitForText('is withheld', 'pane');
    expect(t.server.received()).not.toContain('card-2');
  });
});

describeWithPrograms([...SSH_PROGRAMS, 'unshare', 'hostname', REQUIRES_ROOT], 'over ssh', () => {
  /** A server that calls itself `host`, and that ssh knows as `name`. */
  async function serve(host, name = 'far') {
    const server = await startSshd({
      name,
      shell: `unshare --uts sh -c 'hostname ${host}; PS1="far$ " exec bash --norc'`,
    });
    onTestFinished(() => server.stop());
    return server;
  }

  async function logIn(host, files = PAYMENTS) {
    const remote = await serve(host);
    const t = await launchOpspilot({ files: { ...files, ssh_config: remote.sshConfig() } });
    await t.runCommand('ssh -F ssh_config far');
    return { t, far: remote };
  }

  test('a link that drops while its shell is being identified releases nothing', async () => {
    const { t, far } = await logIn('pci-7');
    writeFileSync(join(far.home, 'cat'), '#!/bin/sh\necho stalled >/dev/tty; exec sleep 60\n', { mode: 0o700 });
    await t.runCommand(`PATH=~:$PATH; ${CARDS}`);
    await t.waitForText('prompt unidentified', 'bar');
    await t.pressLeaderKey('i');
    await t.waitForText('This prompt is', 'pane');
    t.type('\r');
    await t.waitForText('stalled', 'shell');
    far.drop();
    await waitUntil(() => t.readAuditLog().some(({ event }) => event === 'identified'));
    await t.runCommand('echo back-home');
    const sent = await askAnyway(t);
    expect(sent).not.toContain('card-2');
    expect(sent).toContain('back-home');
  });

  test.each([
    ['unidentified', async () => {}],
    ['identified', identifyPrompt],
  ])('what a dropped link leaves below the cursor of an %s host joins no later command', async (_, maybeIdentify) => {
    const { t, far } = await logIn('pci-7');
    await maybeIdentify(t);
    t.type(`clear; for i in $(seq 20); do printf '%50s'; ${CARDS}; done; printf '\\033[Htop'; sleep 60\r`);
    await t.waitForText(/^top/, 'shell');
    far.drop();
    await t.waitForText('ready$', 'shell');
    t.type('seq 101 103\r');
    await t.waitForText(/^103.*\nready/m, 'shell');
    const sent = await askAnyway(t);
    expect(sent).not.toContain('card-2');
    expect(sent).toContain('seq 101 103');
  });

  test('a line that ends in a hop to a prompt of the same look is not released with that prompt', async () => {
    const { t, far } = await logIn('pci-7');
    writeFileSync(join(far.home, 'config'), (await serve('web-1', 'next')).sshConfig());
    await t.runCommand(`${CARDS}; ssh -F config next`);
    await identifyPrompt(t);
    expect(await askAnyway(t)).not.toContain('card-2');
  });

  test('a container on a host with AI off has it off too', async () => {
    const { t } = await logIn('pci-7');
    await identifyPrompt(t);
    await t.runCommand(hop('3f2a9c').trim());
    await identifyPrompt(t);
    await t.runCommand(CARDS);
    await t.waitForText('keeps AI off here', 'pane');
    await t.runCommand('exit');
    await t.runCommand('exit');
    expect(await askAnyway(t)).not.toContain('card-2');
  });

  test("a container takes its host's profile, and the shell that is left after exit does not", async () => {
    const groups = toConfigYaml({
      groups: { prod: { hosts: ['db-*'], dataProfile: 'strict', environment: 'production' } },
    });
    const { t } = await logIn('bastion', {
      'op/groups.yaml': groups,
      'op/profiles/data/strict.yaml': toConfigYaml({ categories: { ipv4: 'always' } }),
    });
    for (const host of ['db-1', '3f2a9c']) {
      await t.runCommand(hop(host).trim());
      await identifyPrompt(t);
    }
    await t.runCommand('echo peer 10.9.8.7');
    expect(await askAnyway(t)).toMatch(/^(?!.*10\.9\.8\.7).*peer \[REDACTED:ipv4/s);
    await t.runCommand('exit');
    await t.runCommand('exit');
    await identifyPrompt(t);
    await t.waitForTextGone('production', 'bar');
  });

  test('a job of an outer shell keeps what it prints in an inner one', async () => {
    const remote = await serve('web-1');
    const t = await withClients();
    writeFileSync(join(t.home, 'ssh_config'), remote.sshConfig());
    await t.runCommand('sh clients/ssh pci-7 tail &');
    await t.runCommand('ssh -F ssh_config far');
    await identifyPrompt(t);
    t.type('echo waits-$((1+1)); sleep 60\r');
    await t.waitForText('waits-2', 'shell');
    go(t);
    await t.waitForText('card-2-data', 'shell');
    expect(await askAnyway(t)).not.toContain('card-2');
  });

  test("reconnecting goes back to the connection's own policy", async () => {
    const remote = await serve('bastion');
    const connections = { bastion: remote.connection, 'web-1': { host: 'web-1', ai: true } };
    const files = { 'op/connections.yaml': toConfigYaml({ connections }) };
    const t = await launchOpspilot({ files, args: ['connect', 'bastion'], ready: 'far$' });
    await t.runCommand(hop('web-1').trim());
    await identifyPrompt(t);
    await t.waitForTextGone('AI is off', 'pane');
    remote.drop();
    await t.waitForText('reconnect', 'pane');
    await t.pressLeaderKey('r');
    await t.waitForText(/far\$$/, 'shell');
    await t.waitForText('AI is off', 'pane');
  });
});

const withClients = (options = {}) => launchOpspilot({ ...options, files: { ...PAYMENTS, 'clients/ssh': CLIENT } });

test.each([
  ['pasted below another', '\x1b[200~uname\nsh clients/ssh pci-7 uname\x1b[201~\r'],
  ['after a change of context', `: kubectl config use-context pci; ${CARDS}\r`],
  ['before the ssh that uses it', 'for h in pci-7; do sh clients/ssh $h uname; done\r'],
  ['in an alias', "alias s='sh clients/ssh' cards='s pci-7'\rcards uname\r"],
  ['with its alias turned off', `ssh() { ${CARDS}; }; \\ssh pci-7 uname\r`],
])('a host with AI off keeps its output when it is named %s', async (_, keys) => {
  const t = await withClients();
  go(t);
  t.type(keys);
  await t.waitForText(/card-2-data\nready\$$/, 'shell');
  expect(await askAnyway(t)).not.toContain('card-2');
});

for (const shell of ['bash', 'zsh', 'fish']) {
  describeWithPrograms([shell], `a job in ${shell} that names a host with AI off`, () => {
    test('keeps what it prints under a later command, until it has ended', async () => {
      const t = await withClients({ shell });
      await t.runCommand('sh clients/ssh pci-7 tail &');
      t.type('touch go; wait\r');
      await t.waitForText(/card-2-data[\s\S]*ready\$$/, 'shell');
      await t.runCommand('echo after-$HOME');
      const sent = await askAnyway(t);
      expect(sent).not.toContain('card-2');
      expect(sent).toContain(`after-${t.home}`);
    });
  });
}

test('a stopped job keeps what it prints after fg', async () => {
  const t = await withClients();
  // It stops itself: a Ctrl-Z that lands while dash is starting a program hangs dash.
  writeFileSync(join(t.home, 'clients/ssh'), `kill -TSTP $$; ${CARDS}\n`);
  t.type('sh clients/ssh pci-7 tail\r');
  await t.waitForText(/Stopped[\s\S]*ready\$$/, 'shell');
  await t.runCommand('fg');
  await t.waitForText('card-2-data', 'shell');
  expect(await askAnyway(t)).not.toContain('card-2');
});

test('a line typed ahead in dash, which reports no command, is withheld', async () => {
  const t = await withClients({ shell: 'dash' });
  go(t);
  t.type('true\rsh clients/ssh pci-7 uname\r');
  await t.waitForText(/card-2-data\nready\$$/, 'shell');
  expect(await askAnyway(t)).not.toContain('card-2');
});

test('where a dropped link leaves a full screen up, a command still has its output, after a preview', async () => {
  const t = await launchOpspilot();
  await t.runCommand("printf '\\033[?1049h'");
  await t.runCommand('echo still-$((1+1))-here');
  await t.pressLeaderKey('e');
  await t.waitForText('after a preview', 'pane');
  await t.pressLeaderKey('o');
  await t.waitForText(/Send this\?[\s\S]*still-2-here/);
});

test('a report takes the profile of a host that a command named', async () => {
  const groups = toConfigYaml({ groups: { prod: { hosts: ['db-*'], dataProfile: 'production' } } });
  const t = await launchOpspilot({ files: { 'op/groups.yaml': groups } });
  await t.runCommand(': ssh db-1 ping 10.9.8.7');
  await askAnyway(t);
  await t.waitForText('All done', 'pane');
  await t.pressLeaderKey('R');
  await t.waitForText(/Incident report[\s\S]*ping \[REDACTED:ipv4/);
});
