// Measures read latency through the official MCP client, and key echo latency while a client calls continuously.
import { type ChildProcess, execFileSync, fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { spawn as spawnPty } from 'node-pty';

const OPSPILOT_PATH = resolve('bin/opspilot');
const READ_COUNT = 150;
const KEY_COUNT = 150;
/** The conditions are interleaved, so that system noise affects them equally. */
const ROUNDS = 4;

/** `concurrency` is the number of calls that the client keeps in flight. */
type Load = { name: string; concurrency: number; readsFile?: true };
const IDLE_LOAD: Load = { name: 'idle', concurrency: 0 };
const LOADS: Load[] = [
  IDLE_LOAD,
  { name: 'flat out', concurrency: 1 },
  { name: 'flat out, 16 at a time', concurrency: 16 },
  { name: 'flat out on a 200 KiB file', concurrency: 1, readsFile: true },
];

const [role, homeArgument] = process.argv.slice(2);
const home = homeArgument ?? mkdtempSync(join(tmpdir(), 'op-bench-'));
const env = {
  PATH: process.env.PATH ?? '',
  HOME: home,
  OPSPILOT_HOME: join(home, 'op'),
  SHELL: 'bash',
  TERM: 'xterm-256color',
  LANG: 'C.UTF-8',
};
const createStdioTransport = () =>
  new StdioClientTransport({ command: process.execPath, args: [OPSPILOT_PATH, 'mcp'], env });

async function connectClient(transport: Transport) {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(transport);
  const callTool = async (name: string, input = {}) => {
    const { isError, content } = await client.callTool({ name, arguments: input });
    const { text } = content[0] as { text: string };
    if (isError) throw new Error(text);
    return JSON.parse(text);
  };
  const { sessionId } = (await callTool('list_sessions')).sessions[0];
  return {
    client,
    readFile: () => callTool('read_file', { sessionId, path: 'large.log' }),
    read: () => callTool('get_recent_output', { sessionId }),
  };
}

async function measureMs(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

function printPercentiles(name: string, times: number[], suffix = ''): void {
  const formatPercentile = (fraction: number) =>
    times.toSorted((a, b) => a - b)[Math.floor(times.length * fraction)]?.toFixed(2);
  console.log(
    `${name.padEnd(44)} p50 ${formatPercentile(0.5)} ms   p99 ${formatPercentile(0.99)} ms   ${suffix}`.trimEnd(),
  );
}

/** Runs in a child process. Replies to each new load with the number of calls made under the previous one. */
async function runLoadGenerator(): Promise<void> {
  const { client, read, readFile } = await connectClient(createStdioTransport());
  let activeConcurrency = 0;
  let callCount = 0;
  process.on('message', ({ concurrency, readsFile }: Load) => {
    activeConcurrency = concurrency;
    process.send?.(callCount);
    callCount = 0;
    for (let index = 0; index < concurrency; index++) {
      void (async () => {
        for (; activeConcurrency > 0; callCount++) await (readsFile ? readFile() : read());
      })();
    }
  });
  process.on('disconnect', () => void client.close());
  // The directory grant that is given on this card covers the later reads.
  await readFile();
  process.send?.(0);
}

async function runBenchmark(children: { kill(): unknown }[]): Promise<void> {
  mkdirSync(env.OPSPILOT_HOME);
  writeFileSync(join(env.OPSPILOT_HOME, 'settings.yaml'), 'mcp: { enabled: true }\n');
  writeFileSync(join(home, '.bashrc'), "PS1='ready$ '\n");
  const logLines = Array.from(
    { length: 3400 },
    (_, n) => `web-${n} GET /api/items/${n * 7919} 200 password=pw${n * 104_729}x\n`,
  );
  writeFileSync(join(home, 'app.log'), logLines.slice(0, 40).join(''));
  writeFileSync(join(home, 'large.log'), logLines.join(''));
  const pty = spawnPty(process.execPath, [OPSPILOT_PATH, '--ai', '--provider', 'none'], {
    cols: 160,
    rows: 50,
    env,
    cwd: home,
  });
  children.push(pty);
  const waitForOutput = (text: string) =>
    new Promise<void>((onMatch) => {
      const listener = pty.onData((data) => data.includes(text) && [listener.dispose(), onMatch()]);
    });
  await waitForOutput('help');
  pty.write('\x1b[?62c');
  for (let index = 0; index < 5; index++) await sleep(300, pty.write('cat app.log\r'));

  const token = execFileSync(process.execPath, [OPSPILOT_PATH, 'mcp', 'token', 'create', 'bench'], {
    env,
    stdio: 'pipe',
  });
  const server = spawn(process.execPath, [OPSPILOT_PATH, 'mcp', 'serve', '--port', '0'], { env });
  children.push(server);
  const url = new URL(String(await once(server.stdout, 'data')).trim());
  const requestInit = { headers: { authorization: `Bearer ${String(token).trim()}` } };
  for (const [name, transport] of [
    ['stdio', createStdioTransport()],
    ['HTTP', new StreamableHTTPClientTransport(url, { requestInit })],
  ] as const) {
    const { client, read } = await connectClient(transport);
    const bytes = JSON.stringify(await read()).length;
    const [readTimes, pingTimes]: [number[], number[]] = [[], []];
    for (let index = 0; index < READ_COUNT; index++) {
      readTimes.push(await measureMs(read));
      pingTimes.push(await measureMs(() => client.ping()));
      await sleep(25);
    }
    printPercentiles(`read over ${name}`, readTimes, `${bytes} bytes, audit entry included`);
    printPercentiles(`ping over ${name}, which is the SDK alone`, pingTimes);
    await client.close();
  }

  const loadGenerator: ChildProcess = fork(process.argv[1] as string, ['load-generator', home]);
  children.push(loadGenerator);
  const isReady = once(loadGenerator, 'message');
  await waitForOutput('dotfiles');
  await sleep(500);
  await sleep(50, pty.write('\x07'));
  pty.write('Y');
  await isReady;
  const setLoad = async (load: Load): Promise<number> => {
    loadGenerator.send(load);
    return (await once(loadGenerator, 'message'))[0];
  };
  const conditions = LOADS.map((load) => ({ load, times: [] as number[], callCount: 0, ms: 0 }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const condition of conditions) {
      await setLoad(condition.load);
      // Wait, so that typing begins while a call is in flight.
      await sleep(100);
      const start = performance.now();
      for (let key = 0; key < KEY_COUNT; key++) {
        const letter = 'qzjw'[key % 4] as string;
        condition.times.push(await measureMs(() => Promise.all([waitForOutput(letter), pty.write(letter)])));
        await sleep(15);
      }
      condition.callCount += await setLoad(IDLE_LOAD);
      condition.ms += performance.now() - start;
      await sleep(condition.load.readsFile ? 1000 : 500, pty.write('\x15'));
    }
  }
  for (const { load, times, callCount, ms } of conditions) {
    printPercentiles(
      `echo, client ${load.name}`,
      times,
      load === IDLE_LOAD ? '' : `${Math.round((1000 * callCount) / ms)} calls/s`,
    );
  }
}

if (role === 'load-generator') await runLoadGenerator();
else {
  const children: { kill(): unknown }[] = [];
  await runBenchmark(children).finally(async () => {
    for (const child of children.reverse()) child.kill();
    await sleep(500);
    rmSync(home, { recursive: true, force: true });
  });
}
