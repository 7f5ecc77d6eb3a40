import { hasHighEntropy } from '../redact/entropy.ts';
import { isRandomLine, isStandalonePassword } from '../redact/password-shapes.ts';
import {
  isMistypedPassword,
  isNumberedProgram,
  MIN_MISTYPED_LENGTH,
  resemblesProgram,
} from '../redact/unknown-commands.ts';
import { isPathOrUrl } from '../redact/values.ts';
import { findRule } from '../tiers/registry.ts';
import type { OutputHandle } from './handles.ts';

export const COMMAND_NOT_FOUND_STATUS = 127;
export const MAX_PASSWORD_LENGTH = 128;
/** With less, the entropy of letters and digits among punctuation cannot be estimated. */
const MIN_PUNCTUATED_LENGTH = 10;
/** A part of a random password that is this long does not occur as a word by chance. */
const MIN_RANDOM_PART_LENGTH = 4;
/** A shorter part would mask exit statuses and options. */
const MIN_UNQUOTED_PART_LENGTH = 3;
/** After one of these, the user may expect a password prompt that has timed out or never appeared. */
const PASSWORD_PROMPT_COMMAND_PATTERN =
  /(?:^|[\s;|&])(?:sudo|su|doas|ssh|scp|sftp|ssh-add|passwd|kinit|login|mysql|mariadb|psql|gpg)(?:\s|$)/;
/** The shell splits or expands a password at these, and its error messages then quote the parts. */
const SHELL_SYNTAX_PATTERN = /[\s;&|<>()$!#='"`\\]+/;

const isProgram = (name: string) => isNumberedProgram(name) || findRule(name) !== undefined;

/** Weaker than `isRandomLine`, for a command that was not found: it may start like a path or a short program name. */
const isPunctuatedRandomText = (command: string, firstWord: string) =>
  command.length >= MIN_PUNCTUATED_LENGTH &&
  /^(?=.*[a-z])(?=.*[A-Z])(?=.*[!@#$%^&*()=;'])(?!"?\$[A-Z_{(]{3}|[A-Z_]{3,}=)/.test(command) &&
  !(firstWord.length > 2 && (isPathOrUrl(firstWord) || resemblesProgram(firstWord, isProgram))) &&
  !/ --?[a-z]+(?: |$)| [a-z]{3,} /.test(command) &&
  hasHighEntropy(command);

/** Whether the one-line `command` that the user typed at a shell prompt was a password. */
export function wasPasswordTyped(command: string, status: OutputHandle['status'], previousCommand = ''): boolean {
  if (command.length < MIN_MISTYPED_LENGTH || command.length > MAX_PASSWORD_LENGTH) return false;
  const [firstWord = '', ...args] = command.split(/\s+/);
  // An assignment or a background job has status 0, so only a program that ran with arguments is ruled out.
  if (isRandomLine(command) && (status !== 0 || /^\S*$|[=&]/.test(command))) return true;
  if (status === COMMAND_NOT_FOUND_STATUS && isPunctuatedRandomText(command, firstWord)) return true;
  const program = firstWord.split(/[;&|<>]/)[0] as string;
  if (/^[~.]*\/|^[A-Z_][A-Z\d_]*=|^"?\$[A-Z_{(]|^[({]/.test(firstWord) || isProgram(program)) return false;
  // A password with a parenthesis or a quote is a syntax error, and one that ends in & has status 0.
  if (status !== COMMAND_NOT_FOUND_STATUS)
    return (
      args.length === 0 &&
      SHELL_SYNTAX_PATTERN.test(command) &&
      (status !== 0 || command.endsWith('&')) &&
      isMistypedPassword(command, isProgram)
    );
  if (args.length === 0 ? isMistypedPassword(command, isProgram) : isStandalonePassword(firstWord)) return true;
  const hasCommandSyntax = /\s-|[/|]|^[a-z]+[-_.][a-z]+(?:\s|$)/.test(command) || (args.length > 0 && args.length < 2);
  return (
    PASSWORD_PROMPT_COMMAND_PATTERN.test(previousCommand) &&
    !previousCommand.includes(firstWord) &&
    !hasCommandSyntax &&
    !resemblesProgram(firstWord, isProgram)
  );
}

/** The parts of `password` that are long enough to mask in any text. */
export function listPasswordParts(password: string): string[] {
  const parts = password.split(SHELL_SYNTAX_PATTERN);
  if (hasHighEntropy(password))
    return parts.filter(
      (part) => part.length >= MIN_MISTYPED_LENGTH || (part.length >= MIN_RANDOM_PART_LENGTH && hasHighEntropy(part)),
    );
  return /\s/.test(password) ? [] : parts.filter((part) => part.length >= MIN_MISTYPED_LENGTH);
}

/** The words into which the shell splits `secret` where `command` has it unquoted. Its error messages quote those. */
export function listUnquotedParts(secret: string, command: string): string[] {
  if (command.includes(`'${secret}'`) && !secret.includes("'")) return [];
  return secret.split(SHELL_SYNTAX_PATTERN).filter((part) => part.length >= MIN_UNQUOTED_PART_LENGTH);
}

/** Replaces each word of the shell's `output` that quotes part of `password` by the whole, for the redactor to mask. */
export function expandPasswordParts(output: string, password: string): string {
  const parts = password.split(SHELL_SYNTAX_PATTERN).filter(Boolean);
  const isPart = (word: string) => parts.some((part) => (part.length < 3 ? word === part : word.includes(part)));
  const expandWords = (text: string) => text.replace(/[^\s:'"`‘’«»„“”]+/g, (word) => (isPart(word) ? password : word));
  return output.split(password).map(expandWords).join(password);
}
