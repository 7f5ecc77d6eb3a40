// Resolves the processes that are running on this machine, whose arguments no variable or function hides any more.
import { basename } from 'node:path';
import { findPortForwarder, readProcessArguments } from '../util/processes.ts';
import { hasClientRule } from './client-rules.ts';
import type { CommandDestinations } from './destinations.ts';
import { createProcessEnvironment } from './environment.ts';
import { joinArguments, resolveDestinations } from './resolve.ts';

function readProcessCommand(pid: number): string {
  const args = readProcessArguments(pid);
  // A client that is a script, such as pgcli, follows its interpreter.
  const isInterpreted =
    /^(python[\d.]*|perl|ruby|node|(ba|da)?sh)$/.test(basename(args[0] ?? '')) &&
    hasClientRule(basename(args[1] ?? ''));
  return joinArguments(isInterpreted ? args.slice(1) : args);
}

/** Returns where the process that forwards loopback `port` connects, if there is one. */
export function resolveLocalTunnel(port: number): CommandDestinations | undefined {
  const pid = findPortForwarder(port, { allowsCache: false });
  const command = pid === undefined ? '' : readProcessCommand(pid);
  // Any sshd but the listener holds the port of an `ssh -R`, and is resolved as an unknown program.
  if (!command || /sshd.*(\[listener\]| -D\b)/.test(command)) return undefined;
  return { ...resolveDestinations(command, createProcessEnvironment(pid)), forwardedPorts: [] };
}

export function resolveProcessDestinations(pid: number): CommandDestinations {
  return resolveDestinations(readProcessCommand(pid), {
    ...createProcessEnvironment(pid),
    findTunnel: resolveLocalTunnel,
  });
}
