// Measures the time to a local model's first word, through the built terminal program.
// Needs Ollama at OLLAMA_HOST with a trained model: npm run bench -- answers MODEL [first|short|long|share]…
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { parsePartialNote } from '../src/agent/reply.ts';
import { formatChatLine, postChat, readStreamParts, startHarness } from './incidents/harness.mts';
import { waitUntil } from './incidents/pty-driver.mts';

const [model, ...selectedCases] = process.argv.slice(2);
const isSelected = (part: string) => selectedCases.length === 0 || selectedCases.includes(part);
const LATENCY_CASES = ['first', 'short', 'long'];
if (!model) {
  console.log('Not run: name an installed model, as in `npm run bench -- answers MODEL`.');
  process.exit();
}

const QUESTION = 'why did the deploy fail?';
const TYPING_MS = 5000;
const REPLY_TIMEOUT_SECONDS = 600;
const OVERHEAD_STEP_COUNT = 11;

let seed = 1;
function pickWord(words: string): string {
  seed = (seed * 48271) % 2147483647;
  return words.split(' ')[seed % words.split(' ').length];
}
/** Generates `count` lines that are too varied to collapse, which is the worst case for opspilot. */
const generateLogLines = (count: number) =>
  Array.from({ length: count }, (_, n) => {
    const time = `10:${10 + (n >> 5)}:${10 + (n % 32)}`;
    const verb = pickWord('fetched built linked copied checked started stopped loaded');
    return `${time} ${pickWord('api web worker cache queue')} ${verb} ${pickWord('orders users billing search mail images')}/${pickWord('main index config schema routes store')} for ${pickWord('blue green canary stable')}`;
  });
const FAILURE_LOG = [...generateLogLines(199), 'error: bind() to 0.0.0.0:8080 failed (98: Address already in use)'];
const STEPS = [
  ['cat status', generateLogLines(20)],
  ['cat journal', generateLogLines(200)],
] as const;
const FILES = {
  deploy: FAILURE_LOG.join('\n').concat('\n'),
  ...Object.fromEntries(STEPS.map(([command, lines]) => [command.slice(4), lines.join('\n').concat('\n')])),
};

function reportResult(label: string, measurement: string, isTargetMet: boolean, target: string): void {
  console.log(`${label.padEnd(36)}${measurement} (target ${target}${isTargetMet ? '' : ': MISSED'})`);
  if (!isTargetMet) process.exitCode = 1;
}

async function measureFirstWordMs(body: object, containsWord = (raw: string) => /\w/.test(raw)): Promise<number> {
  const start = performance.now();
  const abortController = new AbortController();
  let raw = '';
  for await (const part of readStreamParts(await postChat(body, abortController.signal))) {
    if (part.error) throw new Error(part.error);
    raw += part.message.content;
    if (containsWord(raw)) break;
  }
  abortController.abort();
  return performance.now() - start;
}

const buildPlainRequest = (content: string, options: object) => ({
  model,
  messages: [{ role: 'user', content }],
  think: false,
  options,
});

/** The model processes every request and starts its note. A marker replaces its first word; the rest is scripted. */
async function measureReplyLatency(): Promise<void> {
  const requests = [];
  const { terminal, close } = await startHarness(model, FILES, async (body, response) => {
    const requestCount = requests.push(body);
    await measureFirstWordMs(body, (raw) => /\w/.test(parsePartialNote(raw)));
    response.write(formatChatLine(`{"note": "Word${requestCount}`));
    await sleep(500);
    response.end(
      formatChatLine(` and so on.", "command": "${STEPS[requestCount - 1]?.[0] ?? ''}", "risk": "read-only"}`, true),
    );
  });
  const opspilotTimesMs: number[] = [];
  const timeKeyPress = async (key: string) => {
    const start = performance.now();
    terminal.type(key);
    if (!(await waitUntil(() => terminal.screen.includes(`Word${opspilotTimesMs.length + 1}`), REPLY_TIMEOUT_SECONDS)))
      throw new Error(terminal.screen);
    opspilotTimesMs.push(performance.now() - start);
  };
  // Both opspilot and the baseline start with the model loaded and no reusable prefix in its cache.
  const evictPromptCache = () => measureFirstWordMs(buildPlainRequest(randomUUID(), { num_ctx: 8192, num_predict: 2 }));
  try {
    await evictPromptCache();
    await terminal.runCommand('cat deploy; false');
    await terminal.pressLeaderKey('a');
    for (const letter of QUESTION) await sleep(TYPING_MS / QUESTION.length).then(() => terminal.type(letter));
    await timeKeyPress('\r');
    while (opspilotTimesMs.length <= STEPS.length) {
      await terminal.waitForCard();
      await terminal.pressLeaderKey('');
      await timeKeyPress('y');
    }
  } finally {
    await close();
  }
  const { options } = requests[0];
  await evictPromptCache();
  let screen = FAILURE_LOG;
  for (const [index, [command, lines]] of [['', []] as const, ...STEPS].entries()) {
    screen = [...screen, ...(command ? [`$ ${command}`] : []), ...lines].slice(-200);
    if (!isSelected(LATENCY_CASES[index])) continue;
    const baselineMs = await measureFirstWordMs(buildPlainRequest(`${screen.join('\n')}\n\n${QUESTION}`, options));
    const ratio = opspilotTimesMs[index] / baselineMs;
    const measurement = `${(opspilotTimesMs[index] / 1000).toFixed(1)} s against ${(baselineMs / 1000).toFixed(1)} s: ${ratio.toFixed(2)}x`;
    reportResult(
      command ? `Follow-up, ${lines.length} new lines` : 'First question',
      measurement,
      ratio <= 0.5,
      '0.5x',
    );
  }
  if (!isSelected('first')) return;
  const tokenCountResponse = await postChat({ ...requests[0], stream: false, options: { ...options, num_predict: 1 } });
  const tokens = (await tokenCountResponse.json()).prompt_eval_count;
  reportResult('First request', `${tokens} tokens`, tokens < 1500, 'under 1500');
}

/** Measures the delay from the end of a command, which prints a timestamp, to the next request. Uses no model. */
async function measureStepOverhead(scrollback: number): Promise<void> {
  const timesMs: number[] = [];
  let step = 0;
  const outputs = Array.from({ length: OVERHEAD_STEP_COUNT }, (_, n) => [
    `out${n}`,
    `${generateLogLines(199).join('\n')}\n`,
  ]);
  const { terminal, close } = await startHarness(model, Object.fromEntries(outputs), (body, response) => {
    const endTimestamp = /^ended ([\d.]+)$/m.exec(body.messages.at(-1).content)?.[1];
    if (endTimestamp) timesMs.push(performance.timeOrigin + performance.now() - Number(endTimestamp) * 1000);
    const command = step < OVERHEAD_STEP_COUNT ? `cat out${step++}; date '+ended %s.%N'` : '';
    setTimeout(
      () => response.end(formatChatLine(JSON.stringify({ note: 'Next.', command, risk: 'read-only' }), true)),
      300,
    );
  });
  try {
    await terminal.runCommand(`seq ${scrollback}`);
    await terminal.pressLeaderKey('e');
    await terminal.waitForCard();
    await terminal.pressLeaderKey('Y');
    if (!(await waitUntil(() => timesMs.length === OVERHEAD_STEP_COUNT, 60))) throw new Error(terminal.screen);
  } finally {
    await close();
  }
  timesMs.sort((a, b) => a - b);
  const median = timesMs[OVERHEAD_STEP_COUNT >> 1];
  const measurement = `median ${median.toFixed(1)} ms, from ${timesMs[0].toFixed(1)} to ${timesMs.at(-1).toFixed(1)}`;
  reportResult(`Own share after ${scrollback} lines`, measurement, median < 20, 'under 20 ms');
}

if (LATENCY_CASES.some(isSelected)) await measureReplyLatency();
if (isSelected('share')) for (const scrollback of [1, 100_000]) await measureStepOverhead(scrollback);
