import { BackgroundFlags, ColourBits, ForegroundFlags } from '../../session/emulator/internals.ts';
import type { TerminalCapabilities } from '../capabilities.ts';
import type { ExtendedCellAttributes } from './cell-grid.ts';
import { COLOUR_MASK } from './cell-grid.ts';
import { encodeColourParameters } from './colours.ts';

const FG_FLAGS = [
  [ForegroundFlags.BOLD, 1],
  [ForegroundFlags.BLINK, 5],
  [ForegroundFlags.INVERSE, 7],
  [ForegroundFlags.INVISIBLE, 8],
  [ForegroundFlags.STRIKE, 9],
] as const;
const BG_FLAGS = [
  [BackgroundFlags.DIM, 2],
  [BackgroundFlags.ITALIC, 3],
  [BackgroundFlags.OVERLINE, 53],
] as const;
const MAX_LINK_LENGTH = 2048;

const NO_EXTENDED_ATTRIBUTES: ExtendedCellAttributes = { underline: 0, link: undefined };

/** The attributes that the host terminal will apply to the next character. */
export class SgrState {
  fg = 0;
  bg = 0;
  #extendedAttributes = NO_EXTENDED_ATTRIBUTES;
  readonly #capabilities: TerminalCapabilities;

  constructor(capabilities: TerminalCapabilities) {
    this.#capabilities = capabilities;
  }

  get hasExtendedAttributes(): boolean {
    return this.#extendedAttributes.link !== undefined || this.#extendedAttributes.underline !== 0;
  }

  /** Updates the state, and returns the escape sequences that apply the change. */
  setAttributes(fg: number, bg: number, extended = NO_EXTENDED_ATTRIBUTES): string {
    const previous = this.#extendedAttributes;
    if (
      fg === this.fg &&
      bg === this.bg &&
      extended.underline === previous.underline &&
      extended.link === previous.link
    )
      return '';
    const { colours, supportsExtendedStyles } = this.#capabilities;
    const parameters: (string | number)[] = [];
    const hasUnderlineChanged = extended.underline !== previous.underline;
    if (hasUnderlineChanged || this.fg & ~COLOUR_MASK & ~fg || this.bg & ~COLOUR_MASK & ~bg || (fg === 0 && bg === 0)) {
      parameters.push('');
      this.fg = this.bg = 0;
    }
    for (const [flag, code] of FG_FLAGS) if (fg & flag & ~this.fg) parameters.push(code);
    for (const [flag, code] of BG_FLAGS) if (bg & flag & ~this.bg) parameters.push(code);
    if (fg & ForegroundFlags.UNDERLINE & ~this.fg) {
      const style = (extended.underline >>> 26) & 7;
      parameters.push(supportsExtendedStyles && style > 1 ? `4:${style}` : 4);
      if (supportsExtendedStyles && extended.underline & ColourBits.MODE)
        parameters.push(encodeColourParameters(extended.underline, 50, colours));
    }
    if ((fg ^ this.fg) & COLOUR_MASK) parameters.push(encodeColourParameters(fg, 30, colours));
    if ((bg ^ this.bg) & COLOUR_MASK) parameters.push(encodeColourParameters(bg, 40, colours));
    this.fg = fg;
    this.bg = bg;
    this.#extendedAttributes = extended;
    if (parameters[0] === '' && parameters.length > 1) parameters[0] = 0;
    const style = parameters.length > 0 ? `\x1b[${parameters.join(';')}m` : '';
    if (!supportsExtendedStyles || extended.link === previous.link) return style;
    const uri = (extended.link ?? '').toWellFormed().replace(/[^!-~]+/g, encodeURIComponent);
    return `${style}\x1b]8;;${uri.length > MAX_LINK_LENGTH ? '' : uri}\x1b\\`;
  }
}
