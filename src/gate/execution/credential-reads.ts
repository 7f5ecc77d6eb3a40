import { posix } from 'node:path';
import type { TerminalSession } from '../../session/session.ts';
import type { CommandBlock } from '../../session/shell-integration/command-block.ts';
import type { PathReport } from '../../session/shell-integration/shell-events.ts';
import { isShell, type SessionTarget } from '../../session/target.ts';
import { resolvePath } from '../../shell/path.ts';
import { analyzeCommand } from '../../tiers/analyze.ts';
import type { AnalysisContext } from '../../tiers/assessment.ts';
import { DISK_DEVICE_PATTERN } from '../../tiers/critical-paths.ts';
import { hasFileNameLabels, isInspectable, type LabelFormat, needsListing } from '../../tiers/file-reads.ts';
import type { AnalysisFindings } from '../../tiers/findings.ts';
import { isSecretPath } from '../../tiers/secret-paths.ts';

/** Each captures the file names in one line of output. */
const LABEL_PATTERNS: Record<LabelFormat, RegExp> = {
  // A name with a space counts only if it has a slash, so that prose is not taken for one.
  line: /^([^\s:]+|[^\s:]*\/[^:\n]*)(?::|$)/gm,
  'revision-line': /^([^:\n]+):(?:([^\s:]+):)?/gm,
  header: /^(?:diff |\+\+\+ |--- )(?:.* )??"?(\S+?)"?(?: "?(\S+?)"?)?(?:\t.*)?$/gm,
};

/** Output is searched once for each credential file, so with more of them it is quarantined unsearched. */
const MAX_SEARCHED_LABELS = 200;
const MAX_LABEL_LINE_LENGTH = 1000;

/** Decides whether one approved command printed a credential file that its text did not reveal. */
class CredentialReadMonitor {
  readonly #findings: AnalysisFindings;
  readonly #appDirectories: readonly string[] | undefined;
  report: PathReport | undefined;

  constructor(
    readonly block: CommandBlock,
    analysisContext: AnalysisContext,
  ) {
    this.#findings = analyzeCommand(block.command ?? '', analysisContext).findings;
    this.#appDirectories = analysisContext.appDirectories;
  }

  #isCredential(path: string): boolean {
    return isSecretPath(path, this.#appDirectories) || DISK_DEVICE_PATTERN.test(path);
  }

  /** A credential file among those that the hook listed, or a path that it could not list. */
  #findListedCredential(readOutput: (() => string) | undefined): string | undefined {
    const inspected = this.#findings.reads.filter(isInspectable);
    if (inspected.length === 0) return undefined;
    if (!this.report) return inspected[0]?.path;
    const credentials = this.report.files.filter(({ path }) =>
      this.#isCredential(resolvePath(path, undefined, undefined)),
    );
    const unlisted = this.report.isComplete ? undefined : inspected.find((read) => needsListing(read, this.#findings));
    const allLabelled = inspected.every((read) => hasFileNameLabels(read, this.#findings));
    if (!allLabelled || !readOutput || credentials.length === 0 || credentials.length > MAX_SEARCHED_LABELS)
      return (credentials[0] ?? unlisted)?.path;
    // Each line names its file, so a credential file that is not named has printed nothing. What follows the name is
    // dropped from its first space on, since a configuration file often mentions a key file.
    const names = readOutput()
      .split('\n')
      .map((line) => `/${line.replace(/^([^:]*:\S*)\s.*/, '$1')}`)
      .join('\n');
    const isPrinted = ({ path, label }: PathReport['files'][number]) =>
      path.includes(':') || !/^[\w.@+-]+$/.test(label) || names.includes(`/${label}`);
    return (credentials.find(isPrinted) ?? unlisted)?.path;
  }

  /** A credential file that the output names. This needs no listing, so it covers containers and git history. */
  #findNamedCredential(readOutput: (() => string) | undefined): string | undefined {
    const searches = this.#findings.reads.filter((read) => read.recursive && hasFileNameLabels(read, this.#findings));
    if (searches.length === 0) return undefined;
    if (!readOutput) return searches[0]?.path;
    const lines = readOutput().split('\n');
    const output = lines.map((line) => line.slice(0, MAX_LABEL_LINE_LENGTH)).join('\n');
    for (const format of new Set(searches.map(({ labelFormat }) => labelFormat as LabelFormat))) {
      const labels = new Set([...output.matchAll(LABEL_PATTERNS[format])].flatMap((match) => match.slice(1)));
      for (const label of labels) {
        // In a real name, a wildcard is an ordinary character.
        if (label && isSecretPath(posix.normalize(label).replace(/[*?[]/g, '_'))) return label;
      }
    }
    return undefined;
  }

  /** Without `readOutput` the command is still running, and whatever it may yet print counts. */
  updateCredentialPath(readOutput?: () => string): void {
    this.block.credentialPath = this.#findListedCredential(readOutput) ?? this.#findNamedCredential(readOutput);
  }
}

/**
 * Sets `credentialPath` on each approved block that read a credential store through a symbolic link, a wildcard or a
 * recursive search, which quarantines its output. A block is quarantined until the hook's report has arrived.
 */
export function watchCredentialReads(
  session: TerminalSession,
  getSetting: (target: SessionTarget) => AnalysisContext,
): void {
  let monitor: CredentialReadMonitor | undefined;
  const getMonitor = (block: CommandBlock | undefined) => {
    if (!block?.approved || !block.target || !isShell(block.target.kind)) return undefined;
    if (monitor?.block !== block) monitor = new CredentialReadMonitor(block, getSetting(block.target));
    return monitor;
  };
  // Both listeners must run before the context's, which captures the output.
  session.prependListener('mark', (mark) => {
    const current =
      mark.type === 'started' || mark.type === 'paths' ? getMonitor(session.commandHistory.openBlock) : undefined;
    if (current && mark.type === 'paths') current.report ??= mark;
    current?.updateCredentialPath();
  });
  session.prependListener('block', (block) =>
    getMonitor(block)?.updateCredentialPath(() => session.commandHistory.readOutput(block)),
  );
}
