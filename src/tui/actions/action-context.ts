import type { AppServices } from '../../workspace/app-services.ts';
import type { TabController } from '../../workspace/tab-controller.ts';
import type { InputMode } from '../focus/input-mode.ts';
import type { PickerChoice } from '../focus/list-picker.ts';
import type { PasswordGuard } from '../focus/password-guard.ts';
import type { TextInputOptions } from '../focus/text-input.ts';
import type { ViewerOptions } from '../focus/text-viewer.ts';
import type { KeyAction } from '../input/keymap.ts';
import type { ViewSnapshot } from '../pane/snapshot.ts';
import type { TerminalApp } from '../terminal-app.ts';

/** The state and operations that an action handler may use. Implemented by `UiController`. */
export interface ActionContext {
  readonly app: TerminalApp;
  readonly services: AppServices;
  /** The controller of the active tab. */
  readonly tabController: TabController;
  readonly passwordGuard: Pick<PasswordGuard, 'dismissPrompt'>;
  readonly questions: { history: string[]; draft: string };
  readonly snapshot: ViewSnapshot | undefined;
  runAction(action: () => unknown): void;
  dispatchAction(action: KeyAction): void;
  selectTab(index: number): void;
  setInputMode(inputMode: InputMode | undefined): void;
  openTextInput(options: TextInputOptions): void;
  openPicker(title: string, choices: readonly PickerChoice[]): void;
  openViewer(options: ViewerOptions): void;
}
