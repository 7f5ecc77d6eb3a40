import * as z from 'zod';
import type { McpToolName } from '../tiers/mcp-tool-names.ts';
import { TIERS } from '../tiers/tier.ts';

/** Clients time out a call after 60 seconds, regardless of progress notifications. */
const MAX_WAIT_SECONDS = 45;

const createTextSchema = (maxLength: number) => z.string().trim().min(1).max(maxLength);
const sessionIdSchema = createTextSchema(40).describe('From list_sessions.');
const commandSchema = createTextSchema(4096);
const waitSecondsSchema = z
  .number()
  .min(0)
  .max(MAX_WAIT_SECONDS)
  .default(MAX_WAIT_SECONDS)
  .describe('How long to wait for the user before answering "pending".');

interface ToolDefinition {
  description: string;
  input: z.ZodObject;
  /** The tool proposes a command or opens a session, so a read-only token cannot call it. */
  hasSideEffects?: true;
}

export const TOOLS = {
  list_sessions: {
    description: "Lists the user's live terminal sessions that you may see, each with its shell, host and directory.",
    input: z.strictObject({}),
  },
  get_recent_output: {
    description:
      "Gives a session's latest finished commands, oldest first, with redacted output and exit status. Long output is shortened, and says where.",
    input: z.strictObject({
      sessionId: sessionIdSchema,
      commands: z.int().min(1).max(12).default(5).describe('How many to give.'),
    }),
  },
  read_file: {
    description:
      'Reads a small text file where the session is, redacted. The user must approve it, unless they have allowed its directory, so the status is like that of propose_command: if pending, call get_proposal. Credential stores and protected paths are refused.',
    input: z.strictObject({
      sessionId: sessionIdSchema,
      path: createTextSchema(1024).describe("Absolute, under ~, or relative to the session's directory."),
      waitSeconds: waitSecondsSchema,
    }),
  },
  check_command: {
    description:
      'Tells the risk tier and effects of a command in a session, and whether policy denies it. It runs nothing, and the user sees nothing.',
    input: z.strictObject({ sessionId: sessionIdSchema, command: commandSchema }),
  },
  propose_command: {
    description:
      'Shows a command to the user, who may run, edit or dismiss it. The status is finished (with redacted output and exit status), dismissed, denied, expired, withdrawn, or pending: then call get_proposal at once, and do not propose it again. Avoid editors, pagers and commands that do not end.',
    input: z.strictObject({
      sessionId: sessionIdSchema,
      command: commandSchema,
      reason: createTextSchema(500).describe('One sentence for the user: why this command.'),
      risk: z.enum(TIERS).optional().describe("Your own rating. It can raise opspilot's tier, and never lowers it."),
      check: commandSchema
        .optional()
        .describe('A read-only command that fails before the change and succeeds once it has worked.'),
      undo: commandSchema.optional().describe('The command that reverses the change.'),
      waitSeconds: waitSecondsSchema,
    }),
    hasSideEffects: true,
  },
  get_proposal: {
    description: 'Waits for a pending proposal of yours, and answers like propose_command. Cancelling withdraws it.',
    input: z.strictObject({ proposalId: createTextSchema(60), waitSeconds: waitSecondsSchema }),
  },
  list_connections: {
    description: 'Lists the saved connections that the user lets assistants open.',
    input: z.strictObject({}),
  },
  open_session: {
    description:
      'Opens a saved connection in a background tab, or finds the tab that has it. The user may have to log in or identify its prompt before commands can run.',
    input: z.strictObject({ connection: createTextSchema(200).describe('A name from list_connections.') }),
    hasSideEffects: true,
  },
} as const satisfies Record<McpToolName, ToolDefinition>;

export type ToolInput<T extends McpToolName> = z.infer<(typeof TOOLS)[T]['input']>;

export type ToolCall = { [T in McpToolName]: { tool: T; input: ToolInput<T> } }[McpToolName];

export const isToolName = (name: string): name is McpToolName => Object.hasOwn(TOOLS, name);

export const hasSideEffects = (name: McpToolName): boolean => 'hasSideEffects' in TOOLS[name];

/** Returns the parsed call, or a validation message if `input` does not match the tool's schema. */
export function parseToolCall(tool: McpToolName, input: unknown): ToolCall | string {
  const { data, error } = TOOLS[tool].input.safeParse(input ?? {});
  return error ? z.prettifyError(error) : ({ tool, input: data } as ToolCall);
}
