import type { StandardInput } from './simple-command.ts';
import { joinWords, type ShellWord } from './word.ts';

/** The text that arrives on standard input, if the line contains it literally. */
export function getInputText(input: StandardInput | undefined): ShellWord | undefined {
  if (input?.kind === 'text') return input.word;
  if (input?.kind !== 'pipe' || !input.from) return undefined;
  const [program, ...args] = input.from.words;
  if (program?.text === 'cat' && args.length === 0) return getInputText(input.from.input);
  if (program?.text !== 'echo' && program?.text !== 'printf') return undefined;
  const outputText = args.filter((word, index) => index > 0 || !/^(-[neE]+|%s(\\n)?)$/.test(word.text));
  const word = joinWords(outputText, program.text === 'echo' ? ' ' : '\n');
  const text = word.text.replace(/(\\r)?\\n/g, '\n');
  // Other escapes and formats can produce any text.
  return /\\[x0-7u]/.test(text) || (program.text === 'printf' && /%[sbc]/.test(text)) ? undefined : { ...word, text };
}

/** The file that arrives on standard input, if it comes straight from one. */
export function getInputFile(input: StandardInput | undefined): ShellWord | undefined {
  if (input?.kind === 'file') return input.word.source ? undefined : input.word;
  const words = input?.kind === 'pipe' ? input.from?.words : undefined;
  return words?.length === 2 && words[0]?.text === 'cat' && !words[1]?.source ? words[1] : undefined;
}
