// The stored names of an event's members. Each is written out, so that renaming a property cannot change the log.
import type { AuditEvent, AuditTarget } from './event.ts';

const serializeTarget = (target: AuditTarget) => ({
  session: target.session,
  connection: target.connection,
  shell: target.shell,
  user: target.user,
  host: target.host,
  directory: target.directory,
});

/** Returns the members of `event` other than its name, in stored order. */
export function serializeEventMembers(event: AuditEvent): object {
  switch (event.event) {
    case 'grant-started':
    case 'grant-ended':
      return { grant: event.grant, target: serializeTarget(event.target), detail: event.detail };
    case 'ai-on':
    case 'ai-off':
      return { connection: event.connection };
    case 'identified':
      return { target: serializeTarget(event.target), as: event.as };
    case 'model-request':
      return {
        provider: event.provider,
        model: event.model,
        destination: event.destination,
        local: event.local,
        bytes: event.bytes,
        redactions: event.redactions,
      };
    case 'mcp-call':
      return { client: event.client, tool: event.tool, outcome: event.outcome, session: event.session };
    default:
      return {
        proposal: event.proposal,
        proposer: { kind: event.proposer.kind, name: event.proposer.name },
        target: serializeTarget(event.target),
        command: event.command,
        tier: event.tier,
        reason: event.reason,
        detail: event.detail,
        grant: event.grant,
        status: event.status,
        verdict: event.verdict,
      };
  }
}
