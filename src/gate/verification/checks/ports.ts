// Checks for TCP ports that the change opens or frees on the target itself.
import {
  type CheckObservation,
  type CheckResult,
  type CommandChange,
  type DerivedCheck,
  isRemovalOnly,
  STABILITY_SECONDS,
} from './check.ts';
import { findSudoPrefix } from './client-prefix.ts';

const SERVER_PORT_PATTERN = /(?:--port[= ]|\bPORT=|http\.server |\s(?:-S|-b|--bind|--listen)[= ][\w.]*:)(\d{2,5})\b/;

/** Undefined unless `ss` printed its header. `pids` is empty for the sockets of another user. */
function parseListeners(result: CheckResult | undefined) {
  const output = result?.output ?? '';
  if (!/^State\s+Recv-Q/m.test(output)) return undefined;
  const pids = [...output.matchAll(/\bpid=(\d+)/g)].map(([, pid]) => pid);
  return { isOpen: /^LISTEN\b/m.test(output), pids };
}

function evaluateServer(port: string, result: CheckResult, baseline: CheckResult | undefined): CheckObservation {
  const [before, after] = [parseListeners(baseline), parseListeners(result)];
  if (!before || !after) return { state: 'unknown' };
  if (!after.isOpen) return { state: 'failed', reason: `nothing listens on port ${port}` };
  const jobPids: string[] = result.output?.match(/^\d+$/gm) ?? [];
  const newPids = after.pids.filter((pid) => !before.pids.includes(pid));
  if (jobPids.some((pid) => newPids.includes(pid))) return { state: 'passed', evidence: 'outcome', altered: true };
  const hasJobEnded = jobPids.length === 0;
  // With no PID to compare, a listener that was there before may still have been replaced by the running job.
  if (before.isOpen && newPids.length === 0 && (after.pids.length > 0 || hasJobEnded)) {
    return { state: 'failed', altered: false, isFinal: hasJobEnded, reason: `another process holds port ${port}` };
  }
  const reason = `the listener on port ${port} is not known to belong to the new job`;
  return { state: hasJobEnded ? 'unknown' : 'pending', reason };
}

/** A server that the command leaves in the background must own the listener on the port that it names. */
function deriveServerCheck({ command, effects, shell }: CommandChange): DerivedCheck[] {
  const job = /(?:^|[;\n]|&&)((?:[^;&\n]|[<>]&|&>)*)&\s*(?:disown\s*)?$/.exec(command)?.[1] ?? '';
  const port = SERVER_PORT_PATTERN.exec(job)?.[1];
  // The analyser knows clients, such as pg_dump, whose --port is the port that they connect to.
  if (!port || !effects.some(({ kind }) => kind === 'unknown')) return [];
  const lastPid = shell === 'fish' ? '$last_pid' : '$!';
  // The last process of a pipeline is not the leader of its process group.
  const group = job.includes('|') && shell !== 'fish' ? `$(ps -o pgid= -p ${lastPid} 2>/dev/null)` : lastPid;
  const sudo = findSudoPrefix(job.trim(), '\\S+');
  // With `use_pty`, sudo runs the server under a monitor process, in a session of its own.
  const grandchildren =
    sudo && shell !== 'fish' ? `; pgrep -P "$(pgrep -d, -P ${lastPid} 2>/dev/null)" 2>/dev/null` : '';
  return [
    {
      command: `${sudo}ss -ltnp 'sport = :${port}'; pgrep -g ${group} 2>/dev/null${grandchildren}`,
      label: `shows the new job listening on port ${port}`,
      coveredEffects: [],
      stabilitySeconds: STABILITY_SECONDS,
      evaluate: (result, baseline) => evaluateServer(port, result, baseline),
    },
  ];
}

function deriveFreedPortChecks({ effects }: CommandChange): DerivedCheck[] {
  return effects.flatMap((effect): DerivedCheck[] => {
    const port = effect.verb === 'kills' && /^(\d+)\/tcp$/.exec(effect.name ?? '')?.[1];
    if (!port) return [];
    const evaluate: DerivedCheck['evaluate'] = (result, baseline) => {
      const [before, after] = [parseListeners(baseline), parseListeners(result)];
      if (!after) return { state: 'unknown' };
      if (after.isOpen) return { state: 'failed' };
      return { state: 'passed', altered: before?.isOpen, evidence: before?.isOpen ? 'effect' : undefined };
    };
    const command = `ss -ltn 'sport = :${port}'`;
    return [
      {
        command,
        label: `shows port ${port} free`,
        coveredEffects: [effect],
        stabilitySeconds: STABILITY_SECONDS,
        evaluate,
      },
    ];
  });
}

export function derivePortChecks(change: CommandChange): DerivedCheck[] {
  return isRemovalOnly(change) ? deriveFreedPortChecks(change) : deriveServerCheck(change);
}
