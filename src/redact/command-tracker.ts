// Which command printed a line: the one that the caller names, and the one echoed after the last prompt in the text.
import { WITHHELD_CATEGORY } from './categories.ts';
import type { ScannedLine } from './line.ts';
import { createRegex } from './pattern.ts';
import { selectOutputReaders } from './rules/command-output.ts';
import type { SecretOutputReader } from './rules/printed-secrets.ts';
import { markEchoedCommand, markSecretArguments } from './secret-arguments.ts';

const PROMPT_PATTERN = createRegex()`^(?:\([\w.:/-]{1,60}\) )?(?:
  \[?[\w.-]{1,64}@[\w.*-]{1,100}(?:[: ][^$#%>]{0,200}?)?\]? ?[$#%>]|\*{10,60}:[^$#%]{0,200}?[$#%]
  |(?:[\w~/][\w.~/:-]{0,80})? ?\$|[\w~/][\w.~/:-]{0,80} ?#|(?:[a-z][\w.-]{0,40})?%|[^\s]{0,80} ?[❯➜λ]|PS [^>]{1,200}>
)(?: +|$)`;
/** A quick test that most lines fail: a prompt shows itself within its first word or two. */
const PROMPT_START_PATTERN = /^[^ @$#%(*❯➜λ]{0,100}(?:[@$#%(*❯➜λ]| [$#❯➜λ]|(?<=^PS) )/;
/** Every prompt holds one of these hints or characters, unless it ends the text. */
export const PROMPT_KEYWORDS = [...'$#%>'].flatMap((sign) => [...' \r\n'].map((next) => sign + next));
export const NON_LATIN1_PROMPT_CHARACTERS = '❯➜λ';
/** The default PS2, zsh's `pipe> `, and most custom ones. */
const CONTINUATION_PROMPT_PATTERN = /^[^\s>]{0,20}>+ /;
const MAX_COMMAND_LENGTH = 2000;

/** Whether a command runs `program`, with each of `expectedArguments` among its arguments, in order. */
function matchesCommandWords(command: string, [program = '', ...expectedArguments]: readonly string[]): boolean {
  return command.split(/[|;&()`\n]/).some((simple) => {
    const words = simple
      .replace(/["'\\]/g, '')
      .trim()
      .split(/\s+/);
    let position = words.findIndex((word) => word === program || word.endsWith(`/${program}`));
    for (const argument of expectedArguments) {
      const from = position;
      position = from < 0 ? -1 : words.findIndex((word, index) => index > from && word.includes(argument));
    }
    return position >= 0;
  });
}

interface TrackedCommand {
  command: string;
  readers: SecretOutputReader[];
  withheld: boolean;
  /** Whether the line that stands for its withheld output has been written. */
  isPlaceholderWritten: boolean;
}

export class CommandTracker {
  readonly #withheldCommands: readonly (readonly string[])[];
  readonly #callerCommand: TrackedCommand;
  #echoedCommand: TrackedCommand;
  #lastPrompt = '';
  /** The user and host in the last prompt, or else its sign: what the next prompt will have too. */
  #promptSignature = '';
  #isContinued: boolean;
  #revision = 0;

  constructor(withheld: readonly (readonly string[])[], callerCommand = '') {
    this.#withheldCommands = withheld;
    this.#callerCommand = this.#startCommand(callerCommand);
    this.#echoedCommand = this.#startCommand('');
    this.#isContinued = callerCommand.endsWith('\\');
  }

  get currentCommand(): string {
    return this.#echoedCommand.command || this.#callerCommand.command;
  }

  /** Changes with each command that is echoed. */
  get revision(): number {
    return this.#revision;
  }

  /** Whether only a line with a prompt on it would matter. */
  get isIdle(): boolean {
    return !this.#isContinued && !this.#callerCommand.withheld && !this.#expectsSecretOutput;
  }

  get #expectsSecretOutput(): boolean {
    return this.#callerCommand.readers.length + this.#echoedCommand.readers.length > 0 || this.#echoedCommand.withheld;
  }

  processLine(line: ScannedLine): void {
    const { text } = line;
    // Output can look like a prompt, so nothing in the text ends the command that the caller named.
    if (this.#callerCommand.withheld) withholdLine(line, this.#callerCommand);
    if (this.#isContinued) {
      const promptLength = CONTINUATION_PROMPT_PATTERN.exec(text)?.[0].length ?? 0;
      markSecretArguments(line, promptLength);
      this.#setEchoedCommand(
        `${this.#echoedCommand.command.slice(0, MAX_COMMAND_LENGTH).replace(/\\$/, '')} ${text.slice(promptLength)}`,
      );
      return;
    }
    const outputEnd = this.#findPromptStart(text);
    if (outputEnd > 0) {
      for (const read of this.#callerCommand.readers) read(line, outputEnd);
      for (const read of this.#echoedCommand.readers) read(line, outputEnd);
      if (this.#echoedCommand.withheld && !this.#callerCommand.withheld) withholdLine(line, this.#echoedCommand);
    }
    const prompt = outputEnd < text.length ? PROMPT_PATTERN.exec(text.slice(outputEnd))?.[0] : undefined;
    if (prompt) {
      this.#lastPrompt = prompt.trim();
      this.#promptSignature = /^[^@]*@[\w.-]*/.exec(prompt)?.[0] ?? this.#lastPrompt.slice(-1);
      markEchoedCommand(line, outputEnd + prompt.length);
      this.#setEchoedCommand(text.slice(outputEnd + prompt.length));
    } else if (text.startsWith('# ')) this.#handleRootPrompt(text.slice(2));
  }

  /** Where a prompt begins in `text`, or its length if none does. Output with no final newline leaves one in mid-line. */
  #findPromptStart(text: string): number {
    if (!this.#expectsSecretOutput)
      return PROMPT_START_PATTERN.test(text) && PROMPT_PATTERN.test(text) ? 0 : text.length;
    // A secret is being printed, so a line counts as a prompt only if it resembles the last one.
    if (this.#promptSignature.includes('@')) {
      const position = text.indexOf(this.#promptSignature);
      if (position >= 0) return position;
    }
    if (this.#lastPrompt === '$' && /^[^\s@]{4,999}\$ /.test(text)) return text.indexOf('$ ');
    const prompt = PROMPT_PATTERN.exec(text)?.[0];
    // A user name that no one would have is output that ran into the prompt.
    if (!prompt || (this.#lastPrompt === '$' && /^[^@\s]{12,}@/.test(prompt))) return text.length;
    const isEcho =
      text.length > prompt.length && this.#callerCommand.command.includes(text.slice(prompt.length).trim());
    const isAlike = prompt.trim() === this.#lastPrompt || prompt === '$ ';
    const isNew = this.#lastPrompt !== '' && prompt.endsWith(' ') && prompt.includes('@');
    if (this.#echoedCommand.withheld) return prompt.trim() === this.#lastPrompt || isNew ? 0 : text.length;
    return isEcho || isAlike || isNew || (this.#lastPrompt !== '' && text.length > prompt.length) ? 0 : text.length;
  }

  /** "# " also starts a comment, so it counts as a prompt only before a command that is known. */
  #handleRootPrompt(command: string): void {
    if (this.#echoedCommand.withheld || this.#lastPrompt !== '' || !/^[a-z]/.test(command)) return;
    const next = this.#startCommand(command);
    if (next.withheld || next.readers.length > 0 || /^(?:cat|ls|cd|echo|systemctl) /.test(command))
      this.#echoedCommand = next;
  }

  #setEchoedCommand(command: string): void {
    this.#echoedCommand = this.#startCommand(command);
    this.#isContinued = /(?:[\\|]|&&)$/.test(command);
  }

  #startCommand(command: string): TrackedCommand {
    this.#revision++;
    const withheld = this.#withheldCommands.some((words) => matchesCommandWords(command, words));
    return { command, readers: command ? selectOutputReaders(command) : [], withheld, isPlaceholderWritten: false };
  }
}

function withholdLine(line: ScannedLine, trackedCommand: TrackedCommand): void {
  if (!/[^\s*]/.test(line.text)) return;
  line.markSpan(0, line.text.length, WITHHELD_CATEGORY, { value: trackedCommand.command, guessed: true });
  line.isDropped = trackedCommand.isPlaceholderWritten;
  trackedCommand.isPlaceholderWritten = true;
}
