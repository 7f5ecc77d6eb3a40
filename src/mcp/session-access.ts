// Controls what a client may read. Every client is treated as a remote destination, because its model usually is
// remote.
import { setImmediate } from 'node:timers/promises';
import type { MessageHandle, OutputHandle, PolicyLabel } from '../context/handles.ts';
import type { RedactingTextStore } from '../context/redacting-text-store.ts';
import { type Redacted, redacted } from '../redact/redacted.ts';
import type { McpToolName } from '../tiers/mcp-tool-names.ts';
import type { SharedSession, SharedSessionState } from './backend.ts';
import { ToolError, type ToolResult } from './ipc-protocol.ts';

const REMOTE_DESTINATION = { local: false };

/** Claude Code truncates a tool result at 25,000 tokens. */
export const OUTPUT_BUDGET_CHARACTERS = { file: 48_000, newest: 16_000, earlier: 2000 };

/** A hidden session and a nonexistent session produce the same error. */
export const createNoSuchSessionError = () => new ToolError(redacted`No such session. Call list_sessions.`);

const SESSION_STATE_LABELS: Record<SharedSessionState, Redacted> = {
  starting: redacted`starting`,
  prompt: redacted`at a prompt`,
  typing: redacted`at a prompt`,
  running: redacted`running a command`,
  unknown: redacted`waiting for the user to identify its prompt`,
  closed: redacted`disconnected`,
};

export const isVisibleToClient = (textStore: RedactingTextStore, ...policyLabels: PolicyLabel[]): boolean =>
  textStore.isDestinationAllowed(policyLabels, REMOTE_DESTINATION);

export const isToolEnabled = ({ policy }: PolicyLabel, tool: McpToolName): boolean =>
  !policy.safety.some(({ disabledTools }) => disabledTools.includes(tool));

export async function getMessageForClient(
  textStore: RedactingTextStore,
  messageHandle: MessageHandle,
): Promise<Redacted> {
  const message = await textStore.getRedactedMessage(messageHandle, REMOTE_DESTINATION);
  if (!message) throw createNoSuchSessionError();
  return message.text;
}

/** Redacts generated `text`, which may quote the session, under the session's current policy. */
export const redactForClient = ({ context }: SharedSession, text: string): Promise<Redacted> =>
  getMessageForClient(context.textStore, context.registerMessage(text));

export const getSessionStateLabel = (session: SharedSession): Redacted => SESSION_STATE_LABELS[session.getState()];

export async function describeSession(session: SharedSession, instanceId: number): Promise<ToolResult> {
  const environmentName = session.context.policy.environment?.name;
  return {
    sessionId: redacted`${instanceId}-${session.id}`,
    label: await redactForClient(session, session.label),
    target: await redactForClient(session, session.context.describeTarget()),
    environment: environmentName === undefined ? undefined : await redactForClient(session, environmentName),
    state: getSessionStateLabel(session),
    inFront: session.isActiveTab(),
  };
}

export function formatExitStatus(status: OutputHandle['status']): number | Redacted {
  if (status === 'running') return redacted`still running`;
  return status === 'unknown' ? redacted`unknown` : status;
}

export const QUARANTINED_RESULT: ToolResult = {
  quarantined: true,
  output: redacted`[This output is quarantined. Ask the user to preview and share it in opspilot, then call again.]`,
};

/** Redacts the outputs of one response, and records them so that their policy can be rechecked before it is sent. */
export class OutputDisclosure {
  readonly #disclosedOutputs: { textStore: RedactingTextStore; outputHandle: OutputHandle }[] = [];

  /** Returns `'quarantined'` if the user can share the output, or undefined if its policy hides it from clients. */
  async discloseOutput(session: SharedSession, outputHandle: OutputHandle, budgetCharacters: number) {
    const { textStore } = session.context;
    const output = await textStore.getRedactedOutput(outputHandle, REMOTE_DESTINATION, budgetCharacters);
    if (!isVisibleToClient(textStore, ...textStore.getPolicyLabels(outputHandle))) return undefined;
    if (outputHandle.quarantineReason) {
      session.requestShare(outputHandle);
      return 'quarantined';
    }
    if (output) this.#disclosedOutputs.push({ textStore, outputHandle });
    return output;
  }

  get isStillAllowed(): boolean {
    return this.#disclosedOutputs.every(
      ({ textStore, outputHandle }) =>
        !outputHandle.quarantineReason && isVisibleToClient(textStore, ...textStore.getPolicyLabels(outputHandle)),
    );
  }
}

/**
 * `peekOutput` returns a new handle on each poll, which cannot be shared. Quarantined output is therefore captured as a
 * stored output that the user can share.
 */
function peekRunningOutput({ context, gate }: SharedSession): OutputHandle | undefined {
  const runningOutput = context.peekOutput();
  if (!runningOutput?.quarantineReason) return runningOutput;
  const newestOutput = context.listRecentOutputs().at(-1);
  // The output of an approved command is not split, so that its proposer receives all of it.
  if (!gate.execution && !(newestOutput?.quarantineReason && newestOutput.status === 'running'))
    context.captureNewOutput();
  return undefined;
}

/** Silently omits output that is hidden from clients. Lists quarantined output without its command or exit status. */
export async function listRecentOutput(
  session: SharedSession,
  maxCount: number,
  disclosure: OutputDisclosure,
): Promise<ToolResult[]> {
  const { context } = session;
  const results: ToolResult[] = [];
  const runningOutput = peekRunningOutput(session);
  for (const outputHandle of [...context.listRecentOutputs(), ...(runningOutput ? [runningOutput] : [])].toReversed()) {
    if (results.length === maxCount) break;
    if (
      !context.textStore
        .getPolicyLabels(outputHandle)
        .every((policyLabel) => isToolEnabled(policyLabel, 'get_recent_output'))
    )
      continue;
    // Yield to the event loop: each short output is redacted in one time slice, and several in a row would delay key
    // echo.
    await setImmediate();
    const output = await disclosure.discloseOutput(
      session,
      outputHandle,
      results.length === 0 ? OUTPUT_BUDGET_CHARACTERS.newest : OUTPUT_BUDGET_CHARACTERS.earlier,
    );
    if (output === 'quarantined') results.unshift(QUARANTINED_RESULT);
    else if (output?.text || output?.title) {
      const exitStatus = outputHandle.kind === 'text' ? undefined : formatExitStatus(outputHandle.status);
      results.unshift({ command: output.title, output: output.text, exitStatus });
    }
  }
  return results;
}
