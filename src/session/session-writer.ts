// The only way to write to a session. An import rule names the modules that may use it (rule 1).
import type { Transport } from './transports/transport.ts';

const transportsBySession = new WeakMap<object, Pick<Transport, 'write'>>();

export function registerSessionTransport(session: object, transport: Pick<Transport, 'write'>): void {
  transportsBySession.set(session, transport);
}

export function writeToSession(session: object, data: string | Buffer): void {
  transportsBySession.get(session)?.write(data);
}
