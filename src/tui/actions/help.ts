import { SECURITY_INVARIANTS } from '../../gate/security-invariants.ts';
import { ACTION_NAMES, ACTIONS } from '../input/keymap.ts';
import type { ActionContext } from './action-context.ts';

const SCROLLBACK_KEYS = [
  'arrows, h j k l, w b, 0 $, g G, PgUp PgDn   move',
  '/ ? n N   search          [ ]   previous and next command',
  'v V       select          y     copy          q   leave',
  'The wheel scrolls. Dragging, or a double or triple click, copies.',
];

export function showHelp(ui: ActionContext): void {
  const { keymap } = ui.app;
  const keyLines = ACTION_NAMES.map((action) => {
    const keyLabel = keymap.getShortLabel(action) && keymap.getLabel(action);
    return `${keyLabel.padEnd(10)}${ACTIONS[action][1]} (${action})`;
  });
  ui.openViewer({
    title: 'Help',
    sections: [
      {
        heading: 'Keys',
        text: `Everything goes to the shell but the leader. Press it twice to send it on.\n${keyLines.join('\n')}\n`,
      },
      { heading: 'In the scrollback', text: `${SCROLLBACK_KEYS.join('\n')}\n` },
      {
        heading: 'Always enforced',
        text: SECURITY_INVARIANTS.map((rule, index) => `${index + 1}. ${rule}`).join('\n'),
      },
    ],
  });
}

export function openActionPicker(ui: ActionContext): void {
  const { keymap } = ui.app;
  const choices = ACTION_NAMES.filter((action) => action !== 'actions').map((action) => ({
    label: ACTIONS[action][1],
    detail: keymap.getShortLabel(action) && keymap.getLabel(action),
    choose: () => ui.dispatchAction(action),
  }));
  ui.openPicker('Actions', choices);
}
