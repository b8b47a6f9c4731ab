import { WEED } from '../../../blobs/test/weed.js';

export default async function globalTeardown() {
  if (!WEED) console.warn('\nSkipped, since SeaweedFS (weed) is not installed: blobs on S3.');
  if (globalThis.cluster) return globalThis.cluster.destroy();
  console.warn(
    '\nSkipped, since PostgreSQL (initdb) is not installed: the PostgreSQL log, the HTTP suites on PostgreSQL ' +
      'and EventStoreDB, and the suites with several nodes.',
  );
}
