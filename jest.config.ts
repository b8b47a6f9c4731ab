/** @jest-config-loader esbuild-register */
import type { Config } from 'jest';

// Jest's ESM mode needs a newer Node than the product does, so tests and ESM-only packages run as CommonJS.
const esmOnlyPackages = [
  '@nestjs',
  'path-to-regexp',
  'content-disposition',
  'cookie',
  'p-map',
  'p-limit',
  'yocto-queue',
];

const config: Config = {
  roots: ['<rootDir>/apps', '<rootDir>/libs', '<rootDir>/torture'],
  testRegex: '\\.spec\\.ts$',
  globalSetup: '<rootDir>/libs/log/test/postgres/global-setup.ts',
  globalTeardown: '<rootDir>/libs/log/test/postgres/global-teardown.ts',
  testTimeout: 60_000,
  // Most suites wait on a server process, so three can share even two cores.
  maxWorkers: 3,
  transform: {
    '\\.m?[jt]s$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2022',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
        },
        module: { type: 'commonjs' },
      },
    ],
  },
  transformIgnorePatterns: [`/node_modules/(?!(.*/node_modules/)?(${esmOnlyPackages.join('|')})/)`],
  moduleNameMapper: {
    '^@turnlog/server$': '<rootDir>/apps/server/src/index.ts',
    '^@turnlog/(.+)$': '<rootDir>/libs/$1/src/index.ts',
    '^(@prisma/client/runtime/.+)\\.mjs$': '$1.js',
    '^(\\.{1,2}/.+)\\.js$': ['$1.ts', '$1.js'],
  },
};

export default config;
