import { useMutation } from '@tanstack/react-query';
import type { Answer, PendingRequest, PermissionRequest, QuestionRequest } from '@turnlog/sdk';
import { type MouseEvent, type ReactNode, useMemo, useState } from 'react';
import { client } from '../client.js';
import { Field, Form } from '../parts/form.js';
import { Failure } from '../parts/states.js';
import { useMay } from '../shell/identity.js';
import { indented, memberText, Revealed } from './exact-json.js';
import { refresh, useRequestLines } from './queries.js';

interface CardProps<Request> {
  request: Request;
  /** Missing for someone who may not answer. */
  answer?(body: Answer): Promise<unknown>;
}

const NOT_YOURS = <p className="muted small">It waits for someone who may answer requests.</p>;

function Expiry({ time }: { time: string }): ReactNode {
  const date = new Date(time);
  const [today] = useState(() => new Date().toDateString());
  const dateStyle = date.toDateString() === today ? undefined : 'medium';
  return (
    <span className="muted small">
      Open until{' '}
      <time dateTime={time}>{date.toLocaleString(undefined, { dateStyle, timeStyle: 'short' })}</time>
    </span>
  );
}

function Approval({ request, line, answer }: CardProps<PermissionRequest> & { line: string }): ReactNode {
  const [reason, setReason] = useState('');
  const input = useMemo(() => <Revealed text={indented(memberText(line, 'input')!)} />, [line]);
  const sending = useMutation({
    mutationFn: (action: 'allow' | 'deny') =>
      answer!({ request_id: request.request_id, kind: 'permission', action, reason: reason || undefined }),
  });
  // The second click of a double click could land on the next request, unread.
  const decide = (action: 'allow' | 'deny') => (click: MouseEvent) => {
    if (click.detail < 2 && !sending.isPending) sending.mutate(action);
  };

  return (
    <section className="card request stack" aria-label="Approval">
      <div className="row apart">
        <h2>
          Allow{' '}
          <code>
            <Revealed text={request.tool} />
          </code>
          ?
        </h2>
        <Expiry time={request.expires_at} />
      </div>
      <pre>{input}</pre>
      <Failure error={sending.error} />
      {answer ? (
        <div className="row decision">
          <button className="primary" onClick={decide('allow')}>
            Allow
          </button>
          <button className="danger" onClick={decide('deny')}>
            Deny
          </button>
          <input
            aria-label="Reason"
            placeholder="Reason"
            value={reason}
            onChange={({ target }) => setReason(target.value)}
          />
        </div>
      ) : (
        NOT_YOURS
      )}
    </section>
  );
}

function Questions({ request, answer }: CardProps<QuestionRequest>): ReactNode {
  const { request_id, questions } = request;
  const fields = questions.map(({ prompt, options, multi_select }, index) => (
    <fieldset key={index} disabled={!answer}>
      <legend className="plain">{prompt}</legend>
      {options.map(({ option_id, label }, position) => (
        <label key={option_id} className="option">
          <input type={multi_select ? 'checkbox' : 'radio'} name={`options ${index}`} value={position} />
          <bdi>{label}</bdi>
        </label>
      ))}
      <Field label={options.length > 0 ? 'In your own words' : 'Your answer'}>
        <input name={`text ${index}`} autoComplete="off" />
      </Field>
    </fieldset>
  ));

  return (
    <section className="card request stack" aria-label="Question">
      <div className="row apart">
        <h2>The agent asks</h2>
        <Expiry time={request.expires_at} />
      </div>
      {answer ? (
        <Form
          submit="Answer"
          action={async (values, all) => {
            const answers = questions.map(({ question_id, options }, index) => ({
              question_id,
              selected_option_ids: all.getAll(`options ${index}`).map((at) => options[Number(at)]!.option_id),
              free_text: values[`text ${index}`]?.trim() || undefined,
            }));
            if (answers.some((each) => each.selected_option_ids.length === 0 && !each.free_text))
              throw new Error('Each question needs a choice, or an answer in words.');
            await answer({ request_id, kind: 'question', answers });
          }}
        >
          {fields}
        </Form>
      ) : (
        <>
          {fields}
          {NOT_YOURS}
        </>
      )}
    </section>
  );
}

export function Requests({ sessionId }: { sessionId: string }): ReactNode {
  const { data: lines, error, refetch } = useRequestLines(sessionId);
  const answer = useMay('sessions:approve')
    ? (body: Answer) =>
        client.sessions.requests.answer(sessionId, body).then(() => refresh(sessionId, 'requests'))
    : undefined;
  if (!lines) return <Failure error={error} retry={refetch} />;
  return lines.map((line) => {
    const request = JSON.parse(line) as PendingRequest;
    return request.kind === 'permission' ? (
      <Approval key={request.request_id} request={request} line={line} answer={answer} />
    ) : (
      <Questions key={request.request_id} request={request} answer={answer} />
    );
  });
}
