// A proposal to send a file that opspilot reads itself. Nothing here writes to a shell.
import { once } from 'node:events';
import { getErrorMessage } from '../../config/error.ts';
import type { OutputHandle } from '../../context/handles.ts';
import type { SessionTarget } from '../../session/target.ts';
import { quoteWord } from '../../shell/quote.ts';
import { assessCommand } from '../../tiers/assess.ts';
import type { AnalysisContext, Assessment } from '../../tiers/assessment.ts';
import type { DirectoryScope } from '../approval/directory-scope.ts';
import { type ApprovalSet, type GateDependencies, ProposalExecution } from '../execution/proposal-execution.ts';
import { type Proposal, transitionProposal } from '../proposal.ts';
import type { ProposalRequest, SessionSnapshot } from '../proposal-request.ts';
import type { AuditDetails } from '../session-audit-logger.ts';
import { buildSessionAnalysisContext } from './analysis-context.ts';
import { prepareProposal } from './proposal-preparation.ts';

export interface FileReadAction {
  /** The shell whose file system `realPath` belongs to. */
  readonly target: SessionTarget;
  readonly requestedPath: string;
  /** Absolute, with links resolved as far as the path exists. */
  readonly realPath: string;
  /** Why the read is known to fail. The client learns it only after approval, so that it cannot probe for files. */
  readonly knownError?: string;
  /** No directory grant covers it: the file has other hard links, or resolving it tests paths outside its directory. */
  readonly needsCard: boolean;
  /** What the grant key would allow. Absent if the path could not be resolved. */
  readonly scope?: DirectoryScope;
  /** Identifies the client's connection, and aborts when that ends. Absent if its transport has no sessions. */
  readonly connectionSignal?: AbortSignal;
  /** Resolves to undefined if the read fails. */
  readFile(): Promise<OutputHandle | undefined>;
}

export type FileReadProposalRequest = ProposalRequest & { readonly fileRead: FileReadAction };
export type FileReadProposal = Proposal & { readonly fileRead: FileReadAction };

export const isFileRead = <T extends ProposalRequest | Proposal>(
  item: T,
): item is T & { readonly fileRead: FileReadAction } => 'fileRead' in item;

/** Unlike `isSameTarget`, it ignores the working directory, which does not affect an absolute path. */
export function isSameShell(a: SessionTarget | undefined, b: SessionTarget): boolean {
  return (['session', 'shell', 'user', 'host'] as const).every((key) => a?.[key] === b[key]);
}

/** Assesses `cat path` under the profiles. No shell runs it, so aliases and functions do not apply. */
export function assessFileRead(path: string, analysisContext: AnalysisContext): Assessment {
  const withoutDefinitions = { ...analysisContext, aliases: undefined, globalAliases: undefined, functions: undefined };
  return { ...assessCommand(`cat ${quoteWord(path, analysisContext.shell ?? 'sh')}`, withoutDefinitions), marks: [] };
}

export function prepareFileReadProposal(
  request: FileReadProposalRequest,
  sessionSnapshot: SessionSnapshot,
  dependencies: GateDependencies,
): FileReadProposal {
  const { session, collector } = dependencies;
  const { command, fileRead } = request;
  const assessment = assessFileRead(
    fileRead.realPath,
    buildSessionAnalysisContext(session, collector, sessionSnapshot.target),
  );
  const isOtherShell = sessionSnapshot.target !== undefined && !isSameShell(sessionSnapshot.target, fileRead.target);
  const detail = isOtherShell
    ? 'the session has left the shell for which the file was requested'
    : (collector.policy.problem ?? assessment.denial);
  // The review of a no-op supplies the fields that only a shell command uses.
  return {
    ...prepareProposal({ ...request, command: 'true' }, sessionSnapshot, session, collector),
    command,
    assessment,
    rejection: detail,
    fileRead,
  };
}

/** An approved file read, with the same audit events as a command. */
export class FileReadExecution extends ProposalExecution {
  readonly #fileRead: FileReadAction;
  readonly #dependencies: GateDependencies;
  readonly #cancellation = new AbortController();

  constructor(proposal: FileReadProposal, dependencies: GateDependencies) {
    super(proposal, dependencies);
    this.#fileRead = proposal.fileRead;
    this.#dependencies = dependencies;
  }

  override start({ command: approval, reason }: ApprovalSet, onDispatched: () => void) {
    approval.consume(this.proposal.command);
    return this.#readFile({ reason }, this.#dependencies.checkApprovalBlocked, onDispatched);
  }

  startUnderGrant(grantId: string) {
    return this.#readFile({ grant: grantId });
  }

  /** Resolves to the reason if nothing was read; the proposal is then `shown` again. */
  async #readFile(
    extra: AuditDetails,
    checkApprovalBlocked?: GateDependencies['checkApprovalBlocked'],
    onDispatched?: () => void,
  ) {
    const { proposal } = this;
    const { auditLogger } = this.#dependencies;
    const { signal } = this.#cancellation;
    transitionProposal(proposal, 'approved');
    try {
      const vetoReason = await checkApprovalBlocked?.();
      if (vetoReason) throw new Error(vetoReason);
      await auditLogger.writeProposalEvent('approved', proposal, extra);
      if (signal.aborted) throw new Error('It was stopped before the file was read.');
    } catch (error) {
      transitionProposal(proposal, 'shown');
      auditLogger.enqueueProposalEvent('refused', proposal, { detail: getErrorMessage(error) });
      return getErrorMessage(error);
    }
    transitionProposal(proposal, 'dispatched');
    onDispatched?.();
    const output = await Promise.race([this.#fileRead.readFile(), once(signal, 'abort').then(() => undefined)]);
    const status = output ? 0 : 1;
    transitionProposal(proposal, 'finished');
    auditLogger.enqueueProposalEvent('finished', proposal, { status, grant: extra.grant });
    return { status, output };
  }

  override cancel(): void {
    this.#cancellation.abort();
  }
}
