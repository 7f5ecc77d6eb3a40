import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type AnyAuthMethod, type ParsedKey, type Prompt, utils } from 'ssh2';
import type { LoginPrompter, SshHop } from './messages.ts';

/** As in OpenSSH. More could lock the account. */
const MAX_AUTH_ATTEMPTS = 3;
const DEFAULT_KEY_FILES = ['id_ed25519', 'id_ecdsa', 'id_rsa'];

/** Returns undefined if it has no credential to offer. */
interface AuthAttempt {
  method: 'publickey' | 'password' | 'keyboard-interactive';
  createAuthMethod(): Promise<AnyAuthMethod | undefined>;
}

/** Selects the authentication methods for one server, non-interactive ones first. */
export class SshAuthenticator {
  readonly #attempts: AuthAttempt[];
  #storedPasswordSent = false;
  /** The password that was sent last. The server would not ask again had it been right. */
  #lastPasswordLabel: 'the stored password' | 'that password' | undefined;
  #wasAgentAttempt = false;
  /** The methods that the server last said it accepts. */
  acceptedMethods: string[] = [];

  constructor(
    private readonly hop: SshHop,
    private readonly user: LoginPrompter,
    fail: (error: unknown) => void,
  ) {
    const username = hop.user;
    const socket = hop.agent && process.env.SSH_AUTH_SOCK;
    const agent: AuthAttempt[] = socket
      ? [{ method: 'publickey', createAuthMethod: async () => ({ type: 'agent', username, agent: socket }) }]
      : [];
    const interactive: AuthAttempt = {
      method: 'keyboard-interactive',
      createAuthMethod: async () => ({
        type: 'keyboard-interactive',
        username,
        prompt: (name, instructions, _, prompts, finish) =>
          this.#answerPrompts(`${name}\n${instructions}`, prompts).then(finish, fail),
      }),
    };
    const password: AuthAttempt = { method: 'password', createAuthMethod: () => this.#createPasswordAuth() };
    const typed = [
      ...Array<AuthAttempt>(MAX_AUTH_ATTEMPTS).fill(password),
      ...Array<AuthAttempt>(MAX_AUTH_ATTEMPTS).fill(interactive),
    ];
    const keys = this.#listKeySources().map((source) => this.#createKeyAttempts(source));
    const [silent, asking] = [keys.map((key) => key.silent), keys.map((key) => key.asking)];
    const hasOwnKey = hop.identityFile !== undefined || hop.key !== undefined;
    // An agent with many keys exhausts the server's MaxAuthTries, so the connection's own credentials are tried first.
    if (hasOwnKey) this.#attempts = [...silent, ...agent, ...asking, ...typed];
    else if (hop.password) this.#attempts = [...typed, ...agent, ...silent, ...asking];
    else this.#attempts = [...agent, ...silent, ...asking, ...typed];
  }

  /** `methods` is null before the server has said what it accepts. Gives false when nothing is left. */
  async getNextAuthMethod(methods: string[] | null): Promise<AnyAuthMethod | false> {
    // ssh2 drops the server's list after an agent's key, which hides a second factor. "none" asks for it again.
    if (!methods || this.#wasAgentAttempt) {
      this.#wasAgentAttempt = false;
      return { type: 'none', username: this.hop.user };
    }
    this.acceptedMethods = methods;
    for (;;) {
      const index = this.#attempts.findIndex(({ method }) => methods.includes(method));
      if (index < 0) return false;
      const authMethod = await this.#attempts.splice(index, 1)[0]?.createAuthMethod();
      this.#wasAgentAttempt = authMethod?.type === 'agent';
      if (authMethod) return authMethod;
    }
  }

  #listKeySources(): { title: string; named: boolean; read(): Promise<string | Buffer | undefined> }[] {
    const { hop, user } = this;
    const fromFile = (title: string, named: boolean) => ({ title, named, read: async () => readFileSync(title) });
    const own = [
      ...(hop.key
        ? [{ title: `the key of ${hop.name}`, named: true, read: () => user.readStoredSecret(hop, 'key') }]
        : []),
      ...(hop.identityFile ? [fromFile(hop.identityFile, true)] : []),
    ];
    const usual = DEFAULT_KEY_FILES.map((name) => join(homedir(), '.ssh', name)).filter((file) => existsSync(file));
    return own.length > 0 ? own : usual.map((file) => fromFile(file, false));
  }

  #createKeyAttempts(source: { title: string; named: boolean; read(): Promise<string | Buffer | undefined> }) {
    const { hop, user } = this;
    const offer = (key: ParsedKey): AnyAuthMethod => ({ type: 'publickey', username: hop.user, key });
    const unusable = (cause: string) => {
      if (source.named) user.showMessage(`${hop.name}: cannot use ${source.title}: ${cause}`);
      return undefined;
    };
    let locked: string | Buffer | undefined;
    const silent = async () => {
      const text = await source.read().catch((error: Error) => unusable(error.message));
      if (!text) return undefined;
      const key = utils.parseKey(text);
      if (!(key instanceof Error)) return key.isPrivateKey() ? offer(key) : unusable('it is the public half.');
      if (!/passphrase/i.test(key.message)) {
        return unusable(`${key.message}. PKCS#8 and hardware keys need a connection of type openssh.`);
      }
      const passphrase = await user.readStoredSecret(hop, 'passphrase');
      const unlocked = passphrase ? utils.parseKey(text, passphrase) : key;
      if (!(unlocked instanceof Error)) return offer(unlocked);
      locked = text;
      return passphrase ? unusable('the stored passphrase is wrong.') : undefined;
    };
    const asking = async () => {
      for (let tries = 0; locked && tries < MAX_AUTH_ATTEMPTS; tries++) {
        const passphrase = await user.promptUser(`Passphrase for ${source.title} (Enter skips it): `, false);
        if (!passphrase) break;
        const key = utils.parseKey(locked, passphrase);
        if (!(key instanceof Error)) return offer(key);
      }
      return undefined;
    };
    const attempt = (make: AuthAttempt['createAuthMethod']): AuthAttempt => ({
      method: 'publickey',
      createAuthMethod: make,
    });
    return { silent: attempt(silent), asking: attempt(asking) };
  }

  /** Sent once only: repeating a stale password would lock the account. */
  async #takeStoredPassword(): Promise<string | undefined> {
    if (this.#storedPasswordSent) return undefined;
    this.#storedPasswordSent = true;
    return this.user.readStoredSecret(this.hop, 'password');
  }

  /** An address alone does not say which hop is asking, so a saved one is named too. */
  get #promptPrefix(): string {
    const { name, host } = this.hop;
    return name.includes(host) ? '' : `${name}: `;
  }

  async #createPasswordAuth(): Promise<AnyAuthMethod> {
    const { name, user: username, host } = this.hop;
    if (this.#lastPasswordLabel) this.user.showMessage(`${name}: ${this.#lastPasswordLabel} was refused.`);
    const stored = await this.#takeStoredPassword();
    this.#lastPasswordLabel = stored ? 'the stored password' : 'that password';
    const password =
      stored ?? (await this.user.promptUser(`${this.#promptPrefix}${username}@${host}'s password: `, false));
    return { type: 'password', username, password };
  }

  async #answerPrompts(heading: string, prompts: Prompt[]): Promise<string[]> {
    if (heading.trim()) this.user.showMessage(heading.trim());
    const answers = [];
    for (const { prompt, echo = false } of prompts) {
      const wantsPassword = !echo && /password/i.test(prompt) && !/new|one.?time|otp|code|token/i.test(prompt);
      const stored = wantsPassword ? await this.#takeStoredPassword() : undefined;
      // The prefix says who is asking, so that a server cannot pose as another hop or as a passphrase prompt.
      answers.push(
        stored ??
          (await this.user.promptUser(`${this.#promptPrefix}(${this.hop.user}@${this.hop.host}) ${prompt}`, echo)),
      );
    }
    return answers;
  }
}
