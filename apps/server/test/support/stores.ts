import { rm } from 'node:fs/promises';
import { join } from 'node:path';

/** One empty installation on some store. */
export interface Installation {
  /** The settings that point a server at it. */
  env: Record<string, string>;
  /** Throws away every read model, while no server runs. */
  dropReadModels(): Promise<void>;
  destroy(): Promise<void>;
}

export interface Store {
  name: string;
  install(dataDir: string): Promise<Installation>;
}

export const sqlite: Store = {
  name: 'SQLite',
  install: async (dataDir) => ({
    env: {},
    dropReadModels: () => rm(join(dataDir, 'read-models'), { recursive: true }),
    destroy: async () => {},
  }),
};

/** The HTTP suites run once on each: `describe.each(stores)('… on $name', (store) => …)`. */
export const stores: Store[] = [sqlite];
