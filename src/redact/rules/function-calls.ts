// Functions that take a password by position, in code and in stack traces.
import { createRegex } from '../pattern.ts';
import { createPatternRules, QUOTED_STRING_SOURCE } from '../rule.ts';

export const FUNCTION_CALL_RULES = createPatternRules('password', [
  {
    keywords: '.auth( changeuserpassword( .login( bind_s( .authenticate(',
    pattern: createRegex()`\.(?:auth|changeUserPassword|login|(?:simple_)?bind_s|authenticate)\(\s?["'][^"']{1,99}["'],\s?${QUOTED_STRING_SOURCE}`,
  },
  {
    keywords: 'auth=( auth( passwordcredentials( networkcredential(',
    pattern: createRegex()`(?:auth=|BasicAuth|DigestAuth|PasswordCredentials|NetworkCredential)\(["'][^"']{1,99}["'],\s?${QUOTED_STRING_SOURCE}`,
  },
  {
    keywords: 'connect( connection(',
    pattern: createRegex()`(?:sqli?[._]connect|getConnection|DBI->connect)\((?:["'][^"']{1,200}["'],\s?){2}${QUOTED_STRING_SOURCE}`,
  },
  // ClickHouse's table functions
  {
    keywords: "mysql(' postgresql(' mongodb(' remote(' remotesecure('",
    pattern: createRegex(
      'i',
    )`\b(?:mysql|postgresql|mongodb|remote(?:secure)?)\((?:'[^']{1,200}',\s?){4}${QUOTED_STRING_SOURCE}`,
  },
]);
