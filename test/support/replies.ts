/** A model's words. */
export const readOnlyReply = (command, risk = 'read-only', note = 'Looking.') => ({ note, command, risk });

export const changeReply = (command, fields) => ({ ...readOnlyReply(command), ...fields });

export const finalReply = (note = 'All done.') => ({ note, command: '', risk: 'read-only' });

/** A reply that the model gives only once `release` is called with it. */
export function deferredReply() {
  let release;
  const words = new Promise((resolve) => {
    release = resolve;
  });
  return Object.assign(() => words, { release });
}
