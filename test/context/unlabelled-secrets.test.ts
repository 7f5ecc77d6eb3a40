import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/config.ts';
import { resolvePolicy } from '../../src/config/policy-resolution.ts';
import { RedactingTextStore } from '../../src/context/redacting-text-store.ts';
import { maskEditedCommand, maskEditInMessage } from '../../src/redact/command-edits.ts';
import { isSecretParameterName } from '../../src/redact/secret-names.ts';
import { fill, generator } from '../redact/cases.ts';

const policy = {
  ...resolvePolicy(loadConfig({ directory: '/nonexistent', systemDirectory: '/nonexistent' }), {}),
  ai: true,
};
const tags = [{ scope: {}, policy }];
const REMOTE = { local: false };
const draw = generator(21);
const createTextStore = () => new RedactingTextStore(() => policy, Array);

function keepOutput(textStore, command, text, status = 0) {
  const printed = { id: 1, kind: 'command', status, target: undefined, approved: false };
  return textStore.storeOutput(printed, { policyLabels: tags, text: Promise.resolve(text), command, title: command });
}

/** The titles and outputs that a model would get for `blocks`, each a command, its output and its status. */
async function releaseBlocks(...blocks) {
  const textStore = createTextStore();
  const handles = blocks.map((block) => keepOutput(textStore, ...block));
  const outputs = [];
  for (const printed of handles) outputs.push(await textStore.getRedactedOutput(printed, REMOTE, 4000));
  return outputs.map(({ title, text }) => `${title}\n${text}`).join('\n');
}

const ERRORS = [
  (name) => `bash: ${name}: command not found`,
  (name) => `bash: ${name} : commande introuvable`,
  (name) => `zsh: command not found: ${name}`,
  (name) => `fish: Unbekannter Befehl: ${name}`,
  (name) => `sh: 1: ${name}: not found`,
];

test.each([
  'hunter2',
  'passw0rd',
  '/jW64g,o^MW06DKh%F',
  '123456',
  'Summer2024!',
  'plum-otter-94',
  'correcthorsebatterystaple',
  draw('alnum16'),
])('masks %s typed at the shell prompt, there and in later history', async (password) => {
  for (const formatError of ERRORS) {
    const sent = await releaseBlocks([password, formatError(password), 127], ['history', `  7  ${password}`]);
    expect(sent).not.toContain(password);
    expect(sent).toContain(formatError('[REDACTED:password#1]'));
  }
});

test.each([
  ['Kettle&marmot7', '[1] 4242\nbash: Kettle: command not found\nbash: marmot7: command not found', 127],
  ['Kettle$$marmot', 'bash: Kettle4242marmot: command not found', 127],
  ['Kettle(marmot7', "bash: syntax error near unexpected token `marmot7'", 2],
])('masks the parts into which the shell splits %s', async (...block) => {
  expect(await releaseBlocks(block)).not.toMatch(/Kettle|marmot/);
});

test.each(['sunflower', 'copper kettle marmot'])(
  'masks %s typed after a command that asks for a password',
  async (text) => {
    const sent = await releaseBlocks(['sudo true', ''], [text, ERRORS[0](text.split(' ')[0]), 127]);
    expect(sent).not.toContain(text.split(' ')[0]);
  },
);

test.each([
  'gti status',
  'kubeclt',
  'pyhton3',
  'terrafrom plan',
  'docker-compsoe',
  'k9s',
  'gcc-12',
  './deploy2024.sh',
  'a2ensite',
  'Get-ADUser jdoe',
  'k get po $NS',
  "gerp 'X9;q' f",
])('keeps the misspelled or missing command %s', async (command) => {
  const sent = await releaseBlocks(['sudo true', ''], [command, ERRORS[0](command.split(' ')[0]), 127]);
  expect(sent).not.toContain('REDACTED');
});

test.each([
  ['./deploy.sh prod «alnum20#a»', 'rejected «alnum20#a»'],
  ['./deploy.sh --x=«bytes32» «lower24»', ''],
  [`ssh web "./deploy.sh '«alnum16»'"`, ''],
  ["./deploy.sh 'Q«alnum6»7!«alnum8»'", ''],
  ['history', '  1  ./deploy.sh «alnum20»\n  2  «alnum16»'],
  ['ps -ef', 'app 12 1 0 10:14 ? 00:00:01 ./worker «alnum24»'],
  ['tail auth.log', 'sudo: ops : TTY=pts/0 ; USER=root ; COMMAND=/opt/deploy.sh «alnum20»'],
  ['. ./app.env; echo $DB_PASSWORD', '«passphrase»'],
  ['echo "password is ${DB_PASSWORD:-unset} now" $USER', 'password is «password» now'],
  ['echo pw=$DB_PASSWORD', 'pw=«password»'],
  ['printenv X_TOKEN HOME', '«hex32»\n/home/ops'],
  ["kubectl exec web -- sh -c 'echo $API_KEY'", '«lower20»'],
  ['openssl rand -hex 32 2>/dev/null', '«hex64»'],
  ['grep DB_PASSWORD .env | cut -d= -f2', '«password»'],
  ["awk -F= '/api_token/ {print $2}' app.ini", '«hex32»'],
  ['xxd .env', '00000000: «hex32»  «lower16»'],
  ['echo $DB_PASSWORD | rev', '«lower12»'],
  ['./deploy.sh admin:«alnum16» ops@example.com:«alnum20»', ''],
  ["./deploy.sh 'admin:Q«alnum6»7!«alnum8»'", ''],
  [`./deploy.sh '{"k":"«alnum16»", "list": ["«alnum20»"]}' "{\\"k\\":\\"«alnum16»\\"}"`, ''],
  ['X=«alnum16» DBP=«alnum20» ./deploy.sh', ''],
  ['./deploy.sh «alnum16».«alnum20» a,«alnum16»,b --set=x.y=«alnum16»', ''],
  ["sed -i 's/CHANGEME/«alnum16»/' f; sed -e 's|^x=.*|x=«alnum20»|g' f", ''],
  ['git config --global foo.bar «alnum16»', ''],
  [`psql -c "insert into t values ('«alnum16»')"`, ''],
  ['ssh web', 'ops@web:~$ ./deploy.sh prod \\\n> «alnum16»'],
  ['./deploy.sh prod \\', 'more> «alnum16»'],
  ['cat app.env', 'DB_PASS="abc\n«lower12»\n«alnum16»"\nPORT=1'],
  ['cat app.yaml', "password: '\n  «lower12»'"],
  ['cat export.csv', '"Password"\n«lower12»\n\n"«passphrase»"'],
  ['./export.sh', 'password\n«alnum16»\n«lower12»'],
  ['tail auth.log', 'sshd[3]: Invalid user «alnum16» from 127.0.0.1 port 22'],
  ['tail auth.log', 'sshd[3]: Connection closed by invalid user Q«alnum6»;«alnum8» 127.0.0.1 port 22 [preauth]'],
  ['pwgen 12', '«alnum12» «alnum12» «alnum12»'],
  ['head -c 96 /dev/urandom | base64', '«mime76»\n«mime52»'],
  ['tr -dc a-z0-9 </dev/urandom | head -c 20', '«lower20»'],
])('masks the secrets of %j', async (command, output) => {
  const { text, secrets } = fill(`${command}\0${output}`, 5);
  const sent = await releaseBlocks(text.trimEnd().split('\0'));
  expect(secrets.filter((piece) => sent.includes(piece))).toEqual([]);
  expect(secrets.length).toBeGreaterThan(0);
});

test.each([
  './rollback.sh ‹hex40› ‹hex12› ‹uuid› sha256:‹hex64› v1.24.3-eks-4f4795d',
  './inspect.sh web-‹pod_suffix› i-0‹hex16› ‹upper26› /tmp/tmp.‹alnum10› releases/‹alnum12›',
  './trace.sh --request-id ‹alnum22› req_‹alnum24› trace_id=‹alnum20›',
  'grep ‹alnum22› app.log',
  'myserver&',
  `./trace.sh '{"request_id": "‹alnum20›"}' trace:‹alnum20› SHA256:‹alnum20› app:‹hex12›`,
  'scp web:/tmp/tmp.‹alnum10› web:/srv/releases/‹alnum12› backup-‹alnum12›.tar.gz',
  'curl https://example.com/orders/‹alnum20›?id=‹alnum20›',
  "sed -n '/‹alnum20›/p;s/‹alnum20›/x/' /tmp/tmp.‹alnum10›",
  'git show ‹hex40›:src/‹alnum12›',
  'java org.apache.kafka.tools.JmxTool --object-name kafka.server:type=BrokerTopicMetrics,name=BytesInPerSec',
  'kubectl get po -o custom-columns=NAME:.metadata.name,IP:.status.podIP',
  'TZ=UTC date',
  'LC_ALL=C.UTF-8',
  'VBoxManage list vms',
  'docker service ps ‹lower25›',
  'aws iam get-policy AmazonEC2ContainerRegistryReadOnly --instance-type Standard_D2s_v3',
  'ssh deploy@Web01 date +%Y%m%dT%H%M',
  'java -XX:+HeapDumpOnOutOfMemoryError -Xmx2048M -jar MyApp2024.jar',
])('keeps the identifiers of %j', async (template) => {
  for (const seed of [1, 2, 3])
    expect(await releaseBlocks([fill(template, seed).text.trim(), ''])).not.toContain('REDACTED');
});

test('masks a secret in an earlier block that a later, longer block or the question labels', async () => {
  const [first, second] = [draw('lower14'), draw('lower14')];
  const textStore = createTextStore();
  const printed = keepOutput(textStore, 'tail app.log', `rejected ${first} and ${second}`);
  keepOutput(textStore, 'cat app.env', `${'# a password comment\n'.repeat(20_000)}DB_PASSWORD=${first}`);
  textStore.storeMessage(`is password=${second} wrong?`, tags);
  expect((await textStore.getRedactedOutput(printed, REMOTE, 4000)).text).toMatch(
    /^rejected \[REDACTED\S+ and \[REDACTED\S+$/,
  );
});

test('a random word in a message is masked, unless it quotes output that was sent', async () => {
  const [requestId, secret] = [draw('alnum20'), draw('alnum20')];
  const textStore = createTextStore();
  await textStore.getRedactedOutput(keepOutput(textStore, 'tail app.log', `${requestId} failed`), REMOTE, 4000);
  const { text } = await textStore.getRedactedMessage(
    textStore.storeMessage(`${requestId} fails with ${secret}.`, tags),
    REMOTE,
  );
  expect(text).toBe(`${requestId} fails with [REDACTED:password#1].`);
});

test.each([
  ['login YOUR_PASSWORD', 'login hunter2', 'login *'],
  ['login <api token> prod', 'login abc --force prod', 'login * --force prod'],
  ['login prod <password>', "login staging 'it is me'", "login staging '*'"],
  ['login YOUR_USER YOUR_PASSWORD', 'login bob hunter2', 'login bob *'],
  ['login -xYOUR_PASSWORD', 'login -xabc', 'login -x*'],
  ['login YOUR_USER/YOUR_PASSWORD@YOUR_HOST', 'login bob/hun@ter@db1', 'login bob/*@db1'],
  ['ssh web "login [REDACTED:password#3]"', 'ssh web "login hunter2"', 'ssh web "login *"'],
  ['login changeme', 'login hunter2 && reboot', 'login * && reboot'],
  ['login $DB_PASSWORD', 'login hun&ter2', 'login *'],
  ['login YOUR_PASSWORD', 'login "$(cat pw.txt)"', 'login "$(cat pw.txt)"'],
  ['restart <service> YOUR_HOST', 'restart nginx web1', 'restart nginx web1'],
])('after %j is modified to %j, the log has %j', (originalCommand, command, expected) => {
  const textStore = createTextStore();
  textStore.registerSubstitutedSecrets(originalCommand, command);
  expect(textStore.redactCredentials(command).replace(/\[REDACTED:\w+#\d+\]/g, '*')).toBe(expected);
});

test("the shell's errors about the parts of an unquoted substituted password are masked", () => {
  const textStore = createTextStore();
  textStore.registerSubstitutedSecrets('login YOUR_PASSWORD', 'login plum&kettle;tin');
  const output = textStore.redactCredentials('bash: kettle: command not found\nbash: tin: command not found');
  expect(output).not.toMatch(/kettle|tin/);
});

test('the edits of a command that has not run are masked, also where a denial quotes them', () => {
  const edit = { originalCommand: 'login prod', command: "login prod --x=hunter2 'a b'" };
  expect(maskEditedCommand(edit)).toBe('login prod [edited]');
  expect(maskEditInMessage('login may not read /srv/hunter2', edit)).toBe('login may not read [edited]');
});

test('tells the names of secret parameters from the names of others', () => {
  const secretNames = [
    'password',
    'api token',
    'DB_PASSWORD',
    'existing password',
    'password for user',
    'api-key',
    'pin',
  ];
  const plainNames = ['token file', 'secret name', 'user', 'ssh key path', 'tls secret', 'key'];
  expect([...secretNames, ...plainNames].filter(isSecretParameterName)).toEqual(secretNames);
});

const formatTranscript = (...blocks) =>
  blocks.map(([command, output]) => `ops@web:~$ ${command}\n${output}`).join('\n');

test.each(ERRORS)('masks a password that is retyped at an unidentified prompt after su: %#', async (formatError) => {
  const failedLogin = formatTranscript(['su root', 'Password:\nsu: Authentication failure']);
  const retyped = formatTranscript(['sunflower', formatError('sunflower')], ['kubeclt', formatError('kubeclt')]);
  for (const parts of [[`${failedLogin}\n${retyped}`], [failedLogin, retyped]]) {
    const sent = await releaseBlocks(...parts.map((text) => [undefined, text, 'unknown']));
    expect(sent).not.toContain('sunflower');
    expect(sent).toContain(formatError('kubeclt'));
  }
  expect(await releaseBlocks([undefined, retyped, 'unknown'])).not.toContain('REDACTED');
});

test.each([...'=; \'()&$|<>#!"`\\'])(
  'masks a random password that contains %j, typed at a prompt',
  async (separator) => {
    for (const [head, tail] of [
      ['KC9IyVp', 'qB4rXPg'],
      ['x7Q', 'Zk2wRv9Tb'],
      ['9fXq2LmZw', 'K4j'],
    ]) {
      const password = head + separator + tail;
      const [output, status] = separator === '=' ? ['', 0] : [ERRORS[0](head), 127];
      for (const block of [
        [password, output, status],
        [undefined, formatTranscript([password, output]), 'unknown'],
      ])
        expect(await releaseBlocks(block)).not.toMatch(new RegExp(`${head}|${tail}`));
    }
  },
);

test.each(['hex32', 'hex64', 'upper26', 'uuid'])(
  'masks a %s key only where it is a command that is not found',
  async (kind) => {
    const key = draw(kind);
    expect(await releaseBlocks([key, ERRORS[0](key), 127])).not.toContain(key);
    expect(await releaseBlocks([undefined, formatTranscript([key, ERRORS[2](key)]), 'unknown'])).not.toContain(key);
    expect(await releaseBlocks([`./inspect.sh ${key}`, ''])).toContain(key);
  },
);

test('masks a known secret in another letter case', async () => {
  const secret = draw('alnum16');
  const sent = await releaseBlocks(
    ['cat app.env', `DB_PASSWORD=${secret}`],
    ['./x', `${secret.toUpperCase()} ${secret.toLowerCase()}`],
  );
  expect(sent.toLowerCase()).not.toContain(secret.toLowerCase());
});

test.each([
  ['Clear up --without-passwd description', 'description', true],
  ['Add missing -p, --password description to the manual', 'description', true],
  ['\tgpasswd cleanup', 'cleanup', true],
  ['./login --password sunflower', 'sunflower', false],
  ['password: description', 'description', false],
])('after %j, %j is kept on other lines: %s', async (line, word, isKept) => {
  const sent = await releaseBlocks(['cat notes', `${line}\nanother ${word} here`]);
  expect(sent.includes(`another ${word} here`)).toBe(isKept);
});

test.each([
  'DB_PASS="truncated\nHOST=db1\nNAME="shop"',
  'echo "Enter password: "\nHOST=db1\necho "',
  'password\nHOST=db1 is next',
  'passwd\npython3\nHOST=db1',
])('keeps the lines after the label in %j', async (text) => {
  expect(await releaseBlocks(['./show.sh', text])).toContain('HOST=db1');
});
