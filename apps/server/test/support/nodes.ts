import { Api } from './api.js';
import { newDataDir, type ServerOptions, TestServer } from './server.js';
import type { Store } from './stores.js';

/** Two nodes of one new installation, started at the same moment, for all tests of the enclosing `describe`. */
export function useNodes(store: Store, options: ServerOptions = {}, secondOptions = options) {
  const [a, b] = [new Api(), new Api()];
  beforeAll(async () => {
    const dataDir = await newDataDir();
    a.server = new TestServer(dataDir, await store.install(dataDir), options);
    b.server = await a.server.sibling(secondOptions);
    await Promise.all([a.server.start(), b.server.start()]);
    a.server.key = b.server.key = a.server.key || b.server.key;
  });
  afterAll(async () => {
    await b.server?.destroy();
    await a.server?.destroy();
  });
  return [a, b] as const;
}
