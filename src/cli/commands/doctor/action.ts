import { version } from '../../../../package.json';
import { type Config, loadConfig } from '../../../config/config.ts';
import { getErrorMessage } from '../../../config/error.ts';
import { SECURITY_INVARIANTS } from '../../../gate/security-invariants.ts';
import { formatTable, printResult } from '../../output-format.ts';
import { checkAuditLog, checkFiles, checkProfiles, checkSettings } from './file-checks.ts';
import { createFailure, createWarning, type DoctorFinding } from './finding.ts';
import { checkKeyring, checkMcp, checkProvider } from './service-checks.ts';
import { checkShell, checkTerminal, checkTmux } from './terminal-checks.ts';

type DoctorCheck = () => DoctorFinding[] | Promise<DoctorFinding[]>;

function createChecks(): Record<string, DoctorCheck> {
  let config: Config | undefined;
  let settingsCheck: DoctorCheck;
  try {
    const loadedConfig = loadConfig();
    config = loadedConfig;
    settingsCheck = () => checkSettings(loadedConfig);
  } catch (error) {
    settingsCheck = () => [
      createFailure(getErrorMessage(error), 'Correct that file. Until then the shell works, and the AI does not.'),
    ];
  }
  const requireConfig = (check: (config: Config) => ReturnType<DoctorCheck>) => () =>
    config ? check(config) : [createWarning('Not checked.', 'Correct the settings first.')];
  return {
    terminal: checkTerminal,
    tmux: () => checkTmux(config?.settings.leader),
    shell: checkShell,
    settings: settingsCheck,
    profiles: requireConfig(checkProfiles),
    keyring: requireConfig(checkKeyring),
    provider: requireConfig(checkProvider),
    files: checkFiles,
    audit: checkAuditLog,
    assistants: requireConfig(checkMcp),
  };
}

/** Converts an exception to a failure, so that one check cannot hide the results of the others. */
async function runCheck([name, check]: [string, DoctorCheck]) {
  const findings = await (async () => check())().catch((error) => [
    createFailure(getErrorMessage(error), 'Correct that, and run opspilot doctor again.'),
  ]);
  return findings.map((finding) => ({ check: name, ...finding }));
}

export async function runDoctor(options: { json?: boolean }): Promise<void> {
  const findings = (await Promise.all(Object.entries(createChecks()).map(runCheck))).flat();
  const isHealthy = findings.every(({ status }) => status !== 'fail');
  const runtime = `Node ${process.versions.node}, ${process.platform}-${process.arch}`;
  const rows = findings.flatMap((finding) => [
    [finding.status === 'fail' ? 'FAIL' : finding.status, finding.check, finding.message],
    ...(finding.status === 'ok' ? [] : [['', '', `Fix: ${finding.fix}`]]),
  ]);
  const rules = SECURITY_INVARIANTS.map((rule, index) => [String(index + 1), rule]);
  printResult(
    options,
    { ok: isHealthy, version, runtime, findings, alwaysEnforced: SECURITY_INVARIANTS },
    () => `opspilot ${version} (${runtime})\n\n${formatTable(rows)}\nAlways enforced\n${formatTable(rules)}`,
  );
  if (!isHealthy) process.exitCode = 1;
}
