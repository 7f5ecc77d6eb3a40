/** Replaces the source from `start` to `end`, which is excluded. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

/** Edits that start at the same offset appear in the order given. */
export function applyEdits(source: string, edits: readonly TextEdit[]): string {
  let result = '';
  let offset = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    result += source.slice(offset, start) + text;
    offset = end;
  }
  return result + source.slice(offset);
}
