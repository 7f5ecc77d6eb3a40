import { sshSchema } from '../../config/connection.ts';
import { escapeNonPrintable } from '../../shell/non-printable.ts';

export interface HostAddress {
  host: string;
  user?: string;
  port?: number;
}

export const DEFAULT_PORTS = { telnet: 23, rsh: 513, rdp: 3389 };

const DESTINATION_PATTERN =
  /^(?:ssh:\/\/)?(?:(?<user>.+)@)?(?:\[(?<v6>[^\]]+)\]|(?<host>.*:.*:.*|[^:]+))(?::(?<port>\d+))?\/?$/;

/** Reads `[user@]host[:port]`, where an IPv6 address needs brackets before a port. */
export function parseDestination(written: string): HostAddress {
  const { user, v6, host, port } = DESTINATION_PATTERN.exec(written.trim())?.groups ?? {};
  const destination = { host: v6 ?? host ?? '', ...(user && { user }), ...(port && { port: Number(port) }) };
  if (user?.includes(':')) throw new Error('A password does not go in an address. Give [user@]host[:port].');
  if (sshSchema.safeParse(destination).success) return destination;
  throw new Error(`"${escapeNonPrintable(written)}" is not a saved connection or [user@]host[:port].`);
}

export function formatDestination({ host, user, port }: HostAddress): string {
  const address = port === undefined ? host : `${host.includes(':') ? `[${host}]` : host}:${port}`;
  return user ? `${user}@${address}` : address;
}
