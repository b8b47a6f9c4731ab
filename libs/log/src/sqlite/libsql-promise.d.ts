// The package ships types for its synchronous half only.
declare module 'libsql/promise' {
  export interface Statement {
    run(parameters?: unknown[]): { changes: number; lastInsertRowid: number };
    get(parameters?: unknown[]): unknown[] | undefined;
    raw(): Statement;
  }

  export default class Database {
    constructor(path: string, options: { timeout?: number });
    readonly inTransaction: boolean;
    prepare(sql: string): Promise<Statement>;
    /** Runs on one of the driver's own threads. */
    exec(sql: string): Promise<void>;
    close(): void;
  }
}
