import { expect, test } from 'vitest';
import { CREDENTIALS_ONLY_POLICY } from '../../src/redact/policy.ts';
import { Redactor } from '../../src/redact/redactor.ts';
import { fill } from './cases.ts';

const HEADER = 'user,password,city\nann,«alnum12»,Paris\n';
const LAST_ROW = 'bob,«password_url»,Rome';

const TABLES = [
  `${HEADER}\n\n${LAST_ROW}`,
  `${HEADER},,\n${LAST_ROW}`,
  `${HEADER}# exported nightly\nEurope\n${LAST_ROW}`,
  `${HEADER}eve,«alnum12»\n${LAST_ROW}`,
  `${HEADER}eve,«alnum12»,"Lyon\n\nFrance, Europe"\n${LAST_ROW}`,
  `${HEADER}eve,«alnum12»,"say ""hi"", then, go"\n${LAST_ROW}`,
  `${HEADER}"Eve\nAdams",«alnum12»,Lyon\n${LAST_ROW}`,
  `${HEADER}eve,"«alnum12»\n«alnum12»",Lyon\n${LAST_ROW}`,
  `${HEADER}eve,"«alnum12»"",«alnum12»",Lyon\n${LAST_ROW}`,
  `${HEADER}"eve,«alnum12»,Lyon\n${LAST_ROW}`,
  `${HEADER}eve,«alnum12»,Lyon,,,,,\n${LAST_ROW}`,
  `${HEADER}user,password,city\n${LAST_ROW}`,
  `${HEADER}\nhost,port,user,api_token\ndb1,5432,app,«alnum20»`,
  `Accounts, March\n\n${HEADER}${LAST_ROW}`,
  'password,user\n«alnum12»,ann\n\n«alnum12»,bob',
  '"No.","E-mail address","Contraseña","Größe"\n"1","ann@example.com","«alnum12»","L"',
  '#,user.name,user.password\n1,ann,«alnum12»',
  `${'column,'.repeat(700)}password\n${'‹lower9›,'.repeat(700)}«alnum12»`,
];

test.each(TABLES.flatMap((table) => [',', ';', '\t'].map((delimiter) => table.replaceAll(',', delimiter))))(
  'masks the password column of %j',
  (template) => {
    const { text, secrets } = fill(template, 3);
    const output = new Redactor().redactText(text, CREDENTIALS_ONLY_POLICY).text;
    expect(secrets.filter((piece) => output.includes(piece))).toEqual([]);
    for (const word of text.match(/Paris|Rome|Lyon|France|5432|ann\b/g) ?? []) expect(output).toContain(word);
  },
);

test.each([
  '$ uptime\n10:14 up 3 days,2 users,load 0.4',
  'Export finished, nothing skipped',
  `${'a log line\n'.repeat(10)}cpu0,idle9x,42`,
])('the table ends before %j', (text) => {
  expect(new Redactor().redactText(fill(HEADER + text, 3).text, CREDENTIALS_ONLY_POLICY).text).toContain(text);
});

test.each([
  ['Login,Password (initial),Email', 'ana,VALUE,a'],
  ['Login;Password [temp];Email', 'ana;VALUE;a'],
  ['Login,Password*,Email', 'ana,VALUE,a'],
  ['"User\nname",password,Email', 'ana,VALUE,a'],
  ['id,team,"User\nname",password,Email', '7,ops,ana,VALUE,a'],
  ['id,"Initial\npassword",Email', '7,VALUE,a'],
])('only the password is masked under the header %j', (header, row) => {
  const text = `${header}\n${row}\n`;
  const redacted = new Redactor().redactText(
    fill(text.replace('VALUE', '«alnum12»'), 1).text,
    CREDENTIALS_ONLY_POLICY,
  ).text;
  expect(redacted.replace(/\[REDACTED:[^\]]+\]/, 'VALUE')).toBe(`${text}\n`);
});

test('a column whose qualifier makes it a fact about a password is kept', () => {
  const text = 'Login,Password (last changed),Email\nana,Q3-2026,a\n';
  expect(new Redactor().redactText(text, CREDENTIALS_ONLY_POLICY).text).toBe(text);
});
