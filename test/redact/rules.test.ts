import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { getRedactionPolicy } from '../../src/redact/policy.ts';
import { dataProfileSchema } from '../../src/redact/profile.ts';
import { Redactor } from '../../src/redact/redactor.ts';
import { fill, TEMPLATES } from './cases.ts';

const policy = (categories) =>
  getRedactionPolicy([dataProfileSchema.parse({ version: 1, categories })], { local: false });
const DEFAULT = policy({});
const STRICT = policy({ ipv4: 'always', ipv6: 'always', hostname: 'always', email: 'always', uuid: 'always' });
const redact = (text, chosen = DEFAULT) => new Redactor().redactText(text, chosen).text;

function streamed(chunks, chosen = STRICT) {
  const stream = new Redactor().createStream(chosen);
  return chunks.map(stream.write).join('') + stream.end();
}

test.each(TEMPLATES)('%j', (template) => {
  for (const seed of [1, 2, 3]) {
    const { text, secrets, kept } = fill(template, seed * 7919 + template.length);
    const output = redact(text);
    if (!template.includes('«')) expect(output).toBe(text);
    expect(
      secrets.filter((piece) => output.includes(piece)),
      output,
    ).toEqual([]);
    expect(
      kept.filter((word) => !output.includes(word)),
      output,
    ).toEqual([]);
  }
});

test.each(['\\u001b', '\\x1b', '#033', '^[', 'ESC'])('a colour spelled with %s hides nothing, and stays', (lead) => {
  const line = (value) => `${lead}[36mpassword${lead}[0m=${lead}[1m${value}${lead}[0m port=80\nend\n`;
  expect(streamed([line(fill('«alnum12»', 1).text.trim())], DEFAULT)).toBe(line('[REDACTED:password#1]'));
});

test('a listed word is found in Latin-1 input', () => {
  const profile = dataProfileSchema.parse({ version: 1, wordLists: [{ name: 'customer', words: ['Müller'] }] });
  const text = Buffer.from('from Müller', 'latin1').toString();
  expect(redact(text, getRedactionPolicy([profile], { local: false }))).toBe('from [REDACTED:customer#1]');
});

// A rule that backtracks without bound would run into the test's time limit.
test.each(['"curl"', 'password=', 'a:', '\x1b]', '-----BEGIN PRIVATE KEY-----', '://a:'])(
  'a long line of %j is got through',
  (unit) => {
    expect(redact(`${unit.repeat(200_000 / unit.length)}\nend`, STRICT)).toMatch(/\nend$/);
  },
);

describe('in a line of many windows', () => {
  const padding = (length) => 'all well '.repeat(length / 9 + 1).slice(-length);

  test.each(['password="«passphrase»"', '«github»', '{"key":"«pem_rsa|json»"}', 'token=«alnum60000»', '10.1.2.3'])(
    '%s is removed wherever an edge falls',
    (template) => {
      const item = fill(template, 1).text.trimEnd();
      for (const edge of [14, 16, 23, 32]) {
        for (const offset of [0, 1, 5, 12, 30]) {
          const [before, after] = [padding(edge * 1024 - offset), ` ${padding(30_000)}`];
          expect(redact(before + item + after, STRICT) === before + redact(item, STRICT) + after).toBe(true);
        }
      }
    },
  );

  test('a seen secret is found on an edge', () => {
    for (let offset = 0; offset < 12; offset++)
      expect(redact(`password=Tq7zLm9x\n${padding(16_384 - offset)}Tq7zLm9x ${padding(99)}`)).not.toContain('Tq7z');
  });

  test('the columns of an INSERT reach its last row', () => {
    const rows = Array.from({ length: 3000 }, (_, id) => `(${id},'Tq7z${id}')`);
    expect(redact(`INSERT INTO users (id,password) VALUES ${rows};`)).not.toContain('Tq7z');
  });

  test('a crowd of names hides nothing behind it', () => {
    for (const count of [50, 4100, 6000])
      expect(redact(`${'psk '.repeat(count)}password=Tq7zLm9x`)).not.toContain('Tq7z');
  });

  test('other work runs meanwhile', async () => {
    let turns = 0;
    let timer = setImmediate(function turn() {
      turns++;
      timer = setImmediate(turn);
    });
    await new Redactor().redactTimeSliced('password for 10.1.2.3 '.repeat(50_000), STRICT);
    clearImmediate(timer);
    expect(turns).toBeGreaterThan(10);
  });
});

describe('for any text', () => {
  const one = fc.tuple(fc.constantFrom(...TEMPLATES), fc.nat()).map(([template, seed]) => fill(template, seed).text);
  const texts = fc.array(one, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(''));
  const places = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { maxLength: 12 });
  const cut = (text, fractions) => {
    const points = [0, ...fractions.map((fraction) => Math.floor(fraction * text.length)), text.length].sort(
      (a, b) => a - b,
    );
    return points.slice(1).map((end, index) => text.slice(points[index], end));
  };
  const holds = (...property) => fc.assert(fc.property(...property), { seed: 4, numRuns: 400, endOnFailure: true });

  test('any chunking gives the same output', () => {
    holds(texts, places, fc.constantFrom('\n', '\r\n', '\r\r\n', '\r'), (plain, fractions, ending) => {
      const text = plain.replaceAll('\n', ending);
      expect(streamed(cut(text, fractions))).toBe(streamed([text]));
    });
  });

  test('colours make no difference to a stream, however it is cut', () => {
    holds(texts, places, places, (plain, colours, fractions) => {
      const text = cut(plain, colours).join('\x1b[1;31m');
      expect(streamed(cut(text, fractions), DEFAULT)).toBe(streamed([plain], DEFAULT));
    });
  });

  test('passing over quiet lines changes nothing', () => {
    const pattern = { name: 'absent', pattern: 'never occurs' };
    const everyLine = getRedactionPolicy([dataProfileSchema.parse({ version: 1, patterns: [pattern] })], {
      local: false,
    });
    const noise = fc.constantFrom('', '\nall quiet\n', '\r', '\0', '\xad', '\u200c', '\u010a', '\x1b[m');
    holds(texts, places, noise, (plain, fractions, between) => {
      const text = cut(plain + plain.replace(/[a-z_]{3,}[=:]/gi, ' '), fractions).join(between);
      expect(streamed([text], DEFAULT)).toBe(streamed([text], everyLine));
    });
  });

  test('one character at a time gives the same output', () => {
    const text = TEMPLATES.map((template) => fill(template, 1).text)
      .join('')
      .replaceAll('\n', '\r\n');
    expect(streamed([...text])).toBe(streamed([text]));
  });

  test('redacting twice changes nothing more', () => {
    holds(texts, fc.constantFrom(DEFAULT, STRICT), (text, chosen) => {
      const redactor = new Redactor();
      const once = redactor.redactText(text, chosen).text;
      expect(redactor.redactText(once, chosen)).toEqual({ text: once, counts: {} });
    });
  });

  test('CRLF and a byte order mark change nothing about what is found', () => {
    holds(texts, fc.constantFrom('\r\n', '\r\r\n'), (text, ending) => {
      expect(redact(`\ufeff${text.replaceAll('\n', ending)}`)).toBe(`\ufeff${redact(text).replaceAll('\n', ending)}`);
    });
  });

  test('colour, invisible characters and stray bytes hide nothing', () => {
    holds(
      texts,
      places,
      fc.constantFrom('\x1b[01;31m\x1b[K', '\x1b]0;title\x07', '\u200b', '\ufffd', 'x\b'),
      (text, fractions, noise) => {
        expect(redact(cut(text, fractions).join(noise)).replace(/[\u200b\ufffd]/g, '')).toBe(redact(text));
      },
    );
  });

  test('structural placeholders lead back to the text', () => {
    holds(texts, (text) => {
      const redactor = new Redactor();
      const credentials = /\[REDACTED:\w+#\d+\]/g;
      const restored = redactor.restorePlaceholders(redactor.redactText(text, STRICT).text).text;
      expect(restored.replace(credentials, '*')).toBe(redact(text).replace(credentials, '*'));
    });
  });
});
