import type { Algorithms, ServerHostKeyAlgorithm } from 'ssh2';

const HOST_KEY_ALGORITHMS: ServerHostKeyAlgorithm[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
];

const appendAlgorithms = <T>(append: T[]) => ({ append, prepend: [], remove: [] });

/** What old network gear still needs, offered after everything stronger. */
const LEGACY_ALGORITHMS: Algorithms = {
  kex: appendAlgorithms([
    'diffie-hellman-group-exchange-sha1',
    'diffie-hellman-group14-sha1',
    'diffie-hellman-group1-sha1',
  ]),
  cipher: appendAlgorithms(['aes256-cbc', 'aes192-cbc', 'aes128-cbc', '3des-cbc']),
  hmac: appendAlgorithms(['hmac-sha1-96', 'hmac-md5']),
};

/** ssh2 accepts SHA-1 host signatures (`ssh-rsa`) by default. Here, as in OpenSSH, they are legacy. */
export function selectAlgorithms(knownTypes: string[], legacy: boolean): Algorithms {
  const offered = legacy ? [...HOST_KEY_ALGORITHMS, 'ssh-rsa' as const, 'ssh-dss' as const] : HOST_KEY_ALGORITHMS;
  const isKnown = (algorithm: string) => knownTypes.includes(algorithm.replace(/^rsa-sha2-.*/, 'ssh-rsa'));
  const serverHostKey = offered.toSorted((a, b) => Number(isKnown(b)) - Number(isKnown(a)));
  return { ...(legacy && LEGACY_ALGORITHMS), serverHostKey };
}
