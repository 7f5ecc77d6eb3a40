import { createHash } from 'node:crypto';
import { chmodSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createShellEnvironment, UNKNOWN_ENVIRONMENT } from '../../src/destinations/environment.ts';
import { resolveDestinations } from '../../src/destinations/resolve.ts';
import { EMPTY_SHELL_ENVIRONMENT } from '../../src/session/shell-integration/shell-registry.ts';
import { createTempDirectory } from '../support/cli.ts';

const createKubeconfig = (current, servers, otherContexts = []) =>
  JSON.stringify({
    'current-context': current,
    contexts: [
      ...Object.keys(servers).map((name) => ({ name, context: { cluster: `${name}-cluster` } })),
      ...otherContexts,
    ],
    clusters: Object.entries(servers).map(([name, server]) => ({ name: `${name}-cluster`, cluster: { server } })),
  });

const FILES = {
  '.ssh/config': `Include conf.d/*
Host v1
  HostName vault-01
Host pay-* !pay-test
  HostName %h.pci.example.com
Host by-address ledger-7
  HostName 192.0.2.7
Host inner
  ProxyJump v1
Host tunnelled
  ProxyCommand ssh gateway nc vault-02 22
Match originalhost roaming exec "on-vpn"
  HostName vault-03
`,
  '.ssh/conf.d/team': 'Host included\n  HOSTNAME="vault-04"\n',
  'other-ssh-config': 'Host v1\n HostName vault-05\n',
  '.kube/config': createKubeconfig(
    'dev',
    { dev: 'https://dev.example:6443', pci: 'https://pci.example:6443', shared: 'https://shared.example' },
    [
      { name: 'admin@shared', context: { cluster: 'shared-cluster' } },
      { name: 'sandbox', context: { cluster: 'shared-cluster', namespace: 'sandbox' } },
    ],
  ),
  'copy.yaml': createKubeconfig('admin', { admin: 'https://pci.example:6443' }),
  '.pg_service.conf': '[open]\nhost=web-01\n[cards]\nhost=vault-06\n',
  'cards.cnf': '[mysqld]\nhost=unused\n[client]\nhost = vault-07\n',
  [`.docker/contexts/meta/${createHash('sha256').update('cards').digest('hex')}/meta.json`]:
    '{"Name":"cards","Endpoints":{"docker":{"Host":"ssh://ops@v1"}}}',
  'repo/.git/config': '[remote "origin"]\n\turl = git@v1:cards.git\n',
  'repo/src/file': '',
  'cards.env': 'export PGHOST=vault-08\n',
  'bin/on-vault': '#!/bin/sh\nexec ssh v1 "$@"\n',
  'bin/on-host': '#!/usr/bin/env bash\nset -euo pipefail\nssh "$1" uptime\n',
  'bin/on-shifted': '#!/bin/sh\nshift\nssh "$1" uptime\n',
  'bin/outer': '#!/bin/sh\necho start\non-vault uptime\n',
  'bin/recursive': '#!/bin/sh\nrecursive\n',
  'bin/report': '#!/bin/sh\nlog() { echo "$1"; }\nlog start\ndf -h\n',
  'bin/tool': '#!/usr/bin/env python3\nprint(1)\n',
};

function resolveInHome(command, { variables = {}, ...facts } = {}) {
  const home = createTempDirectory(FILES);
  for (const name of readdirSync(join(home, 'bin'))) chmodSync(join(home, 'bin', name), 0o700);
  const allVariables = new Map(Object.entries({ PATH: join(home, 'bin'), ...variables }));
  const target = { kind: 'bash', directory: home, context: 'dev' };
  const allFacts = { ...EMPTY_SHELL_ENVIRONMENT, home, variables: allVariables, ...facts };
  return summarize(resolveDestinations(command, createShellEnvironment(target, allFacts, true)));
}

function summarize({ hosts, contexts, equivalentContexts, unresolved }) {
  return {
    names: hosts.flatMap(({ names, isGuess }) => (isGuess ? [] : names)),
    guesses: hosts.flatMap(({ names, isGuess }) => (isGuess ? names : [])),
    contexts: [...new Set([...contexts, ...equivalentContexts])],
    unresolved: [...new Set(unresolved.map(({ kind }) => kind))],
  };
}

test.each([
  ['ssh v1 uptime', 'vault-01'],
  ['ssh -tt -p 2222 -l ops V1.example uptime', 'v1.example'],
  ['ssh ssh://ops@v1:22 uptime', 'vault-01'],
  ['ssh pay-3 uptime', 'pay-3.pci.example.com'],
  ['ssh included uptime', 'vault-04'],
  ['ssh 192.0.2.7 uptime', 'ledger-7'],
  ['ssh by-address uptime', 'ledger-7'],
  ['ssh inner uptime', 'vault-01'],
  ['ssh -J web-01,v1 web-02 uptime', 'vault-01'],
  ['ssh tunnelled uptime', 'vault-02'],
  ['ssh roaming uptime', 'vault-03'],
  ['ssh -F other-ssh-config v1 uptime', 'vault-05'],
  ['ssh -o HostName=vault-09 web-01 uptime', 'vault-09'],
  ['ssh -oHostname=vault-09 web-01 uptime', 'vault-09'],
  ['ssh -N -L 5432:vault-09:5432 web-01', 'vault-09'],
  ['H=v1; ssh "$H" uptime', 'vault-01'],
  ['for h in web-01 v1; do ssh $h uptime; done', 'vault-01'],
  ['timeout 5 sshpass -e ssh v1 uptime | tail', 'vault-01'],
  ['echo "$(ssh v1 uptime)"', 'vault-01'],
  ["watch -n1 'ssh v1 uptime'", 'vault-01'],
  ['ssh web-01 curl -s http://vault-09/cards', 'vault-09'],
  ['scp ops@v1:/etc/app.conf /dev/stdout', 'vault-01'],
  ['rsync -av v1:/srv/ backup/', 'vault-01'],
  ["rsync -e 'ssh -F other-ssh-config' v1:/srv/ .", 'vault-05'],
  ['sftp v1:/srv/file', 'vault-01'],
  ['pdsh -w web-01,v1 uptime', 'vault-01'],
  ['systemctl -H ops@v1 status app', 'vault-01'],
  ['git -C repo/src fetch', 'vault-01'],
  ['git ls-remote v1:cards.git', 'vault-01'],
  ['psql -h vault-09 -c "select 1"', 'vault-09'],
  ['psql -Athvault-09 -c "select 1"', 'vault-09'],
  ['pg_dump --host=web-01,vault-09 cards', 'vault-09'],
  ['psql "dbname=cards host=vault-09" -c "select 1"', 'vault-09'],
  ['psql postgresql://app@web-01:5432,vault-09:5432/cards -c "select 1"', 'vault-09'],
  ['psql service=cards -c "select 1"', 'vault-06'],
  ['PGHOST=vault-09 psql -c "select 1"', 'vault-09'],
  ['export PGHOST="vault-09"; psql -c "select 1"', 'vault-09'],
  ['. ./cards.env; psql -c "select 1"', 'vault-08'],
  ['mysql -hvault-09 -e "select 1"', 'vault-09'],
  ['mysql --defaults-extra-file=cards.cnf -e "select 1"', 'vault-07'],
  ['redis-cli -u redis://vault-09:6379 get card', 'vault-09'],
  ['sqlcmd -S tcp:vault-09,1433 -Q "select 1"', 'vault-09'],
  ['mongosh vault-09/cards --eval "db.stats()"', 'vault-09'],
  ['kafka-topics.sh --bootstrap-server web-01:9092,vault-09:9092 --list', 'vault-09'],
  ['curl -fsS VAULT-09.:8080/cards', 'vault-09'],
  ['curl "https://ops@vault-09/cards/$ID"', 'vault-09'],
  ['curl -H "Host: vault-09" http://web-01/', 'vault-09'],
  ['curl --connect-to web-01:80:vault-09:80 http://web-01/', 'vault-09'],
  ['curl "http://[2001:db8::7]:80/"', '2001:db8::7'],
  ['wget -qO- http://vault-09/', 'vault-09'],
  ['http GET vault-09/cards', 'vault-09'],
  ['nc vault-09 6379', 'vault-09'],
  ['socat - TCP:vault-09:80', 'vault-09'],
  ['cat </dev/tcp/vault-09/80', 'vault-09'],
  ['openssl s_client -connect vault-09:443', 'vault-09'],
  ['docker -H ssh://v1 logs app', 'vault-01'],
  ['DOCKER_HOST=tcp://vault-09:2376 docker ps', 'vault-09'],
  ['docker --context cards ps', 'vault-01'],
  ['virsh -c qemu+ssh://vault-09/system list', 'vault-09'],
  ['on-vault cat /srv/row', 'vault-01'],
  ['on-host v1', 'vault-01'],
  ['bash bin/on-host v1', 'vault-01'],
  ['./bin/outer', 'vault-01'],
])('%s contacts %s', (command, name) => {
  expect(resolveInHome(command)).toMatchObject({ names: expect.arrayContaining([name]), unresolved: [] });
});

test.each([
  ['psql -c "select 1"', { PGHOST: 'vault-09' }],
  ['docker ps', { DOCKER_HOST: 'tcp://vault-09:2376' }],
  ['vault status', { VAULT_ADDR: 'https://vault-09:8200' }],
])('%s takes its host from %j', (command, variables) => {
  expect(resolveInHome(command, { variables }).names).toContain('vault-09');
});

test('an alias is followed', () => {
  expect(resolveInHome('cards uptime', { aliases: new Map([['cards', 'ssh v1']]) }).names).toContain('vault-01');
});

test.each([
  'ls -h /srv/vault-01',
  'grep http://vault-01 access.log',
  'journalctl -u vault-01 --since today | tail',
  'docker logs vault-01',
  'docker inspect vault-01',
  'sudo -u postgres psql -c "select 1"',
  'curl -s localhost:1/vault-01',
  'git log -3',
  'report',
  'recursive',
])('%s contacts nothing', (command) => {
  expect(resolveInHome(command)).toEqual({ names: [], guesses: [], contexts: [], unresolved: [] });
});

test.each([
  ['ssh web-01 grep vault-01 /etc/hosts', 'web-01'],
  ['ssh pay-test uptime', 'pay-test'],
  ['curl https://web-01.example/vault-01', 'web-01.example'],
])('%s contacts only %s', (command, name) => {
  const { names, guesses } = resolveInHome(command);
  expect([names[0], guesses]).toEqual([name, []]);
  expect(names.join()).not.toMatch(/vault|pci/);
});

test.each([
  ['ssh $HOST uptime', 'host'],
  ['ssh web-$N uptime', 'host'],
  ['for h in $(cat hosts); do ssh $h uptime; done', 'host'],
  ['xargs -I{} ssh {} uptime <hosts', 'host'],
  ['pssh -h hosts -i uptime', 'host'],
  ['ansible all -m ping', 'host'],
  ['curl "$URL"', 'host'],
  ['curl "http://vault-{01,02}/"', 'host'],
  ['curl -K urls.txt', 'host'],
  ['psql "$DATABASE_URL" -c "select 1"', 'host'],
  ['PGHOST=$DB psql -c "select 1"', 'host'],
  ['mysql --login-path=cards -e "select 1"', 'host'],
  ['docker --context absent ps', 'host'],
  ['on-shifted first v1', 'host'],
  ['on_remote uptime', 'host'],
  ['sudo ssh v1 uptime', 'code'],
  ['ssh web-01 ssh v1 uptime', 'code'],
  ['ssh web-01 ./collect.sh', 'code'],
  ['tool', 'code'],
  ['python3 collect.py', 'code'],
  ['make deploy', 'code'],
  ['yarn dump', 'code'],
  ['cargo run', 'code'],
  ['tsh db connect cards', 'code'],
  ['echo "open', 'code'],
  ['eval "$COMMAND"', 'code'],
  ['tmux capture-pane -p -t other', 'code'],
  [`echo ${'x'.repeat(40_000)}`, 'code'],
  ['gti status', 'missing'],
  ['kubectl --context "$CONTEXT" get pods', 'cluster'],
  ['sudo kubectl get pods', 'cluster'],
  ['aws eks update-kubeconfig --name cards && kubectl get pods', 'cluster'],
])('%.60s is unresolved, as %s', (command, kind) => {
  expect(resolveInHome(command, { functions: new Set(['on_remote']) }).unresolved).toContain(kind);
});

test.each([
  ['scp v1:/srv/cards.csv .', 'cards.csv'],
  ['ssh v1 cat /srv/cards | tee -a copy', 'copy'],
  ['curl -o copy http://vault-01/', 'copy'],
  ['pg_dump -h vault-01 -f copy cards', 'copy'],
])('%s writes %s', (command, name) => {
  const { writtenPaths } = resolveDestinations(command, UNKNOWN_ENVIRONMENT);
  expect(writtenPaths.map((path) => basename(path))).toContain(name);
});

test('the words of an unresolved command are tried as hosts', () => {
  expect(resolveInHome('tool --target=vault-01').guesses).toContain('vault-01');
});

test.each([
  ['kubectl get pods', {}, ['dev']],
  ['kubectl --context pci get pods', {}, ['pci']],
  ['kubectl exec app -- echo --context pci', {}, ['dev']],
  ['kubectl --kubeconfig copy.yaml get pods', {}, ['admin', 'pci']],
  ['KUBECONFIG=copy.yaml kubectl get pods', {}, ['admin', 'pci']],
  ['kubectl -s https://pci.example:6443 get pods', {}, ['pci']],
  ['kubectl --cluster pci-cluster get pods', {}, ['dev', 'pci']],
  ['kubectl config use-context pci; kubectl get pods', {}, ['dev', 'pci']],
  ['kubectl --context admin@shared get pods', {}, ['admin@shared', 'shared']],
  ['kubectl --context sandbox get pods', {}, ['sandbox']],
  ['kubectl --context sandbox -n default get pods', {}, ['admin@shared', 'sandbox', 'shared']],
  ['kubectl --context shared get pods -A', {}, ['admin@shared', 'sandbox', 'shared']],
  ['curl -k https://pci.example:6443/api/v1/pods', {}, ['pci']],
  ['velero --kubecontext pci backup get', {}, ['pci']],
  ['HELM_KUBECONTEXT=pci helm list', {}, ['pci']],
  ['helm list', { HELM_KUBECONTEXT: 'pci' }, ['pci']],
  ['helm --kube-context dev list', { HELM_KUBECONTEXT: 'pci' }, ['dev']],
])('%s with %j uses the contexts %j', (command, variables, expected) => {
  const { contexts, unresolved } = resolveInHome(command, { variables });
  expect([contexts.toSorted(), unresolved]).toEqual([expected, []]);
});

describe('in a shell on another host', () => {
  function resolveRemotely(command, files) {
    const facts = { ...EMPTY_SHELL_ENVIRONMENT, home: '/home/ops', files: files && new Map(Object.entries(files)) };
    const target = { kind: 'bash', directory: '/srv', context: 'dev' };
    return summarize(resolveDestinations(command, createShellEnvironment(target, facts, false)));
  }

  test.each([
    ['ssh v1 uptime', { '/home/ops/.ssh/config': 'Host v1\nHostName vault-01\n' }, 'vault-01'],
    ['ssh pay uptime', { '/etc/resolv.conf': 'search example.com pci.example.com\n' }, 'pay.pci.example.com'],
    ['curl 192.0.2.7', { '/etc/hosts': '192.0.2.7 vault-01 # cards\n' }, 'vault-01'],
  ])('%s is resolved by the reported files', (command, files, name) => {
    expect(resolveRemotely(command, files)).toMatchObject({ names: expect.arrayContaining([name]), unresolved: [] });
  });

  test.each([
    ['ssh v1 uptime', undefined],
    ['ssh v1 uptime', { '/home/ops/.ssh/config': 'Include /srv/team/ssh\n' }],
    ['ssh -F /srv/ssh-config v1 uptime', {}],
    ['kubectl --kubeconfig /srv/kubeconfig get pods', {}],
    ['./collect.sh', {}],
  ])('%s is unresolved with the files %j', (command, files) => {
    expect(resolveRemotely(command, files).unresolved).not.toEqual([]);
  });
});
