import { type Command, Option } from 'commander';

const CONNECTION_TYPES = ['ssh', 'openssh', 'telnet', 'rsh', 'mosh', 'serial', 'command', 'rdp'];
const importEditActions = () => import('./edit-actions.ts');
const importListActions = () => import('./list-actions.ts');
const parseListOption = (text: string, previousItems: string[] = []) => [
  ...previousItems,
  ...text.split(',').map((item) => item.trim()),
];

function addPolicyOptions(command: Command): Command {
  return command
    .option('--group <name>', 'a group of groups.yaml, whose profiles and AI toggle apply')
    .option('--environment <name>', 'production, staging, development or one of your own');
}

/** Each flag is the key of the same name in connections.yaml. */
function addConnectionOptions(command: Command): Command {
  const secretSourceHelp = 'keyring, ask, env:VARIABLE or command:COMMAND';
  command
    .argument('[target...]', '[user@]host[:port], a serial device, or after -- a program and its arguments')
    .addOption(new Option('--type <type>', 'how to connect (default: ssh)').choices(CONNECTION_TYPES))
    .option('--host <host>', 'a host name or address; for openssh, also an alias')
    .option('--user <user>', 'the user to log in as')
    .option('-p, --port <port>', 'the port')
    .option('-J, --jump <hosts>', 'jump hosts in order: saved connections or [user@]host[:port]', parseListOption)
    .option('-i, --identity-file <file>', 'a private key file')
    .option('--import-key <file>', 'copy a private key into the keyring')
    .option('--password <source>', secretSourceHelp)
    .option('--passphrase <source>', `for the key: ${secretSourceHelp}`)
    .option('--agent <on|off>', 'try the keys of ssh-agent (default: on)')
    .option('--keep-alive <seconds>', 'between keep-alives, or 0 for none (default: 15)')
    .option('--legacy-algorithms', 'also offer the SHA-1 and CBC algorithms of old equipment')
    .option('--known-hosts <file>', 'instead of ~/.ssh/known_hosts')
    .option('-F, --ssh-config <file>', 'for openssh: instead of ~/.ssh/config')
    .option('--device <path>', 'for serial')
    .option('--baud <rate>', 'for serial (default: 9600)')
    .option('--domain <domain>', 'for rdp')
    .option('--hostnames <names>', "the machine's own host names, if they differ from its host", parseListOption)
    .option('--shell', 'it opens a shell, so you need not identify its first prompt')
    .option('--mcp', 'let outside assistants list and open it')
    .option('--ai <on|off>', 'turn AI on or off for it')
    .option('--data-profile <name>', 'its Data Handling profile')
    .option('--safety-profile <name>', 'its Command Safety profile')
    .option('--description <text>', 'shown in the picker');
  return addPolicyOptions(command);
}

export function declareConnectionCommand(program: Command): void {
  const connection = program.command('connection').description('Save, list and test connections');
  addConnectionOptions(
    connection.command('add').description('Save a connection; asks for what is missing').argument('[name]'),
  ) //
    .action(async (name, target, flags) => (await importEditActions()).addConnection(name, target, flags));
  addPolicyOptions(
    connection.command('list').description('List the saved connections, or those of a group or environment'),
  )
    .option('--json', 'print JSON')
    .action(async (options) => (await importListActions()).listConnections(options));
  connection
    .command('show')
    .description('Show a connection and the policy that applies to it')
    .argument('<name>')
    .option('--json', 'print JSON')
    .action(async (name, options) => (await importListActions()).showConnection(name, options));
  addConnectionOptions(
    connection.command('edit').description('Change a connection; asks if given no flags').argument('<name>'),
  )
    .option('--unset <keys>', 'remove these keys', parseListOption)
    .action(async (name, target, flags) => (await importEditActions()).editConnection(name, target, flags));
  connection
    .command('remove')
    .description('Remove a connection and its secrets')
    .argument('<name>')
    .option('--keep-secrets', 'leave its secrets in a keyring that cannot be reached now')
    .action(async (name, options) => (await importEditActions()).removeConnection(name, options));
  connection
    .command('test')
    .description('Log in, or reach the port, and run nothing there; exits 1 on failure')
    .argument('<name>', 'a saved connection, an OpenSSH alias or [user@]host[:port]')
    .option('--json', 'print JSON')
    .action(async (name, options) => (await import('./test-action.ts')).testConnection(name, options));
  addPolicyOptions(connection.command('import').description('Save the hosts of your OpenSSH configuration'))
    .argument('[patterns...]', 'only the aliases that match, such as "prod-*"')
    .option('-F, --ssh-config <file>', 'instead of ~/.ssh/config')
    .option('--dry-run', 'only say what would be saved')
    .option('--json', 'print JSON')
    .action(async (patterns, options) => (await import('./import-action.ts')).importConnections(patterns, options));
}
