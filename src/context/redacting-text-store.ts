import type { ResolvedPolicy } from '../config/policy-resolution.ts';
import type { PolicyScope } from '../config/policy-scope.ts';
import { findSubstitutedSecrets } from '../redact/command-edits.ts';
import { CREDENTIALS_ONLY_POLICY, getRedactionPolicy, type RedactionPolicy } from '../redact/policy.ts';
import type { Redacted } from '../redact/redacted.ts';
import { Redactor } from '../redact/redactor.ts';
import { type IncrementalTask, runTimeSliced } from '../redact/time-slicing.ts';
import { findEchoedCommands } from './echoed-commands.ts';
import { truncateOutput } from './excerpt.ts';
import {
  type MessageHandle,
  type OutputHandle,
  type PolicyLabel,
  type RedactedMessage,
  type RedactedOutput,
  sumRedactionCounts,
} from './handles.ts';
import { expandPasswordParts, listPasswordParts, listUnquotedParts, wasPasswordTyped } from './mistyped-password.ts';

export interface OutputSource {
  /** The scope in which it was printed, then any others that its command named. */
  policyLabels: readonly PolicyLabel[];
  text: Promise<string>;
  /** The command that printed it, or that would. It guides redaction even where it is not shown. */
  command: string | undefined;
  title: string | undefined;
}

interface RedactionCache {
  policy: RedactionPolicy;
  fullOutput: Promise<RedactedMessage>;
  /** The redactor's `secretsVersion` when `fullOutput` was started. */
  secretsVersion: number;
  excerpts: Map<number, Promise<Redacted>>;
}

/** More than any request takes of one output. */
const MAX_RETAINED_OUTPUT_LENGTH = 64_000;

/** A word in both letter cases, as a request identifier may be. */
const MIXED_CASE_WORD_PATTERN = /(?<![\w+/-])(?=[\w+/-]{0,99}?[a-z\d][A-Z])[\w+/-]{12,100}(?![\w+/-])/g;
const MAX_DISCLOSED_WORDS = 10_000;

type SendDestination = { local: boolean };

const listDataProfiles = (policies: readonly ResolvedPolicy[]) => [...new Set(policies.flatMap(({ data }) => data))];

/** What is removed from it for any destination. */
const getMinimumRedactionPolicy = ({ policyLabels }: OutputSource) =>
  getRedactionPolicy(listDataProfiles(policyLabels.map(({ policy }) => policy)), { local: true });

/**
 * The only source of text for providers and clients (rule 4). It stores the raw text of every handle, and a session's
 * placeholders.
 */
export class RedactingTextStore {
  readonly #redactorInstance = new Redactor();
  readonly #getSecrets: () => string[];
  #registeredSecretsKey = '';
  readonly #sources = new WeakMap<OutputHandle, OutputSource & { cache?: RedactionCache }>();
  readonly #messages = new WeakMap<MessageHandle, string>();
  readonly #resultCache = new WeakMap<
    object,
    { policy: RedactionPolicy; budget: number; secretsVersion: number; result: RedactedMessage }
  >();
  /** Resolves once every text taken in so far has been searched for secrets. */
  #pendingSecretScans: Promise<unknown> = Promise.resolve();
  /** Words of released output. A message that quotes one discloses nothing, so it does not make it a secret. */
  readonly #disclosedWords = new Set<string>();
  #previousCommand: string | undefined;
  /** Kept between outputs, because the text of an unidentified prompt is captured in parts. */
  #previousEchoedCommand: string | undefined;
  readonly #resolvePolicy: (scope: PolicyScope) => ResolvedPolicy;

  /** `getSecrets` returns the credentials that the connection has used so far. */
  constructor(resolvePolicy: (scope: PolicyScope) => ResolvedPolicy, getSecrets: () => string[]) {
    this.#resolvePolicy = resolvePolicy;
    this.#getSecrets = getSecrets;
    this.#redactorInstance.registerEnvironment(process.env);
  }

  get #redactor(): Redactor {
    const secrets = this.#getSecrets();
    if (secrets.join() !== this.#registeredSecretsKey)
      for (const secret of secrets) this.#redactorInstance.registerSecret(secret);
    this.#registeredSecretsKey = secrets.join();
    return this.#redactorInstance;
  }

  /** Masks this value wherever it appears from now on. */
  registerSecret(secret: string): void {
    this.#redactor.registerSecret(secret);
  }

  /** The same for a secret that the user typed: it is masked at any length and under any shell quoting. */
  registerTypedSecret(secret: string): void {
    this.#redactor.registerEnteredSecret(secret);
  }

  /** Remembers what the user typed in place of a secret, or of a parameter such as YOUR_PASSWORD, in `originalCommand`. */
  registerSubstitutedSecrets(originalCommand: string, command: string): void {
    for (const template of new Set([originalCommand, this.redactCredentials(originalCommand)])) {
      for (const secret of findSubstitutedSecrets(template, command)) {
        for (const part of [secret, ...listUnquotedParts(secret, command)])
          if (!originalCommand.includes(part)) this.registerTypedSecret(part);
      }
    }
  }

  registerHost(name: string): void {
    this.#redactor.registerHost(name);
  }

  #registerMistypedPassword(password: string): void {
    for (const secret of [password, ...listPasswordParts(password)]) this.registerTypedSecret(secret);
  }

  /** Remembers the secrets in a command that the user typed. Returns its first line if that was a password. */
  scanTypedCommand(command: string, status: OutputHandle['status']): string | undefined {
    // A quote in a password makes the shell read further lines, which then determine the status.
    const [firstLine = '', ...continuationLines] = command.trim().split('\n');
    const isPassword = wasPasswordTyped(firstLine, continuationLines.length > 0 ? 0 : status, this.#previousCommand);
    if (isPassword) this.#registerMistypedPassword(firstLine);
    // A password may be typed again after the first attempt.
    else if (status !== 'running') this.#previousCommand = command;
    this.redactCredentials(command);
    return isPassword ? firstLine : undefined;
  }

  /** Remembers the passwords typed at the prompts in `text`. Returns it with their quoted parts expanded for masking. */
  *#scanEchoedCommands(text: string): IncrementalTask<string> {
    let [expandedText, copiedLength] = ['', 0];
    for (const { command, status, outputStart, outputEnd } of findEchoedCommands(text)) {
      // Without an error from the shell, the line may be output that only resembles a prompt.
      if (status !== 0 && wasPasswordTyped(command, status, this.#previousEchoedCommand)) {
        this.#registerMistypedPassword(command);
        expandedText += text.slice(copiedLength, outputStart);
        expandedText += expandPasswordParts(text.slice(outputStart, outputEnd), command);
        copiedLength = outputEnd;
      } else this.#previousEchoedCommand = structuredClone(command);
      yield;
    }
    return expandedText + text.slice(copiedLength);
  }

  /** Makes each request wait for `search`. A failure is reported when its text is requested; nothing is sent then. */
  #trackSecretScan(search: Promise<unknown>): void {
    this.#pendingSecretScans = Promise.allSettled([this.#pendingSecretScans, search]).then(() => {});
  }

  /** Redacts it at once, so that its secrets are known wherever they appear again, sent or not. */
  storeOutput(handle: OutputHandle, input: OutputSource): OutputHandle {
    const source = { ...input };
    const { command } = source;
    const policy = getMinimumRedactionPolicy(source);
    const isTyped = command && handle.kind === 'command' && !handle.approved;
    const password = isTyped ? this.scanTypedCommand(command, handle.status) : undefined;
    source.text = input.text.then((text) =>
      password ? expandPasswordParts(text, password) : runTimeSliced(this.#scanEchoedCommands(text)),
    );
    if (command) this.#redactor.redactText(command, policy, { isInput: true });
    this.#sources.set(handle, source);
    this.#trackSecretScan(this.#redactFullOutput(handle, policy).fullOutput);
    return handle;
  }

  /** Discards all but an excerpt of a long text. What is kept is already redacted, so it is safe to have cut it. */
  truncateStoredOutput(handle: OutputHandle): void {
    const source = this.#sources.get(handle) as OutputSource & { cache?: RedactionCache };
    const { policy, fullOutput, secretsVersion, excerpts } = this.#redactFullOutput(
      handle,
      getMinimumRedactionPolicy(source),
    );
    const truncation = fullOutput.then(async ({ text }) => {
      if (text.length <= MAX_RETAINED_OUTPUT_LENGTH) return;
      // A copy, since a slice would keep the whole text alive.
      const excerpt = structuredClone(await truncateOutput(text, MAX_RETAINED_OUTPUT_LENGTH));
      source.text = Promise.resolve(excerpt);
      source.cache = {
        policy,
        secretsVersion,
        excerpts,
        fullOutput: Promise.resolve({ text: excerpt, counts: (await fullOutput).counts }),
      };
    });
    truncation.catch(() => {});
  }

  getPolicyLabels(handle: OutputHandle): readonly PolicyLabel[] {
    return (this.#sources.get(handle) as OutputSource).policyLabels;
  }

  storeMessage(text: string, policyLabels: readonly PolicyLabel[]): MessageHandle {
    const handle = { policyLabels: [...new Set(policyLabels)] };
    this.#messages.set(handle, text);
    const unreleased = text.replace(MIXED_CASE_WORD_PATTERN, (word) => (this.#disclosedWords.has(word) ? '' : word));
    this.#trackSecretScan(this.#redactor.redactTimeSliced(unreleased, CREDENTIALS_ONLY_POLICY, { isInput: true }));
    return handle;
  }

  /** The policy then and the policy now must both allow this destination. Otherwise there is none. */
  #resolveRedactionPolicy(
    policyLabels: readonly PolicyLabel[],
    destination: SendDestination,
  ): RedactionPolicy | undefined {
    const policies = policyLabels.flatMap(({ scope, policy }) => [policy, this.#resolvePolicy(scope)]);
    if (policies.length === 0 || policies.some(({ ai, problem }) => !ai || problem)) return undefined;
    const profiles = listDataProfiles(policies);
    if (!destination.local && profiles.some((profile) => profile.requireLocalModel)) return undefined;
    return getRedactionPolicy(profiles, destination);
  }

  isDestinationAllowed(policyLabels: readonly PolicyLabel[], destination: SendDestination): boolean {
    return this.#resolveRedactionPolicy(policyLabels, destination) !== undefined;
  }

  #redactFullOutput(handle: OutputHandle, policy: RedactionPolicy): RedactionCache {
    const source = this.#sources.get(handle) as OutputSource & { cache?: RedactionCache };
    const { secretsVersion } = this.#redactor;
    if (source.cache?.policy !== policy) {
      const fullOutput = source.text.then((text) => this.#redactor.redactTimeSliced(text, policy, source));
      source.cache = { policy, fullOutput, secretsVersion, excerpts: new Map() };
    } else if (source.cache.secretsVersion !== secretsVersion) {
      // Secrets that were learned later are masked before an excerpt is made, because an excerpt may split one.
      const fullOutput = source.cache.fullOutput.then(async (earlier) => {
        const { text, counts } = await this.#redactor.redactTimeSliced(earlier.text, policy);
        return { text, counts: sumRedactionCounts(earlier.counts, counts) };
      });
      source.cache = { policy, fullOutput, secretsVersion, excerpts: new Map() };
    }
    return source.cache;
  }

  /** Redacts the whole text, then cuts it to `budget` characters. Undefined if `destination` is not allowed, or the output is quarantined. */
  async getRedactedOutput(
    handle: OutputHandle,
    destination: SendDestination,
    budget: number,
  ): Promise<RedactedOutput | undefined> {
    const output = handle.quarantineReason ? undefined : await this.previewOutput(handle, destination, budget);
    if (this.#disclosedWords.size > MAX_DISCLOSED_WORDS) this.#disclosedWords.clear();
    for (const word of output?.text.match(MIXED_CASE_WORD_PATTERN) ?? [])
      this.#disclosedWords.add(structuredClone(word));
    return output;
  }

  /** What `getRedactedOutput` would return after quarantine. For display to the user only. */
  async previewOutput(
    handle: OutputHandle,
    destination: SendDestination,
    budget: number,
  ): Promise<RedactedOutput | undefined> {
    const source = this.#sources.get(handle) as OutputSource;
    const policy = this.#resolveRedactionPolicy(source.policyLabels, destination);
    return policy && this.#getOrComputeResult(handle, policy, budget, () => this.#buildExcerpt(handle, policy, budget));
  }

  async #buildExcerpt(handle: OutputHandle, policy: RedactionPolicy, budget: number): Promise<RedactedOutput> {
    const source = this.#sources.get(handle) as OutputSource;
    const { fullOutput, excerpts } = this.#redactFullOutput(handle, policy);
    const first = await fullOutput;
    if (!excerpts.has(budget)) excerpts.set(budget, truncateOutput(first.text, budget));
    // This pass masks the secrets that were learned while the excerpt was made.
    const { text, counts } = await this.#redactor.redactTimeSliced(
      await (excerpts.get(budget) as Promise<Redacted>),
      policy,
    );
    const title = source.title === undefined ? undefined : this.#redactor.redactText(source.title, policy);
    return { text, title: title?.text, counts: sumRedactionCounts(first.counts, counts, title?.counts ?? {}) };
  }

  async getRedactedMessage(handle: MessageHandle, destination: SendDestination): Promise<RedactedMessage | undefined> {
    const policy = this.#resolveRedactionPolicy(handle.policyLabels, destination);
    const text = this.#messages.get(handle) ?? '';
    return policy && this.#getOrComputeResult(handle, policy, 0, () => this.#redactor.redactTimeSliced(text, policy));
  }

  /** Each request repeats the conversation so far. It needs redacting again only if a secret has been learnt since. */
  async #getOrComputeResult<T extends RedactedMessage>(
    handle: object,
    policy: RedactionPolicy,
    budget: number,
    compute: () => Promise<T>,
  ): Promise<T> {
    await this.#pendingSecretScans;
    const { secretsVersion } = this.#redactor;
    const last = this.#resultCache.get(handle);
    if (last?.policy === policy && last.budget === budget && last.secretsVersion === secretsVersion)
      return last.result as T;
    const result = await compute();
    this.#resultCache.set(handle, { policy, budget, secretsVersion, result });
    return result;
  }

  /** For the audit log, where hosts stay searchable. */
  redactCredentials(text: string): Redacted {
    return this.#redactor.redactText(text, CREDENTIALS_ONLY_POLICY, { isInput: true }).text;
  }

  /** The first pass learns every secret, so that the second masks one even above the line that labels it. */
  async redactForExport(
    fragments: readonly { text: string; command?: string }[],
    policies: readonly ResolvedPolicy[],
  ): Promise<Redacted> {
    const problem = policies.find((policy) => policy.problem)?.problem;
    if (problem) throw new Error(problem);
    const policy = getRedactionPolicy(listDataProfiles(policies), { local: false });
    await this.#pendingSecretScans;
    const texts: Redacted[] = [];
    for (const fragment of fragments) {
      const text = await runTimeSliced(this.#scanEchoedCommands(fragment.text));
      texts.push((await this.#redactor.redactTimeSliced(text, policy, fragment)).text);
    }
    return (await this.#redactor.redactTimeSliced(texts.join('\n'), policy)).text;
  }

  /** Puts real values back for structural placeholders. Those in `blocked` stand for credentials, or for nothing. */
  restorePlaceholders(text: string): { text: string; blocked: string[] } {
    return this.#redactor.restorePlaceholders(text);
  }
}
