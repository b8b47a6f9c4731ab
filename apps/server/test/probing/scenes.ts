/** What the installation holds when a request arrives, and the real values that a request can name. */
import { pack } from '@turnlog/sdk';
import { type Api, expectStatus, type SessionPaths } from '../support/api.js';
import { sha256 } from '../support/files.js';
import { type HeldLease, ManualWorker, USAGE } from '../support/manual-worker.js';
import {
  addAgent,
  addUser,
  type Client,
  issueServiceKey,
  memberPath,
  PASSWORD,
  put,
} from '../support/team.js';

/** A pack is a blob too, so every route that takes bytes takes these. */
export const BLOB = Buffer.from(pack([[sha256('packed'), Buffer.from('packed')]]));
const BLOB_HASH = sha256(BLOB.toString());
const FILE = { type: 'file', path: 'workspace/out/report', mode: 0o644, bytes: BLOB.length };
const MANIFEST = `${JSON.stringify({ ...FILE, blobs: [BLOB_HASH] })}\n`;
const REPOSITORY = { url: '/srv/git/example' };
const QUESTION = {
  kind: 'question',
  questions: [
    { question_id: 'q', prompt: 'Which?', options: [{ option_id: 'o', label: 'This' }], multi_select: false },
  ],
};
/** No claim of a scene asks for it, so its sessions stay queued. */
const UNSERVED_PROFILE = 'unserved';

interface Stage {
  api: Api;
  session: SessionPaths;
  lease: HeldLease;
}
type Step = (stage: Stage) => Promise<unknown>;

const claim: Step = async (stage) => (stage.lease = await new ManualWorker([stage.api]).claim(stage.session));
const start: Step = ({ lease }) => lease.start();
const release: Step = ({ lease }) => lease.release();
const control =
  (route: string): Step =>
  ({ api, session }) =>
    api.control(session, route);
const finish: Step = async ({ api, lease }) => {
  for (const content of [BLOB.toString(), MANIFEST]) {
    const path = `${lease.path}/blobs/files/${sha256(content)}`;
    expectStatus(
      await api.request('PUT', path, content, { 'content-type': 'application/octet-stream' }),
      204,
    );
  }
  await lease.end({ usage: USAGE, checkpoint_manifest: sha256(MANIFEST) });
};

interface Script {
  /** What happens to the session after its first message. With none, it has had no message. */
  steps?: Step[];
  /** The caller is a logged-in user of this role, in place of the owner's key. */
  role?: string;
  nextBatch?: number;
}

export const SCRIPTS: Record<string, Script> = {
  running: { steps: [claim, start] },
  created: {},
  queued: { steps: [] },
  leased: { steps: [claim] },
  'asking permission': { steps: [claim, start, ({ lease }) => lease.ask()], nextBatch: 2 },
  'asking a question': { steps: [claim, start, ({ lease }) => lease.ask(QUESTION)], nextBatch: 2 },
  checkpointed: { steps: [claim, start, finish] },
  pausing: { steps: [claim, start, control('pause')] },
  paused: { steps: [control('pause')] },
  stopped: { steps: [control('terminate')] },
  'recovery required': { steps: [claim, start, control('terminate'), release] },
  closing: { steps: [claim, start, control('close')] },
  closed: { steps: [control('close')] },
  'owner logged in': { steps: [], role: 'owner' },
  'member logged in': { steps: [], role: 'member' },
};

function once<Value>(make: () => Promise<Value>) {
  let made: Promise<Value> | undefined;
  return () => (made ??= make());
}

/** By role. */
export type Users = Map<string, Client>;

/** Each of its parts is made when a request first names it. */
export class Scene {
  private member?: Client;

  constructor(
    readonly api: Api,
    readonly script: Script,
    private readonly users: Users,
  ) {}

  project = once(() => this.api.createProject());
  key = once(() => issueServiceKey(this.api, ['sessions:read']));
  agent = once(() => addAgent(this.api));
  repository = once(async () => expectStatus(await this.api.post('/v1/repositories', REPOSITORY), 201).id);
  profile = once(async () => this.set(`/v1/profiles/of-${await this.project()}`, {}));
  price = once(async () =>
    this.set('/v1/prices/priced', { input_usd_per_million: '1', output_usd_per_million: '2' }),
  );

  get role() {
    return this.script.role ?? 'member';
  }

  async user() {
    if (!this.users.has(this.role)) this.users.set(this.role, await addUser(this.api, this.role));
    const user = this.users.get(this.role)!;
    if (user !== this.member) await put(this.api, memberPath(await this.project(), user));
    return (this.member = user);
  }

  session = once(async () => {
    const { api, script } = this;
    const project_id = await this.project();
    if (!script.steps) return api.openSession(project_id);
    const profile_id = script.steps.includes(claim) ? 'fake' : UNSERVED_PROFILE;
    const stage = { api, session: await api.startSession('hello', { project_id, profile_id }) } as Stage;
    for (const step of script.steps) await step(stage);
    return stage.session;
  });

  view = once(async () => this.api.read((await this.session()).v1));

  async secret() {
    return this.script.role ? (await this.user()).secret : this.api.server.key;
  }

  private async set(path: string, body: object) {
    return expectStatus(await this.api.request('PUT', path, body), 200);
  }
}

export type Lookup = (scene: Scene) => unknown;

const sessionId: Lookup = async (scene) => (await scene.session()).id;
const userId: Lookup = async (scene) => (await scene.user()).id;
const blobHash: Lookup = () => BLOB_HASH;
const password: Lookup = () => PASSWORD;
const first: Lookup = () => '1';

/** By a field's type and its name in snake_case. In a path, the segment before it can tell names apart. */
export const REAL_VALUES: Record<string, Record<string, Lookup>> = {
  string: {
    id: sessionId,
    session_id: sessionId,
    cursor: sessionId,
    'receipts/id': async (scene) => (await scene.session())['receipt']?.split('/').at(-1) ?? 'none',
    event_id: async (scene) => (await scene.api.events(await scene.session())).at(-1).id,
    project_id: (scene) => scene.project(),
    user_id: userId,
    member_id: userId,
    email: async (scene) => (await scene.user()).email,
    password,
    current_password: password,
    key_id: async (scene) => (await scene.key()).id,
    agent_id: async (scene) => (await scene.agent()).id,
    agent_release_id: async (scene) => (await scene.agent()).releaseId,
    repository_id: (scene) => scene.repository(),
    url: () => REPOSITORY.url,
    profile_id: async (scene) => (await scene.profile()).id,
    base_id: () => 'fake',
    profiles: async (scene) => (await scene.view()).profile_id,
    model: async (scene) => (await scene.price()).model,
    epoch: first,
    turn_id: first,
    target_turn_id: first,
    request_id: first,
    question_id: () => 'q',
    selected_option_ids: () => 'o',
    sha256: blobHash,
    hashes: blobHash,
    checkpoint_manifest: () => sha256(MANIFEST),
    path: () => 'report',
    since: () => '2020-01-01',
    until: () => '2100-01-01T09:00:00+09:00',
  },
  integer: {
    epoch: () => 1,
    batch: ({ script }) => script.nextBatch ?? 1,
    expected_revision: async (scene) => (await scene.view()).revision,
    expected_next_seq: async (scene) => (await scene.view()).next_seq,
  },
};

/** What an operation needs that its request does not name. */
export const PRECONDITIONS: Record<string, (api: Api) => Promise<unknown>> = {
  'DELETE /v1/projections/reproject': (api) => api.post('/v1/projections/reproject'),
};

/** Undoes the settings that could keep a scene from being made. */
export async function resetSettings(api: Api) {
  const limits = {
    queued_input_limit_per_session: 100,
    max_turn_seconds: 3600,
    session_cost_limit_usd: null,
    session_token_limit: null,
    transcript_limit_bytes: 2 ** 29,
    storage_limit_bytes: null,
  };
  expectStatus(await api.request('PUT', '/v1/limits', limits), 200);
  expectStatus(await api.request('PUT', `/v1/profiles/${UNSERVED_PROFILE}`, {}), 200);
  expectStatus(await api.post('/v1/profiles/fake/default'), 200);
}
