// Writes a one-layer llama model in GGUF version 3. It exercises a real server, and knows nothing.
const EMBEDDING_LENGTH = 64;
const ALIGNMENT_BYTES = 32;
const EOS_TOKEN_ID = 2;
const [NORMAL, UNKNOWN, CONTROL, BYTE] = [1, 2, 3, 6];

const toBuffer = (array) => Buffer.from(array.buffer);
const encodeU32 = (value) => toBuffer(Uint32Array.of(value));
const encodeU64 = (value) => toBuffer(BigUint64Array.of(BigInt(value)));
const encodeF32 = (value) => toBuffer(Float32Array.of(value));
const encodeString = (value) => Buffer.concat([encodeU64(Buffer.byteLength(value)), Buffer.from(value)]);

const VALUE_TYPES = { u32: [4, encodeU32], i32: [5, encodeU32], f32: [6, encodeF32], string: [8, encodeString] };
const ARRAY_TYPE_CODE = 9;

function encodeMetadataEntry(key, type, value) {
  const [code, write] = VALUE_TYPES[type];
  if (!Array.isArray(value)) return Buffer.concat([encodeString(key), encodeU32(code), write(value)]);
  return Buffer.concat([
    encodeString(key),
    encodeU32(ARRAY_TYPE_CODE),
    encodeU32(code),
    encodeU64(value.length),
    ...value.map(write),
  ]);
}

function createTensor(name, shape, valueAt) {
  const values = Float32Array.from({ length: shape[0] * (shape[1] ?? 1) }, (_, at) =>
    valueAt(at % shape[0], Math.floor(at / shape[0])),
  );
  return { name: `${name}.weight`, shape, data: toBuffer(values) };
}

/**
 * With `reply`, the model answers every prompt with that text, held in one token. Without, it writes
 * letters and leans towards the characters that close JSON, so that a schema is soon satisfied.
 */
export function buildTinyModel({ reply = undefined, contextLength = 8192 } = {}) {
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`);
  const tokens = ['<unk>', '<s>', '</s>', ...bytes, '▁', ...(reply ? [reply.replaceAll(' ', '▁')] : [])];
  const kinds = tokens.map((_, id) => [UNKNOWN, CONTROL, CONTROL][id] ?? (id < 259 ? BYTE : NORMAL));
  const replyId = reply ? tokens.length - 1 : -1;

  // Every token embeds on dimension 0, so that column of the output is a plain preference.
  // The reply embeds on dimension 1, where only the end of text is liked.
  const preference = (id) => {
    const character = kinds[id] === BYTE ? String.fromCharCode(id - 3) : '';
    return id === replyId ? 4 : /["}\]]/.test(character) ? 2.2 : /[a-z]/.test(character) ? 2 : 0;
  };
  const square = (name) => createTensor(`blk.0.${name}`, [EMBEDDING_LENGTH, EMBEDDING_LENGTH], () => 0);
  const tensors = [
    createTensor('token_embd', [EMBEDDING_LENGTH, tokens.length], (column, id) =>
      Number(column === (id === replyId ? 1 : 0)),
    ),
    createTensor(
      'output',
      [EMBEDDING_LENGTH, tokens.length],
      (column, id) => [preference(id), id === EOS_TOKEN_ID ? 4 : 0][column] ?? 0,
    ),
    ...['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) =>
      createTensor(name, [EMBEDDING_LENGTH], () => 1),
    ),
    ...['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'].map(square),
  ];
  const entries = [
    encodeMetadataEntry('general.architecture', 'string', 'llama'),
    encodeMetadataEntry('general.file_type', 'u32', 0),
    encodeMetadataEntry('llama.context_length', 'u32', contextLength),
    encodeMetadataEntry('llama.embedding_length', 'u32', EMBEDDING_LENGTH),
    encodeMetadataEntry('llama.block_count', 'u32', 1),
    encodeMetadataEntry('llama.feed_forward_length', 'u32', EMBEDDING_LENGTH),
    encodeMetadataEntry('llama.attention.head_count', 'u32', 2),
    encodeMetadataEntry('llama.attention.head_count_kv', 'u32', 2),
    encodeMetadataEntry('llama.rope.dimension_count', 'u32', EMBEDDING_LENGTH / 2),
    encodeMetadataEntry('llama.attention.layer_norm_rms_epsilon', 'f32', 1e-5),
    encodeMetadataEntry('tokenizer.ggml.model', 'string', 'llama'),
    encodeMetadataEntry('tokenizer.ggml.tokens', 'string', tokens),
    encodeMetadataEntry('tokenizer.ggml.token_type', 'i32', kinds),
    encodeMetadataEntry('tokenizer.ggml.scores', 'f32', Array(tokens.length).fill(0)),
    encodeMetadataEntry('tokenizer.ggml.bos_token_id', 'u32', 1),
    encodeMetadataEntry('tokenizer.ggml.eos_token_id', 'u32', EOS_TOKEN_ID),
  ];

  // Every tensor is a whole number of rows of 256 bytes, so only the header needs padding.
  let offset = 0;
  const directory = tensors.flatMap(({ name, shape, data }) => {
    offset += data.length;
    return [
      encodeString(name),
      encodeU32(shape.length),
      ...shape.map(encodeU64),
      encodeU32(0),
      encodeU64(offset - data.length),
    ];
  });
  const counts = [encodeU32(3), encodeU64(tensors.length), encodeU64(entries.length)];
  const header = Buffer.concat([Buffer.from('GGUF'), ...counts, ...entries, ...directory]);
  const padding = Buffer.alloc(-header.length & (ALIGNMENT_BYTES - 1));
  return Buffer.concat([header, padding, ...tensors.map(({ data }) => data)]);
}
