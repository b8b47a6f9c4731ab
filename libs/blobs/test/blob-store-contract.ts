import { createHash, randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { BlobMismatch, type BlobSpace, type BlobStore, BlobsUnavailable } from '@turnlog/blobs';

export const MIB = 1024 * 1024;
export const sha256 = (content: Buffer | string) => createHash('sha256').update(content).digest('hex');
export const newSpace = (): BlobSpace => ({ sessionId: randomUUID(), kind: 'files' });

/** No two parts of it are alike. */
export const bytesOf = (length: number) => createHash('shake128', { outputLength: length }).digest();

export async function* inPieces(content: Buffer) {
  for (let start = 0; start < content.length; start += 70_001) yield content.subarray(start, start + 70_001);
}

export async function put(blobs: BlobStore, space: BlobSpace, content: Buffer) {
  await blobs.put(space, sha256(content), content.length, inPieces(content));
  return sha256(content);
}

const asNew = (content: Buffer) => ({ sha256: sha256(content), bytes: content.length, body: [content] });

export async function all<T>(items: AsyncIterable<T>) {
  const found: T[] = [];
  for await (const item of items) found.push(item);
  return found;
}

interface Subject {
  blobs(): BlobStore;
  /** A store that opened and has failed since. */
  broken(): Promise<BlobStore>;
}

export function blobStoreContract({ blobs, broken }: Subject) {
  const hashOfStored = async (space: BlobSpace, hash: string) =>
    sha256(await buffer((await blobs().get(space, hash))!.body));

  async function expectNothing(space: BlobSpace, hash: string) {
    expect(await blobs().get(space, hash)).toBeNull();
    expect(await blobs().describe(space, hash)).toBeNull();
    expect(await all(blobs().list(space))).toEqual([]);
  }

  it.each([0, 5, MIB, 2 * MIB, 2 * MIB + 1])('stores, describes and removes %i bytes', async (bytes) => {
    const space = newSpace();
    const hash = await put(blobs(), space, bytesOf(bytes));
    const { body, ...opened } = (await blobs().get(space, hash))!;
    expect([opened, sha256(await buffer(body))]).toEqual([{ bytes }, hash]);
    const facts = await blobs().describe(space, hash);
    expect(facts).toEqual({ sha256: hash, bytes, storedAt: expect.any(Number) });
    expect(await all(blobs().list(space))).toEqual([facts]);

    await blobs().remove(space, hash);
    await blobs().remove(space, hash);
    await expectNothing(space, hash);
  });

  it('renews the time of a blob that is stored again', async () => {
    const space = newSpace();
    const hash = await put(blobs(), space, bytesOf(5));
    const { storedAt } = (await blobs().describe(space, hash))!;
    await sleep(storedAt + 50 - Date.now());
    await put(blobs(), space, bytesOf(5));
    expect((await blobs().describe(space, hash))!.storedAt).toBeGreaterThan(storedAt);
  });

  describe.each([5, 3 * MIB])('with %i bytes', (bytes) => {
    const content = bytesOf(bytes);
    async function* breaking() {
      yield* inPieces(content);
      throw new Error('The peer went away.');
    }

    it.each([
      ['other bytes', () => inPieces(Buffer.alloc(bytes))],
      ['too few', () => inPieces(content.subarray(1))],
      ['too many', () => Readable.from([content, content])],
      ['a source that breaks', breaking],
    ])('stores nothing of %s, and leaves what was stored', async (_, body) => {
      const [space, hash] = [newSpace(), sha256(content)];
      await expect(blobs().put(space, hash, bytes, body())).rejects.toThrow(BlobMismatch);
      await expectNothing(space, hash);
      await put(blobs(), space, content);
      await expect(blobs().put(space, hash, bytes, body())).rejects.toThrow(BlobMismatch);
      expect(await hashOfStored(space, hash)).toBe(hash);
    });

    it('takes one blob from several writers at once', async () => {
      const space = newSpace();
      const [hash] = await Promise.all([1, 2, 3, 4].map(() => put(blobs(), space, content)));
      expect(await all(blobs().list(space))).toHaveLength(1);
      expect(await hashOfStored(space, hash)).toBe(hash);
    });
  });

  it('stores no empty blob under another hash', async () => {
    const space = newSpace();
    await expect(blobs().put(space, sha256('x'), 0, Readable.from([]))).rejects.toThrow(BlobMismatch);
    await expectNothing(space, sha256('x'));
  });

  it('stores many blobs at once, and gives the small ones at once', async () => {
    const space = newSpace();
    const small = [0, 1, 99, 100].map(bytesOf);
    const contents = [bytesOf(MIB + 1), ...small, bytesOf(101), bytesOf(99)];
    await put(blobs(), space, bytesOf(1));
    await blobs().putAll(space, contents.map(asNew));
    for (const hash of contents.map(sha256)) expect(await hashOfStored(space, hash)).toBe(hash);
    const hashes = [...contents, 'missing'].map(sha256);
    expect(await blobs().getSmall(space, hashes, 100)).toEqual(
      new Map(small.map((each) => [sha256(each), each])),
    );
    expect((await blobs().getSmall(newSpace(), hashes, 100)).size).toBe(0);
  });

  it('does not store the wrong one among many blobs', async () => {
    const space = newSpace();
    const wrong = { ...asNew(bytesOf(2)), body: [Buffer.alloc(2)] };
    await expect(blobs().putAll(space, [asNew(bytesOf(1)), wrong, asNew(bytesOf(3))])).rejects.toThrow(
      BlobMismatch,
    );
    expect(await blobs().describe(space, wrong.sha256)).toBeNull();
  });

  it('lists more than a page', async () => {
    const space = newSpace();
    const contents = Array.from({ length: 1003 }, (_, index) => Buffer.from(String(index)));
    const hashes = contents.map(sha256);
    while (contents.length > 0) await blobs().putAll(space, contents.splice(0, 128).map(asNew));
    expect((await all(blobs().list(space))).map((facts) => facts.sha256).sort()).toEqual(hashes.sort());
  });

  it('keeps sessions and kinds apart, and names each session once', async () => {
    const space = newSpace();
    const events = { ...space, kind: 'events' } as const;
    const other = { ...space, sessionId: `${space.sessionId}0` };
    const hash = await put(blobs(), space, bytesOf(5));
    for (const each of [events, other]) {
      await expectNothing(each, hash);
      await blobs().remove(each, hash);
    }
    expect(await hashOfStored(space, hash)).toBe(hash);
    await put(blobs(), events, bytesOf(5));
    expect((await all(blobs().sessionIds())).filter((id) => id.startsWith(space.sessionId))).toEqual([
      space.sessionId,
    ]);
  });

  it('reports an outage from every method', async () => {
    const [store, space, hash] = [await broken(), newSpace(), sha256('')];
    const outcomes = await Promise.allSettled([
      put(store, space, bytesOf(5)),
      put(store, space, bytesOf(3 * MIB)),
      store.get(space, hash),
      store.getSmall(space, [hash], 5),
      store.describe(space, hash),
      store.remove(space, hash),
      all(store.list(space)),
      all(store.sessionIds()),
    ]);
    await store.close();
    expect(outcomes).toEqual(Array(8).fill({ status: 'rejected', reason: expect.any(BlobsUnavailable) }));
  });
}
