import { expect, test } from 'vitest';
import { hasWriteEffects } from '../../src/gate/actions/write-effects.ts';
import { assessCommand } from '../../src/tiers/assess.ts';
import { createPlan, runVerification } from '../support/verification.ts';

const listCommands = (command, fields) => createPlan(command, fields).checks.map((check) => check.command);
const unitCheck = (unit, client = 'systemctl') =>
  `${client} show --no-pager -p InvocationID,SubState ${unit}; ${client} is-active ${unit}`;
const inspect = (name) => `container inspect -f '{{.State.Status}} {{.State.StartedAt}}' ${name}`;
const rolloutChecks = (client) => [
  `${client} rollout status deploy/api`,
  `${client} get deploy/api -o 'jsonpath=generation={.metadata.generation} ready={.status.readyReplicas}/{.spec.replicas}'`,
];

test.each([
  ['sudo systemctl restart nginx', [unitCheck('nginx')]],
  ['systemctl restart a b', [unitCheck('a'), unitCheck('b')]],
  ['systemctl stop apache2 && systemctl start nginx', ['systemctl is-active apache2', unitCheck('nginx')]],
  ['systemctl stop a; systemctl start a', [unitCheck('a')]],
  ['systemctl --user enable --now app', [unitCheck('app', 'systemctl --user')]],
  ['sudo -u app systemctl --user restart api', [unitCheck('api', 'sudo -u app systemctl --user')]],
  ['sudo service nginx reload', ['service nginx status']],
  ['/etc/init.d/cron start', ['/etc/init.d/cron status']],
  ['sudo sed -i s/a/b/ /etc/a && sudo systemctl reload a', ['sudo cksum /etc/a', 'systemctl is-active a']],
  ['rm a.pid && systemctl restart a', [unitCheck('a')]],
  ['fuser -k 80/tcp; systemctl start a', [unitCheck('a')]],
  ['kubectl -n web rollout undo deploy/api', rolloutChecks('kubectl -n web')],
  ['kubectl --context=prod scale deploy api --replicas=3', rolloutChecks('kubectl --context=prod')],
  ["kubectl set env deploy/api A=1 --context 'eu prod'", rolloutChecks("kubectl --context 'eu prod'")],
  ['sudo docker restart 3f2a', [`sudo docker ${inspect('3f2a')}`]],
  ['podman stop web', [`podman ${inspect('web')}`]],
  [
    'docker --context prod run -d -p 8080:80 nginx',
    ["docker --context prod ps --last 1 --filter 'ancestor=nginx' --format '{{.ID}} {{.Status}}'"],
  ],
  ['./api --port 9000 >log 2>&1 &', ["ss -ltnp 'sport = :9000'; pgrep -g $! 2>/dev/null"]],
  [
    'fuser -k 80/tcp; sudo python3 -m http.server 80 &',
    [expect.stringMatching(/^sudo ss -ltnp 'sport = :80'; pgrep -g .*; pgrep -P /)],
  ],
  ['fuser -k 8080/tcp', ["ss -ltn 'sport = :8080'"]],
  ['sudo truncate -s 0 /var/log/a.log', ['sudo du -kL /var/log/a.log']],
  ['journalctl --vacuum-size=100M', ['du -sk /var/log/journal /run/log/journal 2>/dev/null']],
])('%s is checked where it acts', (command, expected) => expect(listCommands(command)).toEqual(expected));

test.each([
  'ssh web1 systemctl restart nginx',
  'systemctl -H web1 restart nginx',
  "systemctl restart 'php*'",
  'systemctl enable nginx',
  "su app -c 'systemctl --user restart api'",
  'systemctl --user restart a; systemctl restart b',
  'kubectl delete deploy/api',
  'kubectl label statefulset db team=x',
  'kubectl --context "$C" rollout restart deploy/api',
  'kubectl -n "$N" rollout restart deploy/api',
  'KUBECONFIG=other kubectl rollout restart deploy/api',
  'kubectl config use-context b; kubectl --context a rollout restart deploy/api',
  'DOCKER_HOST=other docker restart web',
  './api --port 9000',
  'pg_dump --port 5432 shop &',
  'sed -i s/a/b/ app.conf',
])('%s has no check, rather than one of something else', (command) => expect(listCommands(command)).toEqual([]));

test("the proposer's check keeps the shell's directory, and its rollout has no timeout", () => {
  expect(listCommands('./fix', { check: 'cd conf && test -f a' })).toEqual(['(cd conf && test -f a)']);
  expect(createPlan('./fix', { check: 'cd conf; test -f a', shell: 'fish' }).checkRefused).toBe(true);
  const check = 'kubectl rollout status deploy/api --timeout=20s';
  expect(listCommands('kubectl apply -f a.yaml', { check })).toEqual(rolloutChecks('kubectl'));
  const respelled = { check: 'kubectl rollout status deployment/api -n web' };
  expect(listCommands('kubectl -n web rollout restart deploy/api', respelled)).toEqual(rolloutChecks('kubectl -n web'));
});

test.each(['kubectl apply -f api.yaml', 'helm upgrade api ./chart'])(
  'after %s, a check that does not pass in time is no failure',
  async (command) => {
    const plan = createPlan(command, { check: 'curl -fsS localhost' });
    expect((await runVerification(plan, () => ({ status: 22 }))).verdict).toBe('warning');
  },
);

const unit = (state, id = '') => ({ status: state === 'active' ? 0 : 3, output: `InvocationID=${id}\n${state}` });
const container = (state, second) => ({ status: 0, output: `${state} 2026-01-01T00:00:0${second}Z` });
const latest = (id, status = 'Up 2 seconds') => ({ status: 0, output: `${id.repeat(12)} ${status}` });
const sockets = (listener, jobPid) => ({
  status: jobPid ? 0 : 1,
  output: `State Recv-Q Send-Q\n${listener === undefined ? '' : `LISTEN 0 5 *:80 *:* ${listener}\n`}${jobPid ?? ''}`,
});
const unreadable = (status) => ({ status, output: undefined });
const RUN = 'docker run -d -p 80:80 nginx';

test.each([
  ['systemctl start a', [unit('failed'), unit('active', 'a')], 'verified'],
  ['systemctl start a', [unreadable(3), unreadable(0)], 'verified'],
  ['systemctl start a', [unit('active', 'a')], 'warning'],
  ['systemctl start a', [unit('inactive')], 'warning'],
  ['systemctl start a', [unit('inactive'), unit('SubState=start\nactivating')], 'warning'],
  ['systemctl start a', [unit('inactive'), unit('SubState=auto-restart\nactivating')], 'failed'],
  ['systemctl start a', [unit('inactive'), unit('failed')], 'failed'],
  ['systemctl start a', [{ status: 1, output: 'Failed to connect to bus' }], 'warning'],
  ['systemctl restart a', [unit('active', 'a'), unit('active', 'b')], 'verified'],
  ['systemctl restart a', [unit('active', 'a')], 'warning'],
  ['systemctl restart a', [unreadable(0)], 'warning'],
  ['systemctl restart a', [...'abcdefghi'].map((id) => unit('active', id)), 'failed'],
  ['./migrate && systemctl restart a', [unit('active', 'a'), unit('active', 'b')], 'warning'],
  ['./migrate && systemctl restart a', [unit('failed', 'a'), unit('active', 'b')], 'verified'],
  ['systemctl reset-failed a; systemctl restart a', [unit('active', 'a'), unit('active', 'b')], 'verified'],
  ['systemctl reload a', [unit('active')], 'warning'],
  ['systemctl stop a', [unit('active'), unit('inactive')], 'verified'],
  ['systemctl stop a', [unit('inactive')], 'warning'],
  ['systemctl stop a', [unit('active')], 'failed'],
  ['docker restart a', [container('running', 1), container('running', 2)], 'verified'],
  ['docker restart a', [container('running', 1)], 'warning'],
  ['docker start a', [container('exited', 1), container('restarting', 2)], 'failed'],
  ['docker stop a', [container('running', 1), { status: 1, output: 'Error: No such container: a' }], 'verified'],
  ['docker stop a', [unreadable(0)], 'warning'],
  [RUN, [latest('a'), latest('b')], 'verified'],
  [RUN, [latest('a')], 'failed'],
  [RUN, [latest('a'), latest('b', 'Exited (1)')], 'failed'],
  ['./a --port 80 &', [sockets(), sockets('pid=7', 7)], 'verified'],
  ['./a --port 80 &', [sockets('pid=5'), sockets('pid=5', 7)], 'failed'],
  ['./a --port 80 &', [sockets('')], 'failed'],
  ['./a --port 80 &', [sockets(), sockets('pid=5', 7)], 'warning'],
  ['./a --port 80 &', [sockets()], 'failed'],
  ['./a --port 80 &', [unreadable(0)], 'warning'],
  ['fuser -k 80/tcp', [sockets(''), sockets()], 'verified'],
  ['fuser -k 80/tcp', [sockets()], 'warning'],
])('%s, with the results %j, is %s', async (command, results, verdict) => {
  const runCheck = (_, runIndex) => results[Math.min(runIndex, results.length - 1)];
  expect((await runVerification(createPlan(command), runCheck)).verdict).toBe(verdict);
});

test.each([
  ['fails', 'test -e a', 'failed'],
  ['may not run', 'touch a', 'warning'],
])("a derived check does not replace a proposer's check that %s", async (_, check, verdict) => {
  const runCheck = (command, runIndex) => (command === check ? { status: 1 } : unit('active', runIndex ? 'b' : 'a'));
  expect((await runVerification(createPlan('systemctl restart a', { check }), runCheck)).verdict).toBe(verdict);
});

const DONE = { status: 0, durationSeconds: 45 };
const EXCEEDED = { status: 1, output: 'error: deployment "api" exceeded its progress deadline', durationSeconds: 600 };

test.each([
  ['takes 45 s', DONE, ['2 ready=3/3'], { verdict: 'verified', startTimes: [0, 45, 55] }],
  ['exceeds its deadline', EXCEEDED, ['2 ready=2/3'], { verdict: 'failed', isUndoable: true }],
  ['was stuck already, and is not changed', EXCEEDED, ['1 ready=2/3'], { verdict: 'failed', isUndoable: false }],
  ['uses OnDelete', { status: 1, output: 'only available for RollingUpdate' }, [], { verdict: 'warning' }],
  ['is not started', DONE, ['1 ready=3/3'], { verdict: 'warning' }],
  ['ends in a crash loop', DONE, ['2 ready=3/3', '2 ready=/3'], { verdict: 'warning' }],
])('a rollout that %s', async (_, rollout, states, expected) => {
  const runCheck = (command, runIndex) => {
    const state = runIndex === 0 ? '1 ready=3/3' : states[Math.min(runIndex, states.length) - 1];
    return command.includes('rollout status') ? rollout : { status: 0, output: `generation=${state}` };
  };
  expect(await runVerification(createPlan('kubectl set image deploy/api a=b'), runCheck)).toMatchObject(expected);
});

test.each([
  ['df -h', false],
  ['cat ~/.ssh/id_rsa', false],
  ['curl https://example.com', false],
  ['ssh web1 uptime', false],
  ['kubectl get secret a -o yaml', false],
  ['nginx -t -c /srv/nginx.conf', false],
  ['apachectl -t -f /srv/httpd.conf', false],
  ['php-fpm8.2 -t', false],
  ['caddy validate --config Caddyfile', false],
  ['logrotate -d /etc/logrotate.conf', false],
  ['nginx -c /srv/nginx.conf', true],
  ['nginx -t && nginx -s reload', true],
  ['curl -X POST https://example.com', true],
  ['ssh web1 touch a', true],
  ['cat ~/.ssh/id_rsa > a', true],
  ['./unknown', true],
])('whether %s is a change does not depend on its tier', (command, expected) => {
  expect(hasWriteEffects(assessCommand(command, { proposerTier: 'high' }))).toBe(expected);
});
