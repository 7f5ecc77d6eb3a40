import {
  type Document,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  parseDocument,
  visit,
} from 'yaml';
import { ConfigError, type ConfigPosition, getErrorMessage } from './error.ts';
import { normalizeKey } from './names.ts';
import type { YamlPath } from './normalize.ts';

/** One for each connection in a file of the largest size. */
const MAX_ALIASES = 20_000;

export interface YamlSyntaxTree {
  document: Document;
  /** Returns the position of the longest prefix of `path` that exists. `isExact` is true if that is all of `path`. */
  locatePath(path: YamlPath): { position: ConfigPosition; isExact: boolean };
}

/** The library turns the merge key, `<<`, into a symbol. */
export function getPairKey({ key }: Pair): string {
  const value = isScalar(key) ? key.value : key;
  return typeof value === 'symbol' ? '<<' : String(value);
}

/** Finds the pair for `key` in `node`. Prefers an exact match to a normalized one, for user-defined names. */
export function findPair(node: unknown, key: PropertyKey): Pair | undefined {
  if (!isMap(node)) return undefined;
  const expectedKey = String(key);
  return (
    node.items.find((pair) => getPairKey(pair) === expectedKey) ??
    node.items.find((pair) => normalizeKey(getPairKey(pair)) === normalizeKey(expectedKey))
  );
}

/** Replacements for library messages that are written for programmers. */
const YAML_ERROR_MESSAGES: Partial<Record<ErrorCode, string>> = {
  MULTIPLE_DOCS: 'a second document starts here. Remove the --- line',
  RESOURCE_EXHAUSTION: 'it is nested too deeply',
};

function getSyntaxHint(text: string): string {
  if (text.includes('\u00a0')) return ' The file contains no-break spaces, which YAML does not take for spaces.';
  return /^```/m.test(text) ? ' Remove the ``` lines, which are Markdown.' : '';
}

/** Curly quotes pasted from a document would become part of a name or pattern, which then matches nothing. */
function hasCurlyQuotes(node: unknown, parent: unknown): boolean {
  const isProse = isPair(parent) && /^(description|reason)$/i.test(getPairKey(parent));
  return !isProse && isScalar(node) && node.type === 'PLAIN' && /^[“„‘].*[”“’]$/s.test(String(node.value));
}

export function parseYamlSyntax(file: string, text: string): YamlSyntaxTree {
  if (text.includes('\0')) throw new ConfigError({ file }, 'contains NUL bytes, as UTF-16 does. Save it as UTF-8.');
  const lineCounter = new LineCounter();
  // The library's own checks for repeated keys and unknown aliases take quadratic time.
  const options = { lineCounter, logLevel: 'error', merge: true, prettyErrors: false, uniqueKeys: false } as const;
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), options);
  const getOffsetPosition = (offset = 0) => ({ file, line: lineCounter.linePos(offset).line });
  const getNodePosition = (node: unknown) => getOffsetPosition(isNode(node) ? node.range?.[0] : 0);
  // An unknown tag is only a warning to YAML, but `deny: !foo` would lose its pattern.
  const [syntaxError] = [...document.errors, ...document.warnings];
  if (syntaxError)
    throw new ConfigError(
      getOffsetPosition(syntaxError.pos[0]),
      `not valid YAML: ${YAML_ERROR_MESSAGES[syntaxError.code] ?? syntaxError.message}.${getSyntaxHint(text)}`,
    );
  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_, node, ancestors) {
      if (hasCurlyQuotes(node, ancestors.at(-1))) {
        throw new ConfigError(getNodePosition(node), 'YAML does not take curly quotes for quotes. Type straight ones.');
      }
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) {
        throw new ConfigError(getNodePosition(node), 'a value that starts with * needs quotes around it.');
      }
      if (!isMap(node)) return;
      const seenKeys = new Set<string>();
      for (const pair of node.items) {
        if (seenKeys.has(getPairKey(pair)))
          throw new ConfigError(getNodePosition(pair.key), `"${getPairKey(pair)}" is given twice.`);
        seenKeys.add(getPairKey(pair));
      }
    },
  });
  return {
    document,
    locatePath(path) {
      let node: unknown = document.contents;
      let lastMatchedNode = node;
      for (const segment of path) {
        const pair = findPair(node, segment);
        node = isSeq(node) ? node.items[Number(segment)] : pair?.value;
        const positionNode = pair?.key ?? node;
        if (!isNode(positionNode)) return { position: getNodePosition(lastMatchedNode), isExact: false };
        lastMatchedNode = positionNode;
      }
      return { position: getNodePosition(lastMatchedNode), isExact: true };
    },
  };
}

export function toPlainValue({ document, locatePath }: YamlSyntaxTree): unknown {
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    throw new ConfigError(locatePath([]).position, `not valid YAML: ${getErrorMessage(error)}.`);
  }
}
