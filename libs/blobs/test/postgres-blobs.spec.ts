import { buffer } from 'node:stream/consumers';
import { BlobsUnavailable, createBlobTables, PostgresBlobs } from '@turnlog/blobs';
import { createPool, exclusively } from '@turnlog/log';
import { createDatabase, describeWithPostgres, query } from '../../log/test/postgres/databases.js';
import { blobStoreContract, bytesOf, inPieces, MIB, newSpace, put, sha256 } from './blob-store-contract.js';

describeWithPostgres('blobs in PostgreSQL', () => {
  let database: Awaited<ReturnType<typeof createDatabase>>;
  let blobs: PostgresBlobs;
  const large = bytesOf(3 * MIB);
  const strayParts = () =>
    query(
      database.url,
      'SELECT number FROM turnlog.blob_parts WHERE content_id NOT IN (SELECT content_id FROM turnlog.blobs)',
    );

  beforeAll(async () => {
    database = await createDatabase();
    // With one connection, any that is held while a peer waits would stop all else.
    const pool = createPool(database.url, 'test', 1);
    await exclusively(pool, 'turnlog.setup', createBlobTables);
    blobs = new PostgresBlobs(pool);
  });
  afterAll(async () => {
    await blobs.close();
    await database.drop();
  });

  blobStoreContract({
    blobs: () => blobs,
    broken: async () => new PostgresBlobs(createPool(`${database.url}_gone`, 'test', 1)),
  });

  it('keeps no parts of failed, repeated or removed blobs, when writers race too', async () => {
    const [racing, space] = [new PostgresBlobs(createPool(database.url, 'test', 4)), newSpace()];
    await Promise.all([1, 2, 3, 4].map(() => put(racing, space, large))).finally(() => racing.close());
    expect(sha256(await buffer((await blobs.get(space, sha256(large)))!.body))).toBe(sha256(large));
    expect(await strayParts()).toEqual([]);
  });

  it('serves others during an upload, and sweeps one that was abandoned', async () => {
    const space = newSpace();
    async function* stalling() {
      yield* inPieces(large.subarray(0, 2 * MIB));
      await put(blobs, newSpace(), large);
      expect(await strayParts()).toHaveLength(1);
      await query(database.url, "UPDATE turnlog.blob_drafts SET started_at = now() - interval '2 days'");
      await put(blobs, newSpace(), large);
      expect(await strayParts()).toEqual([]);
      yield large.subarray(2 * MIB);
    }
    await expect(blobs.put(space, sha256(large), large.length, stalling())).rejects.toThrow('lost a part');
    expect([await blobs.describe(space, sha256(large)), await strayParts()]).toEqual([null, []]);
  });

  it.each([5, 3 * MIB])('mends a damaged blob of %i bytes that is stored again', async (bytes) => {
    const [space, content] = [newSpace(), bytesOf(bytes)];
    const hash = await put(blobs, space, content);
    const own = `content_id IN (SELECT content_id FROM turnlog.blobs WHERE session_id = '${space.sessionId}')`;
    await query(database.url, `UPDATE turnlog.blob_parts SET content = 'damaged' WHERE ${own}`);
    await query(database.url, `DELETE FROM turnlog.blob_parts WHERE number = 1 AND ${own}`);
    await query(database.url, `UPDATE turnlog.blobs SET bytes = 1 WHERE ${own}`);
    await put(blobs, space, content);
    expect(sha256(await buffer((await blobs.get(space, hash))!.body))).toBe(hash);
    expect(await strayParts()).toEqual([]);
  });

  it('goes on serving the reader of a blob that is stored again', async () => {
    const space = newSpace();
    const { body } = (await blobs.get(space, await put(blobs, space, large)))!;
    await put(blobs, space, large);
    expect(sha256(await buffer(body))).toBe(sha256(large));
  });

  it('fails the reader of a blob that is removed', async () => {
    const space = newSpace();
    const { body } = (await blobs.get(space, await put(blobs, space, large)))!;
    await blobs.remove(space, sha256(large));
    await expect(buffer(body)).rejects.toThrow(BlobsUnavailable);
  });
});
