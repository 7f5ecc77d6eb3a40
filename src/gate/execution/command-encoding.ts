// The bytes that carry a command to a hook, as docs/hooks.md describes them. Anywhere else they do nothing.

import { encodeText } from '../../session/charset.ts';
import { isShell, type SessionTarget } from '../../session/target.ts';
import { findNonPrintable } from '../../shell/non-printable.ts';
import type { DeliveryPlan } from './delivery-plan.ts';
import { planPathInspection } from './path-inspection.ts';

/** An upper bound on what a user can review on a card. */
const MAX_COMMAND_BYTES = 4096;
/** busybox ash cuts a longer line at about 1,022 bytes, and runs what is left. */
const MAX_LINE_BYTES = 1000;

/** Ctrl-Alt-Shift-F12, which the hook has bound in the shell's line editor. fish 4 can bind only real keys. */
const WIDGET_KEY_SEQUENCE = '\x1b[24;8~';

const formatOctal = (byte: number) => byte.toString(8).padStart(3, '0');

/** Separates the command from its plan. No command contains it. */
const PLAN_SEPARATOR = '\x1f';
/** A delivery's five-digit length allows for about 25,000 bytes in all. */
const MAX_PLAN_BYTES = 16_000;
const CONTINUATION_LINE_PATTERN = /.{1,900}/g;

/** The plan as the hook reads it: a line of flags, then the entries for inspect.sh. Empty if there is nothing to do. */
function formatPlan(command: string, { containsCredential, suspendsErrexit, analysisContext }: DeliveryPlan): string {
  const inspection = planPathInspection(command, analysisContext);
  const flags = (containsCredential ? 'h' : '') + (suspendsErrexit ? 'e' : '') + inspection.flags;
  const entries = inspection.entries.join('\n');
  // `x` makes inspect.sh refuse a change, and report that it could not list a read.
  const body = Buffer.byteLength(entries) > MAX_PLAN_BYTES ? 'x' : entries;
  return flags && `${PLAN_SEPARATOR}=${flags}\n${body}`;
}

/** Digits only, and no Enter: the hook reads the size, checks the address at both ends, and decodes the rest. */
function encodeForWidget(payload: string, address: string): string {
  const body = address + [...encodeText(payload)].map((byte) => `9${formatOctal(byte)}`).join('') + address;
  return WIDGET_KEY_SEQUENCE + String(body.length).padStart(5, '0') + body;
}

/** Spells `text` as a printf format. Only the characters that `plain` matches are not escaped. */
function escapeBytes(text: string, plain?: RegExp): string {
  const escapeByte = (byte: number, character = String.fromCharCode(byte)) =>
    plain?.test(character) ? character : `\\${formatOctal(byte)}`;
  return [...encodeText(text)].map((byte) => escapeByte(byte)).join('');
}

/**
 * Ctrl-U clears the line, `(:)` is a syntax error after any word, and `#` disarms whatever follows the cursor.
 * A payload that is secret or too long follows in comment lines. The hook reads those itself, so no history has them.
 */
function encodeForShellFunction(command: string, plan: string, address: string, delivery?: DeliveryPlan): string {
  const isSecret = delivery?.containsCredential;
  // This hook's prompt runs in a subshell and cannot restore an option, but `errexit` ignores the left side of `&&`.
  const suffix = delivery?.suspendsErrexit ? '&& : ' : '';
  const formatCall = (text: string, lineCount = '') =>
    `\x15 (:) && __op_run ${address} '${text}' ${address} ${lineCount}${suffix}#\r`;
  const [text, planText] = [command, plan].map((part) => escapeBytes(part, /[\w./=,:+@ ]/)) as [string, string];
  const singleLine = formatCall(text + planText);
  if (!isSecret && (!plan || singleLine.length <= MAX_LINE_BYTES)) return singleLine;
  const lines = (isSecret ? escapeBytes(command + plan) : text + planText).match(CONTINUATION_LINE_PATTERN) ?? [];
  return formatCall('', `${lines.length} `) + lines.map((line) => ` #${line}#\n`).join('');
}

export function encodeCommand(
  command: string,
  kind: SessionTarget['kind'],
  address: string,
  plan?: DeliveryPlan,
): string {
  if (!isShell(kind)) return command;
  const planText = plan ? formatPlan(command, plan) : '';
  if (kind !== 'sh') return encodeForWidget(command + planText, address);
  return encodeForShellFunction(command, planText, address, plan);
}

/** Why this text cannot reach that kind of prompt exactly as it is shown. */
export function validateDeliverable(command: string, kind: SessionTarget['kind']): string | undefined {
  const unseen = findNonPrintable(command);
  if (unseen) return `it holds a control or invisible character (${unseen})`;
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) return `it is longer than ${MAX_COMMAND_BYTES} bytes`;
  const typed = kind === 'sh' || !isShell(kind);
  if (typed && Buffer.byteLength(encodeCommand(command, kind, '0'.repeat(20))) > MAX_LINE_BYTES) {
    return 'it is too long for this prompt, which could cut it';
  }
  if (!isShell(kind) && /[\t\n]/.test(command)) return 'this prompt takes one line, without tabs';
  if (kind === 'network' && command.includes('?')) return 'this prompt acts on "?" as soon as it is typed';
  return undefined;
}
