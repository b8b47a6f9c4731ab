import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const server = process.env.TURNLOG_URL ?? 'http://127.0.0.1:3000';

export default defineConfig({
  root: here('src'),
  logLevel: 'warn',
  resolve: { alias: { '@turnlog/sdk': here('../../libs/sdk/src/index.ts') } },
  // The Content-Security-Policy allows no data: URL.
  build: {
    outDir: here('../../dist/apps/console'),
    emptyOutDir: true,
    assetsInlineLimit: 0,
    // Packages mark their modules for server rendering, which the console does not do.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { '/v1': server, '/projects': server } },
});
