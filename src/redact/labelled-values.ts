// Whether the value that goes with a secret-sounding name is a secret.
import { isSecretName, type SecretLabel } from './secret-names.ts';
import {
  isDummyValue,
  isLikelyPassword,
  isLikelyRandom,
  isPathOrUrl,
  isQuantity,
  isResourceName,
  isUuid,
} from './values.ts';
import { isMessage, isMessageWord, isStatusText } from './words.ts';

/** A setting's value that names a method, a class or a public thing. */
const PUBLIC_SETTING_VALUE_PATTERN =
  /^(?:scram-sha-\d+|AWS4-HMAC-SHA256|(?:prohibit|without)-password|\w+_(?:native|sha2)_password|(?:SHA256|sha256|MD5):.+|ssh-(?:rsa|ed25519)\b.*|-----.*|(?:org|com|io|java|net)(?:\.[a-zA-Z\d]+){2,}|id=.+)$/;
const SECRET_OBJECT_NAME_PATTERN =
  /\/|(?:^|-)(?:tls|certs?|secrets?|creds|credentials|token|auth|keys?|db|config|admin|password|regcred|ca)(?:-|$)/;

/** `literal` says that the value was quoted or assigned, and so is not the next word of a sentence. */
export function isSecretValue(name: string, { needs }: SecretLabel, value: string, literal = false): boolean {
  if (isDummyValue(value) || isPathOrUrl(value) || PUBLIC_SETTING_VALUE_PATTERN.test(value)) return false;
  if ((name === 'PWD' && value.startsWith('/')) || (/^[A-Z_]+\d?$/.test(value) && isSecretName(value))) return false;
  if (literal && needs === 'anything' && !/^pass$/i.test(name))
    return !isStatusText(value) && !/^-?\d{1,2}$/.test(value);
  // A position on Cassandra's ring
  if (isMessage(value) || (/^tokens?$/i.test(name) && /^-\d+$/.test(value))) return false;
  // A fingerprint names a key without giving it away.
  const isFingerprint = /^(?:0x)?(?:[\dA-F]{16}|[\dA-F]{40}|(?:[\dA-F]{2}:){15}[\dA-F:]+)\W{0,2}$/.test(value);
  if (isFingerprint && /keys?$/i.test(name) && (needs === 'random' || /sign/i.test(name))) return false;
  if (needs === 'random') {
    const bareKey = /^-*keys?$|^x-cache/i.test(name);
    return (
      isLikelyRandom(value) &&
      !(bareKey && (isUuid(value) || /:|\/.*[._-]|[._-].*\/|^[A-Z]?[a-z]{3,}-[a-z]{2,}-/.test(value)))
    );
  }
  if (needs === 'mixed' && /^credentials$/.test(name) && /^[a-z]{8,}$|^[a-z]+(?:-[a-z]+){2}$/.test(value))
    return literal && !SECRET_OBJECT_NAME_PATTERN.test(value);
  if (needs === 'mixed' && /salt|pepper/i.test(name) && isLikelyRandom(value)) return true;
  if (needs === 'mixed') return isLikelyPassword(value.replace(':', '')) && !isResourceName(value.replace(':', ' '));
  if (/(?:^|[_.-])pin$/i.test(name)) return /^\d{4,12}$/.test(value);
  if (/community$/i.test(name) && /^[\d:, ]+$|^no-/.test(value)) return false;
  // A word that could be the password itself, such as "secret", is masked like any other.
  if (/^(?:secret|password|pass)$/.test(value)) return needs === 'anything';
  if (isMessageWord(value)) return false;
  if (needs === 'anything') return !isQuantity(value) || (/^\d{4}\w*$/.test(value) && !/^pass$/i.test(name));
  // In Kubernetes, a secret is also a kind of object, with a name.
  if (/^-*secret$|(?<!client|app|api|jwt|shared|session|cookie|webhook|hmac)Secret$/.test(name)) {
    if (isResourceName(value) && SECRET_OBJECT_NAME_PATTERN.test(value)) return false;
  }
  return value.length >= 4 && !isQuantity(value);
}
