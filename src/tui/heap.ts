import { setFlagsFromString } from 'node:v8';

/**
 * By default, V8 responds to a high volume of short-lived strings by growing its young generation to 32 MiB, and its
 * old generation to four times the live size. One opspilot may run in every tmux pane, so low memory use matters more
 * than fewer collections.
 */
export function limitHeapGrowth(): void {
  const applyLimits = () => setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=25');
  applyLimits();
  // Initializing a worker's heap resets the growth factor for every thread.
  process.on('worker', (worker) => worker.once('online', applyLimits));
  // A code cache is only valid under the flags that it was saved with.
  process.prependListener('exit', () => setFlagsFromString('--semi-space-growth-factor=2 --heap-growing-percent=0'));
}
