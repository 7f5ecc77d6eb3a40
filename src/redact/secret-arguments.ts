// Secrets on a command line that nothing labels: `./deploy.sh prod SECRET`, or a password that is the whole line.
import { isOperator, splitCommandWords, unquoteWord } from './command-words.ts';
import { markEmbeddedSecrets, markSedReplacements } from './embedded-secrets.ts';
import type { ScannedLine } from './line.ts';
import {
  isLowerCaseSecret,
  isPunctuatedPassword,
  isRandomLine,
  isRandomSecret,
  isStandalonePassword,
} from './password-shapes.ts';
import { buildAlternation, createRegex } from './pattern.ts';
import { isPublicValueName } from './secret-names.ts';

/** Bounds the work for one line. */
const MAX_COMMAND_LENGTH = 16_384;
/** The value of a quoted argument is searched too, as in `ssh HOST "./deploy.sh SECRET"`. */
const MAX_QUOTE_DEPTH = 2;

/** Their operands are search patterns, file names and revisions, which are often random and are needed for diagnosis. */
const LOOKUP_PROGRAM_PATTERN = createRegex()`^${buildAlternation(`[efz]?grep rg ag awk sed jq yq journalctl git ls ll cd cat less head tail stat du df
  file find rm mv cp ln mkdir rmdir touch chmod chown tar umount lsof date tr dig nslookup \\w+sum`)}$`;
/** Their resources have random lower-case identifiers. */
const RESOURCE_PROGRAM_PATTERN = createRegex()`^${buildAlternation('docker podman nerdctl crictl ctr kubectl oc helm nomad aws gcloud az fly nix\\S* systemctl')}$`;

/** Marks the unlabelled secrets in the command line from `start` to `end` of `line`. */
export function markSecretArguments(line: ScannedLine, start: number, end = line.text.length, depth = 0): void {
  const words = splitCommandWords(line.text.slice(start, Math.min(end, start + MAX_COMMAND_LENGTH)));
  let [program, previous] = ['', ''];
  for (const word of words) {
    const isRedirected = /^[<>]/.test(previous) && previous !== '<<<';
    const option = /^--?[\w-]{2,}$|^(?:id|commit|request|trace)$/i.test(previous) ? previous : undefined;
    previous = word.text;
    if (isOperator(word.text)) program = /^[<>]/.test(word.text) ? program : '';
    else if (!program && !/^(?:sudo|time|-.*|\w+=.*)$/.test(word.text)) program = word.text.replace(/^.*\//, '');
    else if (program === 'git' && word.text === 'config') program = 'git-config';
    if (program === 'sed') markSedReplacements(line, start + word.start, word.text);
    if (isOperator(word.text) || isRedirected || LOOKUP_PROGRAM_PATTERN.test(program)) continue;

    const [assignment = '', name = option] =
      /^["']?(-{1,2}[\w.-]{1,60}|[A-Z][A-Z\d_]{2,60}|[A-Za-z]{1,2}|[A-Z]?[a-z]{2}[\w.-]{0,60})=(?=[^=])/.exec(
        word.text,
      ) ?? [];
    // No one escapes a letter in a password. It is a regular expression, a Windows path or markup.
    if ((name && isPublicValueName(name)) || /^[^'"]*\\(?:[a-zA-Z(-]|&\.)/.test(word.text)) continue;
    // In a sentence, punctuation follows the word.
    const text = word.text.replace(/[.,:?]$/, '');
    const spelling = text.slice(assignment.length);
    const [openingLength, closingLength] = [Number(/^["']/.test(spelling)), Number(/.["']$/.test(spelling))];
    const valueStart = start + word.start + assignment.length + openingLength;
    const valueEnd = start + word.start + text.length - closingLength;
    const value = unquoteWord(text).slice(assignment.replace(/^["']/, '').length);
    if (/^[[{]+\s*["'{]/.test(value)) markEmbeddedSecrets(line, valueStart, valueEnd);
    else if (/\s/.test(value)) {
      // A header names its value, and has rules of its own.
      if (depth < MAX_QUOTE_DEPTH && openingLength > 0 && !/^[\w-]+: /.test(value))
        markSecretArguments(line, valueStart, valueEnd, depth + 1);
    } else if (
      !/^--|^-[a-zA-Z]+$/.test(value) &&
      (isRandomSecret(value) ||
        isPunctuatedPassword(value) ||
        (!RESOURCE_PROGRAM_PATTERN.test(program) && isLowerCaseSecret(value)))
    )
      line.markSpan(valueStart, valueEnd, 'password');
    else markEmbeddedSecrets(line, valueStart, valueEnd);
  }
}

/** The same for a command that is echoed after a prompt, where the whole line may be a password. */
export function markEchoedCommand(line: ScannedLine, start: number): void {
  const command = line.text.slice(start).trimEnd();
  if (isStandalonePassword(command) || isRandomLine(command)) line.markSpan(start, start + command.length, 'password');
  else markSecretArguments(line, start);
}
