import { spawn, spawnSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createTempDirectory } from './cli.ts';
import { findFreePort } from './sshd.ts';
import { waitUntil } from './terminal.ts';

/** For describeWith. */
export const KUBERNETES_PROGRAMS = ['etcd', 'kube-apiserver', 'kubectl'];

/** A real API server on loopback. It has no controllers, so a test sets each object's status itself. */
export async function startApiServer() {
  const token = randomBytes(16).toString('hex');
  const [clientPort, peerPort, port] = await Promise.all([findFreePort(), findFreePort(), findFreePort()]);
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const directory = createTempDirectory({
    'key.pem': privateKey.export({ type: 'pkcs1', format: 'pem' }),
    'tokens.csv': `${token},admin,admin,system:masters\n`,
    kubeconfig: JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test',
      clusters: [{ name: 'test', cluster: { server: `https://127.0.0.1:${port}`, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    }),
  });
  const startProcess = (program, options) => {
    const args = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
    const child = spawn(program, args, { cwd: directory, stdio: 'ignore' });
    const exited = once(child, 'exit');
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await exited;
    });
  };
  const etcdUrl = `http://127.0.0.1:${clientPort}`;
  startProcess('etcd', {
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': `http://127.0.0.1:${peerPort}`,
  });
  startProcess('kube-apiserver', {
    'etcd-servers': etcdUrl,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'secure-port': port,
    'cert-dir': directory,
    'token-auth-file': 'tokens.csv',
    'service-account-issuer': 'https://127.0.0.1',
    'service-account-key-file': 'key.pem',
    'service-account-signing-key-file': 'key.pem',
    'service-cluster-ip-range': '10.0.0.0/24',
  });
  const kubeconfig = join(directory, 'kubeconfig');
  const runKubectl = (...args) =>
    spawnSync('kubectl', args, {
      encoding: 'utf8',
      env: { PATH: process.env.PATH, HOME: directory, KUBECONFIG: kubeconfig },
    });
  await waitUntil(() => runKubectl('get', 'namespace', 'default').status === 0, undefined, 60_000);
  return { kubeconfig, runKubectl };
}
