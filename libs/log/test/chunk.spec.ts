import { joinChunks } from '../src/index.js';

describe('joining chunks', () => {
  const page = Buffer.from('a\nbb\nccc\n');
  const [a, b, c] = [page.subarray(0, 2), page.subarray(2, 5), page.subarray(5)];
  const join = (...pieces) =>
    joinChunks(pieces.map((bytes) => ({ stream: 's', firstSeq: 1, lastSeq: 1, bytes })));

  it('copies none that lie side by side', () => {
    const joined = join(b, c);
    expect(joined.toString()).toBe('bb\nccc\n');
    expect([joined.buffer === page.buffer, joined.byteOffset]).toEqual([true, b.byteOffset]);
  });

  it('takes in nothing that lies between them', () => {
    expect(join(a, c).toString()).toBe('a\nccc\n');
    expect(join(b, a).toString()).toBe('bb\na\n');
  });

  it('is not misled by the same offsets in another buffer', () => {
    const [first, second] = [Buffer.alloc(4, 'x'), Buffer.alloc(4, 'y')];
    expect(join(first.subarray(0, 2), second.subarray(2)).toString()).toBe('xxyy');
  });
});
