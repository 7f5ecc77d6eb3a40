import { getSecretAccount, SECRET_KINDS, type SecretKind } from '../../../config/connection.ts';
import { resolveConfigPath } from '../../../config/directories.ts';
import { getErrorMessage } from '../../../config/error.ts';
import { readTextFile } from '../../../config/files.ts';
import type { ConfigPatch } from '../../../config/patch.ts';
import { saveSecret } from '../../../config/secrets.ts';
import { parseSecretSource } from './flags.ts';
import { isStdinTty, promptForSecret, promptForText } from './prompts.ts';

export const listKeyringSecretKinds = (fields: object | undefined): SecretKind[] =>
  SECRET_KINDS.filter((kind) => (fields as ConfigPatch | undefined)?.[kind] === 'keyring');

function readPrivateKey(file = ''): string {
  const key = readTextFile(resolveConfigPath('.', file));
  if (/^(-----BEGIN (OPENSSH|RSA|EC|DSA) PRIVATE KEY-----|PuTTY-User-Key-File-2)/m.test(key)) return key;
  throw new Error(`${file} is not a private key in OpenSSH, PEM or PuTTY 2 format. Convert a copy with ssh-keygen -p.`);
}

/** Saves each secret whose source in `fields` is the keyring. If that fails, an interactive user may pick another. */
export async function saveSecrets(name: string, fields: ConfigPatch, keyFile?: string): Promise<void> {
  for (const kind of listKeyringSecretKinds(fields)) {
    const secret = kind === 'key' ? readPrivateKey(keyFile) : await promptForSecret(`The ${kind} for ${name}`);
    try {
      await saveSecret(getSecretAccount(name, kind), secret);
    } catch (error) {
      const alternative = kind === 'key' ? '--identity-file FILE' : `--${kind} ask, env:VARIABLE or command:COMMAND`;
      if (kind === 'key' || !isStdinTty())
        throw new Error(`${getErrorMessage(error)}\nNothing was saved. Use ${alternative}.`);
      process.stderr.write(`${getErrorMessage(error)}\n`);
      const answer = await promptForText('Use instead (ask, env:VARIABLE, command:COMMAND) [ask]: ');
      fields[kind] = parseSecretSource(kind, answer.trim() || 'ask');
      if (fields[kind] === 'keyring') throw error;
    }
  }
}
