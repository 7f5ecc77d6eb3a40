import { parse as parseYaml } from 'yaml';
import { ConfigError, getErrorMessage } from '../config/error.ts';
import { findEntryByName } from '../config/names.ts';
import { type MarkdownBlock, parseMarkdownBlocks } from './markdown-blocks.ts';
import type { MatchPatterns, Runbook, RunbookStep } from './runbook.ts';

const SHELL_LANGUAGE_PATTERN = /^(sh|bash|zsh|ksh|fish|shell|shell-?script)$/;
/** In these, and in a block with no language, only what follows a prompt is a command. */
const CONSOLE_LANGUAGE_PATTERN = /^(console|terminal|(sh|bash|shell)-?session|)$/;
const PROMPT_PATTERN = /^ *(?:\$|\[?[\w.-]+@[\w.-]+[: ][^\n$#]{0,80}[$#]) +(?=\S)/;
const ROOT_PROMPT_PATTERN = /^ *# +(?=\S)/;
const FRONT_MATTER_PATTERN = /^\s*---[ \t]*\n(?=[\w#])([\s\S]*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)/;
const MAX_STEPS = 500;
/** Well above the gate's limit on command length. */
const MAX_COMMAND_LENGTH = 20_000;

type MarkdownCodeBlock = Extract<MarkdownBlock, { type: 'code' }>;

const isComment = (line: string) => /^\s*(#|$)/.test(line);

/** A command continues after a backslash, an operator, or into a here-document. Other lines are its output. */
function extractPromptedCommands(lines: string[], prompt: RegExp): string[] {
  const commands: string[] = [];
  let continues = false;
  let delimiter: string | undefined;
  for (const line of lines) {
    const more: boolean = continues || delimiter !== undefined;
    if (!more && !prompt.test(line)) continue;
    const text: string = line.replace(more ? /^>( |$)/ : prompt, '');
    commands.push(more ? `${commands.pop()}\n${text}` : text);
    continues = delimiter === undefined && /(\\|\||&&)$/.test(text.trimEnd());
    if (delimiter === undefined) delimiter = /(?<!<)<<-? ?['"]?([A-Za-z_]\w*)/.exec(text)?.[1];
    else if (text.trim() === delimiter) delimiter = undefined;
  }
  return commands;
}

function extractCommands({ info, text }: MarkdownCodeBlock): string[] {
  const language = (/^[{.]*([\w-]*)/.exec(info)?.[1] ?? '').toLowerCase();
  const lines = text.split('\n');
  const first = lines.find((line) => !isComment(line));
  if (!SHELL_LANGUAGE_PATTERN.test(language) && !CONSOLE_LANGUAGE_PATTERN.test(language)) return [];
  if (first && PROMPT_PATTERN.test(first)) return extractPromptedCommands(lines, PROMPT_PATTERN);
  if (SHELL_LANGUAGE_PATTERN.test(language)) return first ? [text.trim()] : [];
  if (!language) return [];
  return extractPromptedCommands(
    lines,
    lines.some((line) => PROMPT_PATTERN.test(line)) ? PROMPT_PATTERN : ROOT_PROMPT_PATTERN,
  );
}

/** Front matter that a site generator or a wiki has added is ignored. */
function parseFrontMatter(yaml: string, file: string): { title?: string; signs: MatchPatterns } {
  let fields: Record<string, unknown>;
  try {
    fields = { ...parseYaml(yaml, { schema: 'failsafe', logLevel: 'error' }) };
  } catch (error) {
    throw new ConfigError({ file }, `its front matter is not YAML: ${getErrorMessage(error).split('\n')[0]}`);
  }
  const field = (key: string) => findEntryByName(fields, key)?.[1];
  const title = field('title');
  const phrases = (key: keyof MatchPatterns) =>
    [field(key) || []].flat().map((phrase) => {
      if (typeof phrase === 'string' && phrase.trim() && phrase.split('<').length <= 2) return phrase.trim();
      throw new ConfigError({ file }, `${key}: each entry must be a phrase, in quotes, with at most one <blank>.`);
    });
  return {
    title: typeof title === 'string' ? title : undefined,
    signs: { match: phrases('match'), hint: phrases('hint'), unless: phrases('unless'), fill: phrases('fill') },
  };
}

/** Throws a ConfigError that names the file, and the line where there is one. */
export function parseRunbook(text: string, file: string): Runbook {
  const source = text.replace(/\r\n?/g, '\n');
  const [front = '', yaml = ''] = FRONT_MATTER_PATTERN.exec(source) ?? [];
  const { title, signs } = parseFrontMatter(yaml, file);
  const fail = (reason: string, line?: number) => new ConfigError({ file, line }, reason);
  let pieces: MarkdownBlock[];
  try {
    pieces = parseMarkdownBlocks(front.replace(/.+/g, '') + source.slice(front.length));
  } catch (error) {
    throw error instanceof RangeError ? fail('has lists or quotes that are nested too deeply.') : error;
  }

  const steps: RunbookStep[] = [];
  const prose: string[] = [];
  let heading = '';
  /** The step whose section is still open. */
  let open: RunbookStep | undefined;
  const takeProse = () => prose.splice(0).join('\n\n');
  for (const piece of pieces) {
    const commands = piece.type === 'code' ? extractCommands(piece) : [];
    if (piece.type === 'code' && !piece.closed) throw fail('this code block is never closed.', piece.line);
    if (commands.some(({ length }) => length > MAX_COMMAND_LENGTH))
      throw fail('this block is too long to be a step.', piece.line);
    if (piece.type === 'heading') {
      if (open) open.textAfter = takeProse();
      [open, heading] = [undefined, piece.text];
    }
    if (piece.type !== 'code' || commands.length === 0) {
      prose.push(piece.raw.replace(/^\n+/, '').trimEnd());
      continue;
    }
    const words = piece.info
      .toLowerCase()
      .replace(/"[^"]*"/g, '')
      .split(/\s+/);
    const role = (['check', 'undo'] as const).find((word) => words.includes(word));
    if (!role) {
      const literal = words.includes('literal');
      for (const command of commands) {
        open = { line: piece.line, heading, textBefore: takeProse(), textAfter: '', command, literal };
        steps.push(open);
      }
      continue;
    }
    const step = steps.at(-1);
    if (!step) throw fail(`this ${role} block has no step before it.`, piece.line);
    if (step[role]) throw fail(`the step at line ${step.line} has a ${role} block already.`, piece.line);
    const expect = /\bexpect=(?:"([^"]*)"|'([^']*)'|(\S+))/i.exec(piece.info)?.slice(1).find(Boolean);
    if (role === 'undo') step.undo = commands.join('\n');
    else step.check = { command: commands.join(' && '), expect };
    step.textBefore = [step.textBefore, takeProse()].filter(Boolean).join('\n\n');
  }
  const last = steps.at(-1);
  if (!last) throw fail('has no steps. A step is a fenced code block marked sh, bash or console.');
  if (steps.length > MAX_STEPS) throw fail(`has more than ${MAX_STEPS} steps. Split it.`);
  last.textAfter = [last.textAfter, takeProse()].filter(Boolean).join('\n\n');
  const name = file.replace(/^.*\//, '').replace(/\.(md|markdown)$/i, '');
  return { name, title: title || pieces.find((piece) => piece.type === 'heading')?.text || name, signs, steps };
}
