// Work that may take long is a generator that yields between small steps, so that it can be run at once or in slices.
import { setImmediate } from 'node:timers/promises';

export type IncrementalTask<T = void> = Generator<void, T>;

/** Short enough that a key typed meanwhile is echoed with no delay to notice. */
const TIME_SLICE_MS = 1;

export function runSync<T>(steps: IncrementalTask<T>): T {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

export async function runTimeSliced<T>(steps: IncrementalTask<T>): Promise<T> {
  for (;;) {
    for (const until = performance.now() + TIME_SLICE_MS; performance.now() < until; ) {
      const step = steps.next();
      if (step.done) return step.value;
    }
    await setImmediate();
  }
}
