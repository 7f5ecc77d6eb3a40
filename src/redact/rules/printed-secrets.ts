// Commands that print, extract, dump or generate a secret, or list other command lines.
import type { ScannedLine } from '../line.ts';
import { isRandomSecret } from '../password-shapes.ts';
import { buildAlternation, createRegex } from '../pattern.ts';
import { markSecretArguments } from '../secret-arguments.ts';
import { isSecretName } from '../secret-names.ts';
import { isMistypedPassword, isNumberedProgram } from '../unknown-commands.ts';
import { isDummyValue, isLikelyPassword, isPathOrUrl } from '../values.ts';
import { isMessage } from '../words.ts';

/** Marks the secrets in one line of output, up to `end`, where the next prompt may begin. */
export type SecretOutputReader = (line: ScannedLine, end: number) => void;

const PRINT_COMMAND_PATTERN =
  /\b(echo|printf|printenv|print)\s((?:"[^"]*"|[^|;&>])*)(?=$|[;&]|\|\||\| *(?:cat|tee|head|tail|tr|cut|base64)\b)/g;
/** Commands that print nothing, or only what their arguments name. */
const QUIET_COMMAND_PATTERN =
  /^\s*(?:$|(?:\.|source|cd|export|set|unset|\w+=\S*)(?:\s|$))|\b(?:echo|printf|printenv|print)\b/;
const ERROR_MESSAGE_PATTERN = /^-?[\w./]{1,20}(?::\d+)?: .* |^(?:error|Error|Warning|Defaulted|Connection to|\[sudo\])/;
const GENERATOR_COMMAND_PATTERN = createRegex()`\b${buildAlternation(String.raw`openssl\s+rand pwgen apg makepasswd xkcdpass diceware mkpasswd consul\s+keygen openssl\s+passwd
  token_(?:hex|urlsafe) randomBytes SecureRandom os\.urandom Fernet\.generate_key get_random_secret_key`)}\b
  |--gen-random|/dev/u?random\b(?=.*\b(?:base64|base32|tr|xxd|od|hexdump|sha\d+sum|md5sum|strings)\b)|\btr\b.*/dev/u?random`;
const EXTRACTION_COMMAND_PATTERN = createRegex()`\b[ez]?grep(?: -\w+)* ["']?\^?([\w.-]+)[^|;&]{0,200}\| *(?:cut|awk|sed)\b
  |\b(?:awk|sed)\b[^|;&/]{0,20}/\^?([\w.-]+)[^|;&]{0,60}(?:print \$|//p|\\1/p)`;
const DUMP_COMMAND_PATTERN = /(?:^|[\s|])(?:xxd|hexdump|hd|od|rev)(?:\s|$)/;
const CREDENTIAL_FILE_PATTERN =
  /(?:\.env(?:\.\w+)?|\.key|\bid_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.pgpass|\.my\.cnf|credentials|shadow|\/environ)$/;
const COMMAND_LISTING_PATTERN = /(?:^|[\s;|&(])(?:history|fc -l\w*|ps|pgrep -\w*a\w*|crontab -l)(?:\s|$)|_history\b/;
/** What precedes a command in `history` and in the history files of zsh and fish. */
const HISTORY_PREFIX_PATTERN = /^(?:\s*\d+\*?\s+(?:\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?\s+)?|: \d+:\d+;|- cmd: )?/;

function markWords(line: ScannedLine, end: number, accept: (word: string) => boolean): void {
  for (const { 0: word, index } of line.text.slice(0, end).matchAll(/\S+/g)) {
    if (accept(word) && !isDummyValue(word))
      line.markSpan(index, index + word.length, 'password', { guessed: !isLikelyPassword(word) });
  }
}

/** For `echo "user $USER, password $DB_PASSWORD"` or `printenv HOME API_TOKEN`: what the command does not spell out. */
function createVariableReader(command: string): SecretOutputReader | undefined {
  const names = Array.from(command.matchAll(PRINT_COMMAND_PATTERN)).flatMap(
    ([, program, args = '']) => args.match(program === 'printenv' ? /\w+/g : /(?<=\$\{?)\w+\b(?!:?\+)/g) ?? [],
  );
  // In a shell, PWD is the working directory.
  if (!names.some((name) => name !== 'PWD' && isSecretName(name))) return undefined;
  const isOnlyOutput = command.split(/;|&&|\|\||\n/).every((part) => QUIET_COMMAND_PATTERN.test(part));
  const literals = command
    .replace(/\$\{?\w+\}?|\\n|%s/g, ' ')
    .split(/[\s"']+/)
    .filter(Boolean);
  return (line, end) => {
    const text = line.text.slice(0, end);
    if (ERROR_MESSAGE_PATTERN.test(text) && !literals.includes(text.split(' ')[0] as string)) return;
    for (const { 0: word, index } of text.matchAll(/\S+/g)) {
      const label = literals.find((literal) => /\W$/.test(literal) && word.startsWith(literal)) ?? '';
      const value = word.slice(label.length);
      if (literals.includes(word) || /^\W*$|\*{3}/.test(value) || isPathOrUrl(value)) continue;
      if (isOnlyOutput || isRandomSecret(value))
        line.markSpan(index + label.length, index + word.length, 'password', { guessed: !isLikelyPassword(value) });
    }
  };
}

/** One secret on each line, or several of one length, as pwgen prints them. A passphrase generator prints words. */
function createGeneratorReader(command: string): SecretOutputReader | undefined {
  if (!GENERATOR_COMMAND_PATTERN.test(command) || /\b(?:of=|--help|man |which |install )/.test(command))
    return undefined;
  const printsWords = /xkcdpass|diceware|\bod\b/.test(command);
  return (line, end) => {
    const text = line.text.slice(0, end);
    if (ERROR_MESSAGE_PATTERN.test(text) || isMessage(text)) return;
    const lengths = new Set(text.match(/\S+/g)?.map((word) => word.length));
    markWords(line, end, (word) => printsWords || (lengths.size === 1 ? word.length >= 6 : isRandomSecret(word)));
  };
}

/** For `grep DB_PASSWORD .env | cut -d= -f2`, which prints a value without its name. */
function createExtractionReader(command: string): SecretOutputReader | undefined {
  const name = EXTRACTION_COMMAND_PATTERN.exec(command)?.slice(1).find(Boolean);
  if (!name || !isSecretName(name) || /\blog\b|journalctl|\| *wc\b|-f ?1\b|print \$1\b/.test(command)) return undefined;
  return (line, end) => {
    if (!ERROR_MESSAGE_PATTERN.test(line.text) && !isMessage(line.text))
      markWords(line, end, (word) => !isPathOrUrl(word));
  };
}

/** No rule can read a hex dump or reversed text, so all of it is masked if its source holds credentials. */
function createDumpReader(command: string): SecretOutputReader | undefined {
  if (!DUMP_COMMAND_PATTERN.test(command)) return undefined;
  const isSecretSource = (word: string) =>
    CREDENTIAL_FILE_PATTERN.test(word) || isSecretName(word.replace(/^.*\//, ''));
  if (!command.match(/[\w./-]+/g)?.some((word) => word !== '/etc/passwd' && isSecretSource(word))) return undefined;
  return (line, end) => {
    if (!/^(?:xxd|od|hexdump|rev|cat): /.test(line.text)) line.markSpan(0, end, 'password', { guessed: true });
  };
}

function createListingReader(command: string): SecretOutputReader | undefined {
  if (
    !COMMAND_LISTING_PATTERN.test(command) ||
    /\b(?:docker|podman|compose|helm|rollout|dnf|yum) +(?:ps|history)/.test(command)
  )
    return undefined;
  return (line, end) => {
    const start = HISTORY_PREFIX_PATTERN.exec(line.text)?.[0].length ?? 0;
    const entry = line.text.slice(start, end).trimEnd();
    if (
      start > 0 &&
      !/\s/.test(entry) &&
      /[a-z]/i.test(entry) &&
      isMistypedPassword(entry, isNumberedProgram) &&
      !/[|;$]/.test(entry)
    )
      line.markSpan(start, start + entry.length, 'password');
    else markSecretArguments(line, start, end);
  };
}

export const READER_FACTORIES = [
  createVariableReader,
  createGeneratorReader,
  createExtractionReader,
  createDumpReader,
  createListingReader,
];
