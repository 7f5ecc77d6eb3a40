// The format is that of sshd(8), "SSH_KNOWN_HOSTS FILE FORMAT". A revoked key is refused for every host.
import { createHash, createHmac, randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { matchesPattern } from '../../../config/patterns.ts';
import type { LoginPrompter, SshHop } from './messages.ts';

interface KnownHostsEntry {
  marker?: string;
  type: string;
  key: Buffer;
  location: string;
}

const hashHostname = (name: string, salt: Buffer) =>
  `|1|${salt.toString('base64')}|${createHmac('sha1', salt).update(name).digest('base64')}`;

function matchesHostPatterns(hosts: string, name: string): boolean {
  if (hosts.startsWith('|1|')) return hosts === hashHostname(name, Buffer.from(hosts.split('|')[2] ?? '', 'base64'));
  const matching = hosts.split(',').filter((pattern) => matchesPattern(pattern.replace(/^!/, ''), name));
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}

const readFileOrEmpty = (file: string) => (existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : '');

function readKnownHostsEntries(file: string, name: string): KnownHostsEntry[] {
  return readFileOrEmpty(file)
    .split('\n')
    .flatMap((line, index) => {
      const [, marker, hosts = '', type = '', key = ''] =
        /^\s*(?:(@\S+)\s+)?([^#\s]\S*)\s+(\S+)\s+(\S+)/.exec(line) ?? [];
      if (marker !== '@revoked' && !matchesHostPatterns(hosts, name)) return [];
      return [{ marker, type, key: Buffer.from(key, 'base64'), location: `${file} line ${index + 1}` }];
    });
}

const getKeyType = (key: Buffer) => key.toString('latin1', 4, 4 + key.readUInt32BE(0));
const getKeyFingerprint = (key: Buffer) =>
  `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;

/** What the user's and the system's known_hosts files say about one server. */
export class HostKeyVerifier {
  readonly #connectionName: string;
  readonly #hostEntryName: string;
  readonly #knownHostsPath: string;
  readonly #entries: KnownHostsEntry[];

  constructor({ name, host, port, knownHosts }: SshHop) {
    this.#connectionName = name;
    this.#hostEntryName = (port === 22 ? host : `[${host}]:${port}`).toLowerCase();
    this.#knownHostsPath = knownHosts ?? join(homedir(), '.ssh', 'known_hosts');
    const files = [
      this.#knownHostsPath,
      ...(knownHosts ? [] : [`${this.#knownHostsPath}2`]),
      '/etc/ssh/ssh_known_hosts',
    ];
    this.#entries = files.flatMap((file) => readKnownHostsEntries(file, this.#hostEntryName));
  }

  /** The kinds of key on record. They are asked for first, or a host with several keys would seem to have changed. */
  get knownKeyTypes(): string[] {
    return this.#entries.flatMap(({ marker, type }) => (marker ? [] : type));
  }

  isTrusted(key: Buffer): boolean {
    const markers = this.#entries.filter((entry) => entry.key.equals(key)).map(({ marker }) => marker);
    return markers.includes(undefined) && !markers.includes('@revoked');
  }

  /** For a key that is not trusted yet. Resolves if the user accepts it, and throws otherwise. */
  async verifyUntrustedKey(key: Buffer, user: LoginPrompter): Promise<void> {
    const revoked = this.#entries.find((entry) => entry.marker === '@revoked' && entry.key.equals(key));
    if (revoked) throw new Error(`host key is revoked (${revoked.location}). Not connecting.`);
    const known = this.#entries.filter(({ marker }) => !marker);
    const offered = `${getKeyType(key)} ${getKeyFingerprint(key)}`;
    const other = known.find(({ type }) => type === getKeyType(key)) ?? known[0];
    if (other) {
      throw new Error(
        `host key changed (${other.location}). Not connecting.\nIt now offers ${offered}.\n` +
          'Someone may be intercepting the connection. If the host was rebuilt, confirm that key and remove the line.',
      );
    }
    user.showMessage(
      `${this.#connectionName}: the host ${this.#hostEntryName} is not in ${this.#knownHostsPath}.\nIts key is ${offered}.`,
    );
    if (this.#entries.some(({ marker }) => marker === '@cert-authority')) {
      user.showMessage(
        'A certificate authority covers this host, but only a connection of type openssh can check certificates.',
      );
    }
    for (;;) {
      const answer = (await user.promptUser('Trust this key (yes/no/fingerprint)? ', true)).trim();
      if (/^yes$/i.test(answer) || answer === getKeyFingerprint(key)) return this.#saveKey(key, user);
      if (/^(no?|sha256:.*|)$/i.test(answer)) throw new Error('host key not accepted. Not connecting.');
      user.showMessage('Type yes, no or the whole fingerprint.');
    }
  }

  #saveKey(key: Buffer, user: LoginPrompter): void {
    this.#entries.push({ type: getKeyType(key), key, location: this.#knownHostsPath });
    try {
      const before = readFileOrEmpty(this.#knownHostsPath);
      const name = /^\|1\|/m.test(before) ? hashHostname(this.#hostEntryName, randomBytes(20)) : this.#hostEntryName;
      const line = `${/[^\n]$/.test(before) ? '\n' : ''}${name} ${getKeyType(key)} ${key.toString('base64')}\n`;
      mkdirSync(dirname(this.#knownHostsPath), { recursive: true, mode: 0o700 });
      appendFileSync(this.#knownHostsPath, line, { mode: 0o600 });
    } catch (error) {
      user.showMessage(`The key is trusted this once, since it could not be saved: ${(error as Error).message}`);
    }
  }
}
