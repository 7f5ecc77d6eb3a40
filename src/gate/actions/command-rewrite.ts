import { guardDirectoryChanges } from '../../shell/cd-guard.ts';
import { translateFishToBash } from '../../shell/fish.ts';
import { applyEdits, type TextEdit } from '../../shell/text-edit.ts';
import { analyzeCommand } from '../../tiers/analyze.ts';
import { assessCommand, type Setting } from '../../tiers/assess.ts';
import { findPagerEdits } from '../../tiers/pagers.ts';
import { isHigherTier } from '../../tiers/tier.ts';

/** Without escapes, a script nests once in double quotes and once in single quotes. */
const QUOTE_KIND_COUNT = 2;

/** Guards each `cd` in a quoted script, such as that of `sh -c` or `ssh`, whose source is the text between its quotes. */
function guardNestedDirectoryChanges(command: string, analysisContext: Setting, passCount = QUOTE_KIND_COUNT): string {
  if (!/\b(cd|pushd|popd)\b/.test(command)) return command;
  const calls = analyzeCommand(command, analysisContext).findings.invocations.map(({ call }) => call);
  const words = calls.flatMap(({ args }) => args);
  const edits: TextEdit[] = [];
  for (const { name, program, context } of calls) {
    if (!context.depth || !/^(cd|pushd|popd)$/.test(name)) continue;
    // Invocations are listed from the outermost, so the last word around the `cd` is its own script.
    const script = words.findLast(
      ({ start, end }) =>
        start <= program.start && program.end <= end && /^('[^']*'|"[^"\\]*")$/.test(command.slice(start, end)),
    );
    if (!script) continue;
    const [start, end] = [script.start + 1, script.end - 1];
    const source = command.slice(start, end);
    const text = guardDirectoryChanges(source, context.shell ?? 'sh');
    const overlaps = edits.some((edit) => edit.start < end && start < edit.end);
    if (text !== source && !overlaps) edits.push({ start, end, text });
  }
  // A script inside one that was just edited is guarded by the next pass.
  return edits.length === 0 || passCount === 1
    ? applyEdits(command, edits)
    : guardNestedDirectoryChanges(applyEdits(command, edits), analysisContext, passCount - 1);
}

/**
 * Returns the text that a card shows and the shell runs: `command` with its pagers disabled, and with the commands
 * after a `cd` made conditional on it. A rewrite is dropped if it would raise the tier or evade a profile's pattern.
 */
export function rewriteCommand(command: string, analysisContext: Setting): string {
  const { shell = 'bash', dialect = 'shell' } = analysisContext;
  // Offsets are known only in fish text that bash reads in the same way.
  if (dialect !== 'shell' || (shell === 'fish' && translateFishToBash(command).text !== command)) return command;
  const original = assessCommand(command, analysisContext);
  if (original.incomplete || original.denial) return command;

  function keepIfEquivalent(rewritten: string, previous: string): string {
    if (rewritten === previous) return previous;
    const { tier, denial, grantable, incomplete } = assessCommand(rewritten, analysisContext);
    // A guard removes paths that the command could affect, and so may lower the analyser's own tier.
    const keepsTier = original.source === 'analyser' ? !isHigherTier(tier, original.tier) : tier === original.tier;
    return keepsTier && !incomplete && !denial && (grantable || !original.grantable) ? rewritten : previous;
  }

  const pagerEdits = findPagerEdits(command, analyzeCommand(command, analysisContext).findings);
  const unpaged = keepIfEquivalent(applyEdits(command, pagerEdits), command);
  const guarded = keepIfEquivalent(guardDirectoryChanges(unpaged, shell), unpaged);
  return keepIfEquivalent(guardNestedDirectoryChanges(guarded, analysisContext), guarded);
}
