import type { ReactNode } from 'react';
import { useNames } from '../parts/catalog.js';
import { Loaded } from '../parts/states.js';
import { CopyButton } from '../parts/copy-button.js';
import { Caller } from '../parts/labels.js';
import { Actor } from './event-row.js';
import { type Place, RANGE_SIZE, rangeOf, useRange } from './ranges.js';

export function EventDetail(place: Place): ReactNode {
  const { data, error, refetch } = useRange(place, rangeOf(place.seq));
  const selected = data?.[(place.seq - 1) % RANGE_SIZE];
  const nameOf = useNames();

  return (
    <section className="stack log-event" aria-label="Event">
      <div className="row apart">
        <h2>Event {place.seq}</h2>
        {selected && <CopyButton key={place.seq} label="Copy line" text={selected.line} />}
      </div>
      <Loaded query={{ data: selected, error, refetch }}>
        {(entry) => (
          <>
            <dl className="log-members">
              {Object.entries({
                Type: entry.type,
                Time: entry.createdAt,
                Actor: <Actor entry={entry} nameOf={nameOf} />,
                By: <Caller by={entry.by} nameOf={nameOf} />,
              }).map(([name, value]) => (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </div>
              ))}
            </dl>
            <pre role="group" aria-label="Stored line" tabIndex={0}>
              {entry.line}
            </pre>
          </>
        )}
      </Loaded>
    </section>
  );
}
