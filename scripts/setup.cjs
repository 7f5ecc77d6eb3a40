// Installs and builds whatever is missing or out of date. Plain JavaScript, since it runs before any install.
const { execFileSync } = require('node:child_process');
const { cpSync, existsSync, readdirSync, realpathSync, statSync, unlinkSync } = require('node:fs');
const { basename, join } = require('node:path');

const root = join(__dirname, '..');
const getModifiedTime = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const listTree = (directory) => [
  directory,
  ...readdirSync(join(root, directory), { recursive: true }).map((entry) => join(directory, entry)),
];
const runNpm = (...args) => execFileSync('npm', args, { cwd: root, stdio: ['ignore', 2, 2] });

if (getModifiedTime('node_modules/.package-lock.json') < getModifiedTime('package-lock.json')) {
  // `npm install --global` of a git URL passes its flag down to here.
  runNpm('ci', '--global=false', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
}
const inputs = ['package.json', 'package-lock.json', ...['src', 'scripts', 'profiles'].flatMap(listTree)];
if (inputs.some((path) => getModifiedTime(path) > getModifiedTime('dist/built'))) runNpm('run', '--silent', 'build');

// To install a git URL globally, npm first links its temporary clone into place. It then runs this again, unpacks the
// package through that link and deletes the clone, which would leave a broken installation and report success.
const { npm_config_global_prefix: prefix = '', _PACOTE_NO_PREPARE_: firstRun } = process.env;
const installPath = join(prefix, 'lib/node_modules/opspilot');
if (
  basename(root).startsWith('git-clone') &&
  !firstRun &&
  existsSync(installPath) &&
  realpathSync(installPath) === root
) {
  unlinkSync(installPath);
  // The link also replaced the dependencies that npm had unpacked there.
  cpSync(join(root, 'node_modules/@napi-rs'), join(installPath, 'node_modules/@napi-rs'), { recursive: true });
}
