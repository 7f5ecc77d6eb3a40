import { getErrorMessage } from '../../config/error.ts';
import type { ActionContext } from './action-context.ts';
import { getAiOffMessage } from './agent.ts';

/** A path that is dragged onto a terminal arrives quoted, or with its spaces escaped. */
function unquotePath(typedPath: string): string {
  const text = typedPath.trim();
  return /^(['"])(.*)\1$/.exec(text)?.[2] ?? text.replace(/\\([ ()&'])/g, '$1');
}

export function openAttachmentInput(ui: ActionContext): void {
  const { app, services } = ui;
  const { activeTab } = app.workspace;
  const attachPath = async (path: string) => {
    const { attachFile } = await import('../../workspace/attachments.ts');
    await services.reloadConfig();
    await attachFile(activeTab, services.config, path);
  };
  // The text input opens even with AI off, or the path would be typed into the shell.
  ui.openTextInput({
    title: () => getAiOffMessage(ui) ?? 'Attach a file',
    submitLabel: 'attach',
    onSubmit(text) {
      const path = unquotePath(text);
      if (!path) return undefined;
      if (getAiOffMessage(ui)) return 'Nothing was attached.';
      ui.runAction(() =>
        attachPath(path).catch((error) =>
          Promise.reject(new Error(`${path} is not attached. ${getErrorMessage(error)}`)),
        ),
      );
      return undefined;
    },
  });
}
