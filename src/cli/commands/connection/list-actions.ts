import { type Config, loadConfig } from '../../../config/config.ts';
import { isSameName } from '../../../config/names.ts';
import { resolvePolicy, resolveProfiles } from '../../../config/policy-resolution.ts';
import { resolveConnectionName } from '../../../config/policy-scope.ts';
import { PROFILE_KINDS } from '../../../config/profile-kinds.ts';
import { describeConnection } from '../../../session/transports/open-connection.ts';
import { formatTable, printResult } from '../../output-format.ts';

interface ConnectionListOptions {
  json?: boolean;
}

/** The documented members of a connection's `policy`. Each is written out, so that renaming a property cannot change them. */
function serializePolicy(config: Config, connection: string) {
  const policy = resolvePolicy(config, { connection });
  const [data = [], safety = []] = policy.problem
    ? []
    : PROFILE_KINDS.map((kind) => resolveProfiles(config, kind, { connection }).map(({ name }) => name));
  return {
    ai: policy.ai,
    aiLocked: policy.aiLocked,
    problem: policy.problem,
    environment: policy.environment?.name,
    data,
    safety,
  };
}

/** A connection's own members are the keys of connections.yaml, whose schema fixes their names. */
function serializeConnection<T extends object>(config: Config, name: string, connection: T) {
  return { name, ...connection, policy: serializePolicy(config, name) };
}

export function listConnections(options: ConnectionListOptions & { group?: string; environment?: string }): void {
  const config = loadConfig();
  const matchesFilter = (expected?: string, actual = '') => expected === undefined || isSameName(expected, actual);
  const connections = Object.entries(config.connections)
    .map(([name, connection]) => serializeConnection(config, name, connection))
    .filter(
      ({ group, policy }) =>
        matchesFilter(options.group, group) && matchesFilter(options.environment, policy.environment),
    );
  const rows = connections.map((connection) => {
    const { ai, aiLocked, problem, environment } = connection.policy;
    const state = problem ? 'stopped' : aiLocked ? 'locked off' : ai ? 'on' : 'off';
    return [
      connection.name,
      connection.type,
      describeConnection(connection),
      connection.group ?? '-',
      environment ?? '-',
      state,
    ];
  });
  const emptyMessage =
    Object.keys(config.connections).length > 0
      ? 'No connection matches.\n'
      : 'No connections. Save one with `opspilot connection add` or `opspilot connection import`.\n';
  const heading = ['NAME', 'TYPE', 'TARGET', 'GROUP', 'ENVIRONMENT', 'AI'];
  printResult(options, connections, () => (rows.length > 0 ? formatTable([heading, ...rows]) : emptyMessage));
}

function formatValue(value: unknown): string {
  if (Array.isArray(value)) return value.join(', ');
  return typeof value === 'object' && value ? Object.entries(value).flat().join(':') : String(value ?? '');
}

export function showConnection(requestedName: string, options: ConnectionListOptions): void {
  const config = loadConfig();
  const name = resolveConnectionName(config, requestedName);
  const connection = config.connections[name] ?? { type: 'local' };
  const serialized = serializeConnection(config, name, connection);
  const buildRows = (values: object) =>
    Object.entries(values).flatMap(([key, value]) => (formatValue(value) ? [[key, formatValue(value)]] : []));
  printResult(
    options,
    serialized,
    () =>
      `${name}\n${formatTable(buildRows(connection), '  ')}In force\n${formatTable(buildRows(serialized.policy), '  ')}`,
  );
}
