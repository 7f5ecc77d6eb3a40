export const TARGET = {
  session: 1,
  connection: 'web',
  shell: 'bash',
  user: 'deploy',
  host: 'web-01',
  directory: '/srv',
};

export const NO_FORWARDING = { settings: { audit: { forward: 'off' } }, system: {} };

export const createApprovalEvent = (proposal, overrides = {}) => ({
  event: 'approved',
  proposal: `${proposal}`,
  proposer: { kind: 'model', name: 'qwen3:8b' },
  target: TARGET,
  command: 'sudo systemctl restart nginx',
  tier: 'low',
  ...overrides,
});

export const stampEvent = (event) => ({ time: '2026-03-01T12:00:00.000Z', user: 'ana', run: 'a1', ...event });
