import { type Document, isMap, isNode, isScalar, type Pair, type YAMLMap } from 'yaml';
import { ConfigError } from './error.ts';
import { findPair, getPairKey } from './yaml-syntax.ts';

/** Merged key by key into a file. `undefined` removes a key; a list replaces a list. */
export type ConfigPatch = { [key: string]: unknown };

/** A value that replaces a mapping instead of being merged into it. */
export class ReplacementValue {
  constructor(readonly value: unknown) {}
}

const isPatch = (value: unknown): value is ConfigPatch => value?.constructor === Object;

/** Sections whose keys are user-defined names, so `web-1` and `web_1` are distinct. */
const NAMED_SECTIONS = new Set(['connections', 'providers', 'ai', 'keys']);

function removePair(map: YAMLMap, pair: Pair): void {
  const index = map.items.indexOf(pair);
  map.items.splice(index, 1);
  // A comment above an entry often applies to the following entries too, so it is kept.
  const leadingComment = isNode(pair.key) ? pair.key.commentBefore : undefined;
  const nextKey = map.items[index]?.key;
  if (leadingComment && isNode(nextKey))
    nextKey.commentBefore = [leadingComment, nextKey.commentBefore].filter(Boolean).join('\n');
  else if (leadingComment) map.comment = [leadingComment, map.comment].filter(Boolean).join('\n');
}

function mergePatch(document: Document, map: YAMLMap, patch: ConfigPatch, hasUserDefinedKeys = false): void {
  const pairsByKey = hasUserDefinedKeys && new Map(map.items.map((item) => [getPairKey(item), item]));
  for (const [key, change] of Object.entries(patch)) {
    let pair = pairsByKey ? pairsByKey.get(key) : findPair(map, key);
    if (change === undefined) {
      if (pair) removePair(map, pair);
      if (map.items.some((item) => getPairKey(item) === '<<')) {
        throw new ConfigError(undefined, `Not saved: "${key}" may come from a YAML anchor. Remove it in an editor.`);
      }
      continue;
    }
    if (!pair) {
      pair = document.createPair(key, null);
      map.items.push(pair);
    }
    const oldValue = pair.value;
    if (isPatch(change) && isMap(oldValue) && !oldValue.anchor) {
      if (oldValue.items.length === 0) oldValue.flow = false;
      mergePatch(document, oldValue, change, map === document.contents && NAMED_SECTIONS.has(key));
      continue;
    }
    const node = document.createNode(isPatch(change) ? {} : change instanceof ReplacementValue ? change.value : change);
    if (isNode(oldValue)) Object.assign(node, { comment: oldValue.comment, commentBefore: oldValue.commentBefore });
    if (isPatch(change) && isMap(node)) {
      // Wrap `a: &shared` or `b: *shared` in a merge key, so that the change affects only this entry.
      if (isNode(oldValue) && !isScalar(oldValue)) node.items.push(document.createPair('<<', oldValue));
      mergePatch(document, node, change);
    }
    pair.value = node;
  }
}

/** Returns the text of `original` with `patch` merged in and comments preserved. Does not mutate `original`. */
export function stringifyPatchedDocument(original: Document, patch: ConfigPatch): string {
  const document = original.clone();
  const root = isMap(document.contents) ? document.contents : (document.createNode({}) as YAMLMap);
  document.contents = root;
  mergePatch(document, root, patch);
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
