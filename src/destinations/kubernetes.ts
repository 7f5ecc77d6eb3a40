import { parse } from 'yaml';
import * as z from 'zod';
import { createLiteralWord, type ShellWord } from '../shell/word.ts';
import { truncateLabel } from '../tiers/effect.ts';
import type { ClientCall } from './client-call.ts';

export const CONTEXT_OPTIONS = '--context --kube-context --kubecontext';
export const SERVER_OPTIONS = '-s --server --kube-apiserver';

/** Commands that change the current context to one that their arguments do not name. */
export const CONTEXT_CHANGE_PATTERN =
  /\b(update-kubeconfig|get-credentials|kubeconfig save|oc (login|project)|tsh kube login|kubectx +-(\s|;|$))/;

const kubeconfigSchema = z.object({
  'current-context': z.string().nullish(),
  contexts: z
    .array(
      z.object({
        name: z.string(),
        context: z.object({ cluster: z.string().nullish(), namespace: z.string().nullish() }).nullish(),
      }),
    )
    .nullish(),
  clusters: z
    .array(z.object({ name: z.string(), cluster: z.object({ server: z.string().nullish() }).nullish() }))
    .nullish(),
});

interface MergedKubeconfig {
  currentContext: string | undefined;
  contexts: { name: string; cluster: string | undefined; server: string | undefined; namespace: string }[];
}

/** By text: certificates make these files large, and parsing one takes longer than reading it. */
const parsedFileCache = new Map<string, z.infer<typeof kubeconfigSchema> | undefined>();
const MAX_PARSED_FILES = 8;

function parseKubeconfigFile(text: string) {
  if (!parsedFileCache.has(text)) {
    if (parsedFileCache.size >= MAX_PARSED_FILES) parsedFileCache.clear();
    try {
      parsedFileCache.set(text, kubeconfigSchema.parse(parse(text) ?? {}));
    } catch {
      parsedFileCache.set(text, undefined);
    }
  }
  return parsedFileCache.get(text);
}

/** Merges a colon-separated list of files as kubectl does. Returns undefined if one of them cannot be read. */
function readKubeconfig(client: ClientCall, pathList: ShellWord): MergedKubeconfig | undefined {
  const files = [];
  for (const text of pathList.text.split(':').filter(Boolean)) {
    const path = client.resolvePath({ ...pathList, text });
    const content = path && client.environment.files.readFile(path);
    const file = content === undefined ? undefined : parseKubeconfigFile(content);
    if (!file) return undefined;
    files.push(file);
  }
  const clusters = files.flatMap((file) => file.clusters ?? []);
  return {
    currentContext: files.map((file) => file['current-context']).find(Boolean) ?? undefined,
    contexts: files
      .flatMap((file) => file.contexts ?? [])
      .map(({ name, context }) => ({
        name,
        cluster: context?.cluster ?? undefined,
        namespace: context?.namespace ?? 'default',
        server: clusters.find((cluster) => cluster.name === context?.cluster)?.cluster?.server ?? undefined,
      })),
  };
}

/** Returns the contexts that `use-context` or its like selects in the command. The hook reports them only afterwards. */
export function listSelectedContexts(source: string): string[] {
  const selections = source.matchAll(
    /\b(?:use-context|config use|kubectx|kubectl ctx|kubie (?:ctx|exec)) +['"]?([^\s'";|&)-][^\s'";|&)]*)/g,
  );
  return [...selections].map(([, name]) => name as string);
}

/** Returns the arguments that belong to the client, and not to a command that it runs in a pod. */
function getClientArguments({ invocation }: ClientCall): readonly ShellWord[] {
  const separatorIndex = invocation.args.findIndex(({ text }) => text === '--');
  return separatorIndex < 0 ? invocation.args : invocation.args.slice(0, separatorIndex);
}

const getShellPathList = ({ environment, invocation }: ClientCall) =>
  createLiteralWord(environment.variables.get('KUBECONFIG') ?? '~/.kube/config', invocation.program);

/** Adds the contexts of the shell's own kubeconfig whose API server is at `url`: all, or those in `namespace`. */
export function addContextsOfServer(client: ClientCall, url: string, namespace?: string): void {
  const contexts = readKubeconfig(client, getShellPathList(client))?.contexts ?? [];
  for (const context of contexts) {
    const isSameServer = context.server && `${url}/`.startsWith(context.server.replace(/\/?$/, '/'));
    if (isSameServer && (namespace ?? context.namespace) === context.namespace) {
      client.resolution.destinations.equivalentContexts.push(context.name);
    }
  }
}

/** For kubectl and every other client that reads a kubeconfig. */
export function resolveKubernetes(client: ClientCall): void {
  const { invocation, environment, resolution } = client;
  const args = getClientArguments(client);
  const getChoice = (options: string, variable?: string) => {
    const values = client.getOptionValues(options, args);
    return values.length > 0 || !variable ? values : client.getVariableValues(variable);
  };
  const isHelm = invocation.name.startsWith('helm');
  const chosenContexts = getChoice(CONTEXT_OPTIONS, isHelm ? 'HELM_KUBECONTEXT' : undefined);
  // To stern, -s is --since.
  const servers = getChoice(
    /^(kubectl|oc|kubecolor)$/.test(invocation.name) ? SERVER_OPTIONS : '--server --kube-apiserver',
    isHelm ? 'HELM_KUBEAPISERVER' : undefined,
  );
  const clusters = getChoice('--cluster');
  const chosenPaths = getChoice('--kubeconfig', 'KUBECONFIG');
  const dynamicWord = [...chosenContexts, ...clusters].find(({ certainty }) => certainty !== 'literal');
  if (dynamicWord)
    return client.markUnresolved(
      'cluster',
      `the cluster ${truncateLabel(dynamicWord.text)} is known only when it runs`,
    );

  const shellPathList = getShellPathList(client);
  const shellConfig = readKubeconfig(client, shellPathList);
  const selectedContexts = resolution.sources.flatMap(listSelectedContexts);
  const addContext = (name: string) => resolution.destinations.contexts.push(name);
  const namespaceWord = getChoice('-n --namespace').at(-1);
  const spansNamespaces =
    args.some(({ text }) => /^(-A|--all-namespaces)/.test(text)) ||
    (namespaceWord && namespaceWord.certainty !== 'literal');
  for (const server of servers) {
    client.addAddress(server);
    addContextsOfServer(client, server.text);
  }
  if (servers.length > 0 && !shellConfig)
    client.markUnresolved('cluster', 'the context of that API server is not known');

  for (const pathList of chosenPaths.length > 0 ? chosenPaths : [shellPathList]) {
    const isShellConfig = pathList.text === shellPathList.text && !client.isOtherUserOrHost;
    const config = isShellConfig ? shellConfig : chosenPaths.length > 0 ? readKubeconfig(client, pathList) : undefined;
    const currentContext = config?.currentContext ?? (isShellConfig ? environment.context : undefined);
    const defaultNames = servers.length > 0 ? [] : [currentContext ?? [], selectedContexts].flat();
    const names = chosenContexts.length > 0 ? chosenContexts.map(({ text }) => text) : defaultNames;
    const mayChange = resolution.sources.some((source) => CONTEXT_CHANGE_PATTERN.test(source));
    const isUnknown = chosenContexts.length + servers.length === 0 && (!currentContext || mayChange);
    if (isUnknown || (clusters.length > 0 && !config) || names.some((name) => /[$`]/.test(name))) {
      client.markUnresolved('cluster', `the context that ${invocation.name} uses cannot be read from here`);
    }
    for (const name of names) addContext(name);
    for (const { name, cluster, server, namespace } of config?.contexts ?? []) {
      if (!names.includes(name) && !clusters.some(({ text }) => text === cluster)) continue;
      addContext(name);
      if (!server) continue;
      client.addAddress(createLiteralWord(server, invocation.program), [], { isClusterServer: true });
      // Contexts that differ only in namespace often stand for separate environments.
      addContextsOfServer(
        client,
        server,
        spansNamespaces || !isShellConfig ? undefined : (namespaceWord?.text ?? namespace),
      );
    }
  }
  if (/\b(port-forward|proxy)\b/.test(invocation.argumentText)) {
    const ports = args.flatMap(({ text }) => /^(?:--port=)?(\d+)(:\w+)?$/.exec(text)?.[1] ?? []);
    resolution.destinations.forwardedPorts.push(...ports.map(Number));
  }
}
