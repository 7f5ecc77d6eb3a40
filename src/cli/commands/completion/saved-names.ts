import type { Command } from 'commander';

export type CompletionCandidate = [word: string, description?: string];

const loadConfigLazily = async () => (await import('../../../config/config.ts')).loadConfig();

const createSectionLister = (section: 'connections' | 'groups') => async () =>
  Object.entries((await loadConfigLazily())[section]).map(
    ([name, { description }]): CompletionCandidate => [name, description],
  );

const toCandidates = (names: string[]) => [...new Set(names)].map((name): CompletionCandidate => [name]);

const createProfileLister =
  (...kinds: ('data' | 'safety')[]) =>
  async () => {
    const repository = (await loadConfigLazily()).profiles;
    return toCandidates(kinds.flatMap((kind) => repository.listNames(kind)));
  };

async function listProviderCandidates(): Promise<CompletionCandidate[]> {
  const { getProviders } = await import('../../../providers/endpoint.ts');
  return toCandidates(Object.keys(getProviders(await loadConfigLazily())));
}

async function listRunbookCandidates(): Promise<CompletionCandidate[]> {
  const { loadRunbooks } = await import('../../../runbooks/loader.ts');
  return (await loadRunbooks(await loadConfigLazily())).runbooks.map(({ runbook }) => [runbook.name, runbook.title]);
}

const listTokenCandidates = async () =>
  toCandidates((await import('../../../mcp/tokens.ts')).loadTokens().map(({ name }) => name));

/** Each pattern matches a command path followed by an option's flag or an argument's name. The first match is used. */
const CANDIDATE_SOURCES: [RegExp, () => Promise<CompletionCandidate[]>][] = [
  [/ --(connection|jump)$|^(connect|connection (show|edit|remove|test)) name$/, createSectionLister('connections')],
  [/ --safety-profile$|^check --profile$/, createProfileLister('safety')],
  [/ --(data-)?profile$/, createProfileLister('data')],
  [/^profile (show name|new --from|\w+ targets)$/, createProfileLister('data', 'safety')],
  [/ --group$/, createSectionLister('groups')],
  [/ --environment$/, async () => toCandidates(Object.keys((await loadConfigLazily()).environments))],
  [/ --provider$|^provider (?!add)\w+ name$/, listProviderCandidates],
  [/^runbook file$/, listRunbookCandidates],
  [/^mcp token revoke name$/, listTokenCandidates],
];

const getCommandPath = (command: Command): string[] =>
  command.parent ? [...getCommandPath(command.parent), command.name()] : [];

/** Reads only local files. Returns no names on a configuration error, which any other command reports. */
export async function listSavedNames(command: Command, parameterName: string): Promise<CompletionCandidate[]> {
  const lookupKey = `${getCommandPath(command).join(' ')} ${parameterName}`;
  const listCandidates = CANDIDATE_SOURCES.find(([pattern]) => pattern.test(lookupKey))?.[1];
  return (await listCandidates?.().catch(() => [])) ?? [];
}
