import { parse } from 'unbash';
import { READ_ONLY_FUNCTION_PATTERN, SQL_CHANGE_RULES } from './dialects/sql-rules.ts';
import { findRule } from './registry.ts';
import { STORE_PATTERNS } from './secret-paths.ts';

/** Each command executes a small amount of code that the earlier ones did not. */
const WARM_UP_COMMANDS = `
true
a b
ls -l
cat a
a "$b"
a $(b) | c
mkdir a
rm /a
sudo a
tail /a/*
grep a b
awk 1
sed p
find .
systemctl status
journalctl
docker ps
kubectl get a
git log
curl a
psql -c help
psql -c "select a()"`.split('\n');

/** The first use of a function or a regular expression compiles it. These tasks do that incrementally. */
export function createWarmUpTasks(assess: (command: string) => unknown): (() => unknown)[] {
  const patterns = [...STORE_PATTERNS, READ_ONLY_FUNCTION_PATTERN, ...SQL_CHANGE_RULES.map(([pattern]) => pattern)];
  return [
    () => findRule(''),
    () => parse(''),
    () => parse('a'),
    // V8 compiles an expression again, to machine code, on its second use.
    ...[...patterns, ...patterns].map((pattern) => () => pattern.test('')),
    ...WARM_UP_COMMANDS.map((command) => () => assess(command)),
  ];
}
