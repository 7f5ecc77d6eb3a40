import type { Command } from 'commander';

const importSettingsActions = () => import('./settings-actions.ts');
const importQueryActions = () => import('./query-actions.ts');

export function declareProviderCommand(program: Command): void {
  const provider = program.command('provider').description('Choose and check the services that run models');
  provider
    .command('add')
    .description('Add a provider, or change one')
    .argument('<name>', 'a type, or any name with --type')
    .option(
      '--type <type>',
      'ollama, anthropic, openai, azure, gemini, bedrock, groq, mistral, openrouter, vllm, llamacpp, lmstudio or openai-compatible',
    )
    .option('--url <url>', "the service's address")
    .option('--model <model>', 'the model to use with it')
    .option('--keyring', 'ask for the key, or read it from standard input, and keep it in the keyring')
    .option('--key-env <variable>', 'read the key from an environment variable')
    .option('--key-command <command>', "take the key from the first line of a command's output")
    .option('--aws-profile <profile>', "Bedrock: take credentials from this profile of AWS's command line")
    .option('--region <region>', 'Bedrock: the AWS region')
    .option('--local', 'the server on this loopback address runs its models itself')
    .option('--no-local', 'this loopback address is a tunnel or a gateway')
    .option('--context-tokens <count>', "the model's context window", Number)
    .option('--timeout-seconds <seconds>', 'the idle timeout of a request', Number)
    .option('--proxy <url>', "an HTTP proxy, in place of the environment's")
    .option('--ca-file <file>', 'a private certificate authority to trust, in PEM')
    .action(async (name, options) => (await importSettingsActions()).addProvider(name, options));
  provider
    .command('list')
    .description('Show each provider, where its text goes and where its key comes from')
    .option('--json', 'print JSON')
    .action(async (options) => (await importQueryActions()).listProviders(options));
  provider
    .command('models')
    .description('Ask a provider for its chat models')
    .argument('[name]', 'the provider in use, unless given')
    .option('--json', 'print JSON')
    .action(async (name, options) => (await importQueryActions()).listProviderModels(name, options));
  provider
    .command('test')
    .description('Send one fixed sentence to a model, and report what happens')
    .argument('[name]', 'the provider in use, unless given')
    .option('--model <model>', "the provider's chosen model, unless given")
    .option('--json', 'print JSON')
    .action(async (name, options) => (await importQueryActions()).testProvider(name, options));
  provider
    .command('use')
    .description('Choose the provider and model that opspilot starts with')
    .argument('<name>')
    .argument('[model]', 'the model last chosen for it, unless given')
    .action(async (name, model) => (await importSettingsActions()).selectProvider(name, model));
  provider
    .command('remove')
    .description('Remove a provider, and its key from the keyring')
    .argument('<name>')
    .action(async (name) => (await importSettingsActions()).removeProvider(name));
  provider
    .command('clear')
    .description('Forget the choice of provider and model, and go back to Ollama')
    .action(async () => (await importSettingsActions()).clearProviderSelection());
}
