const { renameSync, rmSync, writeFileSync } = require('node:fs');

/** Replaces `file` atomically, so that another opspilot process never reads partial content. */
exports.replaceFile = (file, content, mode) => {
  const tempPath = `${file}.${process.pid}`;
  try {
    writeFileSync(tempPath, content, { mode });
    renameSync(tempPath, file);
  } finally {
    rmSync(tempPath, { force: true });
  }
};
