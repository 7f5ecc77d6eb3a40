import { IS_UTF8_LOCALE } from '../session/charset.ts';

/** The host terminal's features: first inferred from the environment, then updated from its query responses. */
export interface TerminalCapabilities {
  colours: 'none' | 16 | 256 | 'true';
  /** Hyperlinks, and underlines with a style or colour. */
  supportsExtendedStyles: boolean;
  /** Left and right margins (DECSLRM), which let one pane scroll independently. */
  supportsMargins: boolean;
  supportsSynchronizedOutput: boolean;
  hasLightBackground: boolean;
  /**
   * NO_COLOR applies only to opspilot's own panes. Programs in the shell inherit the variable and handle it themselves.
   */
  isColourDisabled: boolean;
  isAsciiOnly: boolean;
}

function detectColourDepth({
  TERM = '',
  COLORTERM = '',
  TMUX,
  STY,
}: NodeJS.ProcessEnv): TerminalCapabilities['colours'] {
  // tmux accepts true colour, and downgrades it for its own host terminal.
  if (TMUX && /^(tmux|screen)/.test(TERM)) return 'true';
  // GNU screen 4 inherits COLORTERM, but garbles true colour.
  if (/direct/.test(TERM) || (/^(truecolor|24bit)$/.test(COLORTERM) && !(STY && TERM.startsWith('screen'))))
    return 'true';
  if (/256|kitty|alacritty|ghostty|foot|wezterm/.test(TERM)) return 256;
  return /^vt\d|-(m|mono)$/.test(TERM) ? 'none' : 16;
}

export function detectCapabilities(env: NodeJS.ProcessEnv): TerminalCapabilities {
  const colours = detectColourDepth(env);
  return {
    colours,
    supportsExtendedStyles: colours === 'true' || (colours === 256 && !env.STY),
    supportsMargins: false,
    supportsSynchronizedOutput: false,
    hasLightBackground: /;(7|15)$/.test(env.COLORFGBG ?? ''),
    isColourDisabled: Boolean(env.NO_COLOR),
    isAsciiOnly: !IS_UTF8_LOCALE,
  };
}
