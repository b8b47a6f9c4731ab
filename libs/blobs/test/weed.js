// Plain JavaScript, because Jest's global teardown loads it too.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** SeaweedFS, the S3 server of the tests. */
export const WEED = process.env.PATH.split(delimiter)
  .map((bin) => join(bin, 'weed'))
  .find((path) => existsSync(path));
