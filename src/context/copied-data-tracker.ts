import { statSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { basename, resolve } from 'node:path';
import { LOCAL_FILES } from '../config/file-reader.ts';
import { matchesPattern } from '../config/patterns.ts';
import { type CommandDestinations, mergeDestinations } from '../destinations/destinations.ts';
import type { CommandBlock } from '../session/shell-integration/command-block.ts';
import type { SessionTarget } from '../session/target.ts';
import { convertExpansionsToWildcards, VariableValueTracker } from './variable-values.ts';

const MAX_TRACKED_COPIES = 500;
const MAX_INSPECTED_PATHS = 200;
/** A command has been running for a moment when its start is reported, and file times are coarse. */
const CLOCK_MARGIN_MS = 250;
const ASSIGNED_VARIABLE_PATTERN =
  /\b(\w+)="?(?:\$\(|`)|\bset(?: +-\w+)* +(\w+) +\$?\(|\b(?:read|mapfile|readarray)(?: +-\w+)* +(\w+)/g;
const COMPRESSION_SUFFIX_PATTERN = /(\.(gz|bz2|xz|zst|lz4|zip|gpg|age))+$/;
/** Programs that create files whose names the command does not give. */
const UNNAMED_OUTPUT_PATTERN =
  /(^|[\s/|;&(])(g?tar|bsdtar|unzip|cpio|7za?|c?split|scp|rsync|sftp|wget|cp|pg_basebackup|mongodump)\s|\s-\w*O\b/;
/** The word that names the file of a redirection, of `tee` or of an output option. */
const OUTPUT_WORD_PATTERN =
  /(?:>\|?\s*|\btee\s+(?:-\w+\s+)*|\s-[oOf]\s*|\s--(?:output|file)[= ])((?:\$\([^()]*\)|`[^`]*`|"[^"]*"|[^\s;&|<>()"])+)/g;

interface WriteInterval {
  startedAt: number;
  endedAt: number;
  origin: CommandDestinations;
}

function getChangeTime(path: string): number | undefined {
  try {
    return statSync(path).ctimeMs;
  } catch {
    return undefined;
  }
}

/** Remembers the files and variables that commands filled from other hosts, so that their text keeps its policy. */
export class CopiedDataTracker {
  /** By a file's base name or by `$` and a variable's name, since a later command may spell a path in any way. */
  readonly #origins = new Map<string, CommandDestinations>();
  /** On this machine, a file that last changed during one of these commands is taken to be its output. */
  readonly #writeIntervals = new Map<CommandBlock, WriteInterval>();
  readonly #variables = new VariableValueTracker();

  /** `destinations` are those of the command of `block`, including what it read of earlier copies. */
  recordBlock(block: CommandBlock, destinations: CommandDestinations): void {
    const { command = '', startedAt, target } = block;
    const { writtenPaths, ...rest } = destinations;
    this.#variables.recordAssignments(command);
    if (rest.hosts.length + rest.contexts.length + rest.equivalentContexts.length + rest.unresolved.length === 0)
      return;
    const origin = { ...rest, forwardedPorts: [], writtenPaths: [] };
    const variables = [...command.matchAll(ASSIGNED_VARIABLE_PATTERN)].map(
      (match) => `$${match.slice(1).find(Boolean)}`,
    );
    const isLocal = target?.host === hostname();
    const dynamicWords = Array.from(command.matchAll(OUTPUT_WORD_PATTERN), ([, word = '']) => word).filter((word) =>
      /[$`]/.test(word),
    );
    // On this machine the change time identifies such a file. Elsewhere, every file that its name could be counts.
    const dynamicPaths = dynamicWords
      .flatMap((word) => this.#variables.listExpansions(word).map(convertExpansionsToWildcards))
      .filter((path) => !isLocal && /\w/.test(basename(path)));
    for (const name of [
      ...dynamicWords.flatMap((word) => word.replace(/["{}]/g, '').match(/\$\w+$/) ?? []),
      ...[...writtenPaths, ...dynamicPaths].map((path) => basename(path).replace(COMPRESSION_SUFFIX_PATTERN, '')),
      ...variables,
    ]) {
      this.#origins.set(name, mergeDestinations(this.#origins.get(name) ?? origin, origin));
    }
    if (isLocal && (dynamicWords.length > 0 || UNNAMED_OUTPUT_PATTERN.test(command))) {
      this.#writeIntervals.set(block, { startedAt, endedAt: block.endMarker ? Date.now() : Infinity, origin });
    }
    for (const copies of [this.#origins, this.#writeIntervals] as Map<unknown, unknown>[]) {
      for (const key of [...copies.keys()].slice(0, -MAX_TRACKED_COPIES)) copies.delete(key);
    }
  }

  /** Returns the origins of the copies that `command` names at `target`, literally, by a variable or by a wildcard. */
  findOrigins(command: string, target: SessionTarget | undefined): CommandDestinations {
    // A path component that is only an expansion could name any file, and is left out.
    const expansions = this.#variables.listExpansions(command).map((text) => {
      const globs = convertExpansionsToWildcards(text);
      return /[$`]/.test(text) ? globs.replace(/(?<![^\s/=])\*+(?![^\s;|&/)])/g, '') : text;
    });
    return mergeDestinations(
      ...[...new Set([command, ...expansions])].map((text) => this.#findNamedOrigins(text, target)),
    );
  }

  #findNamedOrigins(command: string, target: SessionTarget | undefined): CommandDestinations {
    const words = command.replace(/\$\{/g, '$').match(/\$\w+|[^\s/'"<>|;&()=$]+/g) ?? [];
    const names = words.map((word) => word.replace(COMPRESSION_SUFFIX_PATTERN, ''));
    const unquotedWords = command.replace(/'[^']*'|"[^"]*"/g, '').split(/[\s/<>|;&()]+/);
    const patterns = unquotedWords
      .filter((word) => word.includes('*'))
      .map((word) => word.replace(COMPRESSION_SUFFIX_PATTERN, ''));
    const isNamed = (name: string) =>
      names.includes(name) ||
      (name.includes('*') && names.some((word) => matchesPattern(name, word))) ||
      (name[0] !== '$' && patterns.some((pattern) => matchesPattern(pattern, name)));
    const namedOrigins = [...this.#origins].flatMap(([name, origin]) => (isNamed(name) ? origin : []));
    return mergeDestinations(
      ...namedOrigins,
      ...(target?.host === hostname() ? this.#findByChangeTime(command, target) : []),
    );
  }

  #findByChangeTime(command: string, { directory }: SessionTarget): CommandDestinations[] {
    if (this.#writeIntervals.size === 0) return [];
    const words = [...command.matchAll(/'([^']*)'|"([^"]*)"|([^\s'"<>|;&()=]+)/g)].slice(0, MAX_INSPECTED_PATHS);
    const changeTimes = words
      .map((match) => resolve(directory, (match.slice(1).find(Boolean) ?? '').replace(/^~(?=\/)/, homedir)))
      .filter((path) => path !== directory || / -\w*r|\brg /i.test(command))
      .flatMap((pattern) => LOCAL_FILES.expandGlob(pattern) ?? [])
      .slice(0, MAX_INSPECTED_PATHS)
      .flatMap((path) => getChangeTime(path) ?? []);
    return [...this.#writeIntervals.values()].flatMap(({ startedAt, endedAt, origin }) =>
      changeTimes.some((time) => time >= startedAt - CLOCK_MARGIN_MS && time <= endedAt) ? origin : [],
    );
  }
}

/** All tabs share it, since they share file systems. */
export const copiedData = new CopiedDataTracker();
