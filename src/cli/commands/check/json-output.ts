import { once } from 'node:events';
import { MAX_COMMAND_LENGTH } from '../../../tiers/analyze.ts';
import type { Assessment } from '../../../tiers/assessment.ts';

/** A JSON escape takes up to six characters, so a longer line cannot contain a command within MAX_COMMAND_LENGTH. */
const MAX_LINE_CHARACTERS = MAX_COMMAND_LENGTH * 10;

/** The documented members of `check --json`. Each is written out, so that renaming a property cannot change them. */
export function serializeAssessment(assessment: Assessment): string {
  return JSON.stringify({
    tier: assessment.tier,
    denied: assessment.denial !== undefined,
    reasons: assessment.reasons,
    effects: assessment.effects.map((effect) => effect.text),
    denial: assessment.denial,
    resources: assessment.effects.map((effect) => ({
      text: effect.text,
      verb: effect.verb,
      kind: effect.kind,
      name: effect.name,
      via: effect.via,
      namespace: effect.namespace,
    })),
    source: assessment.source,
    marks: assessment.marks.map((mark) => ({ start: mark.start, end: mark.end })),
    warnings: assessment.warnings,
    incomplete: assessment.incomplete,
    grantable: assessment.grantable,
  });
}

/** An invalid `line` still produces a result, a denial, so that output lines correspond to input lines. */
function checkJsonLine(line: string, lineNumber: number, assess: (command: string) => Assessment): string {
  let cause = 'it has no "command" string';
  try {
    if (line.length > MAX_LINE_CHARACTERS) throw new Error(`it is longer than ${MAX_LINE_CHARACTERS} characters`);
    const command: unknown = JSON.parse(line)?.command;
    if (typeof command === 'string') return serializeAssessment(assess(command));
  } catch (error) {
    cause = error instanceof SyntaxError ? 'it is not JSON' : (error as Error).message;
  }
  const error = `line ${lineNumber} was not checked: ${cause}`;
  process.stderr.write(`opspilot: ${error}\n`);
  process.exitCode = 2;
  return JSON.stringify({ tier: 'high', denied: true, reasons: [error], effects: [], error });
}

export async function checkJsonLines(assess: (command: string) => Assessment): Promise<void> {
  const decoder = new TextDecoder();
  let partialLine = '';
  let lineNumber = 0;
  const checkLines = async (lines: string[]) => {
    let output = '';
    for (const line of lines) {
      lineNumber++;
      if (line.trim()) output += `${checkJsonLine(line, lineNumber, assess)}\n`;
    }
    if (!process.stdout.write(output)) await once(process.stdout, 'drain');
  };
  for await (const chunk of process.stdin) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = partialLine.length > MAX_LINE_CHARACTERS ? partialLine : partialLine + lines[0];
    partialLine = lines.pop() ?? '';
    await checkLines(lines);
  }
  await checkLines([partialLine]);
}
