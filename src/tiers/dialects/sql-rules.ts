import type { EffectSpec } from '../effect-spec.ts';

const compileSqlPattern = (source: string) => new RegExp(source.replace(/\n\s*/g, ''), 'i');
const OBJECT_NAME_SOURCE = String.raw`(?:if exists |only |concurrently )*(?<name>[\w.$]+)?`;

/** Statements that change something, with the first match deciding. */
export const SQL_CHANGE_RULES: [RegExp, EffectSpec][] = [
  [
    compileSqlPattern(
      `^drop (index|view|materialized view|trigger|function|procedure|statistics|temporary table) ${OBJECT_NAME_SOURCE}`,
    ),
    ['change', 'drop', 'databaseObject', { target: 'operands', object: '$1' }],
  ],
  [
    compileSqlPattern(`^drop (user|role) ${OBJECT_NAME_SOURCE}`),
    ['lockout', 'drop', 'databaseObject', { target: 'operands', object: '$1' }],
  ],
  [
    compileSqlPattern(`^drop (\\w+) ?${OBJECT_NAME_SOURCE}`),
    ['dataLoss', 'drop', 'databaseObject', { target: 'operands', object: '$1' }],
  ],
  [compileSqlPattern(`^truncate (?:table )?${OBJECT_NAME_SOURCE}`), ['dataLoss', 'empty', 'table', 'operands']],
  [
    compileSqlPattern(
      `^alter table ${OBJECT_NAME_SOURCE} (.*[ ,])?(drop (?!constraint|index|key|foreign|default|not null|check)|truncate |discard |delete where)`,
    ),
    ['dataLoss', 'drop', 'table', { target: 'operands', object: 'part of table' }],
  ],
  [
    /^(do|prepare|create or replace table)\b.*\b(drop|truncate) |^create or replace (table|database)/i,
    ['dataLoss', 'drop', 'table', { verb: 'drops or empties', object: 'tables' }],
  ],
  [
    /^do\b.*\bexecute\b|^execute immediate|^exec(ute)? ?(\(|.*xp_cmdshell)|^copy\b.*\bprogram\b/i,
    ['obfuscatedCode', 'run', 'command', { object: 'a command that it builds' }],
  ],
  [
    /^(reset (master|binary logs|(slave|replica) all)|purge (binary|master) logs)/i,
    ['dataLoss', 'discard', 'log', { object: 'replication logs or settings' }],
  ],
  [
    /\b(pg_drop_replication_slot|pg_promote|lo_unlink|drop_chunks) ?\(/i,
    ['dataLoss', 'call', 'function', { object: 'function $1' }],
  ],
  [
    /^shutdown|^set (global |@@global\.)(super_)?read_only ?= ?(1|on|true)|^flush tables with read lock|allow_connections (= )?false/i,
    ['outage', 'stop', 'server', { object: 'the server or its writes' }],
  ],
  [
    /^revoke all|^alter (user|role)\b.*\b(nologin|account lock)/i,
    ['lockout', 'revoke', 'role', { verb: 'takes', object: 'access from a role' }],
  ],
  [/^restore\b/i, ['dataLoss', 'restore', 'database', { object: 'over a database' }]],
  [
    compileSqlPattern(`^(?:insert|replace)(?: ignore| or \\w+)? into ${OBJECT_NAME_SOURCE}`),
    ['change', 'add', 'table', { target: 'operands', object: 'rows to table' }],
  ],
  [
    compileSqlPattern(`^create (?:or replace |unique )?(\\w+) (?:if not exists )?${OBJECT_NAME_SOURCE}`),
    ['change', 'create', 'databaseObject', { target: 'operands', object: '$1' }],
  ],
  [
    compileSqlPattern(`^alter (\\w+) ${OBJECT_NAME_SOURCE}`),
    ['change', 'modify', 'databaseObject', { target: 'operands', verb: 'alters', object: '$1' }],
  ],
  [/^(grant|revoke)\b/i, ['change', 'modify', 'permission', { object: 'privileges' }]],
  [
    /^select pg_terminate_backend ?\(\w+\) from pg_stat_activity( where pid ?(<>|!=) ?pg_backend_pid\(\))?$/i,
    ['outage', 'terminate', 'session', { verb: 'ends', object: 'every session' }],
  ],
  [
    /^kill\b|\bpg_(terminate|cancel)_backend ?\(/i,
    ['change', 'terminate', 'query', { verb: 'ends', object: 'queries or sessions' }],
  ],
  [
    /^(vacuum|analy[sz]e|reindex|cluster|optimize|repair|refresh|checkpoint|flush|lock|unlock|rename|comment)\b|\bpg_(reload_conf|stat\w*_reset\w*|switch_wal) ?\(/i,
    ['change', 'modify', 'database', { verb: 'maintains' }],
  ],
  [
    /^(set|reset|start (slave|replica)|stop|change)\b(?! (local |session )?(statement_timeout|search_path|names|transaction read only)\b)/i,
    ['change', 'modify', 'configuration', { object: 'server or session settings' }],
  ],
  [/^(copy|load)\b/i, ['change', 'copy', 'table', { object: 'rows in or out' }]],
  [/^(call|do|exec|execute)\b/i, ['externalCode', 'run', 'command', { object: 'a stored procedure' }]],
];

/** Statements, other than queries, that are read-only. COMMIT is not: it persists earlier changes. */
export const READ_ONLY_STATEMENT_PATTERN =
  compileSqlPattern(String.raw`^((desc|describe)(?! analyze)|use|help|status|quit|exit|start transaction|(check|checksum) table)\b|
  ^begin( work| transaction| read only)*$|^set [^,]*$|
  ^pragma (\w+\.)?((table_x?info|index_(list|x?info)|foreign_key_(list|check)|(integrity|quick)_check)( ?\(.*\))?|
  journal_mode|page_(count|size)|freelist_count|(user|schema)_version|(database|table)_list|foreign_keys|encoding|synchronous|compile_options)$`);

export const SECRET_TABLE_PATTERN =
  compileSqlPattern(String.raw`\b(pg_(shadow|authid|user_mappings?|subscription)|authentication_string|show create user|mysql\.(global_priv|slave_master_info|servers)|(current_setting ?\('0|show )primary_conninfo|(mysql|pgsql)_users)\b|
  \*[^(]{0,200} from mysql\.user|^table mysql\.user`);

/** Words that may precede a parenthesis in a read-only query: keywords, types and built-in functions. */
export const READ_ONLY_FUNCTION_PATTERN =
  compileSqlPattern(String.raw`^(select|from|where|and|or|not|in|on|as|by|join|using|over|filter|exists|any|all|some|values|union|except|intersect|
  when|then|else|case|having|distinct|between|like|ilike|is|lateral|group|limit|offset|array|row|interval|materialized|index|rollup|
  numeric|decimal|(var)?char|timestamp|time|date|
  count|sum|avg|min|max|stddev\w*|variance|bool_(and|or)|(string|array|jsonb?)_agg|group_concat|percentile_(cont|disc)|row_number|(dense_)?rank|lag|lead|ntile|
  (first|last)_value|coalesce|nullif|ifnull|if|isnull|greatest|least|cast|convert|round|floor|ceil(ing)?|trunc(ate)?|abs|mod|pow(er)?|exp|sign|log(2|10)|mode|median|every|corr|nth_value|sqrt|ln|log|rand(om)?|
  left|right|substr(ing(_index)?)?|(char_|octet_|array_)?length|lower|upper|[lrb]?trim|[lr]pad|replace|concat(_ws)?|format|position|strpos|instr|split_part|
  regexp_\w+|quote_(ident|literal)|md5|hex|unnest|generate_series|array_to_string|cardinality|jsonb?_\w+|to_(char|date|timestamp|jsonb?|regclass)|row_to_json|
  now|age|extract|date_(trunc|part|format|add|sub|bin)|make_(date|interval|timestamp)|timezone|dayofweek|week|unixepoch|julianday|(date|time|timestamp)diff|(clock|statement|unix|utc)_timestamp|from_unixtime|cur(date|time)|
  year|month|day|hour|minute|strftime|datetime|sec_to_time|time_to_sec|justify_\w+|mxid_age|typeof|initcap|reverse|translate|repeat|starts_with|width_bucket|percent_rank|cume_dist|host|
  array_(position|remove|upper|lower|cat)|string_to_array|locate|find_in_set|field|ascii|chr|to_number|to_hex|unhex|inet_(aton|ntoa)|
  date_diff|str_to_date|convert_tz|(to|from)_days|last_day|second|sysdate|getdate|dateadd|datepart|db_name|object_name|len|nvl|any_value|
  gtid_(subset|subtract)|pg_(xact_commit_timestamp|current_(snapshot|logfile)|snapshot_xmin|ls_(logdir|archive_statusdir)|partition_tree)|
  arg(Min|Max)|toString|to(U?Int|Float)\d+|yesterday|hostName|uptime|
  formatReadable\w+|format_(bytes|pico_time)|uniq\w*|(count|sum|avg|min|max)If|quantiles?|toStartOf\w+|toDate(Time)?|today|txid_current_snapshot|
  (sqlite_)?version|database|schema|user|connection_id|current_\w+|inet_(server|client)_(addr|port)|has_\w+_privilege|(obj|col)_description|format_type|
  pg_(size_(pretty|bytes)|\w+_size|is_\w+|last_\w+|current_(wal|xlog)_\w+|(wal_lsn|xlog_location)_diff|walfile_name|blocking_pids|backend_pid|
  postmaster_start_time|conf_load_time|get_\w+|stat_get_\w+|relation_filepath|tablespace_location|encoding_to_char|typeof|table_is_visible|ls_waldir|control_\w+))$`);
