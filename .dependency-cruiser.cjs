/** Top to bottom. A directory imports only from rows below its own. */
const ROWS = [
  ['cli'],
  ['tui'],
  ['workspace'],
  ['agent', 'runbooks', 'mcp'],
  ['gate'],
  ['context'],
  ['destinations'],
  ['session', 'providers', 'audit'],
  ['config'],
  ['tiers', 'redact'],
  ['shell', 'util'],
];

const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const values = { dependencyTypesNot: ['type-only'] };

const layers = ROWS.flatMap((row, index) =>
  row.map((directory) => {
    const forbiddenDirectories = ROWS.slice(0, index + 1)
      .flat()
      .filter((other) => other !== directory);
    return rule(
      `layer-${directory}`,
      { path: `^src/${directory}/` },
      { path: `^src/(${forbiddenDirectories.join('|')})/` },
    );
  }),
);

/** Only these modules may import `module` for its values. */
const restrictImporters = (name, module, importers) =>
  rule(name, { path: '^src/', pathNot: `^src/(${importers.join('|')})` }, { path: `^src/${module}`, ...values });

const oneWayIn = [
  restrictImporters('rule-1-writers', 'session/session-writer\\.ts', [
    'gate/execution/executor\\.ts',
    'session/keyboard\\.ts',
    'session/query-responses\\.ts',
    'session/shell-integration/identify-shell\\.ts',
    'session/interrupt\\.ts',
    'session/session\\.ts',
  ]),
  restrictImporters('rule-1-user-keys', 'session/keyboard\\.ts', [
    'tui/input/key-router\\.ts',
    'tui/mouse-handler\\.ts',
  ]),
  restrictImporters('rule-1-identify', 'session/shell-integration/identify-shell\\.ts', [
    'workspace/prompt-identifier\\.ts',
  ]),
  restrictImporters('rule-1-key-press', 'gate/approval/key-press\\.ts', ['tui/input/key-router\\.ts']),
  restrictImporters('rule-1-approval', 'gate/approval/approval\\.ts', ['gate/approval-gate\\.ts']),
  restrictImporters('rule-1-executor', 'gate/execution/executor\\.ts', ['gate/execution/command-execution\\.ts']),
];

const oneWayOut = [
  restrictImporters('rule-4-only-the-redactor-makes-redacted', 'redact/brand\\.ts', ['redact/']),
  restrictImporters('rule-4-only-context-redacts-a-session', 'redact/redactor\\.ts', [
    'redact/',
    'context/',
    'cli/',
    'workspace/service-loader\\.ts',
  ]),
  rule(
    'rule-4-proposers-and-outlets-see-no-session',
    { path: '^src/(agent|runbooks|mcp|providers|audit)/' },
    { path: '^src/session/' },
  ),
];

module.exports = {
  forbidden: [
    ...layers,
    ...oneWayIn,
    ...oneWayOut,
    rule('no-cycles', { path: '^src/' }, { circular: true, viaOnly: values }),
    // In the analyser, an invocation adds findings and the findings list their invocations.
    rule('no-type-cycles', { path: '^src/', pathNot: '^src/tiers/' }, { circular: true }),
    restrictImporters('xterm-internals', 'session/emulator/internals\\.ts', [
      'session/emulator/',
      'tui/paint/',
      'tui/screen-compositor\\.ts',
    ]),
    rule('no-unresolved', { path: '^src/' }, { couldNotResolve: true }),
    rule(
      'pure-directories-do-no-io',
      { path: '^src/(tiers|redact|shell)/' },
      { dependencyTypes: ['core'], path: '^(node:)?(fs|net|http|https|child_process|worker_threads|os)' },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
