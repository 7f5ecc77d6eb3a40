import { randomInt } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { quoteWord, type ShellName } from '../../shell/quote.ts';
import type { TerminalEmulator } from '../emulator/emulator.ts';
import type { TerminalSession } from '../session.ts';
import { writeToSession } from '../session-writer.ts';
import { SHELL_RESPONSE_TIMEOUT_MS, waitForEvent } from '../wait-for-event.ts';
import { getHookParameters, HOOKS_DIRECTORY } from './hook-parameters.ts';
import { createNonce } from './nonce.ts';
import { hasPendingInput } from './pending-input.ts';
import { detectInputPrompt, readTextBeforeCursor } from './prompt-detection.ts';
import { FILE_REPORT_SCRIPT, REPORTED_VARIABLES } from './reported-settings.ts';
import { SHELL_INTEGRATION_OSC } from './shell-events.ts';
import { isShellPrompt, maskNumbers } from './shell-prompt-evidence.ts';

/** A probe that runs this late still waits for its hook, and must be told that none is coming. */
const LATE_PROBE_TIMEOUT_MS = 600_000;
/** A Ctrl-C that lands between the probe's answer and the start of its `cat` is lost. */
const PROBE_CANCEL_DELAY_MS = 250;

const NOT_A_SHELL_MESSAGE =
  "Nothing was typed: this may not be a shell. If a program is waiting, answer it. If it is a shell, press Ctrl-C and identify it again, or set PS1='$ '.";

const PLAIN_OSC_FORMAT = `\\033]${SHELL_INTEGRATION_OSC};%s\\007`;
/** tmux drops marks unless they are wrapped for it to pass through. */
const TMUX_OSC_FORMAT = `\\033Ptmux;\\033\\033]${SHELL_INTEGRATION_OSC};%s\\007\\033\\134`;

/**
 * One line that sh, bash, zsh and fish all read. It gives the host's full name and the kind of shell, then evaluates what
 * follows unechoed. Its token is good for this one answer; the nonce travels in the hidden part, so no history holds it.
 */
export function buildProbeCommand(token: string, inTmux: boolean): string {
  const allow = inTmux ? 'tmux set -p allow-passthrough on 2>/dev/null; ' : '';
  const reader = `${allow}trap "stty echo" 0; trap exit 2; stty -echo; printf "${inTmux ? TMUX_OSC_FORMAT : PLAIN_OSC_FORMAT}" "${token};$(timeout 1 hostname -f 2>/dev/null);$0" >&0; cat`;
  const posix = 'eval "$(sh -c "$__op" "-$( (PROMPT_COMMAND=) 2>&- && echo "${BASH_VERSION-}");${ZSH_VERSION-}")"';
  return ` export __op='${reader}'; eval 'builtin status' >/dev/null 2>&1 && eval 'sh -c $__op fish | source' || eval '${posix}'`;
}

function parseShellKind(answer: string): ShellName {
  const [, major = '0', minor = '0', zsh] = /^-(?:(\d+)\.(\d+))?[^;]*;(.*)$/.exec(answer) ?? [];
  if (answer === 'fish') return 'fish';
  if (zsh) return 'zsh';
  return Number(major) * 100 + Number(minor) >= 404 ? 'bash' : 'sh';
}

/** Takes the probe out of the history where the shell allows, and out of the environment. */
const PROBE_CLEANUP_COMMANDS: Record<ShellName, string> = {
  bash: 'unset __op; [[ $(builtin history 1) != *__op=* ]] || builtin history -d -1',
  zsh: 'unset __op; HISTORY_IGNORE="(${HISTORY_IGNORE:+$HISTORY_IGNORE|} export __op=*)"',
  fish: 'set -e __op',
  sh: 'unset __op',
};

/** The columns of the cursor's pane if a multiplexer has drawn borders, and otherwise of the screen. */
function getPaneColumns(emulator: TerminalEmulator): [from: number, to: number] {
  const typedAt = readTextBeforeCursor(emulator);
  const left = typedAt.lastIndexOf('│') + 1;
  const right = (emulator.cursorLine?.translateToString(false, 0, emulator.cols) ?? '').indexOf('│', typedAt.length);
  return emulator.isAlternateScreen ? [left, right < 0 ? emulator.cols : right] : [0, emulator.cols];
}

/** A line to type at the cursor and the rows that it will take within its pane. */
function layOutProbe(line: string, emulator: TerminalEmulator): { probe: string; rows: number } {
  const [from, to] = getPaneColumns(emulator);
  const rows = (emulator.activeBuffer.x - from + line.length) / Math.max(to - from, 1);
  // Shells differ on whether a line that ends exactly at the margin takes another row.
  return { probe: Number.isInteger(rows) ? `${line} ` : line, rows: Math.floor(rows) + 1 };
}

/** It also wipes the `rows` of the probe from the screen. */
async function buildHookScript(
  kind: ShellName,
  nonce: string,
  frame: string,
  rows: number,
  reportsFiles: boolean,
): Promise<string> {
  const hook = await readFile(join(HOOKS_DIRECTORY, `hook.${kind}`), 'utf8');
  const bare = hook.replace(/^\s*(#.*)?\n/gm, '').replace(/^ +/gm, '');
  // zsh parses all that it evaluates at once, and would expand the user's aliases inside the hook.
  const body = kind === 'zsh' ? `() { emulate -L zsh -o noaliases; eval ${quoteWord(bare, 'sh')}\n}\n` : bare;
  const parameters = {
    nonce,
    frame,
    variables: REPORTED_VARIABLES.join(':'),
    files: reportsFiles ? FILE_REPORT_SCRIPT : '',
    ...getHookParameters(kind),
  };
  const head = Object.entries(parameters)
    .map(([name, value]) => (kind === 'fish' ? `set -gu __op_${name} ` : `__op_${name}=`) + quoteWord(value, kind))
    .join('\n');
  return `${head}\n${PROBE_CLEANUP_COMMANDS[kind]}\nprintf '\\033[${rows}A\\r\\033[J'\n${body}:\n`;
}

/** Why the probe must not be typed now. */
export function getIdentifyBlockingReason(session: TerminalSession): string | undefined {
  const { shellTracker, emulator } = session;
  const seen = detectInputPrompt(emulator);
  const passwordPrompt = shellTracker.detectPasswordPrompt();
  if (shellTracker.state === 'closed') return 'The session has ended.';
  if (seen === 'password' || passwordPrompt?.isCertain) return 'This is a password prompt. Answer it first.';
  if (seen === 'pager' || seen === 'question') return 'A program is waiting for you. Answer it first.';
  if (readTextBeforeCursor(emulator).trim() === '') return 'No prompt is in view. Wait for one.';
  if (hasPendingInput(session)) return 'The line may be half-typed. Press Ctrl-C for a fresh prompt.';
  if (passwordPrompt && !passwordPrompt.mayBeCommandPrompt && !shellTracker.input.wasInterrupted) {
    return 'This may be a password prompt. If it is not, press Ctrl-C first.';
  }
  return undefined;
}

/** The pane's text up to the cursor, from `rowsAbove` rows above it, without whitespace. */
function readPaneText(emulator: TerminalEmulator, rowsAbove: number): string {
  const { activeBuffer } = emulator;
  const [from, to] = getPaneColumns(emulator);
  let text = '';
  for (let row = Math.max(activeBuffer.y - rowsAbove, 0); row <= activeBuffer.y; row++) {
    text +=
      activeBuffer.lines
        .get(activeBuffer.ybase + row)
        ?.translateToString(true, from, row === activeBuffer.y ? activeBuffer.x : to) ?? '';
  }
  return text.replace(/\s/g, '');
}

/**
 * Checks at the far end that the line is empty and echoed, with keys that run nothing. A space consumes a pending prefix
 * key, Ctrl-E and Ctrl-U erase the line, and digits must then be echoed directly after the unchanged prompt. In vi command
 * mode they are only a count, and at a password prompt they have no echo.
 */
async function verifyEmptyLine(session: TerminalSession): Promise<boolean> {
  const { emulator } = session;
  const promptText = maskNumbers(readPaneText(emulator, 0));
  const marker = String(randomInt(100_000, 1_000_000));
  writeToSession(session, ` \x05\x15${marker}`);
  const isEmpty = await waitForEvent(session, 'output', SHELL_RESPONSE_TIMEOUT_MS, () => {
    const shown = readPaneText(emulator, 1);
    return shown.endsWith(marker) ? maskNumbers(shown.slice(0, -marker.length)).endsWith(promptText) : undefined;
  });
  writeToSession(session, '\x15');
  return isEmpty === true;
}

async function installHook(session: TerminalSession, reportsFiles: boolean): Promise<boolean> {
  const token = createNonce().slice(0, 8);
  const inTmux = session.emulator.isAlternateScreen;
  const answerIn = (ms: number) =>
    waitForEvent(session, 'foreign', ms, (data) => {
      const [given, fullName = '', ...shell] = data.split(';');
      return given === token ? { fullName, kind: parseShellKind(shell.join(';')) } : undefined;
    });
  const { probe, rows } = layOutProbe(buildProbeCommand(token, inTmux), session.emulator);
  if (!(await verifyEmptyLine(session))) return false;
  writeToSession(session, `${probe}\r`);
  const answer = await answerIn(SHELL_RESPONSE_TIMEOUT_MS);
  if (answer === undefined) {
    void answerIn(LATE_PROBE_TIMEOUT_MS).then(
      (late) => late && setTimeout(() => writeToSession(session, '\x03'), PROBE_CANCEL_DELAY_MS),
    );
    return false;
  }
  // The lookup can time out, as under sudo, on a host whose full name is known already.
  if (answer.fullName) session.shellTracker.shells.fullHostname = answer.fullName;
  const text = await buildHookScript(
    answer.kind,
    session.nonce,
    inTmux ? TMUX_OSC_FORMAT : PLAIN_OSC_FORMAT,
    rows,
    reportsFiles,
  );
  writeToSession(session, `${text}\x04`);
  let greeting: string | undefined;
  const prompted = await waitForEvent(session, 'mark', SHELL_RESPONSE_TIMEOUT_MS, ({ type, shell }) => {
    if (type === 'hello') greeting = shell;
    return type === 'prompt' ? shell : undefined;
  });
  // If the link has dropped meanwhile, the prompt is an outer shell's.
  return prompted !== undefined && prompted === greeting;
}

/**
 * Types the hook into the shell at the cursor. Only ever called because the user said that it is one. With
 * `reportsFiles`, the hook also reports the host names in REPORTED_FILES before each prompt. Throws if the
 * prompt may be another program's.
 */
export async function identifyShell(session: TerminalSession, reportsFiles = false): Promise<boolean> {
  // Any key can answer a program, so this is decided before one is typed. `verifyEmptyLine` judges a line with input on it.
  if (!hasPendingInput(session) && !isShellPrompt(session)) throw new Error(NOT_A_SHELL_MESSAGE);
  const buffer = session.emulator.normalBuffer;
  // The probe and the hook belong to no block, so the AI never reads them.
  session.commandHistory.closeBlock('unknown', buffer.ybase + buffer.y);
  const { revision } = session.shellTracker;
  const known = await session.runWithKeysDeferred(() => installHook(session, reportsFiles));
  const outerIsBack = session.shellTracker.revision !== revision && session.shellTracker.target !== undefined;
  if (!known && !outerIsBack) session.shellTracker.markUnidentified();
  session.emitStateIfChanged();
  return known;
}
