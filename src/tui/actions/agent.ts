import { ProviderError } from '../../providers/provider.ts';
import { describeModelLocation } from '../../workspace/request-history.ts';
import type { PickerChoice } from '../focus/list-picker.ts';
import type { ActionContext } from './action-context.ts';
import { chooseRunbook } from './runbooks.ts';

const MAX_QUESTION_HISTORY_ENTRIES = 100;
/** At least the size of a multiplexer's screen, and of the output in one request. */
const MAX_PREVIEW_CHARACTERS = 16_000;

const formatSizePrefix = (bytes: number | undefined) => (bytes ? `${(bytes / 1e9).toFixed(1)} GB, ` : '');

export async function chooseModel(ui: ActionContext): Promise<void> {
  const { modelSelector } = ui.tabController;
  const modelOptions = await modelSelector.listModelOptions();
  const choices = modelOptions.map(
    ({ provider, name, destination, bytes }): PickerChoice => ({
      label: provider === modelSelector.provider ? name : `${provider}: ${name || 'list its models'}`,
      detail: `${formatSizePrefix(destination.local ? bytes : undefined)}${describeModelLocation(destination)}`,
      async choose() {
        await modelSelector.selectModel(provider, name || undefined);
        if (!name) await chooseModel(ui);
      },
    }),
  );
  const { name, size } = modelSelector.suggestedModel;
  if (modelSelector.canPull && !modelOptions.some((option) => option.name === name)) {
    choices.push({ label: `Download ${name}`, detail: size, choose: () => modelSelector.pullModel(name) });
  }
  ui.openPicker(modelOptions.length > 0 ? 'Choose a model' : 'No model is installed', choices);
}

export async function toggleAi(ui: ActionContext): Promise<void> {
  const { tabController } = ui;
  const shouldEnable = !tabController.context.policy.ai;
  const initialKeyPressCount = ui.app.keyRouter.keyPressCount;
  await tabController.setAiEnabled(shouldEnable);
  // Open the picker only if no key was pressed during the wait, or it would capture keys meant for the shell.
  const { model, lastError } = tabController.modelSelector;
  if (shouldEnable && !model && !lastError && ui.app.keyRouter.keyPressCount === initialKeyPressCount)
    await chooseModel(ui);
}

export const getAiOffMessage = ({ app, tabController }: ActionContext): string | undefined =>
  tabController.context.policy.ai ? undefined : `AI is off. ${app.keymap.getLabel('toggleAi')} turns it on.`;

function sendQuestion({ app, tabController }: ActionContext, question?: string): void {
  app.layoutPreferences.hidden = false;
  app.scroll.conversation = 0;
  tabController.askQuestion(question);
}

/** Whether no model can respond. False if AI only needs to be turned on or a model selected. */
async function isModelUnavailable({
  tabController: { modelSelector, context, agent },
}: ActionContext): Promise<boolean> {
  const { ai, aiLocked } = context.policy;
  if (aiLocked) return true;
  if (!modelSelector.model || modelSelector.lastError || agent.state.type === 'paused')
    await modelSelector.refreshModelInfo(ai);
  if (modelSelector.lastError instanceof ProviderError)
    return ['unreachable', 'missing-model'].includes(modelSelector.lastError.kind);
  return !modelSelector.model && !(ai && modelSelector.installedModels?.length);
}

export async function explainLastCommand(ui: ActionContext): Promise<void> {
  const { tabController } = ui;
  const { modelSelector } = tabController;
  const isUnavailable = await isModelUnavailable(ui);
  if (tabController !== ui.tabController) return;
  if (isUnavailable && modelSelector.model && modelSelector.lastError)
    tabController.transcript.addError(modelSelector.lastError);
  if (isUnavailable) return chooseRunbook(ui, true);
  const aiOffMessage = getAiOffMessage(ui);
  if (aiOffMessage) return ui.app.showMessage(aiOffMessage, 'warn');
  if (!modelSelector.model && modelSelector.installedModels) return chooseModel(ui);
  ui.setInputMode(undefined);
  sendQuestion(ui);
}

export function openQuestionInput(ui: ActionContext): void {
  const { app, tabController, questions } = ui;
  if (app.session.shellTracker.detectPasswordPrompt()?.isCertain) {
    return app.showMessage('The shell is asking for a password. Answer it first.', 'warn');
  }
  // The text input opens even with AI off, or the question would be typed into the shell.
  ui.openTextInput({
    title: () => getAiOffMessage(ui) ?? 'Ask',
    submitLabel: 'send',
    initialText: questions.draft,
    history: questions.history,
    onSubmit(text) {
      const question = text.trim();
      if (question && getAiOffMessage(ui)) return 'Nothing was sent.';
      questions.draft = '';
      if (!question) return undefined;
      questions.history = [...questions.history.filter((entry) => entry !== question), question].slice(
        -MAX_QUESTION_HISTORY_ENTRIES,
      );
      return void sendQuestion(ui, question);
    },
    onCancel(text) {
      questions.draft = text;
    },
  });
  if (!getAiOffMessage(ui)) void tabController.agent.warmUpModel();
}

/** Sends a running command's partial output, or previews quarantined output so that the user can share it. */
export async function shareOutput(ui: ActionContext): Promise<void> {
  const { gate, agent, context, modelSelector } = ui.tabController;
  if (gate.execution) return gate.execution.finishWithPartialOutput();
  if (agent.state.type !== 'held') return ui.app.showMessage('Nothing is waiting to be sent.');
  const { output: outputHandle } = agent.state;
  const preview = await context.textStore.previewOutput(
    outputHandle,
    modelSelector.metadata?.destination ?? { local: false },
    MAX_PREVIEW_CHARACTERS,
  );
  const shareAndResume = () => {
    context.shareOutput(outputHandle);
    agent.resume();
  };
  ui.openViewer({
    title: 'Send this?',
    sections: [
      { heading: preview?.title ?? '', text: preview?.text ?? 'The profile does not let this go to the chosen model.' },
    ],
    actions: [['enter', ['Enter', 'send'], shareAndResume]],
  });
}

export function showRequestHistory(ui: ActionContext): void {
  const sections = ui.tabController.requestHistory.formatSections();
  const emptySections = [{ heading: '', text: 'Nothing has been sent from this tab.' }];
  ui.openViewer({
    title: 'What was sent',
    sections: sections.length > 0 ? sections : emptySections,
    startsAtEnd: true,
  });
}
