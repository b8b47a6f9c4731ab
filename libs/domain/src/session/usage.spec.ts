import { create, end, expire, moveTo, running, send, start } from '../../test/commands.js';
import { given } from '../../test/given.js';
import { usageView } from './views.js';

const DOLLAR_A_MILLION = { input_tokens: '1', output_tokens: '1', cached_tokens: '1' };
const usageOf = (input_tokens: number) => ({ model: 'm', input_tokens, output_tokens: 0, cached_tokens: 0 });
const spend = (turnId: string, tokens: number) =>
  end(turnId, { usage: usageOf(tokens), price: DOLLAR_A_MILLION });
const viewAfter = (...history: Parameters<typeof given>) => usageView(given(...history).session);

describe('cost', () => {
  it('is priced by kind of token and recorded in the event', () => {
    const usage = { model: 'm', input_tokens: 5, output_tokens: 3, cached_tokens: 11 };
    const price = { input_tokens: '3', output_tokens: '15', cached_tokens: '0.3' };
    const session = given(running())
      .when(end('1', { usage, price }))
      .thenRecorded(
        { type: 'usage.reported', payload: { ...usage, cost_usd: '0.0000633' } },
        'checkpoint.committed',
        'turn.ended',
      );
    expect(usageView(session)).toMatchObject({
      cost: { amount_usd: '0.0000633', complete: true, reported_turn_count: 1 },
      token_count: 19,
    });
  });

  it('is incomplete while a turn is open', () =>
    expect(viewAfter(running(), spend('1', 1), send()).cost).toMatchObject({
      complete: false,
      open_turn_count: 1,
    }));

  it.each([
    ['had no price', end('1', { usage: usageOf(10) })],
    ['reported nothing', end('1')],
    ['lost its worker', expire()],
  ])('stays incomplete when a turn %s', (_, ending) =>
    expect(viewAfter(running(), ending).cost).toMatchObject({
      complete: false,
      reported_turn_count: 0,
      unreported_turn_count: 1,
      open_turn_count: 0,
    }),
  );

  it('is complete when a turn never ran', () =>
    expect(viewAfter(create(), send(), moveTo('closing')).cost).toMatchObject({
      amount_usd: '0',
      complete: true,
    }));
});

describe('the budget', () => {
  const tenCentsSpent = [
    ...running({ limits: { cost_limit_usd: '0.8' } }),
    spend('1', 100_000),
    send(),
    start('2'),
  ];

  it('of 0.8 is reached by 0.1 and 0.7, which floating point would miss', () => {
    expect(viewAfter(tenCentsSpent, spend('2', 700_000))).toMatchObject({
      cost: { amount_usd: '0.8' },
      budget_exceeded: true,
    });
    expect(viewAfter(tenCentsSpent, spend('2', 699_999)).budget_exceeded).toBe(false);
  });

  it.each([
    [99, false],
    [100, true],
  ])('of 100 tokens, after %i, is exceeded: %s', (tokens, exceeded) =>
    expect(viewAfter(running({ limits: { token_limit: 100 } }), spend('1', tokens)).budget_exceeded).toBe(
      exceeded,
    ),
  );

  it('is never reached without a limit', () =>
    expect(viewAfter(running({ limits: { cost_limit_usd: null } }), spend('1', 1e15)).budget_exceeded).toBe(
      false,
    ));
});

describe('run time', () => {
  it('counts from the start of a turn to its end, not its wait in the queue', () =>
    expect(given(running(), end('1')).session.usage.runMilliseconds).toBe(2000));
});
