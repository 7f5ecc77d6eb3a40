import type { ActionContext } from './action-context.ts';

export async function toggleMcpServer({ services, tabController: { transcript } }: ActionContext): Promise<void> {
  const { mcpServer } = services;
  await mcpServer.setEnabled(!mcpServer.isEnabled);
  transcript.addNotice(
    mcpServer.isEnabled
      ? 'Outside assistants are on. They see redacted text from sessions that have AI on, and can only propose. To set one up: opspilot mcp config CLIENT'
      : 'Outside assistants are off.',
  );
}
