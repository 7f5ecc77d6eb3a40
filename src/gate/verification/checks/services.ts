// Checks for systemd units, init scripts and containers.
import { quoteWord } from '../../../shell/quote.ts';
import type { CommandEffect } from '../../../tiers/assessment.ts';
import {
  type CheckObservation,
  type CheckResult,
  type CommandChange,
  type DerivedCheck,
  STABILITY_SECONDS,
  type VerificationCheck,
} from './check.ts';
import { findClientPrefix } from './client-prefix.ts';

interface ServiceState {
  isUp: boolean;
  instanceId?: string;
}

type ServiceStateParser = (result: CheckResult) => ServiceState | undefined;

/** Compares a service's state with its baseline. `verb` is starts, restarts, reloads or stops. */
function createServiceEvaluator(verb: string, parseState: ServiceStateParser): VerificationCheck['evaluate'] {
  return (result, baseline) => {
    const [before, after] = [baseline && parseState(baseline), parseState(result)];
    if (!after) return { state: 'unknown' };
    const state = after.isUp === (verb !== 'stops') ? 'passed' : 'failed';
    const { instanceId } = after;
    if (!before) return { state, instanceId };
    if (before.isUp !== after.isUp) {
      return { state, instanceId, altered: true, evidence: after.isUp ? 'outcome' : 'effect' };
    }
    const isComparable = before.instanceId !== undefined && instanceId !== undefined;
    if (after.isUp && isComparable && before.instanceId !== instanceId) {
      return { state, instanceId, altered: true, evidence: verb === 'restarts' ? 'effect' : undefined };
    }
    // A reload leaves no trace here, and a service that was down may have started and crashed.
    const isUnaltered =
      verb === 'stops' || (after.isUp && (verb === 'starts' || (verb === 'restarts' && isComparable)));
    return { state, instanceId, altered: isUnaltered ? false : undefined };
  };
}

/** For each resource of `kind`, its final transition and all of its effects. A stop and then a start is a restart. */
function listTransitions(effects: readonly CommandEffect[], kind: string) {
  const ofKind = effects.filter((effect) => effect.kind === kind);
  return [...new Set(ofKind.map(({ name }) => name))].flatMap((name) => {
    const covers = ofKind.filter((effect) => effect.name === name);
    const verbs = covers.map(({ verb }) => verb);
    const lastVerb = verbs.findLast((verb) => /^((re)?starts|reloads|stops)$/.test(verb));
    if (!name || /[*?[]/.test(name) || !lastVerb || verbs.includes('removes')) return [];
    return [{ name, covers, verb: lastVerb === 'starts' && verbs.includes('stops') ? 'restarts' : lastVerb }];
  });
}

function createServiceCheck(
  { verb, covers }: { verb: string; covers: readonly CommandEffect[] },
  command: string,
  upState: string,
  parseState: ServiceStateParser,
): DerivedCheck {
  const label = `${verb === 'restarts' ? 'restarted and ' : ''}is ${verb === 'stops' ? 'not ' : ''}${upState}`;
  return {
    command,
    label,
    coveredEffects: covers,
    stabilitySeconds: STABILITY_SECONDS,
    evaluate: createServiceEvaluator(verb, parseState),
  };
}

/** By the LSB, 0 is running and 3 is not. Other statuses differ between scripts. */
const parseInitStatus: ServiceStateParser = ({ status }) =>
  status === 0 || status === 3 ? { isUp: status === 0 } : undefined;

/** `is-active` exits with 3 for a unit that is down and 4 for one that is unknown. Any other failure is its own. */
const parseUnitState: ServiceStateParser = ({ status, output = '' }) =>
  [0, 3, 4].includes(status) ? { isUp: status === 0, instanceId: /^InvocationID=(\w+)/m.exec(output)?.[1] } : undefined;

/** A unit that crashes is "failed" or waits in "auto-restart". The other states of a unit that is down prove no failure. */
function findInconclusiveStart(unit: string, { status, output }: CheckResult): CheckObservation | undefined {
  if (status !== 3) return undefined;
  if (output === undefined)
    return { state: 'pending', reason: `${unit} is not active, and its state could not be read` };
  if (/^SubState=start/m.test(output)) return { state: 'pending', reason: `${unit} is still starting` };
  return /^inactive$/m.test(output)
    ? { state: 'unknown', reason: `${unit} is inactive, and may be a one-shot unit that has finished` }
    : undefined;
}

function findSystemctlPrefix(command: string): string | undefined {
  const calls = command.match(/\bsystemctl [^;&|\n]*/g) ?? [];
  if (calls.some((call) => / (-M|-H|--machine|--host|--root)/.test(call))) return undefined;
  const userCalls = calls.filter((call) => / --user\b/.test(call));
  if (userCalls.length === 0) return 'systemctl';
  // Each user has a service manager, so the check must run as the user that the change runs as.
  const client = userCalls.length === calls.length ? findClientPrefix(command, 'systemctl', '--machine') : undefined;
  return client && `${client} --user`;
}

export function deriveUnitChecks({ command, effects, shell }: CommandChange): DerivedCheck[] {
  // A host that is run by init scripts may have no systemd.
  const initScript = !/\bsystemctl\b/.test(command) && /\b(rc-)?service |\/etc\/init\.d\//.exec(command)?.[0];
  const systemctl = findSystemctlPrefix(command);
  if (!systemctl) return [];
  return listTransitions(effects, 'unit').map((transition) => {
    const unit = quoteWord(transition.name, shell);
    if (initScript) return createServiceCheck(transition, `${initScript}${unit} status`, 'active', parseInitStatus);
    const { verb } = transition;
    const showId = verb.endsWith('starts') ? `${systemctl} show --no-pager -p InvocationID,SubState ${unit}; ` : '';
    const check = createServiceCheck(transition, `${showId}${systemctl} is-active ${unit}`, 'active', parseUnitState);
    return {
      ...check,
      evaluate: (result, baseline) =>
        (verb === 'stops' ? undefined : findInconclusiveStart(unit, result)) ?? check.evaluate(result, baseline),
    };
  });
}

const parseContainerState: ServiceStateParser = ({ status, output = '' }) => {
  // A container that was run with --rm no longer exists once it has stopped.
  if (status !== 0) return /no such (container|object)/i.test(output) ? { isUp: false } : undefined;
  const [, state, instanceId] = /^([a-z]+) (\d{4}-.*)$/m.exec(output) ?? [];
  return state ? { isUp: state === 'running', instanceId } : undefined;
};

/** The engine fails `run` if it cannot bind a published port, so a new container that is running owns that port. */
function createNewContainerCheck(client: string, image: string, covers: readonly CommandEffect[]): DerivedCheck {
  const parseLatest = (output = '') => /^([\da-f]{12}) (\w+)/m.exec(output) ?? [];
  return {
    command: `${client} ps --last 1 --filter ${image} --format '{{.ID}} {{.Status}}'`,
    label: 'shows a new container running',
    coveredEffects: covers,
    stabilitySeconds: STABILITY_SECONDS,
    evaluate(result, baseline) {
      if ([result, baseline].some((run) => run?.status !== 0 || run.output === undefined)) return { state: 'unknown' };
      const [, id, status] = parseLatest(result.output);
      const altered = id !== undefined && id !== parseLatest(baseline?.output)[1];
      return { state: altered && status === 'Up' ? 'passed' : 'failed', evidence: 'outcome', altered };
    },
  };
}

export function deriveContainerChecks({ command, effects, shell }: CommandChange): DerivedCheck[] {
  const client = findClientPrefix(command, 'docker|podman', '-H|-c|--(?:host|context|connection|url)');
  if (!client) return [];
  const created = effects.filter(({ verb, kind }) => verb === 'starts' && kind === 'image');
  if (created.length > 0) {
    // Other containers are not checked, since the new one may have taken the name of one that was stopped.
    const image = created.length === 1 && created[0]?.name;
    const isServer = / (-[it]*d[it]*|--detach)\b/.test(command) && / (-p ?\d|--publish\b)/.test(command);
    return image && isServer ? [createNewContainerCheck(client, quoteWord(`ancestor=${image}`, shell), created)] : [];
  }
  return listTransitions(effects, 'container').map((transition) => {
    // `inspect` resolves a name or an ID prefix exactly as the change does.
    const inspect = `${client} container inspect -f '{{.State.Status}} {{.State.StartedAt}}'`;
    return createServiceCheck(
      transition,
      `${inspect} ${quoteWord(transition.name, shell)}`,
      'running',
      parseContainerState,
    );
  });
}
