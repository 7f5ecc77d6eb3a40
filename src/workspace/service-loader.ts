import { setImmediate } from 'node:timers/promises';
import type { AppServices } from './app-services.ts';
import type { StartOptions } from './shared-services.ts';
import type { TabList } from './tab-list.ts';

/** The large modules. Each loads in its own event loop turn, so that keys are echoed in between. */
const MODULE_LOADERS = [
  () => import('node:crypto'),
  () => import('yaml'),
  () => import('../config/schema.ts'),
  () => import('../config/config.ts'),
  () => import('../redact/redactor.ts'),
  async () => (await import('../tiers/assess.ts')).warmUpAnalyzer(),
  () => import('../audit/log.ts'),
  () => import('../providers/open-provider.ts'),
];

export async function startServices(options: StartOptions, tabList: TabList): Promise<AppServices> {
  for (const load of MODULE_LOADERS) {
    await load();
    await setImmediate();
  }
  const { AppServices } = await import('./app-services.ts');
  await setImmediate();
  return new AppServices(options, tabList);
}
