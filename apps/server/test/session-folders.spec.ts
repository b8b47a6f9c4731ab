import { execFileSync } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import {
  MAX_BLOB_BYTES,
  MAX_MANIFEST_ENTRIES,
  MAX_PACK_BYTES,
  MAX_PACKED_BLOB_BYTES,
  MAX_PACKED_BLOBS,
  pack,
  type PackedBlob,
} from '@turnlog/sdk';
import { type AgentSession, runWorker, SessionFolder } from '@turnlog/worker';
import { expectRefusal, NO_WORKER, type SessionPaths, useServer } from './support/api.js';
import { until } from './support/server.js';
import { sqlite } from './support/stores.js';

// The real module, in a form that can be watched.
jest.mock('node:fs', () => {
  const real = jest.requireActual('node:fs');
  return { ...real, openSync: jest.fn(real.openSync) };
});

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'turnlog-folders-')));
const newFolder = () => fs.mkdtempSync(join(scratch, 'f-'));
const sh = (cwd: string, script: string) => execFileSync('sh', ['-ec', script], { cwd, encoding: 'latin1' });

/** Everything that a checkpoint keeps, as other programs see it. */
const listing = ({ workspace }: SessionFolder) =>
  sh(
    join(workspace, '..'),
    `find workspace home -printf '%p %y %m %l\\n' | sort; find workspace home -type f -exec cksum {} + | sort`,
  );

/** A file of this size is read again for its upload. */
const UNPACKED_BYTES = MAX_PACKED_BLOB_BYTES + 1;

type Act = (folder: SessionFolder, session: AgentSession) => unknown;

describe('session folders', () => {
  // Before the server stops.
  afterAll(async () => {
    stop.abort();
    await worker;
    sh(scratch, 'chmod -R u+rwx . && rm -rf "$PWD"');
  });

  const api = useServer(sqlite, NO_WORKER);
  const stop = new AbortController();
  const acts: Act[] = [];
  let worker: Promise<void>;
  let root: string;
  let uploaded: string[] = [];
  let downloaded: string[] = [];
  let failures: string[];
  let beforeUpload: (() => void) | undefined;

  beforeEach(() => {
    root = newFolder();
    failures = [];
    beforeUpload = undefined;
  });

  beforeAll(() => {
    worker = runWorker<{ folder: SessionFolder; session: AgentSession }>({
      url: api.server.url,
      key: api.server.key,
      signal: stop.signal,
      drainSeconds: 0,
      onError: (error) => failures.push((error as Error).message),
      agent: {
        async open(session) {
          const files: AgentSession['files'] = {
            put: (...call) => (uploaded.push(call[0]), beforeUpload?.(), session.files.put(...call)),
            get: (sha256, consume) => (downloaded.push(sha256), session.files.get(sha256, consume)),
          };
          return { session, folder: await SessionFolder.open(root, { ...session, files }) };
        },
        runTurn: async ({ message }, { folder, session }) =>
          void (await acts[Number(message)]!(folder, session)),
        checkpoint: async ({ folder }) => ({ manifest: await folder.checkpoint() }),
        close: ({ folder }) => folder.close(),
      },
    });
  });

  /** Runs `act` as a turn, of a new session unless one is given. */
  async function turn(act: Act | string, session?: SessionPaths, status = 'completed') {
    let seen!: { folder: SessionFolder; held: AgentSession };
    const message = String(acts.length);
    acts.push((folder, held) => {
      seen = { folder, held };
      return typeof act === 'string' ? sh(folder.workspace, act) : act(folder, held);
    });
    uploaded = [];
    const turnId = session ? (await api.send(session, message)).turn_id : '1';
    session ??= await api.startSession(message);
    const ended = await until(async () =>
      (await api.events(session)).find((event) => event.type === 'turn.ended' && event.turnId === turnId),
    );
    expect(ended.payload).toMatchObject({ status });
    return { session, ...seen, ending: JSON.stringify(ended.payload) };
  }

  async function pause(session: SessionPaths) {
    await api.control(session, 'pause');
    await api.untilSession(session, { admission_state: 'paused' });
  }

  /** Gives the folder that the paused session is restored to. */
  async function resume(session: SessionPaths) {
    downloaded = [];
    await api.control(session, 'resume');
    await api.untilSession(session, { admission_state: 'active' });
    return (await turn('', session)).folder;
  }

  async function move(session: SessionPaths) {
    await pause(session);
    root = newFolder();
    return resume(session);
  }

  it('carries files, modes, links, empty folders and odd names to another root', async () => {
    const { session, folder } = await turn(async ({ workspace }) => {
      fs.writeFileSync(join(workspace, 'random'), randomBytes(700_000));
      fs.writeFileSync(join(workspace, 'line\nand\u2028back\\slash é'), 'odd');
      sh(
        workspace,
        `mkdir -p empty .git locked/deep; echo a > .git/HEAD; echo b > locked/deep/file; : > nothing
         echo c > run; chmod 751 run; chmod 444 locked/deep/file; chmod 555 locked/deep locked
         ln -s ../home inside; ln -s ${scratch} outside; ln -s nowhere dangling; echo d > ../home/.state
         name=$(printf 'caf\\351'); mkdir "$name"; echo e > "$name/$name"; ln -s "$name" latin`,
      );
    });
    const restored = await move(session);
    expect([folder.wasRestored, restored.wasRestored]).toEqual([false, true]);
    expect(restored.workspace).toBe(join(root, session.id, 'workspace'));
    expect(listing(restored)).toBe(listing(folder));
    expect(uploaded).toEqual([]);
  });

  it('leaves out caches, FIFOs and the setuid bit', async () => {
    const { session } = await turn(
      'mkfifo pipe; mkdir ../home/.cache ../home/.npm; echo a > ../home/.npm/a; echo b > b; chmod 4755 b',
    );
    const { workspace } = await move(session);
    expect(sh(workspace, `find . ../home -mindepth 1 -printf '%p %m'`)).toBe('./b 755');
  });

  it('reads and uploads only what changed, even if its size and time are as before', async () => {
    const { session, folder } = await turn('for n in a b c; do echo $n > $n; done; touch -d 2020-01-01 b');
    const opened = jest.mocked(fs.openSync).mockClear();
    await turn('echo B > b; touch -d 2020-01-01 b', session);
    const paths = opened.mock.calls.map(([path]) => String(path));
    expect(paths.filter((path) => path.startsWith(root))).toEqual([join(folder.workspace, 'b')]);
    expect(uploaded).toEqual([hash('sha256', 'B\n'), expect.any(String)]);

    // Only an older checkpoint names this content, and the server may be pruning it.
    await turn('echo b > b', session);
    expect(uploaded).toContain(hash('sha256', 'b\n'));
  });

  it('reuses the folder on the same host, without what came after the checkpoint', async () => {
    const { session, folder } = await turn('mkdir dir; echo a > same; echo b > edited; echo c > dir/file');
    const before = listing(folder);
    const outside = newFolder();
    await pause(session);
    sh(
      folder.workspace,
      `echo B > edited; rm -r dir; ln -s ${outside} dir; mkdir -p stray/in; : > stray/in/file; chmod 500 stray/in stray`,
    );
    expect(listing(await resume(session))).toBe(before);
    expect(downloaded.slice(1).toSorted()).toEqual(
      ['b\n', 'c\n'].map((text) => hash('sha256', text)).toSorted(),
    );
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  it('stores a large file in parts, and lists a large output without storing it', async () => {
    const { session, folder } = await turn(
      `mkdir out; echo a > out/small; truncate -s ${MAX_BLOB_BYTES} big out/huge; echo end | tee -a big >> out/huge`,
    );
    expect((await api.read(`${session.v1}/outputs`)).items).toEqual([
      { path: 'huge', bytes: MAX_BLOB_BYTES + 4, sha256: null, omitted: true },
      { path: 'small', bytes: 2, sha256: hash('sha256', 'a\n'), omitted: false },
    ]);
    await pause(session);
    expect(sh((await resume(session)).workspace, 'ls out')).toBe('huge\nsmall\n');
    expect(sh((await move(session)).workspace, `cmp big ${folder.workspace}/big; ls out`)).toBe('small\n');
  });

  it('keeps a log that grows, and tries a file again that changed under the upload', async () => {
    const [old, fresh] = ['old\n', 'new\n'].map((line) => line.padEnd(UNPACKED_BYTES));
    const { session } = await turn(({ workspace }) => {
      fs.writeFileSync(join(workspace, 'log'), 'first\n'.padEnd(UNPACKED_BYTES));
      fs.writeFileSync(join(workspace, 'state'), old);
      beforeUpload = () => {
        fs.appendFileSync(join(workspace, 'log'), 'more\n');
        if (uploaded.at(-1) === hash('sha256', old)) fs.writeFileSync(join(workspace, 'state'), fresh);
      };
    });
    expect(sh((await move(session)).workspace, 'head -qn1 log state')).toBe('first\nnew\n');
  });

  it('carries many small files in few requests', async () => {
    const requests = jest.spyOn(globalThis, 'fetch');
    const { session, folder } = await turn(({ workspace }) => {
      const sizes = [...Array(300).keys(), MAX_PACKED_BLOB_BYTES, UNPACKED_BYTES, UNPACKED_BYTES + 1];
      for (const bytes of sizes) fs.writeFileSync(join(workspace, String(bytes)), randomBytes(bytes));
    });
    const restored = await move(session);
    const forBlobs = requests.mock.calls.filter(([url]) => String(url).includes('/blobs/'));
    requests.mockRestore();
    expect(listing(restored)).toBe(listing(folder));
    expect(forBlobs.length).toBeGreaterThan(0);
    expect(forBlobs.length).toBeLessThan(60);
  });

  const unsavable: Record<string, Act> = {
    'kept changing': ({ workspace }) => {
      beforeUpload = () => fs.writeFileSync(join(workspace, 'restless'), randomBytes(UNPACKED_BYTES));
      beforeUpload();
    },
    // Even root cannot read a path that is too long.
    ENAMETOOLONG: ({ workspace }) => sh(workspace, `mkdir -p ${`${'n'.repeat(200)}/`.repeat(22)}`),
    'no longer a folder': ({ home }) => sh(home, 'cd ..; rmdir home; ln -s workspace home'),
    [`more than ${MAX_MANIFEST_ENTRIES} files`]: ({ workspace }) => {
      sh(workspace, 'mkdir 0; cd 0; seq 2000 | xargs touch');
      sh(workspace, `for n in $(seq ${MAX_MANIFEST_ENTRIES / 2000 - 1}); do cp -al 0 $n; done`);
    },
  };
  it.each(Object.keys(unsavable))(
    'gives CONTEXT_GAP for a checkpoint that fails with "%s"',
    async (cause) => {
      const { session, ending } = await turn(unsavable[cause]!, undefined, 'failed');
      expect(ending).toContain(cause);
      expect((await api.read(session.v1)).attention).toMatchObject({ code: 'CONTEXT_GAP' });
    },
  );

  it.each([5, 300_000])('gives RESTORE_FAILED for a damaged blob of %i bytes', async (bytes) => {
    const content = randomBytes(bytes);
    const sha256 = hash('sha256', content);
    const { session } = await turn(({ workspace }) => fs.writeFileSync(join(workspace, 'file'), content));
    await pause(session);
    fs.writeFileSync(join(api.server.dataDir, 'blobs', session.id, 'files', sha256), Buffer.alloc(bytes));
    root = newFolder();
    await api.control(session, 'resume');
    const attention = await until(async () => (await api.read(session.v1)).attention);
    expect(attention).toMatchObject({ code: 'RESTORE_FAILED' });
    expect(failures).toEqual([expect.stringMatching(`${sha256}.*damaged`)]);
    await api.control(session, 'terminate');
  });

  describe('under one lease', () => {
    let held: AgentSession;
    beforeEach(async () => {
      held ??= (await turn('')).held;
      root = newFolder();
    });
    const open = (members: Partial<AgentSession> = {}) => SessionFolder.open(root, { ...held, ...members });
    const from = (manifest: string) => ({ checkpoint: { revision: 0, seq: 1, state: null, manifest } });

    async function put(text: string) {
      const sha256 = hash('sha256', text);
      await held.files.put(sha256, Buffer.byteLength(text), () => Readable.from([Buffer.from(text)]));
      return sha256;
    }
    async function restore(entries: unknown[], members?: Partial<AgentSession>) {
      await put('x');
      return open({
        ...from(await put(entries.map((each) => `${JSON.stringify(each)}\n`).join(''))),
        ...members,
      });
    }
    const file = (path: string, fields = {}) => ({
      type: 'file',
      path,
      mode: 0o644,
      bytes: 1,
      blobs: [hash('sha256', 'x')],
      ...fields,
    });
    const outside = newFolder();
    const link = (path: string) => ({ type: 'link', path, target: outside });

    it.each<[string, unknown[]]>([
      ['not a plain path', [file('workspace/../../escaped')]],
      ['not a plain path', [file(`${outside}/escaped`)]],
      ['not a plain path', [file('index.json')]],
      ['not a plain path', [file('workspace//a')]],
      ['not a plain path', [file('workspace/a\0')]],
      ['not a plain path', [link('workspace/é'), file('workspace/\udcc3\udca9')]],
      ['not in a listed folder', [link('workspace/a'), file('workspace/a/escaped')]],
      ['not in a listed folder', [link('workspace/a'), file('workspace/A/escaped')]],
      ['comes twice', [link('workspace/a'), { type: 'folder', path: 'workspace/a', mode: 0o755 }]],
      ['must be a folder', [link('workspace'), file('workspace/escaped')]],
      ['no valid entry', [null]],
      ['no valid entry', [file('workspace/a', { blobs: ['../a'] })]],
      ['no valid entry', [file('workspace/a', { blobs: [] })]],
      ['too long', [file('workspace/a', { bytes: 0 })]],
      ['shorter', [file('workspace/a', { bytes: 2 })]],
      ['not found', [file('workspace/a', { blobs: ['0'.repeat(64)] })]],
    ])('refuses a manifest with "%s" (%#)', async (cause, entries) => {
      await expect(restore(entries)).rejects.toThrow(cause);
      expect(sh(root, `find . ${outside} -name escaped`)).toBe('');
    });

    it('fails only the wrong or missing one of the blobs that share a request', async () => {
      const hashes = ['a', 'b', 'never stored'].map((each) => hash('sha256', each));
      const codesOf = (calls: Promise<unknown>[]) =>
        Promise.all(calls.map((call) => call.catch(({ code }) => code)));
      const puts = hashes.map((each, at) =>
        held.files.put(each, 1, () => Readable.from([Buffer.from('abc'[at])])),
      );
      expect(await codesOf(puts)).toEqual([undefined, undefined, 'BLOB_MISMATCH']);
      expect(await codesOf(hashes.map((each) => held.files.get(each, textOf)))).toEqual([
        'a',
        'b',
        'NOT_FOUND',
      ]);
    });

    it('asks for small files in a pack, and for large ones in none', async () => {
      const texts = ['a', 'b', ...['c', 'd', 'e'].map((letter) => letter.repeat(UNPACKED_BYTES))];
      const hashes = await Promise.all(texts.map(put));
      const fetched = jest.spyOn(globalThis, 'fetch');
      const { workspace } = await restore(
        texts.map((text, at) => file(`workspace/${text[0]}`, { bytes: text.length, blobs: [hashes[at]] })),
      );
      const packs = fetched.mock.calls.filter(([url]) => String(url).endsWith('/reads'));
      fetched.mockRestore();
      expect(packs.map(([, request]) => JSON.parse(request!.body as string))).toEqual([
        { hashes: hashes.slice(0, 2) },
      ]);
      expect(sh(workspace, 'cat *')).toBe(texts.join(''));
    });

    it('refuses a bad pack, and one from a worker without the lease', async () => {
      const path = (epoch: number) => `/v1/worker/sessions/${held.sessionId}/leases/${epoch}/blobs/files`;
      const send = (body: Uint8Array, epoch = 1) =>
        api.post(path(epoch), Buffer.from(body), { 'content-type': 'application/octet-stream' });
      const blob = (content: Buffer): PackedBlob => [hash('sha256', content), content];
      const good = blob(Buffer.from('good'));
      const refusals: [Uint8Array, number, string, string][] = [
        [pack([good]).subarray(0, 10), 400, 'VALIDATION_FAILED', 'ends within'],
        [pack([good]).subarray(0, -1), 400, 'VALIDATION_FAILED', 'ends within'],
        [pack([['../'.repeat(21) + 'a', good[1]]]), 400, 'VALIDATION_FAILED', 'sha256'],
        [pack([[good[0], Buffer.from('evil')]]), 400, 'BLOB_MISMATCH', good[0]],
        [
          pack([blob(Buffer.alloc(UNPACKED_BYTES))]),
          413,
          'PAYLOAD_TOO_LARGE',
          `${MAX_PACKED_BLOB_BYTES} bytes`,
        ],
        [pack(Array(MAX_PACKED_BLOBS + 1).fill(good)), 413, 'PAYLOAD_TOO_LARGE', `${MAX_PACKED_BLOBS} blobs`],
        [Buffer.alloc(MAX_PACK_BYTES + 1), 413, 'PAYLOAD_TOO_LARGE', `${MAX_PACK_BYTES} bytes`],
      ];
      for (const [body, ...refusal] of refusals) expectRefusal(await send(body), ...refusal);
      expectRefusal(await send(pack([good]), 2), 409, 'LEASE_LOST');
      for (const hashes of [['../a'], Array(MAX_PACKED_BLOBS + 1).fill(good[0])])
        expectRefusal(await api.post(`${path(1)}/reads`, { hashes }), 400, 'VALIDATION_FAILED');
      await expect(held.files.get(good[0], textOf)).rejects.toThrow('not found');
    });

    it('takes a backslash as part of a name, and sets no special bit', async () => {
      const { workspace } = await restore([file('workspace/..\\a', { mode: 0o6755 })]);
      expect(fs.statSync(join(workspace, '..\\a')).mode & 0o7777).toBe(0o755);
    });

    it.each(['the manifest', '"workspace/a"'])('checks the hash of %s itself', async (subject) => {
      const get: AgentSession['files']['get'] = (sha256, consume) =>
        (sha256 === hash('sha256', 'x')) === (subject !== 'the manifest')
          ? consume(Readable.from([Buffer.from('y')]))
          : held.files.get(sha256, consume);
      await expect(restore([file('workspace/a')], { files: { ...held.files, get } })).rejects.toThrow(
        `of ${subject} is damaged`,
      );
    });

    it('shares no path with a holder that is still alive', async () => {
      const frozen = await open();
      const next = await open();
      sh(frozen.workspace, ': > late');
      expect(fs.readdirSync(next.workspace)).toEqual([]);
      await Promise.all([frozen.close(), next.close()]);
      expect((await open()).workspace).toBe(frozen.workspace);
    });

    it('shares no open file with what a dead holder left running', async () => {
      const dead = await open();
      const left = fs.openSync(join(dead.workspace, 'log'), 'w');
      const manifest = await dead.checkpoint();
      sh(dead.workspace, 'echo $$ > ../turnlog-held');
      const { workspace } = await open(from(manifest));
      fs.writeSync(left, 'late');
      fs.closeSync(left);
      expect([workspace, sh(workspace, 'cat log')]).toEqual([dead.workspace, '']);
      // Had it only been out of sight, it could not release what is now another's.
      await dead.close();
      expect((await open()).workspace).not.toBe(workspace);
    });

    it('makes the root private, and removes only folders of sessions not held for a day', async () => {
      sh(
        root,
        `chmod 755 .; mkdir old recent foreign; touch -d '25 hours ago' old/turnlog-released foreign
         touch -d '23 hours ago' recent/turnlog-released`,
      );
      await open();
      await until(() => fs.readdirSync(root).length === 3);
      expect(fs.readdirSync(root).toSorted()).toEqual([held.sessionId, 'foreign', 'recent']);
      expect(fs.statSync(root).mode & 0o777).toBe(0o700);
      sh(root, 'chmod 1777 .');
      await expect(open()).rejects.toThrow('a folder of their own');
    });

    describe('a clone', () => {
      const url = newFolder();
      const commits = sh(
        url,
        `git init -q -b main; for n in 0 1 2; do echo $n > n; git add n
         git -c user.name=Test -c user.email=test@localhost commit -qm $n; git rev-parse HEAD; done
         git tag v0 HEAD~2; git branch side HEAD~1`,
      ).split('\n');

      it.each([
        [null, 2],
        ['main', 2],
        ['side', 1],
        ['v0', 0],
        [commits[1]!, 1],
      ])('checks out ref %#', async (ref, n) => {
        const folder = await open({ repository: { url, ref } });
        expect(await folder.clone()).toEqual({ commit: commits[n] });
        expect(sh(folder.workspace, 'cat n; git status --porcelain')).toBe(`${n}\n`);
        await folder.close();
      });

      it('of an empty repository has no commit', async () => {
        const folder = await open({
          repository: { url: sh(newFolder(), 'git init -q; pwd').trim(), ref: null },
        });
        expect(await folder.clone()).toEqual({ commit: null });
        await folder.close();
      });

      it('is uploaded before a checkpoint asks for it, and once', async () => {
        const sent: string[] = [];
        const files: AgentSession['files'] = {
          ...held.files,
          put: (...call) => (sent.push(call[0]), held.files.put(...call)),
        };
        const folder = await open({ repository: { url, ref: null }, files });
        await folder.clone();
        await until(() => sent.length > 0);
        const manifest = await folder.checkpoint();
        expect(sent).toEqual([...new Set(sent)]);
        expect(listing(await open(from(manifest)))).toBe(listing(folder));
      });

      it.each([
        ['invalid reference', { url, ref: 'missing' }],
        ['no branch, tag or commit', { url, ref: '--orphan=a' }],
        ["repository '--bare' does not exist", { url: '--bare', ref: null }],
      ])('fails with "%s", and leaves the workspace empty', async (cause, repository) => {
        const folder = await open({ repository });
        await expect(folder.clone()).rejects.toThrow(cause);
        expect(fs.readdirSync(folder.workspace)).toEqual([]);
      });

      it("gives git none of Turnlog's variables, and ends it on a signal", async () => {
        const bin = newFolder();
        const script = `#!/bin/sh\n: > partial; env > ${bin}/draft; mv ${bin}/draft ${bin}/env; sleep 100`;
        fs.writeFileSync(join(bin, 'git'), script, { mode: 0o755 });
        const folder = await open({ repository: { url, ref: null } });
        const env = jest.replaceProperty(process, 'env', {
          PATH: `${bin}:${process.env.PATH}`,
          TURNLOG_KEY: 'secret',
        });
        const cancel = new AbortController();
        const cloning = folder.clone(cancel.signal);
        await until(() => fs.existsSync(join(bin, 'env'))).finally(() => env.restore());
        cancel.abort();
        await expect(cloning).rejects.toThrow('aborted');
        expect(sh(bin, 'grep -e TURNLOG -e GIT_TERMINAL env')).toBe('GIT_TERMINAL_PROMPT=0\n');
        expect(fs.readdirSync(folder.workspace)).toEqual([]);
      });
    });
  });
});
