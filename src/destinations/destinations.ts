export interface ContactedHost {
  /** Every known name and address of one machine. The first is as the command gives it. */
  names: string[];
  /** It only relays the connection, as with `ssh -J`. */
  isJumpHost?: boolean;
  /** It is the API server of a Kubernetes context. */
  isClusterServer?: boolean;
  /** It is only a word of a command that could not be resolved. */
  isGuess?: boolean;
}

/** A part of a command whose destination is not known. */
export interface UnresolvedDestination {
  /**
   * - `host`: it contacts some host, as `ssh $HOST` does.
   * - `cluster`: it contacts some Kubernetes cluster.
   * - `code`: it runs code that was not read, and which could contact anything.
   * - `missing`: like `code`, for a program that was not found. Exit status 127 shows that nothing ran.
   */
  kind: 'host' | 'cluster' | 'code' | 'missing';
  /** A clause for the user, such as "the host $HOST is known only when it runs". */
  reason: string;
  /** The user has previewed and shared output from it, so only proposals are still restricted. */
  isOutputShared?: boolean;
}

/** The hosts and clusters that a command may contact, besides the machine that runs it. */
export interface CommandDestinations {
  hosts: ContactedHost[];
  /** Kubernetes contexts. */
  contexts: string[];
  /** Other contexts that lead to the same cluster and namespace. */
  equivalentContexts: string[];
  unresolved: UnresolvedDestination[];
  /** Loopback ports that it forwards to those destinations. */
  forwardedPorts: number[];
  /** The files that it may write what it receives to. */
  writtenPaths: string[];
}

const removeDuplicates = <T>(items: T[]) => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

/** With no argument, returns destinations that are empty. */
export function mergeDestinations(...all: CommandDestinations[]): CommandDestinations {
  return {
    hosts: removeDuplicates(all.flatMap(({ hosts }) => hosts)),
    contexts: removeDuplicates(all.flatMap(({ contexts }) => contexts)),
    equivalentContexts: removeDuplicates(all.flatMap(({ equivalentContexts }) => equivalentContexts)),
    unresolved: removeDuplicates(all.flatMap(({ unresolved }) => unresolved)),
    forwardedPorts: removeDuplicates(all.flatMap(({ forwardedPorts }) => forwardedPorts)),
    writtenPaths: removeDuplicates(all.flatMap(({ writtenPaths }) => writtenPaths)),
  };
}
