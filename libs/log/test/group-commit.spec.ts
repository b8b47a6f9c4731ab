import { GroupCommit } from '../src/group-commit.js';
import { type Chunk, LogUnavailable, SeqConflict } from '../src/index.js';

const chunk = (stream: string, size = 1): Chunk => ({
  stream,
  firstSeq: 1,
  lastSeq: 1,
  bytes: Buffer.alloc(size),
});
const nextTurn = () => new Promise(setImmediate);

/** A group commit whose commits end when the test says so. */
function heldCommits() {
  const commits: { streams: string; finish(positions: (bigint | null)[]): void; fail(error: Error): void }[] =
    [];
  const group = new GroupCommit(
    (chunks) =>
      new Promise((finish, fail) => {
        commits.push({ streams: chunks.map(({ stream }) => stream).join(''), finish, fail });
      }),
  );
  return { group, commits, groups: () => commits.map(({ streams }) => streams) };
}

describe('group commit', () => {
  it('puts appends made together in one commit, and acknowledges none before it ends', async () => {
    const { group, commits, groups } = heldCommits();
    const appends = [group.append(chunk('a')), group.append(chunk('b'))];
    await nextTurn();
    expect(groups()).toEqual(['ab']);
    expect(await Promise.race([...appends, nextTurn().then(() => 'waiting')])).toBe('waiting');

    commits[0].finish([0n, 9n]);
    expect(await Promise.all(appends)).toEqual([0n, 9n]);
  });

  it('does not wait for the end of a long turn of the event loop', async () => {
    const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
    const { group, groups } = heldCommits();
    void group.append(chunk('a'));
    clock.mockReturnValue(5);
    void group.append(chunk('b'));
    await Promise.resolve();
    clock.mockRestore();
    expect(groups()).toEqual(['ab']);
  });

  it('runs one commit at a time, and gathers the next group meanwhile', async () => {
    const { group, commits, groups } = heldCommits();
    for (const stream of 'abc') {
      void group.append(chunk(stream));
      await nextTurn();
    }
    expect(groups()).toEqual(['a']);

    commits[0].finish([1n]);
    await nextTurn();
    expect(groups()).toEqual(['a', 'bc']);
  });

  it('fails only the append that conflicts', async () => {
    const group = new GroupCommit(async () => [1n, null, 2n]);
    const outcomes = await Promise.allSettled([...'abc'].map((stream) => group.append(chunk(stream))));
    expect(outcomes).toMatchObject([{ value: 1n }, { reason: expect.any(SeqConflict) }, { value: 2n }]);
  });

  it('fails a whole group with the cause, and goes on with the next', async () => {
    const { group, commits } = heldCommits();
    const failing = Promise.allSettled([group.append(chunk('a')), group.append(chunk('b'))]);
    await nextTurn();
    const later = group.append(chunk('c'));

    commits[0].fail(new Error('disk full'));
    const outcomes = await failing;
    expect(outcomes).toMatchObject(Array(2).fill({ reason: expect.any(LogUnavailable) }));
    expect(outcomes[0]).toHaveProperty('reason.message', expect.stringContaining('disk full'));
    await nextTurn();
    commits[1].finish([3n]);
    expect(await later).toBe(3n);
  });

  it('splits many large appends into several commits, in order, and drains them all', async () => {
    const groups: string[] = [];
    const group = new GroupCommit(async (chunks) => {
      await nextTurn();
      groups.push(chunks.map(({ stream }) => stream).join(''));
      return chunks.map(() => 1n);
    });
    for (const stream of 'abcdefghij') void group.append(chunk(stream, 1_000_000));

    await group.drained();
    expect(groups.join('')).toBe('abcdefghij');
    expect(groups.length).toBeGreaterThan(1);
  });
});
