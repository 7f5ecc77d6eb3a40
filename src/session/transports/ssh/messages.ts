import type { SecretKind, SshConnection } from '../../../config/connection.ts';
import type { TerminalSize } from '../transport.ts';

/** One SSH server of the route, with defaults applied and absolute paths. */
export type SshHop = SshConnection & { name: string; user: string; port: number };

export interface SshWorkerJob {
  /** The jump hosts, then the destination. */
  hops: SshHop[];
  /** Without a size, the worker logs in and leaves without opening a shell. */
  size?: TerminalSize;
}

export interface RemoteFile {
  realPath: string;
  bytes: Uint8Array;
}

/** The worker has one request open at a time, and an `answer` settles it. */
export type SshLoginRequest =
  { type: 'ask'; prompt: string; echo: boolean } | { type: 'stored'; hop: SshHop; kind: SecretKind };

export type SshWorkerOutput =
  | SshLoginRequest
  | { type: 'say'; text: string }
  | { type: 'ready' }
  | { type: 'data'; bytes: Uint8Array }
  | { type: 'file'; id: number; result: RemoteFile | { failure: string } }
  | { type: 'exit'; status: number; failure?: string };

export type SshWorkerInput =
  | { type: 'answer'; text: string | undefined }
  | { type: 'input'; bytes: Uint8Array }
  | ({ type: 'resize' } & TerminalSize)
  | { type: 'shown'; bytes: number }
  | { type: 'read'; id: number; path: string; maxBytes?: number };

/** The prompts and messages that a login shows to the user. */
export interface LoginPrompter {
  showMessage(text: string): void;
  promptUser(prompt: string, echo: boolean): Promise<string>;
  readStoredSecret(hop: SshHop, kind: SecretKind): Promise<string | undefined>;
}
