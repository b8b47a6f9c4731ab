/** What can happen to a session next. A move becomes a command only when it is made, so most of them fit the state. */
import { LIFECYCLE_STATUSES, orderFor, RECOVERY_DECISIONS } from '@turnlog/domain';
import type { Catalog, Session, SessionCommand } from '@turnlog/domain';
import fc from 'fast-check';
import { block, catalogAfter, profile } from '../../../domain/test/catalogs.js';
import * as commands from '../../../domain/test/commands.js';

type CommandOf = (session: Session, dice: number) => SessionCommand;

const oneOf = <Item>(items: readonly Item[], dice: number) => items[dice % items.length];
/** One in eight is off by one. */
const mostly = (right: number, dice: number) => (dice >= 56 ? right - 1 : right);

const someTurn = ({ runningTurn, turnCount }: Session, dice: number) =>
  (dice % 2 === 0 && runningTurn?.id) || String(turnCount + 1 - (dice % 3));
const lease = ({ lastEpoch }: Session, dice: number) => commands.leaseOf(mostly(lastEpoch, dice));
const batch = (session: Session, dice: number) => ({
  lease: lease(session, dice),
  turnId: session.runningTurn?.id ?? '1',
  batch: (session.lease?.lastBatch ?? 0) + 1,
});
const control =
  (name): CommandOf =>
  ({ revision }, dice) =>
    commands.control(name, mostly(revision, dice));

/** The next step of a worker that does as it is told. */
export const obey: CommandOf = (session, dice) => {
  if (!session.lease) return commands.claim();
  const held = commands.leaseOf(session.lease.epoch);
  const { action, turn_id: turnId } = orderFor(session);
  if (action === 'confirm_ready') return commands.ready(held);
  if (action === 'stop_turn') return commands.end(turnId!, { lease: held, status: 'interrupted' });
  if (action !== 'run_turn') return commands.release(held);
  if (!session.runningTurn) return commands.start(turnId!, held);
  return commands.end(turnId!, {
    lease: held,
    status: oneOf(['completed', 'completed', 'failed'] as const, dice),
  });
};

const callTool: CommandOf = (session, dice) =>
  commands.output([commands.toolUse(`call-${dice % 4}`)], batch(session, dice));
const ask: CommandOf = (session, dice) => commands.ask(commands.PERMISSION, batch(session, dice));
const answer: CommandOf = ({ requestCount }, dice) => commands.permit(String(mostly(requestCount, dice)));

/** Like `obey`, but turns take a while, so that other moves meet them. */
const goOn: CommandOf = (session, dice) =>
  (session.runningTurn
    ? oneOf([obey, obey, callTool, ask, session.openRequests.length > 0 ? answer : ask], dice)
    : obey)(session, dice);

const USAGE = { model: 'fake', input_tokens: 3, output_tokens: 5, cached_tokens: 7 };

const WITH_OTHER = [profile('other', { base_id: 'fake', auto_allow_tools: ['Bash'] })];
const CATALOGS = [[], [], [], [block('fake')], [profile('fake', { model: 'newer' })]].map((changes) =>
  catalogAfter(...WITH_OTHER, ...changes),
);

/** One of the catalogs, as a later change than any that the session has heard of. */
function nextCatalog({ lastSeq }: Session, dice: number): Catalog {
  const { setupOf, standingOf } = oneOf(CATALOGS, dice);
  return { setupOf, standingOf: (taken) => ({ ...standingOf(taken), catalog_seq: lastSeq }) };
}

const BUDGETS = [
  { tokenLimit: 15 },
  { costLimitUsd: '0' },
  ...Array(3).fill({ tokenLimit: null, costLimitUsd: '25' }),
];

/** Each with its weight. Moves that end a session are rare, or most walks would be over at once. */
export const COMMANDS: Record<string, [number, CommandOf]> = {
  send: [14, () => commands.send()],
  note: [1, () => commands.append([commands.content('note')])],
  pause: [5, control('pause')],
  resume: [12, control('resume')],
  terminate: [3, control('terminate')],
  close: [1, control('close')],
  interrupt: [5, (session, dice) => commands.interrupt(someTurn(session, dice))],
  cancel: [2, (session, dice) => commands.cancel(someTurn(session, dice))],
  answer: [2, answer],
  decide: [
    14,
    ({ revision, unknownTurn }, dice) =>
      commands.recover(
        oneOf(
          RECOVERY_DECISIONS.filter((decision) => decision !== 'close' || dice < 20),
          dice,
        ),
        mostly(revision, dice),
        unknownTurn?.id,
      ),
  ],
  transition: [1, (_, dice) => commands.moveTo(oneOf(LIFECYCLE_STATUSES, dice))],
  changeProfile: [
    3,
    (session, dice) =>
      commands.changeProfile(
        oneOf(['fake', 'other'], dice),
        nextCatalog(session, dice),
        mostly(session.revision, dice),
      ),
  ],
  changeCatalog: [3, (session, dice) => commands.follow(nextCatalog(session, dice))],
  setBudget: [3, (_, dice) => commands.setBudget(oneOf(BUDGETS, dice))],
  goOn: [60, goOn],
  claim: [2, () => commands.claim()],
  start: [3, (session, dice) => commands.start(someTurn(session, dice), lease(session, dice))],
  end: [2, (session, dice) => commands.end(someTurn(session, dice), { lease: lease(session, dice) })],
  callTool: [1, callTool],
  ask: [1, ask],
  report: [
    2,
    (session, dice) => ({
      type: 'reportUsage',
      ...batch(session, dice),
      usage: USAGE,
      price: commands.FAKE_PRICE,
    }),
  ],
  release: [1, (session, dice) => commands.release(lease(session, dice))],
  failStart: [2, ({ lastEpoch }) => commands.failStart(lastEpoch)],
  lose: [3, ({ lastEpoch }, dice) => commands.expire(mostly(lastEpoch, dice))],
};

const OTHER_WEIGHTS = { resend: 8, jump: 12, crashLoop: 5, neglect: 3, project: 2 };
const weights = [
  ...Object.entries(COMMANDS).map(([name, [weight]]) => [name, weight] as const),
  ...Object.entries(OTHER_WEIGHTS),
];

export const moves = fc.array(
  fc.noBias(
    fc.record({
      name: fc.oneof(...weights.map(([name, weight]) => ({ weight, arbitrary: fc.constant(name) }))),
      dice: fc.nat(63),
    }),
  ),
  { maxLength: 130, size: 'max' },
);

export const creations = fc
  .record({
    kind: fc.constantFrom('criativa', 'criativa', 'consultiva'),
    message: fc.constantFrom('hello', undefined),
    profile: fc.record({ idle_timeout_seconds: fc.constantFrom(null, null, null, 3000) }),
    limits: fc.record({ token_limit: fc.constantFrom(null, null, 15) }),
  })
  .map(commands.create);
