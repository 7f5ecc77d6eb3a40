import { expect, test } from 'vitest';
import { CREDENTIALS_ONLY_POLICY } from '../../src/redact/policy.ts';
import { Redactor } from '../../src/redact/redactor.ts';

const secret = ['plum', 'Kettle', 42].join('-');

test.each([
  `USER\t\tPASSWORD\nadministrator\t${secret}`,
  `USERNAME\tPASSWORD\nops\t\t${secret}`,
  `NAME            PASSWORD\nops\t\t${secret}`,
  `user\tcomment\tpassword\nops\t\t${secret}`,
])('a secret column is masked, and the tabs stay, in %j', (text) => {
  const redacted = new Redactor().redactText(text, CREDENTIALS_ONLY_POLICY).text;
  expect(redacted.replace(/\[REDACTED:[^\]]+\]/, '<secret>')).toBe(text.replace(secret, '<secret>'));
});
