import { getAppDirectories, resolveConfigPath } from '../../config/directories.ts';
import { isSecretParameterName } from '../../redact/secret-names.ts';
import { rankRunbooks } from '../../runbooks/match.ts';
import type { Runbook } from '../../runbooks/runbook.ts';
import type { RunbookRunner } from '../../runbooks/runner.ts';
import type { InputMode } from '../focus/input-mode.ts';
import type { PickerChoice } from '../focus/list-picker.ts';
import type { ActionContext } from './action-context.ts';

/** Imported on demand, because the loader depends on the Markdown lexer. */
const importRunbookLoader = () => import('../../runbooks/loader.ts');

const parameterInputs = new WeakSet<InputMode>();

/** A parameter input that outlived its step would capture keys meant for the shell. */
function closeParameterInput(ui: ActionContext): void {
  const { inputMode } = ui.app;
  if (inputMode && parameterInputs.has(inputMode)) ui.setInputMode(undefined);
}

function openParameterInput(ui: ActionContext, name: string): void {
  const { runbookController } = ui.tabController;
  const isMasked = isSecretParameterName(name);
  ui.openTextInput({
    title: `Value for <${name}>`,
    submitLabel: 'use it',
    isMasked,
    initialText: isMasked
      ? undefined
      : (runbookController.activeRunner?.parameterValues.get(name) ?? runbookController.suggestedValues.get(name)),
    onSubmit(value) {
      const validationError = runbookController.setParameter(name, value.trim());
      if (!validationError) promptForMissingParameter(ui);
      return validationError;
    },
  });
  parameterInputs.add(ui.app.inputMode as InputMode);
}

/**
 * Opens a text input if the current step needs a parameter value. Call it only in response to a key press, or the input
 * would capture keys meant for the shell.
 */
export function promptForMissingParameter(ui: ActionContext): boolean {
  const runnerState = ui.tabController.runbookController.activeRunner?.state;
  if (runnerState?.type === 'blank') openParameterInput(ui, runnerState.name);
  return runnerState?.type === 'blank';
}

export function startRunbook(ui: ActionContext, ...args: [Runbook, Map<string, string>?, string?]): void {
  ui.setInputMode(undefined);
  ui.app.layoutPreferences.hidden = false;
  ui.app.scroll.conversation = 0;
  ui.tabController.runbookController.startRunbook(...args);
}

/** Handles the dismiss key: dismisses the proposal, or skips a runbook step that has no proposal yet. */
export function dismissOrSkip(ui: ActionContext): void {
  const { gate, runbookController } = ui.tabController;
  const stateType = runbookController.activeRunner?.state.type;
  if (gate.currentProposal || (stateType !== 'blank' && stateType !== 'waiting')) return gate.dismissProposal();
  closeParameterInput(ui);
  runbookController.activeRunner?.advanceStep();
}

export function stopActivity(ui: ActionContext): void {
  closeParameterInput(ui);
  ui.tabController.stop();
}

function openRunbookFileInput(ui: ActionContext): void {
  const openFile = async (path: string) => {
    startRunbook(ui, (await importRunbookLoader()).readRunbook(resolveConfigPath(process.cwd(), path)));
    promptForMissingParameter(ui);
  };
  ui.openTextInput({
    title: 'A Markdown file on this machine',
    submitLabel: 'open',
    onSubmit: (path) => void (path.trim() && ui.runAction(() => openFile(path.trim()))),
  });
}

/**
 * Lists the runbooks, with those that match the last output first. With `isModelFallback`, starts an unambiguous match
 * without showing the list.
 */
export async function chooseRunbook(ui: ActionContext, isModelFallback = false): Promise<void> {
  const { app, tabController, services } = ui;
  const { lastOutput } = tabController.runbookController;
  const initialKeyPressCount = app.keyRouter.keyPressCount;
  const { runbooks, problems } = await (await importRunbookLoader()).loadRunbooks(
    services.configStore.config ?? { directory: getAppDirectories().config },
  );
  if (tabController !== ui.tabController) return;
  for (const problem of problems.slice(0, 3)) tabController.transcript.addError(new Error(problem));
  const { matches, sure: unambiguousMatch } = rankRunbooks(runbooks, lastOutput);
  const startMatch = ({ runbook, suggestedValues, matchedText }: (typeof matches)[number]) =>
    startRunbook(ui, runbook, suggestedValues, matchedText && `This runbook matches "${matchedText}".`);
  if (isModelFallback && unambiguousMatch) {
    startMatch(unambiguousMatch);
    if (app.keyRouter.keyPressCount === initialKeyPressCount) promptForMissingParameter(ui);
    return;
  }
  const choices = matches.map(
    (match): PickerChoice => ({
      label: match.runbook.title,
      detail: [match.matchedText && 'matches', match.source !== 'shipped' && match.source].filter(Boolean).join(', '),
      choose() {
        startMatch(match);
        promptForMissingParameter(ui);
      },
    }),
  );
  const title = isModelFallback ? 'No model is involved. Choose a runbook' : 'Run a runbook';
  ui.openPicker(title, [...choices, { label: 'Open a file…', choose: () => openRunbookFileInput(ui) }]);
}

function openStepPicker(ui: ActionContext, runner: RunbookRunner): void {
  const stepChoices = runner.runbook.steps.map(
    ({ heading, command }, index): PickerChoice => ({
      label: `${index + 1}. ${heading}`,
      detail: `${index === runner.stepIndex ? '(now) ' : ''}${command.split('\n')[0]}`,
      choose() {
        runner.goToStep(index);
        promptForMissingParameter(ui);
      },
    }),
  );
  const parameterChoices = [...runner.parameterValues.keys()].map((name) => ({
    label: `Change <${name}>`,
    choose: () => openParameterInput(ui, name),
  }));
  ui.openPicker('Jump to', [
    ...stepChoices,
    ...parameterChoices,
    { label: 'Another runbook…', choose: () => chooseRunbook(ui) },
  ]);
}

export function openRunbookMenu(ui: ActionContext): unknown {
  const { activeRunner: runner } = ui.tabController.runbookController;
  return runner ? openStepPicker(ui, runner) : chooseRunbook(ui);
}
