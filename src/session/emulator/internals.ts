// What we use of xterm.js beyond its public API: raw cells, dirty rows and a synchronous parse.
// The version is pinned, and test/session/emulator.test.ts fails if any of this moves.

/** A cell is three words: content, foreground and background. */
export const WORDS_PER_CELL = 3;

export const ContentBits = { CODE: 0x1fffff, COMBINED: 0x200000, ANY: 0x3fffff, WIDTH_SHIFT: 22 } as const;
export const ColourBits = {
  MODE: 0x3000000,
  P16: 0x1000000,
  P256: 0x2000000,
  RGB: 0x3000000,
  VALUE: 0xffffff,
} as const;
export const ForegroundFlags = {
  INVERSE: 0x4000000,
  BOLD: 0x8000000,
  UNDERLINE: 0x10000000,
  BLINK: 0x20000000,
  INVISIBLE: 0x40000000,
  STRIKE: 0x80000000,
} as const;
export const BackgroundFlags = {
  ITALIC: 0x4000000,
  DIM: 0x8000000,
  EXTENDED: 0x10000000,
  /** Ours on an empty cell: a tab was printed here. xterm.js uses this bit only on text, for DECSCA. */
  TAB_START: 0x20000000,
  OVERLINE: 0x40000000,
  /** Ours, in a bit that xterm.js leaves free: the cell is not for the AI. Printing over the cell clears it. */
  VEILED: 0x80000000,
} as const;

interface ExtendedAttributes {
  _ext: number;
  urlId: number;
  /** Ours: see `getMarginTabCount`. */
  marginTabCount?: number;
  clone(): ExtendedAttributes;
}

export interface BufferLine {
  _data: Uint32Array;
  _combined: Record<number, string | undefined>;
  _extendedAttrs: Record<number, ExtendedAttributes | undefined>;
  length: number;
  isWrapped: boolean;
  getTrimmedLength(): number;
  translateToString(trimRight?: boolean, start?: number, end?: number, columns?: number[]): string;
}

export interface ScreenBuffer {
  x: number;
  y: number;
  /** The line at the top of the screen; those before it are scrollback. */
  ybase: number;
  scrollTop: number;
  scrollBottom: number;
  /** The column of the next tab stop, or the last column. */
  nextStop(): number;
  lines: {
    length: number;
    get(index: number): BufferLine | undefined;
    onTrim(listener: (count: number) => void): void;
  };
}

export interface XtermMouseEvent {
  col: number;
  row: number;
  x: number;
  y: number;
  /** 0 to 2 are the buttons, 3 is none, 4 the wheel. */
  button: number;
  /** 0 up, 1 down, 32 move. For the wheel, 0 to 3 are its directions. */
  action: number;
  shift: boolean;
  alt: boolean;
  ctrl: boolean;
}

type PrintHandler = (data: Uint32Array, start: number, end: number) => void;

export interface XtermCore {
  _bufferService: {
    cols: number;
    rows: number;
    buffers: {
      normal: ScreenBuffer;
      alt: ScreenBuffer;
      active: ScreenBuffer;
      onBufferActivate(listener: () => void): void;
    };
    scroll(attributes: unknown): void;
  };
  _inputHandler: {
    parse(data: string): void;
    print: PrintHandler;
    tab(): boolean;
    insertLines(params: unknown): void;
    onRequestRefreshRows(listener: (rows: { start: number; end: number } | undefined) => void): void;
    _eraseAttrData(): { extended: ExtendedAttributes };
    _curAttrData: { fg: number; bg: number };
    _dirtyRowTracker: { markDirty(row: number): void };
    _parser: {
      /** 0 outside any escape sequence. */
      currentState: number;
      reset(): void;
      precedingJoinState: number;
      setPrintHandler(handler: PrintHandler): void;
      registerCsiHandler(id: { final: string }, handler: (params: { params: Int32Array }) => boolean): void;
    };
  };
  _charsetService: { charset?: object };
  _oscLinkService: { registerLink(link: { uri: string }): number; addLineToLink(): void };
  coreService: { isCursorHidden: boolean; modes: { insertMode: boolean }; decPrivateModes: { wraparound: boolean } };
  coreMouseService: { triggerMouseEvent(event: XtermMouseEvent): boolean };
}
