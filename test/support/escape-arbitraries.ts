import fc from 'fast-check';

const createCsiArbitrary = (...parts) => fc.tuple(...parts).map((values) => `\x1b[${values.join('')}`);
const createIntegerArbitrary = (max) => fc.integer({ min: 1, max });
const createChoiceArbitrary = (...values) => fc.constantFrom(...values);
const byteArbitrary = fc.integer({ min: 0, max: 255 });

export const asciiTextArbitrary = fc.stringMatching(/^[a-z0-9 ./:-]{1,30}$/);
export const wideTextArbitrary = fc
  .array(createChoiceArbitrary('日', '本', '語', '한', '🚀', 'é', 'e\u0301', 'ж', '─', 'x'), {
    minLength: 1,
    maxLength: 12,
  })
  .map((parts) => parts.join(''));

export const sgrArbitrary = fc.oneof(
  createCsiArbitrary(
    createChoiceArbitrary(0, 0, 1, 2, 3, 4, 5, 7, 9, 22, 23, 24, 27, 29, 31, 34, 39, 42, 45, 49, 91, 104),
    createChoiceArbitrary('m'),
  ),
  createCsiArbitrary(createChoiceArbitrary('38;5;', '48;5;'), byteArbitrary, createChoiceArbitrary('m')),
  createCsiArbitrary(
    createChoiceArbitrary('38;2;', '48;2;'),
    byteArbitrary,
    createChoiceArbitrary(';'),
    byteArbitrary,
    createChoiceArbitrary(';'),
    byteArbitrary,
    createChoiceArbitrary('m'),
  ),
);

export const createCursorPositionArbitrary = (cols, rows) =>
  createCsiArbitrary(
    createIntegerArbitrary(rows),
    createChoiceArbitrary(';'),
    createIntegerArbitrary(cols),
    createChoiceArbitrary('H'),
  );

export const createEditArbitrary = (rows) =>
  fc.oneof(
    createChoiceArbitrary(
      '\r',
      '\r\n',
      '\n',
      '\x1bM',
      '\x1bD',
      '\x1bE',
      '\x1b[K',
      '\x1b[1K',
      '\x1b[2K',
      '\x1b[J',
      '\x1b[1J',
    ),
    createCsiArbitrary(
      createIntegerArbitrary(5),
      createChoiceArbitrary('A', 'B', 'C', 'D', 'G', 'd', 'X', 'P', '@', 'S', 'T'),
    ),
    // Within any margins and from the first column. Elsewhere tmux departs from xterm, and we follow xterm.
    createCsiArbitrary(
      createChoiceArbitrary('5H\x1b[', '8H\x1b['),
      createIntegerArbitrary(5),
      createChoiceArbitrary('L', 'M'),
    ),
    createCsiArbitrary(
      createIntegerArbitrary(5),
      createChoiceArbitrary(';'),
      fc.integer({ min: 8, max: rows }),
      createChoiceArbitrary('r'),
    ),
    createChoiceArbitrary('\x1b[r', '\x1b[2J', '\x1b(0lqk\x1b(B'),
  );
