// npm run bench -- check: times one `opspilot check` against an empty script, a stream of commands, and oversized
// input.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const home = mkdtempSync(join(tmpdir(), 'op-bench-'));
writeFileSync(join(home, 'empty.cjs'), '');
const CHECK_ARGS = ['bin/opspilot', 'check', '--cwd', '/srv/app'];

const cpuReporterPath = join(home, 'clock.cjs');
writeFileSync(
  cpuReporterPath,
  `process.on('exit', () => { const t = process.cpuUsage(); console.error(t.user + t.system); });`,
);

/** Returns the lesser of elapsed time and total CPU time, because elapsed time includes scheduling delay under load. */
function measureRunMs(args: string[], input = '', expectedLineCount = 0): number {
  const start = performance.now();
  const env = { ...process.env, OPSPILOT_HOME: home };
  const result = spawnSync(process.execPath, ['-r', cpuReporterPath, ...args], {
    input,
    env,
    encoding: 'utf8',
    maxBuffer: 1 << 30,
  });
  const elapsedMs = performance.now() - start;
  if (result.status !== 0 || (expectedLineCount > 0 && result.stdout.split('\n').length !== expectedLineCount + 1))
    throw new Error(result.stderr);
  return Math.min(elapsedMs, Number(result.stderr) / 1000);
}

const getMedian = (times: number[]) => times.toSorted((a, b) => a - b)[times.length >> 1] ?? 0;
const toJsonLine = (command: string) => `${JSON.stringify({ command })}\n`;

function reportResult(label: string, isTargetMet: boolean): void {
  console.log(`${label}${isTargetMet ? '' : '  MISSED'}`);
  if (!isTargetMet) process.exitCode = 1;
}

const singleCheckArgs = [...CHECK_ARGS, '--', 'sudo journalctl -u nginx | tail -5 && kubectl delete pod api-0'];
const pairs = Array.from(
  { length: 21 },
  () => [measureRunMs([join(home, 'empty.cjs')]), measureRunMs(singleCheckArgs)] as const,
);
const [emptyScriptMs, singleCheckMs] = [
  getMedian(pairs.map(([time]) => time)),
  getMedian(pairs.map(([, time]) => time)),
];
reportResult(
  `one check: ${singleCheckMs.toFixed(0)} ms, ${(singleCheckMs / emptyScriptMs).toFixed(2)}x an empty script (goal 3x)`,
  singleCheckMs <= 3 * emptyScriptMs,
);

// Cycles through the examples of every rule table. The analyser caches nothing, so a repeat costs as much as a new
// command.
const commands = readdirSync('src/tiers/rules').flatMap((file) => {
  const examples = readFileSync(join('src/tiers/rules', file), 'utf8').matchAll(
    /^(?:read-only|low|high) (.*?)(?:`;)?$/gm,
  );
  return [...examples].map(([, command = '']) => toJsonLine(command.replace(/\\([\\$`])/g, '$1')));
});
for (const count of [20_000, 200_000]) {
  const input = Array.from({ length: count }, (_, index) => commands[index % commands.length]).join('');
  const rate = (count / getMedian([0, 1, 2].map(() => measureRunMs([...CHECK_ARGS, '--jsonl'], input, count)))) * 1000;
  const hasTarget = count === 200_000;
  reportResult(
    `--jsonl, ${count} commands: ${rate.toFixed(0)} a second, start included${hasTarget ? ' (goal 20000)' : ''}`,
    !hasTarget || rate >= 20_000,
  );
}

for (const [label, command] of Object.entries({
  'a 1 MB line': 'a '.repeat(500_000),
  '50,000 nested substitutions': '$('.repeat(50_000),
})) {
  const elapsedMs = getMedian([0, 1, 2].map(() => measureRunMs([...CHECK_ARGS, '--jsonl'], toJsonLine(command), 1)));
  console.log(`refusing ${label}: ${(elapsedMs / emptyScriptMs).toFixed(2)}x an empty script`);
}
rmSync(home, { recursive: true });
