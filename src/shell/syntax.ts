import { type ParsedScript, parse } from 'unbash';
import { AnalysisLimitError } from './simple-command.ts';

/** The parser reads each nested substitution again, so deep nesting is refused before it starts. */
const MAX_BRACKET_DEPTH = 100;

export function parseShell(source: string): ParsedScript {
  let depth = 0;
  for (const bracket of (source.length > MAX_BRACKET_DEPTH && source.match(/[(){}]/g)) || []) {
    depth = bracket === '(' || bracket === '{' ? depth + 1 : Math.max(depth - 1, 0);
    if (depth > MAX_BRACKET_DEPTH) throw new AnalysisLimitError('nested too deeply');
  }
  return parse(source);
}
