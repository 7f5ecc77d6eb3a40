// Checks for Kubernetes workloads. Only Kubernetes decides that a rollout has failed.
import { quoteWord } from '../../../shell/quote.ts';
import type { CheckObservation, CheckResult, CommandChange, DerivedCheck, VerificationCheck } from './check.ts';
import { findClientPrefix } from './client-prefix.ts';

/** A kubelet first restarts a crashed container after ten seconds, and a pod with no probe is ready until it crashes. */
const WORKLOAD_STABILITY_SECONDS = 10;
/** A deadline that is reported sooner than this may be that of the previous rollout, so the check is retried. */
const STALE_CONDITION_SECONDS = 3;
const ROLLOUT_COMMAND_PATTERN =
  /\b(?:kubectl|oc)\b.* (?:apply|replace|rollout|scale|set|patch|delete pods?)\b|\bhelm\b.* (?:install|upgrade|rollback)\b/;

function evaluateRollout({ status, output = '', durationSeconds }: CheckResult): CheckObservation {
  if (status === 0) return { state: 'passed' };
  return output.includes('exceeded its progress deadline')
    ? {
        state: 'failed',
        reason: 'the rollout exceeded its progress deadline',
        isFinal: durationSeconds > STALE_CONDITION_SECONDS,
      }
    : { state: 'unknown', reason: `Kubernetes reported neither success nor failure of the rollout (exit ${status})` };
}

function parseWorkload(result: CheckResult | undefined) {
  const [, generation, ready, desired] = /^generation=(\d+) ready=(\d*)\/(\d+)/m.exec(result?.output ?? '') ?? [];
  return generation ? { generation, isReady: Number(ready) >= Number(desired) } : undefined;
}

function createWorkloadEvaluator(source: VerificationCheck['source']): VerificationCheck['evaluate'] {
  return (result, baseline) => {
    const [before, after] = [parseWorkload(baseline), parseWorkload(result)];
    if (!after) return { state: 'unknown' };
    const wasCreated = baseline?.output?.includes('(NotFound)') || undefined;
    const altered = before ? before.generation !== after.generation : wasCreated;
    if (altered === false && source === 'analyser') {
      return { state: 'no-op', altered, reason: "the workload's spec is unchanged" };
    }
    if (!after.isReady) return { state: 'pending', altered, reason: 'not all replicas are ready' };
    const isOutcome = before?.isReady === false || (altered && source === 'proposer');
    return { state: 'passed', altered, evidence: isOutcome ? 'outcome' : altered ? 'effect' : undefined };
  };
}

/** `client` includes its global options, and `workload` is the rest of the arguments of `rollout status`. */
export function createRolloutChecks(
  client: string,
  workload: string,
  source: VerificationCheck['source'],
): VerificationCheck[] {
  const replicas = /(^| )(ds|daemonsets?)\b(?!-)/.test(workload)
    ? '{.status.numberReady}/{.status.desiredNumberScheduled}'
    : '{.status.readyReplicas}/{.spec.replicas}';
  return [
    {
      command: `${client} rollout status ${workload}`,
      source,
      label: 'completes',
      role: 'wait',
      evaluate: evaluateRollout,
    },
    {
      command: `${client} get ${workload} -o 'jsonpath=generation={.metadata.generation} ready=${replicas}'`,
      source,
      label: 'changed and is ready',
      stabilitySeconds: WORKLOAD_STABILITY_SECONDS,
      evaluate: createWorkloadEvaluator(source),
    },
  ];
}

/**
 * After a command that can start a rollout which no check waits for, a check that does not pass may be too early.
 * Returns `checks` with their failures reported as pending.
 */
export function deferFailuresDuringRollout(
  command: string,
  checks: readonly VerificationCheck[],
): readonly VerificationCheck[] {
  if (!ROLLOUT_COMMAND_PATTERN.test(command) || checks.some(({ role }) => role === 'wait')) return checks;
  return checks.map((check) => ({
    ...check,
    evaluate(result, baseline) {
      const observation = check.evaluate(result, baseline);
      const reason = `\`${check.command}\` did not pass, but a rollout may still be in progress`;
      return observation.state === 'failed' ? { state: 'pending', reason } : observation;
    },
  }));
}

export function deriveRolloutChecks({ command, effects, shell }: CommandChange): DerivedCheck[] {
  const client = findClientPrefix(command, 'kubectl|oc', '-s|--(?:context|kubeconfig|cluster|server|user|as)');
  // Labels and annotations start no rollout, and a paused rollout never ends.
  const isMetadataOnly = / (label|annotate) /.test(command) && !/ (set|scale|patch|rollout) /.test(command);
  const isSuspended = effects.some(({ kind, verb }) => kind === 'workload' && /^(deletes|pauses)$/.test(verb));
  if (!client || isMetadataOnly || isSuspended) return [];
  return effects.flatMap((effect) => {
    const { kind, name, namespace } = effect;
    const isNamespaceKnown = namespace !== undefined || !/ (-n|--namespace)/.test(command);
    if (kind !== 'workload' || !name?.includes('/') || !isNamespaceKnown) return [];
    const scopedClient = namespace ? `${client} -n ${quoteWord(namespace, shell)}` : client;
    return createRolloutChecks(scopedClient, quoteWord(name, shell), 'analyser').map((check) => ({
      ...check,
      coveredEffects: [effect],
    }));
  });
}
