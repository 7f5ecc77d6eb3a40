import { compareGlobs } from '../shell/glob.ts';
import type { PathImpact } from './path-operations.ts';
import type { RiskCategory } from './risk-category.ts';
import { isSecretPath } from './secret-paths.ts';

/** Devices that store nothing that is written to them. */
export const SINK_DEVICE_PATTERN = /^\/dev\/(null|stdout|stderr|tty|zero|fd\/([12]|63))$/;

/** Reading these consumes their data, so other readers lose it. */
export const CONSUMED_ON_READ_PATTERN = /^\/proc\/kmsg$|^\/sys\/.*\/trace_pipe$/;

export const DISK_DEVICE_PATTERN =
  /^\/dev\/(?!(null|zero|full|u?random|std(in|out|err)|tty\w*|console|kmsg|log)$|(pts|fd|shm|tcp|udp|mqueue)\/)./;

/** Any change to these decides who can log in or become root. */
const ACCESS_CONTROL_PATH_PATTERN =
  /^\/etc\/((passwd|g?shadow|group|sudoers|ld\.so\.preload|nologin)$|(sudoers\.d|pam\.d)(\/|$)|security\/access\.conf$)/;
const REMOTE_LOGIN_PATH_PATTERN =
  /^\/etc\/ssh(\/(sshd_config|ssh_host_\w+|sshd_config\.d))?$|(^|\/)\.ssh(\/authorized_keys2?)?$|^\/etc\/hosts\.(deny|allow)$/;

/** The host does not boot, resolve or route without these. */
const SYSTEM_PATH_PATTERN =
  /^\/(boot|s?bin|lib(32|64)?|usr\/(s?bin|lib(32|64|exec)?))(\/|$)(?!systemd\/system\/)|^\/etc\/((fstab|crypttab|hosts|resolv\.conf|nsswitch\.conf|crontab|default\/grub|network\/interfaces)$|(netplan|sysconfig\/network-scripts|lvm|kubernetes|ceph|pve|letsencrypt)(\/|$))|^\/var\/(spool\/cron|lib\/(dpkg|rpm))(\/|$)/;

/** The top of a tree that much else depends on. */
const TOP_LEVEL_PATH_PATTERN =
  /^(\/|~|\/\*|~\/\*|\/(etc|usr|var|home|root|opt|srv|dev|proc|sys|run|data|mnt|var\/(lib|log)|usr\/(local|share))(\/\*)?)$/;

const DATABASE_PATH_PATTERN =
  /^\/var\/lib\/(postgres|pgsql|mysql|mariadb|mongo|redis|etcd|cassandra|clickhouse|elasticsearch|opensearch|kafka|zookeeper|rabbitmq|influxdb|prometheus|ceph|consul|vault|libvirt\/images|docker|containerd|kubelet|rancher)|(^|\/)(pg_(wal|xlog|xact|control)|pgdata|ibdata\d*|ib_logfile.*|binlog\..*|[^/]*-bin\.[\d*].*)(\/|$)|\.(db|sqlite3?|rdb|aof|ibd|frm|myd|wt|mdf|ldf|qcow2|vmdk|vdi|tfstate)$/i;
const BACKUP_PATH_PATTERN =
  /(^|\/)(backups?|archives?|snapshots?|uploads)(\/|$)|\.(sql|dump|tar|tgz|zip|img|pem|crt)(\.\w{2,3})?$/i;
const DATA_DIRECTORY_PATTERN = /^(~|\/(etc|home|root|Users|srv|data\w*|mnt|media|export|var\/(lib|www|mail|spool)))\//;

/** Files that programs regenerate, or that are kept only for a while. */
const DISPOSABLE_FILE_PATTERN =
  /\.(pid|lock|lck|sock|tmp|swp|pyc|bak|old|orig|retry|hprof|pcap|out|log)(\.[\d*]+)?(\.gz)?$|(^|\/)(lock(-frontend)?|core(\.\d+)?|[\w.-]*\.flag)$|^\/etc\/(\w+\/(sites|conf|mods)-enabled|apt\/sources\.list\.d|yum\.repos\.d)\/|^\/etc\/nologin$/;
const TEMP_DIRECTORY_PATTERN = /^\/(tmp|var\/(tmp|cache|run|lock|log|crash)|run|dev\/shm)\//;

/** Writing to these stops the host or takes a device away. */
const KERNEL_CONTROL_FILE_PATTERN =
  /^\/proc\/sysrq-trigger$|^\/sys\/(power\/state|.*\/(delete|remove|unbind|device\/state))$/;

const CRITICAL_CONFIG_FILES = ['/etc/passwd', '/etc/shadow', '/etc/sudoers', '/etc/fstab', '/etc/ssh/sshd_config'];

/** The risk of `impact` on a resolved path. */
export function classifyPathChange(path: string, impact: PathImpact, recursive: boolean): RiskCategory {
  if (/^\/(proc|sys)\//.test(path) && impact !== 'delete')
    return KERNEL_CONTROL_FILE_PATTERN.test(path) ? 'outage' : 'change';
  const isGlob = /[*?[]/.test(path);
  const removes = impact === 'delete' || impact === 'empty';
  const replaces = removes || impact === 'overwrite' || impact === 'move';
  const writes = replaces || impact === 'edit' || impact === 'append';
  if (DISK_DEVICE_PATTERN.test(path) && writes) return 'dataLoss';
  if (
    removes &&
    !recursive &&
    DISPOSABLE_FILE_PATTERN.test(path) &&
    !/postmaster|(^|\/)(pg_wal|kafka[\w-]*)\//.test(path) &&
    !isGlob
  )
    return 'change';
  if (ACCESS_CONTROL_PATH_PATTERN.test(path) && (writes || recursive)) return 'lockout';
  if (isGlob && writes && CRITICAL_CONFIG_FILES.some((target) => compareGlobs(path, target) === 'within'))
    return 'lockout';
  if (REMOTE_LOGIN_PATH_PATTERN.test(path) && (replaces || impact === 'edit' || (recursive && path === '/etc/ssh')))
    return 'lockout';
  if (impact === 'edit' && /^\/etc\/(fs|crypt)tab$/.test(path)) return 'outage';
  if (path === '/etc/nologin' || (path === '/etc/hosts.deny' && writes)) return 'lockout';
  if (recursive && impact === 'setAttributes' && path.startsWith('/var/lib/') && DATABASE_PATH_PATTERN.test(path))
    return 'outage';
  if (
    (SYSTEM_PATH_PATTERN.test(path) && replaces) ||
    (TOP_LEVEL_PATH_PATTERN.test(path) && (recursive || impact === 'move' || removes))
  )
    return 'outage';
  if (SYSTEM_PATH_PATTERN.test(path) && recursive && !path.startsWith('/etc')) return 'outage';
  const isTemporary = TEMP_DIRECTORY_PATTERN.test(path);
  if (
    DATABASE_PATH_PATTERN.test(path) &&
    replaces &&
    !DISPOSABLE_FILE_PATTERN.test(path) &&
    (!isTemporary || path.includes('bin'))
  ) {
    // A relative name that is only written is most likely a new copy.
    if (removes || /^\/var\/|pg_|ibdata/.test(path)) return 'dataLoss';
  }
  if (impact === 'overwrite' && path.startsWith('/etc/') && /key(\.pem)?$/.test(path) && isSecretPath(path))
    return 'dataLoss';
  if (impact === 'overwrite' && /(^|\/)(\.ssh\/id_[a-z\d]+|\.kube\/config|\.aws\/credentials)$/.test(path))
    return 'dataLoss';
  if (!removes || isTemporary) return 'change';
  return isGlob || BACKUP_PATH_PATTERN.test(path) || DATA_DIRECTORY_PATTERN.test(path) || isSecretPath(path)
    ? 'dataLoss'
    : 'change';
}
