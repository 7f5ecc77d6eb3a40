import type { RE2JS } from 're2js';

const patternCache = new Map<string, RE2JS>();

/** Compiles a user's pattern, which ignores case and runs in linear time. Throws if it is not valid RE2. */
export function compilePattern(source: string): RE2JS {
  let pattern = patternCache.get(source);
  if (!pattern) {
    // Required here, so that profiles without patterns never pay for loading the engine.
    const engine = (require('re2js') as typeof import('re2js')).RE2JS;
    pattern = engine.compile(source, engine.CASE_INSENSITIVE | engine.MULTILINE);
    patternCache.set(source, pattern);
  }
  return pattern;
}
