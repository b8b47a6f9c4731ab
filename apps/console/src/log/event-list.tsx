import { type KeyboardEvent, type ReactNode, useRef } from 'react';
import { useNames } from '../parts/catalog.js';
import type { Choice } from './chosen-seq.js';
import { EventRow } from './event-row.js';
import { type Place, RANGE_SIZE, rangeOf, useRange } from './ranges.js';
import { ROW_HEIGHT, useViewport } from './viewport.js';

/** Rows beyond each edge, so that a range is there before it is seen. */
const SPARE_ROWS = 15;

const fromTo = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

export function EventList(props: Place & Choice): ReactNode {
  const { seq, lastSeq, choose } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const { firstSeq, rowCount, spanHeight, topOf, ...scrolling } = useViewport(scroller, props);
  const first = Math.max(1, firstSeq - SPARE_ROWS);
  const last = rowCount > 0 ? Math.min(lastSeq, firstSeq + rowCount + SPARE_ROWS) : 0;
  const seqs = fromTo(first, last).filter((each) => topOf(each) < spanHeight);

  const move = (event: KeyboardEvent): void => {
    const page = Math.max(1, rowCount - 1);
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -seq, End: lastSeq };
    const step = steps[event.key as keyof typeof steps] as number | undefined;
    if (step === undefined) return;
    event.preventDefault();
    choose(seq + step);
  };

  return (
    <div
      ref={scroller}
      className="log-events"
      role="listbox"
      aria-label="Events"
      aria-activedescendant={seqs.includes(seq) ? `seq-${seq}` : undefined}
      tabIndex={0}
      onKeyDown={move}
      {...scrolling}
    >
      <div style={{ height: spanHeight }}>
        {[...new Set(seqs.map(rangeOf))].map((range) => (
          <Rows
            key={range}
            {...props}
            range={range}
            seqs={seqs.filter((each) => rangeOf(each) === range)}
            topOf={topOf}
          />
        ))}
      </div>
    </div>
  );
}

interface RowsProps extends Place, Choice {
  range: number;
  seqs: number[];
  topOf(seq: number): number;
}

function Rows({ range, seqs, topOf, choose, ...place }: RowsProps): ReactNode {
  const { data, error, refetch } = useRange(place, range);
  const nameOf = useNames();
  return seqs.map((seq) => {
    const entry = data?.[(seq - 1) % RANGE_SIZE];
    return (
      <div
        key={seq}
        id={`seq-${seq}`}
        role="option"
        aria-selected={seq === place.seq}
        aria-posinset={seq}
        aria-setsize={place.lastSeq}
        style={{ top: topOf(seq), height: ROW_HEIGHT }}
        onClick={() => {
          choose(seq);
          if (error) void refetch();
        }}
      >
        <span className="log-seq number" style={{ minWidth: `${String(place.lastSeq).length}ch` }}>
          {seq}
        </span>
        {entry ? (
          <EventRow entry={entry} nameOf={nameOf} />
        ) : (
          <span className="log-missing muted">
            {error ? 'Not loaded. Select it to try again.' : 'Loading…'}
          </span>
        )}
      </div>
    );
  });
}
