import { join } from 'node:path';
import * as z from 'zod';
import { rewriteFileAtomically } from '../../../config/atomic-write.ts';
import { type Config, loadConfig } from '../../../config/config.ts';
import { connectionsFileSchema } from '../../../config/connection.ts';
import { formatPosition, getErrorMessage } from '../../../config/error.ts';
import { findFileByName, listProfileFiles } from '../../../config/files.ts';
import { resolvePolicy, resolveProfiles } from '../../../config/policy-resolution.ts';
import type { PolicyScope } from '../../../config/policy-scope.ts';
import { resolveConnectionName } from '../../../config/policy-scope.ts';
import {
  PROFILE_KIND_TITLES,
  PROFILE_KINDS,
  PROFILE_SCHEMAS,
  type ProfileKind,
  parseProfile,
} from '../../../config/profile-kinds.ts';
import type { ProfileSource } from '../../../config/profile-repository.ts';
import { groupsFileSchema, nameSchema, settingsSchema, systemPolicySchema } from '../../../config/schema.ts';
import { formatTable, printResult } from '../../output-format.ts';

interface ProfileListOptions {
  kind?: ProfileKind;
  json?: boolean;
}

export function listProfiles(options: ProfileListOptions): void {
  const { profiles } = loadConfig();
  const rows = (options.kind ? [options.kind] : PROFILE_KINDS).flatMap((kind) =>
    profiles.listNames(kind).map((name) => {
      try {
        const { file = 'shipped', profile } = profiles.getProfile(kind, name);
        return { kind, name, source: file, description: profile.description ?? '' };
      } catch (error) {
        return { kind, name, source: 'invalid', description: '', problem: getErrorMessage(error) };
      }
    }),
  );
  printResult(options, rows, () =>
    formatTable([
      ['KIND', 'NAME', 'SOURCE', 'DESCRIPTION'],
      ...rows.map((row) => [row.kind, row.name, row.source, row.problem ?? row.description]),
    ]),
  );
}

function serializeProfile({ kind, name, file, text, profile, chosenBy }: ProfileSource & { chosenBy?(): string }) {
  const parsed = parseProfile(kind, file ?? `shipped ${name}.yaml`, text);
  const values = Object.entries(profile)
    .filter(([key]) => !['version', 'examples'].includes(key))
    .flatMap(([key, value]: [string, unknown]) =>
      value?.constructor === Object
        ? Object.entries(value).map(([innerKey, item]) => ({ path: [key, innerKey], value: item as unknown }))
        : [{ path: [key], value }],
    )
    .map(({ path, value }) => {
      const position = parsed.getPosition(...path);
      return { key: path.join('.'), value, from: position ? formatPosition(position) : 'default' };
    });
  return { kind, name, source: file ?? 'shipped', chosenBy: chosenBy?.(), values };
}

function formatProfile({ kind, name, chosenBy, values }: ReturnType<typeof serializeProfile>): string {
  const rows = values.flatMap(({ key, value, from }) => {
    const items: unknown[] = Array.isArray(value) ? value : [value];
    const [first = 'none', ...rest] = items.map((item) => (typeof item === 'string' ? item : JSON.stringify(item)));
    return [[key, from, first], ...rest.map((item) => ['', '', item])];
  });
  const title = `${PROFILE_KIND_TITLES[kind]} profile ${name}${chosenBy ? `, chosen by ${chosenBy}` : ''}`;
  return formatTable([[title]]) + formatTable(rows, '  ');
}

function showScopePolicy(config: Config, kinds: ProfileKind[], options: ProfileListOptions & PolicyScope): void {
  const scope = { ...options, connection: resolveConnectionName(config, options.connection ?? 'local') };
  const profiles = kinds.flatMap((kind) => resolveProfiles(config, kind, scope)).map(serializeProfile);
  const { connection, ai, aiLocked, environment } = resolvePolicy(config, scope);
  const summary = [
    ['connection', connection],
    ['AI', `${ai ? 'on' : 'off'}${aiLocked ? `. ${aiLocked}` : ''}`],
    ...(environment ? [['environment', `${environment.name} (${environment.colour})`]] : []),
  ];
  printResult(options, { connection, ai, aiLocked, environment, profiles }, () =>
    [formatTable(summary), ...profiles.map(formatProfile)].join('\n'),
  );
}

export function showProfiles(name: string | undefined, options: ProfileListOptions & PolicyScope): void {
  const config = loadConfig();
  const kinds = options.kind ? [options.kind] : PROFILE_KINDS;
  if (name === undefined) {
    showScopePolicy(config, kinds, options);
    return;
  }
  if (options.connection ?? options.host ?? options.context)
    throw new Error("Give a profile's name or one of --connection, --host and --context, not both.");
  const profiles = config.profiles
    .findKinds(name, kinds)
    .map((kind) => serializeProfile(config.profiles.getProfile(kind, name)));
  printResult(options, { profiles }, () => profiles.map(formatProfile).join('\n'));
}

export async function createProfile(name: string, { kind, from }: { kind: ProfileKind; from: string }): Promise<void> {
  const nameIssue = nameSchema.safeParse(name).error?.issues[0];
  if (nameIssue) throw new Error(`The name ${nameIssue.message}.`);
  const config = loadConfig();
  const { text } = config.profiles.getProfile(kind, from);
  const directory = join(config.directory, 'profiles', kind);
  const file = join(directory, `${name}.yaml`);
  await rewriteFileAtomically(file, () => {
    const existingFile = findFileByName(listProfileFiles(config.directory, kind), name);
    if (existingFile) throw new Error(`${existingFile} already exists. Edit it, or choose another name.`);
    return `# A ${PROFILE_KIND_TITLES[kind]} profile. \`opspilot profile schema ${kind}\` describes its keys.\n${text}`;
  });
  process.stdout.write(`${file}\n`);
}

const FILE_SCHEMAS = {
  ...PROFILE_SCHEMAS,
  settings: settingsSchema,
  connections: connectionsFileSchema,
  groups: groupsFileSchema,
  policy: systemPolicySchema,
};

export function printSchema(file: keyof typeof FILE_SCHEMAS): void {
  process.stdout.write(`${JSON.stringify(z.toJSONSchema(FILE_SCHEMAS[file], { io: 'input' }), null, 2)}\n`);
}
