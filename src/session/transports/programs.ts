import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { escapeNonPrintable } from '../../shell/non-printable.ts';

/** The package that holds each client, on Debian or Ubuntu and in Homebrew. */
const CLIENT_PACKAGES: Record<string, { apt: string; brew?: string }> = {
  ssh: { apt: 'openssh-client', brew: 'openssh' },
  telnet: { apt: 'inetutils-telnet', brew: 'telnet' },
  rlogin: { apt: 'rsh-redone-client', brew: 'inetutils' },
  mosh: { apt: 'mosh', brew: 'mosh' },
  picocom: { apt: 'picocom', brew: 'picocom' },
  xfreerdp: { apt: 'freerdp3-x11 (or freerdp2-x11)', brew: 'freerdp' },
};

function isExecutableFile(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findProgram(name: string): string | undefined {
  const directories = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return (name.includes('/') ? [name] : directories.map((directory) => join(directory, name))).find(isExecutableFile);
}

/** The path of a program, or an error that names it and says how to get it. */
export function requireProgram(name: string): string {
  const found = findProgram(name);
  if (found) return found;
  const source = Object.hasOwn(CLIENT_PACKAGES, name) ? CLIENT_PACKAGES[name] : undefined;
  if (!source)
    throw new Error(
      `${escapeNonPrintable(name)} is not ${name.includes('/') ? 'an executable file' : 'on your PATH'}.`,
    );
  const installCommand = process.platform === 'darwin' ? `brew install ${source.brew}` : `apt install ${source.apt}`;
  throw new Error(`${name} is not installed. Get it with your package manager, as in: ${installCommand}`);
}
