// npm run bench [-- NAME [ARGUMENT…]]: runs one bench/NAME.bench.mts, or all of them, one at a time.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';

const SUFFIX = '.bench.mts';
const benchmarkNames = readdirSync('bench').flatMap((file) =>
  file.endsWith(SUFFIX) ? [file.slice(0, -SUFFIX.length)] : [],
);
const [requestedName, ...args] = process.argv.slice(2);
if (requestedName && !benchmarkNames.includes(requestedName)) {
  console.error(`No benchmark is named ${requestedName}. Choose from: ${benchmarkNames.join(', ')}`);
  process.exit(2);
}
for (const name of requestedName ? [requestedName] : benchmarkNames) {
  console.log(`\n## ${name}\n`);
  if (spawnSync('tsx', [`bench/${name}${SUFFIX}`, ...args], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
