import { expect, test } from 'vitest';
import { isSecretPath, listCredentialPathPatterns } from '../../src/tiers/secret-paths.ts';

test.each([
  '/etc/rsyncd.secrets',
  '/srv/rsync.password',
  '/srv/.pgpass.bak',
  '/srv/.pgpass.bak.2024-01-31.gz',
  '/srv/.my.cnf-20240131',
  '/srv/id_rsa.old',
  '/srv/.env~',
  '/srv/#.netrc#',
  '/srv/.wp-config.php.swp',
  '/srv/wp-config.php.ORIG',
  '/srv/database.yml.1',
  '/srv/.gnupg.old/trustdb',
  '/etc/mysql/debian.cnf.dpkg-old',
  '/etc/ssh/ssh_host_rsa_key.rpmsave',
])('%s is a credential store', (path) => {
  expect(isSecretPath(path)).toBe(true);
  expect(path).toMatch(new RegExp(listCredentialPathPatterns().join('|'), 'i'));
});

test.each([
  '/etc/nginx/nginx.conf.bak',
  '/var/log/auth.log.2.gz',
  '/etc/passwd.bak',
  '/etc/rsyncd.conf',
  '/srv/app.yml~',
])('%s is no credential store', (path) => expect(isSecretPath(path)).toBe(false));
