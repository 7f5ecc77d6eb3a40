import type { Redacted } from '../redact/redacted.ts';
import type { Tier } from '../tiers/tier.ts';

const PROPOSAL_EVENTS = [
  'proposed',
  'shown',
  'denied',
  'modified',
  'approved',
  'dismissed',
  'stale',
  'expired',
  'withdrawn',
  'dispatched',
  // The shell or the final check rejected the command, and nothing ran.
  'refused',
  'finished',
  'verified',
] as const;

export const AUDIT_EVENT_NAMES: readonly AuditEvent['event'][] = [
  ...PROPOSAL_EVENTS,
  'grant-started',
  'grant-ended',
  'ai-on',
  'ai-off',
  'identified',
  'model-request',
  'mcp-call',
];

export interface AuditTarget {
  session: number;
  connection: Redacted;
  shell: Redacted;
  user: Redacted;
  host: Redacted;
  directory: Redacted;
}

export interface ProposalAuditEvent {
  event: (typeof PROPOSAL_EVENTS)[number];
  proposal: string;
  proposer: { kind: 'model' | 'runbook' | 'client' | 'attachment' | 'verifier'; name: Redacted };
  target: AuditTarget;
  command: Redacted;
  tier: Tier;
  /** Typed by the user. */
  reason?: Redacted;
  /** Why it was denied, stale or refused. */
  detail?: Redacted;
  /** The standing grant that it was approved under. */
  grant?: string;
  status?: number | 'unknown';
  verdict?: 'verified' | 'warning' | 'failed' | 'unverified';
}

/** All free text is `Redacted`, and no field can contain terminal output or conversation. */
export type AuditEvent =
  | ProposalAuditEvent
  | { event: 'grant-started' | 'grant-ended'; grant: string; target: AuditTarget; detail?: Redacted }
  | { event: 'ai-on' | 'ai-off'; connection: Redacted }
  | { event: 'identified'; target: AuditTarget; as: 'shell' | 'sql' | 'redis' | 'network' }
  | {
      event: 'model-request';
      provider: Redacted;
      model: Redacted;
      destination: Redacted;
      local: boolean;
      bytes: number;
      redactions: Partial<Record<string, number>>;
    }
  | { event: 'mcp-call'; client: Redacted; tool: Redacted; outcome: Redacted; session?: number };
