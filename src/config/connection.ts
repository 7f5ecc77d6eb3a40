import * as z from 'zod';
import { LOCAL_CONNECTION } from './local-connection-name.ts';
import { nameSchema, policyFields, versionSchema } from './schema.ts';
import { secretSourceSchema } from './secrets.ts';

// These become arguments of system clients, where a leading "-" would make an option.
const hostSchema = z.string().regex(/^(?!-)([\p{L}\p{N}_.-]+|[\da-f]*:[\da-f]*:[\w:.%]*)$/iu, {
  error: 'must be a host name or address, without a user or a port',
});
const userSchema = z.string().regex(/^[^\p{C}-][^\p{C}]*$/u, 'must be a user name');
const jumpHostSchema = z
  .string()
  .regex(/^[^\s,-][^\s,]*$/, 'must be a saved connection or [user@]host[:port] for each list item');
const pathSchema = z.string().min(1);

const commonFields = {
  ...policyFields,
  group: nameSchema.optional(),
  /** The machine's own host names, if they differ from the connection's name and `host`. */
  hostnames: z.array(hostSchema).default([]),
  /** The connection opens a shell, so the user need not identify its first prompt. */
  shell: z.boolean().default(false),
  /** An MCP client may list and open the connection. */
  mcp: z.boolean().default(false),
};
const networkFields = {
  ...commonFields,
  host: hostSchema,
  user: userSchema.optional(),
  port: z.int().min(1).max(65_535).optional(),
};

export const sshSchema = z.strictObject({
  type: z.literal('ssh').optional().default('ssh'),
  ...networkFields,
  jump: z.array(jumpHostSchema).default([]),
  identityFile: pathSchema.optional(),
  key: z.literal('keyring').optional(),
  passphrase: secretSourceSchema.optional(),
  password: secretSourceSchema.optional(),
  agent: z.boolean().default(true),
  keepAlive: z.int().min(0).max(3600).default(15),
  legacyAlgorithms: z.boolean().default(false),
  knownHosts: pathSchema.optional(),
});

const remoteSchema = z.discriminatedUnion(
  'type',
  [
    sshSchema,
    z.strictObject({
      type: z.literal('openssh'),
      ...networkFields,
      jump: z.array(jumpHostSchema).default([]),
      sshConfig: pathSchema.optional(),
    }),
    z.strictObject({ type: z.enum(['telnet', 'rsh', 'mosh']), ...networkFields }),
    z.strictObject({
      type: z.literal('rdp'),
      ...networkFields,
      domain: userSchema.optional(),
      /** The SHA-256 thumbprint that the user accepted. */
      certificate: z
        .string()
        .regex(/^[\da-f]{2}(:[\da-f]{2}){31}$/i, 'must be a SHA-256 thumbprint')
        .optional(),
      password: secretSourceSchema.optional(),
    }),
    z.strictObject({
      type: z.literal('serial'),
      ...commonFields,
      device: pathSchema,
      baud: z.int().min(1).default(9600),
    }),
    z.strictObject({
      type: z.literal('command'),
      ...commonFields,
      command: z.array(z.union([z.string(), z.int().transform(String)])).min(1),
    }),
  ],
  {
    error: (issue) =>
      issue.code === 'invalid_union' ? 'must be ssh, openssh, telnet, rsh, mosh, rdp, serial or command' : undefined,
  },
);
const localSchema = z.strictObject({ type: z.literal(LOCAL_CONNECTION).default(LOCAL_CONNECTION), ...commonFields });

export const connectionsFileSchema = z.strictObject({
  version: versionSchema,
  connections: z
    .object({ [LOCAL_CONNECTION]: localSchema.optional() })
    .catchall(remoteSchema)
    .superRefine((connections, context) => {
      for (const name of Object.keys(connections)) {
        const message = nameSchema.safeParse(name).error?.issues[0]?.message;
        if (message) context.addIssue({ code: 'custom', path: [name], message });
      }
    })
    .transform((connections) => connections as Record<string, Connection>)
    .default({}),
});

export type SshConnection = z.infer<typeof sshSchema>;
export type Connection = z.infer<typeof remoteSchema> | z.infer<typeof localSchema>;

/** Returns the connection types whose schema has `key`. */
export const listTypesWithKey = (key: string): string[] =>
  [...remoteSchema.options, localSchema]
    .filter(({ shape }) => key in shape)
    .flatMap(({ shape }) => [...(shape.type._zod.values ?? [])].filter((type) => typeof type === 'string'));

export const SECRET_KINDS = ['password', 'passphrase', 'key'] as const;
export type SecretKind = (typeof SECRET_KINDS)[number];

export const getSecretAccount = (connection: string, kind: SecretKind): string =>
  `connection/${connection.toLowerCase()}/${kind}`;

/** Builds the key of an unsaved host from its `alias` and resolved `hostname`, so that rules for either apply. */
export const buildUnsavedHostKey = (alias: string, hostname: string): string =>
  [...new Set([alias.toLowerCase(), hostname.toLowerCase()])].join('/');

export const parseHostKeyNames = (key: string): string[] => key.split('/').map((name) => name.replace(/^.*@/, ''));
