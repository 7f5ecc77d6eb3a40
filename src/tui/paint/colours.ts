import { ColourBits } from '../../session/emulator/internals.ts';
import type { TerminalCapabilities } from '../capabilities.ts';

type Rgb = readonly [number, number, number];

const COLOUR_CUBE_LEVELS = [0, 95, 135, 175, 215, 255];

/** xterm's default palette. */
function getPaletteRgb(index: number): Rgb {
  if (index >= 232) return Array(3).fill(8 + (index - 232) * 10) as unknown as Rgb;
  if (index >= 16)
    return [36, 6, 1].map((step) => COLOUR_CUBE_LEVELS[Math.floor((index - 16) / step) % 6]) as unknown as Rgb;
  if (index === 7 || index === 8) return index === 7 ? [229, 229, 229] : [127, 127, 127];
  return [1, 2, 4].map((bit) => (index & bit ? (index > 8 ? 255 : 205) : 0)) as unknown as Rgb;
}

let palette: Rgb[] | undefined;

function findNearestColour([red, green, blue]: Rgb, startIndex: number, endIndex: number): number {
  palette ??= Array.from({ length: 256 }, (_, index) => getPaletteRgb(index));
  let nearestIndex = startIndex;
  let minDistance = Number.POSITIVE_INFINITY;
  for (let index = startIndex; index < endIndex; index++) {
    const candidate = palette[index] as Rgb;
    const distance = (candidate[0] - red) ** 2 + (candidate[1] - green) ** 2 + (candidate[2] - blue) ** 2;
    if (distance < minDistance) [nearestIndex, minDistance] = [index, distance];
  }
  return nearestIndex;
}

/**
 * Returns the SGR parameters for `packedColour`, downgraded to the depth `colours`. `base` is 30 for the foreground, 40
 * for the background or 50 for the underline.
 */
export function encodeColourParameters(
  packedColour: number,
  base: 30 | 40 | 50,
  colours: TerminalCapabilities['colours'],
): string {
  const mode = packedColour & ColourBits.MODE;
  if (mode === 0 || colours === 'none') return String(base + 9);
  const rgb: Rgb = [(packedColour >> 16) & 255, (packedColour >> 8) & 255, packedColour & 255];
  const separator = base === 50 ? ':' : ';';
  if (mode === ColourBits.RGB && colours === 'true')
    return [base + 8, 2, ...(base === 50 ? [''] : []), ...rgb].join(separator);
  let index = packedColour & 255;
  // The first 16 palette entries depend on the user's theme, so RGB maps to them only on a 16-colour terminal.
  if (mode === ColourBits.RGB)
    index = colours === 256 ? findNearestColour(rgb, 16, 256) : findNearestColour(rgb, 0, 16);
  else if (colours === 16 && index >= 16) index = findNearestColour(getPaletteRgb(index), 0, 16);
  if (base !== 50 && (mode === ColourBits.P16 || colours === 16))
    return String(index < 8 ? base + index : base + 52 + index);
  return [base + 8, 5, index].join(separator);
}
