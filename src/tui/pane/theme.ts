import { Chalk } from 'chalk';
import stringWidth from 'string-width';
import { escapeNonPrintable } from '../../shell/non-printable.ts';
import type { Tier } from '../../tiers/tier.ts';
import type { KeyHint, TextSpan, TextTone } from './snapshot.ts';

export const chalk = new Chalk({ level: 2 });

export const theme = { isLight: false };

/** The default yellow, green and cyan are unreadable on white, so a light theme uses these darker palette entries. */
const LIGHT_THEME_COLOURS: Record<string, number> = { yellow: 130, green: 28, cyan: 30 };

export function getColourStyle(name: string) {
  const lightThemeColour = theme.isLight && LIGHT_THEME_COLOURS[name];
  if (lightThemeColour) return chalk.ansi256(lightThemeColour);
  const { red, yellow, green, blue, magenta, cyan } = chalk;
  return { red, yellow, green, blue, magenta, cyan }[name] ?? chalk.dim;
}

export const TIER_COLOURS: Record<Tier, string> = { 'read-only': 'green', low: 'yellow', high: 'red' };

/** Escapes control characters. All text from a user, a host or a model must pass through this function. */
export const sanitizeText = (text: string) => escapeNonPrintable(text.replace(/\r\n?/g, '\n')).replaceAll('\t', '    ');

export const sanitizeSingleLine = (text: string) => sanitizeText(text).replaceAll('\n', '↵');

export function applyTone(text: string, tone: TextTone = 'plain'): string {
  const styles = {
    plain: String,
    dim: chalk.dim,
    bold: chalk.bold,
    good: getColourStyle('green'),
    warn: getColourStyle('yellow'),
    bad: chalk.red,
  };
  return styles[tone](text);
}

export const renderSpan = ({ text, tone }: TextSpan) => applyTone(sanitizeText(text), tone);

export const DOT_SEPARATOR = chalk.dim(' · ');

/** Renders as many `hints` as fit in `width`. If they do not all fit, the leader is shown only in the first. */
export function renderHints(hints: readonly KeyHint[], width: number): string {
  const [leader] = /^\S+ /.exec(hints[0]?.[0] ?? '') ?? [];
  const joinHints = (visibleHints: readonly KeyHint[], omitsLeader: boolean) =>
    visibleHints
      .map(([key, description], index) => [
        omitsLeader && leader && index > 0 ? key.replace(leader, '') : key,
        description,
      ])
      .map(([key, description]) => `${chalk.bold(key)} ${chalk.dim(description)}`)
      .join(DOT_SEPARATOR);
  if (stringWidth(joinHints(hints, false)) <= width) return joinHints(hints, false);
  let count = hints.length;
  while (count > 1 && stringWidth(joinHints(hints.slice(0, count), true)) > width) count--;
  return joinHints(hints.slice(0, count), true);
}

const ASCII_FALLBACKS = new Map(
  [...'─-│|╭+╮+╰+╯+·|›>✓+✗x•*↵$⇥>…~↑^↓v←<→>█#░.–-○o●*'.matchAll(/(.)(.)/g)].map(([, from, to]) => [from, to]),
);

/** Replaces each UI symbol with an ASCII character of the same width, for a locale that is not UTF-8. */
export const toAscii = (line: string) =>
  line.replace(/[^\0-\x7f]/g, (character) => ASCII_FALLBACKS.get(character) ?? character);
