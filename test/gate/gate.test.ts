import { setMaxListeners } from 'node:events';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { approveByKeyPress } from '../../src/gate/approval/approval.ts';
import { createKeyPress } from '../../src/gate/approval/key-press.ts';
import { transitionProposal } from '../../src/gate/proposal.ts';
import { InputDecoder } from '../../src/tui/input/input-decoder.ts';
import { KeyRouter } from '../../src/tui/input/key-router.ts';
import { KeyBindings } from '../../src/tui/input/keymap.ts';
import { createTestGate, FakeShell } from '../support/gate.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance', 'Date'] }));
afterEach(() => void vi.useRealTimers());

// Many proposals share one signal here.
setMaxListeners(100);

const MODEL = { kind: 'model', name: 'model' };
const CLIENT = { kind: 'client', name: 'client' };
const wait = (ms) => vi.advanceTimersByTimeAsync(ms);

test('an approval is for one command, is used once, and takes a key press of its own', () => {
  const { gate } = createTestGate(new FakeShell());
  gate.submitProposal({ proposer: MODEL, command: 'ls' });
  const press = createKeyPress(0, 0, true);
  const { command: approval } = approveByKeyPress(press, gate.currentProposal);
  expect(() => approveByKeyPress(press, gate.currentProposal)).toThrow('cannot approve');
  approval.consume('ls');
  expect(() => approval.consume('ls')).toThrow('has been used');
  expect(() => approveByKeyPress(createKeyPress(0, 0, true), gate.currentProposal).command.consume('ls -l')).toThrow(
    'another command',
  );
  expect(() => transitionProposal(gate.currentProposal, 'dispatched')).toThrow(
    'a shown proposal cannot become dispatched',
  );
});

test('proposals wait their turn, expire, and a dead card stays until the user acts', async () => {
  const { gate } = createTestGate(new FakeShell());
  const first = gate.submitProposal({ proposer: CLIENT, command: 'echo first' });
  gate.submitProposal({ proposer: MODEL, command: 'echo second' });
  await wait(5 * 60_000);
  expect((await first).type).toBe('expired');
  expect(gate.currentProposal).toMatchObject({ command: 'echo first', state: 'expired' });
  gate.dismissProposal();
  expect(gate.currentProposal).toMatchObject({ command: 'echo second', state: 'shown' });
  const more = Array.from({ length: 21 }, () => gate.submitProposal({ proposer: CLIENT, command: 'id' }));
  expect(await more.at(-1)).toMatchObject({ type: 'denied', denialReason: '20 proposals are already waiting' });
});

const KINDS = { read: (n) => `echo ${n}`, change: (n) => `touch f${n}`, high: (n) => `rm -r d${n}` };
const often = (weight, arbitrary) => ({ weight, arbitrary });
const event = fc.oneof(
  often(
    6,
    fc.tuple(
      fc.constant('propose'),
      fc.constantFrom('read', 'read', 'change', 'high'),
      fc.constantFrom(MODEL, MODEL, CLIENT),
    ),
  ),
  often(10, fc.tuple(fc.constant('approve'), fc.constantFrom('y', 'Y'))),
  often(10, fc.tuple(fc.constant('wait'), fc.constantFrom(1, 20, 400, 400))),
  often(14, fc.constantFrom(['look'], ['look'], ['finish'], ['reason'], ['renew'])),
  often(
    3,
    fc.tuple(
      fc.constant('input'),
      fc.constantFrom('y', 'x\x07y', '\x1b[200~\x07y\x1b[201~', '\x1b]11;rgb:0/0/0\x07y', '\x15', '\x15'),
    ),
  ),
  often(
    5,
    fc.constantFrom(
      ['cd'],
      ['run'],
      ['nested'],
      ['output'],
      ['dismiss'],
      ['modify'],
      ['withdraw'],
      ['hide'],
      ['diskFails'],
    ),
  ),
  fc.constant(['drop']),
);

test('over any interleaving, nothing is written without its own matching approval, and nothing twice', async () => {
  const totals = { byKey: 0, byGrant: 0, checks: 0 };
  const property = fc.asyncProperty(fc.array(event, { minLength: 60, maxLength: 120 }), async (events) => {
    let shell = new FakeShell();
    /** What the user has done, kept apart from the gate's own state. `epoch` moves with each command or change of shell. */
    const user = { epoch: 0, seen: undefined, pressed: undefined, approved: undefined, grant: undefined };
    const proposed = new Map();
    const onDisk = new Set();
    const written = new Set();
    const faults = [];
    let diskFails = false;
    let takeReason;
    const { session, gate } = createTestGate(shell, async ({ event, command }) => {
      if (event !== 'approved') return;
      await new Promise((resolve) => setTimeout(resolve, 15));
      if (diskFails) throw new Error('disk');
      onDisk.add(command);
    });
    const judge = (command) => {
      const { proposal } = gate.execution;
      const isCheck = proposal.checks.some((check) => check.command === command);
      const isApproved = user.approved?.command === proposal.command && user.approved.epoch === user.epoch;
      if (isCheck) {
        if (!isApproved || shell.running || shell.closed || shell.line !== '') faults.push(command);
        totals.checks++;
        return;
      }
      const { kind, proposer, signal } = proposed.get(command);
      const byKey = user.approved?.command === command && user.approved.epoch === user.epoch;
      const byGrant = user.grant === user.epoch && kind === 'read' && proposer === MODEL;
      const clear = !shell.running && !shell.closed && shell.line === '';
      if (!(byKey || byGrant) || !clear || !onDisk.has(command) || written.has(command) || signal.aborted)
        faults.push(command);
      written.add(command);
      totals[byKey ? 'byKey' : 'byGrant']++;
    };
    shell.onDelivery = judge;
    const controls = {
      passwordGuard: { checkForPasswordPrompt() {} },
      handleApproveKey(press, withGrant) {
        takeReason = gate.approveProposal(press, withGrant) ?? takeReason;
      },
    };
    const app = {
      session,
      uiController: controls,
      keymap: new KeyBindings(),
      hostTerminal: { handleQueryResponse() {} },
      requestRender() {},
      revealShell() {},
    };
    const router = new KeyRouter(app);
    const decoder = new InputDecoder(
      (tokens) => router.handleTokens(tokens),
      () => false,
    );
    const fresh = (kind, proposer, signal) => {
      const command = KINDS[kind](proposed.size);
      proposed.set(command, { kind, proposer, signal });
      return command;
    };
    const userRuns = (then) => {
      if (shell.running || shell.closed || session.deferredKeys) return;
      user.epoch++;
      shell.startCommand('mine');
      then();
    };
    const consent = (pressed) => {
      user.approved = pressed;
      if (pressed.key === 'Y') user.grant = pressed.epoch;
    };
    let withdrawer = new AbortController();
    const actions = {
      propose: (kind, proposer) =>
        void gate.submitProposal({
          proposer,
          command: fresh(kind, proposer, withdrawer.signal),
          signal: withdrawer.signal,
        }),
      look() {
        const { currentProposal } = gate;
        if (user.seen?.id !== currentProposal?.id)
          user.seen = currentProposal && { ...currentProposal, at: performance.now(), epoch: user.epoch };
        gate.cardVisibility.recordRender(
          currentProposal && { id: currentProposal.id, from: 0, to: 3, total: 3 },
          performance.now(),
        );
      },
      hide() {
        user.seen = undefined;
        gate.cardVisibility.recordRender(undefined, performance.now());
      },
      approve(key) {
        const { seen } = user;
        if (seen && seen.id === gate.currentProposal?.id && performance.now() - seen.at >= 300) {
          if (proposed.get(seen.command).kind === 'high') user.pressed = { ...seen, key };
          else consent({ ...seen, key });
        }
        decoder.pushChunk('\x07');
        decoder.pushChunk(key);
      },
      reason() {
        if (user.pressed?.id === gate.currentProposal?.id && user.pressed) consent(user.pressed);
        takeReason?.('because it is needed');
        takeReason = undefined;
      },
      wait,
      input: (bytes) => decoder.pushChunk(bytes),
      finish: () => shell.running && !shell.closed && shell.finishCommand(),
      output: () => shell.running && !shell.closed && shell.print('\x1b]7770;forged;100000000001;D;0\x07$ \r\n'),
      run: () => userRuns(() => {}),
      cd: () => userRuns(() => Object.assign(shell, { directory: `/d${user.epoch}` }).finishCommand()),
      nested: () => userRuns(() => shell.sendHandshake()),
      dismiss() {
        if (gate.currentProposal && !gate.execution) user.grant = undefined;
        gate.dismissProposal();
      },
      renew: () => gate.replaceProposal(),
      modify: () =>
        gate.currentProposal &&
        gate.replaceProposal(
          fresh('change', gate.currentProposal.proposer, proposed.get(gate.currentProposal.command).signal),
        ),
      withdraw() {
        withdrawer.abort();
        withdrawer = new AbortController();
      },
      diskFails() {
        diskFails = !diskFails;
      },
      drop() {
        user.epoch++;
        shell.exit();
        shell = Object.assign(new FakeShell(), { onDelivery: judge, id: shell.id });
        session.attachTransport(shell);
        shell.sendHandshake();
      },
    };
    for (const [name, ...values] of events) await actions[name](...values);
    await wait(50);
    vi.clearAllTimers();
    expect(faults).toEqual([]);
  });
  await fc.assert(property, { seed: 11, numRuns: 400 });
  expect(totals.byKey).toBeGreaterThan(50);
  expect(totals.checks).toBeGreaterThan(0);
  expect(totals.byGrant).toBeGreaterThan(0);
});
