import * as z from 'zod';
import { providerSchema } from './provider-schema.ts';
import { CONFIG_VERSION } from './yaml-document.ts';

export const versionSchema = z.literal(CONFIG_VERSION).default(CONFIG_VERSION);

/** The name of a connection, group, environment or profile. Safe in a path, a command line and a tab title. */
export const nameSchema = z
  .string()
  .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,127}$/u, 'must be a name of letters, digits, ".", "_" and "-"');

const patternListSchema = z
  .array(z.string().regex(/^[^\s,!]+$/, 'must be one pattern for each list item, with * and ? as wildcards'))
  .default([]);
const auditForwardSchema = z.enum(['off', 'syslog', 'journald']).default('off');

const mcpSchema = z.strictObject({
  enabled: z.boolean().default(false),
  /** Enables listing and opening the connections that are marked `mcp`. */
  connections: z.boolean().default(false),
  hosts: z
    .array(
      z.string().regex(/^([\w.-]+|[\da-f]*:[\da-f]*:[\da-f:]*)$/i, 'must be a host name or address, without a port'),
    )
    .default([]),
  origins: z
    .array(
      z
        .string()
        .regex(
          /^[a-z][a-z\d+.-]*:\/\/[^\sA-Z/*]+$/,
          'must be like https://example.com, in lower case and with no path',
        ),
    )
    .default([]),
});

export const settingsSchema = z.strictObject({
  version: versionSchema,
  provider: z.string().min(1).default('ollama'),
  model: z.string().min(1).optional(),
  providers: z.record(nameSchema, providerSchema).default({}),
  leader: z.string().min(1).default('ctrl-g'),
  keys: z.record(z.string(), z.union([z.string(), z.int().transform(String)])).default({}),
  scrollback: z.int().min(0).max(1_000_000).default(10_000),
  mouse: z.boolean().default(true),
  paneWidth: z.int().min(20).max(1000).optional(),
  audit: z.strictObject({ forward: auditForwardSchema }).prefault({}),
  mcp: mcpSchema.prefault({}),
  shared: z.string().min(1).optional(),
});
export type Settings = z.infer<typeof settingsSchema>;

/** The policy fields that connections and groups share. */
export const policyFields = {
  description: z.string().optional(),
  environment: nameSchema.optional(),
  dataProfile: nameSchema.optional(),
  safetyProfile: nameSchema.optional(),
  ai: z.boolean().optional(),
};

const groupSchema = z.strictObject({ ...policyFields, hosts: patternListSchema, contexts: patternListSchema });
export type ConnectionGroup = z.infer<typeof groupSchema>;

const environmentSchema = z.strictObject({
  colour: z.enum(['red', 'yellow', 'green', 'blue', 'magenta', 'cyan', 'gray']),
});
export type EnvironmentSettings = z.infer<typeof environmentSchema>;

export const groupsFileSchema = z.strictObject({
  version: versionSchema,
  groups: z.record(nameSchema, groupSchema).default({}),
  environments: z.record(nameSchema, environmentSchema).default({}),
});

/** The AI toggles of the local shell and of hosts that are not in connections.yaml. */
export const aiTogglesFileSchema = z.strictObject({
  version: versionSchema,
  ai: z.record(z.string(), z.boolean()).default({}),
});

const endpointSchema = z
  .string()
  .regex(/^(https?:\/\/)?[^\s/@]+(\/[^\s*]*)?$/i, 'must be a host or URL, such as https://llm.example.com/v1');

export const systemPolicySchema = z.strictObject({
  version: versionSchema,
  dataProfile: nameSchema.optional(),
  safetyProfile: nameSchema.optional(),
  allowedEndpoints: z.array(endpointSchema).optional(),
  aiOff: z.strictObject({ hosts: patternListSchema, contexts: patternListSchema }).prefault({}),
  mcp: z.boolean().default(true),
  auditForward: auditForwardSchema,
});
export type SystemPolicy = z.infer<typeof systemPolicySchema>;
