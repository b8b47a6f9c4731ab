import { unavailable } from '@turnlog/domain';
import type pg from 'pg';
import { Heartbeats, type HeldLease, type LeaseKey, leaseName } from '../work/heartbeats.js';

// In one order everywhere, so that two nodes never wait for each other's rows.
const INSERT = `
  INSERT INTO turnlog.heartbeats SELECT DISTINCT *, now() FROM unnest($1::text[], $2::integer[]) ORDER BY 1, 2
  ON CONFLICT (session_id, epoch)`;
const BEAT = `${INSERT} DO UPDATE SET heard_at = excluded.heard_at`;
const START_PERIODS = `${INSERT} DO NOTHING`;

// Rows of ended leases go once they are well past any use.
const SILENT = `
  WITH forgotten AS (DELETE FROM turnlog.heartbeats WHERE heard_at < now() - make_interval(secs => $1 * 2 + 10))
  SELECT session_id AS "sessionId", epoch FROM turnlog.heartbeats WHERE heard_at < now() - make_interval(secs => $1)`;

/** For several nodes: in PostgreSQL and on its clock, so a worker may beat on any node. */
export class SharedHeartbeats extends Heartbeats {
  constructor(
    readonly leaseSeconds: number,
    private readonly pool: pg.Pool,
  ) {
    super();
  }

  async beat(leases: readonly LeaseKey[]): Promise<void> {
    await this.query(BEAT, columnsOf(leases));
  }

  async silent(held: readonly HeldLease[]): Promise<HeldLease[]> {
    if (held.length === 0) return [];
    await this.query(START_PERIODS, columnsOf(held));
    const silent = new Set((await this.query(SILENT, [this.leaseSeconds])).map(leaseName));
    return held.filter((lease) => silent.has(leaseName(lease)));
  }

  /** Another node's built-in worker may well be alive. */
  diedWithItsServer(): boolean {
    return false;
  }

  private async query(sql: string, values: unknown[]): Promise<LeaseKey[]> {
    try {
      return (await this.pool.query<LeaseKey>(sql, values)).rows;
    } catch (cause) {
      throw unavailable('The database', cause);
    }
  }
}

function columnsOf(leases: readonly LeaseKey[]): [string[], number[]] {
  return [leases.map(({ sessionId }) => sessionId), leases.map(({ epoch }) => epoch)];
}
