import type { Command } from 'commander';

/** tmux expands the pane's id for run-shell, and not for display-popup. */
const POPUP_CONFIG = `# opspilot: the prefix, then A, asks about the current pane. Esc closes the popup.
# A pane that runs opspilot is never captured, since it may show hosts whose AI is off.
bind-key A if-shell -F '#{==:#{pane_current_command},opspilot}' {
  display-message 'This pane runs opspilot. Ask there, with its leader and a.'
} {
  run-shell -b "tmux display-popup -c '#{client_name}' -w 80% -h 70% 'tmux capture-pane -p -J -S -200 -t #{pane_id} | opspilot ask --prompt --terminal-pid #{pane_pid}' || true"
}
`;

const EVERY_PANE_CONFIG = String.raw`# opspilot: start it in every new pane. A pane gets a plain login shell instead if
# tmux was itself started inside opspilot, or if opspilot is missing or cannot load.
set-option -g default-command "exec sh -c '[ -z \"\$OPSPILOT\" ] && opspilot --version >/dev/null 2>&1 && exec opspilot; exec \"\$SHELL\" -l'"
`;

export function declareTmuxCommand(program: Command): void {
  program
    .command('tmux')
    .description('Print lines for ~/.tmux.conf: a key that asks about the current pane in a popup')
    .option('--every-pane', 'print the line that starts opspilot in every new pane instead')
    .action(
      ({ everyPane }: { everyPane?: boolean }) =>
        void process.stdout.write(everyPane ? EVERY_PANE_CONFIG : POPUP_CONFIG),
    );
}
