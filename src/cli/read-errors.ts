/** Encodings in which the redaction rules would miss secrets. A single NUL is allowed, because /proc uses it. */
const UNREADABLE_FORMATS: readonly [RegExp, string][] = [
  [
    /(?:\0{1,3}[ -~]){8}|^\ufffd\ufffd.{0,8}\0/s,
    'this is UTF-16 or UTF-32 text. Convert it first: iconv -f UTF-16 -t UTF-8',
  ],
  [
    /(?:[\x03-\x06\x10-\x17\x19\x1c\x1d].{0,24}?){4}|^\x1f\ufffd\x08/s,
    'this is binary data. Unpack it or turn it into text first',
  ],
];
/** A fast prefilter that almost no text matches. */
const CONTROL_CHARACTER_PATTERN = /[\0\x03-\x06\x10-\x17\x19\x1c\x1d\x1f]/;

/** Returns the reason that `text` cannot be redacted, or undefined if it can. */
export const getUnreadableReason = (text: string) =>
  CONTROL_CHARACTER_PATTERN.test(text) ? UNREADABLE_FORMATS.find(([pattern]) => pattern.test(text))?.[1] : undefined;
