// Reads files for a question or an MCP client. No error repeats a path, which may contain a restored placeholder.
import { posix } from 'node:path';
import type { Config } from '../config/config.ts';
import { getAppDirectories } from '../config/directories.ts';
import { getErrorMessage } from '../config/error.ts';
import type { OutputHandle } from '../context/handles.ts';
import { describeQuarantine } from '../context/quarantine-reason.ts';
import { buildSessionAnalysisContext } from '../gate/actions/analysis-context.ts';
import { assessFileRead, type FileReadAction, isSameShell } from '../gate/actions/file-read.ts';
import { getDirectoryScope } from '../gate/approval/directory-scope.ts';
import type { ProposalResult } from '../gate/proposal.ts';
import type { FileReadClient, ProposeCallback } from '../mcp/backend.ts';
import { isSameTarget, isShell, type SessionTarget } from '../session/target.ts';
import { compareGlobs } from '../shell/glob.ts';
import { findNonPrintable } from '../shell/non-printable.ts';
import { resolvePath } from '../shell/path.ts';
import { quoteWord, type ShellName } from '../shell/quote.ts';
import type { AnalysisContext } from '../tiers/assessment.ts';
import { isSecretPath } from '../tiers/secret-paths.ts';
import { toAbsolutePath } from './file-path.ts';
import { type FileReader, findDirectReader, MAX_FILE_KIB } from './file-readers.ts';
import type { Tab } from './tab.ts';
import type { TabController } from './tab-controller.ts';

const CREDENTIAL_STORE_REFUSAL =
  "It is in a credential store or one of opspilot's own directories, which are never shared.";

/** Throws if `path` may not be shared. `follow` resolves links in protected paths too: /var/lib/mysql often is one. */
async function requireShareable(
  path: string,
  analysisContext: AnalysisContext,
  follow = async (protectedPath: string) => protectedPath,
) {
  const { profiles = [], home } = analysisContext;
  const normalizePath = (each: string) => (each[0] === '*' ? each : resolvePath(each, undefined, home));
  const listSpellings = async (paths: string[]) =>
    [...paths, ...(await Promise.all(paths.map(normalizePath).map(follow)))].map(normalizePath);
  const normalizedPath = normalizePath(path);
  if (isSecretPath(normalizedPath, await listSpellings(Object.values(getAppDirectories())))) {
    throw new Error(CREDENTIAL_STORE_REFUSAL);
  }
  const protectedGlobs = await listSpellings(profiles.flatMap(({ protectedPaths }) => protectedPaths));
  if (protectedGlobs.some((glob) => compareGlobs(normalizedPath, glob) === 'within'))
    throw new Error('The profile protects this path.');
  if (assessFileRead(path, analysisContext).denial) throw new Error('The profile denies reading it.');
}

function decodeUtf8Text(bytes: Buffer): string {
  try {
    if (!bytes.includes(0)) return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    // The same answer as for a binary file.
  }
  throw new Error('It is not UTF-8 text.');
}

/** Prints the file only if no link leads to it and it is small text. Otherwise it fails, and prints the real path. */
function buildReadCommand(path: string, shell: ShellName): string {
  const file = quoteWord(path, shell);
  const small = `find ${file} -prune -type f -size -${MAX_FILE_KIB + 1}k | grep -q .`;
  return `readlink -f ${file} | grep -qxF ${file} && ${small} && grep -Iq . ${file} && cat ${file} || ! readlink -f ${file}`;
}

/** A link costs a second card, for its real path, once that has been checked. */
async function readFileByProposal(
  tab: Tab,
  path: string,
  analysisContext: AnalysisContext,
  propose: ProposeCallback,
  followed = false,
): Promise<{ path: string; outcome: ProposalResult }> {
  const { context } = tab.controller as TabController;
  const reason = `Reads this file, if it is text of at most ${MAX_FILE_KIB} KiB and no link leads to it.`;
  const result = await propose({ command: buildReadCommand(path, analysisContext.shell ?? 'sh'), purpose: reason });
  if (result.type !== 'finished' || result.modified || result.status !== 1 || !result.output)
    return { path, outcome: result };
  // The shell has already reported that the link leads to a credential store.
  if (result.output.quarantineReason === 'credential') throw new Error(CREDENTIAL_STORE_REFUSAL);
  const output = await context.textStore.getRedactedOutput(result.output, { local: true }, 2 * 4096);
  if (!output) return { path, outcome: result };
  const real = context.textStore.restorePlaceholders(output.text.trimEnd().split('\n').at(-1) ?? '').text;
  if (followed || real === path || real[0] !== '/') {
    throw new Error(`It is missing, empty, unreadable, larger than ${MAX_FILE_KIB} KiB or not text.`);
  }
  await requireShareable(real, analysisContext);
  return readFileByProposal(tab, real, analysisContext, propose, true);
}

/** These links lead into a process's own view of the file system, and their text may name another file. */
const PROCESS_LINK_PATTERN = /^\/(proc\/(.+\/)?(root|cwd|fd)|dev\/fd)\//;

/** A path that has passed the checks by name. `reader` is present if opspilot reads the same files as the shell. */
interface FileLocation {
  requestedPath: string;
  path: string;
  target: SessionTarget;
  analysisContext: AnalysisContext;
  reader: FileReader | undefined;
}

async function locateFile(tab: Tab, config: Config, requestedPath: string): Promise<FileLocation> {
  const { session } = tab;
  const { context } = tab.controller as TabController;
  const { target, policyLabel } = context;
  if (!target?.directory || session.commandHistory.openBlock?.unidentified)
    throw new Error('It is not known where the session is. It needs an identified prompt.');
  if (!isShell(target.kind)) throw new Error('The session is not at a shell.');
  if (findNonPrintable(requestedPath) || /[\t\n]/.test(requestedPath))
    throw new Error('The path holds a control or invisible character.');
  const analysisContext = buildSessionAnalysisContext(session, context, target);
  const path = toAbsolutePath(requestedPath, target, analysisContext.home);
  const reader = await findDirectReader(tab, config, target);
  await requireShareable(path, analysisContext, reader?.tryResolvePath);
  if (PROCESS_LINK_PATTERN.test(path))
    throw new Error("It leads through a process's links in /proc. Use a command to read it.");
  if (context.policyLabel !== policyLabel || !isSameTarget(context.target, target))
    throw new Error('The session moved meanwhile.');
  return { requestedPath, path, target, analysisContext, reader };
}

/** Checks both paths under the policy of this moment, which may be later than the request. */
async function readFileDirectly(tab: Tab, { path, target }: FileLocation, reader: FileReader, realPath: string) {
  const { context } = tab.controller as TabController;
  const { policyLabel } = context;
  const paths = [...new Set([path, realPath])];
  for (const each of paths)
    await requireShareable(each, buildSessionAnalysisContext(tab.session, context, target), reader.tryResolvePath);
  const bytes = await reader.readFile(realPath);
  if (context.policyLabel !== policyLabel || !isSameShell(context.target, target))
    throw new Error('The session moved meanwhile.');
  // Either name may tell the redactor what kind of file it is.
  return context.attachFile(
    realPath,
    decodeUtf8Text(bytes),
    `cat ${paths.map((each) => quoteWord(each, 'sh')).join(' ')}`,
  );
}

/** Resolves `path`, or only its directory if the file is missing. `error` is why the file was not resolved. */
async function resolveLinks(path: string, reader: FileReader) {
  try {
    return { ...(await reader.resolvePath(path)), error: undefined };
  } catch (error) {
    const directory = await reader.resolvePath(posix.dirname(path)).catch(() => undefined);
    const realPath = directory && posix.join(directory.realPath, posix.basename(path));
    return { realPath, hasHardLinks: false, error: getErrorMessage(error) };
  }
}

/** Shows a card for a direct read. Whether the file exists, or can be read, is reported only after approval. */
async function proposeDirectRead(tab: Tab, location: FileLocation, reader: FileReader, client: FileReadClient) {
  const { requestedPath, path, target, analysisContext } = location;
  const { realPath: resolvedPath, hasHardLinks = false, error } = await resolveLinks(path, reader);
  const realPath = resolvedPath ?? path;
  const refusal = await requireShareable(realPath, analysisContext, reader.tryResolvePath).catch(getErrorMessage);
  // `name/..` resolves only if `name` exists, so an answer without a card would reveal that it does.
  const hasParentSegment = path.split('/').includes('..');
  if (refusal && !hasParentSegment) throw new Error(refusal);
  const isResolved = resolvedPath !== undefined && !refusal;
  const realHome = analysisContext.home && (await resolveLinks(analysisContext.home, reader)).realPath;
  let failure = refusal || error;
  const fileRead: FileReadAction = {
    target,
    requestedPath,
    realPath,
    knownError: failure,
    needsCard: !isResolved || hasParentSegment || hasHardLinks,
    scope: isResolved ? getDirectoryScope(realPath, realHome) : undefined,
    connectionSignal: client.connectionSignal,
    async readFile() {
      try {
        return failure ? undefined : await readFileDirectly(tab, location, reader, realPath);
      } catch (readError) {
        failure = getErrorMessage(readError);
        return undefined;
      }
    },
  };
  const result = await client.propose({ command: `read_file ${quoteWord(realPath, 'sh')}`, fileRead });
  if (result.type !== 'finished') return result;
  if (!result.output) throw new Error(failure ?? 'The read was stopped.');
  return result.output;
}

/** Reads a file for an MCP client, which always takes a card or a directory grant. */
export async function readFileForClient(
  tab: Tab,
  config: Config,
  requestedPath: string,
  client: FileReadClient,
): Promise<OutputHandle | ProposalResult> {
  const location = await locateFile(tab, config, requestedPath);
  const { path, analysisContext, reader } = location;
  if (reader) return proposeDirectRead(tab, location, reader, client);
  return (await readFileByProposal(tab, path, analysisContext, client.propose)).outcome;
}

/** Reads a file that the user named: directly if that gives what the shell would, and otherwise by a proposal. */
export async function readFileForUser(tab: Tab, config: Config, requestedPath: string, propose: ProposeCallback) {
  const location = await locateFile(tab, config, requestedPath);
  const { path, target, analysisContext, reader } = location;
  if (!reader) return { target, ...(await readFileByProposal(tab, path, analysisContext, propose)) };
  const { realPath } = await reader.resolvePath(path);
  const output = await readFileDirectly(tab, location, reader, realPath);
  if (output.quarantineReason) throw new Error(`${describeQuarantine(output)} Print it in the shell to preview it.`);
  return { target, path: path.includes('/../') ? realPath : path, printed: output };
}
