import type { IUnicodeVersionProvider } from '@xterm/headless';
import { eastAsianWidth } from 'get-east-asian-width';

const ZERO_WIDTH_PATTERN = /[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]/u;
const ZERO_WIDTH_JOINER = 0x200d;
/** What the previous character leaves open, in the state bits of xterm.js's character properties. */
const AFTER_JOINER = 1;
const AFTER_FIRST_FLAG_LETTER = 2;

/** Width plus one, filled in as characters are met. */
const widthCache = new Uint8Array(0x20000);

function wcwidth(code: number): 0 | 1 | 2 {
  if (code < 0x300) return 1;
  const cached = widthCache[code];
  if (cached) return (cached - 1) as 0 | 1 | 2;
  const width = ZERO_WIDTH_PATTERN.test(String.fromCodePoint(code)) ? 0 : eastAsianWidth(code);
  widthCache[code] = width + 1;
  return width;
}

const packCharProperties = (state: number, width: number, joins: boolean) =>
  (state << 3) | (width << 1) | Number(joins);

/** Current Unicode widths, with a joined emoji, a skin tone or a flag kept in one cell. */
export const unicodeWidthProvider: IUnicodeVersionProvider = {
  version: 'current',
  wcwidth,
  charProperties(code, preceding) {
    if (code < 0x300) return 2;
    const width = wcwidth(code);
    const before = (preceding >> 1) & 3;
    const state = preceding >> 3;
    if (code >= 0x1f1e6 && code <= 0x1f1ff) {
      return state === AFTER_FIRST_FLAG_LETTER
        ? packCharProperties(0, 2, true)
        : packCharProperties(AFTER_FIRST_FLAG_LETTER, 1, false);
    }
    const joinedEmoji = state === AFTER_JOINER && before === 2;
    const skinTone = code >= 0x1f3fb && code <= 0x1f3ff && before === 2;
    if (before > 0 && (width === 0 || joinedEmoji || skinTone)) {
      return packCharProperties(code === ZERO_WIDTH_JOINER ? AFTER_JOINER : 0, before, true);
    }
    return packCharProperties(0, width, false);
  },
};
