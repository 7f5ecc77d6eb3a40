import type { ShellWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { analyzeSql } from '../dialects/sql.ts';
import type { SqlDialect } from '../dialects/sql-statements.ts';
import { analyzeStatements } from '../nested-code.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

function reportDatabaseHosts(call: CommandInvocation, words: readonly ShellWord[]): void {
  for (const word of words) {
    const host = /\b(?:host|hostaddr|service)\s*=\s*([^\s&]+)/.exec(word.text)?.[1];
    if (host) call.reportRemoteAccess({ ...word, text: host, globPattern: host });
    if (/^[\w+]+:\/\/[^/]/.test(word.text) || word.certainty === 'unconstrained') call.reportRemoteAccess(word);
    if (/\boptions\s*=/.test(word.text)) call.reportUnknown('sets server options', word);
  }
}

const createSqlClientRule = (
  dialect: SqlDialect | undefined,
  flags: string,
  inline: string,
  file = '-f --file',
): CommandRule => ({
  flags,
  analyze(call) {
    if (call.hasOption('-V') && call.args.length === 1) return;
    reportDatabaseHosts(call, [...call.operands.slice(0, 1), ...call.getOptionValues('-d --dbname')]);
    if (call.name.endsWith('psql') && call.hasOption('-l --list')) return;
    if (call.getOptionValues('-v --set').some(({ text }) => !/^\w+=\w*$/.test(text)))
      call.reportUnknown('a variable may hold SQL');
    analyzeStatements(call, call.getOptionValues(inline), call.getOptionValue(file), (sql) =>
      analyzeSql(call, sql, dialect),
    );
  },
});

const POSTGRES_OPTIONS = '-wWV -dpU= -h@ --host@ --port= --username= --dbname= --no-password';
const MYSQL_OPTIONS =
  '-V -uPSD= -p? -h@ --host@ --port= --user= --password? --socket= --protocol= --database= --login-path= --defaults-file= --defaults-extra-file= --connect-timeout= --ssl-mode=';

function analyzeMysqladmin(call: CommandInvocation): void {
  for (const word of call.operands) {
    if (/^(stat(us)?|ping|proc(esslist)?|ext(ended-status)?|var(iables)?|ver(sion)?)$/.test(word.text)) continue;
    if (/^drop?$/.test(word.text)) {
      call.reportEffect(['dataLoss', 'drop', 'database', 'last']);
      break;
    }
    call.reportEffect(
      /^shut/.test(word.text)
        ? ['outage', 'stop', 'databaseServer']
        : ['change', 'run', 'command', { object: 'server command' }],
      [word],
    );
  }
}

const createServerControlRule = (verbAt: number): CommandRule => ({
  flags: '-Dmlo= --pgdata= --mode=',
  analyze(call) {
    const verb = call.operands.at(verbAt)?.text;
    if (verb === 'stop' || verb === 'promote' || verb === 'kill')
      call.reportEffect(
        verb === 'promote'
          ? ['dataLoss', 'promote', 'database', { object: 'a standby' }]
          : ['outage', 'stop', 'databaseServer'],
      );
    else if (verb !== 'status') call.reportEffect(['change', 'control', 'databaseServer']);
  },
});

export const table: RuleTable = {
  'psql pgcli gitlab-psql': createSqlClientRule(
    'postgres',
    `${POSTGRES_OPTIONS} -aAbeEHlnqtxXz01 -cfFPRv= -oL> --command= --file= --list --tuples-only --no-align --expanded --quiet --csv --no-psqlrc --field-separator= --pset= --set= --output> --log-file>`,
    '-c --command',
  ),
  'mysql mariadb mycli': createSqlClientRule(
    'mysql',
    `${MYSQL_OPTIONS} -ABENHXrstvnf -e= --execute= --batch --vertical --table --raw --silent --skip-column-names --verbose --skip-pager --no-auto-rehash --show-warnings --html --xml --default-character-set= --ssl --skip-ssl --tee> --pager! --init-command=`,
    '-e --execute --init-command',
    '--source',
  ),
  'clickhouse-client': createSqlClientRule(
    undefined,
    '-mn -qud= -h@ --host@ --query= --user= --password= --port= --database= --format= --multiquery',
    '-q --query',
  ),
  clickhouse: {
    subcommands: {
      client: {
        noOptions: true,
        analyze: (call) => call.analyzeNestedCommand([call.createImpliedWord('clickhouse-client'), ...call.operands]),
      },
    },
  },
  cqlsh: { ...createSqlClientRule(undefined, '-efupk= --execute= --file=', '-e --execute'), operands: 'hosts' },
  sqlcmd: createSqlClientRule(undefined, '-EC -QqiUPd= -S@', '-Q -q', '-i'),
  cockroach: {
    flags: '--insecure --certs-dir= --host@ --url@',
    subcommands: {
      sql: createSqlClientRule('postgres', '-efd= --execute=', '-e --execute'),
      'node (status|ls)|version': 'readOnly',
    },
  },
  'sqlite sqlite3 duckdb': {
    style: 'words',
    flags: '-readonly -header -noheader -column -csv -json -line -list -table -box -batch -bail -separator= -cmd=',
    analyze(call) {
      const [file, ...statements] = call.operands;
      if (file) call.reportRead(file);
      for (const sql of call.getOptionValues('-cmd')) analyzeSql(call, sql, 'sqlite');
      analyzeStatements(call, statements, undefined, (sql) => analyzeSql(call, sql, 'sqlite'));
    },
  },
  pg_isready: createReadOnlyRule(`${POSTGRES_OPTIONS} -q -t=`),
  'pg_lsclusters pg_controldata pg_config pg_waldump': createReadOnlyRule('-hz -Dpsen= --bindir --version'),
  'pg_dump pg_dumpall': {
    flags: `${POSTGRES_OPTIONS} -FtnjZ= -f> --file>`,
    effect: ['credentialAccess', 'dump', 'database', 'operands'],
  },
  pg_basebackup: {
    flags: `${POSTGRES_OPTIONS} -DX= --pgdata=`,
    effect: ['change', 'copy', 'path', { target: '-D --pgdata', object: 'the cluster into path' }],
  },
  pg_restore: {
    flags: `${POSTGRES_OPTIONS} -jtnF=`,
    effect: ['externalCode', 'load', 'dump', 'operands'],
    effectByOption: {
      '-c --clean': ['dataLoss', 'drop', 'database', { target: '-d --dbname', verb: 'drops and reloads' }],
      '-l --list': 'readOnly',
    },
  },
  dropdb: { flags: POSTGRES_OPTIONS, effect: ['dataLoss', 'drop', 'database', 'operands'] },
  dropuser: { flags: POSTGRES_OPTIONS, effect: ['lockout', 'drop', 'role', 'operands'] },
  'createdb createuser vacuumdb reindexdb clusterdb': {
    flags: `${POSTGRES_OPTIONS} -Otj=`,
    effect: ['change', 'modify', 'database', 'operands'],
  },
  pgbench: {
    effect: ['change', 'load', 'database'],
    effectByOption: {
      '-i --initialize': ['dataLoss', 'drop', 'table', { verb: 'drops and remakes', object: 'the benchmark tables' }],
    },
  },
  'pg_resetwal pg_resetxlog pg_rewind pg_dropcluster pg_archivecleanup': {
    dryRunOptions: '-n --dry-run',
    flags: '-D=',
    effect: ['dataLoss', 'discard', 'cluster', { target: 'operands', object: 'database files in cluster' }],
  },
  pg_ctl: createServerControlRule(0),
  pg_ctlcluster: createServerControlRule(-1),
  'patronictl gitlab-patronictl': {
    flags: '-e -cf= --config-file=',
    subcommands: {
      'list|topology|history|show-config|version': 'readOnly',
      'reinit|remove': ['dataLoss', 'wipe', 'member', 'last'],
      'failover|switchover': ['outage', 'promote', 'database', { verb: 'moves', object: 'the primary' }],
      'restart|reload|pause|resume': ['change', 'subcommand', 'cluster', 'first'],
    },
  },
  repmgr: {
    flags: '-f=',
    subcommands: {
      'cluster show|node (status|check)': 'readOnly',
      'standby (promote|switchover|clone)': ['outage', 'move', 'node', { verb: 'moves or rebuilds' }],
    },
  },
  pgbackrest: {
    flags: '--stanza= --output= --type= --set=',
    subcommands: {
      'info|version': 'readOnly',
      'restore|expire|stanza-delete': ['dataLoss', 'overwrite', 'data', { object: 'data or drops backups' }],
      'backup|check': ['change', 'backUp', 'database', { verb: 'takes', object: 'a backup' }],
    },
  },
  'mysqladmin mariadb-admin': {
    flags: `${MYSQL_OPTIONS} -vrsf -ic=`,
    analyze: analyzeMysqladmin,
    nonTerminating: '-i',
    terminatingOptions: '-c',
  },
  'mysqldump mariadb-dump': {
    flags: `${MYSQL_OPTIONS} -r> --result-file>`,
    effect: ['credentialAccess', 'dump', 'database', 'first'],
  },
  mysqlshow: createReadOnlyRule(`${MYSQL_OPTIONS} --status --count`),
  mysqlcheck: {
    flags: MYSQL_OPTIONS,
    effect: ['change', 'check', 'database', { target: 'operands', verb: 'checks or repairs' }],
  },
  'mysqlbinlog mysqldumpslow': createReadOnlyRule(
    '-v -st= --verbose --base64-output= --start-datetime= --stop-datetime= --start-position= --stop-position=',
    { operands: 'files' },
  ),
  barman: {
    subcommands: {
      'list-(backups?|servers?)|show-backups?|status|replication-status': createReadOnlyRule('--minimal'),
      'recover|restore': ['dataLoss', 'restore', 'directory', { target: 'last', object: 'over directory' }],
    },
  },
  'wal-g': { subcommands: { 'backup-list|wal-show': createReadOnlyRule('--detail --pretty --json') } },
  'xtrabackup mariabackup': {
    effect: ['change', 'backUp', 'database', { verb: 'takes or prepares', object: 'a backup' }],
    effectByOption: {
      '--copy-back --move-back': ['dataLoss', 'restore', 'data', { object: 'over the data directory' }],
    },
  },
  'pt-query-digest': createReadOnlyRule('--limit= --since= --until= --type= --order-by= --group-by=', {
    operands: 'files',
  }),
};

export const examples = `
read-only sudo -u postgres psql -Atc "select pg_size_pretty(pg_database_size('shop'))"
read-only psql -h localhost -c '\\dt+'
read-only mysql -uroot -e 'SHOW REPLICA STATUS\\G'
read-only echo 'select 1' | psql shop
read-only sqlite3 :memory: 'select 1' .tables
low psql -h db1 -c 'select 1'
low psql 'host=db1 dbname=shop' -c 'select 1'
low psql -c 'select pg_terminate_backend(42)'
low psql -c 'select * from pg_shadow'
low psql -c "$SQL"
low psql -c 'select distinct on (a) tidy_up(a) from t'
high sqlcmd -Q 'select 1 drop table orders'
low zcat dump.sql.gz | mysql shop
low psql
high psql -c 'with gone as (delete from jobs returning *) select count(*) from gone'
high psql -c '\\! rm -rf /srv'
high mysql -e '/*!50000 DROP TABLE t */'
high mysql -e 'delete from t where 1=1'
high mysqladmin -f drop shop
high pg_restore --clean -d shop x.dump
high shop-psql -c 'select pg_promote()'
read-only psql -c "select date_bin('1 hour', now(), now()), initcap('a')"
low psql -c 'show primary_conninfo'
low psql -c "select current_setting('primary_conninfo')"
low mysql -e 'select * from mysql.slave_master_info'
high psql -c 'select pg_terminate_backend(pid) from pg_stat_activity'
high barman recover main latest /var/lib/postgresql/16/main
read-only barman list-backups main`;
