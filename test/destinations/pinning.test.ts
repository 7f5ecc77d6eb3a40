import { expect, test } from 'vitest';
import { pinKubeContext } from '../../src/gate/actions/kube-context.ts';
import { EMPTY_SHELL_ENVIRONMENT } from '../../src/session/shell-integration/shell-registry.ts';

const pin = (command, variables = {}) =>
  pinKubeContext(
    command,
    { kind: 'bash', context: 'dev' },
    { ...EMPTY_SHELL_ENVIRONMENT, variables: new Map(Object.entries(variables)) },
  );

test.each([
  ['kubectl api-resources', 'kubectl --context=dev api-resources'],
  [
    "sh -c 'kubectl delete pod a; helm list'",
    "sh -c 'kubectl --context=dev delete pod a; helm --kube-context=dev list'",
  ],
  ['xargs -I{} bash -ec "kubectl get pod {}"', 'xargs -I{} bash -ec "kubectl --context=dev get pod {}"'],
  ["watch -n 2 'kubectl get pods | head'", "watch -n 2 'kubectl --context=dev get pods | head'"],
  ["bash -lc 'kubectl get pods'", "bash -lc 'kubectl get pods'"],
  ["sh -c '. ./env; kubectl get pods'", "sh -c '. ./env; kubectl get pods'"],
  ["ssh web sh -c 'kubectl get pods'", "ssh web sh -c 'kubectl get pods'"],
  ["timeout 5 docker exec a sh -c 'kubectl get pods'", "timeout 5 docker exec a sh -c 'kubectl get pods'"],
  ['timeout 5 ssh web kubectl get pods', 'timeout 5 ssh web kubectl get pods'],
  ['xargs -I{} sudo kubectl get pod {}', 'xargs -I{} sudo kubectl get pod {}'],
  ["watch kubectl exec a -- sh -c 'kubectl top'", "watch kubectl --context=dev exec a -- sh -c 'kubectl top'"],
  ['xargs -a pods -I pod kubectl get pod', 'xargs -a pods -I pod kubectl --context=dev get pod'],
  ['kubectl exec app -- sh -s', 'kubectl --context=dev exec app -- sh -s'],
  ['kubectl argo rollouts get rollout api | head', 'kubectl argo rollouts get rollout api --context=dev | head'],
  ['kubectl cnpg psql db -- -c "select 1"', 'kubectl cnpg psql db --context=dev -- -c "select 1"'],
  [
    'HELM_KUBECONTEXT=other helm list; kubectl get pods',
    'HELM_KUBECONTEXT=other helm list; kubectl --context=dev get pods',
  ],
])('%s runs as %s', (command, expected) => {
  expect(pin(command)).toBe(expected);
});

test.each([
  ['HELM_KUBECONTEXT=other helm list'],
  ['env HELM_KUBEAPISERVER=https://other.example helm list'],
  ['export HELM_KUBECONTEXT=other; helm list'],
  ['helm list', { HELM_KUBECONTEXT: 'other' }],
  ['helm --kube-apiserver https://other.example list'],
  ['kubectl -s https://other.example get pods'],
  ['. ./other.env; kubectl get pods'],
  ['gcloud container clusters get-credentials other && kubectl get pods'],
  ['kubectl krew index list'],
])('%s is left as it is', (command, variables) => {
  expect(pin(command, variables)).toBe(command);
});
