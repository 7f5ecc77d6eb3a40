import type { ResolvedPolicy } from '../config/policy-resolution.ts';
import type { PolicyScope } from '../config/policy-scope.ts';
import type { UnresolvedDestination } from '../destinations/destinations.ts';
import { hasStricterData, isMoreRestrictive, isSamePolicy, type PolicyResolver } from './destination-policy.ts';
import type { PolicyLabel, Target } from './handles.ts';
import type { RouteTracker } from './route-tracker.ts';

/** Tracks the policy scope of a session's current prompt. */
export class PolicyScopeTracker {
  /** The policy label for text that is printed now. */
  currentLabel: PolicyLabel;
  readonly #policies: PolicyResolver;
  readonly #routes: RouteTracker;
  /** The connection that the session was opened with. */
  readonly #connectionScope: PolicyScope;

  constructor(connection: PolicyScope, policies: PolicyResolver, routes: RouteTracker) {
    this.#policies = policies;
    this.#routes = routes;
    this.#connectionScope = connection;
    this.currentLabel = this.initialLabel;
  }

  /** Where the session began. */
  get initialLabel(): PolicyLabel {
    const { names, contexts } = this.#routes.getRoute(undefined);
    return this.#createLabel({
      ...this.#connectionScope,
      otherNames: names,
      otherContexts: [...(this.#connectionScope.otherContexts ?? []), ...contexts],
    });
  }

  #createLabel(scope: PolicyScope): PolicyLabel {
    return { scope, policy: this.#policies.resolvePolicy(scope) };
  }

  /** Returns the policy label of `target`, or of the last known scope if `target` is undefined. */
  getPolicyLabel(target: Target | undefined): PolicyLabel {
    const policyLabel = this.#createLabel(target ? this.#resolveTargetScope(target) : this.currentLabel.scope);
    return this.currentLabel.policy === policyLabel.policy ? this.currentLabel : policyLabel;
  }

  #resolveTargetScope(target: Target): PolicyScope {
    const { names, intermediateNames, contexts } = this.#routes.getRoute(target);
    // An SQL or switch prompt names no host, so the shell that led to it counts too.
    const host = target.host || target.parentHosts?.[0];
    const scope = {
      ...this.#connectionScope,
      host,
      otherNames: names,
      context: target.context,
      otherContexts: [...(this.#connectionScope.otherContexts ?? []), ...contexts],
    };
    const outerName = this.#findStricterParentHost(scope, [...(target.parentHosts ?? []), ...intermediateNames]);
    return outerName === undefined ? scope : { ...scope, otherNames: [...names, outerName] };
  }

  /** A host that is not saved may be a container on one that led to it, so that one's stricter rules stay. */
  #findStricterParentHost({ host, otherNames }: PolicyScope, outerNames: readonly string[]): string | undefined {
    const getPolicy = (name: string) => this.#policies.resolvePolicy({ ...this.#connectionScope, host: name });
    const own = this.#policies.resolvePolicy({ ...this.#connectionScope, host, otherNames });
    const baseline = this.#policies.resolvePolicy(this.#connectionScope);
    if (own.connection !== baseline.connection) return undefined;
    const isKeptOff = (outer: ResolvedPolicy) => !outer.ai && (outer.aiChosen || outer.aiLocked);
    const isStricter = (outer: ResolvedPolicy) =>
      isSamePolicy(own, baseline) && own.ai === outer.ai && hasStricterData(outer, own);
    return (
      outerNames.find((name) => isKeptOff(getPolicy(name))) ?? outerNames.find((name) => isStricter(getPolicy(name)))
    );
  }

  /** Returns why the machine of `target` may have a stricter policy than its known names give it. */
  findUnresolvedRoute(target: Target | undefined): UnresolvedDestination | undefined {
    const { unresolved } = this.#routes.getRoute(target);
    if (unresolved === undefined) return undefined;
    // A host whose own name is configured has been recognized.
    const ownPolicy = this.#policies.resolvePolicy({ ...this.#connectionScope, host: target?.host || undefined });
    return isSamePolicy(ownPolicy, this.#policies.resolvePolicy(this.#connectionScope)) ? unresolved : undefined;
  }

  /**
   * Whether an unidentified prompt could be in a stricter scope than `target`: another host, or the session's first.
   */
  hasStricterScope(target: Target | undefined): boolean {
    const { policy } = this.getPolicyLabel(target);
    const { hidesText, safety } = this.#policies.findStricterRules(policy, 'any');
    return hidesText || safety.length > 0 || isMoreRestrictive(this.initialLabel.policy, policy);
  }
}
