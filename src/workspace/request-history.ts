import type { ModelRequestRecord } from '../agent/model-request.ts';
import type { ModelDestination } from '../providers/provider.ts';

const MAX_REQUESTS = 30;

export const describeModelLocation = ({ local, host }: ModelDestination) =>
  local ? 'on this machine' : `sends to ${host}`;

/** The requests that a tab has made, as the provider was given them. It lives only in memory. */
export class RequestHistory {
  readonly #requests: (ModelRequestRecord & { at: Date; number: number })[] = [];

  get latestRequest(): ModelRequestRecord | undefined {
    return this.#requests.at(-1);
  }

  addRequest(sent: ModelRequestRecord): void {
    this.#requests.push({ ...sent, at: new Date(), number: (this.#requests.at(-1)?.number ?? 0) + 1 });
    this.#requests.splice(0, this.#requests.length - MAX_REQUESTS);
  }

  /** Oldest first. Messages that a request repeats from the one before are counted, not shown again. */
  formatSections(): { heading: string; text: string }[] {
    return this.#requests.flatMap(({ resolvedModel, request, at, number, isWarmUp }, index) => {
      const before = this.#requests[index - 1]?.request.messages ?? [];
      const differs = request.messages.findIndex(({ content }, scope) => content !== before[scope]?.content);
      const same = differs < 0 ? request.messages.length : differs;
      const heading = `Request ${number} · ${at.toTimeString().slice(0, 8)} · ${resolvedModel.model} · ${describeModelLocation(resolvedModel.destination)}${isWarmUp ? ' · read ahead' : ''}`;
      const repeated =
        same > 0 ? `(first, the same ${same === 1 ? 'message' : `${same} messages`} as request ${number - 1})` : '';
      return [
        { heading, text: repeated },
        ...request.messages.slice(same).map(({ role, content }) => ({ heading: `  ${role}`, text: content })),
      ];
    });
  }
}
