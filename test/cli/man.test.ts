import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FILE_FORMATS } from '../../scripts/man/formats.mts';
import { renderManPages } from '../../scripts/man/pages.mts';
import { parseYaml } from '../../src/config/yaml-document.ts';
import { runOpspilot } from '../support/cli.ts';
import { describeWithPrograms } from '../support/programs.ts';

const committedNames = readdirSync('man');
const runMandoc = (...args) => spawnSync('mandoc', args, { encoding: 'utf8' });

test('the committed pages are current', () => {
  const texts = Object.fromEntries(committedNames.map((name) => [name, readFileSync(`man/${name}`, 'utf8')]));
  expect(texts, 'Run: npm run man').toEqual(renderManPages());
});

test('package.json lists every manual page', () => {
  expect(JSON.parse(readFileSync('package.json', 'utf8')).man).toEqual(committedNames.map((name) => `man/${name}`));
});

test.each(FILE_FORMATS)('the example in opspilot-$name(5) is valid', ({ name, sample, schema }) => {
  expect(parseYaml(name, sample, schema).value.version).toBe(1);
});

describeWithPrograms(['mandoc'], 'under mandoc', () => {
  test('every page passes mandoc -T lint', () => {
    const { stdout, status } = runMandoc('-T', 'lint', ...committedNames.map((name) => `man/${name}`));
    expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
  });

  test("a nested subcommand's section lists the options of its --help", () => {
    const page = runMandoc('-T', 'ascii', 'man/opspilot.1').stdout.replace(/.\x08/g, '');
    const flags = runOpspilot(['connection', 'add', '--help']).stdout.match(/--(?!help)[a-z-]+/g);
    expect(flags.length).toBeGreaterThan(10);
    for (const flag of flags)
      expect(page.split('opspilot connection add')[1].split('opspilot connection list')[0]).toContain(flag);
  });
});
