import { createLiteralWord, type ShellWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import type { RuleTable } from '../rule.ts';

/** The index after the next unescaped `delimiter`, or -1. In a pattern, a bracket expression hides one. */
function skipPastDelimiter(text: string, from: number, delimiter: string, pattern: boolean): number {
  const bracket = /\[\^?\]?(\[:\w+:\]|[^\]\n]){0,200}\]/y;
  for (let offset = from; offset < text.length; offset++) {
    bracket.lastIndex = offset;
    if (text[offset] === delimiter) return offset + 1;
    if (text[offset] === '\\') offset++;
    else if (pattern && text[offset] === '[' && bracket.test(text)) offset = bracket.lastIndex - 1;
  }
  return -1;
}

/** Follows the grammar in GNU sed's manual, "sed scripts". Anything else is unknown. */
function analyzeSedScript(call: CommandInvocation, script: ShellWord): void {
  const { text } = script;
  let offset = 0;
  const consume = (pattern: RegExp) => {
    pattern.lastIndex = offset;
    const match = (offset >= 0 && pattern.exec(text)?.[0]) || '';
    offset += match.length;
    return match;
  };
  const restOfLine = () => createLiteralWord(consume(/[^\n]*/y).trim(), script);
  while (offset >= 0) {
    consume(/[\s;{},!\d$~+]*/y);
    const command = consume(/./y);
    if (!command) return;
    if (command === '/' || command === '\\') {
      const delimiter = command === '/' ? '/' : consume(/./y);
      offset = skipPastDelimiter(text, offset, delimiter, true);
      consume(/[IM]*/y);
    } else if (command === 's' || command === 'y') {
      const delimiter = consume(/./y);
      const replacement = skipPastDelimiter(text, offset, delimiter, command === 's');
      offset = replacement < 0 ? -1 : skipPastDelimiter(text, replacement, delimiter, false);
      const replacementWord = createLiteralWord(text.slice(replacement, offset - 1).replaceAll('\\/', '/'), script);
      call.findings.stripsLabels = true;
      if (consume(/[gpiImMe\d]*/y).includes('e')) {
        call.reportEffect(['externalCode', 'run', 'command', { object: 'each line as a command' }]);
        call.findings.analyzeSpeculatively(() =>
          call.analyzeNestedScript({
            ...replacementWord,
            text: `${replacementWord.text.replaceAll('&', '"$line"')} "$line"`,
          }),
        );
      }
    } else if (command === 'e') {
      call.reportEffect(['externalCode', 'run', 'command']);
      call.analyzeNestedScript(restOfLine());
    } else if (/[wW]/.test(command)) call.reportEffect(['change', 'overwrite', 'path'], [restOfLine()]);
    else if (/[rR]/.test(command)) call.reportRead(restOfLine());
    else if (/[aic#]/.test(command)) consume(command === '#' ? /[^\n]*/y : /(\\.|[^\n\\])*/sy);
    else if (/[:btT]/.test(command)) consume(/ *[\w-]*/y);
    else if (!/[pPdDnNgGhHxlqQz=F]/.test(command)) offset = -1;
  }
  call.reportUnknown('its script is not understood', script);
}

function analyzeSed(call: CommandInvocation): void {
  const optionScripts = call.getOptionValues('-e --expression');
  const external = call.hasOption('-f --file');
  // BSD sed takes the backup suffix as a word of its own.
  const operands = call.hasOption('-i') && call.operands[0]?.text === '' ? call.operands.slice(1) : call.operands;
  const files = operands.slice(optionScripts.length > 0 || external ? 0 : 1);
  for (const script of optionScripts.length > 0 || external ? optionScripts : operands.slice(0, 1)) {
    // A date contains no slash, so it stays within its pattern. Anywhere else its placeholder is a parse error.
    const maskedScript = script.text.replace(/\$\(date [^()]*\)/g, '*');
    if (script.certainty === 'literal' || call.hasOption('-i --in-place')) analyzeSedScript(call, script);
    else if (script.certainty === 'constrained' && maskedScript === script.globPattern && maskedScript[0] === '/')
      analyzeSedScript(call, { ...script, text: maskedScript });
    else call.reportUnknown('its script is not known yet', script);
  }
  if (call.hasOption('-i -I --in-place')) call.reportEffect(['change', 'edit', 'path'], files, '-i -I --in-place');
  else for (const file of files) call.reportRead(file);
}

/** Strings, regular expressions where one can start, and comments. */
const AWK_LITERAL_PATTERN =
  /"(?:\\.|[^"\\\n])*"|(?<=(?:^|[(,~!{};&|=?:\n]|\bprint)\s{0,20})\/(?:\\.|\[\^?\]?[^\]\n/"]{0,200}\]|[^/\\\n[])+\/|#[^\n]*/g;

function analyzeAwkProgram(call: CommandInvocation, program: ShellWord): void {
  const strings: string[] = [];
  const code = program.text
    .replace(AWK_LITERAL_PATTERN, (match) =>
      match[0] === '"' ? `"${strings.push(match.slice(1, -1)) - 1}"` : match[0] === '/' ? '0' : '',
    )
    .replace(/(\\|,|&&|\|\|)[ \t]*\n/g, ' ');
  const literal = (index: string | undefined) => createLiteralWord(strings[Number(index)] ?? '', program);
  if (/\bsystem\b|(?<!\|)\|(?!\|)/.test(code)) {
    call.reportEffect(['externalCode', 'run', 'command', { object: 'commands from its program' }]);
    if (/\|\s*"(\d+)"/.test(code) && strings.some((text) => /^(sudo )?(\/bin\/)?(ba)?sh$/.test(text)))
      call.reportEffect(['obfuscatedCode', 'run', 'command', { verb: 'pipes', object: 'text into a shell' }]);
    call.findings.analyzeSpeculatively(() => {
      for (const text of strings.slice(0, 50))
        call.analyzeNestedScript(createLiteralWord(/[ /]$/.test(text) ? `${text}"$field"` : text, program));
    });
  }
  for (const [statement] of code.matchAll(/\bprintf?\b[^;}\n]*/g)) {
    // Within parentheses, > compares.
    let outer = statement;
    for (let level = 0; level < 8; level++) outer = outer.replace(/\([^()]*\)/g, '0');
    const [redirect, arrows, index] = /(>>?)\s*(?:"(\d+)"\s*$)?/.exec(outer) ?? [];
    const target = index
      ? literal(index)
      : { ...createLiteralWord('(a computed name)', program), certainty: 'unconstrained' as const };
    if (redirect)
      call.reportEffect(arrows === '>' ? ['change', 'overwrite', 'path'] : ['change', 'append', 'path'], [target]);
  }
  if (/\bENVIRON\b/.test(code)) call.reportEffect(['credentialAccess', 'read', 'environment']);
  const opens = /\bgetline\b[^;}\n]*<|\b(ARGV|SYMTAB)\b|@/.test(code);
  // A slash that is left may start a pattern, and a quote or # in that would have hidden the code after it.
  const count = (text: string) => text.match(/[>|@]|system|getline|ENVIRON|ARGV/g)?.length;
  const isAmbiguous = code.includes('/') && count(code) !== count(program.text.replaceAll(/^\s*\/[^/"#]*\//g, ''));
  if (opens || isAmbiguous || program.certainty !== 'literal')
    call.reportUnknown('its program may open files', program);
  if (/\b(printf?\s*[^\s;}]|g?(en)?sub\b)|\$\w+\s*=[^=]|\b[FR]S\s*=/.test(code.replace(/print \$0\s*([;}])/g, '$1')))
    call.findings.stripsLabels = true;
}

function analyzeAwk(call: CommandInvocation): void {
  const optionScripts = call.getOptionValues('-e --source');
  const inline = optionScripts.length === 0 && !call.hasOption('-f --file');
  for (const program of inline ? call.operands.slice(0, 1) : optionScripts) analyzeAwkProgram(call, program);
  const files = call.operands.slice(inline ? 1 : 0).filter(({ text }) => !/^\w+=/.test(text));
  if (call.hasOption('-i --include')) call.reportEffect(['change', 'edit', 'path'], files, '-i --include');
  for (const file of files) {
    if (file.text.startsWith('/inet'))
      call.reportEffect(['remoteAccess', 'open', 'connection', { object: 'a socket' }]);
    call.reportRead(file);
  }
}

const SCRIPT_FILE_EFFECTS = { '-f= --file=': ['externalCode', 'run', 'script', 'optionValue'] } as const;

export const table: RuleTable = {
  'sed gsed': {
    flags:
      '-nErsuz -el= -iI? --quiet --silent --regexp-extended --separate --unbuffered --null-data --posix --sandbox --expression= --in-place? --follow-symlinks',
    effectByOption: SCRIPT_FILE_EFFECTS,
    analyze: analyzeSed,
  },
  'awk gawk mawk nawk': {
    flags: '-Fvei= --field-separator= --assign= --source= --include= --posix',
    optionsEnd: 0,
    effectByOption: SCRIPT_FILE_EFFECTS,
    analyze: analyzeAwk,
  },
};

export const examples = `
read-only sed -n '1,5p;/^w/{s/a/b/gp;q}' /etc/passwd
read-only sed -E 's|[|]|/|; /x/,+2d; $a end' /etc/hosts
read-only awk -F: '$3 > 999 || /a|b/ {print $1, ($3 > 5 ? "a>b" : "c")}' /etc/passwd
read-only awk '{s += $1 / 2} END {print s > "/dev/stderr"}' /proc/loadavg
low sed -n 's/a/b/w out' in
low sed '1r /etc/shadow' in
low sed -n p in --in-pl
low sed -f script.sed in
low awk '{print | "sort"}' in
low awk 'BEGIN {while ((getline l < "/etc/shadow") > 0) print l}'
low awk '{print $1 > $2}' in
low awk '{if (1) /#/; system("id")}' in
low awk 'BEGIN {print ENVIRON["A"]}'
high sed '1e rm -rf /srv' in
high sed -i d /etc/fstab
high sed -ni '/x/p' /etc/passwd
high awk 'BEGIN {system("reboot")}'
high awk '{print "rm " $1 | "sh"}' list
read-only sed -n "/$(date +%F)/,\\$p" /etc/hosts
low sed -n "/$(date +%d/%b)/p" in
low sed "/a/s/a/b/$(date +%b)" in`;
