import type { EventEmitter } from 'node:events';
import type { SessionEvents, TerminalSession } from './session.ts';

/** The timeout for a shell's response. Long enough for two slow hops. */
export const SHELL_RESPONSE_TIMEOUT_MS = 5000;

/** The first value that `pick` makes of an event, or undefined after `ms`, if given, or once the session has ended. */
export function waitForEvent<Name extends keyof SessionEvents, T>(
  session: TerminalSession,
  name: Name,
  ms: number | undefined,
  pick: (...event: SessionEvents[Name]) => T | undefined,
): Promise<T | undefined> {
  const emitter: EventEmitter = session;
  return new Promise((resolve) => {
    const settle = (value?: T) => {
      clearTimeout(timer);
      emitter.off(name, listen).off('exit', giveUp);
      resolve(value);
    };
    const giveUp = () => settle();
    const listen = (...event: unknown[]) => {
      const value = pick(...(event as SessionEvents[Name]));
      if (value !== undefined) settle(value);
    };
    const timer = ms === undefined ? undefined : setTimeout(giveUp, ms).unref();
    emitter.on(name, listen).on('exit', giveUp);
  });
}
