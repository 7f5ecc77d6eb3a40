export interface AskOptions {
  model?: string;
  provider?: string;
  profile?: string;
  connection?: string;
  prompt?: boolean;
  terminalPid?: number;
  json?: boolean;
}
