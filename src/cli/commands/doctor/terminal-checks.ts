import { isatty } from 'node:tty';
import { getErrorMessage } from '../../../config/error.ts';
import { IS_UTF8_LOCALE, LEGACY_CHARSET } from '../../../session/charset.ts';
import { TerminalSession } from '../../../session/session.ts';
import { spawnLocalShell } from '../../../session/shell-integration/local-shell.ts';
import { createNonce } from '../../../session/shell-integration/nonce.ts';
import { waitForEvent } from '../../../session/wait-for-event.ts';
import { getHostTerminalSize } from '../../../tui/host-terminal.ts';
import { parseKey } from '../../../tui/input/key-names.ts';
import { checkPanesSynchronized, runTmuxCommand } from '../../../workspace/tmux.ts';
import { collectFindings, createFailure, createOkFinding, createWarning, type DoctorFinding } from './finding.ts';

const MIN_RECOMMENDED_SIZE = { cols: 80, rows: 24 };
/** Longer than the slowest prompt framework takes. */
const PROMPT_TIMEOUT_SECONDS = 8;
/** Above this value, the delay after Esc is noticeable. */
const MAX_ESCAPE_TIME_MS = 50;

export function checkTerminal(): DoctorFinding[] {
  const { TERM } = process.env;
  const size = isatty(1) ? getHostTerminalSize() : undefined;
  return collectFindings(
    `${TERM}${size ? `, ${size.cols}x${size.rows}` : ''}.`,
    TERM === 'dumb' &&
      createFailure(
        'TERM is dumb, so no screen can be drawn.',
        'Use a terminal emulator. The subcommands work anywhere.',
      ),
    !TERM && createWarning('TERM is not set.', 'export TERM=xterm-256color'),
    size &&
      (size.cols < MIN_RECOMMENDED_SIZE.cols || size.rows < MIN_RECOMMENDED_SIZE.rows) &&
      createWarning(`${size.cols}x${size.rows} leaves little room for a card.`, 'Make the window at least 80x24.'),
    !IS_UTF8_LOCALE &&
      !LEGACY_CHARSET &&
      createWarning(
        'The locale is not UTF-8, so lines are drawn in ASCII.',
        'export LANG=C.UTF-8, and unset LC_ALL if it is C.',
      ),
  );
}

export async function checkTmux(leader = 'ctrl-g'): Promise<DoctorFinding[]> {
  if (!process.env.TMUX) return [createOkFinding('Not inside tmux.')];
  const fields = ['version', 'escape-time', 'prefix', 'prefix2'].map((name) => `#{${name}}`).join(' ');
  const [output, bindings = ''] = await Promise.all([
    runTmuxCommand(['display-message', '-p', fields]),
    runTmuxCommand(['list-keys', '-T', 'root']),
  ]);
  if (!output)
    return [createWarning('TMUX is set, but tmux does not answer.', 'If this shell is not inside tmux: unset TMUX')];
  const [version = '', escapeTime, ...prefixes] = output.trim().split(' ');
  const boundKeys = [...bindings.matchAll(/ -T root +(\S+)/g)].map(([, key = '']) => key);
  const conflictingKey = [...prefixes, ...boundKeys].find((key) => parseKey(key) === (parseKey(leader) ?? leader));
  return collectFindings(
    `${version}, with nothing in the way.`,
    conflictingKey !== undefined &&
      createFailure(
        `tmux takes ${conflictingKey}, the leader, for itself.`,
        'Set another "leader" in settings.yaml, or free the key in ~/.tmux.conf.',
      ),
    (await checkPanesSynchronized()) !== undefined &&
      createWarning('synchronize-panes is on, so no card can be approved.', 'tmux set -w synchronize-panes off'),
    Number(escapeTime) > MAX_ESCAPE_TIME_MS &&
      createWarning(`escape-time holds Esc back for ${escapeTime} ms.`, 'Add to ~/.tmux.conf: set -s escape-time 10'),
    /^(2\.|3\.[01](?!\d))/.test(version) &&
      createWarning(`tmux ${version} has no popups, and copies only to its own buffer.`, 'Install tmux 3.2 or later.'),
  );
}

/** Starts the user's shell as opspilot would, including its rc files, and sends no input. */
export async function checkShell(): Promise<DoctorFinding[]> {
  const shell = process.env.SHELL || '/bin/sh';
  const nonce = createNonce();
  let session: TerminalSession;
  try {
    session = new TerminalSession(spawnLocalShell(nonce, MIN_RECOMMENDED_SIZE), MIN_RECOMMENDED_SIZE, nonce);
  } catch (error) {
    return [
      createFailure(
        getErrorMessage(error),
        'Set SHELL to bash, zsh, fish or dash. On Linux, opspilot needs glibc 2.28 or later.',
      ),
    ];
  }
  const hasPromptEvent = await waitForEvent(
    session,
    'mark',
    PROMPT_TIMEOUT_SECONDS * 1000,
    ({ type }) => type === 'prompt' || undefined,
  );
  const hasExited = session.shellTracker.state === 'closed';
  session.close();
  if (hasPromptEvent) return [createOkFinding(`${shell} reports its prompts.`)];
  if (hasExited)
    return [
      createFailure(`${shell} ended before its first prompt.`, 'Look for an exit or a failing exec in its rc files.'),
    ];
  return [
    createFailure(
      `${shell} reported no prompt in ${PROMPT_TIMEOUT_SECONDS} s, so proposals cannot run in it.`,
      'Use bash, zsh, fish or dash. If an rc file asks a question or execs a program, skip that when $OPSPILOT is set.',
    ),
  ];
}
