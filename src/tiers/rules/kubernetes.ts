import type { ShellWord } from '../../shell/word.ts';
import { joinWordText } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { analyzeTransferredPaths } from '../copy-destinations.ts';
import { isStandardKubeconfig } from '../environment.ts';
import { analyzeContainerCommand } from '../nested-code.ts';
import type { Operation } from '../operations.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const WORKLOAD_TYPE_PATTERN = /^(deploy(ments?)?|sts|statefulsets?|ds|daemonsets?|dc|deploymentconfigs?)(\.|$)/i;
/** A controller recreates these, or nothing depends on them. */
const REPLACEABLE_TYPE_PATTERN =
  /^(po|pods?|jobs?|rs|replicasets?|ev|events?|hpa|horizontalpodautoscalers?|leases?|csr|certificaterequests?|orders?|challenges?|pdb|cj|cronjobs?)(\.|$)/i;

/** The objects that the operands name, as `type name…` or `type/name…`. */
function parseObjectOperands(call: CommandInvocation): { type: string; word: ShellWord }[] {
  const words = call.operands.filter(({ text }) => !/=|-$/.test(text));
  const [first, ...names] = words;
  if (!first) return [];
  if (first.text.includes('/')) return words.map((word) => ({ type: word.text.split('/')[0] ?? '', word }));
  if (names.length === 0) return [{ type: first.text, word: { ...first, certainty: 'constrained' } }];
  return names.map((word) => ({
    type: first.text,
    word: { ...word, start: Math.min(first.start, word.start), text: `${first.text}/${word.text}` },
  }));
}

function reportObjectChanges(
  call: CommandInvocation,
  operation: Operation,
  getRisk: (type: string) => 'change' | 'dataLoss' | 'outage' = () => 'change',
): void {
  const objects = parseObjectOperands(call);
  if (objects.length === 0)
    call.reportEffect([
      getRisk(''),
      operation,
      'manifest',
      { target: '-f --filename -k --kustomize', object: 'the objects in manifest' },
    ]);
  for (const { type, word } of objects) {
    const resource = WORKLOAD_TYPE_PATTERN.test(type) ? 'workload' : 'object';
    call.reportEffect(
      [getRisk(type), operation, resource, word.text === type ? { object: `each matching ${resource}` } : undefined],
      [word],
      '--all -A --replicas',
    );
  }
}

const SELECTOR_OPTIONS = '-A -l= --all-namespaces --selector= --field-selector=';
const OUTPUT_OPTIONS = '-o= --output= --template= --no-headers --show-managed-fields --allow-missing-template-keys';
const CHANGE_OPTIONS = `${SELECTOR_OPTIONS} -fkopc= --filename= --kustomize= --output= --patch= --type= --timeout= --grace-period= --container= --replicas= --to-revision= --current-replicas= --subresource= --field-manager= --patch-file= --pod-selector= --all --force`;
const createKubectlChangeRule = (analyze: CommandRule['analyze'], overrides?: CommandRule): CommandRule => ({
  flags: CHANGE_OPTIONS,
  dryRunOptions: '--dry-run?',
  analyze,
  ...overrides,
});

function analyzeKubectlGet(call: CommandInvocation): void {
  const format = call.getOptionValue('-o --output')?.text ?? '';
  const raw = call.getOptionValue('--raw');
  const template = call.getOptionValue('--template')?.text ?? '';
  // From -v=8 on, the log holds the server's whole answer.
  const printsFullObject = !/^(wide|name|)$/.test(format) || template !== '' || call.hasOption('-v --v');
  const [type] = call.operands;
  const selectsSecrets =
    call.operands.some(({ text }) => /(^|[, ])secrets?($|[,/. ])/i.test(text)) ||
    type?.certainty === 'unconstrained' ||
    /\bsecrets?\b/i.test(joinWordText(type?.source)) ||
    call.hasOption('-f --filename');
  if (
    (selectsSecrets && printsFullObject) ||
    /secrets|\/(proxy(?!\/(stats\/summary|metrics(\/\w+)?|healthz|configz)$)|exec)\b/.test(raw?.text ?? '') ||
    raw?.certainty === 'unconstrained'
  )
    call.reportEffect(['credentialAccess', 'print', 'credential', { object: 'Kubernetes secrets' }]);
  if (/^[\w-]+-file=/.test(format)) call.reportUnknown('reads a template file');
  if (printsFullObject) call.findings.printsFileContents = true;
  if (/\.(env|data|args|command|annotations)\b|\.\.\w/.test(format + template)) call.findings.ungrantable = true;
}

export function analyzeClusterOptions(call: CommandInvocation): void {
  const namespace = call.getOptionValue('-n --namespace');
  if (namespace?.certainty === 'literal') call.effectDetails = { namespace: namespace.text };
  for (const file of call.getOptionValues('--kubeconfig'))
    if (!isStandardKubeconfig(file)) call.reportEffect(['change', 'use', 'kubeconfig'], [file]);
  for (const { text } of call.getOptionValues('-f --filename'))
    if (text.includes('://')) call.reportRemoteAccess(call.createImpliedWord(text));
}

const kubectlRule: CommandRule = {
  supportsHelp: true,
  flags:
    '-nv= -s@ --namespace= --context= --cluster= --user= --kubeconfig= --server@ --request-timeout= --as= --as-group= --insecure-skip-tls-verify --v=',
  analyzeCommon: analyzeClusterOptions,
  subcommands: {
    get: createReadOnlyRule(
      `${SELECTOR_OPTIONS} ${OUTPUT_OPTIONS} -wR -Lf= --recursive --server-print --filename= --watch --watch-only --show-labels --show-kind --label-columns= --sort-by= --ignore-not-found --raw= --chunk-size= --subresource= --output-watch-events`,
      { analyze: analyzeKubectlGet, nonTerminating: '-w --watch --watch-only' },
    ),
    describe: createReadOnlyRule(`${SELECTOR_OPTIONS} -R -f= --filename= --recursive --chunk-size= --show-events`, {
      printsFileContents: true,
      analyze: analyzeKubectlGet,
    }),
    logs: createReadOnlyRule(
      '-fp -cl= --follow --previous --container= --selector= --all-containers --all-pods --tail= --since= --since-time= --timestamps --prefix --limit-bytes= --max-log-requests= --ignore-errors --pod-running-timeout=',
      { nonTerminating: '-f --follow', printsFileContents: true },
    ),
    '(adm )?top': createReadOnlyRule(
      `${SELECTOR_OPTIONS} --containers --sort-by= --no-headers --sum --show-capacity --show-swap --use-protocol-buffers`,
    ),
    events: createReadOnlyRule(`${OUTPUT_OPTIONS} -Aw --all-namespaces --watch --for= --types= --chunk-size=`, {
      nonTerminating: '-w --watch',
      analyze: analyzeKubectlGet,
    }),
    'adm node-logs': createReadOnlyRule('-ul= --unit= --role= --since= --until= --tail= --path=', {
      printsFileContents: true,
    }),
    project: createReadOnlyRule('-q --short', { effectWithOperands: ['change', 'switch', 'project', 'operands'] }),
    'argo rollouts (get|list|status|version)': createReadOnlyRule('-Aw --watch --all-namespaces', {
      nonTerminating: '-w --watch',
    }),
    'explain|version|api-resources|api-versions|status|projects|(plugin|krew) list|(cnpg|cert-manager) status|tree|options':
      createReadOnlyRule(
        '-o= --output= --client --short --recursive --api-version= --api-group= --namespaced --verbs= --categories= --cached --name-only --no-headers --sort-by=',
      ),
    'cluster-info': createReadOnlyRule('', {
      subcommands: {
        dump: createReadOnlyRule('-A -o= --all-namespaces --namespaces=', {
          printsFileContents: true,
          effectByOption: {
            '--output-directory=': ['change', 'write', 'path', { target: 'optionValue', object: 'into path' }],
          },
        }),
      },
    }),
    'auth (can-i|whoami)': createReadOnlyRule(
      '-Aq -o= --output= --list --quiet --no-headers --all-namespaces --subresource=',
    ),
    whoami: createReadOnlyRule('-c --show-server --show-context', {
      effectByOption: { '-t --show-token': ['credentialAccess', 'print', 'token'] },
    }),
    wait: createReadOnlyRule(`${SELECTOR_OPTIONS} ${OUTPUT_OPTIONS} --for= --timeout= --all`, {
      analyze: analyzeKubectlGet,
    }),
    'diff|kustomize': { flags: '-fk=', effect: ['change', 'render', 'manifest', { verb: 'renders and compares' }] },
    config: {
      subcommands: {
        'current-context|get-(contexts|clusters|users)': createReadOnlyRule('-o= --output= --no-headers'),
        view: createReadOnlyRule('-o= --minify --output=', {
          effectByOption: { '--raw --flatten': ['credentialAccess', 'print', 'kubeconfig'] },
        }),
        '[a-z-]+': ['change', 'modify', 'kubeconfig'],
      },
    },
    'rollout (status|history)': createReadOnlyRule('-w -ol= --selector= --watch --timeout= --revision= --output='),
    'rollout restart': createKubectlChangeRule((call) => reportObjectChanges(call, 'restart')),
    'rollout undo': createKubectlChangeRule((call) => reportObjectChanges(call, 'rollBack')),
    'rollout (pause|resume)': createKubectlChangeRule((call) =>
      reportObjectChanges(call, call.captureGroups[1] === 'pause' ? 'pause' : 'resume'),
    ),
    delete: createKubectlChangeRule((call) =>
      reportObjectChanges(call, 'delete', (type) =>
        !type.split(',').every((item) => REPLACEABLE_TYPE_PATTERN.test(item))
          ? 'dataLoss'
          : call.hasOption('--all -A --all-namespaces')
            ? 'outage'
            : 'change',
      ),
    ),
    scale: createKubectlChangeRule((call) =>
      reportObjectChanges(call, 'scale', () =>
        /^0+$/.test(call.getOptionValue('--replicas')?.text ?? '') ? 'outage' : 'change',
      ),
    ),
    patch: createKubectlChangeRule((call) =>
      reportObjectChanges(call, 'patch', () =>
        /"?replicas"?: *0\b|replicas", ?"value": ?0\b|finalizers/.test(call.getOptionValue('-p --patch')?.text ?? '')
          ? 'outage'
          : 'change',
      ),
    ),
    replace: createKubectlChangeRule((call) =>
      reportObjectChanges(call, 'replace', () =>
        call.hasOption('--force') || /finalize/.test(call.argumentText) ? 'dataLoss' : 'change',
      ),
    ),
    apply: createKubectlChangeRule((call) => reportObjectChanges(call, 'apply'), {
      effectByOption: { '--prune': ['dataLoss', 'delete', 'object', { object: 'objects missing from the manifest' }] },
    }),
    'create token': ['credentialAccess', 'create', 'token', { verb: 'makes' }],
    create: createKubectlChangeRule((call) =>
      call.reportEffect(
        /cluster-admin/.test(call.argumentText)
          ? ['exposure', 'grant', 'permission', { object: 'cluster-admin' }]
          : ['change', 'create', 'object', 'first'],
      ),
    ),
    'edit|label|annotate|expose|autoscale|set \\w+': createKubectlChangeRule((call) =>
      reportObjectChanges(call, 'modify'),
    ),
    '(adm )?(cordon|uncordon)': ['change', 'subcommand', 'node', 'operands'],
    '(adm )?drain': createKubectlChangeRule((call) =>
      call.reportEffect(['outage', 'evict', 'node', { target: 'operands', object: 'every pod from node' }]),
    ),
    '(adm )?taint': createKubectlChangeRule((call) =>
      call.reportEffect(
        /NoExecute(?!-)/.test(call.operandText)
          ? ['outage', 'evict', 'node', { target: 'second', object: 'pods from node' }]
          : ['change', 'modify', 'node', { target: 'second', verb: 'taints' }],
      ),
    ),
    exec: {
      flags: '-itq -c= --stdin --tty --quiet --container= --pod-running-timeout=',
      analyze: (call) =>
        analyzeContainerCommand(
          call,
          `pod ${call.operands[0]?.text}`,
          call.operands.slice(call.endOfOptionsIndex ?? 1),
        ),
    },
    rsh: {
      flags: '-tT -c=',
      optionsEnd: 0,
      analyze: (call) => analyzeContainerCommand(call, `pod ${call.operands[0]?.text}`, call.operands.slice(1)),
    },
    'run|debug': {
      flags: '*',
      effect: ['change', 'start', 'pod', 'first'],
      analyze: (call) =>
        call.endOfOptionsIndex !== undefined &&
        call.analyzeNestedCommand(call.operands.slice(call.endOfOptionsIndex), call.getRemoteContext('new pod')),
    },
    'certificate (approve|deny)': ['change', 'subcommand', 'certificate', { target: 'operands', object: 'request' }],
    cp: {
      flags: '-c=',
      effect: ['change', 'copy', 'path', { target: 'last', object: 'to path' }],
      analyze: analyzeTransferredPaths,
    },
    'port-forward|proxy|attach': {
      effect: ['change', 'open', 'connection', { object: 'a connection into the cluster' }],
      nonTerminating: true,
    },
    'adm prune': {
      effect: ['change', 'preview', 'resource', { object: 'pruning' }],
      effectByOption: {
        '--confirm': ['dataLoss', 'delete', 'resource', { target: 'operands', object: 'each unused resource' }],
      },
    },
    'delete-project': ['dataLoss', 'delete', 'project', 'operands'],
  },
};

export const table: RuleTable = {
  'kubectl oc kubecolor': kubectlRule,
};

export const examples = `
read-only kubectl help delete
read-only kubectl drain -h
read-only kubectl -n shop delete pod api --help
low kubectl exec api -- reboot-check --help
high kubectl delete ns shop --selector --help
read-only kubectl -n shop get pods,svc -o wide --show-labels
read-only kubectl get secrets -A
read-only kubectl logs -f deploy/api -c app --since=10m
read-only kubectl logs $(kubectl get pods -o name | head -1)
read-only kubectl exec api-0 -- df -h
read-only kubectl auth can-i delete pods
low kubectl get secret db -o yaml
low kubectl config view --raw
low kubectl delete pod api-0
low kubectl delete ns shop --dry-run=server
low kubectl cordon node-3
low kubectl get pods $FLAGS
high kubectl delete pvc data-0 --dry-run=none
high kubectl delete pods --all
high kubectl --token abc delete -f app.yaml
high kubectl scale sts db --replicas 0
high kubectl debug node/a -it --image=busybox -- chroot /host reboot
read-only kubectl auth can-i --list --no-headers
read-only kubectl wait --for=condition=Ready pod/api-0 -o name
read-only oc project
low kubectl get secret db -v=8
low kubectl describe secret db -v 9
low kubectl wait --for=create secret/db -o yaml
high kubectl patch deploy api --type=json -p '[{"op":"replace","path":"/spec/replicas","value":0}]'
high microk8s.kubectl scale deploy api --replicas=0
high oc adm prune images --confirm
low kubectl get secrets -o name | xargs kubectl get -o json
read-only kubectl get pods | awk '$3 != "Running" {print $1}' | xargs kubectl describe pod
read-only kubectl get pods -A | grep Crash | awk '{print $1, $2}' | while read ns pod; do kubectl logs -n $ns $pod; done
low kubectl get pods | awk '{print $5}' | xargs kubectl describe pod
low kubectl get pods | awk '$1 = "-v=9" {print $1}' | xargs kubectl describe pod
low kubectl get secrets -o name | while read s; do kubectl get $s -o yaml; done
read-only kubectl get --raw /api/v1/nodes/n1/proxy/stats/summary
read-only kubectl cnpg status main
read-only kubectl get pods -o json | jq -r '.items[].metadata.name' | xargs -n1 kubectl logs`;
