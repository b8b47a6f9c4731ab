/**
 * What runs inside the server. It is created with the tables, and so is part of the format.
 *
 * A plan is made once for each connection, maybe while the table is still empty. These settings leave the
 * planner only the walk along an index, which is right at every size.
 */
const INDEX_WALKS = ['enable_seqscan', 'enable_bitmapscan', 'enable_sort', 'jit'].map(
  (setting) => `${setting} = off`,
);
const READS_APPENDS = `
  RETURNS SETOF turnlog.appends LANGUAGE plpgsql STABLE
  SET plan_cache_mode = force_generic_plan SET ${INDEX_WALKS.join(' SET ')}`;

// The lock lasts until the commit, so positions become visible in order. The procedure commits by itself:
// the server never waits for a node while it holds the lock.
const APPEND = `
  CREATE PROCEDURE turnlog.append(
    streams text[], first_seqs bigint[], last_seqs bigint[], sizes integer[], joined bytea,
    INOUT positions bigint[]
  ) LANGUAGE plpgsql AS $$
  DECLARE
    last_position bigint;
    resent_position bigint;
    byte integer := 1;
  BEGIN
    -- A snapshot from before the lock would miss what its last holder stored.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
      COMMIT;
      SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN
      SET LOCAL synchronous_commit = on;
    END IF;
    SET LOCAL lock_timeout = '5s';
    SET LOCAL plan_cache_mode = force_generic_plan;
    SET LOCAL ${INDEX_WALKS.join('; SET LOCAL ')};

    PERFORM pg_advisory_xact_lock(hashtextextended('turnlog.append', 0));
    last_position := coalesce((SELECT position FROM turnlog.appends ORDER BY position DESC LIMIT 1), 0);
    FOR i IN 1 .. cardinality(streams) LOOP
      INSERT INTO turnlog.appends (position, first_seq, last_seq, size, stream, lines)
      SELECT last_position + 1, first_seqs[i], last_seqs[i], sizes[i], streams[i], substr(joined, byte, sizes[i])
      WHERE first_seqs[i] = 1 + coalesce(
        (SELECT last_seq FROM turnlog.appends WHERE stream = streams[i] ORDER BY last_seq DESC LIMIT 1), 0);
      IF FOUND THEN
        last_position := last_position + 1;
        positions[i] := last_position;
      ELSE
        SELECT position INTO resent_position FROM turnlog.appends
        WHERE stream = streams[i] AND last_seq = last_seqs[i] AND lines = substr(joined, byte, sizes[i]);
        positions[i] := resent_position;
      END IF;
      byte := byte + sizes[i];
    END LOOP;
    COMMIT;
  END $$`;

// Whole appends: the first that the range wants, and more while they fit. The two that can reach beyond the
// range do not count, since little of them may be wanted.
const READ_STREAM = `
  CREATE FUNCTION turnlog.read_stream(
    name text, after_seq bigint, through_seq bigint, max_bytes bigint, keep_newest boolean
  ) ${READS_APPENDS} AS $$
  DECLARE
    append turnlog.appends;
    total bigint := 0;
  BEGIN
    IF keep_newest THEN
      FOR append IN
        SELECT * FROM turnlog.appends WHERE stream = name AND last_seq > after_seq AND last_seq <= through_seq
        ORDER BY last_seq DESC
      LOOP
        IF append.first_seq > after_seq THEN total := total + append.size; END IF;
        IF total > max_bytes AND append.last_seq < through_seq THEN
          after_seq := append.last_seq;
          EXIT;
        END IF;
      END LOOP;
    END IF;

    FOR append IN SELECT * FROM turnlog.appends WHERE stream = name AND last_seq > after_seq ORDER BY last_seq LOOP
      IF NOT keep_newest AND append.first_seq > after_seq AND append.last_seq <= through_seq THEN
        total := total + append.size;
        EXIT WHEN total > max_bytes AND append.first_seq > after_seq + 1;
      END IF;
      RETURN NEXT append;
      EXIT WHEN append.last_seq >= through_seq;
    END LOOP;
  END $$`;

const READ_ALL = `
  CREATE FUNCTION turnlog.read_all(after bigint, max_bytes bigint) ${READS_APPENDS} AS $$
  DECLARE
    append turnlog.appends;
    total bigint := 0;
  BEGIN
    FOR append IN SELECT * FROM turnlog.appends WHERE position > after ORDER BY position LOOP
      RETURN NEXT append;
      total := total + append.size;
      EXIT WHEN total >= max_bytes;
    END LOOP;
  END $$`;

export const ROUTINES = [APPEND, READ_STREAM, READ_ALL].join(';');
