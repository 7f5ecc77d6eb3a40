import type { ShellName } from '../../shell/quote.ts';
import { analyzeCommand } from '../../tiers/analyze.ts';
import { assessCommand } from '../../tiers/assess.ts';
import type { AnalysisContext, Assessment, CommandEffect } from '../../tiers/assessment.ts';
import { hasWriteEffects, listWriteEffects } from '../actions/write-effects.ts';
import type { ProposalRequest } from '../proposal-request.ts';
import type { CommandChange, DerivedCheck, VerificationCheck } from './checks/check.ts';
import { deriveContentChecks, deriveUndoChecks, listStagingPaths } from './checks/files.ts';
import { derivePortChecks } from './checks/ports.ts';
import { createProposedChecks } from './checks/proposed-checks.ts';
import { deriveRemovalChecks } from './checks/removals.ts';
import { type FileRestore, listRestores } from './checks/restores.ts';
import { deferFailuresDuringRollout, deriveRolloutChecks } from './checks/rollouts.ts';
import { deriveContainerChecks, deriveUnitChecks } from './checks/services.ts';
import { findMaskedSteps, type MaskedSteps } from './masked-failures.ts';
import { findDirectoryChange, isDirectoryIndependent, pinCheckDirectory } from './working-directory.ts';

/** More derived checks than this would not be read on a card. The effects of the rest count as unchecked. */
const MAX_DERIVED_CHECKS = 6;
/** A derived check names absolute paths, except where it repeats these arguments of the change. */
const RELATIVE_DERIVED_CHECK_PATTERN = /--kubeconfig[= ]'?[^'/~]|^(sudo )?find (?!-H |'?\/)/;
const CHECK_DERIVERS = [
  deriveRolloutChecks,
  deriveUnitChecks,
  deriveContainerChecks,
  derivePortChecks,
  deriveRemovalChecks,
];

/** The part of a proposal that says how its change is verified. */
export interface VerificationPlan {
  /** In the order in which they run. */
  readonly checks: readonly VerificationCheck[];
  /** The proposer gave a check that may not run without a key press of its own. */
  readonly checkRefused: boolean;
  /** The write effects whose success no derived check establishes. */
  readonly uncheckedEffects: readonly string[];
  readonly writeEffects: readonly CommandEffect[];
  /** The write effects of the proposer's undo. */
  readonly undoEffects: readonly CommandEffect[];
  /** The copies in the proposer's undo. */
  readonly undoRestores: readonly FileRestore[];
  readonly hasUndo: boolean;
  readonly maskedSteps: MaskedSteps;
}

export const NO_VERIFICATION: VerificationPlan = {
  checks: [],
  checkRefused: false,
  uncheckedEffects: [],
  writeEffects: [],
  undoEffects: [],
  undoRestores: [],
  hasUndo: false,
  maskedSteps: { steps: [], otherPrograms: [] },
};

export interface VerificationPlanInput {
  request: ProposalRequest;
  /** The command as it will run. */
  command: string;
  assessment: Assessment;
  shell: ShellName;
  analysisContext: AnalysisContext;
  /** The proposer's undo as it would be proposed. */
  undo: string | undefined;
  /** Replaces structural placeholders by their values. */
  restorePlaceholders(text: string): string;
  /** Returns `command` as it would run, or undefined if it may not run without a key press of its own. */
  prepareCheckCommand(command: string): string | undefined;
}

/** A warning that the connection may be cut and `daemon-reload` accompany a change without being its purpose. */
const isIncidental = ({ kind, verb }: CommandEffect) => verb === 'cuts' || kind === 'systemd';

/** The proposer's `rollout status` is usually the derived one with its options in another order. */
function removeDuplicateChecks(checks: readonly VerificationCheck[]): VerificationCheck[] {
  const keys = checks.map(({ command, label }) => {
    const words = command.replace(/ deployments?[ /]/, ' deploy/').split(' ');
    return `${words.sort().join(' ')} ${label}`;
  });
  return checks.filter((_, index) => keys.indexOf(keys[index] ?? '') === index);
}

export function planVerification(reviewed: VerificationPlanInput): VerificationPlan {
  const { request, command, assessment, shell, analysisContext, undo = '' } = reviewed;
  if (!hasWriteEffects(assessment)) return NO_VERIFICATION;
  const effects = listWriteEffects(assessment).filter((effect) => !isIncidental(effect));
  const stagingPaths = listStagingPaths(analyzeCommand(command, analysisContext).findings);
  // A derived check runs on the target, so it says nothing about another host or a container.
  const change: CommandChange = {
    command,
    shell,
    stagingPaths,
    effects: effects.some(({ via }) => via) ? [] : effects,
  };
  const directoryChange = findDirectoryChange(command, analysisContext);
  // The undo runs where the change leaves the shell.
  const undoContext = directoryChange
    ? { ...analysisContext, cwd: directoryChange.finalDirectory, physicalCwd: undefined }
    : analysisContext;
  const undoEffects = listWriteEffects(assessCommand(undo, undoContext)).filter(({ via }) => !via);
  const undoRestores = listRestores(analyzeCommand(undo, undoContext).findings);
  const prepareChecks = <T extends VerificationCheck>(checks: T[]) =>
    checks.flatMap((check) => {
      const isIndependent =
        check.source === 'analyser'
          ? !RELATIVE_DERIVED_CHECK_PATTERN.test(check.command)
          : isDirectoryIndependent(check.command, analysisContext);
      const needsDirectory = directoryChange && !isIndependent;
      const pinned = needsDirectory
        ? pinCheckDirectory(check.command, directoryChange, analysisContext)
        : check.command;
      const prepared = pinned && reviewed.prepareCheckCommand(pinned);
      return prepared
        ? [{ ...check, command: prepared, isDirectoryIndependent: isIndependent || directoryChange !== undefined }]
        : [];
    });
  const deriveChecks = (derivers: ((change: CommandChange) => DerivedCheck[])[]) =>
    prepareChecks(
      derivers
        .flatMap((derive) => derive(change))
        .slice(0, MAX_DERIVED_CHECKS)
        .map((check) => ({ ...check, source: 'analyser' }) as const),
    );

  const expected = reviewed.restorePlaceholders(request.check?.expect ?? '') || undefined;
  const offered = request.check ? createProposedChecks(request.check.command, expected, shell) : [];
  const proposed = prepareChecks(offered);
  const derived = deriveChecks(CHECK_DERIVERS);
  // File comparisons can only withhold `verified` or the undo, and with no other check there is neither.
  const comparisons =
    derived.length + proposed.length > 0
      ? deriveChecks(
          undo
            ? [
                deriveContentChecks,
                () => deriveUndoChecks(change, { ...change, command: undo, effects: undoEffects }, undoRestores),
              ]
            : [deriveContentChecks],
        )
      : [];
  const covered = new Set(derived.flatMap(({ coveredEffects }) => coveredEffects));
  const checks = deferFailuresDuringRollout(command, removeDuplicateChecks([...comparisons, ...derived, ...proposed]));
  return {
    checks: checks.toSorted((a, b) => Number(b.role === 'wait') - Number(a.role === 'wait')),
    checkRefused: request.check !== undefined && (offered.length === 0 || proposed.length < offered.length),
    writeEffects: effects,
    undoEffects,
    maskedSteps: findMaskedSteps(command, analysisContext),
    undoRestores,
    hasUndo: undo !== '',
    uncheckedEffects: effects.filter((effect) => !covered.has(effect)).map(({ text }) => text),
  };
}
