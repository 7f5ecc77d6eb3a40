// npm run bench -- ssh [TERMBENCH OPTION…]: echo and cat over each SSH transport, beside ssh inside tmux.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { startSshd } from '../test/support/sshd.ts';

const server = await startSshd({ shell: 'bash -i' });
const writeHomeFile = (name: string, text: string) => {
  writeFileSync(join(server.home, name), text, { mode: 0o700 });
  return join(server.home, name);
};
// termbench writes its prompt into a new HOME for each run, and the remote shell needs it too.
const writeLauncher = (name: string, command: string) =>
  writeHomeFile(name, `#!/bin/bash\ncp "$HOME/.bashrc" '${server.home}'\nexec ${command}\n`);

const sshConfig = writeHomeFile('ssh_config', server.sshConfig());
writeHomeFile('connections.yaml', JSON.stringify({ connections: { saved: server.connection } }));
const sshWrapper = writeHomeFile('ssh', `#!/bin/sh\nexec ssh -F '${sshConfig}' ${server.name}\n`);
const connectCommand = `env OPSPILOT_HOME='${server.home}' '${resolve('bin/opspilot')}' connect`;
const subjects = [
  `ssh-in-tmux=tmux:${writeLauncher('tmux', `tmux "\${@/#"$SHELL"/${sshWrapper}}"`)}`,
  `system-ssh=${writeLauncher('system', `${connectCommand} -F '${sshConfig}' ${server.name}`)}`,
  `ssh2=${writeLauncher('saved', `${connectCommand} saved`)}`,
];
const options = process.argv.length > 2 ? process.argv.slice(2) : ['--quick'];
process.exitCode =
  spawnSync('python3', ['bench/termbench.py', ...options, ...subjects], { stdio: 'inherit' }).status ?? 1;
await server.stop();
