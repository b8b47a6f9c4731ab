import { RecentAppends } from '../src/recent-appends.js';

const LARGE = 10_000;

/** A follower has read, and then appends were committed at these positions. */
function remembering(sizes) {
  const recent = new RecentAppends();
  recent.take(0n, LARGE, undefined);
  for (const [position, size] of Object.entries(sizes))
    recent.remember(BigInt(position), {
      stream: position,
      firstSeq: 1,
      lastSeq: 1,
      bytes: Buffer.alloc(size),
    });
  return (after, maxBytes = Infinity, through = undefined) => {
    const page = recent.take(after, maxBytes, through);
    return page && { ...page, chunks: page.chunks.map(({ stream }) => stream) };
  };
}

describe('recent appends', () => {
  it("stop before a small append or another node's, and never claim the end", () => {
    const take = remembering({ 1: LARGE, 2: LARGE, 3: 100, 4: LARGE, 6: LARGE });
    expect(take(0n)).toEqual({ chunks: ['1', '2'], position: 2n, isEnd: false });
    expect(take(2n)).toBeUndefined();
    expect(take(3n)).toEqual({ chunks: ['4'], position: 4n, isEnd: false });
    expect(take(4n)).toBeUndefined();
  });

  it('fill a page and no more, and are forgotten once a follower has passed them', () => {
    const take = remembering({ 1: LARGE, 2: LARGE, 3: LARGE });
    expect(take(1n, LARGE).chunks).toEqual(['2']);
    expect(take(0n)).toBeUndefined();
    expect(take(2n).chunks).toEqual(['3']);
  });

  it('leave a cut to the store', () => {
    expect(remembering({ 1: LARGE })(0n, Infinity, 1n)).toBeUndefined();
  });
});
