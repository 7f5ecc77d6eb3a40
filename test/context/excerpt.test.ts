import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { truncateOutput } from '../../src/context/excerpt.ts';

const times = (count, line) => Array.from({ length: count }, (_, n) => line(n));
const word = (n) => [...String(n)].map((digit) => 'ghijklmnop'[digit]).join('');
const cut = async (lines, budget) => (await truncateOutput(lines.join('\n'), budget)).split('\n');

test('lines that differ only in their time fold into one with a count', async () => {
  const lines = ['start', ...times(50, (n) => `10:00:${10 + n} retrying`), 'end'];
  expect(await cut(lines, 500)).toEqual([
    'start',
    '{first 10:00:10, last 10:00:59} retrying [50 lines like this]',
    'end',
  ]);
});

test('a table that fits is left alone', async () => {
  const lines = times(20, (n) => `sda${n} ${n * 7}G`);
  expect(await cut(lines, 2000)).toEqual(lines);
});

test.each([
  ['a schedule', ['01', '02', '03', '14', '23'].map((hour) => `${hour}:00:00 run backup`)],
  ['a log with a gap', [10, 11, 12, 13, 58, 59].map((minute) => `Jan  8 10:${minute}:00 web app[7]: heartbeat`)],
  ['identical lines', times(30, () => 'connection reset')],
  ['text in excerpt notation', ['[007 lines left out]', ' [3 blank lines]']],
])('%s within the budget is unchanged', async (_, lines) => {
  expect(await cut(lines, lines.join('\n').length)).toEqual(lines);
});

test('CRLF line endings become LF within the budget too', async () => {
  expect(await truncateOutput('port=81\r\nuser=app\r\n', 100)).toBe('port=81\nuser=app\n');
});

test('head, tail and errors are kept, and the gaps are counted', async () => {
  const lines = times(1000, (n) => (n === 400 ? 'fatal: the cause' : `copying ${word(n)}`));
  const shown = await cut(lines, 600);
  expect([shown[0], shown.at(-1)]).toEqual([lines[0], lines[999]]);
  expect(shown.join('\n')).toMatch(/\[\d+ lines left out\]\nfatal: the cause\n\[\d+ lines left out\]/);
});

test.each([
  [(n) => `10.0.0.${n % 250} "GET /item/${n} HTTP/1.1" ${n === 300 ? 502 : 200} ${n * 3}`, '" 502 '],
  [(n) => `job ${n} exit ${n === 300 ? 137 : 0}`, 'exit 137'],
  [(n) => `/dev/vd${n} ${n === 300 ? 100 : n % 80}% /mnt/${n}`, ' 100% '],
])('a number that is the news is not folded away (%#)', async (line, news) => {
  expect((await cut(times(600, line), 600)).join('\n')).toContain(news);
});

test('different placeholders are different lines', async () => {
  const lines = times(300, (n) => `from [REDACTED:ipv4#${(n % 2) + 1}] request ${n}`);
  expect((await cut(lines, 400)).slice(1, 3).join()).toMatch(/#1\].*150 lines.*#2\].*149 lines/);
});

const serverBlocks = (getName, getPort, getExtra = () => 'on') =>
  times(40, (n) => [
    'server {',
    `  server_name ${getName(n)}.example.com;`,
    `  gzip ${getExtra(n)};`,
    '  location / {',
    `    proxy_pass http://127.0.0.1:${getPort(n)};`,
    '  }',
    '}',
  ]).flat();

test.each([
  [
    'a port',
    serverBlocks(
      (n) => `site${n}`,
      (n) => (n === 16 ? 21080 : 21081),
    ),
    /site16\..*\n.*\n.*\n.*:21080;/,
  ],
  [
    'a port in the first block',
    serverBlocks(
      (n) => `site${n}`,
      (n) => (n ? 21081 : 21080),
    ),
    /site0\..*\n.*\n.*\n.*:21080;/,
  ],
  ['a break in a sequence', serverBlocks(word, (n) => (n === 16 ? 8003 : 8000 + n)), / hm\..*\n.*\n.*\n.*:8003;/],
  [
    'a word',
    serverBlocks(
      word,
      () => 80,
      (n) => (n === 16 ? 'off' : 'on'),
    ),
    / hm\..*\n {2}gzip off;/,
  ],
  [
    'an INI value',
    times(90, (n) => [`[pool${n}]`, 'user = app', `max = ${n === 33 ? 5 : 50}`, '']).flat(),
    /\[pool33\]\nuser = app\nmax = 5\n/,
  ],
  [
    'a YAML value',
    times(90, (n) => [`${word(n)}:`, '  image: app', `  replicas: ${n === 33 ? 0 : 3}`]).flat(),
    /\njj:\n {2}image: app\n {2}replicas: 0\n/,
  ],
  [
    'an expiry date',
    times(120, (n) => `cert${n}.pem notAfter=${n === 44 ? 2026 : 2027}-0${1 + (n % 9)}-${10 + (n % 17)}`),
    /cert44\.pem notAfter=2026-09-20/,
  ],
  ['a size', times(200, (n) => `dump${n}.sql ${n === 70 ? 20 : 500_000 + ((n * 7919) % 9000)}`), /\ndump70\.sql 20\n/],
])('%s that deviates is shown with its block', async (_, lines, expected) => {
  expect(await truncateOutput(lines.join('\n'), 1500)).toMatch(expected);
});

const getHash = (n) => createHash('sha1').update(String(n)).digest('hex');
const formatCommit = (n) =>
  `commit ${getHash(n)}\nAuthor: ${n % 3 ? 'ann' : 'bob'}\nDate:   ${new Date(n * 86_400_000).toUTCString()}\n\n    Deploy release 1.${n}\n`;

test.each([
  ['git log', formatCommit],
  ['records of varying length', (n) => formatCommit(n) + (n % 4 ? '' : `\n    Reverts change ${n * 3}\n`)],
  ['paragraphs', (n) => `Package: ${word(n)}\nVersion: 1.${n}\nInstalled-Size: ${(n * 7919) % 900}\n`],
  ['indented records', (n) => `${n}: veth${word(n)}: mtu 1500\n    inet 10.0.${n}.1/24\n    state UP`],
  ['JSON objects', (n) => `  {\n    "name": "${word(n)}",\n    "port": ${8000 + n}\n  },`],
  ['unseparated records', (n) => `[${word(n)}]\nuser = application\nport = ${8000 + n}`],
])('%s: each record is kept or left out whole', async (_, formatRecord) => {
  for (const [recordCount, budget] of [
    [20, 600],
    [20, 2400],
    [400, 2400],
  ]) {
    const records = times(recordCount, (n) => `${formatRecord(n)}\n`);
    const lines = records.join('').slice(0, -1).split('\n');
    const shown = await cut(lines, budget);
    const keptRecords = records.filter((record) => `\n${shown.join('\n')}\n`.includes(`\n${record}`));
    expect(keptRecords.length).toBeGreaterThan(1);
    expect(`${shown.filter((line) => !/^\[\d+ lines left out\]$/.test(line)).join('\n')}\n`).toBe(keptRecords.join(''));
    expect(countLines(shown)).toBe(lines.length);
  }
});

test('uniform records are merged when every list is in record order', async () => {
  const lines = serverBlocks(
    (n) => `site${n}`,
    (n) => 8000 + n,
  );
  expect(await truncateOutput(lines.join('\n'), 1500)).toMatch(/site\{0\.\.39\}.*:\{8000\.\.8039\}/s);
});

test.each([10, 21])('%i distinct addresses are all named, and alternating ports are counted', async (addressCount) => {
  const getAddress = (n) => `10.20.${(n * 8) % addressCount}.${100 + (n % addressCount)}`;
  const lines = times(71, (n) => `allow tcp from ${getAddress(n)} to port ${n % 2 ? 8443 : 8080}`);
  const excerpt = await truncateOutput(lines.join('\n'), 1500);
  for (const address of times(addressCount, getAddress)) expect(excerpt).toContain(`${address} ×`);
  expect(excerpt).toContain('{unordered: 8080 ×35,8443 ×35}');
});

test('dates and times that are data are not merged as timestamps', async () => {
  const lines = [
    ...times(9, (n) => `2027-01-0${n + 1} 02:00:00 backup written`),
    ...times(9, (n) => `valid until 1${n}:00:00`),
  ];
  const repeatedLines = times(200, () => 'retrying');
  expect(await cut([...lines, ...repeatedLines], 1000)).toEqual([...lines, 'retrying [200 lines like this]']);
});

test('a long log takes a few lines', async () => {
  const clock = (n) => new Date(n * 1000).toISOString();
  const lines = times(
    3000,
    (n) => `${clock(n)} app[812]: ${n % 3 ? `request ${n} took ${(n * 37) % 90} ms` : 'health ok'}`,
  );
  const shown = await cut(lines, 1500);
  expect(shown).toHaveLength(4);
  expect(shown[1]).toBe(
    `{first ${clock(0).slice(0, -1)}, last ${clock(2997).slice(0, -1)}}Z app[812]: health ok [1000 lines like this]`,
  );
});

test('a line that is cut twice counts all that was left out', async () => {
  const [head, count, tail] = (await truncateOutput(await truncateOutput('x'.repeat(9000), 2000), 300)).split(
    /\[… (\d+) characters left out …\]/,
  );
  expect(head.length + Number(count) + tail.length).toBe(9000);
});

/** How many original lines `shown` accounts for. */
function countLines(shown) {
  const body = shown.filter((line) => !/^\[(Similar|\d+ adjacent)/.test(line));
  return body.reduce(
    (sum, line) => sum + Number(/\[(\d+) (lines left out|lines like this|blank lines)\]$/.exec(line)?.[1] ?? 1),
    0,
  );
}

/** Expands `80 ×2,81..83` to its values. */
const expandList = (list) =>
  list.split(',').flatMap((item) => {
    const [value, count = 1] = item.split(' ×');
    const [first, last] = value.split('..');
    if (!last) return times(Number(count), () => value);
    return times(last - first + 1, (n) => String(Number(first) + n).padStart(first.length, '0'));
  });

/** Whether `description`, the text between braces, is true of `values`. */
function isTrueOf(description, values) {
  const summary = /^(?:(\d+) values, )?(first|min) (.+), (?:last|max) (.+)$/.exec(description);
  if (description.startsWith('unordered: '))
    return `${expandList(description.slice(11)).sort()}` === `${values.toSorted()}`;
  if (!summary) return `${expandList(description)}` === `${values}`;
  const [, distinctCount, kind, start, end] = summary;
  const ordered = kind === 'min' ? values.toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true })) : values;
  return (
    ordered[0] === start && ordered.at(-1) === end && (!distinctCount || new Set(values).size === Number(distinctCount))
  );
}

/** Checks every statement of `shown` against `lines`. Each generated line starts its template with a distinct word. */
function expectTruthful(shown, lines) {
  const body = shown.filter((line) => !line.startsWith('[Similar'));
  expect(countLines(shown)).toBe(lines.length);
  for (const [index, line] of body.entries()) {
    const blockLength = Number(/^\[(\d+) adjacent/.exec(line)?.[1] ?? 0);
    const merged = /^(.*) \[(\d+) lines like this\]$/.exec(line);
    if (blockLength)
      expect(`\n${lines.join('\n')}\n`).toContain(`\n${body.slice(index + 1, index + 1 + blockLength).join('\n')}\n`);
    else if (line.includes('characters left out')) continue;
    else if (merged) expect(isMergeTrue(merged[1], Number(merged[2]), lines), line).toBe(true);
    else if (!/^\[\d+ /.test(line)) expect(lines).toContain(line);
  }
}

/** Whether `count` of `lines` fit `text`, with each of its lists in order, and each summary true of those lines. */
function isMergeTrue(text, count, lines) {
  const parts = text.split(/\{([^{}]+)\}/);
  const descriptions = parts.filter((_, index) => index % 2);
  const pattern = new RegExp(
    `^${parts.map((part, index) => (index % 2 ? '([\\d:-]+)' : part.replace(/[[\]{}.]/g, '\\$&'))).join('')}$`,
  );
  const rows = lines.flatMap((line) => (pattern.test(line) ? [pattern.exec(line).slice(1)] : []));
  if (descriptions.length === 0) return rows.length >= count;
  // Every generated line with values has a unique id as its last value.
  const [, firstId, lastId] = /(?:first|min) (\d+), (?:last|max) (\d+)$/.exec(descriptions.at(-1)) ?? [];
  const ids = firstId ? undefined : expandList(descriptions.at(-1).replace('unordered: ', ''));
  const members = rows.filter((row) =>
    ids ? ids.includes(row.at(-1)) : +row.at(-1) >= firstId && +row.at(-1) <= lastId,
  );
  const getColumn = (column) => members.map((row) => row[column]);
  if (members.length === count)
    return descriptions.every((description, column) => isTrueOf(description, getColumn(column)));
  // Rare lines between the first and the last id are shown apart, so only the named values can be checked.
  const isNamedValuePresent = (description, column) =>
    (description.replace(/^\d+ values| ×\d+/g, '').match(/\d[\d:-]*/g) ?? []).every((value) =>
      getColumn(column).includes(value),
    );
  return !ids && members.length > count && descriptions.every(isNamedValuePresent);
}

test('every statement in an excerpt, and in an excerpt of that, is true of the text', async () => {
  const generators = {
    constant: () => () => 21081,
    rare: (seeds) => (n) => (seeds[n % seeds.length] % 40 === 0 ? 21080 : 21081),
    sequence: (seeds) => (n) => (n === seeds[0] % 50 ? 7 : 95 + n),
    padded: () => (n) => String(n).padStart(3, '0'),
    few: (seeds) => (n) => 80 + (seeds[n % seeds.length] % 4),
    random: (seeds) => (n) => seeds[n % seeds.length],
    date: (seeds) => (n) => new Date(seeds[n % seeds.length] * 86_400_000).toISOString().slice(0, 10),
  };
  const column = fc.tuple(
    fc.constantFrom(...Object.keys(generators)),
    fc.array(fc.nat(9999), { minLength: 1, maxLength: 60, size: 'max' }),
  );
  const template = fc.record({
    columns: fc.array(column, { maxLength: 2 }),
    indent: fc.constantFrom('', '  '),
    isLog: fc.boolean(),
    isConstant: fc.boolean(),
  });
  const input = fc.tuple(fc.array(template, { minLength: 1, maxLength: 5 }), fc.integer({ min: 1, max: 120 }));
  const budgets = fc.tuple(fc.integer({ min: 600, max: 4000 }), fc.integer({ min: 150, max: 600 }));
  let mergedCount = 0;
  const property = fc.asyncProperty(input, budgets, async ([templates, blockCount], [firstBudget, secondBudget]) => {
    const lines = times(blockCount, (n) =>
      templates.map(({ columns, indent, isLog, isConstant }, index) => {
        const values = columns.map(([name, seeds]) => ` is ${generators[name](seeds)(n)}`).join('');
        const prefix = isLog ? `${new Date(n * 7000).toISOString().slice(11, 19)} ` : indent;
        return isConstant ? `${indent}key${word(index)}` : `${prefix}key${word(index)}${values} id ${n}`;
      }),
    ).flat();
    const once = await cut(lines, firstBudget);
    const twice = await cut(once, secondBudget);
    expectTruthful(once, lines);
    expectTruthful(twice, lines);
    expect(once.join('\n').length).toBeLessThan(firstBudget * 1.1 + 80);
    expect(twice.join('\n').length).toBeLessThan(secondBudget * 1.1 + 80);
    mergedCount += once.filter((line) => /\}.*lines like this/.test(line)).length;
  });
  await fc.assert(property, { seed: 3, numRuns: 200 });
  expect(mergedCount).toBeGreaterThan(50);
});

test('every line is shown or counted, within about the budget', async () => {
  const line = fc.oneof(fc.constantFrom('same', 'error 1', 'error 22', 'x'.repeat(900)), fc.nat(5000).map(word));
  const input = fc.array(line, { minLength: 1, maxLength: 400, size: 'max' });
  const property = fc.asyncProperty(input, fc.integer({ min: 300, max: 3000 }), async (lines, budget) => {
    const shown = await cut(lines, budget);
    expect(countLines(shown)).toBe(lines.length);
    expect(shown.join('\n').length).toBeLessThan(budget * 1.1 + 80);
  });
  await fc.assert(property, { seed: 3, numRuns: 150 });
});
