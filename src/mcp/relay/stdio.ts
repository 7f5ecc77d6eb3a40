import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { InstanceRouter } from './instance-router.ts';
import { createMcpServer, type RelayClient, type RelayDependencies } from './server.ts';

/** Needs no token, because whoever starts this process already has the user's privileges. Ends when stdin closes. */
export function startStdioRelay(readOnly: boolean, dependencies: RelayDependencies): void {
  let router: InstanceRouter | undefined;
  const relayClient: RelayClient = {
    readOnly,
    isAuthorized: () => true,
    getRouter(name) {
      router ??= new InstanceRouter({ name, readOnly });
      return router;
    },
  };
  serveStdio(() => createMcpServer(relayClient, dependencies));
  for (const event of ['end', 'close']) process.stdin.on(event, () => router?.detachClient());
}
