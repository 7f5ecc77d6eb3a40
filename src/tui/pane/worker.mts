import { getPriority, setPriority } from 'node:os';
import { parentPort } from 'node:worker_threads';
import { renderFrame } from './render-frame.tsx';
import type { ViewSnapshot } from './snapshot.ts';

// On Linux, priority is per thread, so lowering it lets key echo preempt frame layout.
if (process.platform === 'linux') setPriority(Math.min(getPriority() + 5, 19));

parentPort?.on('message', (snapshot: ViewSnapshot) => parentPort?.postMessage(renderFrame(snapshot)));
