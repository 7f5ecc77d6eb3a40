import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { testDataProfile } from '../../src/redact/examples.ts';
import { MAX_LEARNED_SECRETS } from '../../src/redact/known-secrets.ts';
import { CREDENTIALS_ONLY_POLICY, getRedactionPolicy } from '../../src/redact/policy.ts';
import { dataProfileSchema } from '../../src/redact/profile.ts';
import {
  joinRedacted,
  redacted,
  sliceRedacted,
  splitRedactedLines,
  stringifyRedacted,
} from '../../src/redact/redacted.ts';
import { Redactor } from '../../src/redact/redactor.ts';
import { warmUpRedactor } from '../../src/redact/warm-up.ts';
import { generator } from './cases.ts';

const draw = generator(11);
const profile = (settings) => dataProfileSchema.parse({ version: 1, ...settings });
const shipped = (name) => dataProfileSchema.parse(parse(readFileSync(`profiles/data/${name}.yaml`, 'utf8')));
const remote = (...profiles) => getRedactionPolicy(profiles, { local: false });
const PRODUCTION = remote(shipped('production'));
const redact = (text, policy = CREDENTIALS_ONLY_POLICY, command = undefined) =>
  new Redactor().redactText(text, policy, { command }).text;

describe('placeholders', () => {
  test('keep their number for the same value, and are counted by category', () => {
    const [one, two] = [draw('alnum12'), draw('alnum12')];
    const redactor = new Redactor();
    redactor.redactText(`password=${one}`, CREDENTIALS_ONLY_POLICY);
    expect(
      redactor.redactText(
        `a_password=${two} b_password=${one} ${draw('github')} ${draw('jwt')}`,
        CREDENTIALS_ONLY_POLICY,
      ),
    ).toEqual({
      text: 'a_password=[REDACTED:password#2] b_password=[REDACTED:password#1] [REDACTED:cloud_key#1] [REDACTED:jwt#1]',
      counts: { password: 2, cloud_key: 1, jwt: 1 },
    });
  });

  test('are restored only if structural and known', () => {
    const redactor = new Redactor();
    redactor.redactText(`10.1.2.3 password=${draw('alnum12')}`, PRODUCTION);
    expect(redactor.restorePlaceholders('ping [REDACTED:ipv4#1]')).toEqual({ text: 'ping 10.1.2.3', blocked: [] });
    const never = [
      '[REDACTED:password#1]',
      '[REDACTED:ipv4#2]',
      '[REDACTED]',
      '<redacted:ipv4#1>',
      'REDACTED:ipv4#1',
      '[REDACTED:ipv4]',
      '[password#1]',
    ];
    for (const placeholder of never) {
      expect(redactor.restorePlaceholders(`echo ${placeholder}`)).toEqual({
        text: `echo ${placeholder}`,
        blocked: [placeholder],
      });
    }
    expect(
      redactor.restorePlaceholders(`curl x?p=${encodeURIComponent('[REDACTED:password#1]')}`).blocked,
    ).toHaveLength(1);
    expect(redactor.restorePlaceholders('grep -c REDACTED app.log > redacted.txt').blocked).toEqual([]);
  });

  test('do not shelter a secret beside them', () => {
    expect(redact(`password="[REDACTED:hostname#1]${draw('alnum20')}"`)).toBe(
      'password="[REDACTED:hostname#1][REDACTED:password#1]"',
    );
  });
});

test.each(['manager', 'this is my secret', '123abc'])(
  'an assigned password is removed though it is only %j',
  (value) => {
    expect(redact(`DB_PASSWORD=${value}\npassword: "${value}"`)).toBe(
      'DB_PASSWORD=[REDACTED:password#1]\npassword: "[REDACTED:password#1]"',
    );
  },
);

describe('a real private key', () => {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const pem = privateKey.export({ type: 'pkcs8', format: 'pem' });
  const lines = pem.trim().split('\n');

  test('becomes one placeholder, and its public half stays', () => {
    const open = publicKey.export({ type: 'spki', format: 'pem' });
    expect(redact(pem + open)).toBe(`${lines[0]}\n[REDACTED:private_key#1]\n${lines.at(-1)}\n${open}`);
  });

  test('is removed wherever two or more of its lines are cut out', () => {
    const lines = draw('pem_rsa')
      .replace(/(\n.{64}\n)./, '$1+')
      .split('\n');
    for (let from = 0; from < lines.length - 3; from++) {
      for (const to of [from + 2, lines.length])
        expect(redact(`${lines.slice(from, to).join('\n')}\n`)).not.toMatch(/[\w+/]{12}/);
    }
  });

  test('is removed as DER and as a JSON Web Key', () => {
    expect(redact(privateKey.export({ type: 'pkcs1', format: 'der' }).toString('base64'))).toBe(
      '[REDACTED:private_key#1]',
    );
    const jwk = privateKey.export({ format: 'jwk' });
    const output = JSON.parse(redact(JSON.stringify(jwk, null, 2)));
    expect(Object.keys(jwk).filter((key) => output[key] === jwk[key])).toEqual(['kty', 'n', 'e']);
  });
});

describe('seen secrets', () => {
  const secret = `${draw('alnum8')} /+&${draw('alnum6')}`;
  const spellings = [secret, encodeURIComponent(secret), ...['', 'a', 'ab'].map((lead) => btoa(lead + secret))];

  test.each(spellings.map((spelling, index) => [index, spelling]))('are masked in spelling %i', (_, spelling) => {
    const redactor = new Redactor();
    redactor.redactText(`password="${secret}"`, CREDENTIALS_ONLY_POLICY);
    expect(redactor.redactText(`got ${spelling} back`, CREDENTIALS_ONLY_POLICY).text).toMatch(
      /^got \[REDACTED:password#\d\] back$/,
    );
  });

  test('are masked above the line that gives them away', () => {
    expect(redact(`got ${secret}\npassword="${secret}"`)).toBe(
      'got [REDACTED:password#1]\npassword="[REDACTED:password#1]"',
    );
  });

  test('do not include the names of products', () => {
    expect(redact('POSTGRES_PASSWORD=postgres\npostgres is up')).toBe(
      'POSTGRES_PASSWORD=[REDACTED:password#1]\npostgres is up',
    );
  });

  test('do not include a word that was marked in mid-sentence', () => {
    expect(redact('check that pre-shared-key extension is last\nload the extension')).toMatch(/load the extension$/);
  });

  test('are forgotten past the limit, unless opspilot was given them', () => {
    const redactor = new Redactor();
    const [given, ...found] = Array.from({ length: MAX_LEARNED_SECRETS + 2 }, () => `${draw('alnum12')}!`);
    redactor.registerSecret(given);
    redactor.redactText(found.map((value) => `password=${value}`).join('\n'), CREDENTIALS_ONLY_POLICY);
    expect(
      redactor.redactText(`${given} ${found[0]} ${found[1]}`, CREDENTIALS_ONLY_POLICY).text.replace(/\[.*?\]/g, '*'),
    ).toBe(`* ${found[0]} *`);
  });

  test('include the secret-named variables of the environment', () => {
    const [token, proxy] = [draw('alnum20'), draw('alnum12')];
    const redactor = new Redactor();
    redactor.registerEnvironment({
      CI_TOKEN: token,
      https_proxy: `http://me:${proxy}@proxy:3128`,
      PWD: '/srv/my app+x',
      USER: 'deployer',
    });
    expect(redactor.redactText(`${token} ${proxy} /srv/my app+x deployer`, CREDENTIALS_ONLY_POLICY).text).toBe(
      '[REDACTED:password#2] [REDACTED:password#1] /srv/my app+x deployer',
    );
  });
});

describe('the command', () => {
  test.each([
    'gh auth token',
    "kubectl get secret db -o jsonpath='{.data.password}' | base64 -d",
    'sudo cat /etc/app/db_password',
    'ssh web1 cat .vault-token',
    'aws ecr get-login-password',
    'printenv API_KEY',
    'true\ngh auth token',
  ])('%j gives away its output', (command) => {
    expect(redact(`${draw('password')}\n`, CREDENTIALS_ONLY_POLICY, command)).toMatch(/^\[REDACTED:\w+#1\]\n$/);
  });

  test.each([
    'hostname',
    'cat /etc/hostname',
    'echo $USER',
    "kubectl get secret db -o jsonpath='{.data.username}' | base64 -d",
  ])('%j does not', (command) => {
    expect(redact('orders7\n', CREDENTIALS_ONLY_POLICY, command)).toBe('orders7\n');
  });

  test('gives away output that is shaped like a prompt', () => {
    for (const end of '$#%')
      expect(redact(`${draw('alnum12')}${end}\n`, CREDENTIALS_ONLY_POLICY, 'cat db_password')).toMatch(/^\[REDACTED/);
  });

  const withholding = remote(profile({ withhold: ['env', 'kubectl get secret'] }));

  test.each(['env', 'sudo /usr/bin/env | sort', 'kubectl -n shop get secrets -o yaml', 'ssh web1 "env"'])(
    '%j has its output withheld',
    (command) => {
      expect(new Redactor().redactText('A=1\n$ ls\nB=2\n', withholding, { command })).toEqual({
        text: '[REDACTED:withheld#1]\n',
        counts: { withheld: 1 },
      });
    },
  );

  test('is also read from the echoed line', () => {
    const text = 'me@web1:~$ env\nA=1\n$ ls\nB=2\nme@web1:~$ kubectl get pods\nnone\n';
    expect(redact(text, withholding, 'ls')).toBe(
      'me@web1:~$ env\n[REDACTED:withheld#1]\nme@web1:~$ kubectl get pods\nnone\n',
    );
  });
});

describe('structural categories', () => {
  test.each([
    ['from 10.1.2.3:443, 10.0.0.0/8 and 10.1.2.4.', 'from ipv4:443, ipv4/8 and ipv4.'],
    ['IP 10.1.2.3.51234 > 10.1.2.4.443: Flags', 'IP ipv4.51234 > ipv4.443: Flags'],
    [
      'inet6 fe80::1c2:3ff:fe4d:5e6f/64 [2001:db8::7]:443 addr:2001:db8:0:0:0:0:0:1',
      'inet6 ipv6/64 [ipv6]:443 addr:ipv6',
    ],
    [
      'db1.prod.example.com. IN A, ip-10-0-3-7.ec2.internal, api.shop.svc.cluster.local',
      'hostname. IN A, hostname, hostname',
    ],
    ['https://billing:8443/x to=<dana@example.org>', 'https://hostname:8443/x to=<email>'],
    [
      'Jan  2 10:00:00 web7 sshd[1]: id 3f2b1c9e-8d7a-4b6c-9e5f-1a2b3c4d5e6f',
      'Jan  2 10:00:00 hostname sshd[1]: id uuid',
    ],
    ['deploy@web-01:~$ ls /etc/nginx/shop.example.com.conf', 'deploy@hostname:~$ ls /etc/nginx/hostname.conf'],
  ])('%s', (text, expected) => {
    expect(redact(text, PRODUCTION).replace(/\[REDACTED:(\w+)#\d+\]/g, '$1')).toBe(expected);
    expect(redact(text, getRedactionPolicy([shipped('production')], { local: true }))).toBe(text);
  });

  test.each([
    '127.0.0.1 0.0.0.0:80 255.255.255.0 [::1] [::]:22 localhost http://localhost:3000',
    'nginx.conf deploy.sh main.py libc.so.6 README.md nginx.service getty@tty1.service java.io.IOException',
    '10:15:30 aa:bb:cc:00:11:22 std::vector 0000:00:1f.2 v1.2.3.4 1.3.6.1.2.1.1 app.kubernetes.io/name',
  ])('leave %s', (text) => expect(redact(text, PRODUCTION)).toBe(text));

  test('include hosts that the session knows', () => {
    const redactor = new Redactor();
    redactor.registerHost('web-01.example.com');
    expect(redactor.redactText('on web-01, not web-011', PRODUCTION).text).toBe(
      'on [REDACTED:hostname#1], not web-011',
    );
    expect(redactor.redactText('on web-01', CREDENTIALS_ONLY_POLICY).text).toBe('on web-01');
  });
});

describe('profiles', () => {
  test.each(['default', 'production'])('%s passes its examples', (name) => {
    expect(testDataProfile(shipped(name)).map(({ passed }) => passed)).toEqual([true, true]);
  });

  test('report an example that fails', () => {
    const [result] = testDataProfile(profile({ examples: [{ text: 'at 10.1.2.3', removes: ['10.1.2.3', 'typo'] }] }));
    expect(result).toMatchObject({ passed: false, detail: '"typo" is not in the example; "10.1.2.3" was not removed' });
  });

  test('add patterns and words, which are restored unless they are credentials', () => {
    const patterns = [
      { name: 'ticket', pattern: 'case (?P<value>\\d+)' },
      { name: 'badge', pattern: 'B-\\d{4}', credential: true },
    ];
    const policy = remote(profile({ patterns, wordLists: [{ name: 'customer', words: ['Acme Corp', 'Müller'] }] }));
    const redactor = new Redactor();
    const { text } = redactor.redactText('case 12 B-1234 acme_corp MÜLLER Müllerei', policy);
    expect(text).toBe(
      'case [REDACTED:ticket#1] [REDACTED:badge#1] [REDACTED:customer#1] [REDACTED:customer#2] Müllerei',
    );
    expect(redactor.restorePlaceholders(text)).toEqual({
      text: 'case 12 [REDACTED:badge#1] acme_corp MÜLLER Müllerei',
      blocked: ['[REDACTED:badge#1]'],
    });
  });

  test('run a pattern that would stall a backtracking engine', () => {
    const text = `${'a'.repeat(5000)}!`;
    expect(redact(text, remote(profile({ patterns: [{ name: 'slow', pattern: '(a+)+$' }] })))).toBe(text);
  });

  test.each([{ pattern: '(' }, { pattern: 'a*' }, { name: 'password' }, { name: 'Bad Name' }])(
    'refuse the pattern %j',
    (fault) => {
      expect(() => profile({ patterns: [{ name: 'ok', pattern: 'a', ...fault }] })).toThrow();
    },
  );

  test('cannot loosen each other', () => {
    const own = profile({ categories: { ipv4: 'always', password: 'never' }, allow: ['10.1.2.3'] });
    const text = `10.1.2.3 10.1.2.4 password=${draw('alnum12')}`;
    expect(redact(text, remote(own))).toBe(text.replace('10.1.2.4', '[REDACTED:ipv4#1]'));
    expect(redact(text, remote(own, shipped('default')))).toBe(
      '10.1.2.3 [REDACTED:ipv4#1] password=[REDACTED:password#1]',
    );
    expect(redact(text, remote(own, shipped('production')))).toMatch(/^\[REDACTED:ipv4#1\]/);
  });
});

test('redacting in slices gives the same result, and lets other work run', async () => {
  const text = `password=${draw('alnum12')} from 10.1.2.3\n`.repeat(5000);
  let ran = false;
  setImmediate(() => {
    ran = true;
  });
  expect(await new Redactor().redactTimeSliced(text, PRODUCTION)).toEqual(new Redactor().redactText(text, PRODUCTION));
  expect(ran).toBe(true);
});

test('warming up leaves nothing behind', async () => {
  await warmUpRedactor();
  expect(redact(`Example-1 password=${draw('alnum12')}`)).toBe('Example-1 password=[REDACTED:password#1]');
});

test('a short secret that opspilot was given is found at any offset in a stream', () => {
  const redactor = new Redactor();
  redactor.registerSecret('7q2z');
  expect(redactor.createStream(CREDENTIALS_ONLY_POLICY).write('7q2z\n 7q2z\n  7q2z\n')).not.toContain('7q2z');
});

test('a stream buffers only a bounded run of suspicious lines', () => {
  const stream = new Redactor().createStream(CREDENTIALS_ONLY_POLICY);
  expect(stream.write('ready\ndata:\n')).toMatch(/^ready\n/);
  expect(stream.write(`  key: ${btoa(draw('alnum12'))}\n`.repeat(600))).toContain('key: [REDACTED');
});

test('redacted text can be built on and cut, but not through a placeholder', () => {
  const text = redacted`a [REDACTED:ipv4#${1}] 😀`;
  expect([
    sliceRedacted(text, 0, 5),
    sliceRedacted(text, 5),
    sliceRedacted(text, -1),
    sliceRedacted(text, 2, -1),
  ]).toEqual(['a ', ' 😀', '', '[REDACTED:ipv4#1] ']);
  expect(stringifyRedacted({ text: joinRedacted(splitRedactedLines(redacted`a\nb`), redacted`, `) })).toBe(
    '{"text":"a, b"}',
  );
});
