// npm run bench -- terminal [PART OF A TITLE] [TERMBENCH OPTION…]: opspilot beside tmux, with AI on and a configuration file.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const WORDS_PER_SECOND = 50;
const toJsonLine = (value: object) => `${JSON.stringify(value)}\n`;

/** A fake Ollama server. Its reply streams until the client disconnects. */
const modelServer = createServer((request, response) => {
  request.resume();
  if (request.url === '/api/tags')
    return response.end(toJsonLine({ models: [{ name: 'bench', model: 'bench', digest: '0' }] }));
  if (request.url === '/api/show') return response.end(toJsonLine({ capabilities: ['completion'], model_info: {} }));
  const sendWord = () => response.write(toJsonLine({ message: { role: 'assistant', content: 'word ' }, done: false }));
  const timer = setInterval(sendWord, 1000 / WORDS_PER_SECOND);
  return response.on('close', () => clearInterval(timer));
}).listen(0, '127.0.0.1');
await once(modelServer, 'listening');

const home = mkdtempSync(join(tmpdir(), 'op-bench-'));
writeFileSync(join(home, 'settings.yaml'), 'version: 1\nmodel: bench\nscrollback: 10000\n');
writeFileSync(join(home, 'ai.yaml'), 'version: 1\nai:\n  local: true\n');
const host = `127.0.0.1:${(modelServer.address() as AddressInfo).port}`;
const opspilotCommand = `env OPSPILOT_HOME=${home} OLLAMA_HOST=${host} ${resolve('bin/opspilot')}`;
const opspilotInTmuxCommand = `tmux -u -L termbench -f /dev/null new ${opspilotCommand} ; set status off`;

const RUNS: [title: string, options: string[], subjects: string[]][] = [
  ['On a fast link', [], ['bare', 'tmux', `opspilot=${opspilotCommand}`]],
  [
    'At 1 Mbit/s',
    ['--link-kbit', '1000', '--only', 'interrupt'],
    ['tmux', `opspilot=${opspilotCommand}`, `opspilot-in-tmux=${opspilotInTmuxCommand}`],
  ],
  ['While an answer streams', ['--only', 'keys', '--keys-first', '\x07e'], [`opspilot=${opspilotCommand}`]],
  ['Floods of 300 MB', ['--only', 'cat', '--log-mb', '300', '--rounds', '1'], [`opspilot=${opspilotCommand}`]],
];

const [titleFilter = '', ...extraArgs] = process.argv.slice(2);
for (const [title, options, subjects] of RUNS.filter(([name]) => name.includes(titleFilter))) {
  console.log(`\n### ${title}\n`);
  const child = spawn('python3', ['bench/termbench.py', ...options, ...extraArgs, ...subjects], {
    stdio: ['ignore', 'inherit', 'inherit'],
  });
  const [status] = await once(child, 'exit');
  if (status !== 0) process.exitCode = 1;
}
modelServer.close().closeAllConnections();
rmSync(home, { recursive: true });
