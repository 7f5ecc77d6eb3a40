import { redacted } from '../redact/redacted.ts';
import type { McpToolName } from '../tiers/mcp-tool-names.ts';
import type { McpBackend, SharedSession } from './backend.ts';
import { checkCommand } from './check-command.ts';
import { describeConnection, listSharedConnections, resolveConnectionName } from './connection-tools.ts';
import { type McpClientInfo, ToolError, type ToolResponse, type ToolResult } from './ipc-protocol.ts';
import { PendingToolCall, type ToolCallOptions, type ToolCallTask } from './pending-tool-call.ts';
import {
  createNoSuchSessionError,
  describeSession,
  getSessionStateLabel,
  isToolEnabled,
  isVisibleToClient,
  listRecentOutput,
  OUTPUT_BUDGET_CHARACTERS,
  OutputDisclosure,
} from './session-access.ts';
import type { ToolCall } from './tools.ts';

/** Limit per client. The user reviews one card at a time, so a longer queue has no use. */
const MAX_PENDING_PROPOSALS = 5;
const MAX_RETAINED_CALLS = 50;

/** The state of one tool call while it is being handled. */
interface CallContext {
  readonly abortSignal: AbortSignal;
  /** Allows the scheduler to start the next call. */
  releaseSlot(): void;
  /** Every session that the response describes. */
  readonly sessions: SharedSession[];
  readonly disclosure: OutputDisclosure;
  /** The requested path or connection name, for the audit log. */
  auditSubject?: string;
}

/** One client's session with one opspilot instance: its tool calls, and the proposals that only it can poll. */
export class ClientSession {
  readonly client: McpClientInfo;
  readonly #backend: McpBackend;
  readonly #instanceId: number;
  readonly #pendingCalls = new Map<string, PendingToolCall>();
  /** Identifies this connection in directory grants, which end when it aborts. */
  #connectionController = new AbortController();
  #callCount = 0;

  constructor(backend: McpBackend, instanceId: number, client: McpClientInfo) {
    this.#backend = backend;
    this.#instanceId = instanceId;
    this.client = client;
  }

  /** Never throws. Writes `call` to the audit log, then checks the policy again, before it returns the response. */
  async handleCall(call: ToolCall, abortSignal: AbortSignal, releaseSlot: () => void): Promise<ToolResponse> {
    const backend = this.#backend;
    const callContext: CallContext = {
      abortSignal,
      releaseSlot,
      sessions: [],
      disclosure: new OutputDisclosure(),
    };
    const toErrorResponse = (error: unknown): ToolResponse => {
      if (error instanceof ToolError) return { refusal: error.text };
      backend.reportError(error);
      return { refusal: redacted`opspilot could not answer. The cause is on the user's screen.` };
    };
    const response = await this.#dispatchCall(call, callContext).then(
      (answer): ToolResponse => ({ answer }),
      toErrorResponse,
    );
    try {
      await this.#recordCall(call.tool, response, callContext);
      if (
        !backend.isEnabled() ||
        !callContext.sessions.every(({ context }) => isVisibleToClient(context.textStore, context.policyLabel))
      ) {
        throw createNoSuchSessionError();
      }
      if (!callContext.disclosure.isStillAllowed)
        throw new ToolError(redacted`The policy changed during the call. Call again.`);
      return response;
    } catch (error) {
      return toErrorResponse(error);
    }
  }

  #recordCall(
    tool: McpToolName,
    response: ToolResponse,
    { sessions, auditSubject, abortSignal }: CallContext,
  ): Promise<void> {
    const session = tool === 'list_sessions' ? undefined : sessions[0];
    const redactCredentials = (text: string) => (session?.context ?? this.#backend).textStore.redactCredentials(text);
    const status = 'refusal' in response ? `refused: ${response.refusal}` : (response.answer.status ?? 'answered');
    return this.#backend.audit.append({
      event: 'mcp-call',
      client: redactCredentials(this.client.name),
      tool: redactCredentials(tool),
      outcome: redactCredentials(
        `${abortSignal.aborted ? 'cancelled' : status}${auditSubject ? ` (${auditSubject})` : ''}`,
      ),
      session: session?.id,
    });
  }

  #listVisibleSessions(): SharedSession[] {
    return this.#backend
      .listSessions()
      .filter(({ context }) => isVisibleToClient(context.textStore, context.policyLabel));
  }

  #authorizeSession(session: SharedSession | undefined, tool: McpToolName, callContext: CallContext): SharedSession {
    if (!session) throw createNoSuchSessionError();
    callContext.sessions.push(session);
    if (isToolEnabled(session.context.policyLabel, tool)) return session;
    throw new ToolError(redacted`The profile of this session turns this tool off.`);
  }

  async #dispatchCall({ tool, input }: ToolCall, callContext: CallContext): Promise<ToolResult> {
    const backend = this.#backend;
    await backend.reloadConfig();
    if (!backend.isEnabled()) throw createNoSuchSessionError();
    // An aborted `get_proposal` call continues, because its cancellation must withdraw the proposal.
    if (callContext.abortSignal.aborted && tool !== 'get_proposal') throw new ToolError(redacted`Cancelled.`);
    const getAuthorizedSession = (sessionId: string) => {
      const session = this.#listVisibleSessions().find(({ id }) => `${this.#instanceId}-${id}` === sessionId);
      return this.#authorizeSession(session, tool, callContext);
    };
    switch (tool) {
      case 'list_sessions':
        callContext.sessions.push(
          ...this.#listVisibleSessions().filter(({ context }) => isToolEnabled(context.policyLabel, tool)),
        );
        return {
          sessions: await Promise.all(
            callContext.sessions.map((session) => describeSession(session, this.#instanceId)),
          ),
        };
      case 'get_recent_output': {
        const session = getAuthorizedSession(input.sessionId);
        return {
          state: getSessionStateLabel(session),
          commands: await listRecentOutput(session, input.commands, callContext.disclosure),
        };
      }
      case 'check_command':
        return checkCommand(getAuthorizedSession(input.sessionId), input.command, this.client.name);
      case 'propose_command': {
        const { sessionId, command, reason, risk, check, undo, waitSeconds } = input;
        const task: ToolCallTask = (propose) =>
          propose({ command, purpose: reason, risk, undo, check: check ? { command: check } : undefined });
        return this.#pollPendingCall(
          this.#startPendingCall(getAuthorizedSession(sessionId), task, {
            tool,
            command,
            budgetCharacters: OUTPUT_BUDGET_CHARACTERS.newest,
          }),
          waitSeconds,
          callContext,
        );
      }
      case 'read_file': {
        const session = getAuthorizedSession(input.sessionId);
        const task = this.#createFileReadTask(session, input.path, callContext);
        return this.#pollPendingCall(
          this.#startPendingCall(session, task, { tool, command: '', budgetCharacters: OUTPUT_BUDGET_CHARACTERS.file }),
          input.waitSeconds,
          callContext,
        );
      }
      case 'get_proposal': {
        const pendingCall = this.#pendingCalls.get(input.proposalId);
        const session = this.#listVisibleSessions().find(({ id }) => id === pendingCall?.session.id);
        if (!session || !pendingCall?.isVisible) throw new ToolError(redacted`No such proposal.`);
        this.#authorizeSession(session, tool, callContext);
        return this.#pollPendingCall(pendingCall, input.waitSeconds, callContext);
      }
      case 'list_connections':
        return {
          connections: await Promise.all(
            listSharedConnections(backend, tool).map((connection) => describeConnection(backend, connection)),
          ),
        };
      case 'open_session': {
        callContext.auditSubject = resolveConnectionName(backend, input.connection);
        const session = this.#authorizeSession(
          await backend.openSession(callContext.auditSubject, this.client.name),
          tool,
          callContext,
        );
        return describeSession(session, this.#instanceId);
      }
    }
  }

  #createFileReadTask(session: SharedSession, clientPath: string, callContext: CallContext): ToolCallTask {
    const { text: path, blocked } = session.context.textStore.restorePlaceholders(clientPath);
    callContext.auditSubject = path;
    if (blocked.length > 0)
      throw new ToolError(redacted`The path holds a placeholder for a credential, or for nothing.`);
    const connectionSignal = this.client.sessionless ? undefined : this.#connectionController.signal;
    return (propose) => session.readFile(path, { propose, connectionSignal });
  }

  #startPendingCall(
    session: SharedSession,
    task: ToolCallTask,
    options: Omit<ToolCallOptions, 'clientName' | 'assertCanPropose'>,
  ): PendingToolCall {
    const assertCanPropose = (runsCommand: boolean) => {
      if (runsCommand && this.client.readOnly)
        throw new ToolError(redacted`This needs a command, and this client is read-only.`);
      if (
        [...this.#pendingCalls.values()].filter(({ hasProposed, result }) => hasProposed && !result).length <
        MAX_PENDING_PROPOSALS
      )
        return;
      throw new ToolError(redacted`${MAX_PENDING_PROPOSALS} of your proposals are pending already. Wait for them.`);
    };
    const id = redacted`${this.#instanceId}-${session.id}-${++this.#callCount}`;
    const pendingCall = new PendingToolCall(
      id,
      session,
      { ...options, clientName: this.client.name, assertCanPropose },
      task,
    );
    this.#pendingCalls.set(id, pendingCall);
    const oldestCompleted =
      this.#pendingCalls.size > MAX_RETAINED_CALLS && [...this.#pendingCalls].find(([, { result }]) => result);
    if (oldestCompleted) this.#pendingCalls.delete(oldestCompleted[0]);
    return pendingCall;
  }

  async #pollPendingCall(
    pendingCall: PendingToolCall,
    waitSeconds: number,
    callContext: CallContext,
  ): Promise<ToolResult> {
    void pendingCall.proposalSubmitted.then(callContext.releaseSlot);
    await pendingCall.waitForResult(waitSeconds, callContext.abortSignal);
    if (pendingCall.hasProposed) await this.#backend.reloadConfig();
    else this.#pendingCalls.delete(pendingCall.id);
    if (!pendingCall.isVisible) throw createNoSuchSessionError();
    return {
      proposalId: pendingCall.hasProposed ? pendingCall.id : undefined,
      ...(await pendingCall.buildResult(callContext.disclosure)),
    };
  }

  /** Withdraws the client's proposals, and ends its directory grants. */
  withdrawAll(): void {
    this.#connectionController.abort();
    this.#connectionController = new AbortController();
    for (const pendingCall of this.#pendingCalls.values()) pendingCall.withdrawProposal();
  }
}
