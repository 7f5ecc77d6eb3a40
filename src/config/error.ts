import { escapeNonPrintable } from '../shell/non-printable.ts';

export interface ConfigPosition {
  file: string;
  line?: number;
}

export const formatPosition = ({ file, line }: ConfigPosition): string => (line ? `${file}:${line}` : file);

export class ConfigError extends Error {
  override readonly name = 'ConfigError';

  constructor(
    position: ConfigPosition | undefined,
    readonly detail: string,
  ) {
    super(escapeNonPrintable(position ? `${formatPosition(position)}: ${detail}` : detail));
  }
}

export const getErrorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const getErrorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;
