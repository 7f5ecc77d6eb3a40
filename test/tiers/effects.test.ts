import { describe, expect, test } from 'vitest';
import { assessCommand } from '../../src/tiers/assess.ts';

test.each([
  ['rm -r /srv/app', 'dataLoss', 'delete', 'path', true, 'deletes /srv/app recursively'],
  ['chmod -R 750 /srv/app', 'change', 'set', 'path', true, 'sets permissions of /srv/app recursively'],
  ['gzip /srv/app.log', 'change', 'compress', 'path', false, 'compresses /srv/app.log'],
  ['gzip /etc/passwd', 'lockout', 'compress', 'path', false, 'compresses /etc/passwd'],
  ['cat /etc/shadow', 'credentialAccess', 'read', 'path', false, 'reads credentials in /etc/shadow'],
  ['systemctl restart nginx', 'change', 'restart', 'unit', false, 'restarts unit nginx'],
  ['systemctl stop sshd', 'connectivityLoss', 'stop', 'unit', false, 'stops unit sshd'],
  ['docker restart web', 'change', 'restart', 'container', false, 'restarts container web'],
  ['kubectl cordon n1', 'change', 'modify', 'node', false, 'cordons node n1'],
  ['kubectl rollout undo deploy/api', 'change', 'rollBack', 'workload', false, 'rolls back workload deploy/api'],
  ['apt-get install', 'change', 'install', 'package', false, 'installs packages'],
  ['reboot', 'outage', 'reboot', 'host', false, 'reboots the host'],
  ['psql -c "drop table t"', 'dataLoss', 'drop', 'databaseObject', false, 'drops table t'],
  ['frobnicate', 'unknown', 'run', 'unknown', false, 'effects of frobnicate unknown'],
])('%s has the effect %s, %s, %s', (command, risk, operation, resource, recursive, text) => {
  expect(assessCommand(command).effects[0]).toMatchObject({ risk, operation, resource, recursive, text });
});

test('a resource whose noun ends in "path" is not treated as a file', () => {
  const command = 'aws ec2 delete-network-insights-path --network-insights-path-id nip-1';
  const [effect] = assessCommand(command, { cwd: '/srv' }).effects;
  expect(effect).toMatchObject({ resource: 'resource', name: 'nip-1' });
});

const CRITICAL_PATHS = ['/etc/passwd', '/etc/ssh/sshd_config', '/etc/fstab', '/usr/bin/sudo', '/var/lib/mysql/ibdata1'];
const ORDINARY_PATH = '/var/log/app.log.1';

/** PATH is the file, DIRECTORY its parent and NAME its base name. */
function getTier(template, path) {
  const [, directory, name] = /^(.*)\/(.*)$/.exec(path);
  return assessCommand(template.replace('PATH', path).replace('DIRECTORY', directory).replace('NAME', name)).tier;
}

describe('a command that moves or replaces a file is high only on a critical path', () => {
  test.each([
    'mv PATH /tmp/saved',
    'gzip PATH',
    'sudo bzip2 -9 PATH',
    'xz PATH',
    'zstd --rm PATH',
    'cd DIRECTORY && pigz NAME',
    'gunzip -f PATH.gz',
    'xz -dkf PATH.xz',
    'cp /tmp/NAME DIRECTORY/',
    'rsync /tmp/NAME DIRECTORY/',
    'scp web1:/tmp/NAME DIRECTORY/',
    'docker cp app:/tmp/new PATH',
    'kubectl cp api-0:/tmp/new PATH',
    'rclone copyto store:new PATH',
    'gsutil cp gs://bucket/new PATH',
    'gcloud storage cp gs://bucket/new PATH',
    'aws s3 cp s3://bucket/NAME DIRECTORY/',
    'aws s3 mv PATH s3://bucket/saved',
    'aws s3api get-object --bucket b --key k PATH',
  ])('%s', (template) => {
    for (const path of CRITICAL_PATHS) expect(getTier(template, path), path).toBe('high');
    expect(getTier(template, ORDINARY_PATH)).toBe('low');
  });
});

test.each([
  'gzip -k PATH',
  'zstd PATH',
  'lz4 PATH',
  'gunzip -k PATH.gz',
  'docker cp PATH app:/tmp/copy',
  'gsutil cp /tmp/new gs://bucketPATH',
])('%s leaves a critical path in place, so it is low', (template) => {
  for (const path of CRITICAL_PATHS) expect(getTier(template, path), path).toBe('low');
});

test.each([
  ['gzip -r /etc', 'high'],
  ['gzip -r /var/log/app', 'low'],
  ['unix2dos /etc/sudoers', 'high'],
  ['unix2dos /srv/notes.txt', 'low'],
  ['truncate -s 1G /etc/shadow', 'high'],
  ['fallocate -l 1G /swapfile', 'low'],
])('%s is %s', (command, tier) => {
  expect(assessCommand(command).tier).toBe(tier);
});
