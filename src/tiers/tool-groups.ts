/** The groups of programs that a profile can disable. */
export const TOOL_GROUPS = [
  'files',
  'text',
  'disks',
  'services',
  'processes',
  'network',
  'firewall',
  'remote',
  'packages',
  'users',
  'git',
  'containers',
  'kubernetes',
  'provisioning',
  'cloud',
  'databases',
  'datastores',
  'storage',
  'virtualization',
  'certificates',
  'interpreters',
] as const;

export type ToolGroup = (typeof TOOL_GROUPS)[number];
