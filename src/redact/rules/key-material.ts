// Symmetric keys that the kernel and debugging tools print in full.
import { createPatternRules } from '../rule.ts';

export const KEY_MATERIAL_RULES = createPatternRules('private_key', [
  // ip xfrm state
  { keywords: ')·0x', pattern: /\b(?:auth(?:-trunc)?|enc|aead) \S{3,60}\) 0x([\da-f]{32,256})\b/ },
  // klist -K, ktutil
  { keywords: '(0x', pattern: /@\S{1,99} (?:\([\w:-]{3,60}\))? *\(0x([\da-f]{32,64})\)/ },
  // dmsetup table --showkeys
  { keywords: '·crypt·', pattern: /\d crypt \S{3,60} ([\da-f]{32,256}) /, accept: (value) => /[^0]/.test(value) },
  // A TLS key log
  {
    keywords: 'client_random _secret',
    pattern: /\b(?:CLIENT_RANDOM|[A-Z_]{6,30}_SECRET(?:_0)?) [\da-f]{64} ([\da-f]{64,128})\b/,
  },
  // A data key from a key management service
  { keywords: 'plaintext"', pattern: /"(?:PrivateKey)?[Pp]laintext": ?"([\w+/]{22,9999}={0,2})"/ },
]);
