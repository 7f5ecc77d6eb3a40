import { loadConfig } from '../../src/config/config.ts';
import { resolvePolicy } from '../../src/config/policy-resolution.ts';
import { OutputCollector } from '../../src/context/output-collector.ts';
import { ApprovalGate } from '../../src/gate/approval-gate.ts';
import { SessionAuditLogger } from '../../src/gate/session-audit-logger.ts';
import { TerminalSession } from '../../src/session/session.ts';

const NONCE = 'feedfacefeedface';
const ENCODED_COMMAND_PATTERN = /^\x1b\[24;8~\d{5}(\d{20})((?:9\d{3})+)\1$/;

const policy = {
  ...resolvePolicy(loadConfig({ directory: '/nonexistent', systemDirectory: '/nonexistent' }), {}),
  ai: true,
};

/** Speaks the marks, and runs whatever it is delivered: it makes none of a real hook's checks, so the gate must. */
export class FakeShell {
  id = 100000000000;
  promptNumber = 0;
  directory = '/srv';
  line = '';
  running = false;
  closed = false;
  onDelivery = () => {};

  onData(listener) {
    this.print = listener;
  }

  onExit(listener) {
    this.exit = () => {
      this.closed = true;
      listener(255);
    };
  }

  resize() {}

  close() {}

  formatShellEvent(text) {
    return `\x1b]7770;${NONCE};${this.id};${text}\x07`;
  }

  sendHandshake() {
    this.id++;
    this.print(this.formatShellEvent('H;bash;ops%0Aweb%0A/home/ops%0ALinux'));
    this.finishCommand();
  }

  finishCommand() {
    Object.assign(this, { running: false, line: '' });
    this.print(
      `\r\n${this.formatShellEvent('D;0')}${this.formatShellEvent(`A;${++this.promptNumber};${this.directory}`)}$ ${this.formatShellEvent('B')}`,
    );
  }

  startCommand(command) {
    Object.assign(this, { running: true, line: '' });
    this.print(`\r\n${this.formatShellEvent(`C;${command}`)}`);
  }

  write(data) {
    const octal = ENCODED_COMMAND_PATTERN.exec(data)?.[2];
    // A PTY answers later, never during the write.
    if (octal) {
      const command = octal
        .replace(/9037.*/, '')
        .replace(/9(\d{3})/g, (_, digits) => String.fromCharCode(Number.parseInt(digits, 8)));
      this.onDelivery(command);
      setTimeout(() => {
        if (this.closed) return;
        this.print(this.formatShellEvent('X'));
        this.startCommand(command);
      });
    } else if (!this.running) {
      const typed = data.replace(/[^ -~]/g, '');
      this.line = data.endsWith('\x15') ? '' : this.line + typed;
      setTimeout(() => this.closed || this.running || this.print(`\r\x1b[K$ ${this.line}`));
    }
  }
}

/** A real session, context and gate over a naive shell. `append` stands for the disk. */
export function createTestGate(shell, append = async () => {}) {
  const session = new TerminalSession(shell, { cols: 200, rows: 10 }, NONCE);
  const context = new OutputCollector(
    session,
    { connection: 'local' },
    { resolvePolicy: () => policy, findStricterRules: () => ({ hidesText: false, safety: [] }) },
    () => [],
  );
  const journal = new SessionAuditLogger({ append }, context, () => {});
  shell.sendHandshake();
  return {
    session,
    gate: new ApprovalGate({
      session,
      collector: context,
      auditLogger: journal,
      checkApprovalBlocked: async () => undefined,
    }),
  };
}
