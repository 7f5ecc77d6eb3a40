/** No setting, flag, provider or prompt changes these. docs/security.md says what holds each. */
export const SECURITY_INVARIANTS = [
  'One way in: only your key press runs a proposed command.',
  'An approval is exact: one command, one target, used once.',
  'Commands are written only at an empty prompt.',
  'One way out: models and the audit log get only redacted text.',
  'Risk only rises: no model or profile can lower a tier.',
  'AI is off until you turn it on, for each connection.',
  'Local by default: no telemetry, and no terminal text on disk.',
] as const;
