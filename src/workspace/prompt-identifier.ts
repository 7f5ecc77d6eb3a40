import type { ModelAgent } from '../agent/agent.ts';
import type { OutputCollector } from '../context/output-collector.ts';
import type { SessionAuditLogger } from '../gate/session-audit-logger.ts';
import { getIdentifyBlockingReason, identifyShell } from '../session/shell-integration/identify-shell.ts';
import { hasShellPromptSuffix } from '../session/shell-integration/prompt-detection.ts';
import type { NonShellPromptKind } from '../session/target.ts';
import type { TabSession } from './tab-session.ts';
import { checkPanesSynchronized } from './tmux.ts';
import type { ConversationTranscript } from './transcript.ts';

interface IdentifierDependencies {
  readonly context: OutputCollector;
  readonly auditLogger: SessionAuditLogger;
  readonly agent: ModelAgent;
  readonly transcript: ConversationTranscript;
}

/** Identifies an unknown prompt as the kind that the user selects. */
export class PromptIdentifier {
  isBusy = false;
  readonly #tab: TabSession;
  readonly #dependencies: IdentifierDependencies;
  readonly #onChange: () => void;

  constructor(tab: TabSession, dependencies: IdentifierDependencies, onChange: () => void) {
    this.#tab = tab;
    this.#dependencies = dependencies;
    this.#onChange = onChange;
    const { session } = tab;
    // A connection that is saved with `shell: true` has its first prompt identified automatically, and no other.
    let attemptedConnection: unknown;
    session.on('state', () => {
      const { connection } = tab;
      const isFirstShellPrompt =
        session.shellTracker.inputPromptKind === 'prompt' &&
        !session.shellTracker.outermostTarget &&
        hasShellPromptSuffix(session.emulator);
      if (!connection.startsInShell || !isFirstShellPrompt || attemptedConnection === connection || this.blockingReason)
        return;
      attemptedConnection = connection;
      this.identifyPrompt('shell').catch((error) => dependencies.transcript.addError(error));
    });
  }

  get blockingReason(): string | undefined {
    return this.isBusy ? 'The prompt is being identified.' : getIdentifyBlockingReason(this.#tab.session);
  }

  async identifyPrompt(as: 'shell' | NonShellPromptKind): Promise<void> {
    const { session } = this.#tab;
    const { context, auditLogger, agent } = this.#dependencies;
    const refusal = (await checkPanesSynchronized()) ?? this.blockingReason;
    if (refusal) throw new Error(refusal);
    this.isBusy = true;
    this.#onChange();
    try {
      context.origins.routes.handleIdentifyStart();
      if (as !== 'shell') session.shellTracker.identifyNonShellPrompt(as);
      const known =
        as !== 'shell' || (await identifyShell(session, context.origins.scopes.hasStricterScope(undefined)));
      context.refreshPolicy();
      auditLogger.enqueueEvent({
        event: 'identified',
        target: auditLogger.toAuditTarget(session.shellTracker.target),
        as,
      });
      if (!known) throw new Error('No shell answered, so that prompt was not identified.');
      session.emitStateIfChanged();
      // Only a shell can say which host it is on.
      if (as !== 'shell') return;
      await context.reassignToIdentifiedHost();
      if (agent.state.type === 'held' && agent.state.output.quarantineReason === 'unidentified') agent.resume();
    } finally {
      this.isBusy = false;
      this.#onChange();
    }
  }
}
