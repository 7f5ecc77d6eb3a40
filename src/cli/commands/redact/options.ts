export interface RedactCommandOptions {
  profile?: string;
  connection?: string;
  command?: string;
  local?: boolean;
  stats?: boolean;
  check?: boolean;
  json?: boolean;
}
