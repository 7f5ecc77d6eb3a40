// The interface through which the MCP server uses the terminal program. No member can approve a proposal or return
// unredacted text.
import type { AuditLog } from '../audit/log.ts';
import type { OutputHandle, PolicyLabel } from '../context/handles.ts';
import type { OutputCollector } from '../context/output-collector.ts';
import type { RedactingTextStore } from '../context/redacting-text-store.ts';
import type { FileReadAction } from '../gate/actions/file-read.ts';
import type { ApprovalGate } from '../gate/approval-gate.ts';
import type { Proposal, ProposalResult } from '../gate/proposal.ts';
import type { ProposalRequest } from '../gate/proposal-request.ts';
import type { AnalysisContext } from '../tiers/assessment.ts';

export type ProposeCallback = (
  request: Omit<ProposalRequest, 'proposer' | 'signal'> & { fileRead?: FileReadAction },
) => Promise<ProposalResult>;

/** The MCP client that requests a file read. */
export interface FileReadClient extends Pick<FileReadAction, 'connectionSignal'> {
  readonly propose: ProposeCallback;
}

export type SharedSessionState = 'starting' | 'prompt' | 'typing' | 'running' | 'unknown' | 'closed';

export interface SharedSession {
  readonly id: number;
  readonly label: string;
  readonly context: OutputCollector;
  readonly gate: Pick<ApprovalGate, 'submitProposal' | 'execution' | 'isCoveredByDirectoryGrant'>;
  getState(): SharedSessionState;
  /** Whether this session's tab is the active tab. */
  isActiveTab(): boolean;
  /** Returns the proposal that the gate would create for `request`, without submitting it. */
  previewProposal(request: ProposalRequest): Proposal;
  getAnalysisContext(): AnalysisContext;
  /** On failure, throws an error whose message does not contain `path`. */
  readFile(path: string, client: FileReadClient): Promise<OutputHandle | ProposalResult>;
  /** Prompts the user to preview and share quarantined output that a client requested. */
  requestShare(outputHandle: OutputHandle): void;
}

export interface SharedConnection {
  readonly name: string;
  readonly type: string;
  readonly description: string | undefined;
  readonly hostnames: readonly string[];
  readonly policyLabel: PolicyLabel;
}

export interface McpBackend {
  readonly audit: AuditLog;
  /** Redacts text that belongs to no session. */
  readonly textStore: RedactingTextStore;
  /** Reloads the configuration files if they have changed. */
  reloadConfig(): Promise<void>;
  isEnabled(): boolean;
  /** Returns the `performance.now()` timestamp of the user's last key press. */
  getLastKeyTime(): number;
  listSessions(): SharedSession[];
  /** Returns the connections marked as shared with MCP clients, or undefined if `mcp.connections` is off. */
  listConnections(): SharedConnection[] | undefined;
  /** Opens `connectionName` in a background tab, without moving keyboard focus. */
  openSession(connectionName: string, clientName: string): Promise<SharedSession>;
  notifyClientsChanged(): void;
  reportError(error: unknown): void;
}
