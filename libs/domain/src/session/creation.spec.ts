import { create, send } from '../../test/commands.js';
import { given } from '../../test/given.js';
import { lifecycleView, runView } from './views.js';

describe('creating a session', () => {
  it('leaves it created and idle when there is no message', () => {
    const session = given().when(create()).thenRecorded('session.created');
    expect(lifecycleView(session)).toMatchObject({
      status: 'created',
      name: null,
      nextSeq: 2,
      closedAt: null,
    });
    expect(runView(session)).toMatchObject({ status: 'idle', admission_state: 'active', revision: 0 });
  });

  it('activates it and queues turn 1 when there is a message', () => {
    const session = given()
      .when(create({ message: 'hi' }))
      .thenRecorded('session.created', 'session.activated', {
        type: 'turn.queued',
        turnId: '1',
        payload: { message: 'hi' },
      });
    expect(lifecycleView(session).status).toBe('active');
    expect(runView(session)).toMatchObject({
      status: 'queued',
      queued_turn_count: 1,
      next_seq: 4,
      revision: 0,
    });
  });

  it('keeps what it was created with', () => {
    const settings = {
      projectId: 'P',
      kind: 'consultiva',
      technical: true,
      traceParent: '00-a-b-01',
      createdBy: 'U',
    } as const;
    expect(lifecycleView(given(create(settings)).session)).toMatchObject(settings);
  });

  it('records nothing the second time', () => given(create()).when(create()).thenNothing());

  it('comes before any other command', () => given().when(send()).thenRefused('NOT_FOUND'));
});
