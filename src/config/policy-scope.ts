import { hostname } from 'node:os';
import type { Config } from './config.ts';
import { type Connection, parseHostKeyNames } from './connection.ts';
import { ConfigError } from './error.ts';
import { LOCAL_CONNECTION } from './local-connection-name.ts';
import { formatSuggestion, isSameHost } from './names.ts';
import { splitSshDestination } from './ssh-config.ts';

export interface PolicyScope {
  /** The connection that the session was opened with. Without one, the Default profiles apply. */
  connection?: string;
  /** Further names of that connection's host, such as the HostName of its OpenSSH alias. */
  connectionNames?: readonly string[];
  /** The host that a prompt was identified as, or that a command contacts. */
  host?: string;
  /** Further names of that host, such as the one that was typed to reach it. */
  otherNames?: readonly string[];
  /** A Kubernetes context. */
  context?: string;
  /** Further contexts, such as the one through which a pod was reached. */
  otherContexts?: readonly string[];
}

/** An entity with its own AI toggle: the local shell, a saved connection or an unsaved host. */
export interface PolicySubject {
  key: string;
  hostnames: string[];
  ai?: boolean;
  savedConnection?: Connection;
}

/** Returns the host that a `command` connection's program is given, so that other routes to it keep its policy. */
function findCommandHost([program = '', ...args]: readonly string[]): string[] {
  if (/(^|\/)(ssh|autossh|mosh|telnet)$/.test(program)) return [splitSshDestination(args).host ?? []].flat();
  return args.filter((_, index) => /^(-h|--host)$/.test(args[index - 1] ?? ''));
}

function createSubject(key: string, savedConnection: Connection | undefined, savedToggle?: boolean): PolicySubject {
  const keyHostnames = key === LOCAL_CONNECTION ? [hostname()] : parseHostKeyNames(key);
  const configuredHostnames = [
    ...(savedConnection && 'host' in savedConnection ? [savedConnection.host] : []),
    ...(savedConnection?.type === 'command' ? findCommandHost(savedConnection.command) : []),
    ...(savedConnection?.hostnames ?? []),
  ];
  return {
    key,
    savedConnection,
    ai: savedConnection?.ai ?? savedToggle,
    hostnames: [...keyHostnames, ...configuredHostnames],
  };
}

const subjectIndexes = new WeakMap<Config, Map<string, PolicySubject>>();

/** Returns every subject that has a saved connection or AI toggle, by lowercase key. */
export function getKnownSubjects(config: Config): Map<string, PolicySubject> {
  let index = subjectIndexes.get(config);
  if (index) return index;
  index = new Map([[LOCAL_CONNECTION, createSubject(LOCAL_CONNECTION, undefined)]]);
  for (const [key, isEnabled] of Object.entries(config.aiToggles))
    index.set(key.toLowerCase(), createSubject(key, undefined, isEnabled));
  for (const [key, savedConnection] of Object.entries(config.connections)) {
    const savedToggle = index.get(key.toLowerCase())?.ai;
    // Saving a connection under an alias's name may point it at another machine, so only "off" carries over.
    index.set(
      key.toLowerCase(),
      createSubject(key, savedConnection, key === LOCAL_CONNECTION || !savedToggle ? savedToggle : undefined),
    );
  }
  subjectIndexes.set(config, index);
  return index;
}

/** Returns `name` as it was saved. Throws if it is unknown, so that a typo does not select the Default profiles. */
export function resolveConnectionName(config: Config, name: string): string {
  const subject = getKnownSubjects(config).get(name.toLowerCase());
  if (subject?.savedConnection || subject?.key === LOCAL_CONNECTION) return subject.key;
  const suggestion = formatSuggestion(name, [...new Set([LOCAL_CONNECTION, ...Object.keys(config.connections)])]);
  throw new ConfigError(undefined, `No connection is named "${name}". ${suggestion}`);
}

const matchesHost = (subject: PolicySubject, host: string) => subject.hostnames.some((name) => isSameHost(name, host));

export interface ScopeSubjects {
  /** The session's connection first, then the other subjects that match the scope. */
  all: PolicySubject[];
  /** The subjects whose AI toggles determine whether AI is on. */
  deciding: PolicySubject[];
}

export function findScopeSubjects(
  config: Config,
  { connection, connectionNames = [], host, otherNames = [] }: PolicyScope,
): ScopeSubjects {
  const knownSubjects = getKnownSubjects(config);
  const connectionSubject =
    knownSubjects.get(connection?.toLowerCase() ?? '') ?? createSubject(connection ?? '', undefined);
  const session = { ...connectionSubject, hostnames: [...connectionSubject.hostnames, ...connectionNames] };
  const isOnOtherHost = host !== undefined && !matchesHost(session, host);
  const otherHostNames = [host ?? [], otherNames].flat().filter((name) => !matchesHost(session, name));
  const isUnsaved = !session.savedConnection && session.key !== LOCAL_CONNECTION && connection !== undefined;
  if (otherHostNames.length === 0 && !isUnsaved) return { all: [session], deciding: [session] };

  const otherSubjects = [...knownSubjects.values()].filter(
    (subject) => subject !== connectionSubject && subject.key !== LOCAL_CONNECTION,
  );
  // `connect root@db-01` reaches the machine that a saved connection describes.
  const sameHostSubjects = isUnsaved
    ? otherSubjects.filter(
        (other) => other.savedConnection && session.hostnames.some((name) => matchesHost(other, name)),
      )
    : [];
  const reachedSubjects = otherSubjects.filter((other) => otherHostNames.some((name) => matchesHost(other, name)));
  const all = [...new Set([session, ...sameHostSubjects, ...reachedSubjects])];
  const disabledSubjects = [session, ...sameHostSubjects].filter(
    ({ key, ai }) => ai === false && key !== LOCAL_CONNECTION,
  );
  // A new host name may be the same machine under its own name, so a connection that is off stays off.
  return {
    all,
    deciding: [
      ...disabledSubjects,
      ...(isOnOtherHost && reachedSubjects.length > 0 ? [] : [session]),
      ...reachedSubjects,
    ],
  };
}
