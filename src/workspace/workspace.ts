import type { AppServices } from './app-services.ts';
import type { StartOptions } from './shared-services.ts';
import { TabList } from './tab-list.ts';

/** The application without a screen. */
export class Workspace extends TabList {
  /** Settings, models and the audit log. The shell works without them. */
  services: AppServices | undefined;

  /** `placeholder` says that the first tab is only there until the user has picked a connection. */
  async loadServices(options: StartOptions, placeholder: boolean): Promise<AppServices> {
    const { startServices } = await import('./service-loader.ts');
    const services = await startServices(options, this);
    this.services = services;
    if (placeholder) services.createTabController(this.activeTab);
    else services.applyAiOption(this.activeTab);
    this.emit('change');
    return services;
  }
}
