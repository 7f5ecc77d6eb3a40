import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { createTempDirectory } from './cli.ts';

/** For describeWith. */
export const KEYRING_PROGRAMS = ['dbus-daemon', 'dbus-send', 'gnome-keyring-daemon'];

/** An unlocked gnome-keyring on a private bus, until the test ends. Give `env` to the program under test. */
export async function startKeyring() {
  const home = createTempDirectory();
  const address = `unix:path=${join(home, 'bus')}`;
  const env = { DBUS_SESSION_BUS_ADDRESS: address };
  const options = { env: { ...env, PATH: process.env.PATH, HOME: home, XDG_RUNTIME_DIR: home } };
  // With no service directories, the bus starts nothing by itself, such as an unlock dialog.
  const rules = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
  const config = `<busconfig><listen>${address}</listen><policy context="default">${rules}</policy></busconfig>`;
  writeFileSync(join(home, 'bus.xml'), config);
  const bus = spawn('dbus-daemon', [`--config-file=${join(home, 'bus.xml')}`, '--print-address'], options);
  onTestFinished(() => bus.kill());
  await once(bus.stdout, 'data');
  const daemon = spawn('gnome-keyring-daemon', ['--foreground', '--unlock', '--components=secrets'], options);
  onTestFinished(() => daemon.kill());
  daemon.stdin.end('test');
  const call = (method, argument) =>
    spawnSync(
      'dbus-send',
      [
        '--print-reply',
        '--dest=org.freedesktop.secrets',
        '/org/freedesktop/secrets',
        `org.freedesktop.Secret.Service.${method}`,
        argument,
      ],
      { ...options, encoding: 'utf8' },
    ).stdout;
  const collection = '/org/freedesktop/secrets/collection/login';
  await vi.waitFor(() => expect(call('ReadAlias', 'string:default')).toContain(collection), { timeout: 20_000 });
  return {
    env,
    count: () => call('SearchItems', 'dict:string:string:service,opspilot').split('object path').length - 1,
    lock: () => call('Lock', `array:objpath:${collection}`),
  };
}
