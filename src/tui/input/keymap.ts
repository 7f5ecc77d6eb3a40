import { formatKeyLabel, parseKey } from './key-names.ts';

/**
 * Every action, with its default key after the leader and its help text. The names are those of `keys:` in the
 * settings.
 */
export const ACTIONS = {
  ask: ['a', 'Ask a question'],
  explain: ['e', 'Explain the last command'],
  attach: ['f', 'Attach a file to the next question'],
  approve: ['y', 'Run the proposed command'],
  grant: ['Y', 'Run it, and the read-only steps that follow'],
  dismiss: ['n', 'Dismiss the card'],
  dismissWithWord: ['N', 'Dismiss the card, and say why'],
  modify: ['m', 'Modify the proposed command'],
  stop: ['s', 'Stop the investigation and its command'],
  retry: ['r', 'Check a stale card again, continue, or reconnect'],
  share: ['o', 'Send the output so far, or preview what is held'],
  runbook: ['b', 'Run a runbook, or jump to one of its steps'],
  toggleAi: ['t', 'Turn AI on or off'],
  assistants: ['', 'Turn outside assistants (MCP) on or off'],
  identify: ['i', 'Identify this prompt'],
  viewSent: ['v', 'View what was sent'],
  model: ['M', 'Choose the model for this tab'],
  report: ['R', 'Make an incident report'],
  scrollback: ['[', 'Scroll back, search and copy'],
  copyPane: [']', 'Copy from the AI pane'],
  copyOutput: ['w', "Copy the last command's output"],
  copyCommand: ['W', 'Copy the proposed command'],
  save: ['S', 'Save or print the terminal output'],
  scrollUp: ['up', 'Scroll the card or the AI pane up'],
  scrollDown: ['down', 'Scroll the card or the AI pane down'],
  pageUp: ['pageup', 'Scroll the conversation a page up'],
  pageDown: ['pagedown', 'Scroll the conversation a page down'],
  zoom: ['z', 'Zoom the AI pane'],
  hide: ['h', 'Hide or show the AI pane'],
  grow: ['left', 'Make the AI pane larger'],
  shrink: ['right', 'Make the AI pane smaller'],
  newTab: ['c', 'Open a tab'],
  connect: ['C', 'Open a connection in a tab'],
  nextTab: ['tab', 'Go to the next tab; 1 to 9 go to that one'],
  closeTab: ['x', 'Close this tab'],
  mouse: ['', "Turn the mouse off or on, for the terminal's own selection"],
  redraw: ['ctrl-l', 'Draw the screen again'],
  suspend: ['ctrl-z', 'Suspend opspilot'],
  actions: [':', 'Search all actions'],
  help: ['?', 'Help'],
} as const satisfies Record<string, readonly [key: string, title: string]>;

export type KeyAction = keyof typeof ACTIONS;

export const ACTION_NAMES = Object.keys(ACTIONS) as KeyAction[];

/** The shell needs these keys, or they send the same byte as another key (Backspace, Tab, Enter, Esc). */
const FORBIDDEN_LEADER_PATTERN = /^ctrl-[cdhijm[]$/;

export class KeyBindings {
  readonly leader: string;
  readonly #actionsByKey = new Map<string, KeyAction>();

  /** Throws if the settings name a key or an action that does not exist. */
  constructor(leader = 'ctrl-g', keys: Record<string, string> = {}) {
    this.leader = parseKey(leader) ?? '';
    if (!/^(ctrl-(.|space)|alt-.|f\d+)$/.test(this.leader) || FORBIDDEN_LEADER_PATTERN.test(this.leader)) {
      throw new Error(`leader: "${leader}" cannot be the leader. Use a key such as ctrl-g, alt-a or f12.`);
    }
    const customKeys = new Map<KeyAction, string>();
    for (const [actionName, keySpec] of Object.entries(keys)) {
      const action = ACTION_NAMES.find((name) => name.toLowerCase() === actionName.toLowerCase().replace(/[-_]/g, ''));
      if (!action) throw new Error(`keys: no action is named "${actionName}". The help lists their names.`);
      const key = parseKey(keySpec);
      if (!key || key === this.leader) throw new Error(`keys: "${keySpec}" cannot be the key for ${action}.`);
      const conflictingAction = [...customKeys].find(([, boundKey]) => boundKey === key)?.[0];
      if (conflictingAction) throw new Error(`keys: "${keySpec}" is given to both ${conflictingAction} and ${action}.`);
      customKeys.set(action, key);
    }
    for (const action of ACTION_NAMES)
      if (!customKeys.has(action) && ACTIONS[action][0]) this.#actionsByKey.set(ACTIONS[action][0], action);
    for (const [action, key] of customKeys) this.#actionsByKey.set(key, action);
  }

  getAction(key: string): KeyAction | undefined {
    return this.#actionsByKey.get(key);
  }

  /** Returns the label of the key for `action` without the leader, or an empty string if it is unbound. */
  getShortLabel(action: KeyAction): string {
    const key = [...this.#actionsByKey].find(([, boundAction]) => boundAction === action)?.[0];
    return key ? formatKeyLabel(key) : '';
  }

  /** Returns the full label, such as `^G y`. */
  getLabel(action: KeyAction): string {
    const key = this.getShortLabel(action);
    return `${formatKeyLabel(this.leader)} ${key || `${this.getShortLabel('actions')} ${action}`}`;
  }
}
