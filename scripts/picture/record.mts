// npm run picture: records docs/picture.svg from the built program. The failure is staged and the model is scripted.
import { writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { findExecutable } from '../../test/support/programs.ts';
import { readOnlyReply } from '../../test/support/replies.ts';
import { launchOpspilot } from '../../test/support/terminal.ts';
import { renderSvg } from './svg.mts';

const files = {
  'op/settings.yaml': 'paneWidth: 62',
  '.bashrc': String.raw`PS1='\[\e[32m\]\u@\h\[\e[0m\]:\[\e[34m\]\w\[\e[0m\]$ '`,
  'shop/shop.conf':
    'listen      = 8443\ntls_key     = tls/shop.key\ndb_user     = shop\ndb_password = example-only-7Hq2\n',
  'shop/tls/shop.key': 'staged\n',
  'shop/start':
    '#!/bin/sh\necho "shop: reading shop.conf"\necho "shop: TLS setup failed: unsafe key file" >&2\nexit 1\n',
};

/** Sets a fake host name, user and directory, so that the picture reveals nothing about the recording machine. */
const SANDBOX_SCRIPT = `set -e; hostname web-01; ${findExecutable('mount')} -t tmpfs stage /srv; cp -r shop /srv; cd /srv/shop
chmod 755 start; chmod 644 tls/shop.key; touch -d 2020-03-02 tls/shop.key
exec unshare --map-user=www-data --map-group=www-data "$@"`;

test('records docs/picture.svg', async () => {
  const around = [findExecutable('unshare'), '-rum', 'sh', '-c', SANDBOX_SCRIPT, 'stage'];
  const terminal = await launchOpspilot({ files, around, cols: 120, rows: 20, ready: '/srv/shop$' });
  terminal.server.reply(
    readOnlyReply('cat shop.conf', 'read-only', 'It rejects its TLS key. Which file is that?'),
    readOnlyReply('ls -go tls/shop.key', 'read-only', 'Checking who can read it.'),
    {
      ...readOnlyReply('chmod 600 tls/shop.key', 'low', 'Every user can read the key, so shop refuses it.'),
      check: 'ls -l tls/shop.key',
      expect: '-rw-------',
      undo: 'chmod 644 tls/shop.key',
    },
  );
  await terminal.runCommand('./start');
  await terminal.pressLeaderKey('e');
  await terminal.approveCard('cat shop.conf');
  await terminal.approveCard('ls -go');
  await terminal.waitForCard('chmod 600');
  expect(terminal.server.received()).not.toContain('example-only');
  for (const hostDetail of [tmpdir(), hostname(), process.cwd()]) expect(terminal.screen).not.toContain(hostDetail);
  writeFileSync(
    'docs/picture.svg',
    renderSvg(terminal.emulator, 'opspilot: a shell on the left, and a proposal on its card on the right'),
  );
});
