import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';

export type LogCollector = 'syslog' | 'journald';

/** Each sends one line from standard input, and fails if nothing is listening. */
const SENDER_COMMANDS: Record<LogCollector, string> = {
  // util-linux's logger would otherwise split at 1 KiB, and hide that there is no syslog daemon.
  syslog: `logger -t opspilot -p user.notice${process.platform === 'linux' ? ' --size 65536 --socket-errors=on' : ''}`,
  journald: 'systemd-cat -t opspilot -p notice',
};

/** Builds a shell loop that responds to each input line with one line: the sender's exit status and output. */
const buildRelayScript = (senderCommand: string) =>
  `set -f; while IFS= read -r line; do output=$(printf '%s\\n' "$line" | ${senderCommand} 2>&1); echo $? $output; done`;

/**
 * Forwards entries to the system log. Node cannot write to /dev/log, a datagram socket, and each fork stalls typing, so
 * one long-lived shell spawns the senders. Entries are passed on a pipe, never on a command line.
 */
export class AuditForwarder {
  private shell?: ChildProcessWithoutNullStreams;
  private readonly pendingCallbacks: ((response: string) => void)[] = [];

  constructor(private readonly collector: LogCollector) {}

  async sendLine(line: string): Promise<void> {
    this.shell ??= this.spawnShell();
    const { stdin, stdout } = this.shell;
    const response = await new Promise<string>((resolve) => {
      this.pendingCallbacks.push(resolve);
      (stdout as Socket).ref();
      stdin.write(`${line}\n`);
    });
    const [status, ...errorWords] = response.split(' ');
    if (status !== '0') throw new Error(errorWords.join(' ') || `its sender exited with status ${status}`);
  }

  close(): void {
    this.shell?.stdin.end();
    (this.shell?.stdout as Socket | undefined)?.unref();
  }

  private spawnShell(): ChildProcessWithoutNullStreams {
    // Detached, so that Ctrl-C and a closing terminal do not lose the last entries.
    const shell = spawn('/bin/sh', ['-c', buildRelayScript(SENDER_COMMANDS[this.collector])], {
      detached: true,
      cwd: '/',
    });
    const handleShellExit = () => {
      if (this.shell !== shell) return;
      this.shell = undefined;
      for (const callback of this.pendingCallbacks.splice(0)) callback('1 its sender was stopped');
    };
    shell.on('error', handleShellExit).on('close', handleShellExit).unref();
    shell.stdin.on('error', () => {});
    for (const pipe of [shell.stdin, shell.stderr]) (pipe as Socket).unref();
    createInterface(shell.stdout).on('line', (response) => {
      this.pendingCallbacks.shift()?.(response);
      if (this.pendingCallbacks.length === 0) (shell.stdout as Socket).unref();
    });
    return shell;
  }
}
