import type { SocketConstructorOpts } from 'node:net';
import { StringDecoder } from 'node:string_decoder';
import { ReadStream } from 'node:tty';

interface Charset {
  /** Returns a function that decodes one stream, keeping a character that a chunk cuts in half. */
  createDecoder(): (chunk: Buffer) => string;
  encodeText(text: string): Buffer;
}

const LOCALE = process.env.LC_ALL || process.env.LC_CTYPE || process.env.LANG || 'C';
const LOCALE_CHARSET_NAME = /\.([^@]+)/.exec(LOCALE)?.[1];

export const IS_UTF8_LOCALE = /^utf-?8$/i.test(LOCALE_CHARSET_NAME ?? '');

function loadLegacyCharset(name: string): Charset | undefined {
  const iconv = loadBundle('charsets') as typeof import('iconv-lite');
  if (!iconv.encodingExists(name)) return undefined;
  return {
    createDecoder() {
      const decoder = iconv.getDecoder(name);
      return (chunk) => decoder.write(chunk);
    },
    encodeText: (text) => Buffer.from(iconv.encode(text, name)),
  };
}

/** The locale's character set when it names one other than UTF-8. The C locale names none, and UTF-8 passes. */
export const LEGACY_CHARSET: Charset | undefined =
  LOCALE_CHARSET_NAME && !IS_UTF8_LOCALE ? loadLegacyCharset(LOCALE_CHARSET_NAME) : undefined;

export const encodeText = (text: string): Buffer =>
  LEGACY_CHARSET ? LEGACY_CHARSET.encodeText(text) : Buffer.from(text);

export function createDecoder(): (chunk: Buffer) => string {
  const utf8 = new StringDecoder();
  return LEGACY_CHARSET?.createDecoder() ?? ((chunk) => utf8.write(chunk));
}

const READ_BUFFER_BYTES = 65_536;

/** Reads a terminal device as text. `onread` hands over each read at once, where a stream would queue it. */
export function readTerminalText(fd: number, listener: (text: string) => void): ReadStream {
  const decode = createDecoder();
  const buffer = Buffer.allocUnsafeSlow(READ_BUFFER_BYTES);
  const callback = (size: number) => {
    listener(decode(buffer.subarray(0, size)));
    return true;
  };
  return new ReadStream(fd, { onread: { buffer, callback } } as SocketConstructorOpts).resume();
}
