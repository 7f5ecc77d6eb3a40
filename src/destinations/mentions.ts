import { type CommandDestinations, mergeDestinations } from './destinations.ts';
import { listSelectedContexts } from './kubernetes.ts';

/** Programs that print what another host says, with no prompt of that host's in between. */
const REMOTE_SHELL_PATTERN = /(^|[\s/;|&(`'"\\])(ssh|autossh|mosh|rsh|pssh|parallel-ssh|pdsh|clush|ansible|tsh|salt)\s/;
const HOST_LIKE_WORD_PATTERN = /(?<=[\s@'",=/({])([a-z_][\w.-]*|\d+(\.\d+){3})(?=[\s'",:;/)}|&])/gi;
const MAX_WORD_COUNT = 64;

export const mentionsRemoteShell = (line: string): boolean => REMOTE_SHELL_PATTERN.test(line);

/**
 * Where `resolved` is incomplete, or does not explain a remote shell's name in `text`, any word may be a host, as in
 * `run-remote db-01 uptime`. A word that is no host has no policy of its own, and so changes nothing.
 */
export function listMentionedDestinations(text: string, resolved: CommandDestinations): CommandDestinations {
  const start = text.search(REMOTE_SHELL_PATTERN);
  const isExplained = resolved.unresolved.length === 0 && (start < 0 || resolved.hosts.length > 0);
  const reordered = start < 0 ? ` ${text}` : `${text.slice(start)} ${text.slice(0, start)}`;
  const words = isExplained ? [] : (reordered.match(HOST_LIKE_WORD_PATTERN) ?? []);
  return {
    ...mergeDestinations(),
    hosts: [...new Set(words)].slice(0, MAX_WORD_COUNT).map((word) => ({ names: [word], isGuess: true })),
    contexts: listSelectedContexts(text),
  };
}
