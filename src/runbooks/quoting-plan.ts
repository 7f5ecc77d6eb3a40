// For each parameter of a command: the quotes that it stands in at every level of shell, and the values that it accepts.
import { type CommandEnvironment, UNKNOWN_ENVIRONMENT } from '../destinations/environment.ts';
import {
  createPlainValueRestriction,
  evaluateCommand,
  isInputReparsed,
  type ParameterRestriction,
} from './inner-shells.ts';
import {
  ALL_MARKERS_PATTERN,
  createMarker,
  type LexedCommand,
  type LexedWord,
  lexScript,
  listMarkers,
  type QuotingContext,
} from './lexer.ts';
import { ProgramResolver, type ResolvedCommand } from './program-resolver.ts';

export interface QuotingPlan {
  /** From the user's shell to the innermost one. */
  layers: QuotingContext[];
  restrictions: ParameterRestriction[];
}

/** Each level multiplies the length of a quoted value. */
const MAX_SHELL_DEPTH = 3;
/** Bounds the search for inner shells among the words of one command. */
const MAX_WORD_COUNT = 500;
/** Bounds the functions and scripts that are read for one command, however they call each other. */
const MAX_CALLEE_COUNT = 16;
const ARGUMENT_REFERENCE_PATTERN = /\$(?:[1-9@*]|OPTARG\b|\{(?:[1-9@*]|OPTARG)[^}]*\})/g;
/** Parsed again, such a value is still at most one word, and runs nothing. */
const SINGLE_WORD_PATTERN = /^(?![#~])[^\s;&|<>()$`*?[{\\]+$/;
const UNQUOTABLE_MESSAGE = 'It cannot be quoted where it stands';

const joinWords = (words: readonly LexedWord[]) => words.map(({ text }) => text).join(' ');

/** Whether a shell runs the standard input of a command with these words. */
function isInputExecuted(words: readonly LexedWord[], depth = 0): boolean {
  const { input, scripts } = evaluateCommand(words.slice(0, MAX_WORD_COUNT));
  if (input !== 'forwarded' || depth > MAX_SHELL_DEPTH) return input !== undefined;
  const commands = scripts.flatMap((script) => lexScript(joinWords(script)).commands);
  return commands.some((command) => !command.upstream && isInputExecuted(command.words, depth + 1));
}

class QuotingPlanner {
  readonly plans = new Map<number, QuotingPlan>();
  /** The pipeline stages whose parameters are restricted already. */
  readonly #pipedStages = new Set<LexedCommand>();
  /** The words that set each variable, until they are restricted. */
  readonly #assignments = new Map<string, LexedWord[]>();

  readonly #environment: CommandEnvironment | undefined;
  /** By source, shared with the planners of callees. An entry is false while its source is being planned. */
  readonly #calleeResults: Map<string, boolean>;
  /** A parameter stands in the name of a program. */
  #runsParameter = false;

  constructor(environment: CommandEnvironment | undefined, calleeResults = new Map<string, boolean>()) {
    this.#environment = environment;
    this.#calleeResults = calleeResults;
  }

  /** Whether the function or script `source` uses each of its arguments only as one word. */
  #preservesArguments(source: string, environment: CommandEnvironment | undefined): boolean {
    const known = this.#calleeResults.get(source);
    if (known !== undefined || this.#calleeResults.size >= MAX_CALLEE_COUNT) return known ?? false;
    this.#calleeResults.set(source, false);
    let count = 0;
    const script = source
      .replace(ALL_MARKERS_PATTERN, 'x')
      .replace(/\bfor\s+(\w+)(?=\s*[;\n]|\s+do\b)/g, (_, name) => `for ${name} in "$@"`)
      // The suffix keeps a reference that is a whole inner script from being taken for a <command> parameter.
      .replace(ARGUMENT_REFERENCE_PATTERN, () => `${createMarker(count++)}x`);
    const planner = new QuotingPlanner(environment && { ...environment, aliases: undefined }, this.#calleeResults);
    planner.planScript(script, 0);
    const isSafe =
      !planner.#runsParameter &&
      [...planner.plans].every(([index, { layers, restrictions }]) => {
        // In single quotes it is the argument of an inner shell, or a field of awk.
        if (layers[0] === 'single') return layers.at(-1) !== 'bare';
        const isUnsplit =
          layers[0] === 'double' || new RegExp(`(^|[\\s;])(\\w+=|case )${createMarker(index)}`).test(script);
        return isUnsplit && layers.length === 1 && restrictions.every(({ allows }) => allows('a b'));
      });
    this.#calleeResults.set(source, isSafe);
    return isSafe;
  }

  #restrictCallee({ callee }: ResolvedCommand, depth: number): void {
    this.#runsParameter ||= listMarkers(callee?.program.text ?? '').length > 0;
    if (
      !callee?.args.some(
        ({ text, substituted, variables }) => listMarkers(text).length + substituted.length + variables.length > 0,
      )
    )
      return;
    const { program, args, source, isUnreadableFile } = callee;
    if (source !== undefined && this.#preservesArguments(source, this.#getEnvironment(depth))) return;
    const cause = `${program.text.replace(ALL_MARKERS_PATTERN, '…')} may split its arguments or pass them to a shell`;
    const restriction = isUnreadableFile
      ? {
          allows: (value: string) => SINGLE_WORD_PATTERN.test(value),
          message: `${cause} and cannot be read from here, so the value may hold no space or shell operator`,
          exemptsSecrets: true,
        }
      : createPlainValueRestriction(args, cause);
    const assignments = args.flatMap(({ variables }) =>
      variables.flatMap((variable) => this.#assignments.get(variable.name) ?? []),
    );
    this.#applyRestriction({ ...restriction, words: [...args, ...assignments] });
  }

  /** An inner shell may be on another host. */
  #getEnvironment(depth: number): CommandEnvironment | undefined {
    return this.#environment && depth > 0 ? UNKNOWN_ENVIRONMENT : this.#environment;
  }

  #applyRestriction(restriction: ParameterRestriction): void {
    for (const { text, substituted } of restriction.words)
      for (const index of [...listMarkers(text), ...substituted]) this.plans.get(index)?.restrictions.push(restriction);
  }

  /** Restricts the parameters that reach `words` through a variable. */
  #restrictVariables(words: readonly LexedWord[], cause: string, unquotedOnly = false): void {
    for (const { name, isQuoted } of words.flatMap(({ variables }) => variables))
      if (!(unquotedOnly && isQuoted))
        this.#applyRestriction(createPlainValueRestriction(this.#assignments.get(name)?.splice(0) ?? [], cause));
  }

  #recordAssignments(words: readonly LexedWord[]): void {
    const record = (name: string, values: LexedWord[]) =>
      this.#assignments.set(name, [
        ...new Set([
          ...(this.#assignments.get(name) ?? []),
          ...values,
          ...values.flatMap(({ variables }) => variables.flatMap((source) => this.#assignments.get(source.name) ?? [])),
        ]),
      ]);
    const [keyword, variable, ...values] = words.filter(({ text }) => !text.startsWith('-'));
    if (variable && /^(?:for|set)$/.test(keyword?.text ?? '')) record(variable.text, values);
    for (const word of words) {
      const name = /^([A-Za-z_]\w*)=/.exec(word.text)?.[1];
      if (name) record(name, [word]);
    }
  }

  #planInnerScript(words: readonly LexedWord[], depth: number): void {
    const script = joinWords(words);
    const cause = 'It reaches another shell through a variable or a command substitution';
    this.#restrictVariables(words, cause);
    this.#applyRestriction(
      createPlainValueRestriction(
        words.map((word) => ({ ...word, text: '' })),
        cause,
      ),
    );
    // In `ssh HOST <command>`, the value is the script, and not a word of it.
    if (listMarkers(script).length === 1 && script.replace(ALL_MARKERS_PATTERN, '').trim() === '') return;
    if (depth < MAX_SHELL_DEPTH) this.planScript(script, depth + 1);
    else
      this.#applyRestriction(
        createPlainValueRestriction(words, `It passes through more than ${MAX_SHELL_DEPTH} inner shells`),
      );
  }

  #planCommand({ words: allWords, inputs, upstream }: LexedCommand, resolver: ProgramResolver, depth: number): void {
    const resolved = resolver.resolveCommand(allWords.slice(0, MAX_WORD_COUNT));
    const { words } = resolved;
    const { scripts, restrictions } = evaluateCommand(words);
    this.#applyRestriction(
      createPlainValueRestriction(allWords.slice(MAX_WORD_COUNT), `Its command has more than ${MAX_WORD_COUNT} words`),
    );
    this.#recordAssignments(allWords);
    const operands = allWords.filter(({ text }) => !/^\w+=/.test(text));
    this.#restrictVariables(operands, 'It is assigned to a variable that is expanded without quotes', true);
    for (const restriction of restrictions) this.#applyRestriction(restriction);
    this.#restrictCallee(resolved, depth);
    for (const script of scripts) this.#planInnerScript(script, depth);
    const isShellInput = (inputs.length > 0 || upstream !== undefined) && isInputExecuted(words);
    for (const input of inputs) {
      if (isShellInput) this.#planInnerScript([input], depth);
      else if (input.text.endsWith('\n') || isInputReparsed(words))
        this.#applyRestriction(createPlainValueRestriction([input], UNQUOTABLE_MESSAGE));
    }
    if (!isShellInput && !isInputReparsed(words)) return;
    // A search pattern or a file name selects what is piped; only these programs print their own arguments.
    for (let stage = upstream; stage && !this.#pipedStages.has(stage); stage = stage.upstream) {
      this.#pipedStages.add(stage);
      const prints = stage.words.some(({ text }) => /^(?:echo|printf|yes|sed|awk)$/.test(text));
      const cause = 'It is piped to a program that parses it again';
      this.#applyRestriction(createPlainValueRestriction([...(prints ? stage.words : []), ...stage.inputs], cause));
    }
  }

  planScript(script: string, depth: number): void {
    const { commands, occurrences } = lexScript(script);
    for (const { index, quoting } of occurrences) {
      if (depth === 0) this.plans.set(index, { layers: [], restrictions: [] });
      const plan = this.plans.get(index);
      plan?.layers.push(quoting);
      if (quoting === 'opaque') plan?.restrictions.push(createPlainValueRestriction([], UNQUOTABLE_MESSAGE));
    }
    const lexed = new Set(occurrences.map(({ index }) => index));
    for (const index of listMarkers(script))
      if (!lexed.has(index))
        this.plans.get(index)?.restrictions.push(createPlainValueRestriction([], UNQUOTABLE_MESSAGE));
    const resolver = new ProgramResolver(script, commands, this.#getEnvironment(depth));
    for (const command of commands) this.#planCommand(command, resolver, depth);
  }
}

/** By marker index. A marker that has no plan is in a comment or is escaped, and is not a parameter. */
export function planQuoting(markedCommand: string, environment?: CommandEnvironment): ReadonlyMap<number, QuotingPlan> {
  const planner = new QuotingPlanner(environment);
  planner.planScript(markedCommand, 0);
  return planner.plans;
}
