import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { RenderedFrame, ViewSnapshot } from './snapshot.ts';

/** Minimum interval between frames of streaming text. Each frame takes CPU time from a local model. */
const STREAMING_FRAME_INTERVAL_MS = 100;
const RESTART_DELAY_MS = 500;
/** A worker that has not responded within this time is terminated. */
const RENDER_TIMEOUT_MS = 10_000;

/**
 * Runs Ink in a worker, with at most one snapshot in flight. A crashed worker is restarted without affecting the shell.
 */
export class PaneWorkerClient {
  readonly #buildSnapshot: (crashCount: number) => ViewSnapshot;
  readonly #onFrame: (frame: RenderedFrame | undefined) => void;
  #worker: Worker | undefined;
  #renderTimeout: NodeJS.Timeout | undefined;
  #sendTimer: NodeJS.Timeout | undefined;
  #requestedPriority: 'none' | 'throttled' | 'immediate' = 'none';
  #sentAt = 0;
  #crashCount = 0;

  /** `onFrame` receives undefined when the worker exits. `buildSnapshot` receives the number of consecutive crashes. */
  constructor(
    buildSnapshot: (crashCount: number) => ViewSnapshot,
    onFrame: (frame: RenderedFrame | undefined) => void,
  ) {
    this.#buildSnapshot = buildSnapshot;
    this.#onFrame = onFrame;
  }

  startWorker(): void {
    // Capture the worker's stdout and stderr, so that they are not written to the screen.
    const worker = new Worker(join(__dirname, 'pane.mjs'), {
      stdout: true,
      stderr: true,
      resourceLimits: { maxYoungGenerationSizeMb: 2, maxOldGenerationSizeMb: 256 },
    });
    this.#worker = worker;
    worker.on('message', (frame: RenderedFrame) => {
      this.#clearRenderTimeout();
      this.#crashCount = 0;
      this.#onFrame(frame);
      this.#scheduleSnapshot();
    });
    worker.on('error', () => {});
    worker.on('exit', () => {
      this.#clearRenderTimeout();
      this.#worker = undefined;
      this.#onFrame(undefined);
      setTimeout(() => this.startWorker(), RESTART_DELAY_MS * 2 ** Math.min(this.#crashCount++, 5));
    });
    this.requestFrame(true);
  }

  #clearRenderTimeout(): void {
    clearTimeout(this.#renderTimeout);
    this.#renderTimeout = undefined;
  }

  /** `isUrgent` bypasses throttling, for a change caused by user input. */
  requestFrame(isUrgent: boolean): void {
    if (this.#requestedPriority === 'immediate' && this.#sendTimer) return;
    if (isUrgent || this.#requestedPriority === 'none') this.#requestedPriority = isUrgent ? 'immediate' : 'throttled';
    this.#scheduleSnapshot();
  }

  #scheduleSnapshot(): void {
    if (!this.#worker || this.#renderTimeout || this.#requestedPriority === 'none') return;
    clearTimeout(this.#sendTimer);
    const delayMs =
      this.#requestedPriority === 'immediate' ? 0 : this.#sentAt + STREAMING_FRAME_INTERVAL_MS - performance.now();
    this.#sendTimer = setTimeout(() => this.#sendSnapshot(), Math.max(delayMs, 0));
  }

  #sendSnapshot(): void {
    const worker = this.#worker;
    this.#sendTimer = undefined;
    if (!worker) return;
    this.#requestedPriority = 'none';
    this.#sentAt = performance.now();
    this.#renderTimeout = setTimeout(() => void worker.terminate(), RENDER_TIMEOUT_MS);
    worker.postMessage(this.#buildSnapshot(this.#crashCount));
  }
}
