import type * as z from 'zod';
import { program } from '../../src/cli/program.ts';
import { connectionsFileSchema } from '../../src/config/connection.ts';
import { groupsFileSchema, settingsSchema, systemPolicySchema } from '../../src/config/schema.ts';
import { dataProfileSchema } from '../../src/redact/profile.ts';
import { safetyProfileSchema } from '../../src/tiers/profile.ts';
import { formatKeyItems } from './keys.mts';
import { formatBold, formatExample, formatItalic, formatParagraphs, type ManPage } from './roff.mts';

interface FileFormat {
  name: string;
  summary: string;
  file: string;
  schema: z.ZodType;
  /** Descriptions by key path suffix, for keys that neither the schema nor a flag describes well. */
  keyDescriptions?: Record<string, string>;
  /** The subcommand whose `add` has a flag for each key. */
  command?: string;
  sample: string;
}

const SECRET_DESCRIPTION = 'Where it comes from. The secret itself is refused';
const FORWARD_DESCRIPTION = 'Also send each audit entry to this service';

export const FILE_FORMATS: FileFormat[] = [
  {
    name: 'settings',
    summary: 'providers, keys and display',
    file: '~/.config/opspilot/settings.yaml',
    schema: settingsSchema,
    command: 'provider',
    keyDescriptions: {
      provider: 'The provider that a new tab uses',
      'NAME.model': 'The model last chosen for this provider',
      model: 'The model that a new tab uses',
      providers: 'The services that run models, by name. Ollama needs no entry',
      type: 'The kind of service',
      key: `The API key. ${SECRET_DESCRIPTION}; so is ask`,
      local: 'Whether the server on this loopback address runs its models itself, and is not a tunnel or a gateway',
      leader: 'The one key that does not go to the shell, such as ctrl-g, alt-a or f12',
      keys: "From an action's name to its key after the leader. opspilot(1) lists the names",
      scrollback: 'Lines kept for each tab',
      mouse: 'Whether opspilot takes mouse events',
      paneWidth: 'Columns for the AI pane. Automatic if left out',
      audit: 'The audit log, which is always on',
      forward: FORWARD_DESCRIPTION,
      mcp: 'Outside assistants',
      enabled: 'Whether they can attach',
      connections: 'Whether they can list and open the connections that are marked mcp',
      hosts: 'Further host names that opspilot mcp serve answers to',
      origins: 'The web origins whose requests it accepts',
      shared: "A team's directory of groups.yaml, profiles/ and runbooks/, which is only read",
    },
    sample: 'version: 1\nmodel: qwen3:8b\nleader: ctrl-a\nshared: ~/src/ops-policy',
  },
  {
    name: 'connections',
    summary: 'saved connections',
    file: '~/.config/opspilot/connections.yaml',
    schema: connectionsFileSchema,
    command: 'connection',
    keyDescriptions: {
      connections: 'The connections, by name',
      local: 'Your own shell on this machine. It takes the keys that every type takes',
      environment: 'Its label and colour: production, staging, development or one of your own',
      key: 'The private key is in the keyring',
      password: SECRET_DESCRIPTION,
      passphrase: `For the private key. ${SECRET_DESCRIPTION}`,
      knownHosts: 'A file to use instead of ~/.ssh/known_hosts',
      sshConfig: 'A file to use instead of ~/.ssh/config',
      certificate: 'The SHA-256 thumbprint that you accepted',
      device: 'The serial device',
      baud: 'Its speed',
      domain: 'The Windows domain',
      command: 'A program and its arguments',
    },
    sample:
      'version: 1\nconnections:\n  web-01:\n    host: web-01.example.com\n    user: deploy\n    jump: [bastion.example.com]\n    environment: production',
  },
  {
    name: 'groups',
    summary: 'which policy applies to which hosts',
    file: '~/.config/opspilot/groups.yaml',
    schema: groupsFileSchema,
    keyDescriptions: {
      groups: 'The groups, by name. A connection belongs to the one that it names, and to each that matches it',
      description: 'For people',
      environment: 'The label and colour on the tab and the card',
      dataProfile: 'The Data Handling profile of members that name none',
      safetyProfile: 'The Command Safety profile of members that name none',
      ai: 'With false, no key turns AI on for a member. With true, it is on for members whose AI toggle was never set',
      hosts: "Patterns, with * and ?, for a connection's name, host or hostnames",
      contexts: 'Patterns for Kubernetes contexts',
      environments: 'Your own environments, beside production, staging and development',
      colour: 'Of its label',
    },
    sample: 'version: 1\ngroups:\n  prod:\n    hosts: ["*.prod.example.com"]\n    safetyProfile: production',
  },
  {
    name: 'data',
    summary: 'Data Handling profiles: what is removed from text',
    file: '~/.config/opspilot/profiles/data/NAME.yaml',
    schema: dataProfileSchema,
    sample: "version: 1\ncategories:\n  ipv4: remote\npatterns:\n  - name: customer_id\n    pattern: 'CUST-\\d{6}'",
  },
  {
    name: 'safety',
    summary: 'Command Safety profiles: which proposals are raised or denied',
    file: '~/.config/opspilot/profiles/safety/NAME.yaml',
    schema: safetyProfileSchema,
    sample: 'version: 1\nnoRoot: true\ndeny:\n  - pattern: terraform destroy\n    reason: Use the pipeline.',
  },
  {
    name: 'policy',
    summary: 'the minimum policy for every user of a machine',
    file: '/etc/opspilot/policy.yaml',
    schema: systemPolicySchema,
    keyDescriptions: {
      dataProfile: "Applies everywhere, as well as the user's. It is shipped, or in /etc/opspilot/profiles/data/",
      safetyProfile: "Applies everywhere, as well as the user's. It is shipped, or in /etc/opspilot/profiles/safety/",
      allowedEndpoints:
        'The only addresses at which models may be used, with * allowed in a host. List the local Ollama too',
      aiOff: 'Where AI cannot be turned on',
      hosts: 'Patterns, with * and ?. They are matched by name, without DNS',
      contexts: 'Patterns for Kubernetes contexts',
      mcp: 'Whether users may turn outside assistants on',
      auditForward: `${FORWARD_DESCRIPTION}. A command does not run unless the service has accepted its approval`,
    },
    sample: 'version: 1\nsafetyProfile: production\nallowedEndpoints: ["127.0.0.1:11434"]\nmcp: false',
  },
];

function getKeyDescription({ keyDescriptions, command }: FileFormat, path: string): string | undefined {
  const descriptions = Object.entries({ version: 'The version of this file format', ...keyDescriptions });
  const addCommand = program.commands
    .find((subcommand) => subcommand.name() === command)
    ?.commands.find((subcommand) => subcommand.name() === 'add');
  const flag = addCommand?.options.find((option) => path.endsWith(`.${option.attributeName()}`));
  return (
    descriptions.find(([suffix]) => `.${path}`.endsWith(`.${suffix}`))?.[1] ??
    flag?.description.replace(/ \(default: .*\)$/, '')
  );
}

export const buildFormatPage = (format: FileFormat): ManPage => ({
  name: `opspilot-${format.name}`,
  section: 5,
  summary: format.summary,
  sections: {
    SYNOPSIS: formatItalic(format.file),
    DESCRIPTION: formatParagraphs(
      'A YAML file in UTF-8. An unknown key is an error, since it may be a misspelt restriction. Below, a dot leads into a mapping, [] into the items of a list, and NAME is a name that you choose.',
      `"opspilot profile validate" checks it, and "opspilot profile schema ${format.name}" prints its JSON Schema.`,
    ),
    KEYS: formatKeyItems(format.schema, (path) => getKeyDescription(format, path)),
    EXAMPLES: formatExample(format.sample),
    'SEE ALSO': `${formatBold('opspilot')}(1)`,
  },
});
