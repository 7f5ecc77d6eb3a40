import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import {
  buildProbeCommand,
  getIdentifyBlockingReason,
  identifyShell,
} from '../../src/session/shell-integration/identify-shell.ts';
import { SHELL_RESPONSE_TIMEOUT_MS } from '../../src/session/wait-for-event.ts';
import { describeWithPrograms } from '../support/programs.ts';
import { openShell } from '../support/session.ts';

const WAITS = `sh -c 'until [ -e go ]; do sleep 0.02; done'`;
const go = (shell) => writeFileSync(join(shell.home, 'go'), '');
const ran = (shell, file = 'ran') => existsSync(join(shell.home, file));

for (const name of ['bash', 'zsh', 'fish', 'dash']) {
  describeWithPrograms([name], `marks in ${name}`, () => {
    test('give the command, its output, its status and the target', async () => {
      const shell = await openShell(name, { 'odd; 100% é/file': '' });
      expect(await shell.run('echo out; sh -c "exit 3"')).toMatchObject({
        command: 'echo out; sh -c "exit 3"',
        output: 'out',
        status: 3,
        approved: false,
        unidentified: false,
      });
      await shell.run('cd odd*');
      expect(shell.session.shellTracker.target).toMatchObject({
        user: userInfo().username,
        host: hostname(),
        directory: join(shell.home, 'odd; 100% é'),
      });
    });

    test('an empty Enter is no command, and Ctrl-C gives 130', async () => {
      const shell = await openShell(name);
      const { revision } = shell.session.shellTracker;
      await shell.run('');
      expect(shell.session.shellTracker.revision).toBe(revision);
      shell.type('sh -c "echo asleep; exec sleep 60"\r');
      await shell.waitFor(() => /^asleep/m.test(shell.text()));
      shell.type('\x03');
      await shell.becomes('prompt');
      expect(shell.last().status).toBe(130);
    });

    test('a printed mark without the nonce means nothing, and no child inherits the nonce', async () => {
      const shell = await openShell(name, { forged: '\x1b]7770;0000;000000000000;D;0\x07\x1b]133;D;0\x07' });
      expect(await shell.run('cat forged; env >environment; false')).toMatchObject({ status: 1 });
      expect(readFileSync(join(shell.home, 'environment'), 'utf8')).not.toContain(shell.session.nonce);
    });

    test('a delivery for an earlier prompt does nothing', async () => {
      const shell = await openShell(name);
      const { promptId } = shell.session.shellTracker;
      await shell.run('true');
      shell.deliver('touch ran', promptId);
      expect(await shell.refusal()).toBe('elsewhere');
      await shell.run('true');
      expect(ran(shell)).toBe(false);
    });

    test('after exec the prompt is unknown, and identifying brings the marks back', async () => {
      const shell = await openShell(name);
      shell.type(`exec ${name}\r`);
      await shell.becomes('unknown');
      expect(getIdentifyBlockingReason(shell.session)).toBeUndefined();
      expect(await identifyShell(shell.session)).toBe(true);
      await shell.becomes('prompt');
      shell.deliver('touch ran; sh -c "exit 4"');
      await shell.waitFor(() => shell.last().status === 4);
      expect(ran(shell)).toBe(true);
      expect(shell.session.commandHistory.blocks.map(({ command }) => command).join()).not.toContain('__op');
      expect(shell.text()).not.toMatch(new RegExp(`${shell.session.nonce}|__op=|stty`));
      expect(shell.text()).toContain(`exec ${name}`);
    });
  });
}

for (const name of ['bash', 'zsh', 'fish']) {
  describeWithPrograms([name], `the last check in ${name}`, () => {
    test('a redrawn prompt with text after the cursor is not empty', async () => {
      const shell = await openShell(name);
      shell.type(' precious.db\x01');
      await shell.waitFor(() => shell.text().includes('precious.db'));
      shell.type('\x0c');
      shell.session.resize({ cols: 70, rows: 24 });
      await shell.waitFor(
        () => shell.session.emulator.activeBuffer.y === 0 && shell.session.emulator.activeBuffer.x === 7,
      );
      expect(shell.session.shellTracker.state).toBe('typing');
      shell.deliver('touch ran');
      expect(await shell.refusal()).toBe('typed');
      shell.type('\x0b');
      await shell.run('true');
      expect([ran(shell), ran(shell, 'precious.db')]).toEqual([false, false]);
    });

    test('keys typed ahead keep the next prompt from being empty', async () => {
      const shell = await openShell(name);
      shell.type(`${WAITS}\r`);
      await shell.becomes('running');
      shell.type('ahead');
      go(shell);
      await shell.waitFor(() => shell.text().endsWith('ready$ ahead'));
      expect(shell.session.shellTracker.state).toBe('typing');
    });

    test('an open quote is not an empty prompt', async () => {
      const shell = await openShell(name);
      const row = shell.session.emulator.activeBuffer.y;
      shell.type("echo 'open\r");
      await shell.waitFor(() => shell.session.emulator.activeBuffer.y > row);
      expect(shell.session.shellTracker.state).toBe('typing');
      shell.deliver('touch ran');
      expect(await shell.refusal()).toBe('typed');
    });

    test('a delivery that an exiting program leaves unread does not run in the outer shell', async () => {
      const shell = await openShell(name);
      const { promptId } = shell.session.shellTracker;
      shell.type(`${WAITS}\r`);
      await shell.becomes('running');
      shell.deliver('touch ran', promptId);
      go(shell);
      expect(await shell.refusal()).toBe('elsewhere');
      await shell.run('true');
      expect(ran(shell)).toBe(false);
    });

    test('in a shell without the hook the same bytes do nothing, even after Enter', async () => {
      const shell = await openShell(name);
      const { promptId } = shell.session.shellTracker;
      shell.type(`${name}\r`);
      await shell.becomes('unknown');
      shell.deliver('touch ran', promptId, name);
      shell.type('\rtouch later\r');
      await shell.waitFor(() => ran(shell, 'later'));
      expect(ran(shell)).toBe(false);
    });

    test('a token that the line editor wraps is one line again, hooked or not', async () => {
      const shell = await openShell(name, {}, { cols: 40 });
      const token = 'abcdefghij'.repeat(7);
      expect((await shell.run(`true ${token}`)).command).toBe(`true ${token}`);
      shell.type(`${name}\r`);
      await shell.becomes('unknown');
      shell.type(`true ${token}`);
      await shell.waitFor(() => shell.last().output.replace(/\s/g, '').includes(token));
      shell.type('\r');
      await shell.waitFor(() => shell.last().output.includes(token));
    });
  });
}

describe('bash', () => {
  test('in vi mode, a typed-ahead Esc does not turn the delivery into editing keys', async () => {
    const shell = await openShell('bash', { '.bashrc': "PS1='ready$ '; set -o vi" });
    shell.type(`echo once >>count; ${WAITS}\r`);
    await shell.becomes('running');
    shell.type('\x1b');
    go(shell);
    await shell.becomes('prompt');
    shell.deliver('touch ran');
    await shell.waitFor(() => ran(shell));
    expect(readFileSync(join(shell.home, 'count'), 'utf8')).toBe('once\n');
  });

  test('a command that is kept out of the history is not taken for the one before', async () => {
    const shell = await openShell('bash', { '.bashrc': "PS1='ready$ '; HISTCONTROL=ignoreboth" });
    await shell.run('echo first');
    expect((await shell.run(' echo second')).command).toBe('echo second');
  });

  test('a child does not finish the outer command when PS1 and PROMPT_COMMAND were exported', async () => {
    const rc = `[ -n "$OUTER" ] || export OUTER=1 PS1='ready$ ' PROMPT_COMMAND=true`;
    const shell = await openShell('bash', { '.bashrc': rc });
    const count = shell.marks.length;
    shell.type('bash\r');
    await shell.becomes('unknown');
    expect(shell.marks.slice(count).map(({ type }) => type)).toEqual(['started']);
    expect(await shell.run('exit 5')).toMatchObject({ command: 'bash', status: 5, unidentified: true });
    expect(shell.text()).not.toContain('not found');
  });

  test('sourcing an rc file that drops the hook makes the prompt unknown, not busy for ever', async () => {
    const shell = await openShell('bash', { again: "unset PROMPT_COMMAND; PS1='ready$ '" });
    shell.type('source again\r');
    await shell.becomes('unknown');
    expect(await identifyShell(shell.session)).toBe(true);
    await shell.becomes('prompt');
    expect((await shell.run('history')).output).not.toContain('__op');
  });

  test('an rc file that ends in exec leaves the prompt unknown', async () => {
    const shell = await openShell('bash', { '.bashrc': 'exec sh' }, { state: 'unknown' });
    expect(shell.session.shellTracker.target).toBeUndefined();
  });

  test("the user's own PROMPT_COMMAND still sees the status, and $_ is kept", async () => {
    const shell = await openShell('bash', { '.bashrc': `set -u; PROMPT_COMMAND='PS1="[$?]$ "'` });
    await shell.run('false kept');
    expect(shell.text()).toMatch(/\[1\]\$$/);
    expect((await shell.run('echo $_')).output).toBe('kept');
  });

  test('a syntax error is a block with its status', async () => {
    const shell = await openShell('bash');
    expect(await shell.run('fi')).toMatchObject({
      command: 'fi',
      status: 2,
      output: expect.stringContaining('syntax'),
    });
  });

  test('a delivery that is abandoned at its open quote does not make the next command an approved one', async () => {
    const shell = await openShell('bash');
    shell.deliver("echo 'open");
    await shell.waitFor(() => shell.text().endsWith('>'));
    shell.session.shellTracker.markUnidentified();
    shell.type('\x03');
    await shell.becomes('prompt');
    expect(await shell.run('echo mine')).toMatchObject({ command: 'echo mine', approved: false });
  });

  test('a probe that is answered after its time limit is called off, and leaves the shell as it was', async () => {
    const shell = await openShell('bash');
    shell.type('exec bash\r');
    await shell.becomes('unknown');
    shell.type(`printf 'slow$ '; ${WAITS}\r`);
    await shell.waitFor(() => shell.text().endsWith('\nslow$'));
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const known = identifyShell(shell.session);
    while (!shell.text().includes('__op=')) await once(shell.session, 'output');
    vi.advanceTimersByTime(SHELL_RESPONSE_TIMEOUT_MS);
    vi.useRealTimers();
    expect(await known).toBe(false);
    const answered = once(shell.session, 'foreign');
    go(shell);
    await answered;
    await shell.waitFor(() => shell.text().endsWith('\nready$'));
    shell.type('echo "nonce=$__op_nonce."\r');
    await shell.waitFor(() => shell.text().endsWith('ready$ echo "nonce=$__op_nonce."\nnonce=.\nready$'));
    expect(shell.session.shellTracker.target).toBeUndefined();
    expect(await identifyShell(shell.session)).toBe(true);
  });

  test('a command of 4,000 bytes arrives whole', async () => {
    const shell = await openShell('bash');
    shell.deliver(`echo ${'x'.repeat(4000)} >ran`);
    await shell.waitFor(() => shell.last().approved && shell.last().status === 0);
    expect(readFileSync(join(shell.home, 'ran'), 'utf8')).toHaveLength(4001);
  });

  test('nothing is typed into a password prompt to identify it', async () => {
    const shell = await openShell('bash');
    shell.type('read -sp "Password: " p\r');
    await shell.waitFor(() => shell.session.shellTracker.inputPromptKind === 'password');
    expect(getIdentifyBlockingReason(shell.session)).toContain('password');
  });
});

test('the manual gives the very line that identifying types', () => {
  expect(readFileSync('docs/hooks.md', 'utf8')).toContain(`\n${buildProbeCommand('TOKEN', false)}\n`);
});

describe.each([
  ['bash', '.bashrc', "PS1='ready$ '; readonly PROMPT_COMMAND=true"],
  ['bash', '.bashrc', "PS1='ready$ '; PROMPT_COMMAND=(true 'true; :'); set -euo noclobber; set +e"],
  ['bash', '.bashrc', "PS1='ready$ '; set -x"],
  ['zsh', '.zshrc', "PS1='ready$ '; alias -g X='| false'; setopt correct nounset; set -x"],
])('%s with %s holding %s', (name, file, rc) => {
  describeWithPrograms([name], 'a hook', () => {
    test('delivers, stays out of sight, and does so again after identifying', async () => {
      const shell = await openShell(name, { [file]: rc });
      for (const status of [127, 1]) {
        shell.deliver(status === 1 ? 'false' : 'touhc x');
        await shell.waitFor(() => shell.last().approved && shell.last().status === status);
        await shell.becomes('prompt');
        expect(shell.text()).not.toContain(shell.session.nonce);
        if (rc.includes('set -x')) continue;
        shell.type(`exec ${name}\r`);
        await shell.becomes('unknown');
        expect(await identifyShell(shell.session)).toBe(true);
        await shell.becomes('prompt');
      }
    });
  });
});

describeWithPrograms(['fish'], 'fish', () => {
  test('reports an alias with its expansion, and its own ls as no function', async () => {
    const shell = await openShell('fish', {
      '.config/fish/conf.d/a.fish': "alias tidy 'rm -r old'; function mine; end",
    });
    const { aliases, functions } = shell.session.shellTracker.environment;
    expect([aliases.get('tidy'), functions.has('mine'), functions.has('ls')]).toEqual(['rm -r old', true, false]);
  });
});

test('with no prompt in view, nothing is typed to identify it', async () => {
  const shell = await openShell('bash');
  shell.type('sleep 60\r');
  await shell.becomes('running');
  expect(getIdentifyBlockingReason(shell.session)).toContain('No prompt');
});
