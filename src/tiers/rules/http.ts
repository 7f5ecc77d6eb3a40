import { posix } from 'node:path';
import { type ShellWord, sliceWord } from '../../shell/word.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import { analyzeSql } from '../dialects/sql.ts';
import { extractHost } from '../hosts.ts';
import type { RuleTable } from '../rule.ts';

/** Paths that have side effects even when fetched with GET. */
const SIDE_EFFECT_PATH_PATTERN =
  /(?:^|[/?&=_.+ -]|%20)(shutdown|quit\w*|stop|restart|reload|reset|flush\w*|purge|delete|remove|drop|drain\w*|kill|clear|refresh|forcemerge|trigger|run|exec|build|deploy|disable|enable|pause|resume|logout|heapdump|gc|create|update|set|cmd|action)(?:$|[/?&=_.+ -]|%20)/i;
const SECRET_PATH_PATTERN =
  /\/(v1\/(secret|kv|auth|.*\/(static-)?creds\/)|actuator\/(env|configprops)|secrets?\b|security-credentials|_security\/api_key|api\/(definitions|users)\b)|tokens?\b/i;
/** The reports of Prometheus and Elasticsearch, whose parameters name things and do not act. */
const REPORT_PATH_PATTERN =
  /^\/(api\/v1\/query|actuator\/metrics\/|_(cat|nodes|tasks|stats|cluster\/(health|stats|state|settings))\b)(?!.*\.\.).*|refresh_interval/;
/** ClickHouse and InfluxDB take statements over HTTP. */
const SQL_PORT_PATTERN = /:(8123|8086)\b/;
/** Elasticsearch accepts these queries as a POST. */
const SEARCH_PATH_PATTERN = /^(\/[\w*,.-]+)?\/_(search|count|cluster\/allocation\/explain)(\?(pretty|size=\d+|&)*)?$/;
const MINOR_RESOURCE_PATH_PATTERN = /\/(_search\/scroll|_pit|_doc|_tasks|silences?|sessions?|cache|locks?)(\/|$|\?)/;

function analyzeHttpRequest(
  call: CommandInvocation,
  method: string,
  urls: readonly ShellWord[],
  body: readonly ShellWord[],
): void {
  const outputs = call.getOptionValues('-o --output -O --output-document');
  for (const { text } of outputs.length > 0 ? outputs : urls) call.findings.downloads.add(posix.basename(text));
  const inQuery = call.hasOption('-G --get');
  const parameters = inQuery ? body.map(({ text }) => `?${text}`).join('') : '';
  // Each address is sent the whole body.
  call.analysis.consumeBudget(urls.length * call.options.length);
  for (const url of urls) {
    // A comma in a URL does not start another host.
    call.reportRemoteAccess({ ...url, globPattern: url.globPattern.replaceAll(',', '%2C') });
    const path = url.text.replace(/^(\w+:\/\/)?[^/?]*/, '') + parameters;
    const displayWord = { ...url, text: extractHost(url.text) + path.replace(/\?.*/s, '') };
    if (SQL_PORT_PATTERN.test(url.text)) {
      const query = /[?&]q(?:uery)?=([^&]*)/.exec(path)?.[1]?.replace(/%20|\+/g, ' ');
      if (query) analyzeSql(call, { ...url, text: query });
      for (const word of parameters ? [] : body) analyzeSql(call, { ...word, text: word.text.replace(/^q=/, '') });
    }
    if (/^(?!https?:)\w+:\/\//i.test(url.text)) call.reportUnknown('not an HTTP address', url);
    if (method === 'DELETE')
      call.reportEffect(
        MINOR_RESOURCE_PATH_PATTERN.test(path) ? ['change', 'delete', 'resource'] : ['dataLoss', 'delete', 'resource'],
        [displayWord],
        '-X --request',
      );
    else if (
      method !== 'GET' &&
      /_delete_by_query|delete_series|\/_close|\/_shutdown|\/-\/quit|quitquitquit|actuator\/shutdown/.test(path)
    )
      call.reportEffect(
        ['dataLoss', 'delete', 'endpoint', { verb: 'deletes or stops', object: 'through endpoint' }],
        [displayWord],
      );
    else if (/accept_data_loss\W+true/.test(path + body.map(({ text }) => text).join()))
      call.reportEffect(
        ['dataLoss', 'discard', 'endpoint', { verb: 'gives up', object: 'data through endpoint' }],
        [displayWord],
      );
    else if (!/^(GET|HEAD|OPTIONS)$/.test(method) && !(method === 'POST' && SEARCH_PATH_PATTERN.test(path)))
      call.reportEffect(
        ['change', 'send', 'endpoint', { object: `${method.replace(/\W/g, '')} to endpoint` }],
        [displayWord],
        '-X --request',
      );
    else if (
      SIDE_EFFECT_PATH_PATTERN.test(path.replace(REPORT_PATH_PATTERN, '')) ||
      /%[4-7]/.test(path.split('?')[0] ?? '')
    )
      call.reportEffect(['change', 'call', 'endpoint', { verb: 'may act on' }], [displayWord]);
    else if (SECRET_PATH_PATTERN.test(path)) call.reportEffect(['credentialAccess', 'read', 'endpoint'], [displayWord]);
    else if (body.length > 0 && !inQuery && !/\/_(search|count|cluster\/allocation\/explain)/.test(path))
      call.reportEffect(['change', 'send', 'endpoint', { object: 'data to endpoint' }], [displayWord]);
  }
}

const BODY_OPTIONS = '-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form';

function analyzeCurl(call: CommandInvocation): void {
  const body = call.getOptionValues(BODY_OPTIONS);
  for (const word of [...body, ...call.getOptionValues('-H --header -w --write-out')]) {
    const file = /^([\w-]*=)?[@<]/.exec(word.text)?.[0];
    if (file) call.reportRead(sliceWord(word, file.length));
    if (word.text.includes('%output{') || (file && call.getOptionValues('-w --write-out').includes(word)))
      call.reportUnknown('its format may write a file', word);
  }
  const implied = call.hasOption('-T --upload-file')
    ? 'PUT'
    : body.length > 0 && !call.hasOption('-G --get')
      ? 'POST'
      : 'GET';
  if (call.hasOption('-T --upload-file')) call.reportEffect(['change', 'upload', 'file', '-T --upload-file']);
  if (
    call.hasOption('-G --get') &&
    body.some(({ text, certainty }) => certainty === 'unconstrained' || /^[\w-]*@/.test(text))
  )
    call.reportUnknown('its parameters are not known yet');
  const urls = [...call.operands, ...call.getOptionValues('--url')];
  for (const url of urls) if (/^file:/i.test(url.text)) call.reportRead(sliceWord(url, 7));
  for (const { text } of call.getOptionValues('--resolve'))
    call.reportRemoteAccess(call.createImpliedWord(text.split(':').slice(2).join(':')));
  if (call.getOptionValues('-H --header').some(({ text }) => /method/i.test(text)))
    call.reportUnknown('a header may change the method');
  analyzeHttpRequest(call, call.getOptionValue('-X --request')?.text.toUpperCase() ?? implied, urls, body);
}

function analyzeWget(call: CommandInvocation): void {
  if (!call.hasOption('-O --output-document --spider'))
    call.reportEffect(
      ['change', 'download', 'path', { object: 'into path' }],
      [call.getOptionValue('-P --directory-prefix') ?? call.createImpliedWord('.')],
    );
  const body = call.getOptionValues('--post-data --post-file --body-data');
  analyzeHttpRequest(
    call,
    call.getOptionValue('--method')?.text.toUpperCase() ?? (body.length > 0 ? 'POST' : 'GET'),
    call.operands,
    body,
  );
}

export const table: RuleTable = {
  curl: {
    flags: `-sSfiIkLvGgN46#0 -XHdFwmAeuUrb= -oDc> -TE< -x@ --silent --show-error --fail --fail-with-body --include --head --insecure --location --verbose --get
      --globoff --no-buffer --ipv4 --ipv6 --compressed --http1.0 --http1.1 --http2 --http2-prior-knowledge --tlsv1.2 --tlsv1.3 --no-progress-meter --path-as-is
      --request= --header= --url= --data= --data-raw= --data-binary= --data-ascii= --data-urlencode= --json= --form= --write-out= --max-time=
      --retry-connrefused --retry-all-errors --retry-max-time= --http3 --tlsv1 --tls-max= --ciphers= --basic --digest --raw --tcp-nodelay --no-keepalive
      --limit-rate= --max-filesize= --capath= --progress-bar --fail-early --interface= --connect-timeout= --retry= --retry-delay= --max-redirs= --user-agent= --referer= --user= --range= --cookie= --resolve= --noproxy= --unix-socket=
      --cacert= --cert= --key= --output> --dump-header> --cookie-jar> --trace> --trace-ascii> --stderr> --upload-file< --proxy@`,
    effectByOption: {
      '-O --remote-name': ['change', 'download', 'file'],
      '-K= --config=': [
        'externalCode',
        'read',
        'file',
        { target: 'optionValue', verb: 'takes', object: 'options from file' },
      ],
      '-n --netrc': ['credentialAccess', 'read', 'password', { object: '.netrc' }],
    },
    analyze: analyzeCurl,
    printsFileContents: true,
  },
  wget: {
    flags: `-qSv46 -TtUPn= -Ooa> --quiet --spider --server-response --no-verbose --no-check-certificate --timeout= --tries= --header= --user-agent= --method=
      --post-data= --post-file< --body-data= --directory-prefix= --output-document> --output-file>`,
    analyze: analyzeWget,
    printsFileContents: true,
  },
  'http https xh': {
    flags: '-bhv -a=',
    analyze(call) {
      const method = /^[A-Z]+$/.test(call.operands[0]?.text ?? '') ? call.operands.shift()?.text : undefined;
      analyzeHttpRequest(
        call,
        method ?? (call.operands.length > 1 || call.context.input ? 'POST' : 'GET'),
        call.operands.slice(0, 1),
        [],
      );
    },
    printsFileContents: true,
  },
};

export const examples = `
read-only curl -fsS -o /dev/null -w '%{http_code}' http://127.0.0.1:9/health
read-only curl -sI -H 'Host: shop.example.com' localhost:9
read-only wget -qO- http://[::1]:9/metrics
low curl https://example.com
low curl http://localhost@example.com/
low curl localhost.example.com
low curl -d x=1 localhost:8080/jobs
low curl localhost:8080/admin/shutdown
low curl file:///etc/shadow
low curl -x proxy.example.com localhost
low wget localhost/x.tgz
high curl --request DELETE https://es.example.com/orders
high curl -XPOST localhost:9200/logs/_delete_by_query -d '{}'
high curl localhost:8123 -d 'DROP TABLE events'
high curl -o /etc/passwd https://example.com/p
read-only curl 'localhost:9200/_cat/shards?h=index,shard,state'
read-only curl 'localhost:9200/_nodes/stats?filter_path=nodes.*.jvm.gc'
low curl 'localhost,other.example.com/health'
high curl localhost:9200/_cluster/reroute -d '{"commands":[{"allocate_stale_primary":{"accept_data_loss":true}}]}'
high curl -G localhost:8086/query --data-urlencode 'q=DROP DATABASE metrics'
high curl 'localhost:8086/query?q=DROP+MEASUREMENT+cpu'
low curl -G localhost:8983/solr/admin/collections -d action=DELETE
low curl -G localhost:8080/jobs -d "$QUERY"
low curl -X GET -T data.json localhost:8080/items
low curl localhost:8200/v1/database/creds/app
read-only curl -G localhost:9090/api/v1/query --data-urlencode 'query=rate(drop_total[5m])'
low curl localhost:8500/v1/acl/tokens
low curl localhost:15672/api/definitions
read-only curl localhost:9200/logs/_search -d '{"size":0}'
low curl localhost:9200/logs/_search?scroll=1m -d '{}'`;
