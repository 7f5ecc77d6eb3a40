// Base64 of something secret: a key in a kubeconfig, user data in a launch template, a Docker login.
import { BASE64_RUN_KEYWORD } from '../keyword-index.ts';
import type { RedactionRule } from '../rule.ts';
import { decodeBase64Text } from '../values.ts';

/** OpenSSH's format, or a DER sequence that opens with a small version number, as only private keys and PKCS #12 do. */
export function isBinaryKey(base64: string): boolean {
  if (base64.startsWith('b3BlbnNzaC1rZXktdjE')) return true;
  return (
    base64[0] === 'M' &&
    /^30(?:[0-7].|81..|82....)02010[013](?:02|30|04)/.test(Buffer.from(base64.slice(0, 16), 'base64').toString('hex'))
  );
}

const BASE64_RUN_PATTERN = /[A-Za-z\d+/]{32}[A-Za-z\d+/]*={0,2}/g;
const MAX_DECODED = 1 << 20;

export const ENCODED_SECRET_RULE: RedactionRule = {
  keywords: [BASE64_RUN_KEYWORD],
  *scanWholeLine(line, scan) {
    if (scan.hasMatcher('key') || scan.hasMatcher('public')) return;
    for (const { 0: run, index } of line.text.matchAll(BASE64_RUN_PATTERN)) {
      yield;
      const start = index + (line.text[index - 1] === '\\' || (index === 0 && run[0] === '+') ? 1 : 0);
      const end = index + run.length;
      if (/^[\da-f]{32}/.test(run)) continue;
      const whole = line.text.slice(start, start + Math.min(MAX_DECODED, (end - start) & ~3));
      const text = decodeBase64Text(whole);
      // A body of many lines is left to the rule that takes it whole.
      const isKey = isBinaryKey(whole) && !(start === line.contentStart && /^(?:.{64}|.{70})$/.test(run));
      const category = isKey ? 'private_key' : text && scan.findSpans(text)[0]?.category;
      if (category) line.markSpan(start, end, category);
    }
  },
};
