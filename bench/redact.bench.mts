// npm run bench -- redact [MEGABYTES…|hostile]: the redactor beside secretlint's recommended preset, in CPU time.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { CREDENTIALS_ONLY_POLICY, getRedactionPolicy } from '../src/redact/policy.ts';
import { dataProfileSchema } from '../src/redact/profile.ts';
import { Redactor } from '../src/redact/redactor.ts';
import { CREDENTIAL_RULES } from '../src/redact/rules/index.ts';
import { generator } from '../test/redact/cases.ts';

const generateValue = generator(1);
const categories = { ipv4: 'always', ipv6: 'always', hostname: 'always', email: 'always', uuid: 'always' };
const ALL_CATEGORIES_POLICY = getRedactionPolicy([dataProfileSchema.parse({ version: 1, categories })], {
  local: false,
});
const MB = 1_000_000;
const CHUNK_LENGTH = 65_536;

const generateAddress = () =>
  `10.${Number(generateValue('digits1'))}.${Number(generateValue('digits2'))}.${Number(generateValue('digits2'))}`;
const LINE_GENERATORS = [
  () =>
    `${generateAddress()} - - [02/Jan/2027:10:14:07 +0000] "GET /api/orders/${generateValue('digits6')}?page=2 HTTP/1.1" 200 ${generateValue('digits4')} "https://shop.example.com/cart" "Mozilla/5.0 (X11; Linux x86_64)"`,
  () =>
    `Jan  2 10:14:07 web1 sshd[${generateValue('digits4')}]: Failed password for root from ${generateAddress()} port ${generateValue('digits5')} ssh2`,
  () =>
    `{"time":"2027-01-02T10:14:07Z","level":"info","msg":"request done","trace_id":"${generateValue('hex32')}","ms":${generateValue('digits2')}}`,
  () => `Jan  2 10:14:07 web1 systemd[1]: Started Session ${generateValue('digits3')} of User deploy.`,
  () =>
    `2027-01-02 10:14:07.311 UTC [${generateValue('digits4')}] LOG:  duration: 41.2 ms  statement: SELECT * FROM orders WHERE id = ${generateValue('digits6')}`,
  () =>
    `I0102 10:14:07.311204 1 controller.go:212] "Synced" pod="shop/web-${generateValue('lower9')}" uid="${generateValue('uuid')}"`,
  () => `\tat com.example.shop.OrderService.place(OrderService.java:${generateValue('digits3')})`,
];
const SECRET_GENERATORS = [
  () => `retrying postgres://app:${generateValue('alnum16')}@db1.example.com/shop`,
  () => `> Authorization: Bearer ${generateValue('jwt')}`,
  () => `cloning with ${generateValue('github')}`,
];

/** Seven kinds of log line in turn, and a new secret every 1,000 lines. */
function generateLog(size: number): string {
  const lines: string[] = [];
  for (let length = 0, n = 1; length < size; n++) {
    const line =
      n % 1000 === 0
        ? SECRET_GENERATORS[n % SECRET_GENERATORS.length]()
        : LINE_GENERATORS[n % LINE_GENERATORS.length]();
    lines.push(line);
    length += line.length + 1;
  }
  return `${lines.join('\n')}\n`;
}

async function measureCpuMs(work: () => unknown): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

function redactAsStream(text: string): void {
  const redaction = new Redactor().createStream(ALL_CATEGORIES_POLICY);
  for (let offset = 0; offset < text.length; offset += CHUNK_LENGTH)
    Buffer.from(redaction.write(text.slice(offset, offset + CHUNK_LENGTH)));
  redaction.end();
}

const RUN_TIMEOUT_MS = 30_000;
const USAGE_REPORTER_SCRIPT = `process.on('exit', () => require('node:fs').writeSync(3, JSON.stringify(process.resourceUsage())));`;

/** Runs a Node program to completion, discarding its output. Returns undefined after RUN_TIMEOUT_MS. */
function measureProcess(directory: string, ...args: string[]): { seconds: number; megabytes: number } | undefined {
  const run = spawnSync(process.execPath, ['--require', './usage.cjs', ...args], {
    cwd: directory,
    env: { OPSPILOT_HOME: directory },
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
    timeout: RUN_TIMEOUT_MS,
  });
  if (run.signal) return undefined;
  if (run.status === 2) throw new Error(`${args.join(' ')} failed`);
  const usage = JSON.parse(String(run.output[3]));
  return { seconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6, megabytes: usage.maxRSS / 1000 };
}

function compareWithSecretlint(size: number): void {
  const directory = mkdtempSync(join(tmpdir(), 'opspilot-bench-'));
  try {
    symlinkSync(resolve('node_modules'), join(directory, 'node_modules'));
    writeFileSync(join(directory, 'usage.cjs'), USAGE_REPORTER_SCRIPT);
    writeFileSync(
      join(directory, '.secretlintrc.json'),
      '{"rules":[{"id":"@secretlint/secretlint-rule-preset-recommend"}]}',
    );
    for (let writtenMb = 0; writtenMb < size; writtenMb++)
      writeFileSync(join(directory, 'app.log'), generateLog(MB), { flag: 'a' });
    const secretlint = resolve('node_modules/secretlint/bin/secretlint.js');
    const opspilotRun = measureProcess(directory, resolve('bin/opspilot'), 'redact', 'app.log');
    for (const [name, run] of Object.entries({
      'opspilot redact': opspilotRun,
      'secretlint, masking': measureProcess(directory, secretlint, '--format=mask-result', 'app.log'),
      'secretlint, listing only': measureProcess(directory, secretlint, 'app.log'),
    })) {
      const ratio = run && opspilotRun && (run.seconds / opspilotRun.seconds).toFixed(2);
      const result = run
        ? `${run.seconds.toFixed(2)} s (${ratio} of ours), ${run.megabytes.toFixed(0)} MB`
        : `stopped after ${RUN_TIMEOUT_MS / 1000} s`;
      console.log(`${size} MB, ${name}: ${result}`);
    }
  } finally {
    rmSync(directory, { recursive: true });
  }
}

async function measureThroughput(sizes: number[]): Promise<void> {
  const context = generateLog(64_000);
  for (const [name, policy] of Object.entries({
    default: CREDENTIALS_ONLY_POLICY,
    'all categories': ALL_CATEGORIES_POLICY,
  })) {
    const redactor = new Redactor();
    redactor.registerSecret(generateValue('alnum20'));
    const times = Array.from({ length: 101 }, () => {
      const start = performance.now();
      redactor.redactText(context, policy);
      return performance.now() - start;
    });
    console.log(
      `64 kB, ${name}: first ${times[0].toFixed(1)} ms, median ${times.sort((a, b) => a - b)[50].toFixed(1)} ms`,
    );
  }
  for (const size of sizes) compareWithSecretlint(size);
}

/** Times one long line that repeats a rule's keyword. The slowest at 50 kB are run again at 1 MB and 10 MB. */
async function measureAdversarialInput(): Promise<void> {
  const keywords = new Set(CREDENTIAL_RULES.flatMap((rule) => rule.keywords.slice(0, 2)));
  const units = [...keywords].flatMap((keyword) => [keyword, `${keyword}=`, ` ${keyword} "a`]).filter(Boolean);
  units.push(...'a A1+ a. 1. a: a@ \\ " * \x1b] \x1b[ ://a: password=) password=" [REDACTED:ipv4#1]'.split(' '), ' ');
  const measureUnit = (unit: string, size: number) =>
    measureCpuMs(() => redactAsStream(unit.repeat(size / unit.length)));
  const smallInputTimes: [string, number][] = [];
  for (const unit of units) smallInputTimes.push([unit, await measureUnit(unit, 50_000)]);
  for (const [unit] of smallInputTimes.sort((a, b) => b[1] - a[1]).slice(0, 4)) {
    const [oneMbMs, tenMbMs] = [await measureUnit(unit, MB), await measureUnit(unit, 10 * MB)];
    console.log(
      `${JSON.stringify(unit)}: 1 MB ${oneMbMs.toFixed(0)} ms, 10 MB ${tenMbMs.toFixed(0)} ms, ${(tenMbMs / oneMbMs).toFixed(1)} times`,
    );
    if (tenMbMs > 25 * oneMbMs) process.exitCode = 1;
  }
}

const args = process.argv.slice(2);
await (args[0] === 'hostile'
  ? measureAdversarialInput()
  : measureThroughput(args.length > 0 ? args.map(Number) : [20, 200]));
