// Decides whether a failed change altered what its undo would overwrite or revert, and whether its backups are current.
import type { CommandEffect } from '../../tiers/assessment.ts';
import type { CheckObservation, VerificationCheck } from '../verification/checks/check.ts';
import { isBackupPath, isContentWrite } from '../verification/checks/files.ts';
import { type FileRestore, getNestedDestination } from '../verification/checks/restores.ts';
import type { VerificationPlan } from '../verification/verification-plan.ts';

type ObservationsByCheck = ReadonlyMap<VerificationCheck, CheckObservation>;

/** Reverting one of these that the change never reached would discard its current version. */
const VERSIONED_KIND_PATTERN = /^(workload|release|manifest|package|container|project|chain|crontab)$/;
/** These follow a restored file, and revert nothing by themselves. */
const RELOAD_VERB_PATTERN = /^(restarts|reloads)$/;
const TRANSITION_VERB_PATTERN = /^(starts|stops)$/;

const combineResults = (results: readonly (boolean | undefined)[]) =>
  results.includes(true) || (results.includes(false) ? false : undefined);

/** Whether the change altered the resource that `effect` of the undo acts on. Undefined if no check compared it. */
function wasResourceAltered(effect: CommandEffect, observations: ObservationsByCheck): boolean | undefined {
  const isSameResource = ({ kind, name }: CommandEffect) =>
    kind === effect.kind &&
    name?.replace(/^deployments?\//, 'deploy/') === effect.name?.replace(/^deployments?\//, 'deploy/');
  return combineResults(
    [...observations].map(([check, { altered, alteredByPath }]) => {
      if (effect.kind !== 'path') return check.coveredEffects?.some(isSameResource) ? altered : undefined;
      return check.comparesContent || !isContentWrite(effect) ? alteredByPath?.get(effect.name ?? '') : undefined;
    }),
  );
}

/** For an undo whose own targets could not be compared, such as a script. */
function hasAlteredState(observations: ObservationsByCheck, commandStatus: number | string): boolean {
  const entries = [...observations];
  // The undo of an edit restores a backup, which is stale unless this edit took place.
  const content = entries.filter(
    ([{ role }, { state, altered }]) => role === 'content' && (state !== 'passed' || altered),
  );
  if (content.length > 0) return content.some(([, { altered }]) => altered);
  return combineResults(entries.map(([, { altered }]) => altered)) ?? commandStatus === 0;
}

/** Returns the reason unless the source of `restore` has the content that its destination had before the change. */
function findRestoreRefusal(restore: FileRestore, observations: ObservationsByCheck): string | undefined {
  const { source, destination } = restore;
  if (!source || !destination) return 'a path that it copies is known only when it runs';
  const getChecksums = (path: string) =>
    [...observations.values()].map(({ checksumsByPath }) => checksumsByPath?.get(path)).find(Boolean);
  const nested = getChecksums(getNestedDestination(restore));
  const [backup, target] = [getChecksums(source), nested?.before ? nested : getChecksums(destination)];
  if (!backup || !target) return `${source} could not be compared with ${destination}`;
  if (!backup.after) return `${source} is missing or unreadable`;
  const overwritesNothing = !target.before && !target.after;
  return overwritesNothing || backup.after === target.before
    ? undefined
    : `${source} differs from what ${destination} contained before the change`;
}

/** Returns why the undo must not be offered, or undefined if it applies. */
export function findUndoRefusal(
  { undoEffects, undoRestores }: VerificationPlan,
  observations: ObservationsByCheck,
  commandStatus: number | string,
): string | undefined {
  const results: (boolean | undefined)[] = [];
  for (const effect of undoEffects) {
    const { kind, verb, name = '' } = effect;
    // Moving or deleting the backup is part of restoring it.
    const consumesBackup = kind === 'path' && (verb === 'moves' || (verb === 'deletes' && isBackupPath(name)));
    if (consumesBackup || RELOAD_VERB_PATTERN.test(verb)) continue;
    const wasAltered = wasResourceAltered(effect, observations);
    results.push(wasAltered);
    // Starting a running service or stopping a stopped one is harmless beside the rest of an undo.
    if (TRANSITION_VERB_PATTERN.test(verb)) continue;
    const mayBeUnreached = commandStatus !== 0 && VERSIONED_KIND_PATTERN.test(kind);
    if (wasAltered === false || (wasAltered === undefined && mayBeUnreached))
      return `no check shows that the change altered ${name || `the ${kind}`}`;
  }
  const restoreRefusal = undoRestores.map((restore) => findRestoreRefusal(restore, observations)).find(Boolean);
  if (restoreRefusal) return restoreRefusal;
  const isAltered = combineResults(results) ?? hasAlteredState(observations, commandStatus);
  return isAltered ? undefined : 'no check shows that the change altered anything';
}
