import { afterAll, beforeAll, expect, test } from 'vitest';
import { startModelServer } from '../support/model-server.ts';
import { startOllama } from '../support/ollama.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { deferredReply, finalReply, readOnlyReply } from '../support/replies.ts';
import { launchOpspilot, waitUntil } from '../support/terminal.ts';

async function serverWith(models) {
  const server = await startModelServer();
  server.models.splice(0, 1, ...models);
  return server;
}

test('with no model chosen it offers those installed, marks a cloud model, and remembers the choice', async () => {
  const server = await serverWith(['small', 'large', { name: 'away', remote_host: 'https://models.example.com:443' }]);
  const t = await launchOpspilot({ server, args: [], cols: 200 });
  await t.waitForText('one of', 'pane');
  await t.pressLeaderKey('t');
  await t.waitForText(/Choose a model.*away sends to models\.example\.com/, 'pane');
  t.type('large\r');
  await t.waitForText('large · on this machine', 'pane');
  await waitUntil(() => t.hasFile('op/settings.yaml') && t.readFile('op/settings.yaml').includes('model: large'));
  server.reply(finalReply());
  await t.pressLeaderKey('e');
  await t.waitForRequest(1);
  expect(server.chats[0]).toMatchObject({ truncate: false, options: { num_ctx: 8192 }, format: { type: 'object' } });
});

test('with none installed it offers to download one, with a progress bar', async () => {
  const server = await serverWith([]);
  const halfWay = deferredReply();
  server.onPull = halfWay;
  const t = await launchOpspilot({ server, args: [] });
  await t.pressLeaderKey('t');
  await t.waitForText(/No model is installed.*Download/, 'pane');
  expect(server.pulls).toEqual([]);
  t.type('\r');
  await t.waitForText(/█+░+ 50%/, 'pane');
  halfWay.release();
  await t.waitForText(`${server.pulls[0]} · on this machine`, 'pane');
});

test('with Ollama absent the shell works, and the pane gives the cause and the fix', async () => {
  const server = await startModelServer();
  await server.close();
  const t = await launchOpspilot({ server, args: ['--ai', '--model', 'any'] });
  await t.waitForText('ollama serve', 'pane');
  await t.askQuestion('why?');
  await t.waitForText('The conversation is kept', 'pane');
  await t.runCommand('echo still-here');
});

describeWithPrograms(['ollama'], 'against a real Ollama', () => {
  let ollama;
  beforeAll(async () => {
    ollama = await startOllama();
    await ollama.scripted('fixed', readOnlyReply('echo from-$((1+1))-ollama', 'read-only', 'A real reply.'));
  });
  afterAll(() => ollama.stop());

  test('the loop runs, and goes round again with the output', async () => {
    const t = await launchOpspilot({ server: ollama, args: ['--ai', '--model', 'fixed'] });
    await t.runCommand('ls missing');
    await t.pressLeaderKey('e');
    await t.approveCard(/on this machine.*A real reply\./);
    await t.waitForText('from-2-ollama', 'shell');
    await t.waitForCard(/exit 0 A real reply\./);
    await t.pressLeaderKey('v');
    await t.waitForText(/Request 2[\s\S]*from-2-ollama/);
  });
});
