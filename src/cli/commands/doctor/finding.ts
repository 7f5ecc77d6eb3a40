/** 'warn' means degraded operation. 'fail' means that a feature does not work, and `doctor` exits 1. */
export type DoctorFinding =
  { status: 'ok'; message: string } | { status: 'warn' | 'fail'; message: string; fix: string };

export const createOkFinding = (message: string): DoctorFinding => ({ status: 'ok', message });
export const createWarning = (message: string, fix: string): DoctorFinding => ({ status: 'warn', message, fix });
export const createFailure = (message: string, fix: string): DoctorFinding => ({ status: 'fail', message, fix });

/** Returns the findings among `candidates`, or a single finding with `okMessage` if there are none. */
export function collectFindings(
  okMessage: string,
  ...candidates: (DoctorFinding | false | undefined)[]
): DoctorFinding[] {
  const findings = candidates.filter((candidate) => typeof candidate === 'object');
  return findings.length > 0 ? findings : [createOkFinding(okMessage)];
}
