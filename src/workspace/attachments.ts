import { basename } from 'node:path';
import type { Config } from '../config/config.ts';
import type { OutputHandle } from '../context/handles.ts';
import { describeQuarantine } from '../context/quarantine-reason.ts';
import type { ProposalResult } from '../gate/proposal.ts';
import type { Tab } from './tab.ts';
import type { TabController } from './tab-controller.ts';
import { readFileForUser } from './target-file.ts';

/** Returns the output of the command that printed a file. Throws if that output is not the file, or cannot be sent. */
function getFileOutput(result: ProposalResult): OutputHandle {
  if (result.type === 'denied') throw new Error(`The command that reads it is denied: ${result.denialReason}.`);
  if (result.type !== 'finished') throw new Error(`The command that reads it did not run (${result.type}).`);
  const { output, modified, status } = result;
  if (modified) throw new Error('You modified the command, so its output is treated like that of any other command.');
  if (!output) throw new Error('The output of the command that reads it was not captured.');
  if (output.kind === 'screen')
    throw new Error('Inside a multiplexer only the screen can be read, not the whole file.');
  if (output.quarantineReason) throw new Error(describeQuarantine(output));
  if (status !== 0) throw new Error(`The command that reads it did not succeed (exit status: ${status}).`);
  return output;
}

/** Attaches a file to the next question. Throws the reason if it cannot. */
export async function attachFile(tab: Tab, config: Config, written: string): Promise<void> {
  const { gate, agent, transcript, context } = tab.controller as TabController;
  const file = await readFileForUser(tab, config, written, (request) =>
    gate.submitProposal({ ...request, proposer: { kind: 'attachment', name: basename(written) } }),
  );
  const output = 'outcome' in file ? getFileOutput(file.outcome) : file.printed;
  // The question may be asked on another host.
  const label = context.textStore.storeMessage(
    `on host ${file.target.host}, file ${file.path}:`,
    context.textStore.getPolicyLabels(output),
  );
  const { commandHistory } = tab.session;
  const { lastCommand } = commandHistory;
  agent.attachOutput(output, {
    label,
    hasLaterCommand: () => commandHistory.lastCommand !== lastCommand,
    showWarning: (message) => transcript.addNotice(`The attached file ${written} ${message}`),
  });
  transcript.addNotice(`Attached ${written}. It goes with your next question, redacted, and shortened if it is long.`);
}
