import type { ShellName } from '../../../shell/quote.ts';
import {
  BASELINE_TIMEOUT_SECONDS,
  type CheckObservation,
  type CheckResult,
  STABILITY_SECONDS,
  type VerificationCheck,
} from './check.ts';
import { createRolloutChecks } from './rollouts.ts';

/** Statuses from this value up mean that the command could not be found or executed, or that a signal ended it. */
const MIN_ABNORMAL_STATUS = 126;
const MIN_SIGNAL_STATUS = 128;
const ROLLOUT_STATUS_PATTERN = /^((?:sudo )?(?:kubectl|oc)\b[^;&|\n]*) rollout status ([^;&|<>\n]+)$/;
const CD_ERROR_PATTERN = /(^|[ :])cd:/m;
const WAIT_OPTIONS_PATTERN = / (?:--timeout[= ]\S+|(?:-w|--watch)(?:=\w+)?(?= |$))/g;
/** These match the text before and after the expected words, as in "not yet ready" and "ready: false". */
const NEGATING_PREFIX_PATTERN =
  /(\b(not|no|non|un|never|cannot|(failed|unable) to)|n['’]t)([ \t]+(yet|longer|currently|fully|be|been|become))*[ \t-]+["']?$/i;
const NEGATING_SUFFIX_PATTERN =
  /^["']?([ \t]*[:=][ \t]*["']?|[ \t]+)(false|no)["']?[ \t]*($|[\n,;})])|^["']?[:=] ?(false|no)\b(?! [a-z]+\b(?![:=]))/i;
const NEGATION_CONTEXT_LENGTH = 40;
const HTTP_CLIENT_PATTERN = /(^|[\s/;|&(])(curl|wget|https?)\s/;
const HTTP_ERROR_BODY_PATTERN =
  /^\s*([45]\d\d)\s*$|<title>([45]\d\d) [A-Z]|^(5\d\d) (?:Internal Server|Bad Gateway|Service|Gateway)/;
const CURL_HTTP_ERROR_STATUS = 22;

/** "inactive" contains "active", so `words` must not start or end inside a word of `text`. One negated match decides. */
function matchWords(text: string, words: string): 'present' | 'negated' | 'absent' {
  const isBoundary = (outside = '', inside = '') => !(/\w/.test(outside) && /\w/.test(inside));
  let isPresent = false;
  for (let index = text.indexOf(words); index >= 0; index = text.indexOf(words, index + 1)) {
    const end = index + words.length;
    if (!isBoundary(text[index - 1], words[0]) || !isBoundary(text[end], words.at(-1))) continue;
    const prefix = text.slice(Math.max(index - NEGATION_CONTEXT_LENGTH, 0), index);
    const suffix = text.slice(end, end + NEGATION_CONTEXT_LENGTH);
    if (NEGATING_PREFIX_PATTERN.test(prefix) || NEGATING_SUFFIX_PATTERN.test(suffix)) return 'negated';
    isPresent = true;
  }
  return isPresent ? 'present' : 'absent';
}

/** The last HTTP status in `output`: from a status line, an error page, or curl's `-w '%{http_code}'`. */
function parseHttpStatus(output = ''): number {
  const statusLine = [...output.matchAll(/^[< ]*HTTP\/[\d.]+ (\d{3})\b/gm)].at(-1);
  return Number((statusLine ?? HTTP_ERROR_BODY_PATTERN.exec(output))?.slice(1).find(Boolean) ?? 0);
}

/** Without `--fail`, curl exits with 0 for any response. This gives a server error the exit status of `--fail`. */
function applyHttpStatus(result: CheckResult): CheckResult {
  return result.status === 0 && parseHttpStatus(result.output) >= 500
    ? { ...result, status: CURL_HTTP_ERROR_STATUS }
    : result;
}

function evaluateHttpCheck(result: CheckResult, baseline: CheckResult | undefined): CheckObservation {
  const httpStatus = parseHttpStatus(result.output);
  // A healthy service can answer 401 or 404.
  if (result.status === 0 && httpStatus >= 400 && httpStatus < 500)
    return { state: 'pending', reason: `the check's response has HTTP status ${httpStatus}` };
  return evaluateProposedCheck(applyHttpStatus(result), baseline && applyHttpStatus(baseline), undefined);
}

/** Undefined if the result depends on output that could not be read. */
function hasPassed({ status, output }: CheckResult, expected: string | undefined): boolean | undefined {
  if (status !== 0 || !expected) return status === 0;
  return output === undefined ? undefined : matchWords(output, expected) === 'present';
}

function evaluateProposedCheck(
  result: CheckResult,
  baseline: CheckResult | undefined,
  expected: string | undefined,
): CheckObservation {
  const passed = result.status < MIN_ABNORMAL_STATUS ? hasPassed(result, expected) : undefined;
  if (passed === undefined) return { state: 'unknown' };
  if (!passed) {
    if (result.status === 0 && expected && matchWords(result.output ?? '', expected) === 'negated')
      return { state: 'pending', reason: `the check's output negates "${expected}"` };
    const isWaiting = result.output?.includes('timed out waiting for the condition');
    return isWaiting ? { state: 'pending', reason: 'kubectl is still waiting for its condition' } : { state: 'failed' };
  }
  // A baseline that could not enter a directory which the change creates has tested nothing.
  if (baseline?.output?.match(CD_ERROR_PATTERN)) return { state: 'passed' };
  // A baseline that timed out counts as a failure only if the check is now much faster, and so not merely slow.
  const failedBefore = baseline?.timedOut
    ? result.durationSeconds < BASELINE_TIMEOUT_SECONDS / 2
    : baseline && baseline.status < MIN_SIGNAL_STATUS && hasPassed(baseline, expected) === false;
  return { state: 'passed', evidence: failedBefore ? 'outcome' : undefined };
}

/** Returns no check if `command` cannot run without changing the shell's directory, which would make the card stale. */
export function createProposedChecks(
  command: string,
  expected: string | undefined,
  shell: ShellName,
): VerificationCheck[] {
  // The proposer's timeout, or ours, would turn a slow rollout into a failure.
  const [, client, workload] = ROLLOUT_STATUS_PATTERN.exec(command.trim().replace(WAIT_OPTIONS_PATTERN, '')) ?? [];
  if (client && workload) return createRolloutChecks(client, workload, 'proposer');
  const changesDirectory = /(^|[;&|{\n])\s*(cd|pushd|popd)\b/.test(command);
  if (changesDirectory && shell === 'fish') return [];
  return [
    {
      command: changesDirectory ? `(${command.trim()})` : command,
      source: 'proposer',
      label: expected ? `prints "${expected}"` : 'succeeds',
      stabilitySeconds: STABILITY_SECONDS,
      evaluate:
        !expected && HTTP_CLIENT_PATTERN.test(command)
          ? evaluateHttpCheck
          : (result, baseline) => evaluateProposedCheck(result, baseline, expected),
    },
  ];
}
