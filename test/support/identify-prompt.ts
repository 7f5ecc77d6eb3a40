import { waitUntil } from './terminal.ts';

/** Identifies the prompt as the user would. `choice` filters the menu, whose first entry is a shell. */
export async function identifyPrompt(t, choice = '') {
  await t.waitForText('prompt unidentified', 'bar');
  const count = () => t.readAuditLog().filter(({ event }) => event === 'identified').length;
  const before = count();
  await t.pressLeaderKey('i');
  await t.waitForText('This prompt is', 'pane');
  t.type(`${choice}\r`);
  await waitUntil(
    () => count() > before,
    () => `the prompt to be identified, on:\n${t.screen}`,
  );
  await t.waitForTextGone('prompt unidentified', 'bar');
}
