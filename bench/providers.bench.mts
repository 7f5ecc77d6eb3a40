// Measures the provider worker's memory and main-thread cost, and the latency that a warm-up saves.
// Needs Ollama at OLLAMA_HOST with a trained model: npm run bench -- providers MODEL
import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../src/config/config.ts';
import { parseOllamaHost } from '../src/providers/address.ts';
import { openProvider } from '../src/providers/open-provider.ts';
import type { ChatMessage } from '../src/providers/provider.ts';

const ROUNDS = 5;
const model = process.argv[2];
if (!model) {
  console.log('Not run: name an installed model, as in `npm run bench -- providers MODEL`.');
  process.exit();
}

const config = { directory: '.', system: {}, settings: { provider: 'ollama', providers: {} } } as Config;
const provider = openProvider(config, 'ollama', resolve('dist'));
const getMedian = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1] ?? 0;
const getResidentMiB = () => process.memoryUsage.rss() / 2 ** 20;

/** Milliseconds for which `work` keeps this thread busy. */
async function measureBusyMs(work: () => Promise<unknown>): Promise<number> {
  const before = performance.eventLoopUtilization();
  await work();
  return performance.eventLoopUtilization(before).active;
}

/** Starts with a random id, so that no cached prompt is a prefix of the result. */
function createUniqueContext(): ChatMessage[] {
  const lines = Array.from(
    { length: 25 },
    (_, n) => `Jan 2 10:00:${n} web nginx[${900 + n}]: bind() to :80 failed (98)`,
  );
  return [{ role: 'system', content: `${randomUUID()}\n${lines.join('\n')}` }] as ChatMessage[];
}

async function measureFirstWordMs(model: string, messages: ChatMessage[]): Promise<number> {
  const abortController = new AbortController();
  const start = performance.now();
  const question = { role: 'user', content: 'Why did nginx fail to start?' } as ChatMessage;
  await provider
    .streamChat(
      { model, messages: [...messages, question], expectLocal: true },
      { onText: () => abortController.abort() },
      abortController.signal,
    )
    .catch((error) => abortController.signal.aborted || Promise.reject(error));
  return performance.now() - start;
}

await sleep(500);
const idleMiB = getResidentMiB();
const listBusyMs = await measureBusyMs(() => provider.listModels());
const activeMiB = getResidentMiB();
await sleep(3000);
console.log(
  `Resident memory: +${(activeMiB - idleMiB).toFixed(0)} MiB with the worker, +${(getResidentMiB() - idleMiB).toFixed(0)} MiB once it ends`,
);
const fetchBusyMs = await measureBusyMs(async () =>
  (await fetch(`${parseOllamaHost(process.env.OLLAMA_HOST)}/api/tags`)).json(),
);
console.log(
  `Main thread busy in a first listing: ${listBusyMs.toFixed(1)} ms, against ${fetchBusyMs.toFixed(1)} ms for fetch()`,
);

await measureFirstWordMs(model, []);
const times = { cold: [] as number[], warm: [] as number[] };
for (let round = 0; round < ROUNDS; round++) {
  times.cold.push(await measureFirstWordMs(model, createUniqueContext()));
  const messages = createUniqueContext();
  await provider.preloadModel?.({ model, messages, expectLocal: true }, new AbortController().signal);
  times.warm.push(await measureFirstWordMs(model, messages));
}
const [coldMs, warmMs] = [getMedian(times.cold), getMedian(times.warm)];
console.log(
  `First word, model loaded: ${warmMs.toFixed(0)} ms after a warm-up, ${coldMs.toFixed(0)} ms without (${(warmMs / coldMs).toFixed(2)}x)`,
);
provider.close();
