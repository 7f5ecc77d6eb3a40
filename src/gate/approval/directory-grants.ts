import { randomUUID } from 'node:crypto';
import type { SessionTarget } from '../../session/target.ts';
import { type FileReadProposal, isSameShell } from '../actions/file-read.ts';
import type { SessionAuditLogger } from '../session-audit-logger.ts';
import { type DirectoryScope, describeScope, isInScope } from './directory-scope.ts';

/** Lets one client connection read the files in `scope`, in one shell, without a card. It is never stored. */
interface DirectoryGrant {
  readonly id: string;
  readonly scope: DirectoryScope;
  readonly target: SessionTarget;
  readonly connection: AbortSignal;
  readonly onDisconnect: () => void;
}

/** One session's directory grants. They cover only direct reads, never a command. */
export class DirectoryGrants {
  readonly #grants = new Set<DirectoryGrant>();
  readonly #auditLogger: SessionAuditLogger;
  readonly #onChange: () => void;

  constructor(auditLogger: SessionAuditLogger, onChange: () => void) {
    this.#auditLogger = auditLogger;
    this.#onChange = onChange;
  }

  get directories(): string[] {
    return [...this.#grants].map(({ scope }) => scope.directory);
  }

  /** Call once the grant key's approval of the proposal is in the audit log. */
  addGrant({ fileRead: { connectionSignal, target, scope }, proposer }: FileReadProposal): void {
    if (!connectionSignal || !scope || connectionSignal.aborted) return;
    const onDisconnect = () => this.#endGrant(grant, 'the client disconnected');
    const grant: DirectoryGrant = { id: randomUUID(), scope, target, connection: connectionSignal, onDisconnect };
    connectionSignal.addEventListener('abort', onDisconnect);
    this.#grants.add(grant);
    this.#recordGrantEvent('grant-started', grant, `${proposer.name} may read ${describeScope(scope)}`);
  }

  /** Returns the id of a grant that covers the proposal. */
  findGrantId({ fileRead, assessment, rejection, target }: FileReadProposal): string | undefined {
    if (rejection || assessment.tier !== 'read-only' || fileRead.needsCard) return undefined;
    return [...this.#grants].find(
      (grant) =>
        grant.connection === fileRead.connectionSignal &&
        isSameShell(target, grant.target) &&
        isInScope(fileRead.realPath, grant.scope),
    )?.id;
  }

  endAll(reason: string): void {
    for (const grant of this.#grants) this.#endGrant(grant, reason);
  }

  #endGrant(grant: DirectoryGrant, reason: string): void {
    grant.connection.removeEventListener('abort', grant.onDisconnect);
    this.#grants.delete(grant);
    this.#recordGrantEvent('grant-ended', grant, reason);
  }

  #recordGrantEvent(event: 'grant-started' | 'grant-ended', { id, target }: DirectoryGrant, detail: string): void {
    const auditLogger = this.#auditLogger;
    auditLogger.enqueueEvent({
      event,
      grant: id,
      target: auditLogger.toAuditTarget(target),
      detail: auditLogger.redactCredentials(detail),
    });
    this.#onChange();
  }
}
