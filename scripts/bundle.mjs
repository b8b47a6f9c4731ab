// Replaces the compiled `turnlog` command with a bundle: Node takes longer to find and load its thousands of modules
// than the server takes to start. The compiled modules stay, for `turnlog/sdk` and `turnlog/worker`.
import { writeFileSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { build } from 'esbuild';
import { noticesFor } from './notices.mjs';
import { rewriting } from './rewriting.mjs';

/** Loaded from node_modules at run time. Each that the product uses must be among its `dependencies`. */
const EXTERNAL = [
  // Native code.
  'libsql',
  '@node-rs/argon2',
  // Megabytes of WebAssembly, in a module that is one file already.
  '@prisma/client/runtime/query_compiler_*',
  // Must run before any decorator. Splitting may reorder bundled modules, but not these.
  'reflect-metadata',
  // Large, and loaded only with the store that needs them.
  '@aws-sdk/*',
  '@eventstore/*',
  // Not installed: Nest would load them for features that the server does not use.
  '@fastify/multipart',
  '@fastify/view',
  '@nestjs/microservices',
  '@nestjs/platform-express',
  '@nestjs/websockets',
];

const ALIASES = {
  // Their ES modules, from which what is not used can be dropped.
  'class-validator': 'class-validator/esm2015',
  rxjs: './node_modules/rxjs/dist/esm',
  // Prisma's adapter imports the whole client, with its HTTP and WebSocket stacks. Read models are local files.
  '@libsql/client': '@libsql/client/sqlite3',
  '@libsql/client/sqlite3': '@libsql/client/sqlite3',
};

const OWN_MODULES = /dist.(apps|libs).*\.js$/;

/** In each file that matches `files`, every `find` becomes `replacement(path)`. */
const rewritesFor = (outdir) => [
  // A module finds the files beside it from its own place, not from its chunk's.
  {
    files: OWN_MODULES,
    find: 'import.meta.url',
    replacement: (path) =>
      `new URL('./${relative(outdir, path).replaceAll('\\', '/')}', import.meta.url).href`,
  },
  // OpenAPI's schemas go by class names, and esbuild would number a decorated class's inner name.
  // Its `keepNames` redefines every name at run time, after which V8 serves a request a quarter slower.
  { files: OWN_MODULES, find: /^let (\w+) = class \1 /gm, replacement: () => 'let $1 = class ' },
  {
    files: /swagger-ui.swagger-ui\.js$/,
    find: 'import.meta.url',
    replacement: () => `import.meta.resolve('@nestjs/swagger')`,
  },
  // On Node 20, pg loads all of fetch to learn that it does not run on Cloudflare.
  { files: /pg.lib.stream\.js$/, find: `typeof Response === 'function'`, replacement: () => 'false' },
];

/** Nest's own pipes import whole packages when first used, which would keep all of class-validator in the start. */
const withoutPipePackages = {
  name: 'without-pipe-packages',
  setup({ onResolve }) {
    onResolve({ filter: /^(class-validator|class-transformer|file-type)$/ }, ({ kind }) =>
      kind === 'dynamic-import' ? { external: true } : undefined,
    );
  },
};

export async function bundle(bin) {
  const outdir = dirname(bin);
  const { metafile } = await build({
    entryPoints: [bin],
    outdir,
    allowOverwrite: true,
    chunkNames: 'bundled-[name]-[hash]',
    bundle: true,
    // What the sources import lazily stays lazy.
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    external: EXTERNAL,
    alias: ALIASES,
    // For the packages that are CommonJS.
    banner: {
      js: `import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);`,
    },
    plugins: [rewriting(rewritesFor(outdir)), withoutPipePackages],
    sourcemap: true,
    sourcesContent: false,
    metafile: true,
  });
  const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesFor(bundled));
}
