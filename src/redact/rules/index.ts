import type { RedactionRule } from '../rule.ts';
import { ARGUMENT_RULES } from './arguments.ts';
import { ASSIGNMENT_RULE } from './assignments.ts';
import { TABLE_COLUMN_RULE } from './columns.ts';
import { CONTINUED_COMMAND_RULE } from './continuations.ts';
import { ENCODED_SECRET_RULE } from './encoded.ts';
import { CREDENTIAL_FILE_RULES } from './files.ts';
import { FUNCTION_CALL_RULES } from './function-calls.ts';
import { PASSWORD_HASH_RULES } from './hashes.ts';
import { HTTP_RULES } from './http.ts';
import { KEY_MATERIAL_RULES } from './key-material.ts';
import { KUBERNETES_RULES } from './kubernetes.ts';
import { LOGIN_RULE } from './logins.ts';
import { MESSAGE_RULES } from './messages.ts';
import { MISTYPED_PASSWORD_RULES } from './mistyped-passwords.ts';
import { NETWORK_RULES } from './network.ts';
import { HEADERLESS_KEY_RULE, PRIVATE_KEY_RULES } from './private-keys.ts';
import { PROTOCOL_RULES } from './protocols.ts';
import { RECORD_RULES } from './records.ts';
import { SQL_RULES } from './sql.ts';
import { UNLABELLED_SECRET_RULES } from './unlabelled-secrets.ts';
import { URL_RULES } from './urls.ts';
import { VENDOR_TOKEN_RULES } from './vendors.ts';

/** Every credential rule, in the order in which they are tried on a line. */
export const CREDENTIAL_RULES: readonly RedactionRule[] = [
  ...PRIVATE_KEY_RULES,
  ...KEY_MATERIAL_RULES,
  ...VENDOR_TOKEN_RULES,
  ...HTTP_RULES,
  ...URL_RULES,
  ...PASSWORD_HASH_RULES,
  ASSIGNMENT_RULE,
  ...RECORD_RULES,
  LOGIN_RULE,
  ...UNLABELLED_SECRET_RULES,
  ...ARGUMENT_RULES,
  ...SQL_RULES,
  ...FUNCTION_CALL_RULES,
  ...PROTOCOL_RULES,
  ...NETWORK_RULES,
  ...CREDENTIAL_FILE_RULES,
  ...MESSAGE_RULES,
  ...MISTYPED_PASSWORD_RULES,
  ...KUBERNETES_RULES,
  TABLE_COLUMN_RULE,
  ENCODED_SECRET_RULE,
  HEADERLESS_KEY_RULE,
  CONTINUED_COMMAND_RULE,
];
