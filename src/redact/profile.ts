import * as z from 'zod';
import { CREDENTIAL_CATEGORIES, STRUCTURAL_CATEGORIES, WITHHELD_CATEGORY } from './categories.ts';
import { compileUserPattern } from './pattern.ts';

const RESERVED_CATEGORY_NAMES: readonly string[] = [
  ...CREDENTIAL_CATEGORIES,
  ...STRUCTURAL_CATEGORIES,
  WITHHELD_CATEGORY,
];

const whenSchema = z.enum(['always', 'remote', 'never']);
const createCredentialSchema = (description: string) => whenSchema.default('always').describe(description);
const createStructuralSchema = (description: string) => whenSchema.default('never').describe(description);
const nonEmptyTextSchema = z.string().trim().min(1);

const customRuleFields = {
  name: z
    .string()
    .regex(/^[a-z][a-z0-9_]{0,39}$/, 'A name is up to 40 lower-case letters, digits and _, such as customer_id.')
    .refine((name) => !RESERVED_CATEGORY_NAMES.includes(name), 'This name belongs to a built-in category.')
    .describe('The category shown in placeholders and counts.'),
  when: whenSchema.default('always').describe('"remote" removes it only from text that leaves this machine.'),
};

const regexSchema = z.string().check((context) => {
  const fault = (message: string) => context.issues.push({ code: 'custom', input: context.value, message });
  try {
    if (compileUserPattern(context.value).matcher('').find()) fault('This pattern matches empty text.');
  } catch (error) {
    fault((error as Error).message);
  }
});

const exampleSchema = z
  .strictObject({
    text: z.string().min(1).describe('What a terminal might show. Use invented secrets.'),
    command: z.string().optional().describe('The command that printed it.'),
    destination: z.enum(['local', 'remote']).default('remote').describe('Where the text is going.'),
    removes: z.array(z.string().min(1)).default([]).describe('Parts of the text that must be removed.'),
    keeps: z.array(z.string().min(1)).default([]).describe('Parts of the text that must stay.'),
  })
  .refine((given) => given.removes.length + given.keeps.length > 0, 'An example needs "removes" or "keeps".');

export const dataProfileSchema = z.strictObject({
  version: z.literal(1).describe('The version of this file format.'),
  description: z.string().optional().describe('One line, shown in lists.'),
  categories: z
    .strictObject({
      private_key: createCredentialSchema('Private keys, whole or in part.'),
      cloud_key: createCredentialSchema('Cloud and vendor keys and tokens.'),
      bearer_token: createCredentialSchema('Authorization headers, cookies, signed URLs and other tokens.'),
      jwt: createCredentialSchema('JSON Web Tokens.'),
      password: createCredentialSchema('Passwords, their hashes, and Kubernetes Secret data.'),
      ipv4: createStructuralSchema('IPv4 addresses, except loopback and netmasks.'),
      ipv6: createStructuralSchema('IPv6 addresses, except loopback.'),
      hostname: createStructuralSchema('Domain names, and the names of known hosts.'),
      email: createStructuralSchema('Email addresses.'),
      uuid: createStructuralSchema('UUIDs.'),
    })
    .prefault({})
    .describe('When each category is removed: always, never, or remote (from text that leaves this machine).'),
  patterns: z
    .array(
      z.strictObject({
        ...customRuleFields,
        pattern: regexSchema.describe('An RE2 expression, tried on each line. (?P<value>…) removes only that part.'),
        credential: z
          .boolean()
          .default(false)
          .describe('Never restore it in a proposal, and mask it wherever it recurs.'),
      }),
    )
    .default([])
    .describe('Your own expressions to remove.'),
  wordLists: z
    .array(
      z.strictObject({
        ...customRuleFields,
        words: z.array(nonEmptyTextSchema).min(1).describe('Whole words or phrases, in any case.'),
      }),
    )
    .default([])
    .describe('Your own words to remove, such as customer names.'),
  allow: z
    .array(nonEmptyTextSchema)
    .default([])
    .describe('Exact values that this profile leaves in place. "*.example.com" allows every name that ends so.'),
  withhold: z
    .array(nonEmptyTextSchema)
    .default([])
    .describe(
      'Commands whose whole output is withheld: a program, then any of its arguments, as in "kubectl get secret".',
    ),
  requireLocalModel: z.boolean().default(false).describe('Send nothing to a model that is not on this machine.'),
  examples: z.array(exampleSchema).default([]).describe('Checked by "opspilot profile test".'),
});

export type DataProfile = z.infer<typeof dataProfileSchema>;
