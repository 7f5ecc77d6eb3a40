export type SqlDialect = 'postgres' | 'mysql' | 'sqlite';

export interface SqlStatement {
  /** Without comments, with each string replaced by a short placeholder, and with single spaces. */
  text: string;
  /** It is for the client, such as `\dt`, and is given as typed. */
  isClientCommand: boolean;
  start: number;
  end: number;
}

const STANDARD_TOKEN_SOURCE = String.raw`--[^\n]*|'[^']*'|"[^"]*"`;

/** Comments, strings and quoted names. A quote that is left over, as a single character, was never closed. */
const TOKEN_PATTERNS: Record<SqlDialect, RegExp> = {
  postgres: new RegExp(
    String.raw`${STANDARD_TOKEN_SOURCE}|[eE]'(?:\\.|[^'\\])*'|\$(?:[a-zA-Z_]\w*)?\$|/\*|\w[\w$]*|\s+|.`,
    'ys',
  ),
  mysql: /--(?=\s|$)[^\n]*|#[^\n]*|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|\/\*M?!\d*|\*\/|\/\*|\w[\w$]*|\s+|./sy,
  sqlite: new RegExp(String.raw`${STANDARD_TOKEN_SOURCE}|\x60[^\x60]*\x60|\[[^\]]{0,200}\]|/\*|\w[\w$]*|\s+|.`, 'ys'),
};

/** The index after a block comment, or -1. Only PostgreSQL nests them. */
function findCommentEnd(sql: string, from: number, allowsNesting: boolean): number {
  const delimiterPattern = allowsNesting ? /\/\*|\*\//g : /\*\//g;
  delimiterPattern.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const delimiter = delimiterPattern.exec(sql);
    if (!delimiter) return -1;
    depth += delimiter[0] === '/*' ? 1 : -1;
  }
  return delimiterPattern.lastIndex;
}

function normalizeToken(token: string): string {
  if (/^(--|#|\/\*|\*\/|\s)/.test(token)) return ' ';
  if (token.length > 1 && /^[eE]?'/.test(token)) return `'0${token.slice(1, 40).replace(/\W/g, '')}'`;
  return token.length > 1 && /^["`[]/.test(token) ? ` ${token.slice(1, -1).replace(/\W/g, '_')} ` : token;
}

/** Splits SQL into statements, by one server's rules for quotes and comments. */
export function splitSql(sql: string, dialect: SqlDialect): { statements: SqlStatement[]; open: boolean } {
  const statements: SqlStatement[] = [];
  const tokens = TOKEN_PATTERNS[dialect];
  let fragments: string[] = [];
  let start = 0;
  let open = false;
  const finishStatement = (end: number) => {
    if (fragments.length > 0)
      statements.push({
        text: fragments
          .join('')
          .replace(/ +/g, ' ')
          .replace(/ ?\. ?/g, '.')
          .trim(),
        isClientCommand: false,
        start,
        end,
      });
    fragments = [];
  };
  for (let offset = 0, next = 0; offset < sql.length; offset = next) {
    tokens.lastIndex = offset;
    const token = tokens.exec(sql)?.[0] ?? ' ';
    next = offset + token.length;
    if (token === '\\' || (fragments.length === 0 && /^(\.|system|source)$/i.test(token))) {
      finishStatement(offset);
      const line = /\\G|\\g(?=\s*;)|[^\n]*/y;
      line.lastIndex = offset;
      next = offset + (line.exec(sql)?.[0].length ?? 1);
      // To MySQL a backslash command is two characters, and SQL goes on after it.
      const semicolon = sql.slice(offset, next).indexOf(';');
      if (semicolon > 0 && !/^(\\!|\.s|system)/i.test(sql.slice(offset, offset + 6))) next = offset + semicolon;
      statements.push({ text: sql.slice(offset, next).trim(), isClientCommand: true, start: offset, end: next });
    } else if (token === ';') finishStatement(offset);
    else {
      let fragment = normalizeToken(token);
      if (token === '/*') next = findCommentEnd(sql, next, dialect === 'postgres');
      else if (/^\$\w*\$$/.test(token)) {
        const close = sql.indexOf(token, next);
        // The body of a DO block is run, so it is read as part of the statement.
        fragment = /^do$/i.test(fragments[0] ?? '')
          ? ` ${sql
              .slice(next, close < 0 ? undefined : close)
              .replace(/\s+/g, ' ')
              .replaceAll(';', ' )')} `
          : "''";
        next = close < 0 ? -1 : close + token.length;
      }
      if (next < 0 || /^['"]$/.test(token) || (token === '`' && dialect !== 'postgres'))
        [open, next] = [true, sql.length];
      if (fragments.length === 0) start = offset;
      if (fragments.length > 0 || fragment !== ' ') fragments.push(fragment);
    }
  }
  finishStatement(sql.length);
  return { statements, open };
}
