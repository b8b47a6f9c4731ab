import {
  claim,
  create,
  dimes,
  end,
  interrupt,
  release,
  running,
  send,
  setBudget,
  spend,
  start,
  tick,
} from '../../test/commands.js';
import { given, wait } from '../../test/given.js';
import { inState } from '../../test/histories.js';
import { ended, viewAfter } from '../../test/outcomes.js';
import { claimableSince } from './leases.js';
import { usageView } from './views.js';
import { orderFor } from './work.js';

const STOP = { type: 'turn.interrupt_requested', turnId: '1', payload: { reason: 'budget_exceeded' } };
const limited = running({ limits: { cost_limit_usd: '0.8' } });
const spent = [...limited, spend(8), end('1')];

describe('a report', () => {
  it('just under the limit stops nothing', () => {
    const session = given(running({ limits: { cost_limit_usd: '0.800000000001' } }))
      .when(spend(8))
      .thenRecorded('usage.reported');
    expect(usageView(session).budget_exceeded).toBe(false);
  });

  it('stops the turn when 0.1 and 0.7 reach 0.8', () => {
    const session = given(limited, spend(1))
      .when(spend(7, { batch: 2 }))
      .thenRecorded('usage.reported', STOP);
    expect(usageView(session)).toMatchObject({ cost: { amount_usd: '0.8' }, budget_exceeded: true });
    expect(orderFor(session).action).toBe('stop_turn');
  });

  it('stops the turn at the token limit, even with no price', () => {
    given(running({ limits: { token_limit: 8 } }))
      .when({ ...spend(8), price: undefined })
      .thenRecorded('usage.reported', STOP);
  });

  it('does not stop a turn twice', () => {
    given(limited, spend(8))
      .when(spend(1, { batch: 2 }))
      .thenRecorded('usage.reported');
    given(limited, interrupt()).when(spend(8)).thenRecorded('usage.reported');
  });

  it('counts once when it is sent twice', () => given(limited, spend(8)).when(spend(8)).thenNothing());

  it('that comes with the ending leaves the turn completed, and holds the next', () => {
    const session = given(limited, send())
      .when(end('1', dimes(9)))
      .thenRecorded('usage.reported', 'checkpoint.committed', ended('1', 'completed'));
    expect(orderFor(session).action).toBe('idle');
  });
});

describe('a spent budget', () => {
  it('ends the turn as interrupted, whatever the agent says', () => {
    given(limited, spend(8)).when(end('1')).thenRecorded('checkpoint.committed', ended('1', 'interrupted'));
  });

  it('loses a worker that ignores the stop', () =>
    expect(viewAfter(limited, spend(8), wait(30), tick()).attention).toMatchObject({ code: 'WORKER_LOST' }));

  it('queues messages, starts none and asks for no worker', () => {
    expect(viewAfter(spent, send())).toMatchObject({
      status: 'queued',
      attention: { code: 'BUDGET_EXCEEDED' },
    });
    given(spent, send()).when(start('2')).thenNothing();
    expect(claimableSince(given(spent, send(), release()).session)).toBeNull();
  });

  it('is what a limit of zero is from the start', () =>
    given(create({ message: 'hi', limits: { cost_limit_usd: '0' } }))
      .when(claim())
      .thenNothing());
});

describe('setting a budget', () => {
  it.each(['0.9', null])('to %s lets the next turn start, at the same revision', (costLimitUsd) => {
    const raised = [...spent, send(), setBudget({ costLimitUsd })];
    expect(viewAfter(raised)).toMatchObject({ attention: null, revision: 0 });
    given(raised).when(start('2')).thenRecorded('turn.started');
  });

  it('keeps the limit that it leaves out', () =>
    expect(usageView(given(spent, setBudget({ tokenLimit: 100 })).session)).toMatchObject({
      cost_limit_usd: '0.8',
      token_limit: 100,
      budget_exceeded: true,
    }));

  it('to what is already spent stops the running turn', () => {
    given(limited, spend(3))
      .when(setBudget({ costLimitUsd: '0.3' }))
      .thenRecorded('usage.budget_set', STOP);
  });

  it.each(Object.keys(inState).filter((state) => state !== 'closed'))('works in %s', (state) => {
    given(inState[state])
      .when(setBudget({ tokenLimit: 5 }))
      .thenRecorded('usage.budget_set');
  });

  it('is refused once closed', () =>
    given(inState.closed)
      .when(setBudget({ tokenLimit: 5 }))
      .thenRefused('SESSION_CLOSED'));
});
