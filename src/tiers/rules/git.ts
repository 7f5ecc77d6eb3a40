import { sliceWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import type { LabelFormat } from '../file-reads.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const HISTORY_OPTIONS = `-# -pusbwWzimcrRtgEFPq -nSGLU= -MCB? --oneline --graph --all --decorate? --no-decorate --stat? --shortstat --numstat --dirstat? --summary
  --name-only --name-status --patch --no-patch --raw --pretty? --format= --date= --since= --until= --after= --before= --author= --committer= --grep=
  --invert-grep --all-match --regexp-ignore-case --max-count= --skip= --reverse --follow --merges --no-merges --first-parent --ancestry-path --left-right
  --cherry-pick --cherry --branches? --tags? --remotes? --abbrev-commit --abbrev? --relative-date --color? --no-color --color-words? --word-diff? --unified=
  --diff-filter= --cached --staged --check --exit-code --quiet --ignore-all-space --ignore-space-change --ignore-blank-lines --find-renames? --no-renames
  --no-ext-diff --no-index --merge-base --topo-order --date-order --simplify-by-decoration --count --objects --not --full-history --relative? --submodule? --output>
  --source --no-walk? --walk-reflogs --parents --boundary --patience --histogram --minimal --compact-summary --ignore-space-at-eol --ignore-cr-at-eol
  --function-context --pickaxe-regex --pickaxe-all --extended-regexp --fixed-strings --left-only --right-only --no-abbrev --no-prefix --binary --find-copies?`;

/** Records that it can print any tracked file, and how its output names them. */
function reportHistoryRead(call: CommandInvocation, labelFormat: LabelFormat | undefined): void {
  // The repository may be a credential store itself.
  call.reportRead(call.createImpliedWord('.'), false, { silent: true });
  call.findings.reads.push({ path: '.', recursive: true, fromHistory: true, labelFormat, invocation: call });
}

/** Operands may be paths, or revision:path. */
function reportPathReads(call: CommandInvocation): void {
  const subcommand = call.subcommands[0]?.text ?? '';
  const summary =
    /^(log|rev-list|stash|reflog)$/.test(subcommand) ||
    call.hasOption('--name-only --name-status --stat --shortstat --numstat');
  const printed =
    !summary || call.hasOption('-p -u -c -U --patch --unified --binary --word-diff --color-words --check');
  for (const word of [...call.operands, ...call.getOptionValues('-L')]) {
    const colon = word.text.lastIndexOf(':');
    if (printed || colon >= 0) call.reportRead(sliceWord(word, colon + 1), call.hasOption('--no-index'));
  }
  const namesFiles =
    /^(blame|annotate)$/.test(subcommand) ||
    (/^(show|cat-file)$/.test(subcommand) &&
      call.operands.length > 0 &&
      call.operands.every(({ text }) => /:./.test(text)));
  if (!printed || namesFiles) return;
  if (subcommand === 'grep') {
    if (!call.hasOption('-l -L -c --name-only --count'))
      reportHistoryRead(
        call,
        call.hasOption('-h') || (call.context.captured && call.hasOption('-A -B -C')) ? undefined : 'revision-line',
      );
  } else if (subcommand === 'cat-file') {
    if (call.hasOption('-p') || call.operands.length > 1) reportHistoryRead(call, undefined);
  } else if (!call.hasOption('-s --no-patch --quiet')) reportHistoryRead(call, 'header');
}

const LISTING_OPTIONS =
  '--list --contains --no-contains --merged --no-merged --points-at --sort= --format= --column? --color? --no-color';
const isListing = (call: CommandInvocation) =>
  call.operands.length === 0 || call.hasOption('-l --list --contains --no-contains --merged --no-merged --points-at');

const discardChangesRule: CommandRule = {
  flags: '-bBcCs= -S --staged --source=',
  effectByOption: {
    '-f --force --discard-changes': ['dataLoss', 'discard', 'repository', { object: 'uncommitted changes' }],
  },
  analyze(call) {
    const restores = call.subcommands[0]?.text === 'restore';
    const paths = restores
      ? !call.hasOption('-S --staged') || call.hasOption('-W --worktree')
      : call.endOfOptionsIndex !== undefined || /(^| )\.( |$)/.test(call.operandText);
    if (paths)
      call.reportEffect(
        ['dataLoss', 'discard', 'path', { object: 'changes to path' }],
        call.operands.slice(call.endOfOptionsIndex ?? 0),
      );
    else
      call.reportEffect(
        restores
          ? ['change', 'reset', 'file', { target: 'operands', verb: 'unstages' }]
          : ['change', 'switch', 'branch', 'operands'],
        call.hasOption('-b -c') ? call.getOptionValues('-b -c') : undefined,
      );
  },
};

/** The values of an option of git itself. After the subcommand, the same letter means something else. */
const getGlobalValues = (call: CommandInvocation, name: string) =>
  call.getOptionValues(name).filter(({ start }) => start <= (call.subcommands[0]?.start ?? start));

function analyzeGlobalOptions(call: CommandInvocation): void {
  for (const directory of getGlobalValues(call, '-C')) Object.assign(call.context, call.getDirectoryContext(directory));
  for (const configEntry of getGlobalValues(call, '-c')) {
    if (/^(color\.\w+=\w+|core\.(pager=(cat)?|quotepath=\w+)|safe\.directory=.*)$/i.test(configEntry.text)) continue;
    call.reportEffect(['externalCode', 'run', 'setting', { object: 'with setting' }], [configEntry]);
    call.findings.analyzeSpeculatively(() =>
      call.analyzeNestedScript({ ...configEntry, text: configEntry.text.replace(/^[^=]*=!?/, '') }),
    );
  }
}

export const table: RuleTable = {
  git: {
    supportsHelp: true,
    flags: '-P -Cc= --no-pager --git-dir= --work-tree= --no-optional-locks',
    analyzeCommon: analyzeGlobalOptions,
    inPlace: true,
    subcommands: {
      'log|show|diff|whatchanged|rev-list|diff-tree|diff-index|range-diff': createReadOnlyRule(HISTORY_OPTIONS, {
        pager: true,
        printsFileContents: true,
        analyze: reportPathReads,
      }),
      shortlog: createReadOnlyRule(`${HISTORY_OPTIONS} -nse --numbered --email`, { pager: true }),
      'blame|annotate': createReadOnlyRule('-wsefltpMC -L= --date= --since= --porcelain --line-porcelain', {
        pager: true,
        printsFileContents: true,
        analyze: reportPathReads,
      }),
      status: createReadOnlyRule(
        '-sbvz -u? --short --branch --porcelain? --ignored? --untracked-files? --show-stash --ahead-behind --no-ahead-behind --long --verbose',
        { analyze: (call) => call.hasOption('-v --verbose') && reportHistoryRead(call, 'header') },
      ),
      grep: createReadOnlyRule('-niIlLcwvEFPhHo -eABC= --cached --line-number --ignore-case --count --name-only', {
        pager: true,
        printsFileContents: true,
        stripsLabels: '-o',
        analyze: reportPathReads,
      }),
      'rev-parse|describe|merge-base|name-rev|show-ref|for-each-ref|count-objects|cherry|check-ignore|version|show-branch':
        createReadOnlyRule(
          `-vqHa --short? --abbrev-ref? --verify --show-toplevel --git-dir --is-inside-work-tree --symbolic-full-name --tags --heads --all --always --long --dirty?
        --abbrev? --exact-match --contains --match= --is-ancestor --name-only --sort= --format= --count= --human-readable`,
        ),
      'ls-files|ls-tree': createReadOnlyRule(
        '-cdmoisuzrtl --cached --deleted --modified --others --ignored --stage --exclude-standard --name-only --long --full-tree --error-unmatch',
      ),
      'cat-file': createReadOnlyRule('-ptse', { printsFileContents: true, analyze: reportPathReads }),
      fsck: createReadOnlyRule('--full --unreachable --dangling --no-dangling --no-reflogs --strict'),
      branch: {
        flags: `-arvl --all --remotes --verbose --show-current ${LISTING_OPTIONS}`,
        effectByOption: {
          '-D': ['dataLoss', 'delete', 'branch', { target: 'operands', object: 'unmerged branch' }],
          '-d -m -M -c -f -u= --force --delete --move --set-upstream-to= --unset-upstream': [
            'change',
            'modify',
            'branch',
            'operands',
          ],
        },
        analyze(call) {
          if (call.hasOption('-d --delete') && call.hasOption('-f --force'))
            call.reportEffect(['dataLoss', 'delete', 'branch', { target: 'operands', object: 'unmerged branch' }]);
          else if (!isListing(call)) call.reportEffect(['change', 'modify', 'branch', 'first']);
        },
      },
      tag: {
        flags: `-l -n? -m= ${LISTING_OPTIONS}`,
        effectByOption: { '-d --delete': ['change', 'delete', 'tag', 'operands'] },
        analyze: (call) => isListing(call) || call.reportEffect(['change', 'modify', 'tag', 'first']),
      },
      remote: createReadOnlyRule('-v --verbose', {
        subcommands: {
          'get-url': createReadOnlyRule('--all --push'),
          show: createReadOnlyRule('', {
            effectWithOperands: ['remoteAccess', 'query', 'remote', { target: 'operands', verb: 'asks' }],
          }),
          '[a-z-]+': ['change', 'modify', 'remote', 'first'],
        },
      }),
      config: {
        flags:
          '-lz -f< --file< --list --get --get-all --get-regexp --global --system --local --show-origin --show-scope',
        printsFileContents: true,
        analyze(call) {
          const reads =
            call.hasOption('-l --list --get --get-all --get-regexp') ||
            /^(list$|get |\S+\.\S+$)/.test(call.operandText);
          if (!reads) call.reportEffect(['change', 'set', 'setting', { target: 'first', object: 'option' }]);
          else if (/credential|token|password|extraheader/i.test(call.operandText))
            call.reportEffect(['credentialAccess', 'read', 'setting', { target: 'operands', object: 'option' }]);
        },
      },
      stash: {
        flags: '-m=',
        effect: ['change', 'save', 'repository', { verb: 'stashes', object: 'changes' }],
        subcommands: {
          'list|show': createReadOnlyRule(HISTORY_OPTIONS, { printsFileContents: true, analyze: reportPathReads }),
          'drop|clear': ['dataLoss', 'discard', 'repository', { object: 'stashed changes' }],
          '\\w+': ['change', 'modify', 'repository', { object: 'the stash' }],
        },
      },
      reflog: createReadOnlyRule(HISTORY_OPTIONS, {
        effectWithOperands: 'readOnly',
        analyze: reportPathReads,
        subcommands: {
          write: ['change', 'write', 'history', { object: 'to the reflog' }],
          'expire|delete|drop': ['dataLoss', 'erase', 'history', { object: 'the reflog' }],
        },
      }),
      'worktree|submodule|notes|lfs': createReadOnlyRule('--recursive --porcelain', {
        subcommands: {
          'list|status|ls-files': 'readOnly',
          'remove|deinit': {
            effect: ['change', 'remove', 'repository', { target: 'operands', object: 'checkout' }],
            effectByOption: {
              '-f --force': [
                'dataLoss',
                'discard',
                'repository',
                { target: 'operands', object: 'the changes in checkout' },
              ],
            },
          },
          foreach: {
            noOptions: true,
            effect: ['externalCode', 'run', 'command', { object: 'a command in each submodule' }],
            analyze: (call) => call.analyzeNestedScript(call.createImpliedWord(call.operandText)),
          },
          '\\w+': ['change', 'modify', 'repository'],
        },
      }),
      push: {
        flags: '-o=',
        dryRunOptions: '-n --dry-run',
        effectByOption: {
          '-f --force --force-with-lease? --mirror --prune': [
            'dataLoss',
            'overwrite',
            'remote',
            { target: 'first', object: 'history on remote' },
          ],
          '-d --delete': ['dataLoss', 'delete', 'branch', { target: 'last', object: 'remote branch' }],
        },
        analyze: (call) =>
          call.reportEffect(
            /(^| )[+:]/.test(call.operandText)
              ? [
                  'dataLoss',
                  'overwrite',
                  'branch',
                  { target: 'last', verb: 'overwrites or deletes', object: 'remote branch' },
                ]
              : ['change', 'push', 'remote', 'first'],
          ),
      },
      reset: {
        effect: ['change', 'move', 'branch'],
        effectByOption: { '--hard': ['dataLoss', 'discard', 'repository', { object: 'uncommitted changes' }] },
      },
      clean: {
        flags: '-dfnqxX -e= --dry-run --force',
        analyze: (call) =>
          call.hasOption('-n --dry-run') ||
          call.reportEffect(
            ['dataLoss', 'delete', 'path', { recursive: true, object: 'untracked files under path' }],
            [call.createImpliedWord('.')],
          ),
      },
      'checkout|restore|switch': discardChangesRule,
      'filter-branch|filter-repo': ['dataLoss', 'rewrite', 'history'],
      prune: {
        dryRunOptions: '-n --dry-run',
        effect: ['dataLoss', 'delete', 'repository', { object: 'unreachable commits' }],
      },
      gc: {
        flags: '--prune?',
        analyze: (call) =>
          call.reportEffect(
            /now|all/.test(call.getOptionValue('--prune')?.text ?? '')
              ? ['dataLoss', 'delete', 'repository', { object: 'unreachable commits' }]
              : ['change', 'compress', 'repository', { verb: 'packs' }],
          ),
      },
      'update-ref': {
        effect: ['change', 'move', 'branch', { target: 'first', object: 'ref' }],
        effectByOption: { '-d': ['dataLoss', 'delete', 'branch', { target: 'first', object: 'ref' }] },
      },
      rm: { effect: ['change', 'remove', 'file', { target: 'operands', object: 'tracked file' }] },
      'symbolic-ref': createReadOnlyRule('-q --short', {
        analyze: (call) =>
          call.operands.length > 1 &&
          call.reportEffect(['change', 'move', 'branch', { target: 'first', object: 'ref' }]),
      }),
      'ls-remote': ['remoteAccess', 'query', 'remote', { target: 'first', verb: 'asks' }],
      credential: ['credentialAccess', 'read', 'credential', { object: 'stored credentials' }],
      bisect: {
        subcommands: {
          log: 'readOnly',
          run: {
            noOptions: true,
            effect: ['externalCode', 'run', 'command', { object: 'a test at each commit' }],
            analyze: (call) => call.analyzeNestedCommand(call.operands),
          },
        },
        effectWithOperands: ['change', 'move', 'repository', { object: 'the work tree' }],
      },
      'fetch|pull|clone': ['change', 'fetch', 'remote', { target: 'first', object: 'from remote' }],
      'add|commit|merge|rebase|revert|cherry-pick|am|apply|mv|init|repack|archive|format-patch': {
        flags: '-m= -x! --exec!',
        effect: ['change', 'modify', 'repository'],
      },
    },
  },
  'gh glab': {
    supportsHelp: true,
    flags:
      '-RLsb= --repo= --limit= --state= --json= --jq= --branch= --workflow= --log --log-failed --status= --comments --author= --label= --search= --job= --user= --event= --name-only',
    analyzeCommon(call) {
      for (const repository of call.getOptionValues('-R --repo'))
        if (/\/.*\//.test(repository.text)) call.reportRemoteAccess(repository);
    },
    subcommands: {
      'auth token': ['credentialAccess', 'print', 'token'],
      '(pr|issue|run|release|repo|workflow|mr) (list|view|status|checks|diff)': 'readOnly',
      '(repo|release|secret) delete': ['dataLoss', 'delete', 'resource', { target: 'operands', object: '$1' }],
      api: {
        flags: '-X= --method=',
        analyze: (call) =>
          call.reportEffect(
            call.getOptionValue('-X --method')?.text === 'DELETE'
              ? ['dataLoss', 'delete', 'resource', 'operands']
              : ['remoteAccess', 'call', 'endpoint', 'operands'],
          ),
      },
    },
  },
};

export const examples = `
read-only git -C /srv/app --no-pager log -5 --stat --since=yesterday
read-only git diff HEAD~1 -- config/
read-only git branch -vv
read-only git tag -l 'v2*'
read-only git config --get remote.origin.url
read-only git stash list
low git -c core.pager=./x log
low git diff --output=x.patch
low git show HEAD:.env
low git branch hotfix
low git config user.name Ann
low git checkout main
low git stash
high git push origin +main
high git push origin :release
high git reset --hard origin/main
high git clean -fdx
high git checkout -- .
read-only git clean -ndx
high git worktree remove --force ../hotfix
low gh issue create --title 'Drop table users'
low git show --stat HEAD:.env
low git log --oneline -u -- .env
low git log -L 1,5:.env
read-only git log --oneline -- .env
low gh pr list -R git.example.com/ops/infra
high git branch --delete --force release
low gh pr merge 12 --delete-branch
low gh cache delete --all`;
