// The one place where text becomes Redacted. Each line goes through three steps:
//   scan     rule tables (rules/) mark credentials, from the line, its neighbours and the command that printed it
//   learn    what they marked joins the session's seen secrets
//   replace  seen secrets and the profile's own categories are marked too, and each mark becomes a placeholder
// Nothing here catches an error: if a step fails, the caller gets no text.
import { castToRedacted, type Redacted } from './brand.ts';
import { WITHHELD_CATEGORY } from './categories.ts';
import { CommandTracker } from './command-tracker.ts';
import { EnteredSecrets } from './entered-secrets.ts';
import { isDistinctive, isWordInSentence, KnownSecretIndex, MAX_LEARNED_SECRETS } from './known-secrets.ts';
import { isSecretValue } from './labelled-values.ts';
import { type RedactionSpan, type ScannedLine, splitLines, stripSgrSequences } from './line.ts';
import { LineBuffer } from './line-buffer.ts';
import { PlaceholderMap } from './placeholder.ts';
import { CREDENTIALS_ONLY_POLICY, type RedactionPolicy, shouldRedact } from './policy.ts';
import { createCandidateLineFinder } from './prefilter.ts';
import { StreamPrescanner } from './prescanner.ts';
import { CredentialScanner } from './scanner.ts';
import { markSecretArguments } from './secret-arguments.ts';
import { getSecretLabel } from './secret-names.ts';
import { scanInWindows } from './sliding-window.ts';
import { findProfileSpans, mapSpansToSource, mergeSpans } from './spans.ts';
import { createKnownHostsRule, STRUCTURAL_RULES, type StructuralRule } from './structural.ts';
import { scanWithExpandedTabs } from './tab-aligned.ts';
import { type IncrementalTask, runSync, runTimeSliced } from './time-slicing.ts';

/** How many items were removed, by category. */
export type RedactionCounts = Partial<Record<string, number>>;

export interface TextOrigin {
  /** The command that printed the text. */
  command?: string;
  /** The text is a command line or a message that someone wrote, so a high-entropy word in it counts as a secret. */
  isInput?: boolean;
}

export interface RedactionResult {
  text: Redacted;
  counts: RedactionCounts;
}

export interface RedactionStream {
  /** Learns the secrets in input that `write` will be given later, so that they are masked in the lines before them. */
  prescan(chunk: string): void;
  endPrescan(): void;
  /** Returns the lines that are complete and settled. How the input is cut into chunks makes no difference. */
  write(chunk: string): Redacted;
  end(): Redacted;
  readonly counts: RedactionCounts;
}

/** One per session. Its placeholders and the secrets that it has seen live only in memory. */
export class Redactor {
  readonly #placeholders = new PlaceholderMap();
  readonly #knownSecrets: KnownSecretIndex;
  readonly #enteredSecrets = new EnteredSecrets();
  readonly #knownHosts = new Set<string>();
  #structuralRules = STRUCTURAL_RULES;

  /** `maxSeenSecrets` is how many of the secrets found in text are looked for again. */
  constructor(maxSeenSecrets = MAX_LEARNED_SECRETS) {
    this.#knownSecrets = new KnownSecretIndex(maxSeenSecrets);
  }

  redactText(text: string, policy: RedactionPolicy, origin: TextOrigin = {}): RedactionResult {
    return runSync(this.#redactIncrementally(text, policy, origin));
  }

  /** The same as `redactText`, but lets the event loop run every millisecond or so, within a long line too. */
  redactTimeSliced(text: string, policy: RedactionPolicy, origin: TextOrigin = {}): Promise<RedactionResult> {
    return runTimeSliced(this.#redactIncrementally(text, policy, origin));
  }

  /** For input of any length. A secret is masked from the line on which it is first recognised, or has been prescanned. */
  createStream(policy: RedactionPolicy, origin: TextOrigin = {}): RedactionStream {
    const scanner = new CredentialScanner(new CommandTracker(policy.withheldCommands, origin.command));
    const buffer = new LineBuffer();
    const counts = createCounts();
    const structural = this.#selectStructuralRules(policy);
    const hasOwnRules = structural.length + policy.customRules.length > 0;
    const learn = (line: ScannedLine) => runSync(this.#learnSecrets(line, policy));
    const prescanner = new StreamPrescanner(policy, origin.command, learn);
    const finish = (lines: ScannedLine[]) => {
      let output = '';
      for (const line of lines) if (hasOwnRules || line.spans.length > 0) learn(line);
      for (const line of lines) output += runSync(this.#replaceSpans(line, policy, structural, counts));
      return output;
    };
    const pass = (lines: string) => {
      if (!lines) return '';
      const text = stripSgrSequences(lines);
      const quietUntil = createCandidateLineFinder(text, this.#knownSecrets, prescanner.takeActiveOffsets(text));
      let output = '';
      for (let from = 0; from < text.length; ) {
        const start = scanner.isIdle && !hasOwnRules ? quietUntil(from) : from;
        output += text.slice(from, start);
        from = text.indexOf('\n', start) + 1 || text.length;
        for (const line of splitLines(text.slice(start, from))) output += finish(runSync(scanner.scanLine(line)));
      }
      return output;
    };
    return {
      counts,
      prescan: (chunk) => prescanner.appendChunk(chunk),
      endPrescan: () => prescanner.end(),
      write: (chunk) => castToRedacted(pass(buffer.appendChunk(chunk))),
      end: () => castToRedacted(pass(buffer.flush()) + finish(scanner.flush())),
    };
  }

  /** Masks `secret` wherever it appears from now on: bare, in base64 or URL-encoded. */
  registerSecret(secret: string): void {
    for (const line of splitLines(secret)) this.#knownSecrets.addPermanentSecret(line.text.trim(), 'password');
  }

  /** The same for a secret that the user typed, which is also masked at any length and under any shell quoting. */
  registerEnteredSecret(secret: string): void {
    this.registerSecret(secret);
    this.#enteredSecrets.addSecret(secret);
  }

  /** Remembers the values of secret-named variables, and the credentials inside others, such as a proxy's URL. */
  registerEnvironment(env: Readonly<Record<string, string | undefined>>): void {
    for (const [name, value = ''] of Object.entries(env)) {
      const label = getSecretLabel(name);
      if (label && isSecretValue(name, label, value) && isDistinctive(value)) this.registerSecret(value);
      else if (value.includes('@')) this.redactText(value, CREDENTIALS_ONLY_POLICY);
    }
  }

  /** A name such as web-01, which nothing in the text shows to be a host's. */
  registerHost(name: string): void {
    if (name.length < 2 || this.#knownHosts.has(name)) return;
    this.#knownHosts.add(name).add(/^[a-z][^.]+/i.exec(name)?.[0] ?? name);
    this.#structuralRules = [...STRUCTURAL_RULES, createKnownHostsRule(this.#knownHosts)];
  }

  /** While this stays the same, redacting the same text again gives the same result. */
  get secretsVersion(): number {
    return this.#knownSecrets.addedCount + this.#enteredSecrets.addedCount + this.#knownHosts.size;
  }

  /** Puts real values back. A proposal with anything `blocked` (a credential, unknown or mangled) must not run. */
  restorePlaceholders(text: string): { text: string; blocked: string[] } {
    return this.#placeholders.restorePlaceholders(text);
  }

  /** All lines are scanned before any is replaced, so a secret is masked even above the line that gives it away. */
  *#redactIncrementally(text: string, policy: RedactionPolicy, origin: TextOrigin): IncrementalTask<RedactionResult> {
    const createScanner = () => new CredentialScanner(new CommandTracker(policy.withheldCommands, origin.command));
    const scanner = createScanner();
    const lines: ScannedLine[] = [];
    for (const line of splitLines(text)) {
      lines.push(line);
      if (origin.isInput) markSecretArguments(line, 0);
      for (const settled of yield* scanner.scanLine(line)) yield* this.#learnSecrets(settled, policy);
      yield;
    }
    for (const settled of scanner.flush()) yield* this.#learnSecrets(settled, policy);
    if (text.includes('\t'))
      for (const line of yield* scanWithExpandedTabs(lines, createScanner())) yield* this.#learnSecrets(line, policy);
    const [counts, structural] = [createCounts(), this.#selectStructuralRules(policy)];
    let output = '';
    for (const line of lines) {
      output += yield* this.#replaceSpans(line, policy, structural, counts);
      yield;
    }
    return { text: castToRedacted(output), counts: { ...counts } };
  }

  *#learnSecrets(line: ScannedLine, policy: RedactionPolicy): IncrementalTask {
    for (const { category, credential, findMatches } of policy.customRules) {
      if (credential)
        yield* scanInWindows(line, (window) =>
          findMatches(window.text, (start, end) => window.markSpan(start, end, category)),
        );
    }
    for (const { start, end, category, guessed } of line.spans) {
      if (!guessed && !isWordInSentence(line.text, start, end))
        this.#knownSecrets.learnSecret(line.text.slice(start, end), category);
      yield;
    }
  }

  *#replaceSpans(
    line: ScannedLine,
    policy: RedactionPolicy,
    structural: readonly StructuralRule[],
    counts: RedactionCounts,
  ): IncrementalTask<string> {
    this.#enteredSecrets.markSecrets(line);
    yield* this.#knownSecrets.markSecrets(line);
    if (line.spans.length + structural.length + policy.customRules.length === 0) return line.source + line.ending;
    const isEnabledSpan = ({ category, start, end }: RedactionSpan) =>
      category === WITHHELD_CATEGORY || shouldRedact(policy, category, line.text.slice(start, end));
    const secrets = mergeSpans(line.spans.filter(isEnabledSpan));
    if (line.isDropped && secrets.length > 0) return '';
    const others = yield* findProfileSpans(line, secrets, policy, structural);
    let [output, from] = ['', 0];
    for (const { start, end, category, value, restorable = false } of mapSpansToSource(line, [...secrets, ...others])) {
      output += line.source.slice(from, start);
      output += this.#placeholders.getPlaceholder(value ?? line.source.slice(start, end), category, restorable);
      counts[category] = (counts[category] ?? 0) + 1;
      from = end;
      yield;
    }
    return output + line.source.slice(from) + line.ending;
  }

  #selectStructuralRules(policy: RedactionPolicy): readonly StructuralRule[] {
    return this.#structuralRules.filter(({ category }) => policy.categories.has(category));
  }
}

/** With no prototype, since a profile may name a category "constructor". */
const createCounts = (): RedactionCounts => Object.create(null);
