import type { RE2JS } from 're2js';

/** Compiles a user's pattern for an engine that runs in linear time. Throws if it is not valid RE2. */
export function compileUserPattern(source: string): RE2JS {
  // Required here, so that profiles without patterns never pay for loading the engine.
  return (require('re2js') as typeof import('re2js')).RE2JS.compile(source);
}

export const escapeRegExp = (literal: string) => literal.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');

/** The words of a table that is written as text. */
export const splitWordList = (words: string) => words.trim().split(/\s+/);

/** The source of an expression that matches any one of `words`, which may be expressions themselves. */
export const buildAlternation = (words: string) => `(?:${splitWordList(words).join('|')})`;

/** A template for long expressions: backslashes are literal, and a line break with its indentation is ignored. */
export function createRegex(flags = '') {
  return (literals: TemplateStringsArray, ...substitutions: string[]) =>
    new RegExp(String.raw(literals, ...substitutions).replace(/\n\s*/g, ''), flags);
}
