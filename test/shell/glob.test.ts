import { expect, test } from 'vitest';
import { compareGlobs } from '../../src/shell/glob.ts';

test.each([
  ['/a/b/c', '/a/b', 'within'],
  ['/a/bc', '/a/b', undefined],
  ['/a', '/a/b', 'holds'],
  ['/', '/a/b', 'holds'],
  ['/a/b', '/a/**', 'within'],
  ['/a/x/y/b', '/a/**/b', 'within'],
  ['/a/[bc]?', '/a/*d', 'within'],
  ['/a/*.gz', '/a/*.db', undefined],
  ['/a/*', '/a/.env', undefined],
  ['/x/db-bin.*', '**/*-bin.[0-9]*', 'within'],
  ['/x/access.log.*', '**/*-bin.[0-9]*', undefined],
])('%s and %s: %s', (path, glob, expected) => expect(compareGlobs(path, glob)).toBe(expected));
