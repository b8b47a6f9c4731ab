/** What the rows of a transcript are made of. */
import { createContext, type ReactNode, use, useState } from 'react';
import { useNames } from '../../parts/catalog.js';
import { bytes, count } from '../../parts/format.js';
import { Named } from '../../parts/labels.js';
import type { Entry } from './rows.js';

const CLIP_LENGTH = 10_000;
/** Of what a folded row shows. */
export const GIST_LENGTH = 160;

/** The keys of the rows that are unfolded, which must outlast a row that scrolls out of sight. */
export const UnfoldedContext = createContext(new Set<number>());

export function Fold({
  id,
  summary,
  children,
}: {
  id: number;
  summary: ReactNode;
  children(): ReactNode;
}): ReactNode {
  const unfolded = use(UnfoldedContext);
  const [isOpen, setOpen] = useState(unfolded.has(id));
  return (
    <details
      className="fold"
      open={isOpen}
      onToggle={({ currentTarget: { open } }) => {
        unfolded[open ? 'add' : 'delete'](id);
        setOpen(open);
      }}
    >
      <summary>{summary}</summary>
      {isOpen && <div className="stack">{children()}</div>}
    </details>
  );
}

export function Clipped({ text }: { text: string }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || text.length <= CLIP_LENGTH) return text;
  return (
    <>
      {text.slice(0, CLIP_LENGTH)}…{' '}
      <button className="link" onClick={() => setWhole(true)}>
        Show all {count(text.length)} characters
      </button>
    </>
  );
}

/** `by` is an event's, such as `user:ID`. */
export function Who({ by }: { by: string }): ReactNode {
  const nameOf = useNames();
  const id = by.slice(by.indexOf(':') + 1);
  return by === 'system' ? 'the system' : <Named name={nameOf(id)} id={id} />;
}

/** `holder` may name a blob that has all of what the event has the start of. */
export function BlobLink({
  entry,
  holder,
  label,
}: {
  entry: Entry;
  holder: unknown;
  label: string;
}): ReactNode {
  const { sha256, bytes: size } = Object(Object(holder).blob) as Record<string, unknown>;
  if (typeof sha256 !== 'string' || !/^[\da-f]{64}$/.test(sha256)) return null;
  return (
    <a className="small" href={`/v1/sessions/${entry.sessionId}/blobs/${sha256}`} download>
      Download the whole {label}
      {typeof size === 'number' && ` (${bytes(size)})`}
    </a>
  );
}
