import { analyzeTransferredPaths } from '../copy-destinations.ts';
import { analyzeContainerCommand } from '../nested-code.ts';
import type { Operation } from '../operations.ts';
import { type CommandRule, createReadOnlyRule, type RuleTable } from '../rule.ts';

const execRule: CommandRule = {
  flags: '-itT -uwe= --interactive --tty --no-TTY --user= --workdir= --env= --index= --privileged',
  effectByOption: {
    '-d --detach': ['change', 'start', 'container', { target: 'first', verb: 'leaves', object: 'a job in container' }],
  },
  optionsEnd: 0,
  analyze(call) {
    const [container, ...command] = call.operands;
    const settings = call.getOptionValues('-e --env');
    const directory = call.getOptionValue('-w --workdir');
    const env =
      settings.length > 0 || directory
        ? [call.createImpliedWord('env'), ...(directory ? [call.createImpliedWord('-C'), directory] : []), ...settings]
        : [];
    if (container?.maybeOption) call.reportUnknown('a word could be an option', container);
    analyzeContainerCommand(call, `container ${container?.text}`, command.length > 0 ? [...env, ...command] : []);
  },
};

const runRule: CommandRule = {
  flags: `-itdTP -vpeuwmhl= --rm --detach --interactive --tty --privileged --init --read-only --no-deps --volume= --mount= --volumes-from= --publish= --env=
    --env-file= --user= --workdir= --name= --network= --net= --pid= --entrypoint= --restart= --memory= --cpus= --hostname= --label= --cap-add= --device=
    --platform= --gpus= --add-host= --security-opt= --log-driver= --log-opt= --ulimit= --pull=`,
  optionsEnd: 0,
  effect: ['externalCode', 'start', 'image', { target: 'first', object: 'a container from image' }],
  analyze(call) {
    const command = [...call.getOptionValues('--entrypoint'), ...call.operands.slice(1)];
    if (command.length > 0)
      call.findings.analyzeSpeculatively(() => analyzeContainerCommand(call, 'new container', command));
    if (
      call.getOptionValues('-v --volume').some(({ text }) => /^\/:[^:]*$/.test(text)) &&
      call.hasOption('--privileged')
    )
      call.reportEffect(['exposure', 'grant', 'container', { verb: 'gives', object: 'a container the whole host' }]);
  },
};

/** Acting on every container at once is an outage. */
const createContainerActionRule = (operation: Operation, overrides?: CommandRule): CommandRule => ({
  flags: '-ts= --time= --timeout= --signal=',
  analyze(call) {
    const affectsAll =
      call.hasOption('-a --all') ||
      call.operands.some(({ text }) => /\b(ps|ls)( -\w+| --all| --quiet)*\s*[)`]$/.test(text));
    call.reportEffect([affectsAll ? 'outage' : 'change', operation, 'container', 'operands']);
  },
  ...overrides,
});

const analyzeFormatTemplate: CommandRule['analyze'] = (call) => {
  if (/Env|Cmd|Args|Labels|printf|slice|split/.test(call.getOptionValue('-f --format')?.text ?? ''))
    call.findings.ungrantable = true;
};

const listRule = createReadOnlyRule(
  '-aqsl -fn= --all --quiet --size --latest --last= --filter= --format= --no-trunc --digests --pod --services --status= --noheading --sort= --human --orphans --tree --ctr-names --ctr-status --ctr-ids --no-resolve --external',
);
const inspectRule = createReadOnlyRule('-sv -f= --format= --size --type= --pretty --verbose --latest', {
  printsFileContents: true,
  analyze: analyzeFormatTemplate,
});
const logsRule = createReadOnlyRule(
  '-ft -n= --follow --timestamps --details --tail= --since= --until= --no-color --no-log-prefix --raw',
  { nonTerminating: '-f --follow', printsFileContents: true },
);
const statsRule = createReadOnlyRule('-a --all --no-stream --no-trunc --format=', {
  nonTerminating: true,
  terminatingOptions: '--no-stream',
});

const composeRule: CommandRule = {
  supportsHelp: true,
  flags: '-fp= --file= --project-name= --project-directory= --profile= --env-file= --ansi=',
  analyzeCommon(call) {
    for (const file of call.getOptionValues('-f --file'))
      if (/^\w+(:\/\/|@)/.test(file.text)) call.reportRemoteAccess(file);
  },
  subcommands: {
    'ps|ls|images|top|port|version': listRule,
    logs: logsRule,
    stats: statsRule,
    config: createReadOnlyRule('-q --quiet --services --volumes --images --profiles', {
      analyze: (call) =>
        call.hasOption('-q --quiet --services --volumes --images --profiles') ||
        call.reportEffect(['credentialAccess', 'print', 'configuration', { object: 'settings with .env filled in' }]),
    }),
    exec: execRule,
    run: runRule,
    'down|rm': {
      flags: '-t= --rmi=',
      effect: ['change', 'remove', 'container', { object: 'the containers of the project' }],
      effectByOption: { '-v --volumes': ['dataLoss', 'delete', 'volume', { object: 'the volumes of the project' }] },
    },
    'up|start|stop|restart|kill|pause|unpause|pull|build|create|scale': {
      flags: '-f -t= --scale= --timeout=',
      effect: ['change', 'subcommand', 'service', 'operands'],
    },
  },
};

const containerSubcommands: RuleTable = {
  'ps|ls|list': listRule,
  inspect: inspectRule,
  logs: logsRule,
  stats: statsRule,
  'top|port|diff': { effect: 'readOnly', noOptions: true },
  exec: execRule,
  'run|create': runRule,
  stop: createContainerActionRule('stop'),
  kill: createContainerActionRule('kill'),
  pause: createContainerActionRule('pause'),
  'rm|remove': createContainerActionRule('remove', {
    effectByOption: {
      '-v --volumes': ['dataLoss', 'delete', 'container', { target: 'operands', object: 'the volumes of container' }],
    },
  }),
  'start|restart|unpause|rename|commit|attach': {
    flags: '-t= --time=',
    effect: ['change', 'subcommand', 'container', 'operands'],
  },
  update: { flags: '*', effect: ['change', 'update', 'container', 'last'] },
  cp: { effect: ['change', 'copy', 'path', { target: 'last', object: 'to path' }], analyze: analyzeTransferredPaths },
};

const dockerRule: CommandRule = {
  supportsHelp: true,
  effect: 'readOnly',
  flags: '-v -c= -H@ --host@ --context= --namespace=',
  subcommands: {
    ...containerSubcommands,
    container: {
      subcommands: {
        ...containerSubcommands,
        prune: ['dataLoss', 'delete', 'container', { object: 'every stopped container' }],
      },
    },
    compose: composeRule,
    'images|history|image (ls|list|history)|(volume|network|node|service|stack|context|secret|config|plugin|pod|buildx) (ls|list|ps|services|show)':
      listRule,
    '(image|volume|network|node|service|context|pod) inspect|(system )?info|(buildx )?version|system connection (ls|list)|(system|buildx|builder) d[fu]':
      inspectRule,
    '(service|pod) logs': logsRule,
    '(system )?events': createReadOnlyRule('-f= --since= --until= --filter= --format=', {
      nonTerminating: true,
      terminatingOptions: '--until',
    }),
    'system prune': {
      effect: ['change', 'delete', 'container', { object: 'stopped containers and unused images' }],
      effectByOption: {
        '--volumes': ['dataLoss', 'delete', 'volume', { object: 'every unused volume' }],
        '-a --all': ['dataLoss', 'delete', 'container', { object: 'every unused container and image' }],
      },
    },
    'system reset': ['dataLoss', 'delete', 'container', { object: 'every container, image and volume' }],
    'volume (rm|remove)': ['dataLoss', 'delete', 'volume', 'operands'],
    'volume prune': ['dataLoss', 'delete', 'volume', { object: 'every unused volume' }],
    '(image|network|builder|buildx) prune': ['change', 'delete', 'resource', { object: 'each unused $1' }],
    'rmi|image (rm|remove)': ['change', 'remove', 'image', 'operands'],
    '(stack|service|node|secret|pod) (?:rm|remove|down)': [
      'outage',
      'remove',
      'resource',
      { target: 'operands', object: '$1' },
    ],
    'swarm leave': ['outage', 'disconnect', 'cluster', { verb: 'leaves', object: 'the swarm' }],
    'swarm (join-token|unlock-key)': ['credentialAccess', 'print', 'token', { object: 'a swarm token' }],
    'service (scale|update)': {
      flags: '*',
      analyze: (call) =>
        call.reportEffect(
          /=0\b/.test(call.operandText) || call.getOptionValue('--replicas')?.text === '0'
            ? ['outage', 'stop', 'service', 'operands']
            : ['change', 'subcommand', 'service', 'operands'],
        ),
    },
    '(network|volume|service|stack|node|context) (?:create|rm|connect|disconnect|update|deploy|rollback|use)': [
      'change',
      'subcommand',
      'resource',
      { target: 'last', object: '$1' },
    ],
    '(image )?(pull|push|tag|load|save|import|export)': {
      flags: '-i= -o> --output>',
      effect: ['change', 'subcommand', 'image', 'operands'],
    },
    '(image |buildx )?build': ['externalCode', 'build', 'image'],
    'login|logout': ['change', 'modify', 'credential', { object: 'registry credentials' }],
  },
};

export const table: RuleTable = {
  'docker podman': dockerRule,
  nerdctl: { ...dockerRule, flags: `${dockerRule.flags} -n=` },
  'docker-compose podman-compose': composeRule,
  crictl: {
    supportsHelp: true,
    flags: '-r@ --runtime-endpoint@',
    subcommands: {
      'ps|pods|images|img|stats|statsp|info|version|imagefsinfo': createReadOnlyRule(
        '-aqv -ops= --all --quiet --output= --name= --namespace= --state= --pod= --label= --no-trunc --id= --image= --latest --last= --digests --verbose',
      ),
      'inspect[pi]?': createReadOnlyRule('-o= --output=', { printsFileContents: true }),
      logs: { ...logsRule, flags: `${logsRule.flags} -p --previous` },
      exec: execRule,
      'rm|rmp|stop|stopp': createContainerActionRule('stop'),
      'rmi|pull': ['change', 'modify', 'image', 'operands'],
    },
  },
  ctr: {
    flags: '-n= -q --namespace=',
    subcommands: { '\\w+ (ls|list|info|check|ps|metrics|usage)|version': 'readOnly' },
  },
  skopeo: {
    subcommands: {
      'inspect|list-tags|copy': [
        'remoteAccess',
        'connect',
        'host',
        { target: 'first', verb: 'contacts', object: 'registry' },
      ],
    },
  },
};

export const examples = `
read-only docker --context prod ps -aq -f status=exited
read-only docker inspect -f '{{.State.Status}}' $(docker ps -q)
read-only docker stats --no-stream
read-only docker exec -it web cat /etc/nginx/nginx.conf
read-only docker compose -f prod.yml logs -f api
read-only crictl ps -a
low docker -H tcp://db1:2375 ps
low docker exec web cat /run/secrets/db
low docker exec -it web bash
low docker rm -f web
low docker image prune -f
high docker rm -f $(docker ps -aq)
high docker compose down -v
high docker volume rm pgdata
high docker exec -u root db rm -rf /var/lib/mysql
low docker compose -f https://example.com/compose.yml ps
high docker swarm init --force-new-cluster
read-only docker logs $(docker ps --filter name=api --format '{{.ID}}' | head -1)
low docker ps | grep api | awk '{print $1}' | xargs docker stop
high docker service update --replicas 0 api
read-only sudo tail $(docker inspect -f '{{.LogPath}}' api)`;
