import { once } from 'node:events';
import type { OutputCollector } from '../context/output-collector.ts';
import { createShellEnvironment } from '../destinations/environment.ts';
import type { ApprovalGate } from '../gate/approval-gate.ts';
import { isSecretParameterName } from '../redact/secret-names.ts';
import { isLikelyToken } from '../redact/values.ts';
import { matchRunbook } from '../runbooks/match.ts';
import { listJoinedWords } from '../runbooks/parameters.ts';
import type { Runbook } from '../runbooks/runbook.ts';
import { RunbookRunner } from '../runbooks/runner.ts';
import { formatPlainText, readRows } from '../session/emulator/buffer-text.ts';
import type { TerminalSession } from '../session/session.ts';
import { isShell } from '../session/target.ts';
import type { ShellName } from '../shell/quote.ts';
import type { ConversationTranscript } from './transcript.ts';

/** An error is near the end of what a command prints. */
const MAX_MATCHED_ROWS = 100;

interface RunbookDependencies {
  readonly context: OutputCollector;
  readonly gate: ApprovalGate;
  readonly transcript: ConversationTranscript;
  stopAgent(reason: string): void;
}

/** One tab's runbook, joined to its prompt and its transcript. */
export class RunbookController {
  /** Suggested parameter values, from the output that matched the runbook and from the output of its steps. */
  suggestedValues: ReadonlyMap<string, string> = new Map();
  readonly #session: TerminalSession;
  readonly #dependencies: RunbookDependencies;
  readonly #onChange: () => void;
  #runner: RunbookRunner | undefined;

  constructor(session: TerminalSession, dependencies: RunbookDependencies, onChange: () => void) {
    this.#session = session;
    this.#dependencies = dependencies;
    this.#onChange = onChange;
    dependencies.gate.on('settled', ({ type, proposal }) => {
      if (!this.activeRunner || type !== 'finished' || proposal.proposer.kind !== 'runbook') return;
      // A value from the original error takes precedence over one from a step's output.
      this.suggestedValues = new Map([
        ...matchRunbook(this.activeRunner.runbook, this.lastOutput).suggestedValues,
        ...this.suggestedValues,
      ]);
    });
  }

  get activeRunner(): RunbookRunner | undefined {
    return this.#runner?.state.type === 'over' ? undefined : this.#runner;
  }

  /** The last command and its output. It only chooses a runbook and is never sent, so AI need not be on. */
  get lastOutput(): string {
    const { emulator, commandHistory } = this.#session;
    const { activeBuffer, rows } = emulator;
    const block = commandHistory.lastCommand;
    if (!block?.endMarker || block.multiplexed)
      return formatPlainText(readRows(activeBuffer, activeBuffer.ybase, activeBuffer.ybase + rows));
    return `$ ${block.command}\n${commandHistory.readOutput(block, MAX_MATCHED_ROWS)}`;
  }

  async #waitForShellPrompt(signal: AbortSignal): Promise<ShellName> {
    for (;;) {
      const { state, target } = this.#session.shellTracker;
      if ((state === 'prompt' || state === 'typing') && target && isShell(target.kind)) return target.kind;
      await once(this.#session, 'state', { signal });
    }
  }

  /** `reason` says why this one was chosen. */
  startRunbook(runbook: Runbook, guesses: ReadonlyMap<string, string> = new Map(), reason = ''): void {
    const { gate, transcript } = this.#dependencies;
    this.activeRunner?.stop('another was started');
    this.#dependencies.stopAgent('a runbook was started');
    this.suggestedValues = guesses;
    transcript.addEntry({ kind: 'question', text: `runbook ${runbook.name}` });
    transcript.addNotice(`No model is involved, and nothing is sent. ${reason}`.trim());
    this.#runner = new RunbookRunner(runbook, gate, {
      waitForShellPrompt: (signal) => this.#waitForShellPrompt(signal),
      getEnvironment: () => {
        const { target, environment } = this.#session.shellTracker;
        const { origins } = this.#dependencies.context;
        return target && createShellEnvironment(target, environment, origins.isOwnShell(target));
      },
      onChange: this.#onChange,
      onNote: (text) => transcript.addEntry({ kind: 'note', text, fromFile: true }),
      onEnd(reason) {
        transcript.addNotice(reason ? `The runbook stopped: ${reason}.` : 'End of the runbook.');
        transcript.addChangeSummary();
      },
    });
    this.#runner.goToStep(0);
  }

  /** The value of a parameter such as <password> is masked from now on, in the audit log too. */
  setParameter(name: string, value: string): string | undefined {
    // The name <key> alone does not say whether its value is a credential.
    if (value && (isSecretParameterName(name) || (/key$/i.test(name) && isLikelyToken(value)))) {
      const joinedWords = listJoinedWords(this.activeRunner?.runbook.steps ?? [], name, value);
      for (const secret of [value, ...joinedWords]) this.#dependencies.context.textStore.registerTypedSecret(secret);
    }
    return this.activeRunner?.setParameter(name, value);
  }
}
