// The security rules in .dependency-cruiser.cjs match by path, so a moved file would silently escape its rule.
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from './support/cli.ts';

const ROOT = join(import.meta.dirname, '..');
const CONFIG_PATH = join(ROOT, '.dependency-cruiser.cjs');

/** Each rule, the export that it guards, and a directory that may not import it. */
const VIOLATIONS = [
  ['rule-1-writers', 'writeToSession', 'workspace'],
  ['rule-1-user-keys', 'forwardKeys', 'workspace'],
  ['rule-1-identify', 'identifyShell', 'workspace'],
  ['rule-1-key-press', 'createKeyPress', 'workspace'],
  ['rule-1-approval', 'approveByKeyPress', 'workspace'],
  ['rule-1-executor', 'executeCommand', 'workspace'],
  ['rule-4-only-the-redactor-makes-redacted', 'castToRedacted', 'context'],
  ['rule-4-only-context-redacts-a-session', 'Redactor', 'agent'],
  ['rule-4-proposers-and-outlets-see-no-session', 'TerminalSession', 'mcp'],
];

function findDeclaringFile(name) {
  const pattern = `^export (async )?(function|class|const) ${name}[^A-Za-z]`;
  return execFileSync('grep', ['-rlE', pattern, 'src'], { cwd: ROOT, encoding: 'utf8' }).trim();
}

test('each security rule rejects an import of the module that it guards', () => {
  const files = { 'tsconfig.json': readFileSync(join(ROOT, 'tsconfig.json')) };
  for (const [rule, name, directory] of VIOLATIONS) {
    const guardedPath = findDeclaringFile(name);
    files[guardedPath] = `export const ${name} = 1;\n`;
    const specifier = relative(`src/${directory}`, guardedPath);
    files[`src/${directory}/${rule}.ts`] = `import { ${name} } from '${specifier}';\nconsole.log(${name});\n`;
  }
  const args = [join(ROOT, 'node_modules/.bin/depcruise'), '--config', CONFIG_PATH, '--output-type', 'json', 'src'];
  const { stdout } = spawnSync(process.execPath, args, { cwd: createTempDirectory(files), encoding: 'utf8' });
  const reported = JSON.parse(stdout).summary.violations.map(({ rule, from }) => `${rule.name} ${from}`);
  expect(reported.toSorted()).toEqual(
    VIOLATIONS.map(([rule, , directory]) => `${rule} src/${directory}/${rule}.ts`).toSorted(),
  );
  const securityRules = [...readFileSync(CONFIG_PATH, 'utf8').matchAll(/'(rule-\d[\w-]+)'/g)].map(([, name]) => name);
  expect(securityRules).toEqual(VIOLATIONS.map(([rule]) => rule));
});
