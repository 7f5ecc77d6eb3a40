export function allocateScratchBuffer(length: number) {
  const bytes = Buffer.allocUnsafeSlow(length);
  return { bytes, view: new DataView(bytes.buffer) };
}

const sharedScratchBuffer = allocateScratchBuffer(32 << 10);

/**
 * The low byte of each character, valid until `scratch` is next used. A loop over these is several times as fast as one
 * over a string. Characters outside Latin-1 look like others, so this suits only a search whose findings are checked.
 */
export function encodeLowBytes(text: string, scratch = sharedScratchBuffer): typeof sharedScratchBuffer {
  const scratchBuffer = text.length > scratch.bytes.length ? allocateScratchBuffer(text.length) : scratch;
  scratchBuffer.bytes.write(text, 'latin1');
  return scratchBuffer;
}
