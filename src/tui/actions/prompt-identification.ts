import { saveShellFlag } from '../../config/edit.ts';
import { readTextBeforeCursor } from '../../session/shell-integration/prompt-detection.ts';
import type { NonShellPromptKind } from '../../session/target.ts';
import type { PickerChoice } from '../focus/list-picker.ts';
import type { ActionContext } from './action-context.ts';

/**
 * The patterns only order the choices, so that Enter does not send the shell-integration command to a database client
 * or a network device.
 */
const NON_SHELL_PROMPTS: [kind: NonShellPromptKind, label: string, pattern: RegExp][] = [
  ['sql', 'an SQL client', /^([\w.-]+=[*!]?[#>]|mysql>|(MariaDB|MySQL) \[.*\]>|sqlite>|SQL>|cqlsh\S*>|\S+ :\)) $/],
  ['redis', 'redis-cli', /^(\S+:\d+|(redis|valkey) \S+?)(\[\d+\])?> $/],
  ['network', 'a switch or router', /^([\w.-]+[#>]|[\w.-]+\(conf[\w-]*\)# ?|RP\/\S+#|<[\w.-]+>)$/],
];

export function identifyPrompt(ui: ActionContext): void {
  const { promptIdentifier, gate } = ui.tabController;
  const { shellTracker, emulator } = ui.app.session;
  const blockingReason =
    shellTracker.state === 'prompt' ? 'This prompt is identified already.' : promptIdentifier.blockingReason;
  if (blockingReason) return ui.app.showMessage(blockingReason, 'warn');
  const { connection } = ui.app.workspace.activeTab;
  const isSavedConnection = Object.hasOwn(ui.services.configStore.config?.connections ?? {}, connection.connection);
  const canSaveShellFlag = isSavedConnection && !connection.startsInShell && !shellTracker.outermostTarget;
  const identifyAs = async (kind: 'shell' | NonShellPromptKind) => {
    await promptIdentifier.identifyPrompt(kind);
    if (gate.currentProposal && !gate.currentProposal.target) gate.replaceProposal();
  };
  const identifyAndSaveShell = async () => {
    await identifyAs('shell');
    await saveShellFlag(connection.connection);
  };
  const listNonShellChoices = (matchesPrompt: boolean) =>
    NON_SHELL_PROMPTS.filter(([, , pattern]) => pattern.test(readTextBeforeCursor(emulator)) === matchesPrompt).map(
      ([kind, label]): PickerChoice => ({ label, detail: 'types nothing', choose: () => identifyAs(kind) }),
    );
  ui.passwordGuard.dismissPrompt();
  ui.openPicker('This prompt is', [
    ...listNonShellChoices(true),
    { label: 'a shell', detail: 'types one line into it', choose: () => identifyAs('shell') },
    ...(canSaveShellFlag
      ? [{ label: `a shell, whenever ${connection.label} connects`, choose: identifyAndSaveShell }]
      : []),
    ...listNonShellChoices(false),
  ]);
}
