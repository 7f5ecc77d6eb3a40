import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseRunbook } from '../../src/runbooks/parse.ts';

const md = (text) => text.replaceAll("'''", '```');
const parse = (text) => parseRunbook(md(text), 'team/restart.md');
const commands = (text) => parse(text).steps.map(({ command }) => command);

const SAMPLE = `# Restart the API

Tell the channel.

## Look

'''bash
uptime
'''

A load over 8 is unusual.

## Change

1. Write the flag:

   '''sh
   cat > flag <<END
     on
   END
   '''

   '''sh check expect="is on"
   cat flag
   '''

   '''sh undo
   rm flag
   '''

> '''shell
> date
> '''

Done.
`;

describe('a runbook', () => {
  test('has its shell blocks as steps, and its prose around them', () => {
    expect(parse(SAMPLE)).toMatchObject({
      name: 'restart',
      title: 'Restart the API',
      steps: [
        {
          line: 7,
          heading: 'Look',
          textBefore: '# Restart the API\n\nTell the channel.\n\n## Look',
          command: 'uptime',
          textAfter: 'A load over 8 is unusual.',
        },
        {
          line: 17,
          textBefore: '## Change\n\nWrite the flag:',
          command: 'cat > flag <<END\n  on\nEND',
          check: { command: 'cat flag', expect: 'is on' },
          undo: 'rm flag',
        },
        { line: 31, command: 'date', textAfter: 'Done.' },
      ],
    });
  });

  test.each([
    ['CRLF', SAMPLE.replaceAll('\n', '\r\n')],
    ['no last newline', SAMPLE.trimEnd()],
    ['capitals on a fence', SAMPLE.replace('sh check expect', 'SH Check Expect').replace('sh undo', 'sh UNDO')],
    ['tilde fences', SAMPLE.replaceAll("'''", '~~~')],
    ['a capitalised language with attributes', SAMPLE.replace('bash', 'Bash title="check it"')],
  ])('reads the same with %s', (_, text) => expect(parse(text)).toEqual(parse(SAMPLE)));

  test('takes only the commands from a transcript', () => {
    const block = '$ ls \\\n>  -l\ntotal 0\n# not this\nme@web:~$ id\nuid=0\n$ cat <<E\n$ text\nE\n$ text';
    for (const language of ['console', 'bash', '']) {
      expect(commands(`'''${language}\n${block}\n'''`)).toEqual(['ls \\\n -l', 'id', 'cat <<E\n$ text\nE', 'text']);
    }
    expect(commands("'''console\n# id\nuid=0\n'''")).toEqual(['id']);
  });

  test('never proposes output, other languages, or what a comment hides', () => {
    const others = [
      "'''\nrm unlabelled\n'''",
      "'''yaml\nrm: yaml\n'''",
      '    rm indented',
      "<!--\n\n'''sh\nrm hidden\n'''\n\n-->",
      "'''sh\n# only a comment\n'''",
      "`'''md\n'''sh\nrm quoted\n'''\n`'''",
    ];
    const { steps } = parse(`${others.join('\n\n')}\n\n'''sh\nid\n'''`);
    expect(steps).toMatchObject([{ command: 'id', line: 29 }]);
    expect(steps[0].textBefore).toContain('rm: yaml');
    expect(steps[0].textBefore).not.toContain('hidden');
  });

  test("passes over a site generator's front matter", () => {
    const runbook = parse("---\ntitle: Ours\nweight: 3\nmatch: 502\n---\n'''sh\nid\n'''");
    expect(runbook).toMatchObject({ title: 'Ours', signs: { match: ['502'] }, steps: [{ line: 6, textBefore: '' }] });
  });

  test('reads the keys of its front matter in any letter case', () => {
    const runbook = parse("---\nTitle: Ours\nMATCH: 502\nUnless: [x]\n---\n'''sh\nid\n'''");
    expect(runbook).toMatchObject({ title: 'Ours', signs: { match: ['502'], unless: ['x'] } });
  });

  test.each([
    ['', /restart.md: has no steps/],
    ['Only prose.', /restart.md: has no steps/],
    ["x\n\n'''sh\nid\n\nand prose", /restart.md:3: this code block is never closed/],
    ["'''sh undo\nid\n'''", /restart.md:1: this undo block has no step before it/],
    ["---\nmatch: [a\n---\n'''sh\nid\n'''", /front matter is not YAML/],
    ["---\nmatch:\n  - x509: bad\n---\n'''sh\nid\n'''", /match: each entry must be a phrase, in quotes/],
    [`${'>'.repeat(20_000)}x`, /nested too deeply/],
  ])('names what is wrong (%#)', (text, message) => expect(() => parse(text)).toThrow(message));
});

test('any text is a runbook with steps, or is refused by name; CRLF changes neither', () => {
  const markup = ['```sh', '```', '```sh check expect="', '```console', '~~~sh undo', '---', '- ', '> ', '# ', '$ '];
  const part = fc.oneof(
    { weight: 3, arbitrary: fc.constantFrom('\n', '\n```sh\nid\n```\n') },
    { weight: 3, arbitrary: fc.constantFrom(...markup, '<!--', '-->', '<<EOF', '\\', 'match: ', '[', '\t', '<a>') },
    fc.string({ unit: 'binary', maxLength: 4 }).filter((text) => !text.includes('\r')),
  );
  function outcome(text) {
    try {
      return parseRunbook(text, 'any.md').steps;
    } catch (error) {
      expect(error.message).toMatch(/^any\.md(:\d+)?: /);
      return error.message;
    }
  }
  const property = fc.property(fc.array(part, { maxLength: 30, size: 'max' }), (parts) => {
    const text = parts.join('');
    expect(outcome(text)).not.toHaveLength(0);
    expect(outcome(text.replaceAll('\n', '\r\n'))).toEqual(outcome(text));
  });
  fc.assert(property, { seed: 8, numRuns: 300 });
});
