import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Files in the server's own folder. It is named for what Turnlog keeps there. */
export const embedded = {
  id: 'sqlite',
  describe: () => 'the embedded store',
  allocate: (dataDir) => ({
    bytes: () =>
      readdirSync(dataDir, { recursive: true })
        .map((path) => statSync(join(dataDir, path)))
        .reduce((sum, { blocks }) => sum + blocks * 512, 0),
  }),
};
