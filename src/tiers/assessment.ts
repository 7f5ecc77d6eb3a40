import type { ShellName } from '../shell/quote.ts';
import type { SourceSpan } from '../shell/word.ts';
import type { Dialect } from './dialect.ts';
import type { Operation } from './operations.ts';
import type { SafetyProfile } from './profile.ts';
import type { ResourceType } from './resources.ts';
import type { RiskCategory } from './risk-category.ts';
import type { Tier } from './tier.ts';

/** What is known of the shell in which a command would run. */
export interface AnalysisContext {
  /** All of them apply: the connection's, and any system floor. */
  profiles?: readonly SafetyProfile[];
  proposerTier?: Tier;
  dialect?: Dialect;
  shell?: ShellName;
  cwd?: string;
  /** `cwd` without symbolic links. Where it is not known, `..` in an operand stays unresolved. */
  physicalCwd?: string;
  /** The shell's CDPATH. */
  cdPath?: string;
  home?: string;
  user?: string;
  remote?: boolean;
  /** opspilot's own directories, which count as a credential store. */
  appDirectories?: readonly string[];
  aliases?: ReadonlyMap<string, string>;
  /** zsh expands these anywhere in a line. */
  globalAliases?: ReadonlyMap<string, string>;
  functions?: ReadonlySet<string>;
}

export interface CommandEffect {
  risk: RiskCategory;
  operation: Operation;
  resource: ResourceType;
  /** It applies to everything under the path. */
  recursive: boolean;
  /** Display text, such as "restarts unit nginx". */
  text: string;
  /** The first word of `text`, for `check --json`. */
  verb: string;
  /** The noun that `text` uses for the resource, for `check --json`. */
  kind: string;
  /** Absent where the command names nothing, or the name is known only when it runs. */
  name?: string;
  /** The wildcard characters in `name` are quoted. */
  isLiteral?: boolean;
  /** The operand ends in a slash, so if `name` is a symbolic link, the effect is on its target. */
  followsLink?: boolean;
  /** The Kubernetes namespace, where the command gives one. */
  namespace?: string;
  /** Where it happens if not on the target itself: "host web1", "container db". */
  via?: string;
}

/** Offsets into the command, with `end` excluded. */
export type HighlightSpan = SourceSpan;

export interface Assessment {
  tier: Tier;
  source: 'analyser' | 'profile' | 'proposer';
  /** The deciding ones come first. */
  reasons: string[];
  /** Never empty for a change. */
  effects: CommandEffect[];
  /** The deciding words. */
  marks: HighlightSpan[];
  denial?: string;
  /** That it will not end, or opens a pager. */
  warnings: string[];
  /** Aliases that the live shell will expand. */
  expansions: { name: string; value: string }[];
  /** It does not parse, so the shell would wait for more or run only a part. */
  incomplete: boolean;
  /** Read-only, and cannot strip a secret of its label: a standing grant may cover it. */
  grantable: boolean;
}
