import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toConfigYaml } from '../support/cli.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { finalReply, readOnlyReply } from '../support/replies.ts';
import { createFakeToken, launchOpspilot, waitUntil } from '../support/terminal.ts';

const local = (settings, files = {}) => ({
  'op/connections.yaml': toConfigYaml({ connections: { local: { type: 'local', ...settings } } }),
  ...files,
});
const CLOUD = { name: 'big', remote_host: 'https://models.example.com:443', remote_model: 'big' };

test('a secret is found through wrapping, colour and carriage returns, and masked wherever it appears again', async () => {
  const [token, word] = [createFakeToken(), createFakeToken().slice(4, 18)];
  const log = `${'.'.repeat(90)} ${token.slice(0, 9)}\x1b[31m${token.slice(9)}\x1b[m\nxxxxxxxxx${word}\rpassword=\n`;
  const t = await launchOpspilot({ files: { log, later: `${word} ${Buffer.from(word).toString('base64')}\n` } });
  await t.runCommand('cat log');
  for (let filler = 0; filler < 5; filler++) await t.runCommand(`echo ${filler}`);
  await t.runCommand('cat later; head -1 log');
  t.server.reply(finalReply());
  await t.pressLeaderKey('e');
  expect((await t.waitForRequest(1)).match(/\[REDACTED:/g)).toHaveLength(3);
  await t.waitForText(/redacted \d \w+, \d \w+/, 'pane');
  expect(t.server.received()).not.toMatch(new RegExp(`${word}|${token.slice(12, 24)}`));
});

test("the command is context, even when it is kept out of the history; and opspilot's own environment is masked", async () => {
  const [stored, inherited] = [createFakeToken().slice(4, 16), createFakeToken().slice(4, 24)];
  const files = { '.bashrc': "PS1='ready$ '; HISTCONTROL=ignoreboth", '.pgpass': `db:5432:app:app:${stored}\n` };
  const t = await launchOpspilot({ files, env: { DEPLOY_TOKEN: inherited } });
  await t.runCommand('echo $DEPLOY_TOKEN');
  await t.runCommand(' cat ~/.pgpass');
  t.server.reply(finalReply());
  await t.pressLeaderKey('e');
  expect(await t.waitForRequest(1)).toContain('db:5432:app:app:[REDACTED');
  expect(t.server.received()).not.toMatch(new RegExp(`${stored}|${inherited}`));
});

test("a full-screen program's screen is sent, with a token that it wrapped itself redacted whole", async () => {
  const token = createFakeToken();
  const draw = `\x1b[?1049h\x1b[1;95H${token.slice(0, 10)}\x1b[2;1H${token.slice(10)}\x1b[4;1Hload is high`;
  const t = await launchOpspilot({ files: { draw } });
  t.type('cat draw; read\r');
  await t.waitForText('load is high', 'shell');
  t.server.reply(finalReply());
  await t.pressLeaderKey('e');
  expect(await t.waitForRequest(1)).toMatch(/\[REDACTED:\w+#1\]\n\nload is high\n\[the screen of/);
  expect(t.server.received()).not.toContain(token.slice(10));
});

test('for a model elsewhere, production hides addresses and the target, and the card has the real ones', async () => {
  const t = await launchOpspilot({ files: local({ dataProfile: 'production' }), args: ['--ai', '--model', 'big'] });
  t.server.models.push(CLOUD);
  await t.runCommand('echo 10.9.8.7 is down');
  const placeholder = ({ messages }) => /\[REDACTED:ipv4#\d+\]/.exec(messages.at(-1).content)[0];
  t.server.reply(
    (chat) => readOnlyReply(`echo ${placeholder(chat)} >ran`, 'low', `Try ${placeholder(chat)}.`),
    finalReply(),
  );
  await t.pressLeaderKey('e');
  await t.approveCard(/sends to models.example.com.* Try 10\.9\.8\.7\..* echo 10\.9\.8\.7 >ran/);
  await t.waitForRequest(2);
  expect(t.readFile('ran')).toBe('10.9.8.7\n');
  expect(t.pane).not.toContain('on this machine');
  expect(t.server.received()).not.toContain('10.9.8.7');
  expect(await t.waitForRequest(1)).toMatch(/host \[REDACTED:hostname#\d+\]/);
});

test('a profile that requires a local model sends nothing to another', async () => {
  const files = local(
    { dataProfile: 'site' },
    { 'op/profiles/data/site.yaml': toConfigYaml({ requireLocalModel: true }) },
  );
  const t = await launchOpspilot({ files, args: ['--ai', '--model', 'big'] });
  t.server.models.push(CLOUD);
  await t.askQuestion('why?');
  await t.waitForText('requires a model on this machine', 'pane');
  expect(t.server.received()).not.toContain('why?');
});

test('a profile that breaks while opspilot runs stops AI with file and line, and never falls back', async () => {
  const t = await launchOpspilot({
    files: local({ dataProfile: 'site' }, { 'op/profiles/data/site.yaml': toConfigYaml({}) }),
    cols: 200,
  });
  writeFileSync(join(t.home, 'op/profiles/data/site.yaml'), 'version: 1\ncatagories: {}\n');
  await t.pressLeaderKey('e');
  await t.waitForText(/site\.yaml:2.*categories/, 'pane');
  await t.runCommand('echo alive');
  expect(t.server.chats).toEqual([]);
  writeFileSync(join(t.home, 'op/profiles/data/site.yaml'), toConfigYaml({}));
  await t.pressLeaderKey('t');
  await t.waitForText('^G e explain', 'pane');
});

test('a safety profile raises, denies and forbids grants, and never binds what the user types', async () => {
  const profile = toConfigYaml({
    standingGrants: false,
    high: [{ pattern: '^uname', reason: 'site rule' }],
    protectedPaths: ['**/wal'],
  });
  const t = await launchOpspilot({
    files: local({ safetyProfile: 'site' }, { 'op/profiles/safety/site.yaml': profile, 'wal/1': '' }),
  });
  t.server.reply(readOnlyReply('rm wal/1'), readOnlyReply('uname'), readOnlyReply('id'));
  await t.askQuestion('go');
  expect(await t.waitForRequest(2)).toMatch(/refused.*protected/);
  await t.waitForCard(/HIGH RISK.*site rule.*\(profile pattern\)/);
  await t.pressLeaderKey('n');
  await t.approveCard('READ-ONLY', 'Y');
  await t.waitForText('No standing grant', 'pane');
  await t.pressLeaderKey('m');
  t.type('\x15rm wal/1\r');
  await t.waitForText('DENIED', 'pane');
  await t.pressLeaderKey('y');
  t.type('\x03');
  await t.pressLeaderKey('s');
  expect(t.hasFile('wal/1')).toBe(true);
  await t.runCommand('rm wal/1');
  expect(t.hasFile('wal/1')).toBe(false);
});

for (const shell of ['bash', 'zsh', 'fish', 'dash']) {
  describeWithPrograms([shell], `the cluster in ${shell}`, () => {
    test('is named on the card and pinned in the command, and its group applies', async () => {
      const files = {
        '.kube/config': 'apiVersion: v1\ncurrent-context: "eu/prod"\n',
        'op/groups.yaml': toConfigYaml({ groups: { prod: { contexts: ['*/prod'], environment: 'production' } } }),
      };
      const t = await launchOpspilot({ shell, files, env: { AWS_PROFILE: 'billing' } });
      t.server.reply(readOnlyReply('kubectl get pods | head; helm list; aws s3 ls'));
      await t.askQuestion('go');
      await t.waitForCard('kubectl --context=eu/prod get pods | head; helm --kube-context=eu/prod list');
      expect(t.pane).toMatch(/production.*context eu\/prod \[production\] aws profile billing/);
    });
  });
}

test('the incident report is made from the records, redacted, and saved only when asked', async () => {
  const token = createFakeToken();
  const t = await launchOpspilot({ files: { 'old/file': '' }, rows: 60 });
  await t.runCommand(`ls missing ${token}`);
  t.server.reply(readOnlyReply('rm -r old', 'high'), finalReply('It ran kubectl, honestly.'));
  await t.askQuestion('what broke?');
  await t.approveCard();
  t.type('clearing the scratch directory\r');
  await t.waitForText('Changes made', 'pane');
  await t.pressLeaderKey('R');
  await t.waitForText('Incident report');
  t.type('s');
  await t.waitForText('Save as', 'pane');
  t.type('\x15report.md\r');
  await waitUntil(() => t.hasFile('report.md') && t.readFile('report.md'));
  const report = t.readFile('report.md');
  expect(report).toMatch(
    /what broke\?.*typed by the user, exit 2.*ls missing \[REDACTED.*high, approved, exit 0, \w+, reason: `clearing the scratch directory`.*rm -r old.*honestly/s,
  );
  expect(report).toContain(`${t.readAuditLog().length}:`);
  expect(report).not.toContain(token);
  expect(JSON.stringify(t.readAuditLog())).not.toContain(token);
  const events = new Set(t.readAuditLog().map(({ event }) => event));
  expect([...events].sort().join(' ')).toBe('ai-on approved dispatched finished model-request proposed shown verified');
});

test('a command that names a host or a context with AI off is denied, and its output stays out', async () => {
  const groups = toConfigYaml({ groups: { payments: { hosts: ['pci-*'], contexts: ['pci'], ai: false } } });
  const t = await launchOpspilot({
    files: { 'op/groups.yaml': groups, '.bashrc': "PS1='ready$ '; ssh() { echo card-$((1+1)); }" },
  });
  await t.runCommand('ssh -p 22 root@pci-7 uptime');
  t.server.reply(readOnlyReply('kubectl --context=pci get pods'), finalReply());
  await t.askQuestion('go');
  expect(await t.waitForRequest(2)).toContain('a host or cluster where AI is off');
  expect(t.server.received()).not.toMatch(/card-2|pci-7/);
});

test.each([
  ['kget pods', 'kget --context=dev pods'],
  ['kubectl neat get pod', 'context dev (not pinned)'],
  ['sudo kubectl get pods', 'whichever context is current'],
])('the card for %s shows %s', async (command, shown) => {
  const t = await launchOpspilot({
    files: { '.kube/config': 'current-context: dev\n', '.bashrc': "PS1='ready$ '; alias kget='kubectl get'" },
  });
  t.server.reply(readOnlyReply(command));
  await t.askQuestion('go');
  await t.waitForText(shown, 'pane');
});

test("a password typed early under the user's own command is masked too", async () => {
  const t = await launchOpspilot();
  t.type('echo begun; until [ -e go ]; do sleep 0.02; done; read -sp "Password: " x; echo; echo ended\r');
  await t.waitForText(/^begun/m, 'shell');
  t.type('correct-horse\r');
  await t.waitForText('correct-horse', 'shell');
  writeFileSync(join(t.home, 'go'), '');
  await t.waitForText(/^ended/m, 'shell');
  t.server.reply(finalReply());
  await t.pressLeaderKey('e');
  expect(await t.waitForRequest(1)).toContain('\nended');
  expect(t.server.received()).not.toContain('horse');
});

test('a secret that is learnt later is masked in what was sent before, from then on', async () => {
  const word = createFakeToken().slice(4, 18);
  const t = await launchOpspilot({ files: { bare: `${word}\n`, labelled: `password=${word}\n` } });
  await t.runCommand('cat bare');
  t.server.reply(readOnlyReply('cat labelled'), finalReply());
  await t.pressLeaderKey('e');
  await t.approveCard();
  await t.waitForRequest(2);
  expect(t.server.chats.map((chat) => JSON.stringify(chat).includes(word))).toEqual([true, false]);
});
