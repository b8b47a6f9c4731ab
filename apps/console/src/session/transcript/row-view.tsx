import { useQuery } from '@tanstack/react-query';
import { memo, type ReactNode } from 'react';
import { client } from '../../client.js';
import { splitLine } from '../../parts/events.js';
import { Ago } from '../../parts/format.js';
import { Failure } from '../../parts/states.js';
import { indented } from '../exact-json.js';
import { Call } from './call.js';
import { Markdown } from './markdown.js';
import { BlobLink, Clipped, Fold, GIST_LENGTH, Who } from './pieces.js';
import { inWords, remarkOn } from './remarks.js';
import type { Entry, MessageRow, Row } from './rows.js';

interface Step {
  status: string;
  content: string;
}

const isPlan = (steps: unknown): steps is Step[] =>
  Array.isArray(steps) &&
  steps.every((step) => typeof step?.status === 'string' && typeof step.content === 'string');

function Message({ row: { entry, queued } }: { row: MessageRow }): ReactNode {
  const turn = useQuery({
    queryKey: ['message', entry.sessionId, entry.turnId],
    queryFn: ({ signal }) => client.sessions.turns.get(entry.sessionId, entry.turnId!, { signal }),
    enabled: !queued,
    staleTime: Infinity,
  });
  const text = (queued?.payload.message as string | undefined) ?? turn.data?.message;
  return (
    <div className="message">
      <p className="muted small">
        {queued && (
          <>
            <Who by={queued.by} /> ·{' '}
          </>
        )}
        <Ago time={(queued ?? entry).createdAt} />
      </p>
      <p className="bubble plain" dir="auto">
        <Clipped text={text ?? '…'} />
      </p>
      {text === undefined && <Failure error={turn.error} retry={turn.refetch} />}
      {entry.type === 'turn.ended' && <p className="muted small">Cancelled before it ran</p>}
    </div>
  );
}

/** Any client can append content, and must not pass for the session's agent. */
function AppendedBy({ entry }: { entry: Entry }): ReactNode {
  return (
    entry.turnId === null && (
      <p className="muted small">
        Appended by <Who by={entry.by} />
      </p>
    )
  );
}

function RemarkLine({ entry }: { entry: Entry }): ReactNode {
  const { text, isSigned, detail, isTrouble } = remarkOn(entry)!;
  return (
    <p className={isTrouble ? 'remark bad' : 'remark'} title={new Date(entry.createdAt).toLocaleString()}>
      {text}
      {isSigned && (
        <>
          {' '}
          by <Who by={entry.by} />
        </>
      )}
      {detail && (
        <>
          : <bdi>{detail}</bdi>
        </>
      )}
    </p>
  );
}

/** A thought, a plan, or content of a type or shape that has no view of its own. */
function Other({ entry }: { entry: Entry }): ReactNode {
  const { type, seq, payload } = entry;
  const { text, entries: steps } = payload;

  const fold = (name: string, gist: string, body: () => ReactNode): ReactNode => (
    <Fold
      id={seq}
      summary={
        <>
          <span className="name">{name}</span>
          <bdi className="gist">{gist.slice(0, GIST_LENGTH)}</bdi>
        </>
      }
    >
      {() => (
        <>
          {body()}
          <BlobLink entry={entry} holder={payload} label={type} />
        </>
      )}
    </Fold>
  );

  const signed = (row: ReactNode): ReactNode => (
    <>
      <AppendedBy entry={entry} />
      {row}
    </>
  );

  if (type === 'thought' && typeof text === 'string')
    return signed(fold('Thought', text, () => <Markdown text={text} />));
  if (type === 'plan' && isPlan(steps)) {
    const done = steps.filter(({ status }) => status === 'completed').length;
    return signed(
      fold('Plan', `${done} of ${steps.length} done`, () => (
        <ol className="plan">
          {steps.map(({ status, content }, index) => (
            <li key={index}>
              {content} <span className="muted small">({inWords(status)})</span>
            </li>
          ))}
        </ol>
      )),
    );
  }
  const json = splitLine(entry.line).payload;
  return fold(type, typeof text === 'string' ? text : json, () => (
    <>
      <p className="muted small">
        Written by <Who by={entry.by} />
      </p>
      <pre tabIndex={0}>
        <Clipped text={indented(json)} />
      </pre>
    </>
  ));
}

export const RowView = memo(function RowView({ row }: { row: Row; changedAt?: number }): ReactNode {
  const { entry } = row;
  if (row.kind === 'message') return <Message row={row} />;
  if (row.kind === 'remark') return <RemarkLine entry={entry} />;
  if (row.kind !== 'speech' && row.kind !== 'call') return <Other entry={entry} />;
  return (
    <>
      <AppendedBy entry={entry} />
      {row.kind === 'speech' ? <Markdown text={row.text} /> : <Call row={row} />}
    </>
  );
});
