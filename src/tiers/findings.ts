import type { SourceSpan } from '../shell/word.ts';
import type { CommandEffect } from './assessment.ts';
import type { CommandInvocation } from './command-invocation.ts';
import type { FileRead } from './file-reads.ts';
import { RISK_CATEGORIES, type RiskCategory } from './risk-category.ts';
import type { ToolGroup } from './tool-groups.ts';

export interface RiskFinding {
  category: RiskCategory;
  reason: string;
  effect?: CommandEffect;
  marks: readonly SourceSpan[];
}

export interface ChangedPath {
  /** As a glob. Relative if the directory is not known. */
  path: string;
  /** The same without assumptions about symbolic links, for the host to resolve. Absent if it is on another host. */
  qualifiedPath: string | undefined;
  /** If it is a symbolic link, what changes is the link's target. */
  followsLink: boolean;
  /** Everything under it changes too. */
  recursive: boolean;
  /** It is known only when the command runs. */
  isUnresolved: boolean;
  span: SourceSpan;
}

/** A program that the line runs, at any depth. */
export interface InvocationRecord {
  /** Without its directory. */
  name: string;
  /** The forms of the call that patterns are matched against: without quotes, and again without options. */
  getMatchTexts(): string[];
  group?: ToolGroup;
  span: SourceSpan;
  call: CommandInvocation;
}

/** The results of analysing one line. */
export class AnalysisFindings {
  readonly items: RiskFinding[] = [];
  readonly warnings = new Set<string>();
  readonly changedPaths: ChangedPath[] = [];
  readonly invocations: InvocationRecord[] = [];
  readonly reads: FileRead[] = [];
  /** The sudo, su or the like, if there is one. */
  elevation?: { name: string; span: SourceSpan };
  /** The names of files that the line downloads. */
  readonly downloads = new Set<string>();
  incomplete = false;
  /** Some part prints what is in files or in the environment. */
  printsFileContents = false;
  /** Some part can split or re-encode text. */
  stripsLabels = false;
  /** Some part needs its own key press whatever the others do. */
  ungrantable = false;

  addFinding(risk: RiskCategory, reason: string, marks: readonly SourceSpan[], effect?: CommandEffect): void {
    this.items.push({ category: risk, reason, marks, effect });
  }

  /** Runs `analyze` on a heuristic interpretation, and keeps only its high-risk findings. */
  analyzeSpeculatively(analyze: () => void): void {
    const { incomplete } = this;
    const [startIndex, warnings] = [this.items.length, [...this.warnings]];
    analyze();
    const highRiskFindings = this.items
      .splice(startIndex)
      .filter(({ category }) => RISK_CATEGORIES[category].tier === 'high' && category !== 'obfuscatedCode');
    for (const finding of highRiskFindings) this.items.push(finding);
    this.incomplete = incomplete;
    this.warnings.clear();
    for (const warning of warnings) this.warnings.add(warning);
  }
}
