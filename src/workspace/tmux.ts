import { execFile } from 'node:child_process';

const TMUX_TIMEOUT_MS = 1000;

/** Runs a command on the tmux server around us. Undefined if there is none, or it fails. */
export function runTmuxCommand(args: string[], input = ''): Promise<string | undefined> {
  if (!process.env.TMUX) return Promise.resolve(undefined);
  return new Promise((resolve) => {
    const child = execFile('tmux', args, { timeout: TMUX_TIMEOUT_MS }, (error, output) =>
      resolve(error ? undefined : output),
    );
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** With synchronize-panes on, one key press would approve a card in every pane. */
export async function checkPanesSynchronized(): Promise<string | undefined> {
  const on = await runTmuxCommand(['display-message', '-p', '-t', process.env.TMUX_PANE ?? '', '#{synchronize-panes}']);
  return on?.trim() === '1' ? 'tmux is sending each key to every pane. Turn synchronize-panes off.' : undefined;
}
