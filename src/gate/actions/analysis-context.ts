import { getAppDirectories } from '../../config/directories.ts';
import { LOCAL_CONNECTION } from '../../config/local-connection-name.ts';
import type { OutputCollector } from '../../context/output-collector.ts';
import type { TerminalSession } from '../../session/session.ts';
import { isShell, type SessionTarget } from '../../session/target.ts';
import type { AnalysisContext } from '../../tiers/assessment.ts';

/** The analysis context of the target on which a command would run. */
export function buildSessionAnalysisContext(
  session: TerminalSession,
  context: OutputCollector,
  target: SessionTarget | undefined,
): AnalysisContext {
  const { environment } = session.shellTracker;
  const kind = target?.kind ?? 'bash';
  const { scope, policy } = context.policyLabel;
  return {
    profiles: policy.safety,
    ...(isShell(kind) ? { shell: kind } : { dialect: kind }),
    cwd: isShell(kind) ? target?.directory : undefined,
    physicalCwd: target?.physicalDirectory,
    cdPath: environment.variables.get('CDPATH'),
    user: target?.user || undefined,
    home: environment.home || undefined,
    remote: scope.connection !== LOCAL_CONNECTION || target?.host !== session.shellTracker.outermostTarget?.host,
    appDirectories: Object.values(getAppDirectories()),
    aliases: environment.aliases,
    globalAliases: environment.globalAliases,
    functions: environment.functions,
  };
}
