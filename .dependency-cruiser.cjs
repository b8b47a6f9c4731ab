/** What each folder may import besides itself and npm packages. */
const mayImport = {
  'libs/domain': [],
  'libs/log': [],
  'libs/blobs': [],
  'libs/sdk': [],
  'libs/tracing': [],
  'libs/worker': ['libs/sdk'],
  'libs/audit': ['libs/domain', 'libs/log'],
  'libs/projections': ['libs/domain', 'libs/log'],
  'libs/engine': ['libs/domain', 'libs/log', 'libs/blobs', 'libs/projections', 'libs/audit', 'libs/tracing'],
  'apps/server': ['libs'],
  'apps/console': ['libs/sdk'],
  'apps/cli': ['libs', 'apps/server'],
};

module.exports = {
  forbidden: [
    ...Object.entries(mayImport).map(([folder, allowed]) => ({
      name: `imports-of-${folder.replace('/', '-')}`,
      severity: 'error',
      from: { path: `^${folder}/` },
      to: { path: '^(apps|libs)/', pathNot: `^(${[folder, ...allowed].join('|')})/` },
    })),
    {
      name: 'only-through-the-index',
      severity: 'error',
      from: { path: '^((?:apps|libs)/[^/]+)/', pathNot: '^libs/audit/src/log-format\\.ts$' },
      to: { path: '^(apps|libs)/', pathNot: ['^$1/', '^[^/]+/[^/]+/src/index\\.ts$'] },
    },
    {
      name: 'audit-loads-no-store',
      severity: 'error',
      from: { path: '^libs/audit/' },
      to: { path: '^libs/log/', pathNot: '^libs/log/src/(chunk|line|streams)\\.ts$' },
    },
    {
      name: 'domain-is-pure',
      severity: 'error',
      from: { path: '^libs/domain/' },
      to: { pathNot: '^libs/domain/' },
    },
    {
      name: 'sdk-runs-in-browsers',
      severity: 'error',
      from: { path: '^(libs/sdk|apps/console/src)/' },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'only-tracing-loads-its-sdk',
      severity: 'error',
      from: { pathNot: '^libs/tracing/src/sdk\\.ts$' },
      to: { path: 'node_modules/@opentelemetry/(?!api/)' },
    },
    {
      name: 'sdk-observes-nothing',
      severity: 'error',
      from: { path: '^libs/sdk/' },
      to: { path: 'node_modules/(@opentelemetry|pino|prom-client)/' },
    },
    {
      name: 'only-runtime-dependencies',
      severity: 'error',
      // All else ships in a bundle, with its packages.
      from: { path: '^libs/(sdk|worker)/' },
      to: { dependencyTypes: ['npm-dev'] },
    },
    { name: 'only-listed-packages', severity: 'error', from: {}, to: { dependencyTypes: ['npm-no-pkg'] } },
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    { name: 'no-unresolved', severity: 'error', from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    exclude: '\\.spec\\.ts$|^(apps|libs)/[^/]+/test/|/src/generated/',
    doNotFollow: 'node_modules',
    tsConfig: { fileName: 'tsconfig.json' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default'],
    },
  },
};
