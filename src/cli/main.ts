import { CommanderError } from 'commander';
import { getErrorMessage } from '../config/error.ts';
import { program } from './program.ts';

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

// A failed check sets process.exitCode to 1. Anything thrown is bad usage or configuration.
program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
    return;
  }
  process.stderr.write(`opspilot: ${getErrorMessage(error)}\n`);
  process.exitCode = 2;
});
