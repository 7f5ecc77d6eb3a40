import { spawnSync } from 'node:child_process';
import { realpathSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../support/cli.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { createPlan, runVerification } from '../support/verification.ts';

const FILES = {
  'app.conf': 'listen 80\n',
  'app.conf.bak': 'listen 80\n',
  'same.conf': 'listen 80\n',
  'new.conf': 'listen 81\n',
  'logs/a.log': 'x'.repeat(50_000),
  'logs/b c.log': 'x',
  'logs/.hidden.log': 'x',
  'logs/empty.txt': '',
  'logs/old/a.gz': 'x',
};

/** Runs the change and its checks for real, in a temporary directory. */
function runChange(command, fields, shell = 'bash') {
  const cwd = realpathSync(createTempDirectory(FILES));
  symlinkSync('logs/old', `${cwd}/archive`);
  const run = (text) => {
    const { status, stdout, stderr } = spawnSync(shell, ['-c', text], {
      cwd,
      encoding: 'utf8',
      env: { PATH: process.env.PATH, HOME: cwd },
    });
    return { status, output: stdout + stderr };
  };
  const plan = createPlan(command, { ...fields, cwd, shell: shell === 'dash' ? 'sh' : shell });
  return runVerification(plan, run, () => run(command));
}

for (const shell of ['bash', 'zsh', 'fish', 'dash']) {
  describeWithPrograms([shell], shell, () => {
    test.each(['rm logs/*.log', 'rm -r logs/old', "rm 'logs/b c.log' logs/a.log", 'truncate -s 0 logs/*.log'])(
      '%s is verified',
      async (command) => expect((await runChange(command, {}, shell)).verdict).toBe('verified'),
    );
    test.each(['rm -f logs/*.log logs/*.gz', 'rm logs/*.gz logs/*.log', 'rm -f logs/a.log logs/*.gz'])(
      '%s names the glob that matched nothing',
      async (command) => {
        const { verdict, verdictReason } = await runChange(command, {}, shell);
        // zsh and fish do not run a command with an unmatched glob.
        expect(verdict).toBe(/zsh|fish/.test(shell) ? 'failed' : 'warning');
        expect(verdictReason).toMatch(/nothing matched \S+\/logs\/\*\.gz$/);
      },
    );
  });
}

test.each([
  ['rm logs/*/a.gz', undefined, 'verified', ''],
  ["find logs -name '*.gz' -delete", undefined, 'verified', ''],
  ["find logs -name '*.gz' -exec rm {} +", undefined, 'verified', ''],
  [': > logs/a.log', undefined, 'verified', ''],
  ['rm -f logs/app-*.log', undefined, 'warning', 'nothing to delete'],
  ['rm -f logs/app-*.log', 'test ! -e logs/a.log', 'failed', 'nothing to delete'],
  ["rm -f 'logs/*.log'", undefined, 'warning', 'nothing to delete'],
  ['rm -rf archive/ || true', undefined, 'warning', '1 of 2 paths were deleted'],
  ['rm -rf archive/*', undefined, 'verified', ''],
  ['rm -rf logs/', undefined, 'verified', ''],
  ["cd logs && find . -name '*.gz' -delete", undefined, 'verified', ''],
  ['cd logs && rm a.log', 'test ! -e a.log', 'verified', ''],
  ['cd logs && touch new', 'test -e new', 'verified', ''],
  ['cd logs && touch new', 'test -e logs/new', 'verified', ''],
  ['cd logs && touch new', 'cd logs && ls new', 'verified', ''],
  ['cd logs && touch ../new', 'test -e new', 'verified', ''],
  ['cd "$PWD/logs" && touch new', 'test -e new', 'verified', ''],
  ['cd logs && touch new', 'test -e a.log', 'warning', 'proves nothing'],
  ['mkdir a && cd a && touch new', 'test -e ../app.conf', 'warning', 'proves nothing'],
  ['rm missing', undefined, 'failed', 'nothing to delete'],
  ['rm logs/old', undefined, 'failed', 'still exist'],
  ['find logs -mtime +3 -delete', undefined, 'warning', 'nothing to delete'],
  ['truncate -s 0 logs/empty.txt', undefined, 'warning', 'no space was freed'],
  ['sed -i s/80/81/ app.conf', 'grep 81 app.conf', 'verified', ''],
  ['sed -i s/81/82/ *.conf', 'grep 82 new.conf', 'verified', ''],
  ['sed -i s/80/81/ app.conf', 'cat app.conf', 'warning', 'proves nothing'],
  ['sed -i s/port/x/ app.conf && touch reloaded', 'test -e reloaded', 'warning', 'app.conf is unchanged'],
  ['cp app.conf app.conf.bak; cp same.conf app.conf; touch b', 'test -e b', 'warning', 'app.conf is unchanged'],
  ['cp app.conf same.conf && cp new.conf app.conf', 'grep 81 app.conf', 'verified', ''],
  ['cp same.conf app.conf.bak; mkdir a', 'test -d a', 'verified', ''],
  ['cp new.conf logs', 'test -e logs/new.conf', 'verified', ''],
  ['ln -sfn logs current', 'test -d current', 'verified', ''],
  ['cp missing app.conf; echo ok > done', 'cat done', 'warning', '`cp missing app.conf` is discarded'],
  ['cp missing app.conf || true\necho ok > done', 'cat done', 'warning', 'printed an error'],
  ['cp missing app.conf 2>/dev/null; echo ok > done', 'cat done', 'warning', 'so are its error messages'],
  ['chmod 600 missing; touch done', 'test -e done', 'warning', 'printed an error'],
  ["sh -c 'mv missing other; touch done'", 'test -e done', 'warning', 'printed an error'],
  ['for f in missing new.conf; do cp $f logs/; done', 'test -e logs/new.conf', 'warning', 'printed an error'],
  ['cat missing | gzip > dump.gz', 'test -s dump.gz', 'warning', '`cat missing` is discarded'],
  ['missing-program | gzip > dump.gz', 'test -s dump.gz', 'warning', 'printed an error'],
  ['cat app.conf | gzip > dump.gz', 'test -s dump.gz', 'verified', ''],
  ['cp new.conf app.conf; echo ok > done', 'cat done', 'verified', ''],
  ['ls missing; mkdir logs; touch done', 'test -e done', 'verified', ''],
  ['rm missing 2>/dev/null; touch done', 'test -e done', 'verified', ''],
])('%s, with the check %s, is %s', async (command, check, verdict, reason) => {
  const result = await runChange(command, { check });
  expect(result).toMatchObject({ verdict, verdictReason: expect.stringContaining(reason) });
});

test.each([
  ['test -f missing && cp app.conf app.conf.bak && cp missing app.conf', false],
  ['cp app.conf app.conf.bak && cp missing app.conf', false],
  ['sed -i s/port/x/ app.conf', false],
  ['sed -i s/a/b/ missing', false],
  ['mkdir -p logs', false],
  ['touch app.conf', false],
  ['mv missing other', false],
  ['./missing', false],
  ['sed -i s/80/99/ app.conf && false', true],
  ['cp new.conf app.conf', true],
  ['mkdir spool && false', true],
  ['chmod 711 app.conf', true],
  ['mv new.conf other && false', true],
])('after %s fails its check, whether the undo applies is %s', async (command, isUndoable) => {
  expect(await runChange(command, { check: 'false', undo: './undo' })).toMatchObject({ verdict: 'failed', isUndoable });
});

const STAGED_EDIT = 'cp app.conf app.new && sed -i s/80/81/ app.new';
const RESTORE = 'cp app.conf.bak app.conf';

test.each([
  [`${STAGED_EDIT} && false && mv app.new app.conf`, RESTORE, false],
  [`${STAGED_EDIT} && false && mv app.new app.conf`, './undo', false],
  [`${STAGED_EDIT} && false && cat app.new > app.conf`, './undo', false],
  [`${STAGED_EDIT} && false && cp app.new app.conf`, 'git checkout -- app.conf', false],
  [`${STAGED_EDIT} && ./install`, `rm -f app.new; ${RESTORE}`, false],
  [`${STAGED_EDIT} && mv app.new app.conf`, RESTORE, true],
  [`${STAGED_EDIT} && mv app.new app.conf`, './undo', true],
  ['sed -i s/80/81/ same.conf && false && sed -i s/80/81/ app.conf', RESTORE, false],
  ['sed -i s/81/82/ new.conf app.conf', `cp same.conf new.conf; ${RESTORE}`, false],
  ['chmod 711 app.conf && false && mv new.conf app.conf', RESTORE, false],
  ['true | sh', RESTORE, false],
  ['sh -c "$(echo cp new.conf app.conf)"', RESTORE, true],
  ['sed -i s/80/81/ app.conf && false', 'kubectl rollout undo deploy/api', false],
  ['sed -i s/80/81/ app.conf && false', 'mv app.conf.bak app.conf && systemctl restart app', true],
  ['sed -i s/80/81/ app.conf && false', `${RESTORE} && rm app.conf.bak`, true],
  ['touch a && cp -n new.conf app.conf', 'rm app.conf', false],
  ['cp new.conf extra.conf', 'rm extra.conf', true],
  ['mv new.conf other', 'mv other new.conf', true],
  ['chmod 711 app.conf', 'chmod 644 app.conf', true],
  ['ln -sfn logs archive', 'ln -sfn logs/old archive', true],
  ['touch a && false && ln -sfn logs archive', 'ln -sfn previous archive', false],
  ['cd logs && sed -i.bak s/x/y/ a.log', 'cp a.log.bak a.log', true],
  ['cd logs && sed -i.bak s/x/y/ a.log', 'cp logs/a.log.bak logs/a.log', true],
])('after %s fails its check, whether %s applies is %s', async (command, undo, isUndoable) => {
  expect(await runChange(command, { check: 'false', undo })).toMatchObject({ verdict: 'failed', isUndoable });
});

test.each([
  ['starting', 'not ready', 'warning'],
  ['starting', 'NOT yet ready', 'warning'],
  ['starting', "db isn't ready", 'warning'],
  ['starting', 'node/not-ready', 'warning'],
  ['starting', '{"ready": false}', 'warning'],
  ['starting', 'ready=false live=true', 'warning'],
  ['starting', 'web ready\ndb not ready', 'warning'],
  ['not ready', 'ready', 'verified'],
  ['starting', 'degraded: no\nready', 'verified'],
  ['starting', 'ready: no errors', 'verified'],
])('expecting "ready", a change of the output from %j to %j is %s', async (before, after, verdict) => {
  const plan = createPlan('./start', { check: 'cat state', expect: 'ready' });
  const result = await runVerification(plan, (_, runIndex) => ({ status: 0, output: runIndex ? after : before }));
  expect(result.verdict).toBe(verdict);
});

const EDIT = 'sed -i s/81/82/ new.conf';
const DIRECTORY_EDIT = 'cp -a logs logs.bak && sed -i s/x/y/ logs/old/a.gz';

test.each([
  [`cp -n new.conf same.conf; ${EDIT}`, 'cp same.conf new.conf', 'same.conf differs from'],
  [`cp missing same.conf; ${EDIT}`, 'mv same.conf new.conf', 'same.conf differs from'],
  ['sed -i.orig s/81/82/ new.conf', 'cat same.conf > new.conf', 'same.conf differs from'],
  [EDIT, 'tee new.conf < same.conf', 'same.conf differs from'],
  [EDIT, 'install -m 644 same.conf new.conf', 'same.conf differs from'],
  [EDIT, "sh -c 'cp same.conf new.conf'", 'same.conf differs from'],
  [EDIT, 'cp new.conf.bak new.conf', 'new.conf.bak is missing'],
  [EDIT, 'cp "$(ls -t *.bak | head -1)" new.conf', 'known only when it runs'],
  [`${EDIT} && cp new.conf new.conf.bak`, 'cp new.conf.bak new.conf', 'new.conf.bak differs from'],
  ['echo y > a.log; sed -i s/x/z/ logs/a.log', 'cp a.log logs', 'a.log differs from'],
  [`${DIRECTORY_EDIT} && echo y > logs.bak/a.log`, 'cp -a logs.bak/. logs/', 'logs.bak differs from'],
  ['cp -a logs logs.bak', 'cp -a logs.bak/. logs/', 'no check shows that the change altered'],
])('after %s, the undo %s is withheld: %s', async (command, undo, reason) => {
  const result = await runChange(command, { check: 'false', undo });
  expect(result).toMatchObject({ isUndoable: false, verdictReason: expect.stringContaining(reason) });
});

test.each([
  ['sed -i.orig s/81/82/ new.conf', 'cp new.conf.orig new.conf'],
  ['sed -i.orig s/81/82/ new.conf', 'mv new.conf "failed.$(date +%s)"; mv new.conf.orig new.conf'],
  ['cp logs/a.log . && sed -i s/x/y/ logs/a.log', 'cp a.log logs'],
  ['cp logs/a.log . && sed -i s/x/y/ logs/a.log', 'cp -t logs a.log'],
  ['cp -a logs logs.bak && sed -i s/x/y/ logs/a.log', 'cp logs.bak/*.log logs/'],
  [DIRECTORY_EDIT, 'cp -a logs.bak/. logs/'],
  [DIRECTORY_EDIT, 'cp -a logs.bak/* logs/'],
  [DIRECTORY_EDIT, 'rsync -a --delete logs.bak/ logs/'],
  [DIRECTORY_EDIT, 'rm -rf logs && mv logs.bak logs'],
])('after %s, the undo %s is offered', async (command, undo) => {
  expect(await runChange(command, { check: 'false', undo })).toMatchObject({ isUndoable: true });
});

test.each([
  ['rm -rf current/', 'deletes /srv/app/current/ recursively, following any symbolic link to that directory'],
  ['rm -rf current/.', 'deletes /srv/app/current/ recursively, following any symbolic link to that directory'],
  ['rm -f current/*', 'deletes /srv/app/current/*, following any symbolic link to that directory'],
  ['rm -rf current', 'deletes /srv/app/current recursively'],
  ["rm -f 'q/*.txt'", 'deletes /srv/app/q/*.txt (a literal name)'],
  ['ln -sfn releases/42 current', 'overwrites /srv/app/current'],
])('the effect of %s is: %s', (command, text) => {
  expect(createPlan(command).writeEffects).toMatchObject([{ text }]);
});
