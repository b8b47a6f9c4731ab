import { randomUUID } from 'node:crypto';
import { textOf } from '../../connection.mjs';
import { take } from '../../stopwatch.mjs';
import { eventCountOf } from '../long-history.mjs';
import { PASSWORD } from '../team.mjs';

const has =
  (wanted, member = 'id') =>
  (items) =>
    items.some((item) => item[member] === wanted);

export async function timeAccess({ time, sdk, clientOf }) {
  const email = `${randomUUID()}@example.com`;
  const user = await time(
    () => sdk.users.create({ email, name: 'Swept', role: 'member', password: PASSWORD }),
    { email },
  );
  await time(() => take(sdk.users.list()), has(user.id));
  const { token } = await time(() => sdk.auth.login({ email, password: PASSWORD }), { token: Boolean });
  const { auth } = clientOf(token);
  await time(
    () => auth.me(),
    (me) => JSON.stringify(me).includes(user.id),
  );
  const new_password = `${PASSWORD}, again`;
  await time(() => auth.changePassword({ current_password: PASSWORD, new_password }));
  const again = clientOf((await sdk.auth.login({ email, password: new_password })).token);
  await time(() => again.auth.logout());

  const agent = await time(() => sdk.agents.create({ name: email }), { name: email });
  await time(() => sdk.agents.release(agent.id, {}), { agent_id: agent.id });
  await time(() => sdk.agents.addAdmin(agent.id, user.id));
  await time(
    () => sdk.agents.get(agent.id),
    (found) => JSON.stringify(found).includes(user.id),
  );
  await time(() => take(sdk.agents.list()), has(agent.id));
  await time(() => sdk.agents.removeAdmin(agent.id, user.id));
  await time(() => sdk.users.remove(user.id));

  const key = await time(() => sdk.apiKeys.create({ name: 'swept', scopes: ['sessions:read'] }), {
    key: Boolean,
  });
  await time(() => take(sdk.apiKeys.list()), has(key.id));
  await time(() => sdk.apiKeys.revoke(key.id));
}

export async function timeSettings({ time, sdk, clientOf, team, call, openApi, server }) {
  const id = 'swept';
  const model = randomUUID();
  await time(() => sdk.profiles.set(id, { model }), { id, model });
  await time(() => sdk.profiles.get(id), { id, model });
  await time(() => take(sdk.profiles.list()), has(id));
  await time(() => sdk.profiles.block(id), { blocked: true });
  await time(() => sdk.profiles.unblock(id), { blocked: false });
  await time(() => sdk.profiles.makeDefault(id), { id });
  await sdk.profiles.makeDefault('fake');

  await time(() => sdk.prices.set(model, { input_usd_per_million: '1', output_usd_per_million: '2' }), {
    model,
  });
  await time(() => take(sdk.prices.list()), has(model, 'model'));
  await time(() => sdk.prices.remove(model));

  const limits = { max_turn_seconds: 3000 };
  await time(() => sdk.limits.set(limits), { limits });
  await time(() => clientOf(team.tokens.owner).limits.get(), { limits });
  await time(() => clientOf(team.tokens.member).limits.get({ scope: 'me' }), { limits }, 'scope=me');

  await time(() => sdk.projections.status(), { generations: has('live', 'role') });
  if (openApi.paths['/v1/workers'])
    await time(() => sdk.workers.status(), { waiting: has(team.profiles[0].id, 'profile_id') });
  for (const path of ['/healthz', '/readyz']) await time(() => call('GET', path, 200), { status: Boolean });
  if (openApi.paths['/metrics'])
    await time(
      async () => textOf(await server.api.getAs(server.connection, team.tokens.owner, '/metrics')),
      (text) => text.includes('turnlog_leases'),
    );
}

/** The routes whose work is meant to grow with the installation. */
export async function timeWholeLog({ time, sdk, written }) {
  const isAll = (count) => count >= eventCountOf(written);
  async function countExported() {
    let count = 0;
    for await (const piece of sdk.audit.export()) count += piece.split('\n').length - 1;
    return count;
  }
  await time(countExported, isAll);
  await time(() => sdk.projections.check(), { difference_count: 0, event_count: isAll });
  const inDefault = written.filter(({ plan }) => !plan.isShared).length;
  await time(
    () => take(sdk.projects.sessions.list('default')),
    ({ length }) => length >= inDefault,
    'all',
  );

  await time(() => sdk.projections.reproject(), { generations: has('live', 'role') }, 'until it is accepted');
  // A small log may be rebuilt by now.
  const cancel = () =>
    sdk.projections
      .cancel()
      .catch((error) =>
        error.code === 'NOT_REPROJECTING' ? sdk.projections.status() : Promise.reject(error),
      );
  await time(cancel, { generations: (all) => !has('building', 'role')(all) });
}
