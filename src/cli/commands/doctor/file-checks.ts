import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { getActiveLogPath } from '../../../audit/files.ts';
import { readChain } from '../../../audit/line-reader.ts';
import { mayBePruned } from '../../../audit/verification-summary.ts';
import { verifyAuditChain } from '../../../audit/verify.ts';
import type { Config } from '../../../config/config.ts';
import { getAppDirectories, SYSTEM_DIRECTORY } from '../../../config/directories.ts';
import { listYamlFiles } from '../../../config/files.ts';
import { formatSuggestion, isSameName } from '../../../config/names.ts';
import { PROFILE_KINDS } from '../../../config/profile-kinds.ts';
import { collectErrorMessages, validateConfig } from '../../../config/reference-validation.ts';
import { testDataProfile } from '../../../redact/examples.ts';
import { quoteWord } from '../../../shell/quote.ts';
import { testSafetyProfile } from '../../../tiers/examples.ts';
import { KeyBindings } from '../../../tui/input/keymap.ts';
import { collectFindings, createFailure, createOkFinding, createWarning, type DoctorFinding } from './finding.ts';

/** One error in a group can repeat for each of its connections. */
const MAX_LISTED_FAILURES = 10;

function createFailures(errors: string[], fix: string): DoctorFinding[] {
  const omittedCount = errors.length - MAX_LISTED_FAILURES;
  const failures = errors.slice(0, MAX_LISTED_FAILURES).map((error) => createFailure(error, fix));
  return omittedCount > 0
    ? [...failures, createFailure(`And ${omittedCount} more.`, 'List them with: opspilot profile validate')]
    : failures;
}

/** Warns about YAML files not in `knownNames`, whose rules would be silently ignored. */
function findIgnoredFiles(directory: string, knownNames: string[]): DoctorFinding[] {
  return listYamlFiles(directory)
    .filter(({ name }) => !knownNames.some((other) => isSameName(other, name)))
    .map(({ name, file }) => createWarning(`${file} is not read.`, `Rename it. ${formatSuggestion(name, knownNames)}`));
}

export function checkSettings(config: Config): DoctorFinding[] {
  const { leader, keys } = config.settings;
  return collectFindings(
    `No errors in ${config.directory}.`,
    ...createFailures(collectErrorMessages([() => new KeyBindings(leader, keys)]), 'Correct it in settings.yaml.'),
    ...createFailures(validateConfig(config), 'Correct that line.'),
    ...findIgnoredFiles(config.directory, ['settings', 'connections', 'groups', 'ai', 'tokens']),
    ...findIgnoredFiles(SYSTEM_DIRECTORY, ['policy']),
  );
}

export function checkProfiles({ profiles }: Config): DoctorFinding[] {
  const exampleRunners = {
    data: (name: string) => testDataProfile(profiles.getProfile('data', name).profile),
    safety: (name: string) => testSafetyProfile(profiles.getProfile('safety', name).profile),
  };
  const failingProfiles: string[] = [];
  const tests = PROFILE_KINDS.flatMap((kind) =>
    profiles.listNames(kind).map((name) => () => {
      if (!exampleRunners[kind](name).every(({ passed }) => passed)) failingProfiles.push(`${kind}/${name}`);
    }),
  );
  const loadErrors = collectErrorMessages(tests);
  return collectFindings(
    `All ${tests.length} load, and pass their examples.`,
    ...createFailures(loadErrors, 'Correct that file. Where the profile applies, the AI is off until then.'),
    failingProfiles.length > 0 &&
      createFailure(`Examples fail in ${failingProfiles.join(', ')}.`, 'See which with: opspilot profile test'),
  );
}

/** `forbiddenMode` is the mask of mode bits that must be clear. */
function checkPermissions(
  path: string,
  expectedUid: number | undefined,
  forbiddenMode: number,
): DoctorFinding | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const quotedPath = quoteWord(path, 'sh');
  if (stats.uid !== expectedUid)
    return createFailure(`${path} belongs to user ${stats.uid}.`, `sudo chown ${expectedUid} ${quotedPath}`);
  const fix = `chmod go-${forbiddenMode === 0o022 ? 'w' : 'rwx'} ${quotedPath}`;
  if (stats.mode & 0o022) return createFailure(`Other users can write to ${path}.`, fix);
  return stats.mode & forbiddenMode ? createWarning(`Other users can read ${path}.`, fix) : undefined;
}

function checkWritable(path: string): DoctorFinding | undefined {
  if (!existsSync(path)) return checkWritable(dirname(path));
  const [error] = collectErrorMessages([() => accessSync(path, constants.W_OK)]);
  if (error === undefined) return undefined;
  return createFailure(
    `${path} cannot be written, so no approval can be recorded or run.`,
    'Make it writable, or set XDG_STATE_HOME or OPSPILOT_HOME to a directory that is.',
  );
}

export function checkFiles(): DoctorFinding[] {
  const { config, state } = getAppDirectories();
  const listYamlPaths = (directory: string) => listYamlFiles(directory).map(({ file }) => file);
  const uid = process.geteuid?.();
  // Other users cannot access a file in a private directory.
  const exposedFiles = checkPermissions(config, uid, 0o077) ? listYamlPaths(config) : [];
  return collectFindings(
    'Only you can read or change your settings and audit log.',
    ...[...new Set([config, state, getActiveLogPath(state)])].map((path) => checkPermissions(path, uid, 0o077)),
    ...exposedFiles.map((path) => checkPermissions(path, uid, 0o022)),
    ...[SYSTEM_DIRECTORY, ...listYamlPaths(SYSTEM_DIRECTORY)].map((path) => checkPermissions(path, 0, 0o022)),
    checkWritable(getActiveLogPath(state)),
  );
}

export async function checkAuditLog(): Promise<DoctorFinding[]> {
  const { entries, fault: chainError } = await verifyAuditChain(readChain(getAppDirectories().state));
  if (!chainError)
    return [createOkFinding(entries > 0 ? `The chain is intact, up to entry ${entries}.` : 'No entry yet.')];
  if (mayBePruned(chainError)) {
    return [
      createWarning('The oldest entries are gone.', 'If you pruned them: opspilot audit verify --from CHECKPOINT'),
    ];
  }
  const fix = 'Keep the files as evidence, and see where with: opspilot audit verify';
  return [createFailure(`The chain breaks at entry ${chainError.entry} (${chainError.kind}).`, fix)];
}
