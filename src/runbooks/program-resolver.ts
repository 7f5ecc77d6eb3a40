// What a command runs when its program is a variable, an alias, a function or a script.
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { LOCAL_FILES } from '../config/file-reader.ts';
import type { CommandEnvironment } from '../destinations/environment.ts';
import { findOnPath, readShellScript } from '../destinations/scripts.ts';
import { findProgramIndex, findScriptIndex, getProgramName, isKnownProgram } from './inner-shells.ts';
import { ALL_MARKERS_PATTERN, type LexedCommand, type LexedWord, lexScript } from './lexer.ts';

export interface ResolvedCommand {
  /** With variables, aliases and forwarding wrappers replaced by what they run. */
  words: readonly LexedWord[];
  /** A program that is not in the tables. Without `source`, nothing is known of how it treats `args`. */
  callee?: { program: LexedWord; args: readonly LexedWord[]; source?: string; isUnreadableFile?: boolean };
}

/** Bounds the expansion of definitions that refer to each other. */
const MAX_EXPANSION_COUNT = 8;
const MAX_INSPECTED_BYTES = 64 << 10;
const FUNCTION_HEADER_PATTERN = /\bfunction\s+([\w.:-]+)(?:\s*\(\s*\))?|(?<![\w.:$-])([\w.:-]+)\s*\(\s*\)/g;
/** A body with no group or nested function in it. */
const FUNCTION_BODY_PATTERN = /\s*\{\s((?:(?!\{\s).)*?)[;\n]\s*\}/sy;
/** A program in another language that mentions one of these may build a command line from its arguments. */
const SHELL_CALL_PATTERN = /\b(ssh\w*|paramiko|fabric|system|popen|shell\w*|exec\w*|getoutput|qx)\b|`/i;

const listCommands = (text: string) =>
  lexScript(text.replace(ALL_MARKERS_PATTERN, 'x')).commands.filter(({ words }) => words.length > 0);

/** The words before `"$@"`, if `source` is one command that ends with it and uses no other argument. */
function getForwardingPrefix(source: string): LexedWord[] | undefined {
  const commands = listCommands(source).filter(
    ({ words }) => !/^set -[a-z]+( pipefail)?$/.test(words.map(({ text }) => text).join(' ')),
  );
  const { words = [], inputs = [] } = commands[0] ?? {};
  const isForwarding =
    commands.length === 1 && inputs.length === 0 && words.at(-1)?.text === '$@' && /\s"\$@"/.test(source);
  return isForwarding && source.match(/\$\{?[\d@*]/g)?.length === 1 ? words.slice(0, -1) : undefined;
}

/** Whether the file at `path` is compiled, or is a script in another language that starts no shell. */
function isDirectProgram(path: string): boolean {
  const buffer = Buffer.alloc(MAX_INSPECTED_BYTES);
  const descriptor = openSync(path, 'r');
  try {
    const head = buffer.toString('latin1', 0, readSync(descriptor, buffer));
    if (!head.startsWith('#!')) return head.includes('\0');
    return head.length < MAX_INSPECTED_BYTES && !SHELL_CALL_PATTERN.test(head);
  } finally {
    closeSync(descriptor);
  }
}

/** Resolves the programs of one script, by its own definitions and those of the shell that runs it. */
export class ProgramResolver {
  /** Undefined for a name that is defined twice, or whose definition cannot be read. */
  readonly #variables = new Map<string, string | undefined>();
  readonly #functions = new Map<string, string | undefined>();
  readonly #environment: CommandEnvironment | undefined;
  readonly #changesDirectory: boolean;

  /** Without an `environment`, only what `script` itself defines is resolved. */
  constructor(script: string, commands: readonly LexedCommand[], environment: CommandEnvironment | undefined) {
    this.#environment = environment;
    const words = commands.flatMap((command) => command.words);
    this.#changesDirectory = words.some(({ text }) => /^(cd|pushd)$/.test(text));
    for (const { text } of words) {
      const [, name, operator, value = ''] = /^([A-Za-z_]\w*)(\+?=)(.*)$/s.exec(text) ?? [];
      // Quotes and operators in a variable's value are literal text, unlike those that the lexer reads.
      const isReadable = operator === '=' && !/['"\\;&|<>()`]|\$_/.test(value);
      if (name) this.#variables.set(name, isReadable && !this.#variables.has(name) ? value : undefined);
    }
    for (const { 0: header, 1: keywordName, 2: plainName = '', index } of script.matchAll(FUNCTION_HEADER_PATTERN)) {
      const name = keywordName ?? plainName;
      FUNCTION_BODY_PATTERN.lastIndex = index + header.length;
      this.#functions.set(name, this.#functions.has(name) ? undefined : FUNCTION_BODY_PATTERN.exec(script)?.[1]);
    }
  }

  /** The path of the file that the shell would run, if this process can read it. */
  #findFile(text: string, isScriptOperand: boolean): string | undefined {
    const { files, cwd, home, variables } = this.#environment ?? {};
    if (files !== LOCAL_FILES || cwd === undefined) return undefined;
    const path = home ? text.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => home) : text;
    if (!isScriptOperand && !path.includes('/')) return findOnPath(path, variables?.get('PATH') ?? '', cwd);
    return path.startsWith('/') || !this.#changesDirectory ? resolve(cwd, path) : undefined;
  }

  /** What the word at the position of the program stands for. Undefined if it passes its arguments on unchanged. */
  #lookUpProgram(
    word: LexedWord,
    isScriptOperand: boolean,
    expandedNames: ReadonlySet<string>,
  ): { prefix?: string; source?: string; isUnreadableFile?: boolean } | undefined {
    const { text } = word;
    const name = getProgramName(word);
    if (name.includes('$') && !isKnownProgram(name)) {
      const variable = /^\$\{?(\w+)\}?$/.exec(text)?.[1];
      return { prefix: variable && this.#variables.get(variable) };
    }
    if (!expandedNames.has(text)) {
      if (this.#functions.has(text)) return { source: this.#functions.get(text) };
      const alias = this.#environment?.aliases?.get(text);
      if (alias !== undefined) return { prefix: alias };
    }
    if (!this.#environment) return undefined;
    // Directory jumpers and version managers wrap cd.
    if (this.#environment.functions?.has(text) && text !== 'cd') return {};
    const path = this.#findFile(text, isScriptOperand);
    const source = path && readShellScript(path);
    if (!isScriptOperand && isKnownProgram(name) && !/^[.~$]./.test(text)) {
      // A script under a known name is a shim for that program, unless it runs it on another host.
      return source && !/ssh|scp|rsync/.test(name) && /^[^#\n]*\bssh\s/m.test(source) ? { source } : undefined;
    }
    if (source) return { source };
    try {
      if (path && statSync(path).isFile()) return isDirectProgram(path) ? undefined : {};
    } catch {
      // The file does not exist yet, or is executable without being readable.
    }
    return isKnownProgram(name) ? undefined : { isUnreadableFile: true };
  }

  resolveCommand(commandWords: readonly LexedWord[]): ResolvedCommand {
    let words = commandWords;
    const expandedNames = new Set<string>();
    for (let count = 0; ; count++) {
      const programIndex = findProgramIndex(words);
      const scriptIndex = findScriptIndex(words, programIndex);
      const index = scriptIndex ?? programIndex;
      const [word, args] = [words[index], words.slice(index + 1)];
      const definition = word && this.#lookUpProgram(word, scriptIndex !== undefined, expandedNames);
      if (!definition) return { words };
      const { prefix, source, isUnreadableFile } = definition;
      const prefixCommands = prefix === undefined ? undefined : listCommands(prefix);
      const replacement = prefixCommands ? (prefixCommands.at(-1)?.words ?? []) : source && getForwardingPrefix(source);
      if (!replacement || count >= MAX_EXPANSION_COUNT)
        return { words, callee: { program: word, args, source, isUnreadableFile } };
      expandedNames.add(word.text);
      words = [...words.slice(0, programIndex), ...replacement, ...args];
    }
  }
}
