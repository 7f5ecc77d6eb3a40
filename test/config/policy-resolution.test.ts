import { hostname } from 'node:os';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createPatternIndex, matchesPattern } from '../../src/config/patterns.ts';
import { resolvePolicy, resolveProfiles } from '../../src/config/policy-resolution.ts';
import { findStricterRules } from '../../src/config/stricter-rules.ts';
import { createConfigDirectory, loadTestConfig } from './fixture.ts';

function hasStricterRules(config, policy) {
  const { hidesText, safety: getSafetyProfileNames } = findStricterRules(config, policy, 'any');
  return hidesText || getSafetyProfileNames.length > 0;
}

const GROUPS = {
  prod: { hosts: ['*.prod.test'], contexts: ['*/prod'], safetyProfile: 'production', environment: 'production' },
  lab: { hosts: ['lab-*'], safetyProfile: 'lab', ai: true, environment: 'development' },
  cards: { hosts: ['pci-*'], contexts: ['pci'], ai: false },
};
const CONNECTIONS = {
  plain: { host: '10.0.0.1' },
  web: { host: '10.0.0.2', group: 'Prod', ai: true },
  own: { host: 'own.prod.test', safetyProfile: 'read-only' },
  db: { host: 'db.prod.test', ai: false },
  toy: { host: 'lab-1' },
  till: { host: 'pci-1', ai: true },
};
const createFleetConfig = (systemFiles) =>
  loadTestConfig(
    {
      'groups.yaml': { groups: GROUPS },
      'connections.yaml': { connections: CONNECTIONS },
      'ai.yaml': { ai: { local: true, 'old/old.test': false } },
    },
    systemFiles,
  );
const safety = (config, scope) => resolveProfiles(config, 'safety', scope).map(({ name }) => name);

test.each([
  [{ connection: 'plain' }, ['default'], { ai: false, aiChosen: false, environment: undefined }],
  [
    { connection: 'WEB' },
    ['production'],
    { ai: true, connection: 'web', environment: { name: 'production', colour: 'red' } },
  ],
  [{ connection: 'own' }, ['read-only'], { ai: false }],
  [{ connection: 'own', host: 'own.prod.test' }, ['read-only'], { connection: 'own' }],
  [{ connection: 'toy' }, ['lab'], { ai: true, aiChosen: true }],
  [{ connection: 'till' }, ['default'], { ai: false, aiLocked: expect.stringMatching(/group cards.*groups.yaml:\d+/) }],
  [{}, ['default'], { ai: false }],
  // Policy follows the user to an identified host.
  [{ connection: 'local', host: 'DB' }, ['production'], { ai: false, connection: 'db' }],
  [{ connection: 'local', host: 'new.prod.test' }, ['production'], { ai: true, connection: 'local' }],
  [{ connection: 'local', host: 'unheard-of' }, ['default'], { ai: true, connection: 'local' }],
  [{ connection: 'local', host: 'old' }, ['default'], { ai: false, connection: 'old/old.test' }],
  [{ connection: 'local', host: 'pci-9' }, ['default'], { ai: false }],
  [{ connection: 'local', host: '10' }, ['default'], { ai: true }],
  [{ connection: 'plain', host: 'web' }, ['production'], { ai: true, connection: 'web' }],
  // A host's self-reported name never loosens the policy of the connection that reached it.
  [{ connection: 'web', host: 'lab-7' }, ['production', 'lab'], { environment: { colour: 'red' } }],
  [{ connection: 'db', host: 'web' }, ['production'], { ai: false, connection: 'db' }],
  [{ connection: 'alias/x.prod.test' }, ['production'], { ai: false, connection: 'alias/x.prod.test' }],
  [{ connection: '10.0.0.2' }, ['production'], { ai: false, aiChosen: false }],
  [{ connection: 'local', context: 'arn:eks:cluster/prod' }, ['default', 'production'], { ai: true }],
  [{ connection: 'local', context: 'pci' }, ['default'], { ai: false }],
])('at %o', (scope, profiles, policy) => {
  const config = createFleetConfig();
  expect(safety(config, scope)).toEqual(profiles);
  expect(resolvePolicy(config, scope)).toMatchObject(policy);
});

test('the local shell can have a profile and a group of its own', () => {
  const config = loadTestConfig({ 'connections.yaml': 'connections:\n  Local:\n    safetyProfile: read-only' });
  expect(resolvePolicy(config, { connection: 'local' }).safety).toMatchObject([{ readOnly: true }]);
});

test.each([
  [
    'dataProfile: prodution',
    {},
    /connections.yaml:5: no Data Handling profile is named "prodution". Did you mean "production"/,
  ],
  ['group: absent', {}, /connections.yaml:5: no group is named "absent"/],
  [
    'safetyProfile: production',
    { 'profiles/safety/production.yaml': 'version: 1\nnoRot: true' },
    /production.yaml:2: .*"noRoot"/,
  ],
  ['safetyProfile: cut', { 'profiles/safety/cut.yaml': '' }, /cut.yaml:1: is empty/],
  ['safetyProfile: x', { 'profiles/safety/x.yaml': 'version: 1\ndeny:\n  - pattern: (' }, /x.yaml:3: deny.pattern/],
])('"%s" with a missing or invalid target disables AI for that connection only', (line, files, problem) => {
  const config = loadTestConfig({
    ...files,
    'connections.yaml': `connections:\n  a:\n    host: a\n    ai: on\n    ${line}`,
  });
  const errorPolicy = { ai: false, data: [], safety: [], problem: expect.stringMatching(problem) };
  expect(resolvePolicy(config, { connection: 'a' })).toMatchObject(errorPolicy);
  const local = resolvePolicy(config, { connection: 'local' });
  expect(local.problem).toBeUndefined();
  expect(hasStricterRules(config, local)).toBe(true);
});

test("a team's directory supplies groups and profiles, and the user's take precedence", () => {
  const shared = createConfigDirectory({
    'groups.yaml': {
      groups: { a: { safetyProfile: 'team', environment: 'dmz' }, b: { ai: false } },
      environments: { dmz: { colour: 'Cyan' } },
    },
    'profiles/safety/team.yaml': { version: 1, noRoot: true },
  });
  const config = loadTestConfig({
    'settings.yaml': { shared },
    'groups.yaml': { groups: { B: {} } },
    'connections.yaml': { connections: { x: { host: 'x', group: 'a' } } },
  });
  expect(resolvePolicy(config, { connection: 'x' })).toMatchObject({
    safety: [{ noRoot: true }],
    environment: { colour: 'cyan' },
  });
  expect(Object.keys(config.groups)).toEqual(['B', 'a']);
});

test('no user file loosens the system-wide policy', () => {
  const config = loadTestConfig(
    {
      'profiles/safety/read-only.yaml': { version: 1 },
      'profiles/data/site.yaml': { version: 1 },
      'connections.yaml': { connections: { v: { host: 'vault-1', ai: true }, w: { host: 'w', ai: true } } },
    },
    {
      'policy.yaml': { safetyProfile: 'read-only', dataProfile: 'site', aiOff: { hosts: ['vault-*', hostname()] } },
      'profiles/data/site.yaml': { version: 1, requireLocalModel: true },
    },
  );
  const systemProfiles = { safety: [{}, { readOnly: true }], data: [{}, { requireLocalModel: true }] };
  expect(resolvePolicy(config, { connection: 'w' })).toMatchObject({ ai: true, ...systemProfiles });
  for (const scope of [
    { connection: 'v' },
    { connection: 'v', host: 'w' },
    { connection: 'w', host: 'vault-2' },
    { connection: 'local' },
  ]) {
    expect(resolvePolicy(config, scope)).toMatchObject({ ai: false, aiLocked: expect.stringContaining('system-wide') });
  }
});

test('an invalid system-wide policy fails closed', () => {
  expect(() => createFleetConfig({ 'policy.yaml': 'aiOf: {}' })).toThrow('Did you mean "aiOff"');
  expect(
    resolvePolicy(createFleetConfig({ 'policy.yaml': 'safetyProfile: gone' }), { connection: 'web' }),
  ).toMatchObject({
    ai: false,
    problem: expect.stringContaining('policy.yaml:1'),
  });
});

test.each([
  ['nothing else', {}, {}, false],
  ['a connection with AI on and the same profiles', { other: { host: 'o', ai: true } }, {}, false],
  ['a connection whose AI toggle was never set', { other: { host: 'o' } }, {}, true],
  ['a group that is off', {}, { g: { ai: false } }, true],
  ['a group that redacts more', {}, { g: { dataProfile: 'production' } }, true],
  ['a group that denies more', {}, { g: { safetyProfile: 'read-only' } }, true],
  ['a looser group', {}, { g: { safetyProfile: 'lab' } }, false],
  [
    'the strictest profile already in force',
    { local: { dataProfile: 'production' }, o: { host: 'o', ai: true } },
    {},
    false,
  ],
])('hasStricterRules with %s', (_, connections, groups, expected) => {
  const config = loadTestConfig({ 'connections.yaml': { connections }, 'groups.yaml': { groups } });
  expect(hasStricterRules(config, resolvePolicy(config, { connection: 'local' }))).toBe(expected);
});

test('host patterns agree with the same pattern as a regular expression', () => {
  const stringArbitrary = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  const property = fc.property(stringArbitrary('a', 'B', '*', '?'), stringArbitrary('A', 'b'), (pattern, name) => {
    const expression = new RegExp(`^${pattern.replaceAll('?', '.').replaceAll('*', '.*')}$`, 'i');
    return matchesPattern(pattern, name) === expression.test(name);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('a pattern index returns the same items, in the same order, as a linear scan', () => {
  const stringListArbitrary = (...units) =>
    fc.array(fc.string({ unit: fc.constantFrom(...units), maxLength: 5 }), { maxLength: 3 });
  const property = fc.property(
    fc.array(stringListArbitrary('a', 'B', '*', '?')),
    stringListArbitrary('A', 'b', '*'),
    (groups, names) => {
      const matches = (pattern) => names.some((name) => matchesPattern(pattern, name));
      expect(createPatternIndex(groups, (group) => group)(names)).toEqual(
        groups.filter((group) => group.some(matches)),
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
