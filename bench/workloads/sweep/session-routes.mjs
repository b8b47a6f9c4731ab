import { text } from 'node:stream/consumers';
import { take } from '../../stopwatch.mjs';
import { carryPack, NEVER, OUTPUT, PERMISSION, startTurn, uploadOutput } from './by-hand.mjs';
import { PROFILE } from './installations.mjs';

const ACCEPTED = { receipt_status: 'accepted' };
const NOTE = { type: 'note', actor: { kind: 'user', id: 'sweep' }, payload: { text: 'Noted.' } };

async function control({ time, sdk }, id, name, fields) {
  const body = { expected_revision: (await sdk.sessions.get(id)).revision, ...fields };
  const send =
    name === 'recover'
      ? () => sdk.sessions.recoveryDecisions.create(id, body)
      : () => sdk.sessions[name](id, body);
  return time(send, ACCEPTED);
}

/** One session from its first message to its close, as its worker and its user see it. */
export async function timeRun(context) {
  const { time, sdk, worker } = context;
  const { sessions } = sdk;
  const { id, lease, next } = await startTurn(context);
  await time(() => worker.heartbeat([{ session_id: id, epoch: lease.epoch }]), { lost: [] });
  await time(() => worker.nextOrder(lease, { wait: 0 }, NEVER), { action: 'run_turn' });
  await time(() => worker.appendEvents(lease, next(), [{ type: 'assistant', payload: { text: 'Hello.' } }]));
  await time(() => worker.reportUsage(lease, next(), { model: 'fake', input_tokens: 1, output_tokens: 2 }));
  await time(
    () => worker.readHistory(lease, 3),
    (events) => events.at(-1).seq === 2,
  );
  const { request_id } = await time(() => worker.openRequest(lease, next(), PERMISSION), { request_id: '1' });
  await time(() => take(sessions.requests.list(id)), { length: 1, 0: { request_id } });
  await time(
    () => sessions.requests.answer(id, { request_id, kind: 'permission', action: 'allow' }),
    ACCEPTED,
  );
  await time(() => worker.awaitResolution(lease, request_id, 0, NEVER), { resolution: { action: 'allow' } });
  await time(() => sessions.messages.send(id, { message: 'And then?' }), { turn_id: '2' });
  await time(() => sessions.turns.cancel(id, '2'), ACCEPTED);
  await time(() => sessions.setBudget(id, { token_limit: 1000 }), { token_limit: 1000, token_count: 3 });
  await time(() => sessions.rename(id, { title: 'Renamed' }), { title: 'Renamed' });

  await carryPack(context, lease);
  const { file, manifest } = await uploadOutput(context, lease);
  const { receipt_id } = await time(() => sessions.interrupt(id, { target_turn_id: '1' }), ACCEPTED);
  await time(() => worker.endTurn(lease, '1', { status: 'interrupted', checkpoint_manifest: manifest }));
  await time(() => sdk.receipts.get(receipt_id), { status: 'succeeded' });
  await time(
    async () => text(await worker.getBlob(lease, { kind: 'files', sha256: file }, NEVER)),
    OUTPUT.text,
  );
  await time(() => take(sessions.outputs.list(id)), { length: 1, 0: { path: OUTPUT.path } });
  await time(() => text(sessions.outputs.download(id, OUTPUT.path)), OUTPUT.text);
  await time(() => text(sessions.outputs.blob(id, file)), OUTPUT.text);
  await control(context, id, 'pause');
  await time(() => worker.release(lease, {}));

  await control(context, id, 'resume');
  const {
    items: [second],
  } = await worker.claim({ worker_id: 'sweep', profiles: [PROFILE], max: 1, wait: 10 }, NEVER);
  await time(() => worker.confirmReady(second));
  await sessions.messages.send(id, { message: 'Again.' });
  await worker.startTurn(second, '3');
  await control(context, id, 'terminate');
  await worker.release(second, {});
  await control(context, id, 'recover', { decision: 'abandon', target_turn_id: '3', reason: 'Not needed.' });
  await control(context, id, 'setProfile', { profile_id: 'fake' });
  await control(context, id, 'close');
  await time(() => sessions.get(id), { admission_state: 'closed', profile_id: 'fake' }, 'closed');
}

/** Reads of the installation's long session. */
export async function timeReads({ time, sdk, call, long: { id, eventCount, plan } }) {
  const { sessions } = sdk;
  const turn_id = String(plan.turnCount);
  await time(() => sessions.get(id), { id, next_seq: eventCount + 1 });
  await time(
    () => sessions.get(id, { atSeq: eventCount - 1 }),
    { next_seq: eventCount },
    'atSeq near the end',
  );
  await time(() => sessions.usage(id), { token_count: 2 * plan.turnCount });
  await time(() => take(sessions.turns.list(id, { pageSize: 10 }), 10), { 9: { turn_id: '10' } });
  await time(() => sessions.turns.get(id, turn_id), { turn_id, status: 'completed' });
  await time(() => take(sessions.events.list(id)), { length: eventCount }, 'all, NDJSON');
  await time(
    () => take(sessions.events.stream(id, { afterSeq: eventCount - 1 }), 1),
    { 0: { seq: eventCount } },
    'the last, SSE',
  );
  await time(() => sdk.projects.sessions.get('default', id), { id, nextSeq: eventCount + 1 });
  await time(
    () => text(sdk.audit.export({ sessionId: id })),
    (lines) => lines.includes(`"seq":${eventCount},`),
    'one session',
  );
  for (const events of [`/v1/sessions/${id}/events`, `/projects/default/sessions/${id}/events`]) {
    await time(() => call('GET', `${events}?limit=20`, 200), { nextCursor: 20 });
    const latest = { items: { 19: { seq: eventCount } } };
    const { items } = await time(() => call('GET', `${events}?limit=20&latest=true`, 200), latest, 'latest');
    await time(() => call('GET', `${events}/${items[0].id}`, 200), items[0]);
  }
}

export async function timeProjects({ time, sdk, call, team, written }) {
  const { projects } = sdk;
  const memberId = team.others[1].id;
  const { id: projectId } = await time(() => projects.create({ name: 'Swept' }), { name: 'Swept' });
  await time(
    () => take(projects.list()),
    (all) => all.some(({ id }) => id === projectId),
  );
  await time(() => projects.members.add(projectId, memberId));
  await time(
    () => take(projects.members.list(projectId)),
    (all) => all.some(({ id }) => id === memberId),
  );
  await time(() => projects.members.remove(projectId, memberId));

  const settings = { url: 'https://example.com/swept.git' };
  const { id: repositoryId } = await time(() => sdk.repositories.create(settings), settings);
  await time(() => sdk.repositories.set(repositoryId, { ...settings, ref: 'main' }), { ref: 'main' });
  await time(
    () => take(sdk.repositories.list()),
    (all) => all.some(({ id }) => id === repositoryId),
  );
  // No worker serves this profile, so nothing is cloned.
  const bootstrap = { repositoryId, profileId: team.profiles[0].id };
  await time(() => projects.bootstrap(projectId, bootstrap), { sessionId: { length: 26 } });

  const { id, nextSeq } = await time(() => projects.sessions.create('default', { kind: 'criativa' }), {
    status: 'created',
  });
  await time(() => sdk.sessions.events.append(id, NOTE), { seq: nextSeq, payload: NOTE.payload });
  await time(() => call('PATCH', `/projects/default/sessions/${id}`, 200, { name: 'Named' }), {
    name: 'Named',
  });
  await time(() => projects.sessions.transition('default', id, { status: 'active' }), { status: 'active' });
  await time(() => projects.sessions.latest('default'), { id });
  await time(
    () => call('GET', '/projects/default/sessions?limit=50', 200),
    { length: 50, 0: { id: written[0].id } },
    'a page',
  );
}
