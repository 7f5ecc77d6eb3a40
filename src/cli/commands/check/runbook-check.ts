import { readRunbook } from '../../../runbooks/loader.ts';
import { listParameters, substituteParameters } from '../../../runbooks/parameters.ts';
import type { ShellName } from '../../../shell/quote.ts';
import type { Assessment } from '../../../tiers/assessment.ts';
import { getHighestTier } from '../../../tiers/tier.ts';
import { formatTable, printResult } from '../../output-format.ts';

/**
 * Assesses each step, check and undo of a runbook. Each parameter is replaced by its own name, so a real value may
 * raise the tier.
 */
export function checkRunbook(
  file: string,
  assess: (command: string) => Assessment,
  options: { json?: boolean; shell?: ShellName },
): void {
  const steps = readRunbook(file).steps.flatMap((step, index) => {
    const placeholderValues = new Map(listParameters(step).map((name) => [name, name.replaceAll(' ', '-')]));
    const substitutedStep = substituteParameters(step, placeholderValues, options.shell ?? 'bash');
    const parts = [
      ['step', step.command, substitutedStep.command],
      ['check', step.check?.command, substitutedStep.check?.command],
      ['undo', step.undo, substitutedStep.undo],
    ] as const;
    return parts.flatMap(([role, command, substitutedCommand]) => {
      if (!command || !substitutedCommand) return [];
      const { tier, denial, reasons, effects, incomplete, grantable } = assess(substitutedCommand);
      const checkError = role === 'check' && !grantable && 'a check must only read, so this one would not be used';
      const problem = denial ?? (incomplete ? 'it is incomplete, and would be refused' : checkError || undefined);
      if (problem) process.exitCode ||= 1;
      const summary = { tier, denied: denial !== undefined, reasons, effects: effects.map(({ text }) => text) };
      return { step: index + 1, line: step.line, role, command, ...summary, problem };
    });
  });
  const tier = steps.map((step) => step.tier).reduce((a, b) => getHighestTier(a, b));
  const rows = steps.flatMap(({ step, line, role, command, tier, reasons, problem }) => [
    role === 'step' ? [`${step}`, `${line}`, tier, command] : ['', '', tier, `${role}: ${command}`],
    ...(tier === 'read-only' ? [] : [['', '', '', `  ${reasons.join('; ')}`]]),
    ...(problem ? [['', '', 'refused', `  ${problem}`]] : []),
  ]);
  printResult(
    options,
    { tier, denied: steps.some(({ denied }) => denied), steps },
    () => `${formatTable([['STEP', 'LINE', 'TIER', 'COMMAND'], ...rows])}highest tier: ${tier}\n`,
  );
}
