// Command lines, and the shell's errors about them, in text that has no prompt or exit status.
import { isRandomLine, isStandalonePassword } from '../password-shapes.ts';
import { createPatternRules, parseKeywords, type RedactionRule } from '../rule.ts';
import { markSecretArguments } from '../secret-arguments.ts';
import { isMistypedPassword, isNumberedProgram } from '../unknown-commands.ts';

const isPasswordTypedAsCommand = (value: string) => isMistypedPassword(value, isNumberedProgram);

export const MISTYPED_PASSWORD_RULES: RedactionRule[] = [
  ...createPatternRules('password', [
    // bash translates the message after the name, and fish the one before it.
    {
      keywords: 'sh:·',
      pattern:
        /^-?(?:\/[\w/]{1,20}\/)?(?:ba|da|a|k)?sh: (?:\d{1,9}: )?(\S{6,128}) ?: (?!No such|Permission|Is a|unbound|readonly|bad |ambiguous|cannot |parameter )[^:]{1,60}$/,
      accept: isPasswordTypedAsCommand,
    },
    {
      keywords: 'zsh:· fish:·',
      pattern: /^(?:zsh: command not found|fish: [^:]{1,40}): '?(\S{6,128}?)'?$/,
      accept: isPasswordTypedAsCommand,
    },
    { keywords: 'command·not·found', pattern: /^(\S{6,128}): command not found$/, accept: isPasswordTypedAsCommand },
    // A password that was typed as the user name, in the logs of sshd and login.
    {
      keywords: 'invalid·user illegal·user failed·login',
      pattern:
        /(?:[Ii]nvalid|[Ii]llegal) user (\S{8,128}(?: \S{1,64})??)(?= from | [\da-f.:]{3,45} port | \[preauth\]|$)|FAILED LOGIN .{0,80} FOR '(.{8,128})',/,
      accept: (value) => isStandalonePassword(value) || isRandomLine(value),
    },
  ]),
  {
    keywords: parseKeywords(';·command= execstart='),
    scanWindow(line) {
      const label = /; COMMAND=|^\s*ExecStart=/.exec(line.text);
      if (label) markSecretArguments(line, label.index + label[0].length);
    },
  },
];
