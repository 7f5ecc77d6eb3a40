import type { ShellWord } from '../shell/word.ts';
import { createLiteralWord } from '../shell/word.ts';
import type { CommandInvocation } from './command-invocation.ts';
import type { ExecutionContext } from './execution-context.ts';
import { isLocalAddress } from './hosts.ts';

/** Variables that only choose a format, or one of the user's own accounts. */
const HARMLESS_VARIABLE_PATTERN =
  /^(LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|COLUMNS|LINES|NO_COLOR|CLICOLOR(_FORCE)?|TIME_STYLE|TIMEFORMAT|BLOCK_?SIZE|S_TIME_FORMAT|S_COLORS|SYSTEMD_COLORS|DEBIAN_FRONTEND|AWS_(PROFILE|(DEFAULT_)?(REGION|OUTPUT|PROFILE))|CLOUDSDK_(CORE_PROJECT|COMPUTE_(ZONE|REGION))|OS_CLOUD|ETCDCTL_(API|CACERT|CERT|KEY)|HELM_NAMESPACE|COMPOSE_PROJECT_NAME|TF_WORKSPACE|PG(USER|DATABASE|PORT|PASSWORD|APPNAME|SSLMODE|CONNECT_TIMEOUT)|MYSQL_PWD|REDISCLI_AUTH|GIT_OPTIONAL_LOCKS)$/;

const PAGER_VARIABLE_PATTERN = /^([A-Z]+_|MAN)?PAGER$/;

/** Whether a variable, set for one command, leaves what that command does as the tables say. */
function isHarmlessAssignment(name: string, value: ShellWord): boolean {
  if (PAGER_VARIABLE_PATTERN.test(name)) return /^(cat)?$/.test(value.text);
  if (/^(PGHOST|MYSQL_HOST|ETCDCTL_ENDPOINTS|VAULT_ADDR|CONSUL_HTTP_ADDR)$/.test(name))
    return value.globPattern.split(',').every(isLocalAddress);
  // A kubeconfig can name a program to run, so only the usual ones count.
  if (name === 'KUBECONFIG') return isStandardKubeconfig(value);
  return HARMLESS_VARIABLE_PATTERN.test(name) || (name === 'IFS' && value.certainty === 'literal');
}

/** Analyses variables that are set for one command. */
export function analyzeAssignments(
  call: CommandInvocation,
  assignments: readonly { name: string; value: ShellWord }[],
): Partial<ExecutionContext> {
  for (const { name, value } of assignments) {
    if (isHarmlessAssignment(name, value)) continue;
    const loadsCode = /^(LD_|DYLD_|BASH_|ENV$|PATH$)|(PAGER|EDITOR|COMMAND|LESSOPEN)$/.test(name);
    call.reportEffect(
      [loadsCode ? 'externalCode' : 'change', 'set', 'variable', { verb: 'runs with' }],
      [createLiteralWord(name, value)],
    );
    if (/(PAGER|EDITOR|COMMAND)$/.test(name)) call.analyzeNestedScript(value);
  }
  return assignments.some(({ name }) => PAGER_VARIABLE_PATTERN.test(name)) ? { isPagerDisabled: true } : {};
}

export function isStandardKubeconfig({ globPattern, certainty }: ShellWord): boolean {
  return (
    certainty === 'literal' &&
    /^(\/etc\/(kubernetes|rancher\/\w+)|(~|\/root|\/home\/\w+)\/\.kube)\/\w[\w.-]*$/.test(globPattern)
  );
}

const BEHAVIOR_VARIABLE_PATTERN =
  /^(_|PATH|HOME|IFS|ENV|SHELL|USER|LOGNAME|HOSTNAME|(OLD)?PWD|CDPATH|FPATH|PS\d|R?PROMPT\w*|HIST\w*|SAVEHIST|TMOUT|TMPDIR|GLOBIGNORE|REPLY|OPT(ARG|IND)|RANDOM|SECONDS|MAIL\w*|EDITOR|VISUAL|BROWSER|LESS\w*|\w*PAGER|(READ)?NULLCMD|ZDOTDIR|SHELLOPTS|POSIXLY_CORRECT|KUBECONFIG|PG[A-Z]+|\w+(PATH|_OPTIONS|_OPTS|_HOME|_CONFIG\w*)|(BASH|ZSH|LD|DYLD|GIT|SSH|SUDO|DOCKER|CONTAINER|AWS|AZURE|CLOUDSDK|OS|HELM|TF|VAULT|CONSUL|NOMAD|ETCDCTL|REDISCLI|MYSQL|PYTHON|PERL|NODE|RUBY|SYSTEMD|XDG|CURL|SSL|OPSPILOT|KUBECTL)(_\w*|OPTS|STARTUP|5\w+)|(f|cd|man|module_|mail)?path|r?prompt|histchars|options|commands|aliases|\w*functions|fish_\w+|__\w+|_?opspilot\w*|_op_\w*)$|_proxy$|_PROXY$/;

/** Whether the shell itself, or a program that already inherits it, acts on a shell variable. */
export function affectsShellBehavior(name: string): boolean {
  return BEHAVIOR_VARIABLE_PATTERN.test(name) && !/^(LOG|FILE|DATA|APP|BACKUP|JSON|MOUNT)_?(PATH|HOME)$/.test(name);
}
