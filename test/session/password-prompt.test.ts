import { expect, test, vi } from 'vitest';
import { forwardKeys } from '../../src/session/keyboard.ts';
import { TerminalSession } from '../../src/session/session.ts';
import { getIdentifyBlockingReason } from '../../src/session/shell-integration/identify-shell.ts';
import { openShell } from '../support/session.ts';

const TMUX_SCREEN = '\x1b[?1049h\x1b[24;1H[0] 0:bash*\x1b[H';

/** A session on a transport that has no termios, as over SSH, once `output` has been followed by silence. */
function showRemotely(output, keys = '', echo = '') {
  vi.useFakeTimers({ toFake: ['performance'] });
  let receive;
  const transport = { write() {}, close() {}, onExit() {}, onData: (listener) => (receive = listener) };
  const session = new TerminalSession(transport, { cols: 40, rows: 24 }, 'nonce');
  receive(output);
  if (keys) forwardKeys(session, keys);
  receive(echo);
  vi.advanceTimersByTime(1000);
  const result = { prompt: session.shellTracker.detectPasswordPrompt(), refusal: getIdentifyBlockingReason(session) };
  vi.useRealTimers();
  session.close();
  return result;
}

test.each([
  ['[sudo] contraseña para ops: '],
  ['[sudo] ops のパスワード:'],
  ['[sudo] ops 的密码：'],
  ['Mot de passe\u00a0:'],
  ['ពាក្យសម្ងាត់\u00a0៖ '],
  ['\u200fסיסמה:\u200f '],
  [': רובע המסיס [sudo] '],
  ['Introduzca la clave '],
  ['Kennwort? '],
  ['Kennwort eingeben:\r\n'],
  ['Passphrase> '],
  ['Please enter the vault password\r\n'],
  ['Enter password\r\n> '],
  ['Introduzca la clave:\r\n> '],
  ['Contraseña> '],
  ['Пароль# '],
  [`${TMUX_SCREEN}密码> `],
  ['🔐 Clave: (pulse TAB para no ver eco) '],
  [`${'Frase de paso para la clave'.padEnd(40, '.')}: `],
  [`${TMUX_SCREEN}Пароль: `],
  [`${TMUX_SCREEN}Introduzca la clave `],
  ['\x1b[?1049h\x1b[9;5H│ ____________ │\x1b[9;7H'],
  ['Пароль: ', 'plum', '****'],
  ['vault> ', 'plum', ''],
])('%j is a possible password prompt without termios', (...args) => {
  const { prompt, refusal } = showRemotely(...args);
  expect(prompt).toBeDefined();
  expect(refusal).toBeDefined();
});

test.each([
  ['a whole line\r\n'],
  ['Building... '],
  ['Jan  8 10:00:01 sshd[7]: Failed password for root\r\n'],
  ['ops@web-01:~$ grep password "a\r\n> '],
  ['Downloading: 45%'],
  ['copied 12 MB'],
  ['ops@web-01:~$ '],
  ['core-sw1>'],
  ['mysql> '],
  ['shop=> '],
  ['MariaDB [(none)]> '],
  ['127.0.0.1:6379> '],
  ['[ops@web ~]$ '],
  ['vault> status\r\nsealed\r\nvault> '],
  ['Fetching ####'],
  ['\x1b[?2004h➜ logs '],
  ['Continue? [y/N] '],
  ['\x1b[?1049h\x1b[24;1H:'],
  [`${'a wrapped line'.padEnd(40, '.')}:`],
  ['line\r\n\x1b[7m--Más--(12%)\x1b[m'],
  ['\x1b[?1049hsome text\r\n~\r\n~\x1b[1;10H'],
  [`${TMUX_SCREEN}ops@web-01:~$ `],
  ['ops@web-01:~$ ', 'scp a host:', 'scp a host:'],
  ['Nombre: ', 'ana', 'ana'],
])('%j is no password prompt', (...args) => {
  expect(showRemotely(...args).prompt).toBeUndefined();
});

test.each([
  ['read -rs -p "Salasana: " _', { isCertain: true }],
  ['echo Salasana; read -rs _', { isCertain: false }],
  ['printf "Salasana: "; sleep 60', undefined],
])('on a local PTY, termios decides for %s', async (command, expected) => {
  const shell = await openShell('bash');
  const { shellTracker } = shell.session;
  shell.type(`${command}\r`);
  await shell.waitFor(() => /^Salasana/m.test(shell.text()));
  await shell.waitFor(async () => {
    await shellTracker.passwordDetector.refreshEchoMode();
    return !shellTracker.passwordDetector.isStale && Boolean(shellTracker.detectPasswordPrompt()) === Boolean(expected);
  });
  expect(shellTracker.detectPasswordPrompt()?.isCertain).toBe(expected?.isCertain);
});

test.each(['Senha> ', 'clave> ', '[sudo] clave para ops> ', 'Router>'])(
  '%j may be a password prompt, and can still be identified',
  (output) => {
    const { prompt, refusal } = showRemotely(output);
    expect(prompt).toMatchObject({ isCertain: false });
    expect(refusal).toBeUndefined();
  },
);
