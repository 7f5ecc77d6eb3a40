import { Argument, type Command, Option } from 'commander';

const createKindOption = () =>
  new Option('--kind <kind>', 'Data Handling or Command Safety').choices(['data', 'safety']);
const importActions = () => import('./actions.ts');
const importValidationActions = () => import('./validation-actions.ts');

export function declareProfileCommand(program: Command): void {
  const profile = program
    .command('profile')
    .description('List, create and check Data Handling and Command Safety profiles');
  profile
    .command('list')
    .description('List the profiles and where each comes from')
    .addOption(createKindOption())
    .option('--json', 'print JSON')
    .action(async (options) => (await importActions()).listProfiles(options));
  profile
    .command('show')
    .description('Show a profile, or the policy of a connection, host or context, with the source of each value')
    .argument('[name]', 'a profile')
    .addOption(createKindOption())
    .option('--connection <name>', 'what applies to this connection')
    .option('--host <host>', 'what applies once a prompt is identified as this host')
    .option('--context <context>', 'what applies in this Kubernetes context')
    .option('--json', 'print JSON')
    .action(async (name, options) => (await importActions()).showProfiles(name, options));
  profile
    .command('new')
    .description('Create a profile as a copy of another')
    .argument('<name>')
    .addOption(createKindOption().makeOptionMandatory())
    .option('--from <name>', 'the profile to copy', 'default')
    .action(async (name, options) => (await importActions()).createProfile(name, options));
  const targetsHelp = "profile names, files or a team's directory (default: all of your configuration)";
  profile
    .command('validate')
    .description('Check files for errors; exits 1 if there are any')
    .argument('[targets...]', targetsHelp)
    .addOption(createKindOption())
    .option('--json', 'print JSON')
    .action(async (targets, options) => (await importValidationActions()).validateProfiles(targets, options));
  profile
    .command('test')
    .description('Run the examples written in profiles; exits 1 if any fails')
    .argument('[targets...]', targetsHelp)
    .addOption(createKindOption())
    .option('--json', 'print JSON')
    .action(async (targets, options) => (await importValidationActions()).testExamples(targets, options));
  profile
    .command('schema')
    .description('Print the JSON Schema of a file, for an editor')
    .addArgument(new Argument('<file>').choices(['data', 'safety', 'settings', 'connections', 'groups', 'policy']))
    .action(async (file) => (await importActions()).printSchema(file));
}
