import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { toConfigYaml } from '../support/cli.ts';
import { identifyPrompt } from '../support/identify-prompt.ts';
import { KUBERNETES_PROGRAMS, startApiServer } from '../support/kubernetes.ts';
import { describeWithPrograms, findExecutable } from '../support/programs.ts';
import { changeReply, finalReply, readOnlyReply } from '../support/replies.ts';
import { findFreePort, SSH_PROGRAMS, startSshd } from '../support/sshd.ts';
import { launchOpspilot, waitUntil } from '../support/terminal.ts';

const NGINX = '/usr/sbin/nginx';

function addTools(terminal, ...programs) {
  for (const program of programs) symlinkSync(findExecutable(program), join(terminal.home, 'bin', basename(program)));
}

const listEntries = (terminal, expectedEvent) =>
  terminal.readAuditLog().filter(({ event, proposer }) => event === expectedEvent && proposer.kind !== 'verifier');

const waitForVerdict = (terminal, index = 0) =>
  waitUntil(
    () => listEntries(terminal, 'verified')[index],
    () => `verdict ${index}, on:\n${terminal.screen}`,
    30_000,
  );

async function approveChange(terminal, command, fields) {
  terminal.server.reply(changeReply(command, fields), finalReply());
  await terminal.askQuestion('fix it');
  await terminal.approveCard(command.slice(0, 12));
}

describeWithPrograms([NGINX, 'curl'], 'nginx', () => {
  test('an edit that matches nothing fails with no undo, and the right edit is verified', async () => {
    const [port, backendPort, closedPort] = await Promise.all([findFreePort(), findFreePort(), findFreePort()]);
    const tempPaths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path tmp;`);
    const config = `pid nginx.pid; events {} http { access_log off; ${tempPaths.join(' ')}
      server { listen 127.0.0.1:${backendPort}; return 200; }
      server { listen 127.0.0.1:${port}; location / { proxy_pass http://127.0.0.1:${closedPort}; } } }`;
    const terminal = await launchOpspilot({ files: { 'nginx.conf': config }, rows: 60 });
    addTools(terminal, NGINX, 'curl');
    const options = ['-e', 'stderr', '-p', terminal.home, '-c', 'nginx.conf'];
    const server = spawn(NGINX, [...options, '-g', 'daemon off;'], { stdio: 'ignore' });
    onTestFinished(() => server.kill());
    await waitUntil(() => terminal.hasFile('nginx.pid'));
    const buildEdit = (from) => `sed -i s/:${from}/:${backendPort}/ nginx.conf && nginx ${options.join(' ')} -s reload`;
    const fields = { check: `curl -fsS http://127.0.0.1:${port}/`, undo: 'cp nginx.conf.bak nginx.conf' };
    terminal.server.reply(
      changeReply(`sed -i s/:none/:${backendPort}/ nginx.conf`, fields),
      changeReply(buildEdit(closedPort), fields),
      finalReply(),
    );
    await terminal.askQuestion('fix it');
    await terminal.approveCard(/cksum .*curl -fsS/);
    expect(await terminal.waitForRequest(2)).toMatch(/502[\s\S]*did not work: .*nginx.conf is unchanged/);
    await terminal.approveCard(`s/:${closedPort}/`);
    await terminal.waitForText(/Changes made failed sed .* verified sed/, 'pane');
  });
});

describeWithPrograms(['ss', 'pgrep'], 'a server in the background', () => {
  test('is verified only if the listener is its own', async () => {
    const holder = createServer().listen(0, '127.0.0.1');
    await once(holder, 'listening');
    onTestFinished(() => holder.close());
    const script = "require('net').createServer().listen(process.argv[3], '127.0.0.1').on('error', () => {});";
    const terminal = await launchOpspilot({ files: { 'server.js': script } });
    addTools(terminal, 'ss', 'pgrep');
    await approveChange(terminal, `node server.js --port ${holder.address().port} </dev/null >log 2>&1 &`);
    await terminal.waitForText(/failed: another process holds port.*Changes made/, 'pane');
    await approveChange(terminal, `node server.js --port ${await findFreePort()} </dev/null >log 2>&1 &`);
    expect((await waitForVerdict(terminal, 1)).verdict).toBe('verified');
  });
});

test('a check that passed before proves nothing, and a command that only reads is no change', async () => {
  const terminal = await launchOpspilot({ files: { 'conf/app.conf': '' } });
  terminal.server.reply(
    readOnlyReply('uname', 'low'),
    changeReply('touch a', { check: 'cd conf && cat app.conf' }),
    finalReply(),
  );
  await terminal.askQuestion('fix it');
  await terminal.approveCard('uname');
  await terminal.approveCard('touch a');
  expect(await terminal.waitForRequest(3)).toMatch(/not known whether the change worked: .*proves nothing/);
  await terminal.waitForText(/Changes made warning touch a/, 'pane');
  expect(listEntries(terminal, 'verified')).toHaveLength(1);
});

test.each([
  ['Ctrl-C', '\x03', 'It was stopped before it ran'],
  ['a command typed', 'true\r', 'STALE'],
])('%s during the baseline keeps the change from running', async (_, keys, expected) => {
  const terminal = await launchOpspilot();
  await approveChange(terminal, 'touch a', { check: 'sleep 2; test -e a' });
  await terminal.waitForText('Checking before the change', 'pane');
  await terminal.waitForText('sleep 2', 'shell');
  terminal.type(keys);
  await terminal.waitForText(expected, 'pane');
  expect(terminal.hasFile('a')).toBe(false);
});

test('a command that is left running is logged as finished with its real status', async () => {
  const terminal = await launchOpspilot();
  await approveChange(terminal, 'touch a; read -r _; false');
  await terminal.waitForText('send output so far', 'pane');
  await waitUntil(() => terminal.hasFile('a'));
  await terminal.pressLeaderKey('o');
  await terminal.waitForText('Changes made', 'pane');
  expect(listEntries(terminal, 'finished')).toEqual([]);
  terminal.type('\r');
  expect((await waitUntil(() => listEntries(terminal, 'finished')[0])).status).toBe(1);
});

describeWithPrograms(['tmux'], 'in a nested tmux', () => {
  test('a check that needs its output gives a warning', async () => {
    const terminal = await launchOpspilot();
    terminal.type(
      `tmux -S ~/inner -f /dev/null set -g default-command "PS1='pane$ ' bash --norc" \\; new \\; set destroy-unattached on\r`,
    );
    await terminal.waitForText(/^pane\$/m, 'shell');
    await terminal.pressLeaderKey('i');
    await terminal.waitForText('This prompt is', 'pane');
    terminal.type('\r');
    await waitUntil(() => terminal.readAuditLog().some(({ event }) => event === 'identified'));
    await approveChange(terminal, 'echo draining > state', { check: 'cat state', expect: 'draining' });
    expect(await waitForVerdict(terminal)).toMatchObject({
      verdict: 'warning',
      detail: expect.stringContaining('could not be read'),
    });
  });
});

/** A TCP proxy to `port` whose connections can be stalled, resumed and dropped. */
async function startProxy(port) {
  const sockets = [];
  const proxy = createServer((client) => {
    const server = connect(port, '127.0.0.1');
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      sockets.push(from.on('data', (data) => to.write(data)).on('error', () => {}));
    }
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const callOnSockets = (method) => {
    for (const socket of sockets) socket[method]();
  };
  onTestFinished(() => {
    callOnSockets('destroy');
    proxy.close();
  });
  return { port: proxy.address().port, callOnSockets };
}

describeWithPrograms(SSH_PROGRAMS, 'on a stalled link', () => {
  test.each([
    ['resume', 3, true],
    ['destroy', 'unknown', false],
  ])('a command is pending, and after %s its status is %s', async (method, status, hasRun) => {
    const server = await startSshd();
    onTestFinished(() => server.stop());
    const proxy = await startProxy(server.port);
    writeFileSync(server.knownHosts, `[127.0.0.1]:${proxy.port} ${server.hostKeys[0]}\n`);
    const files = {
      'op/connections.yaml': toConfigYaml({ connections: { far: { ...server.connection, port: proxy.port } } }),
    };
    const terminal = await launchOpspilot({ files, args: ['connect', '--ai', 'far'], ready: 'far$' });
    await identifyPrompt(terminal);
    terminal.server.reply(changeReply('touch marker; sh -c "exit 3"'), finalReply());
    await terminal.askQuestion('fix it');
    await terminal.waitForCard();
    proxy.callOnSockets('pause');
    await terminal.pressLeaderKey('y');
    await terminal.waitForText('Pending: the shell has not confirmed the command', 'pane');
    expect(listEntries(terminal, 'finished')).toEqual([]);
    proxy.callOnSockets(method);
    await waitForVerdict(terminal);
    expect(listEntries(terminal, 'finished')).toMatchObject([{ status }]);
    expect(existsSync(join(server.home, 'marker'))).toBe(hasRun);
  });
});

describeWithPrograms(KUBERNETES_PROGRAMS, 'a rollout', () => {
  test('is in progress until Kubernetes reports that it is complete, or past its deadline', async () => {
    const { kubeconfig, runKubectl } = await startApiServer();
    const setStatus = (observedGeneration, updatedReplicas, conditions = []) => {
      const counts = { replicas: 2, readyReplicas: 2, availableReplicas: 2, updatedReplicas };
      const patch = JSON.stringify({ status: { observedGeneration, ...counts, conditions } });
      expect(runKubectl('patch', 'deploy/api', '--subresource=status', '--type=merge', '-p', patch).stderr).toBe('');
    };
    runKubectl('create', 'deployment', 'api', '--image=api:1', '--replicas=2');
    setStatus(1, 2);
    const terminal = await launchOpspilot({ env: { KUBECONFIG: kubeconfig }, rows: 60 });
    addTools(terminal, 'kubectl');
    const buildReply = (tag) =>
      changeReply(`kubectl set image deploy/api api=api:${tag}`, { undo: 'kubectl rollout undo deploy/api' });
    terminal.server.reply(buildReply(2), buildReply(3));
    await terminal.askQuestion('deploy it');
    await terminal.approveCard('api:2');
    await terminal.waitForText('Rollout in progress', 'pane');
    setStatus(2, 1);
    await terminal.waitForText('1 out of 2', 'shell');
    setStatus(2, 2);
    expect((await waitForVerdict(terminal)).verdict).toBe('verified');

    await terminal.approveCard('api:3');
    await terminal.waitForText(/Rollout in progress . ([5-9]|\d\d) s/, 'pane');
    setStatus(3, 1, [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }]);
    expect((await waitForVerdict(terminal, 1)).detail).toBe('the rollout exceeded its progress deadline');
    await terminal.waitForCard('Undoes the change');
  }, 120_000);
});
