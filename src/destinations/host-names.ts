import { isIP } from 'node:net';
import type { FileReader } from '../config/file-reader.ts';

/** Returns `name`, the names that resolv.conf's search list makes of it, and those that share its line in /etc/hosts. */
export function listEquivalentNames(name: string, files: FileReader): string[] {
  const searchLines = [...(files.readFile('/etc/resolv.conf') ?? '').matchAll(/^\s*(?:search|domain)\s(.*)/gm)];
  const domains = name.includes('.') || isIP(name) ? [] : (searchLines.at(-1)?.[1]?.match(/[\w-][\w.-]*/g) ?? []);
  const hostsLines = (files.readFile('/etc/hosts') ?? '').toLowerCase().split('\n');
  const synonyms = hostsLines
    .filter((line) => line.includes(name))
    .map((line) => line.replace(/#.*/, '').trim().split(/\s+/))
    // Block lists and development setups map many unrelated names to these.
    .filter((words) => words.includes(name) && !/^(127\.|0\.0\.0\.0$|::1?$)/.test(words[0] ?? ''));
  return [name, ...domains.map((domain) => `${name}.${domain.replace(/\.$/, '')}`), ...synonyms.flat()];
}
