// writer DIRECTORY NAME COUNT [--rotate BYTES] [--padding BYTES] [--fill FILE] [--forward TO] [--require TO]
// Appends approvals, and prints the id of each that is acknowledged.
import { appendFileSync, writeSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { ChainWriter } from '../../src/audit/chain-writer.ts';
import { openAuditLog } from '../../src/audit/log.ts';
import { createApprovalEvent, stampEvent } from './events.ts';

const optionNames = ['rotate', 'padding', 'fill', 'forward', 'require'];
const options = Object.fromEntries(optionNames.map((name) => [name, { type: 'string' }]));
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [directory, name, count] = positionals;

const config = { settings: { audit: { forward: values.forward ?? 'off' } }, system: { auditForward: values.require } };
const log = openAuditLog(config, directory);
const chainWriter = new ChainWriter(directory, Number(values.rotate));

/** Consumes all free space, as an unbounded log would. */
function fillDisk() {
  try {
    for (;;) appendFileSync(values.fill, Buffer.alloc(1 << 16));
  } catch (error) {
    if (error.code !== 'ENOSPC') throw error;
  }
}

async function main() {
  for (let index = 0; index < Number(count); index++) {
    if (values.fill) fillDisk();
    const event = createApprovalEvent(`${name}-${index}`, { reason: 'x'.repeat(Number(values.padding ?? 0)) });
    await (values.rotate ? chainWriter.appendEntry(stampEvent(event)) : log.append(event));
    writeSync(1, `${event.proposal}\n`);
  }
}

main()
  .catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  })
  .finally(() => log.close());
