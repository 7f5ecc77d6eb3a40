import { statSync } from 'node:fs';
import { basename, dirname, parse, resolve } from 'node:path';
import { loadConfig } from '../../../config/config.ts';
import { getErrorMessage } from '../../../config/error.ts';
import { findYamlFile } from '../../../config/files.ts';
import { PROFILE_KINDS, type ProfileKind } from '../../../config/profile-kinds.ts';
import { ProfileRepository, type ProfileSource, readProfile } from '../../../config/profile-repository.ts';
import { collectErrorMessages, validateConfig, validateConfigDirectory } from '../../../config/reference-validation.ts';
import { testDataProfile } from '../../../redact/examples.ts';
import { testSafetyProfile } from '../../../tiers/examples.ts';
import { formatTable, printResult } from '../../output-format.ts';

interface ProfileValidationOptions {
  kind?: ProfileKind;
  json?: boolean;
}

/** A resolved command-line target: a reader for each of its profiles, and a validator for its other files. */
interface ValidationTarget {
  profileReaders: (() => ProfileSource)[];
  listErrors(): string[];
}

const createProfileReaders = (repository: ProfileRepository, kinds: ProfileKind[]) =>
  kinds.flatMap((kind) =>
    repository.listFiles(kind).map(
      ({ name, file }) =>
        () =>
          readProfile(kind, name, file),
    ),
  );

function createConfigTarget(kinds: ProfileKind[]): ValidationTarget {
  const config = loadConfig();
  const repositories = [config.profiles, config.systemProfiles];
  return {
    profileReaders: repositories.flatMap((repository) => createProfileReaders(repository, kinds)),
    listErrors: () => validateConfig(config),
  };
}

/** Infers the kind of `file` from its directory's name, or else from the first of `kinds` whose schema accepts it. */
function readProfileOfAnyKind(file: string, kinds: ProfileKind[]): ProfileSource {
  const directoryKinds = kinds.filter((kind) => kind === basename(dirname(resolve(file))));
  const candidates = directoryKinds.length > 0 ? directoryKinds : kinds;
  const kindsByError = new Map<string, ProfileKind>();
  for (const kind of candidates) {
    try {
      return readProfile(kind, parse(file).name, file);
    } catch (error) {
      kindsByError.set(getErrorMessage(error), kind);
    }
  }
  throw new Error(
    [...kindsByError]
      .map(([message, kind]) => (kindsByError.size > 1 ? `As --kind ${kind}: ${message}` : message))
      .join(' '),
  );
}

function resolveTarget(target: string, kinds: ProfileKind[]): ValidationTarget {
  const stats = statSync(target, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    const profileReaders = createProfileReaders(new ProfileRepository([target]), kinds);
    if (profileReaders.length > 0 || findYamlFile(target, 'groups') || findYamlFile(target, 'policy')) {
      return { profileReaders, listErrors: () => validateConfigDirectory(target) };
    }
    throw new Error(`${target} contains no groups.yaml, policy.yaml, profiles/data/ or profiles/safety/.`);
  }
  if (stats) return { profileReaders: [() => readProfileOfAnyKind(target, kinds)], listErrors: () => [] };
  if (/\/|\.ya?ml$/i.test(target)) throw new Error(`${target}: no such file or directory.`);
  const { profiles } = loadConfig();
  return {
    profileReaders: profiles.findKinds(target, kinds).map((kind) => () => profiles.getProfile(kind, target)),
    listErrors: () => [],
  };
}

const formatCount = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function validateProfiles(targetNames: string[], options: ProfileValidationOptions): void {
  const kinds = options.kind ? [options.kind] : PROFILE_KINDS;
  const targets = targetNames.map((target) => resolveTarget(target, kinds));
  const loadErrors =
    targetNames.length > 0 ? [] : collectErrorMessages([() => targets.push(createConfigTarget(kinds))]);
  const validationErrors = targets.flatMap((target) => [
    ...collectErrorMessages(target.profileReaders),
    ...target.listErrors(),
  ]);
  const problems = [...new Set([...loadErrors, ...validationErrors])];
  printResult(options, { valid: problems.length === 0, problems }, () =>
    problems.length > 0 ? formatTable(problems.map((problem) => [problem])) : 'No problems found.\n',
  );
  if (problems.length > 0) process.exitCode = 1;
}

const isDataProfile = (source: ProfileSource): source is ProfileSource<'data'> => source.kind === 'data';

export function testExamples(targetNames: string[], options: ProfileValidationOptions): void {
  const kinds = options.kind ? [options.kind] : PROFILE_KINDS;
  const createDefaultReaders = () => {
    const { profiles, systemProfiles } = loadConfig();
    const namedReaders = kinds.flatMap((kind) =>
      profiles.listNames(kind).map((name) => () => profiles.getProfile(kind, name)),
    );
    return [...namedReaders, ...createProfileReaders(systemProfiles, kinds)];
  };
  const readers =
    targetNames.length > 0
      ? targetNames.flatMap((target) => resolveTarget(target, kinds).profileReaders)
      : createDefaultReaders();
  const results = readers.flatMap((readSource) => {
    const source = readSource();
    const examples = isDataProfile(source)
      ? testDataProfile(source.profile)
      : testSafetyProfile((source as ProfileSource<'safety'>).profile);
    return examples.map((example) => ({ kind: source.kind, profile: source.name, ...example }));
  });
  const failures = results.filter(({ passed }) => !passed);
  const lines = failures.map(({ kind, profile, example, detail }) => [
    `FAILED ${kind}/${profile}: ${example}: ${detail}`,
  ]);
  printResult(
    options,
    results,
    () => `${formatTable(lines)}${formatCount(results.length, 'example')}, ${failures.length} failed.\n`,
  );
  if (failures.length > 0) process.exitCode = 1;
}
