import {
  analyzeInstanceScripts,
  COMMAND_GROUPS_SOURCE,
  cloudDeleteRule,
  createCloudChangeRule,
  createCloudReadRule,
  MUTATING_VERBS_SOURCE,
  PRINTS_CREDENTIAL_EFFECT,
} from '../cloud-operations.ts';
import type { CommandRule, RuleTable } from '../rule.ts';

const azureRule: CommandRule = {
  supportsHelp: true,
  flags: '-o= --output= --query= --subscription= --only-show-errors --verbose',
  subcommands: {
    version: 'readOnly',
    [`${COMMAND_GROUPS_SOURCE}(([a-z-]*(keys?|credentials?|tokens?|password)|appsettings|connection-string|sas|(hub|dps) policy) (list|show)|secret (show|download)|
      (get|list|show|generate)-[a-z-]*(token|keys?|password|(?<!get-)credentials?|sas|connection-strings?|publishing-[a-z]+|secrets?))`]:
      PRINTS_CREDENTIAL_EFFECT,
    [`(${COMMAND_GROUPS_SOURCE})(?:delete(?:-batch|-instances)?|purge)|storage remove`]: {
      ...cloudDeleteRule,
      flags: '* -y --yes -gns=',
    },
    [`${COMMAND_GROUPS_SOURCE}(stop|deallocate|reimage|redeploy|failover)`]: {
      flags: '* -gn=',
      effect: ['outage', 'takeDown', 'resource', '-n --name'],
    },
    'vm run-command invoke': { flags: '* -gn=', analyze: analyzeInstanceScripts },
    rest: {
      flags: '-m= --method=',
      analyze: (call) =>
        call.reportEffect(
          /delete/i.test(call.getOptionValue('-m --method')?.text ?? '')
            ? ['dataLoss', 'delete', 'resource']
            : ['remoteAccess', 'call', 'endpoint', { object: 'the API' }],
        ),
    },
    [`${COMMAND_GROUPS_SOURCE}(?:(?:${MUTATING_VERBS_SOURCE}|run|ssh|clear|flush|regenerate)(?:-(?!command$)[a-z-]+)?|get-credentials)`]:
      createCloudChangeRule('* -gn=', ['change', 'modify', 'resource', '-n --name']),
    [`${COMMAND_GROUPS_SOURCE}(list|show|exists|query|logs|get-(instance-view|upgrades|versions|boot-log))(-[a-z-]+)?`]:
      createCloudReadRule(
        '-d --show-details --all --refresh --include-inherited --auth-mode= --expand= --select= --workspace= --analytics-query= --timespan= --max-events= -gnlcswq=',
        {
          effectByOption: { '--show-values --file= -f=': PRINTS_CREDENTIAL_EFFECT },
        },
      ),
  },
};

export const table: RuleTable = {
  az: azureRule,
};

export const examples = `
read-only az aks show -g rg -n prod
high az group delete -n prod
read-only az monitor metrics list --resource r --metric CPU --interval 5m --start-time 2024-06-11
low az acr show -n r --debug
low az storage blob list -c logs --blob-endpoint https://other.example.com
low az keyvault key show --id k --file-name out
low az vm list --ids @~/.azure/msal_token_cache.json
high az aks scale -g rg -n prod --node-count 0
high az redis flush -g rg -n cache
high az deployment group create -g rg --mode Complete
low az network vpn-connection shared-key show --connection-name b
low az iot hub policy list --hub-name a`;
