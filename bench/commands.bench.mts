// npm run bench -- commands: the CPU time of each subcommand on small and large input, beside Node's own start.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { GENESIS_CHECKPOINT, parseChainLink, serializeHashedEntry } from '../src/audit/format.ts';
import { createApprovalEvent, stampEvent } from '../test/audit/events.ts';

/** Large is 1,000 connections and ssh aliases, 100 groups, profiles and runbooks, and 100,000 entries and log lines. */
const SCALES = { small: 1, large: 1000 };
const generateLines = (count: number, formatLine: (index: number) => string) =>
  Array.from({ length: Math.ceil(count) }, (_, index) => `${formatLine(index)}\n`).join('');

const modelServer = createServer((request, response) => {
  const content = '{"note":"ready","command":"","risk":"read-only"}';
  const responseBody = { models: [{ name: 'm', digest: '0' }], message: { content }, done: true };
  request.resume().on('end', () => response.end(`${JSON.stringify(responseBody)}\n`));
});
await once(modelServer.listen(0, '127.0.0.1'), 'listening');
const { port } = modelServer.address() as AddressInfo;

function createHome(scale: number): string {
  let head = GENESIS_CHECKPOINT;
  const profileIndexes = Array.from({ length: Math.ceil(scale / 10) }, (_, index) => index);
  const files = {
    'settings.yaml': 'model: m',
    'connections.yaml': `connections:\n  near: {type: telnet, host: 127.0.0.1, port: ${port}}\n${generateLines(scale, (n) => `  web-${n}:\n    host: web-${n}.example.com\n    user: deploy\n    group: g0`)}`,
    'groups.yaml': `groups:\n${generateLines(scale / 10, (n) => `  g${n}: {hosts: ["db-${n}-*"], safetyProfile: p${n}}`)}`,
    ...Object.fromEntries(
      profileIndexes.map((n) => [`profiles/safety/p${n}.yaml`, `version: 1\ndeny: [{pattern: 'rm .*${n}'}]`]),
    ),
    ...Object.fromEntries(
      profileIndexes.map((n) => [
        `runbooks/r${n}.md`,
        `# R\n${generateLines(10, (step) => `## ${step}\n\`\`\`sh\ndf -h\n\`\`\``)}`,
      ]),
    ),
    ssh: generateLines(scale, (n) => `Host alias-${n}\n  HostName 127.0.0.1`),
    log: generateLines(
      scale * 100,
      (n) => `12:00:01 web-01 app[${n}]: GET /cart/${n} 200 ${n % 50 ? 'user=ana' : `password=pw${n}x`}`,
    ),
    script: generateLines(scale, (n) => `grep -c error /var/log/app-${n}.log`),
    jsonl: generateLines(scale * 10, (n) => JSON.stringify({ command: `kubectl -n shop delete pod web-${n}` })),
    'audit.jsonl': generateLines(scale * 100, (n) => {
      const line = serializeHashedEntry(stampEvent(createApprovalEvent(Math.floor(n / 10))), head);
      head = parseChainLink(line) ?? GENESIS_CHECKPOINT;
      return line;
    }),
  };
  const home = mkdtempSync(join(tmpdir(), 'op-bench-'));
  for (const [name, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text, { mode: 0o600 });
  }
  return home;
}

// Ordered so that each command succeeds. Interactive commands and servers have their own benchmarks.
const COMMANDS = `--help
tmux
completion bash
complete -- connect web
doctor
runbook
ask why <log
redact log
check -- 'kubectl delete ns shop'
check --file script
check --jsonl <jsonl
connection list
connection show web-0
connection test near
connection add new new.example.com
connection edit new --port 2222
connection remove new
profile list
profile show --connection web-0
profile validate
profile test
profile schema settings
profile new mine --kind data
provider list
provider models
provider test
provider add gpu --type vllm
provider use ollama m
provider remove gpu
provider clear
audit list
audit show 100
audit export --format csv
audit verify
audit head
audit report
mcp enable
mcp status
mcp </dev/null
mcp config codex
mcp token create laptop
mcp token list
mcp token revoke laptop
mcp disable
connection import -F ssh`.split('\n');

function measureCpuMs(commandLine: string, home: string): Promise<number> {
  const env = { PATH: process.env.PATH, HOME: home, OPSPILOT_HOME: home, OLLAMA_HOST: `127.0.0.1:${port}` };
  const script = `TIMEFORMAT='%U %S'; time "$0" ${commandLine} >/dev/null`;
  return new Promise((onResolve, onReject) =>
    execFile('bash', ['--norc', '-c', script, process.execPath], { cwd: home, env }, (error, _, times) => {
      const [user = 0, system = 0] = times.trim().split(/\s/).slice(-2).map(Number);
      return error ? onReject(error) : onResolve(Math.round((user + system) * 1000));
    }),
  );
}

// The first pass only fills the code caches.
const homes = [SCALES.small, SCALES.small, SCALES.large].map(createHome);
try {
  const rows: Record<string, object> = {};
  for (const commandLine of ['node', ...COMMANDS]) {
    const nodeArgs = commandLine === 'node' ? '-e 0' : `'${resolve('bin/opspilot')}' ${commandLine}`;
    const times: number[] = [];
    for (const home of homes) times.push(await measureCpuMs(nodeArgs, home));
    rows[commandLine] = { 'small, ms': times[1], 'large, ms': times[2] };
  }
  console.table(rows);
} finally {
  modelServer.close();
  for (const home of homes) rmSync(home, { recursive: true });
}
