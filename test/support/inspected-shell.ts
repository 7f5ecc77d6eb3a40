import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { watchCredentialReads } from '../../src/gate/execution/credential-reads.ts';
import { identifyShell } from '../../src/session/shell-integration/identify-shell.ts';
import { createTempDirectory } from './cli.ts';
import { findExecutable } from './programs.ts';
import { openShell } from './session.ts';
import { createToolDirectory } from './terminal.ts';

/** Each hook and line editor: the programs it needs, the shell to start, and a shell to enter from there. */
export const SHELL_VARIANTS = {
  bash: { programs: ['bash'], shell: 'bash' },
  zsh: { programs: ['zsh'], shell: 'zsh' },
  fish: { programs: ['fish'], shell: 'fish' },
  dash: { programs: ['dash'], shell: 'dash' },
  'busybox ash': { programs: ['busybox'], shell: 'bash', inner: 'exec busybox ash' },
  'bash with hook.sh': { programs: ['bash'], shell: 'bash', bashrc: "readonly PROMPT_COMMAND='history -a'\n" },
};

/** A real shell whose deliveries carry a plan, as the executor's do. `links` maps each symbolic link to its target. */
export async function openInspectedShell(variant, { files = {}, links = {} } = {}) {
  const bashrc = `PS1='ready$ '\n${variant.bashrc ?? files['.bashrc'] ?? ''}`;
  const PATH = createToolDirectory(createTempDirectory());
  for (const path of ['find', 'xargs', 'diff', 'git'].map(findExecutable).filter(Boolean)) {
    if (!existsSync(join(PATH, basename(path)))) symlinkSync(path, join(PATH, basename(path)));
  }
  const shell = await openShell(variant.shell, { ...files, '.bashrc': bashrc }, { cols: 200, env: { PATH } });
  const { session, home, marks } = shell;
  for (const [name, target] of Object.entries(links)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    symlinkSync(target, join(home, name));
  }
  if (variant.inner) {
    shell.type(`${variant.inner}\r`);
    await shell.becomes('unknown');
    await identifyShell(session);
    await shell.becomes('prompt');
  }
  const getSetting = ({ kind, directory, physicalDirectory } = session.shellTracker.target) => ({
    shell: kind,
    cwd: directory,
    physicalCwd: physicalDirectory,
    home,
    appDirectories: [join(home, 'state')],
    functions: session.shellTracker.environment.functions,
  });
  watchCredentialReads(session, getSetting);

  /** Resolves to the command's block, or to the shell's refusal. */
  async function runApproved(command, { containsCredential = false, profiles = [] } = {}) {
    const firstIndex = marks.length;
    const findMark = (type) => marks.slice(firstIndex).find((mark) => mark.type === type);
    shell.deliver(command, undefined, undefined, {
      containsCredential,
      analysisContext: { ...getSetting(), profiles },
    });
    const staysAtPrompt = () => findMark('refused') && session.shellTracker.target.kind !== 'sh';
    await shell.waitFor(() => staysAtPrompt() || (findMark('prompt') && session.shellTracker.state === 'prompt'));
    return findMark('refused') ? { refusal: findMark('refused').reason } : shell.last();
  }
  return { ...shell, getSetting, runApproved };
}
