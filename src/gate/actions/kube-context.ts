import { type Command, forEachChild, parse, type SyntaxNode, type Word } from 'unbash';
import { CONTEXT_CHANGE_PATTERN } from '../../destinations/kubernetes.ts';
import { isShell, type SessionTarget, type ShellEnvironment } from '../../session/target.ts';
import { quoteWord } from '../../shell/quote.ts';

/** Each client's option for choosing a context. */
const CONTEXT_OPTION_BY_CLIENT = new Map([
  ['kubectl', '--context'],
  ['oc', '--context'],
  ['helm', '--kube-context'],
]);
/** Programs that run their arguments here, with the same kubeconfig. */
const WRAPPER_PROGRAM_PATTERN = /^(watch|xargs|timeout|time|nice|nohup|command|env)$/;
/** An option, a number or duration, a signal name, the replacement string of xargs, or an assignment. */
const WRAPPER_ARGUMENT_PATTERN = /^(-|[\d.]+[smhd]?$|[A-Z_]+$|\W+$|\\.$|\w+=)/;
const XARGS_VALUE_OPTION_PATTERN = /^-[IaE]$/;
/** zsh and fish are excluded: their start-up files run for `-c` too, and can set KUBECONFIG. */
const INNER_SHELL_PATTERN = /^(\S*\/)?(ba|da|a)?sh$/;
/** These choose the cluster in some other way. */
const CLUSTER_OPTION_PATTERN = /^(--(kube-)?context|--kubeconfig|--cluster|--server|--kube-apiserver)(=|$)|^-s/;
/** After these, the context that the last prompt reported may no longer be the one that the client would use. */
const CLIENT_CONFIG_CHANGE_PATTERN =
  /\b(use-context|config use|kubectx|kubectl ctx|kubie|KUBECONFIG|HOME=|unset|env +(-\S* +)*-i?\s)|(^|[;&|(\n] *)(source|\.|eval) /;

const KUBECTL_SUBCOMMAND_PATTERN =
  /^(-.*|get|describe|logs|top|apply|create|delete|edit|patch|replace|scale|rollout|exec|run|set|label|annotate|drain|cordon|uncordon|taint|explain|expose|autoscale|attach|cp|port-forward|proxy|auth|debug|events|diff|wait|certificate|cluster-info|api-resources|api-versions|version)$/;
/** Plugins that are known to take --context. Any other could fail on it, or pass it on as an argument. */
const KUBECTL_PLUGIN_PATTERN = /^(argo|cert-manager|cnpg|tree|stern)$/;

function collectCommandNodes(node: SyntaxNode, found: Command[] = []): Command[] {
  if (node.type === 'Command') found.push(node);
  forEachChild(node, (child) => void collectCommandNodes(child, found));
  return found;
}

/** The index of the program that `words` run, after any wrappers and their arguments. Negative if there is none. */
function findProgramIndex(words: readonly Word[]): number {
  if (!WRAPPER_PROGRAM_PATTERN.test(words[0]?.value ?? '')) return 0;
  return words.findIndex(
    ({ value }, index) =>
      !WRAPPER_PROGRAM_PATTERN.test(value) &&
      !WRAPPER_ARGUMENT_PATTERN.test(value) &&
      !XARGS_VALUE_OPTION_PATTERN.test(words[index - 1]?.value ?? ''),
  );
}

/** The quoted script of `sh -c` or `watch`, if it runs here, reads no start-up file and is exactly its source text. */
function findInnerScript(words: readonly Word[]): Word | undefined {
  const [program, option, operand] = words.slice(findProgramIndex(words));
  const isShellScript = INNER_SHELL_PATTERN.test(program?.value ?? '') && /^-[eux]*c$/.test(option?.value ?? '');
  const script = isShellScript ? operand : words[0]?.value === 'watch' && !option ? program : undefined;
  return script && /^('[^']*'|"[^"\\$`]*")$/.test(script.text) ? script : undefined;
}

interface UnpinnedCall {
  offset: number;
  option: string;
  /** The call is inside a quoted script, where the context's name cannot be quoted again. */
  isNested?: boolean;
}

/** Each call of a Kubernetes client that chooses no cluster itself: its option, and the offset at which that goes. */
function findUnpinnedCalls(line: string, aliases: ShellEnvironment['aliases']): UnpinnedCall[] {
  if (!/kubectl|helm|oc/.test(line) && aliases.size === 0) return [];
  const expandAlias = (word: string) => (aliases.get(word) ?? word).trim().split(/\s+/);
  const getProgramName = (word: string) => expandAlias(word)[0]?.replace(/^\S*\//, '') ?? '';
  return collectCommandNodes(parse(line)).flatMap(({ name, args }): UnpinnedCall | UnpinnedCall[] => {
    if (!name) return [];
    const words = [name, ...args.filter((argument) => argument.type === 'Word')];
    const script = findInnerScript(words);
    if (script && line.slice(script.pos, script.end) === script.text) {
      const source = script.text.slice(1, -1);
      const calls = CLIENT_CONFIG_CHANGE_PATTERN.test(source) ? [] : findUnpinnedCalls(source, new Map());
      return calls.map(({ offset, option }) => ({ offset: script.pos + 1 + offset, option, isNested: true }));
    }
    const client = words[findProgramIndex(words)];
    const option = client && CONTEXT_OPTION_BY_CLIENT.get(getProgramName(client.value));
    if (!option || line.slice(client.pos, client.end) !== client.text) return [];
    const following = words.slice(words.indexOf(client) + 1);
    const separatorIndex = following.findIndex(({ value }) => value === '--');
    const ownWords = separatorIndex < 0 ? following : following.slice(0, separatorIndex);
    const values = [...expandAlias(client.value).slice(1), ...ownWords.map(({ value }) => value)];
    if (values[0] === 'config' || values.some((value) => CLUSTER_OPTION_PATTERN.test(value))) return [];
    if (getProgramName(client.value) !== 'kubectl' || KUBECTL_SUBCOMMAND_PATTERN.test(values[0] ?? '-'))
      return { offset: client.end, option };
    // kubectl finds a plugin by the words before the first option, and a plugin's name can have several.
    return KUBECTL_PLUGIN_PATTERN.test(values[0] ?? '') ? { offset: (ownWords.at(-1) ?? client).end, option } : [];
  });
}

/** Writes the current context into each kubectl or helm call, so that a `use-context` elsewhere cannot redirect it. */
export function pinKubeContext(
  line: string,
  target: SessionTarget | undefined,
  { aliases, variables }: ShellEnvironment,
): string {
  if (!target?.context || !isShell(target.kind)) return line;
  if (CLIENT_CONFIG_CHANGE_PATTERN.test(line) || CONTEXT_CHANGE_PATTERN.test(line)) return line;
  const { context, kind } = target;
  // helm's own variables choose its cluster, and --kube-context would override them.
  const isHelmDirected =
    /\bHELM_KUBE(CONTEXT|APISERVER)\b/.test(line) ||
    variables.has('HELM_KUBECONTEXT') ||
    variables.has('HELM_KUBEAPISERVER');
  return findUnpinnedCalls(line, aliases)
    .filter(({ option }) => !(isHelmDirected && option === '--kube-context'))
    .filter(({ isNested }) => !isNested || quoteWord(context, kind) === context)
    .sort((a, b) => b.offset - a.offset)
    .reduce(
      (text, { offset, option }) =>
        `${text.slice(0, offset)} ${option}=${quoteWord(context, kind)}${text.slice(offset)}`,
      line,
    );
}
