export interface TerminalSize {
  cols: number;
  rows: number;
}

/**
 * `hidden` is canonical mode with echo off, in which programs read passwords. `raw` is non-canonical mode, in which a
 * line editor or a relay such as ssh decides what is echoed.
 */
export type EchoMode = 'echo' | 'hidden' | 'raw';

/** A two-way stream to a terminal program, on this machine or another. */
export interface Transport {
  write(data: string | Buffer): void;
  resize(cols: number, rows: number): void;
  close(): void;
  /** Only a local PTY has it. Resolves to undefined if the mode cannot be read. */
  readEchoMode?(): Promise<EchoMode | undefined>;
  onData(listener: (data: string) => void): void;
  /** A program that a signal ended reports 128 plus its number, as in a shell. */
  onExit(listener: (status: number) => void): void;
}
