import { forEachChild, type SyntaxNode, type Word } from 'unbash';
import { AnalysisLimitError } from './simple-command.ts';
import { parseShell } from './syntax.ts';
import type { SourceSpan } from './word.ts';

type AliasTable = ReadonlyMap<string, string> | undefined;

/** Where a character came from, and through which aliases: none expands inside itself. */
interface CharacterOrigin extends SourceSpan {
  aliasChain: readonly string[];
}

export interface AliasExpansion {
  text: string;
  expansions: { name: string; value: string }[];
  /** Maps a range of `text` to the line as typed. */
  mapSpan(start: number, end: number): SourceSpan;
}

const MAX_EXPANSION_ROUNDS = 20;
const MAX_GROWTH_CHARACTERS = 100_000;

function findAliasUses(text: string, origins: CharacterOrigin[], aliases: AliasTable, globalAliases: AliasTable) {
  const aliasUses = new Map<Word, string>();
  const aliasUse = (word: Word, table: AliasTable) => {
    const value = table?.get(word.text);
    if (value === undefined || origins[word.pos]?.aliasChain.includes(word.text)) return undefined;
    aliasUses.set(word, value);
    return value;
  };
  const visit = (node: SyntaxNode): void => {
    // Positions inside escaped backticks index another string.
    if (node.type === 'Script' && node.source !== undefined) return;
    if (node.type === 'Word' && !aliasUses.has(node)) {
      const origin = origins[node.pos];
      const leadsExpansion = origin !== origins[node.pos - 1] && aliases?.has(origin?.aliasChain.at(-1) ?? '');
      if (!leadsExpansion || aliasUse(node, aliases) === undefined) aliasUse(node, globalAliases);
    }
    if (node.type === 'Command') {
      // An alias that ends in a blank, such as sudo='sudo ', has the next word checked too.
      for (const word of [node.name, ...node.args])
        if (word?.type !== 'Word' || !aliasUse(word, aliases)?.endsWith(' ')) break;
    }
    forEachChild(node, visit);
  };
  visit(parseShell(text));
  return [...aliasUses].sort(([a], [b]) => b.pos - a.pos);
}

/** The line as the live shell will read it. */
export function expandAliases(line: string, aliases: AliasTable, globalAliases: AliasTable): AliasExpansion {
  const expansions = new Map<string, string>();
  let text = line;
  let origins: CharacterOrigin[] = Array.from({ length: line.length }, (_, index) => ({
    start: index,
    end: index + 1,
    aliasChain: [],
  }));
  const mapSpan = (start: number, end: number) => ({
    start: origins[start]?.start ?? line.length,
    end: origins[end - 1]?.end ?? line.length,
  });
  for (let iteration = 0; ; iteration++) {
    const aliasUses = findAliasUses(text, origins, aliases, globalAliases);
    if (aliasUses.length === 0) break;
    const fragments: { text: string; origins: CharacterOrigin[] }[] = [];
    let end = text.length;
    for (const [word, value] of aliasUses) {
      const origin = {
        ...mapSpan(word.pos, word.end),
        aliasChain: [...(origins[word.pos]?.aliasChain ?? []), word.text],
      };
      fragments.push({
        text: value + text.slice(word.end, end),
        origins: Array(value.length).fill(origin).concat(origins.slice(word.end, end)),
      });
      end = word.pos;
    }
    for (const [word, value] of aliasUses.toReversed()) expansions.set(word.text, value);
    fragments.push({ text: text.slice(0, end), origins: origins.slice(0, end) });
    fragments.reverse();
    text = fragments.map((fragment) => fragment.text).join('');
    if (iteration > MAX_EXPANSION_ROUNDS || text.length > line.length + MAX_GROWTH_CHARACTERS)
      throw new AnalysisLimitError('aliases expand too far');
    origins = fragments.flatMap((fragment) => fragment.origins);
  }
  return { text, mapSpan, expansions: [...expansions].map(([name, value]) => ({ name, value })) };
}
