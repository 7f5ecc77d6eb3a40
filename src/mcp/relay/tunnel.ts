// The variables and options are those of OpenAI's tunnel-client (its docs/configuration.md). Other clients take {url}.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { escapeNonPrintable } from '../../shell/non-printable.ts';

/** Each of these can name a server, a command or a proxy for MCP traffic, directly or through a file. */
const TARGET_OPTION =
  /^--?(mcp[.-](server-url|command|http-proxy)|harpoon[.-]|embedded-|(config|profile(-file)?)(=|$))/;
const TARGET_VARIABLE = /^(MCP_(SERVER_URL|COMMAND|HTTP_PROXY)$|HARPOON_|TUNNEL_CLIENT_(CONFIG|PROFILE))/;

const FORWARDED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export function rejectTargetOptions(args: readonly string[]): void {
  const option = args.find((arg) => TARGET_OPTION.test(arg))?.split('=')[0];
  if (option)
    throw new Error(
      `${escapeNonPrintable(option)} could point the tunnel at something other than opspilot. Leave it out.`,
    );
}

/**
 * Passes `token` and `keyVariables` only in the environment, which other users cannot read. Resolves to the exit status
 * of `program`.
 */
export async function runTunnelClient(
  program: string,
  args: readonly string[],
  url: string,
  token: string,
  keyVariables: Record<string, string>,
): Promise<number> {
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !TARGET_VARIABLE.test(name))),
    ...keyVariables,
    MCP_SERVER_URL: url,
    MCP_EXTRA_HEADERS: `Authorization: Bearer ${token}`,
    MCP_OAUTH_DISCOVERY: 'disabled',
    OPSPILOT_MCP_TOKEN: token,
  };
  const expandedArgs = args.map((arg) => arg.replaceAll('{url}', url));
  const child = spawn(program, expandedArgs, { env, stdio: 'inherit' });
  for (const signal of FORWARDED_SIGNALS) process.on(signal, () => child.kill(signal));
  const [status, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  return status ?? 128 + constants.signals[signal];
}
