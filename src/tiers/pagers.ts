import type { TextEdit } from '../shell/text-edit.ts';
import type { CommandInvocation } from './command-invocation.ts';
import type { AnalysisFindings } from './findings.ts';

/** How one program is kept from starting a pager. */
interface PagerRule {
  /** Matches the subcommands and operands with which it pages. Absent if it always does. */
  pages?: RegExp;
  /** Matches arguments that already decide whether it pages. */
  decided?: RegExp;
  /** An option that goes right after the program's name. */
  leading?: string;
  /** An option that goes after the last argument. */
  trailing?: string;
  /** The variable to set to `cat`, where there is no option, or an alias hides the position of a leading one. */
  variable?: string;
}

const NO_PAGER_OPTION_PATTERN = /(^| )--no-pager( |$)/;
const createSystemdPagerRule = (usesPager?: RegExp) => ({
  pages: usesPager,
  decided: NO_PAGER_OPTION_PATTERN,
  trailing: '--no-pager',
});

const PAGER_RULES = new Map<string, PagerRule>(
  Object.entries({
    git: {
      pages:
        /^((log|show|diff|whatchanged|range-diff|shortlog|blame|annotate|grep|reflog|stash (list|show)|config list)( |$)|(branch|tag|config)$)/,
      decided: /^(-[Cc] \S+ )*(--no-pager|-P|-c core\.pager=\S*) /,
      leading: '--no-pager',
      variable: 'GIT_PAGER',
    },
    systemctl: createSystemdPagerRule(/^($|(status|show|cat|help|list-[a-z-]+|show-environment)( |$))/),
    journalctl: {
      ...createSystemdPagerRule(),
      decided: /(^| )(--no-pager|-[a-z]*f[a-z]*|--(follow|disk-usage|vacuum-\S+|rotate|flush|sync|verify))( |$)/,
    },
    'loginctl machinectl networkctl resolvectl coredumpctl busctl bootctl oomctl systemd-analyze':
      createSystemdPagerRule(
        /^($|(status|list|info|show|tree|dump|blame|critical-chain|security|cat-config|(user|session)-status)\b)/,
      ),
    'timedatectl localectl': createSystemdPagerRule(/^list-/),
    'systemd-cgls systemd-delta': createSystemdPagerRule(),
    psql: { decided: /pager/, leading: '-P pager=off', variable: 'PSQL_PAGER' },
    // With -e the client is in batch mode, and ignores its pager.
    'mysql mariadb': { decided: /pager|(^| )(-[A-Za-z]*e|--execute)/, trailing: '--skip-pager' },
    man: { decided: /(^| )(-P|--pager|-w)/, variable: 'MANPAGER' },
    // Version 1 rejects --no-cli-pager.
    aws: { pages: /^(?!s3 |configure )./, decided: /--no-cli-pager/, variable: 'AWS_PAGER' },
    gh: { pages: /\b(list|view|diff|status|checks|api)\b/, variable: 'GH_PAGER' },
    'dpkg dpkg-query': { decided: /^(?!(.* )?(-l|--list)( |$))|--no-pager/, variable: 'DPKG_PAGER' },
    apt: { pages: /^(list|show|search|policy)\b/, variable: 'APT_PAGER' },
    'nmcli ansible-doc ansible-config': { pages: /^(?!.*\b(up|down|add|modify|delete|reload)\b)/, variable: 'PAGER' },
    dmesg: { decided: /^(?!(.* )?(-[A-Za-z]*H|--human))|--nopager/, trailing: '--nopager' },
    'bat batcat': { decided: /--paging|(^| )-P( |$)/, trailing: '--paging=never' },
  } satisfies Record<string, PagerRule>).flatMap(([names, rule]) => names.split(' ').map((name) => [name, rule])),
);

function createPagerEdit(command: string, call: CommandInvocation, rule: PagerRule): TextEdit | undefined {
  const { program, args, context } = call;
  const insert = (offset: number, text: string) => ({ start: offset, end: offset, text });
  const written = command.slice(program.start, program.end);
  const isLiteral = written.replace(/^\\/, '') === program.text;
  if (isLiteral && rule.leading) return insert(program.end, ` ${rule.leading}`);
  // An alias stands for the program and perhaps for its first arguments.
  if (!isLiteral && !/^[\w.-]+$/.test(written)) return undefined;
  if (rule.trailing) {
    const lastEnd = args.at(-1)?.end ?? 0;
    // An option that lacks its value, or `--`, would take the new one for something else.
    const canAppend =
      call.endOfOptionsIndex === undefined && call.options.every(({ kind, value }) => value || !kind || kind === '?');
    return insert(canAppend ? Math.max(lastEnd, program.end) : program.end, ` ${rule.trailing}`);
  }
  if (!rule.variable) return undefined;
  const isFirstWord = context.simpleCommand?.words[0]?.start === program.start;
  return insert(program.start, `${isFirstWord ? '' : 'env '}${rule.variable}=cat `);
}

/** The edits to `command` that disable the pager of each program whose output is the terminal. */
export function findPagerEdits(command: string, { invocations }: AnalysisFindings): TextEdit[] {
  // ssh, docker and kubectl give a command a terminal only with -t.
  const allocatesTerminal = invocations.some(
    ({ name, call }) =>
      /^(ssh|docker|podman|kubectl|oc)$/.test(name) && /(^| )(-[a-z]*t[a-z]*|--tty) /.test(call.argumentText),
  );
  const edits = new Map<number, TextEdit>();
  for (const { name, call } of invocations) {
    const rule = PAGER_RULES.get(name);
    const { captured, isPagerDisabled, via } = call.context;
    if (!rule || captured || isPagerDisabled || (via && !allocatesTerminal) || rule.decided?.test(call.argumentText))
      continue;
    const operandText = [...call.subcommands, ...call.operands].map(({ text }) => text).join(' ');
    const edit = rule.pages?.test(operandText) === false ? undefined : createPagerEdit(command, call, rule);
    // A loop yields one invocation for each pass.
    if (edit) edits.set(call.program.start, edit);
  }
  return [...edits.values()];
}
