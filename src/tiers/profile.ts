import * as z from 'zod';
import { DIALECTS } from './dialect.ts';
import { MCP_TOOL_NAMES } from './mcp-tool-names.ts';
import { compilePattern } from './pattern.ts';
import { TIERS } from './tier.ts';
import { TOOL_GROUPS } from './tool-groups.ts';

const regexSchema = z
  .string()
  .min(1)
  .check((context) => {
    try {
      compilePattern(context.value);
    } catch (error) {
      context.issues.push({ code: 'custom', input: context.value, message: (error as Error).message });
    }
  });

const createPatternListSchema = (description: string) =>
  z
    .array(
      z.strictObject({
        pattern: regexSchema.describe(
          'An RE2 expression, ignoring case. It is tried on the whole line, and on each command in it without quotes or wrappers.',
        ),
        reason: z.string().min(1).optional().describe('Shown on the card, and told to the proposer.'),
      }),
    )
    .default([])
    .describe(description);

const exampleSchema = z
  .strictObject({
    command: z.string().min(1).describe('Analysed, never run.'),
    tier: z.enum(TIERS).optional().describe('The tier that it must get.'),
    denied: z.boolean().optional().describe('Whether it must be denied.'),
    dialect: z.enum(DIALECTS).optional().describe('The kind of prompt that it is typed at. A shell, if left out.'),
    cwd: z.string().optional().describe('The directory that it is typed in.'),
    user: z.string().optional().describe('The user who types it.'),
  })
  .refine((input) => input.tier !== undefined || input.denied !== undefined, 'An example needs "tier" or "denied".');

export const safetyProfileSchema = z.strictObject({
  version: z.literal(1).describe('The version of this file format.'),
  description: z.string().optional().describe('One line, shown in lists.'),
  low: createPatternListSchema('Commands that match are at least low risk.'),
  high: createPatternListSchema('Commands that match are high risk.'),
  deny: createPatternListSchema('Commands that match cannot be approved.'),
  readOnly: z.boolean().default(false).describe('Deny everything that is not read-only.'),
  noRoot: z.boolean().default(false).describe('Deny sudo, su and their like, and everything in a root shell.'),
  protectedPaths: z
    .array(z.string().regex(/^(\/|~\/|~$|\*\*\/)/, 'A protected path starts with /, ~/ or **/.'))
    .default([])
    .describe('Globs. Changes to these paths, or to anything under them, are denied.'),
  disabledGroups: z.array(z.enum(TOOL_GROUPS)).default([]).describe('Deny every program in these tool groups.'),
  disabledTools: z.array(z.enum(MCP_TOOL_NAMES)).default([]).describe('MCP tools that outside assistants cannot call.'),
  standingGrants: z
    .boolean()
    .default(true)
    .describe('Whether one key press may cover the read-only steps of an investigation.'),
  stepBudget: z.int().min(1).max(1000).default(12).describe('The most commands in one investigation.'),
  examples: z.array(exampleSchema).default([]).describe('Checked by "opspilot profile test".'),
});

export type SafetyProfile = z.infer<typeof safetyProfileSchema>;
