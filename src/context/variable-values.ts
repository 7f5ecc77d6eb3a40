const MAX_TRACKED_VARIABLES = 500;
/** Shells and tabs can each give one name another value. */
const MAX_VALUES_PER_VARIABLE = 4;
const MAX_VALUE_LENGTH = 1000;
const ASSIGNMENT_PATTERN =
  /(?:(?<![^\s;&(])(\w+)=|\bset(?: +-\w+)* +(\w+) +)((?:\$\([^()]*\)|"[^"]*"|'[^']*'|[^\s;&|'"])+)/g;
const VARIABLE_PATTERN = /\$\{(\w+)\}|\$(\w+)/g;
const EXPANSION_PATTERN = /\$\([^()]*\)|`[^`]*`|\$\{[^{}]*\}|\$\w+/g;

/** Replaces each variable and command substitution by `*`, and removes double quotes, so that its word is a glob. */
export const convertExpansionsToWildcards = (text: string): string =>
  text.replace(EXPANSION_PATTERN, '*').replaceAll('"', '');

/** The values that commands assigned to shell variables. No hook reports them, and they may be file names. */
export class VariableValueTracker {
  readonly #valuesByName = new Map<string, string[]>();

  recordAssignments(command: string): void {
    for (const [, shName, fishName, source = ''] of command.matchAll(ASSIGNMENT_PATTERN)) {
      const name = shName ?? fishName ?? '';
      const value = this.#expandVariables(source.replace(/["']/g, ''), 0).slice(0, MAX_VALUE_LENGTH);
      const values = new Set([value, ...(this.#valuesByName.get(name) ?? [])]);
      this.#valuesByName.delete(name);
      this.#valuesByName.set(name, [...values].slice(0, MAX_VALUES_PER_VARIABLE));
    }
    for (const name of [...this.#valuesByName.keys()].slice(0, -MAX_TRACKED_VARIABLES)) this.#valuesByName.delete(name);
  }

  #expandVariables(text: string, valueIndex: number): string {
    return text.replace(VARIABLE_PATTERN, (reference, bracedName, name) => {
      const values = this.#valuesByName.get(bracedName ?? name);
      return values?.[valueIndex] ?? values?.[0] ?? reference;
    });
  }

  /** Returns `text` with each of the recorded values of its variables. */
  listExpansions(text: string): string[] {
    return [
      ...new Set(Array.from({ length: MAX_VALUES_PER_VARIABLE }, (_, index) => this.#expandVariables(text, index))),
    ];
  }
}
