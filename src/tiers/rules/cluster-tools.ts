import type { EffectSpec } from '../effect-spec.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';
import { analyzeClusterOptions } from './kubernetes.ts';

const RELEASE_SECRETS_EFFECT: EffectSpec = [
  'credentialAccess',
  'print',
  'release',
  { target: 'first', object: 'the manifest, Secrets included, of release' },
];

const embeddedToolRule: CommandRule = {
  noOptions: true,
  analyze: (call) => call.analyzeNestedCommand([...call.subcommands, ...call.operands]),
};

export const table: RuleTable = {
  'k3s k0s microk8s minikube rke2': {
    subcommands: {
      'kubectl|crictl|ctr': embeddedToolRule,
      'status|version|ip': 'readOnly',
      'delete|reset': ['dataLoss', 'delete', 'cluster'],
      stop: ['outage', 'stop', 'cluster'],
    },
  },
  'k3s-uninstall k3s-killall k3s-agent-uninstall rke2-uninstall rke2-killall': {
    noOptions: true,
    effect: ['dataLoss', 'destroy', 'node', { verb: 'tears down', object: 'this node' }],
  },
  'kubectx kubens': createReadOnlyRule('-c --current', {
    effectWithOperands: ['change', 'switch', 'configuration', { target: 'operands', object: 'context' }],
  }),
  stern: createReadOnlyRule(
    '-At -nclso= --namespace= --context= --container= --selector= --since= --tail= --no-follow',
    {
      nonTerminating: true,
      terminatingOptions: '--no-follow',
      printsFileContents: true,
    },
  ),
  k9s: { effect: ['externalCode', 'open', 'shell', { object: 'a cluster console' }], nonTerminating: true },
  helm: {
    supportsHelp: true,
    flags:
      '-n= --namespace= --kube-context= --kubeconfig= --kube-apiserver@ --kube-as-user= --kube-as-group= --color= --debug',
    analyzeCommon: analyzeClusterOptions,
    subcommands: {
      'list|ls':
        createReadOnlyRule(`-aAqdr -oflm= --all --all-namespaces --short --date --reverse --failed --pending --deployed --uninstalled --uninstalling
        --superseded --filter= --selector= --max= --offset= --output= --time-format= --no-headers`),
      'history|hist|version|env|(repo|plugin|dependency|dep) (list|ls)|search repo': createReadOnlyRule(
        '-lr -o= --output= --max= --short --template= --versions --version= --regexp --devel --max-col-width= --no-headers',
      ),
      status: createReadOnlyRule('-o= --output= --revision= --show-resources --show-desc', {
        printsFileContents: true,
        analyze: (call) =>
          (call.hasOption('--debug') || /json|yaml/.test(call.getOptionValue('-o --output')?.text ?? '')) &&
          call.reportEffect(RELEASE_SECRETS_EFFECT),
      }),
      'get (hooks|manifest|all)': { flags: '--revision= --template=', effect: RELEASE_SECRETS_EFFECT },
      'get (values|notes|metadata)': createReadOnlyRule('-a -o= --all --output= --revision=', {
        printsFileContents: true,
      }),
      'template|lint|show \\w+': createReadOnlyRule(
        '-fs= --values= --set= --set-string= --show-only= --version= --strict --quiet --with-subcharts --kube-version= --api-versions= --set-json= --skip-tests --no-hooks --include-crds --post-renderer! --output-dir> --repo@',
        {
          printsFileContents: true,
          analyze(call) {
            for (const word of [...call.operands, ...call.getOptionValues('-f --values')]) {
              if (/^\w+:\/\/|^\w[\w-]*\/[\w-]+$/.test(word.text) && !/^(charts?|helm|deploy)\//.test(word.text))
                call.reportEffect(['remoteAccess', 'fetch', 'chart'], [word]);
              else call.reportRead(word);
            }
          },
        },
      ),
      'uninstall|delete|del|un': {
        dryRunOptions: '--dry-run',
        flags: '--timeout=',
        effect: ['dataLoss', 'uninstall', 'release', 'operands'],
      },
      'install|upgrade|rollback|test': {
        dryRunOptions: '--dry-run?',
        flags: '-f= --values= --set= --version= --timeout= --post-renderer!',
        effect: ['change', 'modify', 'release', 'first'],
      },
      'repo \\w+|dep(endency)? \\w+|pull|package|push': ['change', 'modify', 'chart', { object: 'local charts' }],
    },
  },
  helmfile: {
    flags: '-efl=',
    subcommands: {
      'destroy|delete': ['dataLoss', 'uninstall', 'release', { object: 'every release' }],
      'apply|sync|diff|template': ['externalCode', 'run', 'script', { object: 'the helmfile' }],
    },
  },
  kubeadm: {
    supportsHelp: true,
    subcommands: {
      'version|certs check-expiration|config (print \\S+|images list)': createReadOnlyRule('-o='),
      reset: ['dataLoss', 'destroy', 'node', { verb: 'tears down', object: 'this node' }],
      'upgrade apply|init': ['outage', 'modify', 'node', { object: 'the control plane' }],
      'token (list|create)': ['credentialAccess', 'print', 'token', { object: 'a join token' }],
      'certs renew|upgrade (plan|node)|join': ['change', 'modify', 'node', { object: 'this node' }],
    },
  },
  flux: {
    supportsHelp: true,
    flags: '-n= --namespace= --context=',
    subcommands: {
      'get|check|version|stats|tree|events|logs|trace': createReadOnlyRule(
        '-Af --all-namespaces --status-selector= --level= --kind= --name= --since= --tail= --for= --follow --no-header --pre',
        { nonTerminating: '-f --follow' },
      ),
      'uninstall|delete': ['dataLoss', 'delete', 'object', 'last'],
      'reconcile|suspend|resume': ['change', 'subcommand', 'object', 'last'],
    },
  },
  argocd: {
    supportsHelp: true,
    flags: '--grpc-web --core --server@',
    subcommands: {
      '(app|proj|cluster|repo|appset) (list|get|history|diff|resources)|version': createReadOnlyRule(
        '-opl= --output= --project= --client --selector= --show-operation --show-params',
      ),
      'app sync': {
        effect: ['change', 'sync', 'application', 'operands'],
        effectByOption: {
          '--prune --force --replace': [
            'dataLoss',
            'delete',
            'application',
            { target: 'operands', verb: 'syncs and prunes' },
          ],
        },
      },
      '(app|appset|proj|cluster) (delete|rm)': ['dataLoss', 'delete', 'application', 'operands'],
    },
  },
  istioctl: {
    supportsHelp: true,
    flags: '-A -no= --namespace= --all-namespaces',
    subcommands: {
      'version|analyze|proxy-status|ps|(proxy-config|pc) (all|clusters?|listeners?|routes?|endpoints?)|(x|experimental) describe':
        createReadOnlyRule('--fqdn= --port= --name= --cluster= --address= --direction= --output= --remote'),
      '(x )?uninstall': ['outage', 'remove', 'cluster', { object: 'the service mesh' }],
    },
  },
  velero: {
    supportsHelp: true,
    flags: '-no= --details',
    subcommands: {
      '[a-z-]+ (get|describe|logs)|get|version': 'readOnly',
      uninstall: ['dataLoss', 'remove', 'server', { object: 'Velero' }],
      '(\\w+) delete': ['dataLoss', 'delete', 'resource', { target: 'operands', object: '$1' }],
      '(\\w+) create': ['change', 'create', 'resource', { target: 'first', object: '$1' }],
    },
  },
  'eksctl kind kops k3d talosctl calicoctl cilium cilium-dbg cmctl linkerd': {
    supportsHelp: true,
    flags:
      '-A -no= --cluster= --name= --region= --wide --verbose --brief --wait --all-namespaces --namespace= --output= --nodes=',
    subcommands: {
      'get (clusters?|nodes?|nodegroups?|addons?|ippools?|bgp\\w+|members|(network|globalnetwork)?polic(y|ies)|workloadendpoints?)':
        'readOnly',
      '(node |etcd )?status|version|health|(cluster|endpoint|service|node|identity|bpf \\w+) list|ipam show|etcd members|viz (stat|edges|routes)':
        'readOnly',
      'reset|uninstall': ['dataLoss', 'destroy', 'cluster', { verb: 'tears down' }],
      'reboot|shutdown|drain': ['outage', 'takeDown', 'node', { object: 'nodes' }],
    },
  },
  hubble: {
    subcommands: {
      'observe|status|list \\w+': createReadOnlyRule(
        '-f -not= --follow --last= --since= --verdict= --namespace= --pod= --from-pod= --to-pod= --protocol= --port= --to-port= --type= --output=',
        { nonTerminating: '-f --follow' },
      ),
    },
  },
  kustomize: {
    subcommands: {
      version: 'readOnly',
      build: ['change', 'render', 'manifest', { object: 'manifests, fetching any remote base' }],
    },
  },
};

export const examples = `
read-only k3s kubectl top nodes
high helm uninstall api
high eksctl delete cluster --name prod
read-only helm list -A -l owner=helm --time-format 2006
read-only helm status api
low helm status api -o json
low helm get manifest api
high k3s-killall.sh --help
read-only cilium endpoint list
read-only hubble observe --verdict DROPPED --last 20
high talosctl etcd remove-member a`;
