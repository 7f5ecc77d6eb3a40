// The data of a Kubernetes Secret. kubectl sorts keys, so `data:` comes before the `kind:` that explains it.

import type { ScannedLine } from '../line.ts';
import type { RedactionRule, ScanContext } from '../rule.ts';
import { isSecretName, NON_SECRET_NAME_SOURCE } from '../secret-names.ts';
import type { IncrementalTask } from '../time-slicing.ts';
import { findValueRange } from '../value-range.ts';
import { decodeBase64Text, isDummyValue, isLikelyRandom, isPathOrUrl } from '../values.ts';

const KIND_PATTERN = /^(?:- )?"?kind"?: "?(\w+)/;
const DATA_SECTION_PATTERN = /^(?:- )?"?(data|stringData)"?:(?: \{)?$/;
const ENTRY_PATTERN = /^["']?([\w.-]+)["']?: +(?=\S)/;
const SECRET_QUERY_COMMAND_PATTERN = /\b(?:kubectl|oc|k)\b.*\bsecrets?\b/;
const NON_SECRET_NAME_PATTERN = new RegExp(`^${NON_SECRET_NAME_SOURCE}$`, 'i');

const isBase64 = (value: string) => value.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(value);

function markEntry(line: ScannedLine, name: string, start: number, end: number): void {
  const value = line.text.slice(start, end);
  const decoded = decodeBase64Text(value) ?? value;
  const isPublic = /^(?:-----BEGIN (?:CERTIFICATE|PUBLIC)|ssh-\w+ AAAA)/.test(decoded) && !decoded.includes('PRIVATE');
  if (isPublic || isDummyValue(value)) return;
  line.markSpan(start, end, 'password', { guessed: !isSecretName(name) && !isLikelyRandom(decoded) });
}

function startDataSectionMatcher(line: ScannedLine, scan: ScanContext): void {
  const section = DATA_SECTION_PATTERN.exec(line.content)?.[1];
  if (!section) return;
  const indent = line.indent + (line.content.startsWith('- ') ? 2 : 0);
  let kind = section === 'stringData' || scan.hasMatcher('secret') ? 'Secret' : undefined;
  let entryIndent: number | undefined;
  const entries: { line: ScannedLine; name: string; start: number; end: number; value: string }[] = [];
  scan.startMatcher('data', {
    processLine(next) {
      if (next.indent <= indent) {
        kind = (next.indent === indent && KIND_PATTERN.exec(next.content)?.[1]) || kind;
        return /^"?immutable/.test(next.content);
      }
      entryIndent ??= next.indent;
      const [key = '', name = ''] = (next.indent === entryIndent && ENTRY_PATTERN.exec(next.content)) || [];
      const extent = findValueRange(next.text, next.contentStart + key.length, 'line');
      if (!extent) return true;
      const end = extent.quoted
        ? extent.end
        : Math.max(extent.end, next.contentStart + key.length + next.content.slice(key.length).search(/\s|$/));
      const value = next.text.slice(extent.start, end);
      const secret =
        section === 'data' ? isBase64(value) : key && !NON_SECRET_NAME_PATTERN.test(name) && !isPathOrUrl(value);
      if (secret) entries.push({ line: next, name, start: extent.start, end, value });
      return Boolean(secret || kind) || /^[|>]/.test(value) || SECRET_QUERY_COMMAND_PATTERN.test(scan.command);
    },
    finalize() {
      // Where the kind was cut off, base64 that decodes to text is taken for a Secret's.
      const isCertain = kind === 'Secret' || (!kind && SECRET_QUERY_COMMAND_PATTERN.test(scan.command));
      for (const { line, name, start, end, value } of entries.splice(0)) {
        if (isCertain || (!kind && value.length >= 8 && (value.endsWith('=') || decodeBase64Text(value))))
          markEntry(line, name, start, end);
      }
    },
  });
}

/** In a manifest written by hand, the kind comes first. */
function startSecretManifestMatcher(line: ScannedLine, scan: ScanContext): void {
  if (KIND_PATTERN.exec(line.content)?.[1] !== 'Secret') return;
  let left = 60;
  scan.startMatcher('secret', {
    processLine: (next) =>
      --left > 0 &&
      !/^(?:---|- apiVersion|\$ )/.test(next.content) &&
      !(KIND_PATTERN.test(next.content) && next.indent <= line.indent),
  });
}

/** On one line, as in the last-applied annotation, an audit log or a patch. */
function* scanInlineSecret(line: ScannedLine, scan: ScanContext): IncrementalTask {
  if (
    !/kind\\*":\s?\\*"Secret\\*"|stringData/.test(line.text) &&
    !SECRET_QUERY_COMMAND_PATTERN.test(`${scan.command} ${line.text.slice(0, 200)}`)
  )
    return;
  for (const section of line.text.matchAll(/(?:"data|"stringData)\\{0,7}":\s?\{[^{}]*/g)) {
    for (const entry of section[0].matchAll(/"([\w.-]+)\\{0,7}":\s?\\{0,7}"([^"]*[^"\\])/g)) {
      const end = section.index + entry.index + entry[0].length;
      markEntry(line, entry[1] as string, end - (entry[2] as string).length, end);
      yield;
    }
  }
}

export const KUBERNETES_RULES: RedactionRule[] = [
  { keywords: ['data:', 'data":'], scanWindow: startDataSectionMatcher },
  { keywords: ['kind: secret', 'kind": "secret'], scanWindow: startSecretManifestMatcher },
  { keywords: ['data":', 'data\\'], scanWholeLine: scanInlineSecret },
];
