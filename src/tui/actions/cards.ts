import type { KeyPress } from '../../gate/approval/key-press.ts';
import { MIN_REASON_LENGTH } from '../../gate/approval-gate.ts';
import type { ActionContext } from './action-context.ts';
import { promptForMissingParameter } from './runbooks.ts';

export function approveProposal(ui: ActionContext, keyPress: KeyPress, withGrant: boolean): void {
  const { app, tabController } = ui;
  const { gate } = tabController;
  const { currentProposal: proposal } = gate;
  const submitReason = gate.approveProposal(keyPress, withGrant);
  if (!proposal) return void (promptForMissingParameter(ui) || app.showMessage('There is no card to approve.'));
  if (proposal.state !== 'shown' && !gate.execution)
    app.showMessage('This card cannot be run. Its last line has the keys.', 'warn');
  app.layoutPreferences.hidden = false;
  app.scroll.conversation = 0;
  if (proposal.assessment.tier !== 'high') {
    if (gate.execution) app.layoutPreferences.zoomed = false;
    return ui.setInputMode(undefined);
  }
  // The user is about to type a reason, even if `keyPress` was rejected. That text must never reach the shell.
  const isApprovable = () =>
    submitReason !== undefined && gate.currentProposal === proposal && proposal.state === 'shown';
  ui.openTextInput({
    title: () =>
      isApprovable()
        ? `Why run it? ${MIN_REASON_LENGTH} characters or more.`
        : 'Not approved. What you type is discarded.',
    submitLabel: submitReason ? 'run' : 'close',
    isModal: true,
    onSubmit(reason) {
      const validationError = submitReason?.(reason);
      if (gate.execution) app.layoutPreferences.zoomed = false;
      return validationError;
    },
  });
}

export function dismissWithComment(ui: ActionContext): void {
  const { gate } = ui.tabController;
  const { currentProposal: proposal } = gate;
  if (!proposal) return ui.app.showMessage('There is no card to dismiss.');
  ui.openTextInput({
    title: 'Why not?',
    submitLabel: 'dismiss',
    onSubmit: (comment) =>
      void (gate.currentProposal === proposal && gate.dismissProposal(comment.trim() || undefined)),
  });
}

export function editProposal(ui: ActionContext): void {
  const { gate } = ui.tabController;
  const { currentProposal: proposal } = gate;
  if (!proposal || !gate.isProposalPending) return ui.app.showMessage('There is no card to modify.');
  if (!gate.isProposalEditable)
    return ui.app.showMessage('A request for a file cannot be modified. Approve or dismiss it.');
  ui.openTextInput({
    title: 'Modify',
    submitLabel: 'check it',
    initialText: proposal.command,
    onSubmit(command) {
      if (!command.trim()) return 'The command is empty.';
      if (gate.currentProposal !== proposal || !gate.isProposalPending) return 'That card has gone.';
      return void gate.replaceProposal(command.trim());
    },
  });
}
