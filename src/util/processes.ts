// Reads Linux's /proc. It is absent on macOS, hides other users' files, and loses entries as processes end, so every
// function here returns what it could read.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

function readOrDefault<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

const readText = (path: string) => readOrDefault(() => readFileSync(path, 'utf8'), '');
const listDirectory = (path: string) => readOrDefault(() => readdirSync(path), []);
const listProcessIds = () => listDirectory('/proc').map(Number).filter(Boolean);

export const readProcessLink = (pid: number, name: string): string =>
  readOrDefault(() => readlinkSync(`/proc/${pid}/${name}`), '');

export const readProcessArguments = (pid: number): string[] =>
  readText(`/proc/${pid}/cmdline`).split('\0').slice(0, -1);

export function readProcessEnvironment(pid: number): Map<string, string> {
  const entries = [...readText(`/proc/${pid}/environ`).matchAll(/([^=\0]+)=([^\0]*)/g)];
  return new Map(entries.map(([, name = '', value = '']) => [name, value]));
}

function readProcessStatus(pid: number) {
  // The second field is the program's name in parentheses, which may hold spaces and parentheses.
  const fields = readText(`/proc/${pid}/stat`)
    .replace(/^.*\) /s, '')
    .split(' ')
    .map(Number);
  return { pid, parentPid: fields[1], isForeground: fields[2] === fields[5] };
}

/** Returns the ids of the processes below `rootPid`, or of those that are in the foreground of their terminal. */
export function listDescendants(rootPid: number, scope: 'all' | 'foreground'): number[] {
  const processes = listProcessIds().map(readProcessStatus);
  const descendants = processes.filter(({ parentPid }) => parentPid === rootPid);
  for (const { pid } of descendants) descendants.push(...processes.filter(({ parentPid }) => parentPid === pid));
  return descendants.filter(({ isForeground }) => isForeground || scope === 'all').map(({ pid }) => pid);
}

/** Programs that carry a loopback port to another machine, as /proc names them: cut to 15 characters. */
const FORWARDER_PROGRAM_PATTERN =
  /^(ssh|sshd|sshd-session|dbclient|kubectl|oc|k9s|socat|ncat|tsh|cloudflared|session-manager|code)$/;
const TCP_LISTEN_STATE = '0A';
/** Reading the kernel's tables takes about 9 ms, and one step asks more than once. */
const SOCKET_TABLE_TTL_MS = 2000;

let socketTable = { text: '', expiresAt: 0 };
/** By socket, so that the processes are searched once for each server. */
const forwarderPids = new Map<string, number | undefined>();

function listListeningSockets(port: number, allowsCache: boolean): string[] {
  const now = performance.now();
  if (!allowsCache || now >= socketTable.expiresAt) {
    socketTable = {
      text: readText('/proc/net/tcp') + readText('/proc/net/tcp6'),
      expiresAt: now + SOCKET_TABLE_TTL_MS,
    };
  }
  return socketTable.text.split('\n').flatMap((line) => {
    const [, address = '', , state, , , , , , inode] = line.trim().split(/\s+/);
    return state === TCP_LISTEN_STATE && Number.parseInt(address.slice(-4), 16) === port ? `socket:[${inode}]` : [];
  });
}

function findSocketForwarder(socket: string): number | undefined {
  const hasSocket = (pid: number) =>
    listDirectory(`/proc/${pid}/fd`).some((descriptor) => readProcessLink(pid, `fd/${descriptor}`) === socket);
  if (!forwarderPids.has(socket)) {
    const isForwarder = (pid: number) => FORWARDER_PROGRAM_PATTERN.test(readText(`/proc/${pid}/comm`).trim());
    forwarderPids.set(
      socket,
      listProcessIds().find((pid) => isForwarder(pid) && hasSocket(pid)),
    );
  }
  return forwarderPids.get(socket);
}

/** Returns the id of the process that forwards TCP `port` to another machine, as `ssh -L` does. */
export function findPortForwarder(port: number, { allowsCache }: { allowsCache: boolean }): number | undefined {
  return listListeningSockets(port, allowsCache).map(findSocketForwarder).find(Boolean);
}

/** Returns the running processes whose output reaches the standard input of `pid` through pipes. */
export function listPipeWriters(pid: number): number[] {
  const outputs = listProcessIds().map((writer) => ({ writer, pipe: readProcessLink(writer, 'fd/1') }));
  const readers = new Set([pid]);
  for (const reader of readers) {
    const input = readProcessLink(reader, 'fd/0');
    for (const { writer, pipe } of outputs) if (pipe === input && pipe.startsWith('pipe:')) readers.add(writer);
  }
  return [...readers].slice(1);
}
