import { type ShellWord, sliceWord } from './word.ts';

/**
 * The mark after an option in a list, such as `-abc -n= --color? -f< --host@`:
 * none takes no value; `=` takes one; `==` takes two; `?` takes one only if attached;
 * `<` takes a file to read; `>` a file to write; `@` a host to connect to; `!` a command to run.
 */
export type OptionKind = '' | '=' | '==' | '?' | '<' | '>' | '@' | '!';

/**
 * `-#` in a list allows a number such as `-20`. `*` allows any long option, with the value that follows it, and `*-id`
 * any whose last word is `id`.
 */
export type OptionTable = ReadonlyMap<string, OptionKind>;

export interface ParsedOption {
  name: string;
  /** Undefined for an option that is not in the table. */
  kind: OptionKind | undefined;
  word: ShellWord;
  value?: ShellWord;
}

/** In the `words` style, as with find and openssl, `-abc` is one option and not three. */
export type OptionStyle = 'letters' | 'words';

export function parseOptionTable(optionList: string, style: OptionStyle): Map<string, OptionKind> {
  const table = new Map<string, OptionKind>();
  for (const entry of optionList.match(/\S+/g) ?? []) {
    const name = entry.replace(/(?<=..)(==|[=?<>@!])$/, '');
    const kind = entry.slice(name.length) as OptionKind;
    if (style === 'words' || !/^-[^-]/.test(name)) table.set(name, kind);
    else for (const letter of name.slice(1)) table.set(`-${letter}`, kind);
  }
  return table;
}

const consumesNextWord = (kind: OptionKind | undefined) => kind !== undefined && kind !== '' && kind !== '?';

function parseLongOption(word: ShellWord, rest: ShellWord[], table: OptionTable, style: OptionStyle): ParsedOption[] {
  const equals = word.text.indexOf('=');
  let name = equals < 0 ? word.text : word.text.slice(0, equals);
  if (style === 'words' && !table.has(name) && table.has(name.slice(1))) name = name.slice(1);
  const kind = table.get(name);
  let value = equals < 0 ? undefined : sliceWord(word, equals + 1);
  if (kind === undefined) {
    // Many programs accept any unambiguous prefix of a long option.
    const prefixMatches = name.startsWith('--') ? [...table.keys()].filter((known) => known.startsWith(name)) : [];
    const [resolvedName] = prefixMatches;
    const allowed = table.has('*') || (name[1] === '-' && table.has(`*${name.slice(name.lastIndexOf('-'))}`));
    if (allowed && !prefixMatches.some((known) => table.get(known) !== '=')) {
      if (!value && /^[^-]/.test(rest.at(-1)?.text ?? '')) value = rest.pop();
      return [{ name, kind: '=', word, value }];
    }
    if (resolvedName && prefixMatches.length === 1) {
      if (!value && consumesNextWord(table.get(resolvedName))) value = rest.pop();
      return [
        { name, kind, word },
        { name: resolvedName, kind: table.get(resolvedName), word, value },
      ];
    }
  }
  if (kind === '' && /^(false|0|f)$/i.test(value?.text ?? '')) return [{ name: `${name}=false`, kind, word }];
  if (!value && consumesNextWord(kind)) value = rest.pop();
  if (kind === '==') return [value, rest.pop()].map((item) => ({ name, kind, word, value: item }));
  return [{ name, kind, word, value }];
}

/** The options in one word. `rest` holds the later words in reverse, and loses those that are taken as values. */
export function parseOptionWord(
  word: ShellWord,
  rest: ShellWord[],
  table: OptionTable,
  style: OptionStyle,
): ParsedOption[] {
  const { text } = word;
  if (table.has('-#') && /^-\d+$/.test(text)) return [{ name: '-#', kind: '?', word, value: sliceWord(word, 1) }];
  if (style === 'words' || text[1] === '-') return parseLongOption(word, rest, table, style);
  const options: ParsedOption[] = [];
  for (let index = 1; index < text.length; index++) {
    const name = `-${text[index]}`;
    const kind = table.get(name) ?? (table.has('-#') && /\d/.test(name) ? '' : undefined);
    if (!kind) {
      options.push({ name, kind, word });
      continue;
    }
    const attached =
      index + 1 < text.length
        ? sliceWord(word, index + (text[index + 1] === '=' && index + 2 < text.length ? 2 : 1))
        : undefined;
    options.push({ name, kind, word, value: attached ?? (kind === '?' ? undefined : rest.pop()) });
    break;
  }
  return options;
}
