import { hostname } from 'node:os';
import { ModelConversation } from '../../../agent/conversation.ts';
import {
  createRequestAuditEvent,
  type ModelRequestRecord,
  type ResolvedModel,
  requestReply,
  throwDestinationError,
} from '../../../agent/model-request.ts';
import { ATTACHMENT_BUDGET_CHARS } from '../../../agent/prompt-builder.ts';
import { EXPLAIN_PROMPT, QUESTION_PREFIX } from '../../../agent/system-prompt.ts';
import { openAuditLog } from '../../../audit/log.ts';
import { type Config, loadConfig } from '../../../config/config.ts';
import { RedactingTextStore } from '../../../context/redacting-text-store.ts';
import { mergeDestinations } from '../../../destinations/destinations.ts';
import { findOnlyLocalModel, getConfiguredModel, openProvider } from '../../../providers/open-provider.ts';
import { formatRetryNotice, type Provider, ProviderError } from '../../../providers/provider.ts';
import { escapeNonPrintable } from '../../../shell/non-printable.ts';
import { hasTerminal, readInput, readQuestion } from './input.ts';
import { resolvePipeWriters } from './input-origin.ts';
import type { AskOptions } from './options.ts';
import { formatProposal, NotePrinter, stringifyAsciiJson } from './output.ts';
import { getAskScope, getInputPolicy } from './policy.ts';
import { assessReplyCommand } from './proposal.ts';

const printToStderr = (text: string) => void process.stderr.write(`${escapeNonPrintable(text)}\n`);

/** More than any request holds of the input. */
const MAX_PREVIEW_CHARACTERS = 16_000;

async function resolveModel(provider: Provider, chosen: string | undefined): Promise<ResolvedModel> {
  const model = chosen ?? findOnlyLocalModel(await provider.listModels());
  if (model) return { ...(await provider.describeModel(model)), provider, model };
  throw new ProviderError(
    'missing-model',
    'No model is chosen.',
    'Give --model; `opspilot provider models` lists them.',
  );
}

/** Shows quarantined input as it would be sent, and returns whether the user lets it go. */
async function confirmInput(preview: string, cause: string): Promise<boolean> {
  const warning = `The input may come from a host or cluster with stricter rules: ${cause}.`;
  if (!hasTerminal())
    throw new Error(
      escapeNonPrintable(`${warning} Give --connection NAME to say where it comes from. Nothing was sent.`),
    );
  const answer = await readQuestion(escapeNonPrintable(`${preview}\n\n${warning}\nSend the text above? [y/N] `));
  return /^y(es)?$/i.test(answer ?? '');
}

async function answerQuestion(given: string, options: AskOptions, config: Config, provider: Provider): Promise<void> {
  const writers = process.stdin.isTTY ? mergeDestinations() : resolvePipeWriters();
  const scope = await getAskScope(config, options);
  const { tag } = scope;
  const input = await readInput();
  const { tags, quarantineCause } = input
    ? getInputPolicy(input, writers, options, scope)
    : { tags: [tag], quarantineCause: undefined };
  if (!input && !given && !options.prompt)
    throw new Error("Give a question or some input, as in: dmesg | opspilot ask 'why?'");
  const resolvedModel = await resolveModel(provider, options.model ?? getConfiguredModel(config, options.provider));
  const { model, destination } = resolvedModel;
  const textStore = new RedactingTextStore(scope.policies.resolvePolicy, provider.listSecrets);
  textStore.registerHost(hostname());
  if (!textStore.isDestinationAllowed(tags, destination)) throwDestinationError(resolvedModel);
  const where = `${model} ${destination.local ? 'on this machine' : `at ${destination.host}`}`;
  const conversation = new ModelConversation(textStore);
  if (input) {
    const output = textStore.storeOutput(
      { id: 1, kind: 'text', status: 'unknown', target: undefined, approved: false },
      { policyLabels: tags, text: Promise.resolve(input), title: undefined, command: undefined },
    );
    const preview = quarantineCause && (await textStore.previewOutput(output, destination, MAX_PREVIEW_CHARACTERS));
    if (quarantineCause && !(await confirmInput(preview ? preview.text : '', quarantineCause)))
      throw new Error('Nothing was sent.');
    conversation.addPart('user', { kind: 'output', output, budget: ATTACHMENT_BUDGET_CHARS });
  }
  if (options.prompt)
    printToStderr(`The text goes to ${where}, with secrets removed. Enter alone explains it; Ctrl-C cancels.`);
  const question = options.prompt && !given ? await readQuestion('Ask: ') : given;
  if (question === undefined) return;

  const words = question
    ? { label: QUESTION_PREFIX, message: textStore.storeMessage(question, tags) }
    : { label: EXPLAIN_PROMPT };
  conversation.addPart('user', { kind: 'words', ...words }, true);

  const log = openAuditLog(config);
  const restore = (text: string) => textStore.restorePlaceholders(text).text;
  const printer = options.json ? undefined : new NotePrinter(restore);
  let redactions: ModelRequestRecord['counts'] | undefined;
  const sending = async (sent: ModelRequestRecord) => {
    await log.append(createRequestAuditEvent(sent, (text) => textStore.redactCredentials(text)));
    const removed = Object.values(sent.counts).reduce((sum: number, count = 0) => sum + count, 0);
    if (!redactions && printer) printToStderr(`Asking ${where}; ${removed} redacted.`);
    redactions = sent.counts;
  };
  const retrying = (cause: string, seconds: number) => printToStderr(formatRetryNotice(cause, seconds));
  const listener = {
    onBeforeSend: sending,
    onRetry: retrying,
    onNote: (soFar: string) => printer?.printPartialNote(soFar),
  };
  try {
    const { reply } = await requestReply(resolvedModel, conversation, listener, new AbortController().signal);
    const proposal = assessReplyCommand(reply, textStore, scope);
    printer?.finishNote(reply.note);
    if (!printer)
      console.log(stringifyAsciiJson({ note: restore(reply.note), proposal, model, destination, redactions }));
    else if (proposal) process.stdout.write(formatProposal(proposal));
  } finally {
    printer?.finishNote();
    await log.close();
  }
}

/** Nothing here can run a command: there is no session and no gate. */
export async function runAsk(question: string, options: AskOptions): Promise<void> {
  const config = loadConfig();
  const provider = openProvider(config, options.provider);
  try {
    await answerQuestion(question, options, config, provider);
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    printToStderr(`opspilot: ${error.message} ${error.fix}`);
    process.exitCode = ['unreachable', 'stalled', 'broken'].includes(error.kind) ? 1 : 2;
  } finally {
    provider.close();
  }
}
