/**
 * What runs inside the server. It is created with the tables, and so is part of the format.
 *
 * A plan is made once for each connection, maybe while the table is still empty. These settings leave the
 * planner only the walk along an index, which is right at every size.
 */
const INDEX_WALKS = ['enable_seqscan', 'enable_bitmapscan', 'enable_sort', 'jit'].map(
  (setting) => `${setting} = off`,
);
const READ_ONLY = `LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET ${INDEX_WALKS.join(' SET ')}`;
const NO_LIMIT = '9223372036854775807';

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
    name text, after_seq bigint, through_seq bigint, max_bytes bigint, keep_newest boolean,
    OUT listing text, OUT joined bytea
  ) ${READ_ONLY} AS $$
  DECLARE
    above bigint := after_seq;
    below bigint;
  BEGIN
    IF keep_newest THEN
      below := 1 + (
        SELECT last_seq FROM turnlog.appends WHERE stream = name AND last_seq >= through_seq
        ORDER BY last_seq LIMIT 1);
      above := coalesce((
        SELECT last_seq FROM (
          SELECT last_seq, sum(size) FILTER (WHERE first_seq > after_seq AND last_seq <= through_seq)
            OVER (ORDER BY last_seq DESC ROWS UNBOUNDED PRECEDING) AS total
          FROM turnlog.appends WHERE stream = name AND last_seq > after_seq AND last_seq < below
        ) walk WHERE last_seq < through_seq AND total > max_bytes LIMIT 1), after_seq);
    ELSE
      below := coalesce((
        SELECT first_seq FROM (
          SELECT first_seq, sum(size) FILTER (WHERE first_seq > after_seq AND last_seq <= through_seq)
            OVER (ORDER BY last_seq ROWS UNBOUNDED PRECEDING) AS total
          FROM turnlog.appends WHERE stream = name AND last_seq > after_seq
        ) walk WHERE first_seq > after_seq + 1 AND (total > max_bytes OR first_seq > through_seq) LIMIT 1
      ), ${NO_LIMIT});
    END IF;
    SELECT json_build_array(min(first_seq), max(last_seq)), string_agg(lines, '') INTO listing, joined FROM (
      SELECT first_seq, last_seq, lines FROM turnlog.appends
      WHERE stream = name AND last_seq > above AND last_seq < below ORDER BY last_seq
    ) wanted;
  END $$`;

const READ_ALL = `
  CREATE FUNCTION turnlog.read_all(after bigint, max_bytes bigint, OUT listing text, OUT joined bytea)
  ${READ_ONLY} AS $$
  DECLARE
    filled_at bigint := (
      SELECT position FROM (
        SELECT position, sum(size) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS total
        FROM turnlog.appends WHERE position > after
      ) walk WHERE total >= max_bytes LIMIT 1);
  BEGIN
    SELECT
      json_build_array(
        max(position)::text, filled_at IS NULL, json_agg(json_build_array(stream, first_seq, last_seq, size))),
      string_agg(lines, '')
    INTO listing, joined FROM (
      SELECT * FROM turnlog.appends
      WHERE position > after AND position <= coalesce(filled_at, ${NO_LIMIT}) ORDER BY position
    ) wanted;
  END $$`;

export const ROUTINES = [APPEND, READ_STREAM, READ_ALL].join(';');
