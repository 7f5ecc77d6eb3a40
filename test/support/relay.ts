import { onTestFinished } from 'vitest';

/**
 * Replaces the session's shell with `command` behind script(1), which keeps the local PTY in raw mode as ssh does.
 * Returns functions that stall the link and resume it.
 */
export async function startRelay(shell, command) {
  const pid = Number((await shell.run('echo $$')).output);
  shell.type(`exec script -qc '${command}' /dev/null\r`);
  await shell.becomes('unknown');
  let isStalled = false;
  const setStalled = (stalled) => {
    if (stalled !== isStalled) process.kill(pid, stalled ? 'SIGSTOP' : 'SIGCONT');
    isStalled = stalled;
  };
  onTestFinished(() => setStalled(false));
  return { stall: () => setStalled(true), resume: () => setStalled(false) };
}
