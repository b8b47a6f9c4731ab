import {
  claimableSince,
  isClosed,
  isCostComplete,
  nextDeadline,
  runView,
  type Session,
  SYSTEM,
  toPicodollars,
} from '@turnlog/domain';
import type { Prisma } from '../generated/sqlite/client.js';
import type { Row } from '../generations/changes.js';
import { catalogKeyOf } from './catalog-key.js';
import type { SessionFold } from './session-fold.js';
import { titleKey } from './title-key.js';

/** A read model: its primary key, and the rows that a fold changes in it. */
export interface Table {
  readonly name: Prisma.ModelName;
  readonly key: readonly string[];
  rows(session: Session, fold: SessionFold): Row[];
}

type RowOf<Name extends Prisma.ModelName> = Prisma.TypeMap['model'][Name]['payload']['scalars'];

/** Has the compiler check a table's rows against its Prisma model. */
function table<Name extends Prisma.ModelName>(
  name: Name,
  key: readonly (keyof RowOf<Name> & string)[],
  rows: (session: Session, fold: SessionFold) => RowOf<Name>[],
): Table {
  return { name, key, rows };
}

export const PICODOLLARS_PER_MICRODOLLAR = 1_000_000n;

/** A wild price or report must not overflow a column, which would stop the projector for good. */
const MAX_SUMMED_COST = toPicodollars('1000000000');

export const createdDayOf = (time: string): string => time.slice(0, 'YYYY-MM-DD'.length);

const timeColumn = (time: number | null): bigint | null => (time === null ? null : BigInt(time));

type WorkColumns = Pick<
  RowOf<'Session'>,
  'claimableSince' | 'catalogKey' | 'deadline' | 'leaseEpoch' | 'builtInWorkerId'
>;

/** A session that this build cannot fold is left to the workers and timers of a build that can. */
const NO_WORK: WorkColumns = {
  claimableSince: null,
  catalogKey: null,
  deadline: null,
  leaseEpoch: null,
  builtInWorkerId: null,
};

function workColumns(session: Session): WorkColumns {
  return {
    claimableSince: timeColumn(claimableSince(session)),
    catalogKey: isClosed(session) ? null : catalogKeyOf(session),
    deadline: timeColumn(nextDeadline(session)),
    leaseEpoch: session.lease?.epoch ?? null,
    builtInWorkerId: session.lease?.holder === SYSTEM.by ? session.lease.workerId : null,
  };
}

export const TABLES: readonly Table[] = [
  table('Session', ['id'], (session, { hash, stalledBy }) => {
    const view = runView(session);
    return [
      {
        id: session.id,
        projectId: session.projectId,
        createdBy: session.createdBy,
        profileId: session.profileId,
        agentId: session.agentId,
        status: view.status,
        admissionState: view.admission_state,
        attention: view.attention?.code ?? null,
        needsPerson: !isClosed(session) && (view.attention !== null || view.pending_request_count > 0),
        technical: session.technical,
        revision: session.revision,
        nextSeq: view.next_seq,
        titleKey: titleKey(session.title ?? ''),
        ...(stalledBy ? NO_WORK : workColumns(session)),
        prunedAt: timeColumn(session.prunedAt === null ? null : Date.parse(session.prunedAt)),
        hash,
        state: JSON.stringify(session),
      },
    ];
  }),

  table('Turn', ['sessionId', 'number'], ({ id }, { turns }) =>
    Array.from(turns, ([number, turn]) => ({ sessionId: id, number, state: JSON.stringify(turn) })),
  ),

  table('Receipt', ['sessionId', 'seq'], ({ id }, { receipts }) =>
    Array.from(receipts, ([seq, receipt]) => ({ sessionId: id, seq, state: JSON.stringify(receipt) })),
  ),

  table('Usage', ['sessionId'], (session, { hasEngineEvents }) => {
    if (!hasEngineEvents) return [];
    const exactCost = toPicodollars(session.usage.costUsd);
    const cost = exactCost < MAX_SUMMED_COST ? exactCost : MAX_SUMMED_COST;
    return [
      {
        sessionId: session.id,
        createdAt: BigInt(Date.parse(session.createdAt)),
        createdDay: createdDayOf(session.createdAt),
        createdBy: session.createdBy,
        projectId: session.projectId,
        userId: session.userId,
        agentId: session.agentId,
        profileId: session.profileId,
        costMicrodollars: cost / PICODOLLARS_PER_MICRODOLLAR,
        costPicodollars: cost % PICODOLLARS_PER_MICRODOLLAR,
        incompleteCount: isCostComplete(session) && cost === exactCost ? 0 : 1,
        tokenCount: BigInt(session.usage.tokenCount),
        runSeconds: BigInt(Math.round(session.usage.runMilliseconds / 1000)),
      },
    ];
  }),

  table('IdempotencyKey', ['sessionId', 'key'], ({ id }, { keys }) =>
    Array.from(keys.values(), ({ key, request, firstSeq, lastSeq }) => ({
      sessionId: id,
      key,
      request,
      firstSeq,
      lastSeq,
    })),
  ),
];
