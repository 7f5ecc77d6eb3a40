// Tells a password that was typed at a shell prompt from a misspelled or missing program.
import { hasHighEntropy } from './entropy.ts';
import { isStandalonePassword } from './password-shapes.ts';
import { isDummyValue, isPathOrUrl } from './values.ts';

export type ProgramPredicate = (name: string) => boolean;

export const MIN_MISTYPED_LENGTH = 6;
/** A name of letters alone that is this long is a passphrase. */
const MIN_PASSPHRASE_LENGTH = 22;
/** Bounds the number of spellings that are tried. */
const MAX_PROGRAM_LENGTH = 24;
const NAME_CHARACTERS = [...'abcdefghijklmnopqrstuvwxyz-'];

/** Programs whose names contain digits. */
const NUMBERED_PROGRAM_PATTERN =
  /^(?:python|pypy|pip|ipython|php(?:-fpm)?|ruby|perl|lua|node|java|gcc|clang|llvm|iperf|sqlite|[lp]?b(?:un)?zip|apache|base|sha|md|ping|traceroute|tracepath|mysql|psql|postgres(?:ql)?|pg_[a-z]+|nginx|ip|mkfs|fsck)[-.]?(?:ext)?\d[\d.]{0,4}(?:sum|ctl|tables|-[a-z]+)*$|^(?:llvm-|x86_64-|aarch64-|x11)/;
export const isNumberedProgram: ProgramPredicate = (name) => NUMBERED_PROGRAM_PATTERN.test(name);

/** Whether `word` is a program, or is one deletion, transposition, substitution or insertion away from one. */
export function resemblesProgram(word: string, isProgram: ProgramPredicate): boolean {
  if (word.length > MAX_PROGRAM_LENGTH) return isProgram(word);
  const name = word.toLowerCase();
  return [...name, ''].some((character, index) => {
    const [before, after] = [name.slice(0, index), name.slice(index + 1)];
    return (
      isProgram(before + after) ||
      isProgram(before + after.slice(0, 1) + character + after.slice(1)) ||
      NAME_CHARACTERS.some(
        (other) => isProgram(before + other + after) || isProgram(before + other + character + after),
      )
    );
  });
}

/** A key in hexadecimal or in upper case, perhaps in groups. As an argument, it could be a digest or an identifier. */
function isSingleCaseKey(word: string): boolean {
  const characters = word.replace(/[-:]/g, '');
  return (
    /^(?:0x)?[\da-f]{16,}$/i.test(characters) ||
    (/^[A-Z\d]{12,}$/.test(characters) && (/\d[A-Z]+\d/.test(characters) || hasHighEntropy(characters)))
  );
}

/** Whether a `word` that the shell could not find is a password. */
export function isMistypedPassword(word: string, isProgram: ProgramPredicate): boolean {
  if (word.length < MIN_MISTYPED_LENGTH || isDummyValue(word) || isPathOrUrl(word) || /^\.{0,2}\/|\*{3}/.test(word))
    return false;
  if (isStandalonePassword(word) || isSingleCaseKey(word)) return true;
  const hasPasswordShape =
    /[!@#$%^&*()?]/.test(word.replace(/&&|&$/g, '')) ||
    // A number at either end, or digits in place of letters. In a program's name, 2 stands for "to".
    /^\d{3}|[^\d.]\d{2,}$|^[a-z][a-z._-]{3,}[a-z_]\d$|^[a-z]+[013457]+[a-z]+[013457][a-z\d]*$|^[a-z]{3,}[013457][a-z]{2,}$/i.test(
      word,
    ) ||
    /^(?:[A-Z][a-z]+){3,}$/.test(word) ||
    (/^[a-z-]+$/.test(word) && word.length >= MIN_PASSPHRASE_LENGTH + 2 * (word.split('-').length - 1)) ||
    (/^[A-Za-z\d]{10,}$/.test(word) && hasHighEntropy(word) && /[b-df-hj-np-tv-xz]{5}|\d/i.test(word));
  // A version or a subcommand may follow the name, as in gcc-12 and git-filter-repo.
  const stem = /^[a-z]{3,}(?=-|\d{1,2}(?:\.\d+)*$)/.exec(word)?.[0];
  return hasPasswordShape && !(stem && isProgram(stem)) && !resemblesProgram(word, isProgram);
}
