import { claim, create, end, output, content, running, send, start } from '../../test/commands.js';
import { given } from '../../test/given.js';
import { orderFor } from './work.js';
import { runView } from './views.js';

describe('a message', () => {
  it('activates a session that was only created', () => {
    given(create()).when(send('hi')).thenRecorded('session.activated', { type: 'turn.queued', turnId: '1' });
  });

  it('queues behind the running turn, with the next number', () => {
    const session = given(running()).when(send()).thenRecorded({ type: 'turn.queued', turnId: '2' });
    expect(runView(session)).toMatchObject({ status: 'running', current_turn_id: '1', queued_turn_count: 1 });
  });

  it('is refused while the queue is full, and taken once a turn has started', () => {
    const full = [create({ limits: { queued_input_limit: 2 } }), send(), send()];
    given(full).when(send()).thenRefused('QUEUE_LIMIT_EXCEEDED');
    given(full, claim(), start('1')).when(send()).thenRecorded({ turnId: '3' });
  });

  it('leaves its text out of the state', () =>
    expect(JSON.stringify(given(create(), send('a secret')).session)).not.toContain('a secret'));
});

describe('a turn', () => {
  it('does not start before an earlier one', () =>
    given(create(), send(), send(), claim()).when(start('2')).thenNothing());

  it('does not start while another runs', () => given(running(), send()).when(start('2')).thenNothing());

  it('never starts twice', () => {
    given(running()).when(start('1')).thenNothing();
    given(running(), end('1')).when(start('1')).thenNothing();
  });

  it('is handed to the worker when the one before has ended', () => {
    expect(orderFor(given(running(), send()).session)).toEqual({
      action: 'run_turn',
      turn_id: '1',
      tag: expect.any(String),
    });
    expect(orderFor(given(running(), send(), end('1')).session)).toEqual({
      action: 'run_turn',
      turn_id: '2',
      tag: expect.any(String),
    });
  });

  it('ends together with a checkpoint, numbered from 0', () => {
    const checkpoint = (revision: number) => ({ type: 'checkpoint.committed', payload: { revision } });
    given(running()).when(end('1')).thenRecorded(checkpoint(0), 'turn.ended');
    given(running(), end('1'), send(), start('2')).when(end('2')).thenRecorded(checkpoint(1), 'turn.ended');
  });

  it('ends once, and a resent ending leaves the next turn alone', () =>
    given(running(), end('1'), send(), start('2'))
      .when(end('1', { status: 'failed' }))
      .thenNothing());

  it.each(['2', '3'])('cannot end before it starts (turn %s)', (turnId) =>
    given(running(), send()).when(end(turnId)).thenRefused('TURN_NOT_RUNNING'),
  );

  it('is not ended by a result event', () =>
    expect(runView(given(running(), output([content('result')])).session).status).toBe('running'));

  it.each([
    ['completed', 'idle'],
    ['failed', 'idle'],
    ['interrupted', 'stopped'],
  ] as const)('that ends %s leaves the session %s', (ending, status) =>
    expect(runView(given(running(), end('1', { status: ending })).session)).toMatchObject({
      status,
      admission_state: 'active',
      current_turn_id: null,
      revision: 0,
    }),
  );
});
