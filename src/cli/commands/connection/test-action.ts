import { loadConfig } from '../../../config/config.ts';
import { getErrorMessage } from '../../../config/error.ts';
import { findConnection } from '../../../session/transports/open-connection.ts';
import { probeConnection } from '../../../session/transports/probe.ts';
import type { Transport } from '../../../session/transports/transport.ts';
import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import { printResult } from '../../output-format.ts';
import { captureRawKeys, isStdinTty } from './prompts.ts';

function attachTerminal(transport: Transport): void {
  transport.onExit(captureRawKeys((keys) => transport.write(keys)));
  transport.onData((text) => process.stderr.write(text));
}

export async function testConnection(name: string, options: { json?: boolean }): Promise<void> {
  const config = loadConfig();
  const { label, remote } = await findConnection(config, { name });
  const result = await probeConnection(config, label, remote, isStdinTty() ? attachTerminal : undefined).then(
    (detail) => ({ name: label, ok: true, detail }),
    (error) => ({ name: label, ok: false, detail: getErrorMessage(error) }),
  );
  const text = result.detail.startsWith(`${label}: `) ? result.detail : `${label}: ${result.detail}`;
  printResult(options, result, () => `${escapeNonPrintable(text)}\n`);
  if (!result.ok) process.exitCode = 1;
}
