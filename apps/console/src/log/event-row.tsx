import type { ReactNode } from 'react';
import { isEngineEvent } from '../parts/events.js';
import { Caller, Named } from '../parts/labels.js';
import type { Entry } from './ranges.js';

interface EntryProps {
  entry: Entry;
  nameOf(id: string): string | undefined;
}

const TIME = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  second: '2-digit',
  fractionalSecondDigits: 3,
  hourCycle: 'h23',
});

export function Actor({ entry: { actor }, nameOf }: EntryProps): ReactNode {
  if (actor.kind === 'system' && actor.id === 'system') return 'system';
  return (
    <>
      {actor.kind} <Named name={nameOf(actor.id)} id={actor.id} />
    </>
  );
}

export function EventRow({ entry, nameOf }: EntryProps): ReactNode {
  return (
    <>
      <strong className={isEngineEvent(entry) ? 'log-type engine' : 'log-type'}>{entry.type}</strong>
      <code className="log-preview">{entry.preview}</code>
      <span className="log-turn muted">{entry.turnId && `turn ${entry.turnId}`}</span>
      <time className="muted" dateTime={entry.createdAt}>
        {TIME.format(new Date(entry.createdAt))}
      </time>
      <span className="log-actor muted">
        <Actor entry={entry} nameOf={nameOf} />
      </span>
      <span className="log-by muted">
        by <Caller by={entry.by} nameOf={nameOf} />
      </span>
    </>
  );
}
