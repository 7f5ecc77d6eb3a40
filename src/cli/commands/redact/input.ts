// Reads each input of `opspilot redact` twice, so that a secret is masked in the lines before the one that labels it.
import { createReadStream, fstatSync, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import type { RedactionStream } from '../../../redact/redactor.ts';
import { getUnreadableReason } from '../../read-errors.ts';

/** Each chunk is checked with the end of the one before, so that where they are cut does not matter. */
const OVERLAP_CHARACTERS = 128;
/** A pipe cannot be read twice, and its secrets must not reach a temporary file, so this much is held in memory. */
const MAX_LOOKAHEAD_CHARACTERS = 32 << 20;
/** Total time spent waiting for a pipe's writer, after which the pipe counts as live and held lines are written. */
const INITIAL_WAIT_MS = 1000;
/** The same for each later batch of a live pipe. */
const LIVE_WAIT_MS = 50;

export interface RedactInput {
  /** Prescans a file to its end, and a pipe as far as its limits allow. */
  prescanChunks(): Promise<void>;
  /** Yields all of the input, each chunk after it has been prescanned. */
  readChunks(): AsyncIterable<string>;
}

async function* readTextChunks(source: Readable): AsyncGenerator<string, void> {
  let previous = '';
  for await (const chunk of source.setEncoding('utf8') as AsyncIterable<string>) {
    const cause = getUnreadableReason(previous + chunk);
    if (cause) throw new Error(cause);
    previous = (previous + chunk.slice(-OVERLAP_CHARACTERS)).slice(-OVERLAP_CHARACTERS);
    yield chunk;
  }
}

function openRegularFile(file: string, stream: RedactionStream): RedactInput {
  const options = file === '-' ? { fd: 0, autoClose: false } : {};
  return {
    async prescanChunks() {
      // Reading by position leaves the offset of a redirected standard input unchanged.
      for await (const chunk of readTextChunks(createReadStream(file, { ...options, start: 0 }))) stream.prescan(chunk);
      stream.endPrescan();
    },
    readChunks: () => readTextChunks(createReadStream(file, options)),
  };
}

class PipeInput implements RedactInput {
  readonly #chunks: AsyncGenerator<string, void>;
  readonly #stream: RedactionStream;
  readonly #bufferedChunks: string[] = [];
  #bufferedLength = 0;
  #pendingRead: Promise<IteratorResult<string, void>> | undefined;
  #remainingWaitMs = INITIAL_WAIT_MS;
  #isEnded = false;

  constructor(source: Readable, stream: RedactionStream) {
    this.#chunks = readTextChunks(source);
    this.#stream = stream;
  }

  /** Undefined if the wait has run out. There is no limit while nothing is held. */
  async #readChunk(): Promise<IteratorResult<string, void> | undefined> {
    this.#pendingRead ??= this.#chunks.next();
    if (this.#bufferedChunks.length === 0) return this.#pendingRead;
    const { idle: idleBefore } = performance.eventLoopUtilization();
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), this.#remainingWaitMs);
    });
    const result = await Promise.race([this.#pendingRead, timeout]).finally(() => clearTimeout(timer));
    this.#remainingWaitMs = result ? this.#remainingWaitMs - (performance.eventLoopUtilization().idle - idleBefore) : 0;
    return result;
  }

  async prescanChunks(): Promise<void> {
    while (!this.#isEnded && this.#remainingWaitMs > 0 && this.#bufferedLength < MAX_LOOKAHEAD_CHARACTERS) {
      const result = await this.#readChunk();
      if (!result) return;
      this.#pendingRead = undefined;
      if (result.done) {
        this.#isEnded = true;
        return this.#stream.endPrescan();
      }
      this.#stream.prescan(result.value);
      this.#bufferedChunks.push(result.value);
      this.#bufferedLength += result.value.length;
    }
  }

  async *readChunks(): AsyncGenerator<string, void> {
    for (await this.prescanChunks(); this.#bufferedChunks.length > 0; await this.prescanChunks()) {
      const chunk = this.#bufferedChunks.shift() as string;
      this.#bufferedLength -= chunk.length;
      yield chunk;
      if (this.#bufferedChunks.length === 0) this.#remainingWaitMs = LIVE_WAIT_MS;
    }
  }
}

/** `file` is a path, or `-` for standard input. */
export function openInput(file: string, stream: RedactionStream): RedactInput {
  if ((file === '-' ? fstatSync(0) : statSync(file)).isFile()) return openRegularFile(file, stream);
  return new PipeInput(file === '-' ? process.stdin : createReadStream(file), stream);
}
