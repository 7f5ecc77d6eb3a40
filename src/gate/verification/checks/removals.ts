// Checks that a change deleted files or freed their space.
import { quoteWord } from '../../../shell/quote.ts';
import {
  type CheckObservation,
  type CheckResult,
  type CommandChange,
  type DerivedCheck,
  isRemovalOnly,
} from './check.ts';
import { findSudoPrefix } from './client-prefix.ts';
import { buildFileCommands, FILE_PROGRAMS, isGlob, type PathEffect, selectPathEffects } from './file-commands.ts';

const FIND_DELETION_PATTERN =
  /^(?:cd [^;&|\n]+ && )?((?:sudo )?find [^;&|\n]*) (?:-delete|-exec rm(?: -\w+)* \{\} (?:\+|\\;))$/;

const formatNames = (effects: DerivedCheck['coveredEffects']) =>
  effects.map(({ name, kind }) => name ?? `the ${kind}`).join(', ');

/** `grep -c` exits with 1 for a count of 0, so the usual case needs no output. */
function evaluateDeletion(result: CheckResult, baseline: CheckResult | undefined): CheckObservation {
  if (!baseline || baseline.status > 1 || result.status > 1) return { state: 'unknown' };
  if (result.status === 1) {
    return baseline.status === 0
      ? { state: 'passed', evidence: 'effect', altered: true }
      : { state: 'no-op', altered: false, reason: 'there was nothing to delete' };
  }
  const [before = 0, after = 0] = [baseline, result].map(({ output = '' }) => Number(/^\d+$/m.exec(output)?.[0]));
  return after < before
    ? {
        state: 'unknown',
        altered: true,
        reason: `${before - after} of ${before} paths were deleted, and the rest remain or were created again`,
      }
    : { state: 'failed', altered: false, isFinal: true, reason: 'the paths to delete still exist' };
}

function deriveDeletionChecks(change: CommandChange): DerivedCheck[] {
  const deletions = selectPathEffects(change.effects, /^(deletes|removes|destroys)$/);
  const isFind = deletions.some(({ text }) => text.includes('matches under'));
  const expression = FIND_DELETION_PATTERN.exec(change.command)?.[1];
  const findListings = expression ? [{ command: `${expression} -print`, coveredEffects: change.effects }] : [];
  // `shred` keeps its file unless it is given -u.
  const removals = deletions.filter(({ verb }) => verb !== 'destroys' || / (-\w*u|--remove)/.test(change.command));
  // `rm -r link/` empties the link's target and keeps the link, so the entries are counted too.
  const directories = removals.filter((effect) => effect.followsLink && !isGlob(effect));
  const sudo = findSudoPrefix(change.command, FILE_PROGRAMS);
  const listDirectory = (effect: PathEffect) => ({
    command: `${sudo}find ${quoteWord(`${effect.name}/`, change.shell)} -maxdepth 1`,
    coveredEffects: [effect],
  });
  const paths = removals.filter((effect) => !directories.includes(effect));
  const listings = isFind
    ? findListings
    : [...buildFileCommands('ls -d', paths, change), ...directories.map(listDirectory)];
  return listings.map(({ command, coveredEffects }) => ({
    command: `${command} 2>/dev/null | grep -c .`,
    label: 'falls to 0',
    coveredEffects,
    evaluate: (result, baseline) => ({
      ...evaluateDeletion(result, baseline),
      partialReason: `nothing matched ${formatNames(coveredEffects)}`,
    }),
  }));
}

function evaluateFreedSpace(result: CheckResult, baseline: CheckResult | undefined): CheckObservation {
  const [before, after] = [baseline, result].map((run) =>
    run?.output?.match(/^\d+(?=\s+\/)/gm)?.reduce((sum, size) => sum + Number(size), 0),
  );
  if (before === undefined || after === undefined) return { state: 'unknown' };
  return after < before
    ? { state: 'passed', evidence: 'effect', altered: true }
    : { state: 'no-op', altered: false, reason: 'no space was freed' };
}

function deriveSpaceChecks(change: CommandChange): DerivedCheck[] {
  const measurements: Pick<DerivedCheck, 'command' | 'coveredEffects'>[] = buildFileCommands(
    'du -kL',
    selectPathEffects(change.effects, /^empties$/),
    change,
  );
  const covers = change.effects.filter(({ kind, verb }) => kind === 'journal' && verb === 'deletes');
  if (covers.length > 0 && !/ (-D|-M|--directory|--machine|--root|--file)\b/.test(change.command)) {
    const sudo = findSudoPrefix(change.command, 'journalctl');
    measurements.push({
      command: `${sudo}du -sk /var/log/journal /run/log/journal 2>/dev/null`,
      coveredEffects: covers,
    });
  }
  return measurements.map((measurement) => ({
    ...measurement,
    label: 'shrinks',
    evaluate: (result, baseline) => ({
      ...evaluateFreedSpace(result, baseline),
      partialReason: `${formatNames(measurement.coveredEffects)} did not shrink`,
    }),
  }));
}

/** Where the change also starts or writes something, that may rightly create a deleted path again. */
export function deriveRemovalChecks(change: CommandChange): DerivedCheck[] {
  return isRemovalOnly(change) ? [...deriveDeletionChecks(change), ...deriveSpaceChecks(change)] : [];
}
