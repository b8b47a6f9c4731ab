import {
  ask,
  close,
  end,
  expire,
  moveTo,
  pause,
  PERMISSION,
  permit,
  running,
  send,
  start,
  terminate,
} from '../../test/commands.js';
import { given } from '../../test/given.js';
import { succeeded, viewAfter } from '../../test/outcomes.js';

const options = ['a', 'b'].map((id) => ({ option_id: id, label: id }));
const QUESTIONS = {
  kind: 'question',
  questions: [
    { question_id: 'one', prompt: 'Which?', options, multi_select: false },
    { question_id: 'many', prompt: 'Which ones?', options, multi_select: true },
  ],
} as const;

const pick = (question_id: string, ...selected_option_ids: string[]) => ({
  question_id,
  selected_option_ids,
});
const reply = (...answers) =>
  ({ type: 'answer', requestId: '1', reply: { kind: 'question', answers } }) as const;
const resolved = (action: string, cause: string) => ({
  type: 'request.resolved',
  turnId: '1',
  payload: { action, cause },
});
const asking = [...running(), ask()];

describe('a request', () => {
  it('makes the turn need input until the last open one is answered', () => {
    const two = [...asking, ask(PERMISSION, { batch: 2 })];
    expect(viewAfter(two)).toMatchObject({ status: 'needs_input', pending_request_count: 2 });
    expect(given(two, permit('2')).session.runningTurn!.status).toBe('needs_input');
    expect(viewAfter(two, permit('2'), permit('1'))).toMatchObject({
      status: 'running',
      pending_request_count: 0,
      revision: 0,
    });
  });

  it('is stored once when it is sent twice', () => given(asking).when(ask()).thenNothing());

  it("keeps the text of a tool's input", () => {
    const inputJson = '{"n":1915883588174806058,"x":1.0}';
    expect(given(running()).when(ask({ ...PERMISSION, inputJson })).decision[0].payloadJson).toContain(
      inputJson,
    );
  });

  it('is closed before its turn ends', () => {
    given(asking)
      .when(end('1'))
      .thenRecorded('checkpoint.committed', resolved('deny', 'turn_ended'), 'turn.ended');
    given(asking)
      .when(expire())
      .thenRecorded('lease.expired', resolved('deny', 'turn_ended'), 'turn.ended', 'recovery.required');
    given(asking, end('1')).when(permit()).thenRefused('REQUEST_STALE');
  });

  it('does not share its id with one of an earlier turn', () => {
    const later = given(asking, end('1'), send(), start('2'), ask(PERMISSION, { turnId: '2', batch: 2 }));
    later.when(permit('1')).thenRefused('REQUEST_STALE');
    later.when(permit('2')).thenRecorded('receipt.issued', { type: 'request.resolved', turnId: '2' });
  });

  it('in a consultiva session is denied at once by the engine, unless it is a question', () => {
    const consulting = given(running({ kind: 'consultiva' }));
    const session = consulting
      .when(ask())
      .thenRecorded('request.opened', { ...resolved('deny', 'kind_cannot_execute'), byEngine: true });
    expect(session.runningTurn!.status).toBe('running');
    consulting.when(ask(QUESTIONS)).thenRecorded('request.opened');
    given(running({ kind: 'consultiva' }), ask())
      .when(ask())
      .thenNothing();
  });
});

describe('an answer', () => {
  it.each(['allow', 'deny'] as const)('can %s, once', (action) => {
    given(asking).when(permit('1', action)).thenRecorded('receipt.issued', resolved(action, 'answered'));
    given(asking, permit('1', action)).when(permit()).thenRefused('REQUEST_STALE');
  });

  it.each([pause(), close()])('is taken while a $control drains', (draining) =>
    expect(given(asking, draining, permit()).receipts('answer')).toMatchObject([
      succeeded({ request_id: '1', action: 'allow' }),
    ]),
  );

  it.each([
    ['SESSION_STOPPED', terminate()],
    ['RECOVERY_REQUIRED', expire()],
    ['SESSION_CLOSED', moveTo('closed_abnormally')],
  ] as const)('is refused with %s', (code, step) => given(asking, step).when(permit()).thenRefused(code));

  it('needs a request that was made', () => given(asking).when(permit('2')).thenRefused('NOT_FOUND'));

  it('must be of the kind that was asked', () => {
    given(asking)
      .when(reply(pick('one', 'a')))
      .thenRefused('VALIDATION_FAILED', 'kind');
    given(running(), ask(QUESTIONS)).when(permit()).thenRefused('VALIDATION_FAILED', 'kind');
  });

  it('to questions holds options or free text', () => {
    const answers = [{ ...pick('one'), free_text: 'neither' }, pick('many', 'b', 'a')];
    given(running(), ask(QUESTIONS))
      .when(reply(...answers))
      .thenRecorded('receipt.issued', { payload: { action: 'answer', answers } });
  });

  it.each([
    ['lacks question many', [pick('one', 'a')]],
    ['answers[1].question_id', [pick('one', 'a'), pick('other', 'a')]],
    ['answered twice', [pick('one', 'a'), pick('one', 'b'), pick('many', 'a')]],
    ['answers[0].selected_option_ids', [pick('one', 'c'), pick('many', 'a')]],
    ['one option only', [pick('one', 'a', 'b'), pick('many', 'a')]],
    ['answers[1].selected_option_ids', [pick('one', 'a'), pick('many', 'a', 'a')]],
    ['free_text', [{ ...pick('one'), free_text: ' ' }, pick('many', 'a')]],
  ])('to questions is refused, naming %j', (message, answers) =>
    given(running(), ask(QUESTIONS))
      .when(reply(...answers))
      .thenRefused('VALIDATION_FAILED', message),
  );
});
